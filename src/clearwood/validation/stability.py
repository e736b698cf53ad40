"""Whether the new rows are like the reference rows: the score, and each column."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clearwood.arrays import Floats
from clearwood.data.schema import Column, Kind
from clearwood.metrics.significance import adjusted_pvalues
from clearwood.models.model import Model
from clearwood.models.profile import LEAVES, Profile, Scores
from clearwood.scorers import ScoreColumn, has_risks
from clearwood.validation.distributions import (
    column_distribution,
    column_move,
    largest_change,
    line_distribution,
    word_move,
)
from clearwood.validation.effects import column_effect, line_effect
from clearwood.validation.scoring import BinTotals, Output, Scored

SCORE = "(score)"
PSI_LIMIT = 0.1
ALPHA = 0.01  # for each of the checks, so that together they stay below 5%
_NOTABLE = 0.02  # a smaller index is not worth putting into words
_MOST_EFFECTS = 50


class Index(NamedTuple):
    psi: float
    pvalue: float


@dataclass(frozen=True, eq=False)
class Stability:
    table: pd.DataFrame
    distributions: dict[str, pd.DataFrame]
    doubtful: bool  # the score differs, but perhaps only because the reference flatters it
    by_leaves: bool  # the score's row is of the leaves or rules, among which alone rows shifted


def stability_index(old: Floats, old_rows: float, new: Floats, new_rows: float) -> Index:
    """PSI of two sets of shares, and the chance of so large a difference with no change.

    The chance is from the G test. It is PSI's own chi-squared test where rows are many, and unlike
    that it holds where bins are nearly empty. PSI is the sum of (new - old) ln(new / old).

    References
    ----------
    Yurdakul and Naranjo (2020). Statistical properties of the population stability index. Journal
    of Risk Model Validation 14.

    Williams (1976). Improved likelihood ratio tests for complete contingency tables. Biometrika 63.
    """
    from scipy.special import chdtrc, xlogy

    used = (old > 0) | (new > 0)
    rows = np.array([[old_rows], [new_rows]])
    shares = np.array([old[used], new[used]])
    before, after = np.where(shares > 0, shares, 0.5 / rows)
    psi = float(((after - before) * np.log(after / before)).sum())
    if (freedom := int(used.sum()) - 1) < 1:
        return Index(0.0, 1.0)
    pooled = (rows * shares).sum(axis=0) / rows.sum()
    statistic = 2 * float((rows * xlogy(shares, shares / pooled)).sum())
    # Williams's correction, with each expected count taken as at least 1.
    excess = float((1 / (6 * np.maximum(rows * pooled, 1.0))).sum())
    return Index(psi, float(chdtrc(freedom, max(statistic, 0.0) / (1 + excess / freedom))))


def is_shift(psi: Any, adjusted: Any) -> Any:
    """Few rows pass the customary limit by luck, and many make any trifle significant."""
    return (psi >= PSI_LIMIT) & (adjusted < ALPHA)


def score_shares(
    scores: Scores, output: Output, weights: Floats, rows: Any = slice(None)
) -> Floats:
    """The share of some rows in each bin of the score."""
    probabilities, predicted = output
    values = predicted[rows] if scores.code is None else probabilities[rows, scores.code]
    bins = scores.histogram.bins(values, range(probabilities.shape[1]))
    by_bin = np.bincount(bins, weights[rows], len(scores.histogram.shares))
    return np.asarray(by_bin / by_bin.sum())


def measure_stability(
    model: Model, profile: Profile, scored: Scored, positive: int | None, trusted: bool
) -> Stability:
    """``trusted`` says that the reference's scores are like those of rows that it never saw."""
    rows, used = scored.evidence(), model.used_columns.tolist()
    score, shown = _score_record(model, profile.scores, scored, positive)
    records, distributions = {LEAVES: score}, {} if shown is None else {SCORE: shown}
    for at, (column, old) in enumerate(zip(model.schema.columns, profile.columns, strict=True)):
        counts = scored.counts[at]
        shown = distributions[column.name] = column_distribution(column, old, counts, used[at])
        index = stability_index(old.shares, old.rows, counts.by_bin / counts.by_bin.sum(), rows)
        notable = index.psi >= _NOTABLE
        records[at] = index._asdict() | {
            "effect": math.nan if used[at] else 0.0,
            "used": used[at],
            "move": column_move(column, old, counts, shown, used[at], index.psi) if notable else "",
        }
        is_training = model.profile and profile in (model.profile, model.profile.reweighted)
        if notable and column.lexicon and is_training:
            new = scored.words[str(column.source)] / scored.weights.sum()
            records[at]["move"] = word_move(model, str(column.source), new)
    lines = _line_indexes(model, profile, scored) if trusted else {}
    pvalues = [*(each["pvalue"] for each in records.values()), *(i.pvalue for i in lines.values())]
    adjusted = iter(adjusted_pvalues(pvalues).tolist())
    for record in records.values():
        record |= {"pvalue": next(adjusted), "lines_psi": math.nan}

    # The bins say more of how a column moved, so the lines stand in only where the bins miss it.
    names, by_lines = {LEAVES: SCORE, **dict(enumerate(model.schema.names))}, set()
    for (key, index), pvalue in zip(lines.items(), adjusted, strict=True):
        record = records[key]
        record["lines_psi"] = index.psi
        if is_shift(index.psi, pvalue) and not is_shift(record["psi"], record["pvalue"]):
            new = scored.lines[key] / scored.lines[key].sum()
            shown = line_distribution(model, key, profile.lines[key], new)
            record |= {"psi": index.psi, "pvalue": pvalue, "move": largest_change(shown)[1]}
            distributions[names[key]] = shown
            by_lines.add(key)
    candidates = sorted(np.flatnonzero(used).tolist(), key=lambda at: -records[at]["psi"])
    for at in candidates[: 0 if isinstance(model, ScoreColumn) else _MOST_EFFECTS]:
        if at in by_lines:
            change = line_effect(model, scored, at, profile.lines[at])
        else:
            change = column_effect(model, scored, at, profile.columns[at])
        records[at]["effect"] = _size(change, positive)

    if isinstance(model, ScoreColumn):  # the score is one of the columns, in its own units there
        own, name = records.pop(at := model.schema.positions[model.name]), names.pop(at)
        if not has_risks(model):
            records[LEAVES], distributions[SCORE] = own | {"effect": math.nan}, distributions[name]
        records |= {at: records[at] | {"effect": math.nan} for at in records if at != LEAVES}

    table = pd.DataFrame(records.values(), pd.Index(names.values(), name="column"))
    shifted = np.array(is_shift(table["psi"], table["pvalue"]))
    doubtful = bool(shifted[0] and not trusted and not (shifted & table["used"]).iloc[1:].any())
    shifted[0] &= not doubtful
    table.insert(1, "shifted", shifted)
    keys = -table["psi"], -table["effect"].abs().fillna(0.0), ~table["shifted"]
    order = 1 + np.lexsort([key.iloc[1:] for key in keys])
    return Stability(table.iloc[[0, *order]], distributions, doubtful, LEAVES in by_lines)


