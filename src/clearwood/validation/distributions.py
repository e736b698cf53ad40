"""The old and new share of each bin under its name, and how they moved, in words."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import cast

import numpy as np
import pandas as pd

from clearwood.arrays import Floats
from clearwood.data.schema import Column, Kind, Label
from clearwood.models.additive.model import Additive
from clearwood.models.bayes.model import Bayes
from clearwood.models.binned.conditions import bin_texts
from clearwood.models.model import Model
from clearwood.models.profile import LEAVES, MISSING, Histogram, level_digests
from clearwood.models.rules.model import RuleSet
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.text import name_text, percent_text, value_text
from clearwood.models.tree.leaf_rules import node_premises
from clearwood.models.tree.model import Tree
from clearwood.validation.scoring import BinTotals

_MOST_OUTSIDE = 0.25  # more rows than this outside the training range are the main news
_FEWEST_NAMED = 5  # rows, for a level of the new rows to be named
_MOST_PUBLIC_LEVELS = 60  # an unused column with more may hold ids, so its levels are not named
_GROWN = 1.5  # times its old share, for a bin of rare levels to be part of a move


def distribution(
    names: Sequence[str], old: Floats, new: Floats, order: Sequence[int]
) -> pd.DataFrame:
    """The two sets of shares, of the bins that have any."""
    shown = [at for at in order if old[at] or new[at]]
    index = pd.Index([names[at] for at in shown], name="bin")
    return pd.DataFrame({"reference": old[shown], "new": new[shown]}, index)


def column_distribution(
    column: Column,
    old: Histogram,
    counts: BinTotals,
    used: bool,
    classes: Mapping[int, Label] | None = None,
) -> pd.DataFrame:
    """With missing values last. For the predicted class, ``classes`` has that of each bin."""
    order = list(range(1, len(old.shares)))
    if old.edges is None:
        named = _level_names(column, old, counts, used)
        named |= {at: name_text(label) for at, label in (classes or {}).items()}
        common = [at for at in named if at < old.rare.start]
        order = [*common, *(at for at in order if at not in common)]
        rare = "rare or new levels" if old.open_ended else "rare levels"
        rare = rare if old.remembers_levels else "levels"
        groups = [f", group {number}" for number in range(1, old.rare_bins + 1)]
        names = [named.get(at, f"(common level {at})") for at in range(1, old.rare.start)]
        names += [f"({rare}{group * (old.rare_bins > 1)})" for group in groups] + ["(new levels)"]
    else:
        limits = [value_text(column, edge) for edge in old.edges]
        names = [f"up to {limit}" for limit in limits[:1]] or ["(any value)"]
        names += [f"over {low}, up to {high}" for low, high in pairwise(limits)]
        names += [f"over {limit}" for limit in limits[-1:]]
        names = ["no", "yes"] if column.pattern and len(names) == 2 else names
        names += [f"code {value_text(column, special)}" for special in old.specials]
    new = counts.by_bin / counts.by_bin.sum()
    return distribution(["(missing)", *names], old.shares, new, [*order, MISSING])


def _level_names(column: Column, old: Histogram, counts: BinTotals, used: bool) -> dict[int, str]:
    """By bin, in the levels' order: a common level, or the commonest rare one of the new rows."""
    assert old.digests is not None
    if not used and (old.open_ended or len(old.digests) > _MOST_PUBLIC_LEVELS):
        return {}
    bins = old.digest_bins(level_digests(column.named_levels)).tolist()
    listed = zip(bins, column.named_levels, strict=True)
    named = {at: level for at, level in listed if at < old.rare.start}
    for at, (rows, level) in sorted(counts.commonest.items()):
        if rows >= _FEWEST_NAMED:
            named.setdefault(at, level)
    return {at: name_text(level) for at, level in named.items()}


def line_distribution(model: Model, key: int, old: Floats, new: Floats) -> pd.DataFrame:
    """Over a card's lines for one column, or over the leaves or rules."""
    if key != LEAVES:
        assert isinstance(model, Scorecard)
        [axis] = next(term.axes for term in model.terms if term.axes[0].column == key)
        names = bin_texts(model.schema.columns[key], axis)
        return distribution(names, old, new, [*range(1, len(old)), MISSING])
    if isinstance(model, Tree):
        premises = node_premises(model)
        # A row with an unknown or missing value may stop short of a leaf.
        names = [
            str(premises.get(node, "")) if is_leaf else f"unknown values at node {node}"
            for node, is_leaf in enumerate(model.is_leaf)
        ]
    else:
        assert isinstance(model, RuleSet)
        names = [f"rule {number}" for number in range(1, len(old) + 1)]
    return distribution(names, old, new, range(len(old)))


