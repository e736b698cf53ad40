"""Two models on the same rows: which is better, and whom they decide differently."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clearwood.data.binning import distinct
from clearwood.data.table import UNLABELLED
from clearwood.evaluation.results import Evaluation
from clearwood.metrics import Performance, Scoring
from clearwood.metrics.classification import ratio
from clearwood.metrics.differences import Difference, adjusted, difference
from clearwood.models.model import Model
from clearwood.scorers import External, ScoreColumn
from clearwood.validation.scoring import Output, Scored

_ALPHA = 0.05


@dataclass(frozen=True, kw_only=True, eq=False)
class Challenge:
    """The validated model beside another, as ``Validation.against`` gives it.

    Attributes
    ----------
    model : Model
        The other model.
    evaluation : Evaluation or None
        Its results on the same rows; None without labels.
    tests : dict of str to Difference
        By metric, the paired test. The advantage is the validated model's. Cost is tested if
        either model has costs; if both have, by the validated model's.
    swaps : DataFrame
        For each pair of decisions, the validated model's and the other's: ``rows``, their
        ``share``, and with a positive class the rate of it that was ``observed``, and the ``swap``:
        "in" where only the other flags the rows, "out" where only the validated model does.
    changed : DataFrame
        The rows that the two decide differently, by position from 0, with both decisions.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> import clearwood as cw
    >>> X, y = load_iris(return_X_y=True)
    >>> new, old = (cw.TreeClassifier(max_depth=depth).fit(X[::2], y[::2]) for depth in (2, 1))
    >>> challenge = cw.validate(new, X[1::2], y[1::2], against=old).against
    >>> challenge.tests["accuracy"].significant
    True
    """

    model: Model
    evaluation: Evaluation | None
    tests: dict[str, Difference]
    swaps: pd.DataFrame
    changed: pd.DataFrame


def on_equal_terms(
    model: Model, other: Model, scored: Scored, has_threshold: bool
) -> tuple[Scored, list[str]]:
    """With the other's rows decided at a like cut-off where it has none that compares, and notes.

    Two of Clearwood's models are compared as they stand, unless a threshold was given.
    """
    (ours, (probabilities, _)), notes = scored.outputs, list[str]()
    if isinstance(other, ScoreColumn):
        notes += other.notes
    if not all(scored.probabilistic):
        code = model.positive_class if isinstance(model, External) else other.positive_class
        share = float(np.average(ours.predicted == code, weights=scored.weights))
        values, amounts = distinct(probabilities[:, code], scored.weights)
        above = np.r_[amounts[::-1].cumsum()[::-1], 0] / amounts.sum()
        at = np.abs(above - share).argmin()
        flagged = probabilities[:, code] >= np.r_[values, np.inf][at]
        predicted = np.where(flagged, code, 1 - code).astype(np.int32)
        notes.append(
            "The two are on different scales, so the other is cut where it flags the same share "
            f"of the rows, as far as ties allow: {above[at]:.1%} against {share:.1%}."
        )
    elif has_threshold or (isinstance(other, External) and model.decision.describe(model.schema)):
        predicted = model.decide(probabilities)
        notes.append("The other model's rows are decided by the same rule as this one's.")
    else:
        return scored, notes
    return replace(scored, outputs=[ours, Output(probabilities, predicted)]), notes


def challenge(
    model: Model, other: Model, scored: Scored, ours: Performance | None, scoring: Scoring
) -> Challenge:
    theirs, tests = scored.evaluation(scoring, model=1), {}
    if ours and theirs and len(scored.labelled) > 1:
        tests = _tests(ours, theirs, model.decision.costs is not None)
    first, second = (output.predicted for output in scored.outputs)
    differing, labels = np.flatnonzero(first != second), scored.schema.labels
    changed = pd.DataFrame(
        {"model": labels[first[differing]], "against": labels[second[differing]]},
        pd.Index(scored.positions[differing], name="row"),
    )
    return Challenge(
        model=other,
        evaluation=theirs,
        tests=tests,
        swaps=_swaps(scored, scoring.positive),
        changed=changed,
    )


def _tests(ours: Performance, theirs: Performance, own_costs: bool) -> dict[str, Difference]:
    """The test over the rows is DeLong's for AUC, and unlike McNemar's it allows for weights."""
    plain = ours.tested.cases is None and ours.tested.equal_weights
    metrics = [
        "auc",
        *["accuracy"] * (not own_costs),
        *["cost"] * (ours.costs is not None),
        *["brier"] * (ours.probabilistic and theirs.probabilistic),
    ]
    tests = [
        difference(ours, theirs, m, "mcnemar" if plain and m == "accuracy" else "rows", _ALPHA)
        for m in metrics
    ]
    return dict(zip(metrics, adjusted(tests, _ALPHA), strict=True))


def _swaps(scored: Scored, positive: int | None) -> pd.DataFrame:
    labels, weights = scored.schema.labels, scored.weights
    pairs = scored.outputs[0].predicted * len(labels) + scored.outputs[1].predicted
    rows = np.bincount(pairs)
    columns = {"rows": rows, "share": np.bincount(pairs, weights) / weights.sum()}
    if positive is not None:
        events = np.bincount(pairs, weights * (scored.labels == positive))
        known = np.bincount(pairs, weights * (scored.labels != UNLABELLED))
        columns["observed"] = ratio(events, known)
    ours, theirs = np.divmod(np.arange(len(rows)), len(labels))
    if positive is not None:
        moves = (ours == positive).astype(int) - (theirs == positive)
        columns["swap"] = np.array(["", "out", "in"], object)[moves]
    decisions = [labels[ours], labels[theirs]]
    index = pd.MultiIndex.from_arrays(decisions, names=["model", "against"])
    return pd.DataFrame(columns, index)[rows > 0]
