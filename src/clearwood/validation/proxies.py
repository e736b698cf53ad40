"""The columns that stand in for a group, and what a result says of them."""

import math
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Array
from clearwood.checks.crosstab import Crosstab, quantiles
from clearwood.data.sample import Sample, spread
from clearwood.data.weights import effective_rows
from clearwood.documents import Block, Cell, Figure, Grid
from clearwood.evaluation.wording import joined
from clearwood.metrics import Predictions
from clearwood.metrics.risk import class_auc
from clearwood.models.text import name_text

MOST_ROWS = 20_000
_SEED = 918_273_645  # not 0, whose draws may be the very ones that gave a made-up table its groups
_LEAST_AUC, _ALPHA = 0.55, 0.05
_BINS, _MOST_GROUPS, _MOST_SHOWN, _MOST_NAMED = 10, 8, 10, 3


def find_proxies(sample: Sample, groups: Array, labels: Any) -> pd.DataFrame:
    """By column, best first: the ``group`` that it tells from the rest best, and the ``auc``.

    ``groups`` has each row's place in ``labels``. A group's share of each bin is counted on half of
    the rows, and ranks the other half.
    """
    from scipy.special import ndtri

    some, schema = spread(len(sample), MOST_ROWS), sample.schema
    values, weights = sample.table.values[sample.rows[some]], sample.weights[some]
    edges = quantiles(values, np.arange(1, _BINS) / _BINS)
    table, groups = Crosstab.of(values, schema.level_counts, edges), groups[some]
    rng, cases = np.random.default_rng(_SEED), sample.cases[some].round().clip(1, 1e15)
    first = rng.binomial(cases.astype(np.int64), 0.5) / cases  # a row's counted cases are shared
    sizes = np.bincount(groups, weights)
    largest = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_GROUPS)]
    largest = largest[1:] if len(largest) <= 2 else largest  # two groups have one AUC
    reach = -ndtri(_ALPHA / max(len(largest) * len(schema.columns), 1))
    found: dict[str, tuple[Any, float]] = {}
    for group in largest:
        own = groups == group
        sides = [weights[side] for side in (own, ~own)]
        evidence = [effective_rows(x) if sample.table.cases is None else x.sum() for x in sides]
        # That of half of the rows under chance, which the mean of both halves cannot exceed.
        error = math.sqrt(sum(2 / (12 * rows) for rows in evidence))
        for name, bins in zip(schema.names, (table.bins - table.starts[:-1]).T, strict=True):
            cells, size = 2 * bins + own, 2 * (bins.max() + 1)
            one, other = (np.bincount(cells, weights * x, size) for x in (first, 1 - first))
            auc = (_held_out_auc(one, other) + _held_out_auc(other, one)) / 2
            if auc >= max(_LEAST_AUC, 0.5 + reach * error, found.get(name, (None, 0))[1]):
                found[name] = labels[group], auc
    frame = pd.DataFrame(list(found.values()), pd.Index(found, name="column"), ["group", "auc"])
    return frame.astype({"auc": float}).sort_values("auc", ascending=False, kind="stable")


def with_use(proxies: pd.DataFrame, read: Collection[str] | None) -> pd.DataFrame:
    """With whether the model ``used`` each. ``read`` is None where its columns are unknown."""
    used = [None if read is None else name in read for name in proxies.index]
    return proxies.assign(used=pd.array(used, "boolean"))


def _held_out_auc(learned: Array, tested: Array) -> float:
    """Each has, bin after bin, the weight outside the group and in it."""
    counts = learned.reshape(-1, 2)
    overall = counts[:, 1].sum() / (counts.sum() or 1.0)
    shares = ((counts[:, 1] + overall) / (counts.sum(axis=1) + 1)).repeat(2)
    actual = np.tile(np.array([0, 1], np.int32), len(counts))
    return class_auc(Predictions.of(actual, actual, np.c_[1 - shares, shares], tested), 1)


def proxy_blocks(proxies: pd.DataFrame | None, by: Any) -> Iterator[Block]:
    if proxies is None or proxies.empty:
        return
    rows: list[list[Cell]] = [
        [
            name_text(name),
            name_text(group),
            Figure(auc, f"{auc:.2f}"),
            "unknown" if used is pd.NA else "yes" if used else "no",
        ]
        for name, group, auc, used in proxies.head(_MOST_SHOWN).itertuples()
    ]
    caption = (
        "The AUC is how well that column alone tells that group from the rest; 0.5 is chance. "
        "Several columns together can stand in where none does alone."
    )
    caption += f" These are the first {len(rows)} of {len(proxies)}." * (len(rows) < len(proxies))
    headings = "Column", "Group", "AUC", "The model reads it"
    yield Grid(f"Columns that stand in for {name_text(by)}", headings, rows, caption)


def proxy_sentence(proxies: pd.DataFrame | None, by: Any) -> str:
    """Of those that the model reads, or may."""
    if proxies is None or (read := proxies[proxies["used"].fillna(True)]).empty:
        return ""
    names = [name_text(name) for name in read.index[:_MOST_NAMED]]
    names += [f"{len(read) - len(names)} more"] * (len(read) > len(names))
    if read["used"].isna().all():
        return f"{name_text(by)} can be told from {joined(names)}, which the score may rest on."
    stand = "stands" if len(read) == 1 else "stand"
    return f"The model reads {joined(names)}, which {stand} in for {name_text(by)}."
