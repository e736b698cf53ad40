"""The columns that an edit bins anew, adds or drops, checked, and the rows to fit them on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from clearwood.arrays import Array
from clearwood.data.sample import Sample, with_other
from clearwood.data.schema import Column, Kind, Schema
from clearwood.errors import ClearwoodError, listing
from clearwood.learners.additive.bins import Binning, bin_columns
from clearwood.learners.additive.rows import LocalSource
from clearwood.learners.additive.specials import Specials
from clearwood.learners.monotone import AUTO, directions_of
from clearwood.learners.scorecard.fixed_bins import (
    fixed_bins,
    named_levels,
    placed_missing,
    with_blanks_expected,
)
from clearwood.learners.settings import by_column, check_by_column
from clearwood.models.binned.model import BinnedModel
from clearwood.models.binned.terms import Axis
from clearwood.models.history import FitRecord
from clearwood.models.model import Model


def fit_settings(model: Model) -> dict[str, Any]:
    """Those that were not defaults, of its estimator and any inside that. Old files have none."""
    settings: dict[str, Any] = {}
    record = model.fitted_by
    while record:
        settings |= record.settings
        record = next((x for x in record.settings.values() if isinstance(x, FitRecord)), None)
    if "min_samples_leaf" in settings:  # auto has one name for both
        settings["min_samples_bin"] = settings["min_samples_leaf"]
    return settings


@dataclass(frozen=True, eq=False)
class Changes:
    """Columns are named by their index."""

    model: BinnedModel
    sample: Sample  # with the fit's class weights, and the new model's levels in its columns
    fixed: Mapping[int, Array]  # the new cuts or groups
    placed: Mapping[int, int]  # the ordinary bin, from 0, that missing values are to join
    added: Sequence[int]  # those that the model did not use, whether their bins are given or not
    dropped: Sequence[int]

    @classmethod
    def of(cls, model: BinnedModel, sample: Sample, bins: Any, add: Any, drop: Any) -> Self:
        check_by_column("bins", bins, "[cut or group of levels, ...]")
        schema, used = model.schema, model.used_columns
        given = by_column(schema, "bins", bins)
        add, drop = _columns(schema, "add", add), _columns(schema, "drop", drop)
        for wrong, problem in (
            (
                [at for at in drop if at in given or at in add],
                "drop names {}, and so does bins or add",
            ),
            ([at for at in drop if not used[at]], "drop names {}, which the model does not use"),
            ([at for at in add if used[at]], "add names {}, which the model uses already"),
        ):
            if wrong:
                names = listing(schema.names[at] for at in wrong)
                raise ClearwoodError(f"{problem.format(names)}. Take it out.")
        added = [at for at in dict.fromkeys([*add, *given]) if not used[at]]
        if (used & (schema.kinds != Kind.TEXT.value)).sum() + len(added) == len(drop) > 0:
            names = listing(schema.names[at] for at in drop)
            raise ClearwoodError(
                f"Dropping {names} would leave no column. Keep one, or add another."
            )
        named = by_column(schema, "bins", named_levels(bins))
        sample = _with_levels(
            model, class_weighted(model, sample), dict.fromkeys(added, ()) | named
        )
        fixed = fixed_bins(sample, bins)
        return cls(model, sample, fixed, placed_missing(sample, bins, fixed), added, drop)

    @property
    def schema(self) -> Schema:
        """The new model's, which has no levels of a nominal column that it does not use."""
        pairs = enumerate(zip(self.model.schema.columns, self.sample.schema.columns, strict=True))
        columns = [new if at in self.fixed or at in self.added else old for at, (old, new) in pairs]
        for at in self.dropped:
            if columns[at].kind is Kind.NOMINAL:
                columns[at] = columns[at].with_levels(())
        return with_blanks_expected(replace(self.model.schema, columns=tuple(columns)), self.placed)

    @property
    def directions(self) -> dict[int, int]:
        """The model's. Where the fit was to find one, it is found again for an added column."""
        asked = directions_of(self.model.schema, fit_settings(self.model).get("monotone"))
        return {**self.model.directions, **{at: AUTO for at in self.added if asked.get(at) == AUTO}}

    def alone(self, index: int) -> Sample:
        """The rows of one column, as a table of its own."""
        table = self.sample.table
        schema = replace(table.schema, columns=(table.schema.columns[index],), left_out=())
        table = replace(
            table, schema=schema, values=np.ascontiguousarray(table.values[:, [index]]), texts={}
        )
        return replace(self.sample, table=table, whole_schema=None)

    def special_values(self, index: int) -> Any:
        """The fit's setting, for the table of that column alone."""
        setting = fit_settings(self.model).get("special_values")
        if not isinstance(setting, Mapping):
            return setting
        given = by_column(self.model.schema, "special_values", setting)
        return {self.model.schema.names[index]: given[index]} if index in given else None

    def binning(
        self, index: int, kept: Axis | None = None, source: LocalSource | None = None
    ) -> Binning:
        """A column's ``kept`` or given bins, or else the fine ones from which a learner starts.

        A ``source`` of the column alone may be given, so that it is sorted only once.
        """
        source = source or LocalSource(self.alone(index))
        sample, fixed = source.sample, {0: self.fixed[index]} if index in self.fixed else {}
        if kept and kept.groups is None:
            fixed = {0: kept.cuts}
        if index in self.added:
            specials = Specials.of(sample.schema, self.special_values(index), source).codes
        else:
            specials = {0: self._old_axis(index).specials}
        [binning] = bin_columns(sample.schema, source, specials, fixed)
        return replace(binning, axis=kept or replace(binning.axis, column=index))

    def given_axis(self, index: int) -> Axis:
        """As that of :meth:`binning`, but with no sorting of a column that the model has."""
        if index in self.added or self.sample.schema.columns[index].has_levels:
            return self.binning(index).axis
        old, cuts = self._old_axis(index), self.fixed[index]
        whole = not (cuts % 1).any()
        if whole and (old.cuts % 1).any():  # only the rows can say whether it holds counts
            return self.binning(index).axis
        return Axis(index, cuts, old.specials, whole=whole and old.whole)

    def _old_axis(self, index: int) -> Axis:
        return next(axis for term in self.model.terms for axis in term.axes if axis.column == index)

    def check_varies(self, index: int, weights: Array) -> None:
        """``weights`` are by bin."""
        if np.count_nonzero(weights) < 2:
            raise ClearwoodError(
                f"All the rows are in one bin of {self.model.schema.names[index]!r}, so it can "
                "tell nothing. Give bins that divide them, or leave the column out."
            )


