"""Where a model fails: groups of rows whose risk it gets wrong, beyond what it does everywhere.

A group must miss both its predicted rate and the rate of all rows with the same scores, so that a
model which is off everywhere has none. It is searched for in three quarters of the rows and tested
on the rest, each quarter in turn. Only then are its conditions refined on all of them. The search
ends at the first round that confirms nothing, which holds the chance of any false group to
``ALPHA``.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Bools, Floats
from clearwood.checks.counters import counter_columns
from clearwood.checks.leaks import leak_findings
from clearwood.data.binning import distinct, quantile_edges
from clearwood.data.columns import binary_columns
from clearwood.data.encode import same_groups
from clearwood.data.sample import Sample, spread
from clearwood.data.table import Table
from clearwood.data.weights import effective_rows, is_table_of_counts
from clearwood.errors import counted, listing
from clearwood.metrics.bands import jeffreys_interval, jeffreys_pvalues
from clearwood.models.rule import Premise
from clearwood.validation.groups import FEWEST_ROWS
from clearwood.validation.scoring import Scored
from clearwood.validation.segment_search import LEAST_MISS, BinnedRows, Search, Tests

ALPHA = 0.05
_ALPHA_SHARES = 0.5, 0.25, 0.25  # for the best few groups of a search
FEWEST_SEARCHED = 200  # labelled rows
_FOLDS, _LARGEST_SHARE = 4, 2 / 3
_ENOUGH_LEFT = 0.5  # a search of less than this share of the rows needs no folds
_LEAST_VALUE = -2.0  # on all the rows; a group that is worth less is not put to the test
_MOST_SEGMENTS, _MOST_CLASSES = 5, 10
_MOST_CELLS, _MOST_SEARCHED_CELLS, _MOST_SEARCHED, _FEWEST_KEPT = 2**25, 2**21, 100_000, 10_000
# Few rows can confirm only what a narrow beam finds, and many make a wide one slow.
_BEAM, _ROWS_PER_BEAM, _BEAM_ROWS = 24, 400, 600_000
_SCORE_BINS = 250
COLUMNS = (
    *("conditions", "rows", "predicted", "observed", "observed_low", "observed_high"),
    *("share", "excess", "pvalue"),
)


class Segments(NamedTuple):
    table: pd.DataFrame | None
    searched: bool = False
    notes: tuple[str, ...] = ()


class _Rates(NamedTuple):
    observed: float
    predicted: float
    usual: float  # of all rows with the same scores
    rows: float  # of equal weight that would tell as much


@dataclass(frozen=True, eq=False)
class _Event:
    """One class against the rest."""

    code: int
    happened: Bools
    risks: Floats | None  # None for points
    places: Array  # each row's bin of scores
    basis: Floats  # bin x term, for the curve from scores to rates
    sizes: Floats  # the weight of a case without and with the event; 1 unless they are sampled

    def usual(self, weights: Floats) -> Floats:
        """Each row's rate by a logistic regression on smooth terms of its score."""
        from scipy.special import expit, logit

        rows, events = (
            np.bincount(self.places, each, len(self.basis))
            for each in (weights, weights * self.happened)
        )
        start, terms = logit((events.sum() + 0.5) / (rows.sum() + 1)), self.basis
        slopes, ridge = np.zeros(terms.shape[1]), 0.1 * np.eye(terms.shape[1])
        for _ in range(50):
            rates = expit(start + terms @ slopes)
            hessian = terms.T @ (terms * (rows * rates * (1 - rates))[:, None]) + ridge
            step = np.linalg.solve(hessian, terms.T @ (events - rows * rates) - ridge @ slopes)
            slopes += step / max(length := np.abs(step).max(), 1.0)
            if length < 1e-6:
                break
        return np.asarray(rates[self.places])


