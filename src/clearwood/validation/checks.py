"""The limits that a model must keep to. Each fails only on a miss that is large and measurable."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.data.schema import Kind
from clearwood.errors import counted, option
from clearwood.evaluation.wording import joined
from clearwood.learners.profiling import learned_totals
from clearwood.metrics import METRICS, Performance
from clearwood.metrics.bands import ODDS_LIMIT, odds_differ
from clearwood.metrics.intervals import Z
from clearwood.metrics.predictions import Predictions
from clearwood.models.model import Model
from clearwood.models.risk_text import class_text
from clearwood.models.text import name_text, names_itself
from clearwood.scorers import External, ScoreColumn, has_risks
from clearwood.validation.groups import FEWEST_OF_A_CLASS, FEWEST_ROWS, NO_VALUE, too_few
from clearwood.validation.scoring import Scored
from clearwood.validation.stability import ALPHA, PSI_LIMIT, Stability

GINI_FALL, GINI_FLOOR = 0.1, 0.2
_Z_ONE_SIDED = 2.3263478740408408  # for ALPHA
_MOST_NAMED = 3
# A small sample may cross a limit by chance, so each says "measurably", and is true if it passes.
_LIMITS = {
    "ranking": f"Gini beats chance, and is not measurably down by {GINI_FALL}",
    "risk level": f"Overall odds are not measurably over {ODDS_LIMIT} times off",
    "score stability": f"The score has no measurable shift of {PSI_LIMIT} or more",
    "column stability": f"No used column, dates aside, has a measurable shift of {PSI_LIMIT}",
}
_WITHOUT_ESTIMATE = "Gini beats chance"


@dataclass(frozen=True)
class Check:
    """One of the limits in ``Validation.checks``, and how the model did.

    Attributes
    ----------
    name : str
        ``"ranking"``, ``"risk level"``, ``"score stability"`` or ``"column stability"``.
    passed : bool or None
        None where it could not be judged, for lack of labels, rows or a reference.
    finding : str
        What was seen, or why it was not judged.
    limit : str
        What it asks for.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> import clearwood as cw
    >>> X, y = load_iris(return_X_y=True)
    >>> model = cw.NaiveBayesClassifier().fit(X[::2], y[::2])
    >>> [check.passed for check in cw.validate(model, X[1::2]).checks]
    [None, None, True, True]
    """

    name: str
    passed: bool | None
    finding: str
    limit: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "limit", self.limit or _LIMITS.get(self.name, ""))


def check_ranking(model: Model, evaluation: Performance | None, positive: int | None) -> Check:
    check = _ranking(model, evaluation)
    if check.passed is False or "auc" in estimated_metrics(model, positive):
        return check
    return replace(check, limit=_WITHOUT_ESTIMATE)


def _ranking(model: Model, evaluation: Performance | None) -> Check:
    if evaluation is None:
        return Check("ranking", None, "Without labels, how well it predicts is unknown.")
    tested, positive = evaluation.tested, evaluation.scoring.positive
    if too_few(tested.actual, tested.cases, positive):
        needed = f"{FEWEST_ROWS} labelled rows, with {FEWEST_OF_A_CLASS} each of two classes"
        return Check("ranking", None, f"Judging how well it ranks takes {needed}.")
    gini, low, high = _gini(evaluation.score("auc"), *evaluation.interval("auc"))
    name = "Gini" if positive is not None else "mean Gini over the classes"
    stated = f"Its {name} is {gini:.2f} (95% interval {low:.2f} to {high:.2f})"
    error = (high - gini) / Z
    estimated, floor = estimated_metrics(model, positive).get("auc"), GINI_FLOOR
    if estimated is not None:
        expected, least, _ = _gini(*estimated)
        stated += f", against {expected:.2f} estimated when it was fitted"
        floor = min(floor, max(least, GINI_FALL / 2))  # a model that was known to be weak
    if low <= 0 and gini + _Z_ONE_SIDED * error < floor:
        what = (
            "its direction is right"
            if isinstance(model, ScoreColumn)
            else "the labels are not swapped"
        )
        swapped = f" It ranks them backwards, so check that {what}." * (high < 0)
        return Check("ranking", False, f"{stated}: it ranks no better than chance.{swapped}")
    if estimated is not None:
        fall = expected - gini
        measurable = abs(fall) > _Z_ONE_SIDED * math.hypot(error, (expected - least) / Z)
        if measurable and fall >= GINI_FALL:
            return Check("ranking", False, f"{stated}: it ranks measurably worse.")
        ending = "that is measurably better" if fall < 0 else "a real fall, but within the limit"
        ending = ending if measurable else "the difference could be chance"
    elif (implied := _implied_gini(model, tested, positive)) / 2 > gini + _Z_ONE_SIDED * error:
        ending = f"under half of the {implied:.2f} that its own probabilities imply"
        return Check("ranking", False, f"{stated}: {ending}.")
    else:
        ending = "it ranks better than chance"
    if low <= 0:
        return Check("ranking", None, f"{stated}: these rows cannot tell it from chance.")
    return Check("ranking", True, f"{stated}: {ending}.")


def estimated_metrics(model: Model, positive: int | None) -> dict[str, tuple[float, float, float]]:
    """The estimate's value and interval, of those metrics that mean the same as they do here."""
    if (estimate := model.estimate) is None:
        return {}
    names = set(estimate.metrics) & set(estimate.intervals)
    if estimate.positive != positive:
        names &= {name for name, m in METRICS.items() if m.ignores_positive(len(model.classes))}
    found = {name: (estimate.metrics[name], *estimate.intervals[name]) for name in names}
    return {name: figures for name, figures in found.items() if np.isfinite(figures).all()}


