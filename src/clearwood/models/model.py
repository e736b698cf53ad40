"""What every fitted model offers its user, whatever its kind."""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from clearwood.arrays import Array, Floats
from clearwood.data.weights import WEIGHT_READINGS
from clearwood.documents import Document, Result
from clearwood.errors import ClearwoodError
from clearwood.models.core import ModelCore
from clearwood.models.remarks import REBALANCINGS, edit_lines
from clearwood.models.rule import Rules
from clearwood.models.text import wrapped_sets
from clearwood.models.tiers import tier_lines
from clearwood.models.words import words_frame


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model(ModelCore, Result):
    """A fitted classifier: immutable plain data that holds no training rows.

    Get one from a fitted estimator's ``model_`` or from :func:`clearwood.load`.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The labels, in the order of the probability columns.
    size : int
        Leaves, rules, a scorecard's lines or an additive model's bins, summed over an ensemble;
        0 for naive Bayes.
    summary : str
        Its kind, target and size, in one phrase.
    edits : tuple of str
        What :func:`clearwood.edit` has done to it, oldest first.
    history : tuple of EditRecord
        The same as data. Each call has its ``arguments``, its ``sentences`` and ``used_rows``.
        If it came with rows, its ``effect`` is what it cost or gained.
        The ``arguments`` are None for an edit that was saved in format 1 or 2.
    fitted_by : FitRecord or None
        The name of the ``estimator`` that fitted it, and the ``settings`` that were not defaults.
    tiers : Tiers or None
        The ``names`` of its ranges of risk, and the ``limits`` at which they end.
    words : DataFrame
        The ``column`` and ``condition`` of each word of free text that it uses, with any scores.
    rules : tuple of Rule
        For a tree or a rule set: its rules as data. ``apply(X)`` gives each row's leaf or rule.
    card : DataFrame
        For a scorecard: a row for each line. ``points(X)`` gives each row's total.
    base : int
        For a scorecard: the points that every row starts from.
    members : tuple of Model
        For an ensemble: its models.
    votes : ndarray of shape (n_members,)
        For an ensemble: the weight of each member.

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
    >>> model = cw.TreeClassifier().fit(X, y).model_
    >>> model
    <Tree for class: 2 leaves, depth 1, 3 rows>
    >>> model.classes.tolist(), model.size
    (['no', 'yes'], 2)
    """

    _documented: ClassVar[tuple[str, ...]] = (
        *("classes", "size", "summary", "edits", "history", "fitted_by", "tiers", "words"),
        *("predict", "predict_proba", "tier", "unknown_values", "describe", "script", "to_dict"),
    )

    @property
    def edits(self) -> tuple[str, ...]:
        """What :func:`clearwood.edit` has done to it, as sentences, oldest first."""
        return tuple(sentence for edit in self.history for sentence in edit.sentences)

    @property
    def words(self) -> pd.DataFrame:
        """A row for each word of free text that it uses."""
        return words_frame(self.schema)

    def predict(self, X: Any) -> Array:
        """The label of each row: the likeliest, unless the model has costs or a threshold.

        Parameters
        ----------
        X : data frame, list of rows or array
            Rows with the columns that the model was fitted on.

        Returns
        -------
        ndarray of shape (n_rows,)
            One of `classes` for each row.

        Examples
        --------
        >>> import pandas as pd
        >>> import clearwood as cw
        >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
        >>> model = cw.TreeClassifier().fit(X, y).model_
        >>> model.predict([{"age": 25}, {"age": 60}]).tolist()
        ['no', 'yes']
        """
        table = self.encode(X)
        return self.classes.take(self.decisions(table, table.all_rows))

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each class.

        Parameters
        ----------
        X : data frame, list of rows or array
            Rows with the columns that the model was fitted on.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The columns follow `classes`, and each row adds up to 1.

        Examples
        --------
        >>> import pandas as pd
        >>> import clearwood as cw
        >>> X, y = pd.DataFrame({"age": [20, 20, 50]}), ["no", "yes", "yes"]
        >>> model = cw.TreeClassifier().fit(X, y).model_
        >>> model.predict_proba([{"age": 25}])
        array([[0.5, 0.5]])
        """
        return self.probabilities(self.encode(X))

    def tier(self, X: Any) -> Array:
        """The name of each row's tier: the first whose upper end its risk does not exceed.

        Parameters
        ----------
        X : data frame, list of rows or array
            Rows with the columns that the model was fitted on.

        Returns
        -------
        ndarray of str, of shape (n_rows,)

        Examples
        --------
        >>> import pandas as pd
        >>> import clearwood as cw
        >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
        >>> model = cw.edit(cw.TreeClassifier().fit(X, y), tiers={"approve": 0.1, "decline": 1})
        >>> model.tier([{"age": 25}, {"age": 60}]).tolist()
        ['approve', 'decline']
        """
        if self.tiers is None:
            raise ClearwoodError(
                "This model has no tiers. Give it some, such as "
                "edit(model, tiers={'approve': 0.05, 'refer': 0.15, 'decline': 1})."
            )
        return self.tiers(self.predict_proba(X))

    def unknown_values(self, X: Any) -> pd.DataFrame:
        """Find the values that training never saw: new levels, and blanks where it had none.

        Parameters
        ----------
        X : data frame, list of rows or array
            Rows with the columns that the model was fitted on.

        Returns
        -------
        DataFrame of bool
            A row for each of `X`, and a column for each that the model uses.

        Examples
        --------
        >>> import pandas as pd
        >>> import clearwood as cw
        >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
        >>> model = cw.TreeClassifier().fit(X, y).model_
        >>> model.unknown_values([{"age": 25}, {"age": None}])["age"].tolist()
        [False, True]
        """
        return self.reader.unknown_values(X)

    def describe(self) -> str:
        """The model as text, in the user's own column and level names.

        Returns
        -------
        str
            A summary, and then the model itself. ``print(model)`` shows the same.

        Examples
        --------
        >>> import pandas as pd
        >>> import clearwood as cw
        >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
        >>> model = cw.TreeClassifier().fit(X, y).model_
        >>> print(model.describe())
        Tree for class: 2 leaves, depth 1, 3 rows.
        Unless a test says otherwise, a missing value takes the first branch with most rows.
        Risk is the probability of yes, 33% overall. Lift is a leaf's risk divided by that.
        <BLANKLINE>
        age <= 40: no (2 rows, 67% of all; risk 0%, lift 0.0)
        age > 40: yes (1 row, 33% of all; risk 100%, lift 3.0)
        """
        body = wrapped_sets(self._body())
        text = "\n".join([f"{self.summary}.", *self.remarks, "", body]).rstrip()
        return "\n".join([text, *tier_lines(self)])

    def script(self) -> str:
        """Python source that fits the model again and repeats its edits.

        Returns
        -------
        str
            It defines ``build(X, y)``, which gives this model from the same rows, and a new one
            from others.

        Examples
        --------
        >>> import pandas as pd
        >>> import clearwood as cw
        >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
        >>> module = {}
        >>> exec(cw.TreeClassifier().fit(X, y).model_.script(), module)
        >>> module["build"](X, y)
        <Tree for class: 2 leaves, depth 1, 3 rows>
        """
        from clearwood.models.script import script

        return script(self)

    def document(self) -> Document:
        from clearwood.models.document import untested_document  # which knows every kind

        return untested_document(self)

    def to_dict(self) -> dict[str, Any]:
        from clearwood.models.document import model_dict

        return model_dict(self)

    @property
    def rules(self) -> Rules:
        """A tree's or rule set's rules as data. Other models have no such attribute."""
        raise AttributeError(f"Only a tree or a rule set has rules, and this is: {self.summary}.")

    @property
    def remarks(self) -> list[str]:
        """What a reader must know of how it decides and what its figures mean, as sentences."""
        sentences = (
            self.decision.describe(self.schema),
            WEIGHT_READINGS.get(self.schema.weight_kind or ""),
            self.rates.describe(self.schema)
            if self.rates
            else REBALANCINGS.get(self.rebalanced or ""),
        )
        return [*filter(None, sentences), *self.notes, *edit_lines(self.history)]

    @property
    def legend(self) -> list[str]:
        """How to read the model itself, wherever that is shown."""
        return []

    @property
    def constraints(self) -> list[str]:
        """What it was made to obey, as sentences."""
        return []

    def as_rules(self) -> "Model":
        """The same model as a rule set."""
        raise ClearwoodError(
            f"Only one tree or a rule set can be shown as rules, but this is: {self.summary}. "
            "Show it as it is, or fit rules with the learner tree-rules or ripper."
        )

    def __dir__(self) -> list[str]:
        """What a notebook offers to complete. The other members serve Clearwood's own packages."""
        return [*self._documented, *(name for name in super().__dir__() if name.startswith("_"))]

    def __repr__(self) -> str:
        return f"<{self.summary}>"

    def __str__(self) -> str:
        return self.describe()


def as_model(subject: Any) -> Model:
    """A model, or the model of a fitted estimator, a search, a one-step pipeline or ``fit``."""
    if isinstance(subject, Model):
        return subject
    if isinstance(model := getattr(subject, "model_", getattr(subject, "model", None)), Model):
        return model
    if hasattr(subject, "best_estimator_"):
        return as_model(subject.best_estimator_)
    name = type(subject).__name__
    if name == "Pipeline":
        *earlier, last = (step for _, step in subject.steps)
        if all(step is None or step == "passthrough" for step in earlier):
            return as_model(last)
        raise ClearwoodError(
            "This pipeline changes the rows before its last step, and a model alone would not. "
            "Give its last step, pipeline[-1], and rows that pipeline[:-1] has transformed."
        )
    if hasattr(subject, "_learner") or hasattr(subject, "refit"):
        if getattr(subject, "refit", True) is False:
            raise ClearwoodError(f"This {name} keeps no model. Fit it with refit=True.")
        raise ClearwoodError(f"This {name} is not fitted yet. Call its fit method first.")
    raise ClearwoodError(f"Expected a Clearwood model or fitted estimator, but got a {name}.")