def _columns(schema: Schema, setting: str, given: Any) -> list[int]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    names = [] if given is None else list(given) if several else [given]
    if any(isinstance(name, list | dict | set) for name in names):
        raise ClearwoodError(f"{setting} cannot be {given!r}. Give a list of columns.")
    return list(by_column(schema, setting, dict.fromkeys(names)))


def class_weighted(model: BinnedModel, sample: Sample) -> Sample:
    """As in the fit. Balancing or resampling is repeated as the shares that the classes had."""
    if not model.rebalanced:
        return sample
    totals, given = sample.class_totals, fit_settings(model).get("class_weight")
    factors = model.class_totals / np.where(totals > 0, totals, 1.0)
    if model.rebalanced == "weights" and isinstance(given, Mapping):
        factors = np.ones(len(totals))
        for label, weight in given.items():
            factors[model.schema.class_code(label, "class_weight")] = weight
    if not totals @ factors:
        return sample
    return sample.reweighted(sample.weights * sample.class_scale(factors)[sample.labels])


def _with_levels(model: BinnedModel, sample: Sample, named: Mapping[int, Sequence[Any]]) -> Sample:
    """Under the model's levels, but for the columns that change: their rare levels are pooled anew.

    ``named`` has an entry for each of those, with the levels that are kept however rare.
    """
    columns: list[Column] = list(sample.schema.columns)
    whole = list(columns)
    for index, (own, given) in enumerate(zip(model.schema.columns, whole, strict=True)):
        if index in named and own.kind is Kind.NOMINAL:
            whole[index] = columns[index] = given.with_levels(
                (*given.named_levels, *own.named_levels)
            )
            if model.unknown:
                cases = sample.level_cases(index)[: len(given.named_levels)]
                cases = np.pad(cases, (0, len(whole[index].levels) - len(cases)))
                refuses = model.unknown == "refuse"
                columns[index] = with_other(whole[index], cases, named[index], refuses)
        elif index in named or model.used_columns[index]:
            whole[index] = columns[index] = own
    table = sample.table.under(replace(model.schema, columns=tuple(columns)))
    return replace(sample, table=table, whole_schema=replace(model.schema, columns=tuple(whole)))