def _score_record(
    model: Model, scores: Scores | None, scored: Scored, positive: int | None
) -> tuple[dict[str, Any], pd.DataFrame | None]:
    """The score's row of the table, and its distribution."""
    record = {"psi": math.nan, "pvalue": math.nan, "effect": math.nan, "used": True, "move": ""}
    if scores is None:
        return record, None
    old, new = scores.histogram, score_shares(scores, scored.outputs[0], scored.weights)
    means = np.einsum("i,ij->j", scored.weights, scored.outputs[0].probabilities)
    means /= scored.weights.sum()
    if scores.code is None:
        codes = range(len(model.classes))
        bins = old.bins(np.array(codes, np.float64), codes).tolist()
        named = dict(zip(bins, model.schema.classes, strict=True))
        shown = column_distribution(Column(SCORE, Kind.NOMINAL), old, BinTotals(new), True, named)
        move = f"predicted {largest_change(shown)[1]}"
    else:
        shown = column_distribution(Column(SCORE, Kind.NUMERIC), old, BinTotals(new), True)
        move = f"mean risk: {scores.means[scores.code]:.1%} to {means[scores.code]:.1%}"
    record |= stability_index(old.shares, old.rows, new, scored.evidence())._asdict()
    return record | {"effect": _size(means - scores.means, positive), "move": move}, shown


def _line_indexes(model: Model, profile: Profile, scored: Scored) -> dict[int, Index]:
    """Over a card's lines, by column, or over the leaves or rules.

    Where new levels are usual, their line always gets more new rows than it had training rows.
    """
    open_ended = np.array([column.open_ended for column in profile.columns]) & model.used_columns
    old_rows, rows = profile.columns[0].rows, scored.evidence()
    return {
        key: stability_index(profile.lines[key], old_rows, new / new.sum(), rows)
        for key, new in scored.lines.items()
        if len(profile.lines.get(key, ())) == len(new)
        and not (open_ended.any() if key == LEAVES else open_ended[key])
    }


def _size(change: Floats, positive: int | None) -> float:
    """Of a change in mean probabilities: the positive class's, or all that changed class."""
    return float(np.abs(change).sum() / 2 if positive is None else change[positive])
