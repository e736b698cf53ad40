"""Rows in bands of predicted risk, each with what was predicted beside what happened.

References
----------
Brown, Cai and DasGupta (2001). Interval estimation for a binomial proportion. Statistical
Science 16.
"""

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Bools, Floats
from clearwood.data.binning import quantile_edges
from clearwood.metrics.classification import ratio
from clearwood.metrics.predictions import Predictions
from clearwood.metrics.significance import holm

ODDS_LIMIT = 1.25  # observed and predicted odds that are closer than this agree
_ALPHA = 0.05


def risk_bands(tested: Predictions, positive: int | None, most: int) -> pd.DataFrame:
    """Up to ``most`` bands of about equal weight, riskiest first. Equal scores are never parted.

    Without a positive class, the score is the probability of the predicted class, and the event is
    that the prediction is right.
    """
    weights = tested.weights / tested.weights.mean()
    if positive is None:
        scores = tested.probabilities[np.arange(len(tested)), tested.predicted]
        happened = tested.actual == tested.predicted
        values, ranks = np.unique(scores, return_inverse=True)
    else:
        scores, happened = tested.probabilities[:, positive], tested.actual == positive
        values, _, _, ranks = tested.tally(positive)
    amounts = np.bincount(ranks, weights).astype(np.float64)
    edges = quantile_edges(values, amounts, min(most, len(values)))
    places = np.searchsorted(edges, values)[ranks]
    ends = {
        "low": values[np.r_[0, values.searchsorted(edges) + 1]],
        "high": np.r_[edges, values[-1]],
    }
    bands = ends | band_figures(tested, places, scores, happened)
    index = pd.RangeIndex(1, len(edges) + 2, name="band")
    return pd.DataFrame({name: column[::-1] for name, column in bands.items()}, index)


def band_figures(
    tested: Predictions, places: Array, scores: Floats, happened: Bools
) -> dict[str, Array]:
    """By band, from the lowest scores up. ``places`` has each row's band, and none is empty."""
    weights = tested.weights / tested.weights.mean()
    totals, events, expected, squares = (
        np.bincount(places, weights * each).astype(np.float64)
        for each in (1.0, happened, scores, weights)
    )
    observed, predicted, rows = events / totals, expected / totals, totals / squares * totals
    if tested.cases is not None:
        rows = np.bincount(places, tested.cases).astype(np.float64)
    low, high = jeffreys_interval(observed, rows)
    pvalues = jeffreys_pvalues(observed, rows, predicted)
    return {
        "rows": np.bincount(places),
        "events": np.bincount(places[happened], minlength=len(totals)),
        "share": totals / totals.sum(),
        "predicted": predicted,
        "observed": observed,
        "observed_low": low,
        "observed_high": high,
        "lift": ratio(observed, np.asarray(events.sum() / totals.sum())),
        "captured": ratio(events[::-1].cumsum()[::-1], np.asarray(events.sum())),
        "pvalue": pvalues,
        "off": is_off(observed, predicted, pvalues),
    }


def is_off(observed: Floats, predicted: Floats, pvalues: Floats) -> Bools:
    """Whether each rate misses by more than the limit, and by more than chance among so many."""
    return np.asarray((holm(pvalues) < _ALPHA) & odds_differ(observed, predicted))


def odds_differ(first: Floats, second: Floats) -> Bools:
    ours, theirs = first * (1 - second), second * (1 - first)
    return np.asarray(np.maximum(ours, theirs) > ODDS_LIMIT * np.minimum(ours, theirs))


def jeffreys_interval(share: Floats, rows: Floats, tail: float = 0.025) -> tuple[Floats, Floats]:
    from scipy.special import betaincinv

    low, high = (betaincinv(*_posterior(share, rows), end) for end in (tail, 1 - tail))
    return np.where(share > 0, low, 0.0), np.where(share < 1, high, 1.0)


def jeffreys_pvalues(observed: Floats, rows: Floats, predicted: Floats) -> Floats:
    """Twice the tail on the side of the miss, so that no events never refute a low risk."""
    from scipy.special import betainc

    below = betainc(*_posterior(observed, rows), predicted.clip(0, 1))
    tail = np.where(observed > predicted, below, 1 - below)
    return np.where(np.abs(observed - predicted) < 1e-12, 1.0, np.minimum(2 * tail, 1.0))


def _posterior(share: Floats, rows: Floats) -> tuple[Floats, Floats]:
    return share * rows + 0.5, (1 - share) * rows + 0.5