def find_segments(scored: Scored, positive: int | None, said_counts: bool) -> Segments:
    """``said_counts`` is whether the user has said that the weights count cases."""
    if not len(scored.labelled):
        return Segments(None)
    names = [*COLUMNS[:1], *["class"] * (positive is None), *COLUMNS[1:]]
    none = pd.DataFrame(columns=names).astype(dict.fromkeys(COLUMNS[2:], float) | {"rows": int})
    if scored.evidence(scored.labelled) < FEWEST_SEARCHED or not np.ptp(
        scored.labels[scored.labelled]
    ):
        note = f"Finding where it fails takes {FEWEST_SEARCHED} labelled rows, of two classes."
        return Segments(none, notes=(note,))
    most = max(_MOST_CELLS // (scored.frame.shape[1] or 1), _FEWEST_KEPT)
    table, rows = scored.cells(most, scored.labelled)
    weights, is_counts = scored.weights[rows], scored.weight_kind == "counts"
    # Whole weights on distinct rows may be a sample, as of one good loan in five. To take those for
    # five loans would put one row on both sides of the test, and confirm what is chance.
    is_counts = is_counts and (said_counts or is_table_of_counts(table, weights))
    evidence = weights.sum() if is_counts else effective_rows(weights)
    table, notes = _searchable(table, weights * (evidence / weights.sum()))
    if not table.schema.columns:
        return Segments(none, notes=(*notes, "There is no other column to find where it fails by."))
    assert table.weights is not None
    assert table.labels is not None
    totals = np.bincount(table.labels, table.weights, len(table.schema.classes))
    common = np.argsort(-totals, kind="stable")[: min(_MOST_CLASSES, np.count_nonzero(totals))]
    events = [
        _event(code, table, scored.outputs[0].probabilities[rows, code], scored, is_counts)
        for code in (common.tolist() if positive is None else [positive])
    ]
    records = list(_Finder(table, events, is_counts).segments())
    if not records:
        return Segments(none, True, tuple(notes))
    found = pd.DataFrame(records)
    found["excess"] *= scored.weights[scored.labelled].sum()
    if len(rows) < len(scored.labelled):
        found["rows"] = (found["rows"] * len(scored.labelled) / len(rows)).round().astype(int)
        notes.append(f"The segments' figures are estimated from {counted(len(rows), 'row')}.")
    found = found.sort_values("excess", key=abs, ascending=False, ignore_index=True)
    return Segments(found[names], True, tuple(notes))


def _searchable(table: Table, weights: Floats) -> tuple[Table, list[str]]:
    """Without row numbers, and the columns that tell the outcome and so part any model's errors."""
    assert table.labels is not None
    some, schema = spread(len(table), _FEWEST_KEPT), table.schema
    values, labels = table.values[some], table.labels[some]
    first = Table(schema, table.values[:_FEWEST_KEPT])
    leaks = {each.column for each in leak_findings(Sample.of(Table(schema, values, labels)))}
    leaks |= {n for n, own in zip(schema.names, values.T, strict=True) if same_groups(own, labels)}
    counters, binary = counter_columns(first), binary_columns(schema, table.values)
    leaks -= {schema.names[at] for at in counters}
    kept = [at for at, name in enumerate(schema.names) if name not in leaks and at not in counters]
    columns = tuple(replace(schema.columns[at], binary=at in binary) for at in kept)
    values = table.values if len(kept) == len(schema.columns) else table.values[:, kept]
    told = listing(name for name in schema.names if name in leaks)
    notes = [f"The search for segments leaves out {told}, which may give the outcome away."]
    return Table(replace(schema, columns=columns), values, table.labels, weights), notes * bool(
        leaks
    )


def _event(code: int, table: Table, scores: Floats, scored: Scored, is_counts: bool) -> _Event:
    from scipy.special import logit, ndtri

    assert table.weights is not None
    some, weights = spread(len(scores), _MOST_SEARCHED), table.weights
    happened = np.asarray(table.labels == code)
    values, amounts = distinct(scores[some], weights[some])
    places = quantile_edges(values, amounts, min(_SCORE_BINS, len(values))).searchsorted(scores)
    shares = np.bincount(places, weights) / weights.sum()
    means = np.bincount(places, weights * scores) / weights.sum() / shares
    normal = ndtri(shares.cumsum() - shares / 2)
    terms = [np.ones(len(shares)), logit(means.clip(1e-4, 1 - 1e-4)), normal, normal**2, normal**3]
    # With a term for each of a few scores, the curve would explain away a leaf that is wrong.
    has_risks = scored.probabilistic[0]
    terms = terms[: min(4, 1 + len(shares) // 4) if has_risks else len(shares)]
    basis = np.array([t / (np.sqrt(np.cov(t, aweights=shares, bias=True)) + 1e-9) for t in terms])
    basis[0], basis[1:] = 1.0, basis[1:] - (basis[1:] @ shares)[:, None]
    sizes = np.bincount(happened, weights**2, 2) / np.bincount(happened, weights, 2).clip(1e-300)
    sizes = np.ones(2) if is_counts else sizes
    return _Event(code, happened, scores if has_risks else None, places, basis.T, sizes)


class _Candidate(NamedTuple):
    tests: Tests
    search: Search
    event: _Event
    sign: int  # 1 where there are more events than predicted


class _Finder:
    def __init__(self, table: Table, events: list[_Event], is_counts: bool) -> None:
        assert table.weights is not None
        self.table, self.events, self.is_counts = table, events, is_counts
        self.weights = table.weights
        most = np.clip(_MOST_SEARCHED_CELLS // table.values.shape[1], _FEWEST_KEPT, _MOST_SEARCHED)
        self.rows = spread(len(table), int(most))  # any others serve only to confirm
        weights, rng = self.weights[self.rows], np.random.default_rng(0)
        # The cases that a row counts are dealt out as rows would be.
        cases = np.rint(weights * is_counts).clip(1, 2**53).astype(np.int64)
        self.binned = BinnedRows(Table(table.schema, table.values[self.rows]), cases.astype(float))
        self.folds = weights * rng.multinomial(cases, [1 / _FOLDS] * _FOLDS).T / cases
        if weights.sum() < _ENOUGH_LEFT * self.weights.sum():
            self.folds = np.zeros((1, len(weights)))  # the rows that are not searched are held out
        width = min(weights.sum() / _ROWS_PER_BEAM, _BEAM, _BEAM_ROWS / len(weights))
        self.width = max(int(width / len(events) ** 0.5), 2)
        self.rest = np.ones(len(table), bool)
        self.usual: dict[_Event, Floats] = {}

    def segments(self) -> Iterator[dict[str, Any]]:
        """Each round leaves out the rows of the groups that are known, so none is found twice."""
        known: list[Bools] = []
        for _ in range(_MOST_SEGMENTS):
            self.usual = {event: event.usual(self.weights * self.rest) for event in self.events}
            if (found := self._confirmed()) is None:
                return
            premise, event, pvalue = found
            inside = premise.holds(self.table)
            rates = self._rates(event, self.weights * inside)
            share = float(self.weights[inside].sum() / self.weights.sum())
            is_copy = any(2 * (inside & old).sum() > (inside | old).sum() for old in known)
            if not is_copy and abs(_log_odds(rates.observed, rates.predicted)) > LEAST_MISS:
                low, high = jeffreys_interval(np.array(rates.observed), np.array(rates.rows))
                known.append(inside)
                yield {
                    "conditions": str(premise),
                    "class": self.table.schema.classes[event.code],
                    "rows": int(inside.sum()),
                    "predicted": rates.predicted,
                    "observed": rates.observed,
                    "observed_low": float(low),
                    "observed_high": float(high),
                    "share": share,
                    "excess": share * (rates.observed - rates.predicted),
                    "pvalue": pvalue,
                }
            self.rest &= ~inside

    def _confirmed(self) -> tuple[Premise, _Event, float] | None:
        weights = self.weights * self.rest
        whole = self._searches(pool := weights[self.rows])
        best = next(self._candidates(whole, pool), None)
        if best is None or best.search.values[best.tests] < _LEAST_VALUE:
            return None
        for fold in self.folds * self.rest[self.rows]:
            held = weights.copy()
            held[self.rows] = fold
            drafts = self._candidates(
                self._searches(pool - fold) if fold.any() else whole, pool - fold
            )
            for share, (tests, search, event, sign) in zip(_ALPHA_SHARES, drafts, strict=False):
                inside = search.readable(tests).holds(self.table)
                if (pvalue := self._pvalue(event, held * inside, sign)) < share * ALPHA / _FOLDS:
                    final = whole[event, sign]
                    refined = [best.tests] * (best.search is final) + [final.improved(tests), tests]
                    for premise in map(final.readable, refined):
                        own = premise.holds(self.table)
                        is_same = 2 * (own & inside).sum() > min(own.sum(), inside.sum())
                        if is_same and self._stands_out(event, weights, own, sign):
                            return premise, event, pvalue
        return None

    def _searches(self, weights: Floats) -> dict[tuple[_Event, int], Search]:
        """For too many and for too few of each class, among the searched rows of these weights."""
        searches = {}
        for event, usual in self.usual.items():
            rates, happened = usual[self.rows], event.happened[self.rows]
            variances = self._variances(rates, happened, weights, event.sizes)
            if variances.any():
                skew = float(np.average(1 - 2 * rates, weights=variances))
                for sign in 1, -1:
                    residuals = sign * weights * (happened - rates)
                    own = max(sign * skew, 0) * event.sizes[int(sign > 0)]
                    searches[event, sign] = Search(
                        self.binned, residuals, variances, own, self.width
                    )
        return searches

    def _candidates(
        self, searches: dict[tuple[_Event, int], Search], weights: Floats
    ) -> Iterator[_Candidate]:
        """The groups that stand out among the searched rows of these weights, best first."""
        found = [
            _Candidate(tests, search, *key)
            for key, search in searches.items()
            for tests in search.best
        ]
        for each in sorted(found, key=lambda each: -each.search.values[each.tests]):
            inside = self.binned.passing(each.tests)
            if self._stands_out(each.event, weights, inside, each.sign, self.rows):
                yield each

    def _pvalue(self, event: _Event, weights: Floats, sign: int) -> float:
        """One-sided, against the nearer of the predicted and the usual rate."""
        if not weights.any():
            return 1.0
        observed, predicted, usual, rows = self._rates(event, weights)
        nearer = sign * max(sign * predicted, sign * usual)
        tail = float(jeffreys_pvalues(*map(np.array, (observed, rows, nearer)))) / 2
        return tail if sign * (observed - nearer) > 0 else 1.0

    def _stands_out(
        self, event: _Event, weights: Floats, inside: Bools, sign: int, rows: Array | None = None
    ) -> bool:
        """Whether it is a part of the rows whose odds are well off, and well off the others'."""
        own = weights * inside
        cases = own.sum() if self.is_counts else np.count_nonzero(own)
        if cases < FEWEST_ROWS or own.sum() > _LARGEST_SHARE * weights.sum():
            return False
        ours, others = (self._rates(event, each, rows) for each in (own, weights - own))
        contrast = _log_odds(ours.observed, ours.usual) - _log_odds(others.observed, others.usual)
        miss = _log_odds(ours.observed, ours.predicted)
        return min(sign * contrast, sign * miss) > LEAST_MISS

    def _rates(self, event: _Event, weights: Floats, rows: Array | None = None) -> _Rates:
        """``weights`` are of these ``rows``, or of all."""
        kept = np.flatnonzero(weights > 0)
        rows, weights, total = kept if rows is None else rows[kept], weights[kept], weights.sum()
        happened, usual = event.happened[rows], self.usual[event][rows]
        risks = usual if event.risks is None else event.risks[rows]
        observed, predicted, rate = (
            float((weights * x).sum() / total) for x in (happened, risks, usual)
        )
        variance = self._variances(rate, happened, weights, event.sizes).sum()
        size = rate * (1 - rate) * total**2 / variance if variance else total
        return _Rates(observed, predicted, rate, float(size))

    def _variances(self, rates: Any, happened: Bools, weights: Floats, sizes: Floats) -> Floats:
        """Of each row's weighted residual. A sampling weight may depend on the row's class."""
        variances = weights * rates * (1 - rates)
        if not self.is_counts:
            relative = weights / np.where(happened, sizes[1], sizes[0])
            variances *= relative * ((1 - rates) * sizes[1] + rates * sizes[0])
        return np.asarray(variances)


def _log_odds(observed: float, expected: float) -> float:
    """The log of the odds ratio, kept finite."""
    first, second = np.clip([observed, expected], 1e-9, 1 - 1e-9)
    return float(np.log(first / (1 - first) * (1 - second) / second))
