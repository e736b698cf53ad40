"""The metrics by group and by period."""

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats
from clearwood.data.binning import distinct, quantile_edges
from clearwood.data.free_text.finding import is_free_text
from clearwood.data.sample import Sample, spread
from clearwood.data.table import UNLABELLED
from clearwood.errors import ClearwoodError, listing, option, warn
from clearwood.metrics import METRICS, Performance, Scoring
from clearwood.metrics.bands import is_off, jeffreys_interval, jeffreys_pvalues
from clearwood.metrics.impact import FEWEST_ROWS as FEWEST_ROWS
from clearwood.metrics.impact import comparable, impact_ratios
from clearwood.metrics.significance import adjusted_pvalues
from clearwood.models.profile import Scores
from clearwood.models.text import number_text
from clearwood.validation.proxies import MOST_ROWS, find_proxies
from clearwood.validation.scoring import Coded, Scored
from clearwood.validation.stability import is_shift, score_shares, stability_index

NO_VALUE = "(missing)"
PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
FEWEST_OF_A_CLASS = 10  # to judge by
_MOST_GROUPS, _MOST_PERIODS = 500, 24
_MOST_NUMBERS, _NUMBER_BANDS = 20, 5  # more different numbers are cut into bands
_PERIOD_FORMATS = "ISO8601", "%b %Y", "%B %Y", "%b-%Y", "%b-%y", "%b", "%B"
_DIGITS = re.compile("[0-9]+")
_MOST_READ = 5_000  # cells, to tell whether they are free text


def as_groups(column: Coded, name: str) -> Coded:
    """The levels in order, many numbers in bands, or dates by period."""
    some = column.codes[spread(len(column.codes), _MOST_READ)]
    if is_free_text(name, pd.Series(column.values).take(some[some >= 0])):
        raise ClearwoodError(
            f"{name!r} is free text, so nearly every row would be a group of its own. Give "
            f"{option('by')} a column of a few values."
        )
    if _as_dates(column.values, text=False) is not None:
        return as_periods(column, name, None)
    if column.values.dtype.kind in "iuf" and len(column.values) > _MOST_NUMBERS:
        column = _banded(column, _NUMBER_BANDS)
    return _in_order(column, name)


def as_periods(column: Coded, name: str, period: str | None) -> Coded:
    """Dates by the shortest period that gives few enough. Other values stand for periods."""
    if isinstance(column.values.dtype, pd.CategoricalDtype) and not column.values.dtype.ordered:
        column = Coded(column.codes, pd.Index(column.values.tolist()))
    values = column.values
    if isinstance(values, pd.PeriodIndex) and (period or len(values) > _MOST_PERIODS):
        values = values.to_timestamp()
    dates = _as_dates(values, text=True)
    if dates is None and period is not None:
        raise ClearwoodError(
            f"{option('period', period)} needs dates, but {name!r} holds {listing(values, 3)}. "
            "Leave it out, or write the dates as 2024-12-31."
        )
    if dates is not None and (period or values.dtype.kind == "M" or len(values) > _MOST_PERIODS):
        for unit in [PERIODS[period]] if period else PERIODS.values():
            periods = dates.to_period(unit)
            if periods.nunique() <= _MOST_PERIODS:
                break
        places, found = pd.factorize(periods, sort=True)
        column = _recoded(column, places, found.astype(str))
    elif values.dtype.kind in "iuf" and len(values) > 4 * _MOST_PERIODS:
        column = _banded(column, 10)
    elif pd.api.types.infer_dtype(values) == "string" and len(values) <= _MOST_GROUPS:
        order = _time_order([text for text in values if text.strip()], name)
        column = Coded(column.codes, pd.CategoricalIndex(values.where(values.isin(order)), order))
    return _in_order(column, name)