def _gini(auc: float, low: float, high: float) -> tuple[float, float, float]:
    return 2 * auc - 1, 2 * low - 1, 2 * high - 1


def _implied_gini(model: Model, tested: Predictions, positive: int | None) -> float:
    """The Gini that it would have if its probabilities were right; 0 if they cannot be trusted."""
    scores = model.profile and model.profile.scores
    if positive is None or model.rebalanced or not scores or scores.basis != "training":
        return 0.0
    if not model.size:  # naive Bayes is known to be far too sure, and a black box may be
        return 0.0
    risks, own, others, _ = tested.tally(positive)
    own, others = (own + others) * risks, (own + others) * (1 - risks)
    pairs = float(own.sum() * others.sum())
    return 2 * float((own * (others.cumsum() - others / 2)).sum()) / pairs - 1 if pairs else 0.0


def check_level(model: Model, evaluation: Performance | None, scored: Scored) -> Check:
    """Whether each class is as common as predicted."""
    if not has_risks(model):
        return Check("risk level", None, "Points predict no rate, so calibration is not checked.")
    if evaluation is None or scored.evidence(scored.labelled) < FEWEST_ROWS:
        return Check("risk level", None, "")
    tested, positive = evaluation.tested, evaluation.scoring.positive
    shares = tested.weights / tested.weights.sum()
    predicted = np.einsum("i,ij->j", shares, tested.probabilities)
    observed = np.bincount(tested.actual, shares, tested.n_classes).astype(np.float64)
    # The mean squared residual of each class.
    given = tested.probabilities[np.arange(len(tested)), tested.actual]
    squares = np.einsum("i,ij,ij->j", shares, tested.probabilities, tested.probabilities)
    squares += np.bincount(tested.actual, shares * (1 - 2 * given), tested.n_classes)
    codes = np.arange(tested.n_classes) if positive is None else np.array([positive])
    rows = scored.evidence(scored.labelled)

    def missed(expected: Floats) -> Array:
        return np.asarray(codes[_misses(observed, expected, squares, rows, len(codes))[codes]])

    wrong = missed(predicted)
    suspects = wrong if len(wrong) else codes
    code = suspects[np.abs(observed - predicted)[suspects].argmax()]
    be, were = ("be", "were") if names_itself(model.schema) else ("have", "did")
    stated = (
        f"It expected {rate_text(predicted[code])} of the rows to {be} "
        f"{class_text(model.schema, code)}, and {rate_text(observed[code])} {were}"
    )
    if not len(wrong):
        by_chance = ", a difference that could be chance" * bool(
            odds_differ(observed, predicted)[code]
        )
        return Check("risk level", True, f"{stated}{by_chance}.")
    if not is_evened(model):
        way = "low" if observed[code] > predicted[code] else "high"
        return Check("risk level", False, f"{stated}: its probabilities are too {way}.")
    unbalanced = _without_balancing(model, predicted)
    if unbalanced is None or not len(missed(unbalanced)):
        reason = "it learned from balanced classes, so its probabilities are not meant as rates"
        return Check("risk level", None, f"{stated}; {reason}.")
    ending = f"with its balancing undone, it would have expected {rate_text(unbalanced[code])}"
    return Check("risk level", False, f"{stated}; {ending}.")


def is_evened(model: Model) -> bool:
    """Whether its classes were made more even. Other class weights may put the prior right."""
    if model.rates is not None:
        return False
    if model.rebalanced != "weights":
        return model.rebalanced is not None
    totals = learned_totals(model)
    return bool(totals.max() <= ODDS_LIMIT * totals[totals > 0].min())


def training_rows(model: Model) -> float:
    if model.profile is not None:
        return model.profile.columns[0].rows
    return max(float(learned_totals(model).sum()), FEWEST_ROWS)


