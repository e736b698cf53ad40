"""A fitted classifier of another library. It is only ever called, and every answer is checked."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from clearwood.arrays import Floats, Ints
from clearwood.data.frames import as_input
from clearwood.data.sample import spread
from clearwood.data.schema import Column, Kind, Label
from clearwood.data.table import UNLABELLED, Table
from clearwood.data.target import read_classes
from clearwood.errors import ClearwoodError, counted, listing
from clearwood.learners.sklearn_adapter import decoded_rows, final_step
from clearwood.models.text import name_text
from clearwood.scorers.external import External, named_frame

_TOLERANCE = 1e-3  # of a row's sum of probabilities, which may be float16 or rounded
_PROBED_ROWS = 2_000


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Classifier(External):
    estimator: Any
    inputs: tuple[str, ...]  # the columns that it is given, in its own order
    places: tuple[int, ...]  # by class, the column of ``predict_proba``
    source: Any = None  # a frame; a table's values are then places among its rows

    @property
    def summary(self) -> str:
        return f"{estimator_name(self.estimator)} for {name_text(self.schema.target)}"

    def classify_rows(self, X: Any) -> tuple[Floats, Ints]:
        rows = self._as_fitted(X)
        probabilities = self._checked(self._call("predict_proba", rows), len(rows))
        if self.decision.describe(self.schema) or not hasattr(self.estimator, "predict"):
            return probabilities, self.decide(probabilities)
        # It may have a threshold of its own, so the likeliest class will not do.
        return probabilities, self._codes(self._call("predict", rows), len(rows))

    def predict_proba(self, X: Any) -> Floats:
        rows = self._as_fitted(X)
        return self._checked(self._call("predict_proba", rows), len(rows))

    def classify(self, table: Table, rows: Ints | None = None) -> tuple[Floats, Ints]:
        rows = table.all_rows if rows is None else rows
        if self.source is None:
            return self.classify_rows(decoded_rows(table, rows))
        places = zip(self.inputs, table.values[rows].T.astype(np.intp), strict=True)
        cells = {name: self.source[name].take(at).reset_index(drop=True) for name, at in places}
        return self.classify_rows(pd.DataFrame(cells, copy=False))

    def reads(self, X: Any, names: Iterable[str]) -> set[str]:
        """Those of these columns whose shuffling changes its answers for some rows of ``X``.

        To be given a column is not to read it, since a pipeline may drop it.
        """
        rows = named_frame(X).iloc[spread(len(X), _PROBED_ROWS)]
        intact, order = self.predict_proba(rows), np.random.default_rng(0).permutation(len(rows))

        def matters(name: str) -> bool:
            shuffled = rows.assign(**{name: rows[name].take(order).set_axis(rows.index)})
            return not np.allclose(self.predict_proba(shuffled), intact, rtol=1e-6, atol=1e-12)

        return {name for name in names if name in self.inputs and matters(name)}

    def by_place(self, X: Any) -> tuple[Self, Floats]:
        """A model of values that are places among these rows, and those values.

        Shuffling them shuffles the user's own cells, whatever their type.
        """
        columns = tuple(Column(name, Kind.NUMERIC) for name in self.inputs)
        schema = replace(self.schema, columns=columns, left_out=())
        model = replace(self, schema=schema, source=(frame := named_frame(X)))
        return model, np.arange(float(len(frame)))[:, None].repeat(len(columns), axis=1)

    def _as_fitted(self, X: Any) -> Any:
        """Its own columns, as a frame or an array, whichever it was fitted on."""
        data, names = as_input(X)
        frame = named_frame(data)
        if absent := [name for name in self.inputs if name not in frame]:
            if names or data.shape[1] != len(self.inputs):
                raise _lacking(self.estimator, absent)
            frame = frame.set_axis(self.inputs, axis=1)
        rows, fitted = frame[list(self.inputs)], _fitted_names(self.estimator)
        booster = getattr(final_step(self.estimator), "booster_", None)
        is_pipeline = hasattr(self.estimator, "steps")
        if getattr(booster, "pandas_categorical", None) and not is_pipeline:
            # LightGBM takes levels only as categories, and a file has them as text.
            texts = [name for name in rows if pd.api.types.is_string_dtype(rows[name].dtype)]
            return rows.astype(dict.fromkeys(texts, "category"))
        if is_pipeline and rows.shape[1] == 1 and not hasattr(self.estimator, "n_features_in_"):
            return rows.iloc[:, 0]  # it starts with a vectorizer, which takes the texts themselves
        if fitted is None and (names is None or hasattr(self.estimator, "n_features_in_")):
            return rows.to_numpy()
        return rows if names or fitted is None else rows.set_axis(fitted, axis=1)

    def _call(self, method: str, rows: Any) -> Any:
        try:
            return getattr(self.estimator, method)(rows)
        except MemoryError:
            raise
        except Exception as error:  # another library's code may raise anything
            raise ClearwoodError(
                f"{estimator_name(self.estimator)}.{method} raised {type(error).__name__} on these "
                f"rows: {str(error).rstrip('.')}. Give the columns with the types and the values "
                "that it was fitted on."
            ) from error

    def _checked(self, answer: Any, rows: int) -> Floats:
        name, shape = f"{estimator_name(self.estimator)}.predict_proba", (rows, len(self.places))
        try:
            given = np.asarray(answer, np.float64)
        except (TypeError, ValueError):
            raise ClearwoodError(f"{name} returned something that is not numbers.") from None
        if given.shape != shape:
            raise ClearwoodError(
                f"{name} returned the shape {given.shape}, where {shape} was expected: a row for "
                f"each row, and a column for each of the classes {listing(self.schema.classes)}."
            )
        faults: dict[str, Callable[[], Any]] = {
            "NaN": lambda: np.isnan(given).any(axis=1),
            "a value outside 0 to 1": lambda: (np.abs(given - 0.5) > 0.5 + 1e-6).any(axis=1),
            "probabilities that do not add up to 1": lambda: (
                np.abs(given.sum(axis=1) - 1) > _TOLERANCE * len(self.places)
            ),
        }
        for fault, find in faults.items():
            if len(wrong := np.flatnonzero(find())):
                raise ClearwoodError(
                    f"{name} returned {fault} for {counted(len(wrong), 'row')} of {rows:,}, such "
                    f"as {given[wrong[0]].round(4).tolist()}. Mend the model, or leave out the "
                    "rows that it cannot score."
                )
        return np.asarray(given[:, self.places].clip(0, 1), order="C")

    def _codes(self, answer: Any, rows: int) -> Ints:
        labels = np.ravel(answer)
        try:
            if (codes := read_classes(self.schema, labels, rows)).min(initial=0) != UNLABELLED:
                return codes
        except ClearwoodError:
            pass
        raise ClearwoodError(
            f"{estimator_name(self.estimator)}.predict returned {listing(labels[:3].tolist())} "
            f"and so on, where each row needs one of the classes {listing(self.schema.classes)}."
        )


def estimator_name(estimator: Any) -> str:
    return type(final_step(estimator)).__name__


def fitted_classes(estimator: Any) -> list[Label] | None:
    """In the order of its probabilities; None for an object that does not say."""
    name = type(estimator).__name__
    if isinstance(estimator, type):
        raise ClearwoodError(f"{estimator.__name__} is a class. Give a fitted one.")
    if hasattr(estimator, "__sklearn_tags__") and not hasattr(estimator, "classes_"):
        from sklearn.exceptions import NotFittedError
        from sklearn.utils.validation import check_is_fitted

        try:
            check_is_fitted(estimator)
        except (NotFittedError, TypeError):
            raise ClearwoodError(f"This {name} is not fitted yet. Call its fit first.") from None
    if not hasattr(estimator, "predict_proba"):
        raise ClearwoodError(
            "Expected a Clearwood model, a fitted classifier with predict_proba or the name of a "
            f"column of scores, but got a {name}. If it gives scores, put them in a column and "
            "name that."
        )
    if (classes := getattr(estimator, "classes_", None)) is None:
        return None
    if any(np.ndim(label) for label in classes):
        raise ClearwoodError(f"This {name} predicts several targets. Give one for a single target.")
    return [label.item() if isinstance(label, np.generic) else label for label in classes]


def input_names(
    estimator: Any, X: Any, never: Collection[str], perhaps: Sequence[str]
) -> tuple[str, ...]:
    """The columns that it was fitted on, in that order.

    One that knows only how many it had is given all but those that are ``never`` inputs, such as
    the target, and as few of those that are ``perhaps`` inputs as it takes.
    """
    names, has_names = tuple(named_frame(X)), as_input(X)[1] is not None
    if (fitted := _fitted_names(estimator)) is not None and has_names:
        spelled = {name.replace(" ", "_"): name for name in names}  # as LightGBM keeps them
        own = tuple(name if name in names else spelled.get(name, name) for name in fitted)
        if absent := [name for name in own if name not in names]:
            raise _lacking(estimator, absent)
        return own
    names = tuple(name for name in names if name not in never)
    width = getattr(estimator, "n_features_in_", len(names))
    spare = [name for name in dict.fromkeys(perhaps) if name in names]
    choices = list(combinations(spare, len(names) - width)) if len(names) >= width else []
    if len(choices) != 1:  # to guess would give it the wrong columns without any error
        raise ClearwoodError(
            f"{estimator_name(estimator)} was fitted on {counted(width, 'column')} and takes them "
            f"by position, but the table has {len(names):,}: {listing(names)}. Give just those "
            "that it was fitted on, in that order, and any group, time or weight as values."
        )
    return tuple(name for name in names if name not in choices[0])


def _fitted_names(estimator: Any) -> list[str] | None:
    if (names := getattr(estimator, "feature_names_in_", None)) is None:
        return None
    made_up = all(name == f"Column_{at}" for at, name in enumerate(names))  # LightGBM's, for arrays
    return None if made_up else list(map(str, names))


def _lacking(estimator: Any, absent: Sequence[str]) -> ClearwoodError:
    return ClearwoodError(
        f"The table lacks {counted(len(absent), 'column')} that {estimator_name(estimator)} was "
        f"fitted on: {listing(absent)}. Add or rename the column."
    )