def by_group(
    scored: Scored, groups: Coded, scoring: Scoring, scores: Scores | None
) -> pd.DataFrame:
    """A row for each group that has rows. ``scores`` adds the stability index of its score."""
    order = np.argsort(groups.codes.astype(np.int16), kind="stable")
    ends = np.bincount(groups.codes, minlength=len(groups.values)).cumsum()
    members = dict(zip(groups.values, np.split(order, ends[:-1]), strict=True))
    members = {label: rows for label, rows in members.items() if len(rows)}
    records = [_record(scored, rows, scoring, scores) for rows in members.values()]
    table = pd.DataFrame(records, pd.Index(list(members), tupleize_cols=False))
    if scoring.positive is not None:
        # A handful of rows that happen not to be flagged must not set the standard.
        least = table["flagged"][table["cases"] >= FEWEST_ROWS].min()
        place = table.columns.get_loc("flagged_high") + 1
        table.insert(place, "flagged_ratio", table["flagged"] / (least or math.nan))
        sizes = np.array([scored.evidence(rows) for rows in members.values()])
        standards = comparable(table["cases"].to_numpy())
        ratios = impact_ratios(1 - table["flagged"].to_numpy(), sizes, standards)
        for at, end in enumerate(("", "_low", "_high")):
            table.insert(place + 1 + at, f"impact_ratio{end}", ratios[:, at])
    if "rate_pvalue" in table:
        observed, predicted = table[["observed", "predicted"]].to_numpy().T
        table["off"] = is_off(observed, predicted, table.pop("rate_pvalue").fillna(1.0).to_numpy())
    if scores is not None:
        table["shifted"] = is_shift(table["psi"], adjusted_pvalues(table.pop("pvalue")))
    if len(scored.labelled):
        names = [name for name, m in METRICS.items() if m.decides and m.applies(scoring)]
        undefined = [name for name in names if name not in table]  # in every one of the groups
        table = table.reindex(columns=[*table.columns, *undefined])
    return table


def group_proxies(scored: Scored, groups: Coded, name: str) -> pd.DataFrame:
    """The table's other columns that stand in for the groups, read by the model or not."""
    table, rows = scored.cells(MOST_ROWS)
    weights = scored.weights[rows]
    table = replace(table, weights=weights, weight_kind=scored.weight_kind or "sampling")
    sample = Sample(table, table.all_rows, weights)
    found = find_proxies(sample, groups.codes[rows], groups.values)
    return found.drop(name, errors="ignore")


def too_few(labels: Array, cases: Floats | None, positive: int | None) -> bool:
    """Whether these labels, each of so many cases, are too few to tell how well a model ranks."""
    counts = np.bincount(labels if positive is None else labels == positive, cases, 2)
    return bool(counts.sum() < FEWEST_ROWS or np.sort(counts)[-2] < FEWEST_OF_A_CLASS)


def _record(scored: Scored, rows: Array, scoring: Scoring, scores: Scores | None) -> dict[str, Any]:
    positive, weights = scoring.positive, scored.weights[rows]
    labelled, size = rows[scored.labels[rows] != UNLABELLED], scored.evidence(rows)
    labels, cases = scored.labels[labelled], scored.cases(labelled)
    small = too_few(labels, cases, positive) if len(scored.labelled) else False
    record: dict[str, Any] = {
        "rows": len(rows),
        "cases": float(scored.cases(rows).sum()),
        "labelled": len(labelled),
        "small": small or size < FEWEST_ROWS,
    }
    if positive is not None:
        flagged = [
            float(np.average(output.predicted[rows] == positive, weights=weights))
            for output in scored.outputs
        ]
        low, high = map(float, jeffreys_interval(np.array(flagged[0]), np.array(size)))
        record |= {"flagged": flagged[0], "flagged_low": low, "flagged_high": high}
        if len(flagged) > 1:
            record["flagged_against"] = flagged[1]
        # Predicted and observed are of the same rows, or they could not be compared.
        judged = labelled if len(labelled) else rows
        risks = scored.outputs[0].probabilities[judged, positive]
        record["predicted"] = float(np.average(risks, weights=scored.weights[judged]))
        events = np.average(scored.labels[judged] == positive, weights=scored.weights[judged])
        record["observed"] = float(events) if len(labelled) else math.nan
        if len(labelled):
            figures = events, scored.evidence(labelled), record["predicted"]
            record["rate_pvalue"] = float(jeffreys_pvalues(*map(np.asarray, figures)))
    if scores is not None:
        new = score_shares(scores, scored.outputs[0], scored.weights, rows)
        old = scores.histogram
        record |= stability_index(old.shares, old.rows, new, size)._asdict()
    if len(labelled):
        tested = scored.predictions(labelled)
        performance = Performance(name="", schema=scored.schema, tested=tested, scoring=scoring)
        record |= performance.metrics
        for name, (low, high) in performance.intervals.items():
            record |= {f"{name}_low": low, f"{name}_high": high}
    return record


