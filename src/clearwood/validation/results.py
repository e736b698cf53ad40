"""A validation, as plain data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from clearwood.checks import Finding
from clearwood.data.schema import Label
from clearwood.data.table import Table
from clearwood.documents import Document, Result
from clearwood.evaluation.results import Evaluation
from clearwood.explanation.shapley import mean_sizes
from clearwood.models.model import Model
from clearwood.models.profile import Estimate
from clearwood.models.risk_text import class_text
from clearwood.scorers import External, has_risks
from clearwood.validation.against import Challenge
from clearwood.validation.checks import Check, is_evened


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Validation(Result):
    """How a fitted model does on new rows, and how those differ from its training rows.

    :func:`validate` makes it. ``print`` shows its tables and its verdict.

    Attributes
    ----------
    passed : bool
        False if a check failed, if none could be made, or if outcomes were given but are too few.
    checks : tuple of Check
        The four limits, and what was found for each.
    verdict : str
        The result in words.
    findings : tuple of Finding
        What could mislead in these rows. They fail no check, but a serious one starts the verdict.
    notes : tuple of str
        What to bear in mind, those findings included.
    metrics : dict of str to float
        Each metric by name; NaN where it is undefined. Empty without labels.
    intervals : dict of str to (float, float)
        The 95% interval of each metric that has one.
    confusion : DataFrame or None
        Actual classes down, and predicted classes across.
    bands : DataFrame or None
        Bands of predicted risk, riskiest first: ``rows``, ``predicted``, ``observed``, ``lift``,
        the ``pvalue`` of Jeffreys' test, and whether the band is ``off``.
    segments : DataFrame or None
        The groups of rows whose risk it gets most wrong, beyond chance and beyond what it does
        everywhere, worst first: ``conditions``, ``rows``, the ``predicted`` and ``observed``
        rates, the interval from ``observed_low`` to ``observed_high``, their ``share``, their
        ``excess`` of events, and the ``pvalue`` on rows that the search did not see. With no
        positive class, each names its ``class``. For points, ``predicted`` is the rate of all rows
        with the same points. It is empty where none was found, and None without labels.
    segments_searched : bool
        Whether there were rows and columns enough to look for them.
    tiers : DataFrame or None
        For a model with tiers: each one's ``limit``, ``rows`` and ``share``, and its ``events``,
        ``predicted``, ``observed``, ``pvalue`` and ``off`` as in `bands`.
    stability : DataFrame or None
        The score, and then the columns, shifted ones first and by effect: ``psi``, ``shifted``,
        the adjusted ``pvalue``, the ``effect`` on the mean risk, whether the model ``used`` the
        column, and its ``move`` in words. ``lines_psi`` is the index over a card's lines or, for
        the score, over the leaves or rules. None with neither a profile nor a reference.
    distributions : dict of str to DataFrame
        For each of those, the ``reference`` and the ``new`` share of each bin.
    groups, periods : DataFrame or None
        With ``by`` and ``time``: ``rows``, the share ``flagged``, each metric with its ``_low``
        and ``_high``, whether the rows are too few to judge (``small``), and whether the
        predicted rate is ``off``. ``impact_ratio``, with its ``_low`` and ``_high``, is the share
        of negative predictions over that of the most favoured group of 30 rows or more.
    proxies : DataFrame or None
        With ``by``: the columns that tell a ``group`` from the rest beyond chance, by their
        held-out ``auc``, and whether the model ``used`` each; NA for a column of scores.
    reads_group : bool
        Whether the model is known to read the column ``by`` itself.
    contributions : Series or None
        By column, largest first: the mean size of its Shapley values on a draw of the rows. None
        for a model of which :func:`contributions` gives none, or a forest too large to be quick.
    against : Challenge or None
        With ``against``: the paired tests, and the rows that are decided differently.
    evaluation : Evaluation or None
        The same results, with methods for the curves.
    estimate : Estimate or None
        The ``metrics`` and ``intervals`` that were expected when the model was fitted.
    model : Model
        What was validated. For a column of scores, it has its ``scale``, whether the risk is
        ``rising`` with it, and its ``cutoff``.
    positive : label or None
        The class whose risk is meant; None where metrics are means over the classes.
    rows, labelled : int
        The rows that were scored, and those of them that have a label.
    unknown_rows : int
        The rows with a value that training never saw. A model that refuses such rows gives them
        the average risk here.
    unscored_rows : int
        The rows that were left out because a column of scores was blank.
    weight_kind : {"counts", "sampling"} or None
        How the weights were read; None without any.
    lacks_outcomes : bool
        Whether outcomes were expected, and too few were found to check anything.
    has_rates : bool
        Whether the model's probabilities are meant as rates, or have proved to be.
    event_text : str
        The positive class, as a sentence names it.
    reference : str
        What stability was measured against, in words.
    warnings : tuple of str
        What was warned of while the rows were read and scored.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> import clearwood as cw
    >>> X, y = load_iris(return_X_y=True)
    >>> model = cw.NaiveBayesClassifier().fit(X[::2], y[::2])
    >>> result = cw.validate(model, X[1::2] * [1, 1, 10, 1])
    >>> result.passed, result.stability.index[:2].tolist()
    (False, ['(score)', 'x2'])
    """

    model: Model
    rows: int
    labelled: int
    positive: Label | None
    evaluation: Evaluation | None
    bands: pd.DataFrame | None
    stability: pd.DataFrame | None
    distributions: dict[str, pd.DataFrame]
    groups: pd.DataFrame | None
    periods: pd.DataFrame | None
    against: Challenge | None
    checks: tuple[Check, ...]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    reference: str
    tiers: pd.DataFrame | None = None
    proxies: pd.DataFrame | None = None
    reads_group: bool = False
    segments: pd.DataFrame | None = None
    segments_searched: bool = False
    unknown_rows: int = 0
    unscored_rows: int = 0
    weight_kind: str | None = None
    lacks_outcomes: bool = False
    warnings: tuple[str, ...] = ()
    _drawn: Table | None = None  # some of the rows, as the model reads them

    @property
    def passed(self) -> bool:
        judged = [check.passed for check in self.checks if check.passed is not None]
        return bool(judged) and all(judged) and not self.lacks_outcomes

    @property
    def has_rates(self) -> bool:
        """Whether its probabilities are meant as rates, or have proved to be."""
        is_meant = has_risks(self.model) and not is_evened(self.model)
        return is_meant or self.checks[1].passed is True

    @property
    def event_text(self) -> str:
        """The positive class, as a sentence names it."""
        schema = self.model.schema
        return class_text(schema, schema.classes.index(self.positive))

    @property
    def metrics(self) -> dict[str, float]:
        return self.evaluation.metrics if self.evaluation else {}

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        return self.evaluation.intervals if self.evaluation else {}

    @property
    def confusion(self) -> pd.DataFrame | None:
        return self.evaluation.confusion if self.evaluation else None

    @property
    def estimate(self) -> Estimate | None:
        return self.model.estimate

    @cached_property
    def contributions(self) -> "pd.Series[float] | None":
        if self._drawn is None or isinstance(self.model, External):
            return None
        named = self.positive is not None
        code = self.model.schema.classes.index(self.positive) if named else None
        return mean_sizes(self.model, self._drawn, code)

    @property
    def verdict(self) -> str:
        from clearwood.validation.verdicts import verdict  # which imports this class

        return verdict(self)

    def document(self) -> Document:
        from clearwood.validation.document import validation_document

        return validation_document(self)

    def to_dict(self) -> dict[str, Any]:
        from clearwood.validation.document import validation_dict

        return validation_dict(self)

    def __repr__(self) -> str:
        return f"<Validation on {self.rows:,} rows: {'passed' if self.passed else 'failed'}>"