def column_move(
    column: Column,
    old: Histogram,
    counts: BinTotals,
    shown: pd.DataFrame,
    used: bool,
    psi: float,
) -> str:
    """The one change that says most, in a few words."""
    total = counts.by_bin.sum()
    new = counts.by_bin / total
    if column.pattern and len(shown) == 2:
        return _change("share of rows", *shown.to_numpy()[1])[1]
    changes = [_change("missing", old.shares[MISSING], new[MISSING])]
    # A few rows in a bin that was empty can make most of the index.
    if not old.shares[MISSING] and new[MISSING] * math.log1p(2 * old.rows * new[MISSING]) > psi / 2:
        return changes[0][1]
    if old.edges is None:
        unseen, text = _change("new levels", 0.0, counts.unseen / total)
        changes += [(unseen * (1.01 - old.open_ended), text), largest_change(shown)]
        changes += _rare_moves(old, counts, _level_names(column, old, counts, used))
        return max(changes, key=lambda change: change[0])[1]
    if max(counts.below, counts.above) > _MOST_OUTSIDE * total:
        side = "below" if counts.below > counts.above else "above"
        ends = f"{value_text(column, old.low)} to {value_text(column, old.high)}"
        return f"{percent_text(max(counts.below, counts.above) / total)} {side} the usual {ends}"
    for at, special in enumerate(old.specials, old.ranges.stop):
        changes.append(_change(f"code {value_text(column, special)}", old.shares[at], new[at]))
    ranges = old.shares[old.ranges], new[old.ranges]
    if len(old.edges) and all(shares.any() for shares in ranges):
        # Among the ordinary values, the share above each edge.
        before, after = (1 - (shares.cumsum() / shares.sum())[:-1] for shares in ranges)
        at = int(np.abs(after - before).argmax())
        words = ("earlier", "later") if column.kind is Kind.DATE else ("lower", "higher")
        way = words[bool(after[at] > before[at])]
        size, text = _change(f"over {value_text(column, old.edges[at])}", before[at], after[at])
        if (after - before).max() * (before - after).max() > size**2 / 2:
            way = "another spread"  # it moved nearly as far the other way at another edge
        changes.append((size, f"{way}; {text}"))
    return max(changes, key=lambda change: change[0])[1]


def word_move(model: Model, name: str, new: Floats) -> str:
    """The pattern of a lexicon whose change since training moves the scores most.

    ``new`` has each pattern's mean over the new rows.
    """
    lexicon = model.schema.lexicons[name]
    totals = model.counts.totals if isinstance(model, Bayes) else cast(Additive, model).class_totals
    old, scores = lexicon.weights.sum(axis=1) / totals.sum(), lexicon.scores
    sizes = np.ptp(scores, axis=1) if scores.shape[1] > 1 else np.abs(scores[:, 0])
    at = int((np.abs(new - old) * sizes).argmax())
    what = lexicon.patterns[at].text("").strip()
    if lexicon.counted:
        return f"{what}: {100 * old[at]:.0f} to {100 * new[at]:.0f} times in 100 rows"
    return _change(what, old[at], new[at])[1]


def _rare_moves(
    old: Histogram, counts: BinTotals, named: dict[int, str]
) -> list[tuple[float, str]]:
    """The bins of rare levels that grew, taken together."""
    new, bins = counts.by_bin / counts.by_bin.sum(), np.arange(len(old.shares))[old.rare]
    grown = bins[new[bins] > _GROWN * old.shares[bins]]
    if old.rare_bins == 1 or not len(grown):
        return []
    example = named.get(int(grown[(new - old.shares)[grown].argmax()]))
    what = "some levels" if example is None else f"rare levels such as {example}"
    size, text = _change(what, old.shares[grown].sum(), new[grown].sum())
    return [(size * 1.01, text)]  # a lone bin is better told so than by its number


def largest_change(shown: pd.DataFrame) -> tuple[float, str]:
    shares = shown.to_numpy()
    change = shares[:, 1] - shares[:, 0]
    at = int((np.abs(change) + 1e-9 * (change > 0)).argmax())  # of two bins, the one that grew
    return _change(shown.index[at], *shares[at])


def _change(what: str, before: float, after: float) -> tuple[float, str]:
    """Its size, and its words."""
    text = f"{what}: {percent_text(round(before, 9))} to {percent_text(round(after, 9))}"
    return abs(after - before), text