def _time_order(texts: list[str], name: str) -> list[str]:
    """The alphabet would put April before March, and 1 January before 31 December."""
    for form in _PERIOD_FORMATS:
        dates = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
        if not dates.hasnans:
            return [texts[at] for at in dates.argsort()]
    # Such as "week 9" or "Q1 2025": the same words around one number, and perhaps a year.
    numbers = {text: sorted(_DIGITS.findall(text), key=lambda n: len(n) != 4) for text in texts}
    plain = all(len(n) == 1 or (len(n) == 2 and len(n[0]) == 4) for n in numbers.values())
    if plain and len({_DIGITS.sub("0", text) for text in texts}) == 1:
        return sorted(texts, key=lambda text: list(map(int, numbers[text])))
    if len(texts) > 1:
        warn(
            f"The periods in {name!r}, such as {listing(texts, 2)}, have no known order, so they "
            "are taken as they first appear. To be sure, give dates such as 2024-12-31."
        )
    return texts


def _as_dates(values: Any, text: bool) -> Any:
    """The values as dates on the local clock, or None if they are not all dates."""
    kind = pd.api.types.infer_dtype(values)
    if kind not in ("datetime64", "datetime", "date", *["string"] * text):
        return None
    if values.dtype.kind == "M":
        return pd.DatetimeIndex(values).tz_localize(None)
    dates = pd.to_datetime(values, errors="coerce", format="ISO8601", utc=True)
    return None if dates.hasnans else dates.tz_localize(None)


def _banded(column: Coded, bands: int) -> Coded:
    numbers = column.values.to_numpy(np.float64)
    rows = np.bincount(column.codes + 1, minlength=len(numbers) + 1)[1:].astype(np.float64)
    values, amounts = distinct(numbers, rows)
    edges = quantile_edges(values, amounts, bands)
    lows, highs = values[np.r_[0, values.searchsorted(edges) + 1]], np.r_[edges, values[-1]]
    for digits in range(4, 18):  # the fewest that keep the bands apart
        ends = [[number_text(float(f"{end:.{digits}g}")) for end in side] for side in (lows, highs)]
        if len({*ends[0], *ends[1]}) == len({*lows, *highs}):
            break
    names = [low if low == high else f"{low} to {high}" for low, high in zip(*ends, strict=True)]
    return _recoded(column, edges.searchsorted(numbers), pd.CategoricalIndex(names, names))


def _in_order(column: Coded, name: str) -> Coded:
    """Sorted, or in their declared order, with the rows that have no value as a last group."""
    if len(column.values) > _MOST_GROUPS:
        raise ClearwoodError(
            f"The column {name!r} gives {len(column.values):,} groups, such as "
            f"{listing(column.values, 3)}; the most is {_MOST_GROUPS}. Choose a coarser one."
        )
    values = [int(v) if isinstance(v, float) and v % 1 == 0 else v for v in column.values.tolist()]
    if isinstance(column.values.dtype, pd.CategoricalDtype):
        order = np.argsort(column.values.codes).tolist()
    else:
        keys = [(False, v, "") if isinstance(v, int | float) else (True, 0, str(v)) for v in values]
        order = sorted(range(len(values)), key=keys.__getitem__)
    order = [at for at in order if not pd.isna(values[at]) and str(values[at]).strip()]
    places = np.full(len(values) + 1, len(order))
    places[order] = np.arange(len(order))
    return Coded(places[column.codes], [*(values[at] for at in order), NO_VALUE])


def _recoded(column: Coded, places: Array, values: Any) -> Coded:
    return Coded(np.r_[places, -1][column.codes], values)