def _without_balancing(model: Model, predicted: Floats) -> Floats | None:
    """The predicted odds, times the real odds of its training rows over their predicted odds."""
    profile = model.profile
    if not profile or not profile.scores or profile.scores.basis == "decisions":
        return None
    then, real = (s.clip(1e-9, 1 - 1e-9) for s in (profile.scores.means, profile.class_shares))
    scaled = predicted * real / then
    return np.asarray(scaled / (scaled + (1 - predicted) * (1 - real) / (1 - then)))


def _misses(observed: Floats, expected: Floats, squares: Floats, rows: float, tests: int) -> Any:
    from scipy.special import ndtri

    variance = np.maximum(squares - (observed - expected) ** 2, expected * (1 - expected))
    measurable = np.abs(observed - expected) > -ndtri(ALPHA / 2 / tests) * np.sqrt(variance / rows)
    return measurable & odds_differ(observed, expected)


def check_score(model: Model, stability: Stability | None, rows: float, periods: Any) -> Check:
    if stability is None and periods is not None and "psi" in periods:
        return _check_periods(periods.drop(NO_VALUE, errors="ignore"))
    if stability is None:
        remedy = f"give {option('reference')} with the rows that it learned from"
        if isinstance(model, External):
            remedy = f"give {option('reference')} with earlier rows, or {option('time')}"
        return Check("score stability", None, f"To see whether the rows have changed, {remedy}.")
    score = stability.table.iloc[0]
    if math.isnan(score["psi"]) or stability.doubtful or rows < FEWEST_OF_A_CLASS:
        return Check("score stability", None, "")
    if score["shifted"]:
        parts = (model.size_unit or ("", "parts"))[1]
        what = (
            f"Rows have shifted among its {parts}"
            if stability.by_leaves
            else "The score has shifted"
        )
        finding = f"{what} (index {score['psi']:.2f}; {score['move']})."
        return Check("score stability", False, finding)
    if score["psi"] >= PSI_LIMIT:
        finding = f"The score's stability index of {score['psi']:.2f} could be chance."
        return Check("score stability", True, finding)
    return Check("score stability", True, f"The score is stable (index {score['psi']:.2f}).")


def _check_periods(periods: Any) -> Check:
    """The latest period's scores against the first's."""
    judged = periods[periods["cases"] >= FEWEST_ROWS]
    if len(judged) < 2:
        return Check("score stability", None, "There are too few periods to judge stability by.")
    (first, last), latest = map(name_text, judged.index[[0, -1]]), judged.iloc[-1]
    what = "shifted" if latest["shifted"] else "did not measurably shift"
    finding = f"From {first} to {last}, the score {what} (index {latest['psi']:.2f})."
    return Check("score stability", not latest["shifted"], finding)


def check_columns(
    model: Model, stability: Stability | None, rows: float, time: str | None
) -> Check:
    """Dates move on by nature, and a column that the model ignores cannot harm it."""
    if stability is None or rows < FEWEST_OF_A_CLASS:
        return Check("column stability", None, "")
    table = stability.table.iloc[1:]
    shifted = table[table["shifted"]]
    if isinstance(model, ScoreColumn):
        moved = f"{_first_few(list(map(name_text, shifted.index)))} shifted" if len(shifted) else ""
        if moved:
            finding = f"Which columns the score is made from is unknown, but {moved}."
            return Check("column stability", None, finding)
        if not len(table):
            return Check("column stability", None, "")
    dates = [column.name for column in model.schema.columns if column.kind is Kind.DATE]
    counting = shifted["used"] & ~shifted.index.isin([*dates, time])
    sentences = []
    if counting.any():
        moves = [f"{name_text(name)} ({move})" for name, move in shifted["move"][counting].items()]
        count = counted(len(moves), "column")
        sentences.append(f"It uses {count} that shifted: {_first_few(moves)}.")
    if passing := list(map(name_text, shifted.index[shifted["used"] & ~counting])):
        sentences.append(
            f"It uses {_first_few(passing)}, which moved on with time; it has learned nothing "
            "about the later values."
        )
    if unused := list(map(name_text, shifted.index[~shifted["used"]])):
        sentences.append(f"It does not use {_first_few(unused)}, which shifted.")
    finding = " ".join(sentences) or "No column has measurably shifted."
    return Check("column stability", not counting.any(), finding)


def rate_text(rate: float) -> str:
    """A percentage with enough digits to compare rare events."""
    if math.isnan(rate):
        return ""
    if 0 < min(rate, 1 - rate) < 0.00005:
        return "<0.01%" if rate < 0.5 else ">99.99%"
    return f"{rate:.{2 if 0 < min(rate, 1 - rate) < 0.01 else 1}%}"


def _first_few(items: list[str]) -> str:
    rest = len(items) - _MOST_NAMED
    return joined([*items[:_MOST_NAMED], f"{rest:,} more"] if rest > 0 else items)
