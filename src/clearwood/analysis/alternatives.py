"""Readable models with a smaller gap between groups, measured on rows that no search has seen."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clearwood.analysis.alternative_search import Recipe, Search
from clearwood.arrays import Array, Floats
from clearwood.data.sample import Sample
from clearwood.documents import (
    Block,
    Cell,
    Detail,
    Document,
    Figure,
    Grid,
    Listing,
    Note,
    Result,
    Section,
    plain,
)
from clearwood.errors import counted, option
from clearwood.learners.profiling import profiled
from clearwood.metrics import Performance, Predictions, Scoring
from clearwood.metrics.impact import impact_ratios
from clearwood.models.document import predicting
from clearwood.models.history import FitRecord
from clearwood.models.model import Model
from clearwood.models.risk_text import class_text
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.text import name_text, percent_text
from clearwood.validation.proxies import proxy_blocks

_MOST_SHOWN, _DRAWS = 3, 4_000
_SEARCHED_SHARE = 0.75  # of the tolerance: a model chosen at its very edge is often beyond it
_MOST_LOST = 0.25  # of the AUC above chance, for a model beyond the tolerance to be mentioned
_NO_LAW = "These figures show compliance with no law."


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Alternatives(Result):
    """Readable models that rank almost as well as another, and how each treats the groups.

    :func:`alternatives` makes it.

    Attributes
    ----------
    table : DataFrame
        The original, then the alternatives, with figures of the held-out rows. ``auc`` and
        ``impact_ratio`` have their ``_low`` and ``_high``. The ratio is the least favoured group's
        share of negative predictions over the most favoured group's. ``gain`` is the rise in it,
        with an interval too; ``accepted`` is the share of negative predictions. A model is
        ``better`` if its AUC is within the tolerance and its gain is beyond chance.
    models : list of Model
        In that order, fitted to the rows of the search. Each has the threshold at which it was
        measured.
    best : Model or None
        The first of them that is ``better``.
    proxies : DataFrame
        The columns that stand in for the group, as in :class:`Validation`.
    tried : DataFrame
        The ``auc`` and ``impact_ratio`` of all that the search tried, on folds of its own rows.
    held_out : ndarray of int
        The positions of the rows that the figures are of.
    by : str
        The name of the groups' column.
    positive : label
        The class that is unfavourable to be given.
    tolerance : float
        The AUC that an alternative may lose.
    notes : tuple of str
        What to bear in mind.
    verdict : str
        The result in words.

    Examples
    --------
    >>> import clearwood as cw
    >>> found = cw.alternatives("scorecard", "examples/penguins.csv", "sex", by="island")
    >>> found.table.index[0], len(found.models) == len(found.table)
    ('original', True)
    """

    table: pd.DataFrame
    models: list[Model]
    proxies: pd.DataFrame
    tried: pd.DataFrame
    held_out: Array
    by: str
    positive: Any
    tolerance: float
    notes: tuple[str, ...]

    @property
    def best(self) -> Model | None:
        better = np.flatnonzero(self.table["better"])
        return self.models[int(better[0])] if len(better) else None

    @property
    def verdict(self) -> str:
        old, better = self.table.iloc[0], self.table[self.table["better"]]
        ratio = f"{old['impact_ratio']:.2f}"
        if len(better):
            new = better.iloc[0]
            return (
                f"The {better.index[0]} raises the impact ratio from {ratio} to "
                f"{new['impact_ratio']:.2f}, which is beyond chance. Its AUC is {new['auc']:.3f}, "
                f"against {old['auc']:.3f}. {_NO_LAW}"
            )
        verdict = (
            f"No alternative is better beyond chance. The original's impact ratio is {ratio}, and "
            f"the search found no model within {self.tolerance:g} of its AUC that measurably "
            "raises that; one may still exist."
        )
        trials, own = self.tried.iloc[1:], self.tried.iloc[0]
        losses = own["auc"] - trials["auc"]
        most = _MOST_LOST * (own["auc"] - 0.5)
        dearer = trials[(losses > _SEARCHED_SHARE * self.tolerance) & (losses < most)]
        if len(dearer := dearer[dearer["impact_ratio"] > own["impact_ratio"] + 0.05]):
            verdict += (
                f" On the rows of the search, the gap narrows at a loss of "
                f"{own['auc'] - dearer['auc'].max():.3f} in AUC: raise "
                f"{option('tolerance').rstrip('=')} to test that."
            )
        return f"{verdict} {_NO_LAW}"

    def document(self) -> Document:
        schema, by = self.models[0].schema, name_text(self.by)
        event = class_text(schema, schema.class_code(self.positive, "positive"))
        opening = (
            f"Of {counted(len(self.tried) - 1, 'model')} that never read {by}, these were chosen "
            f"on some rows, and measured on {len(self.held_out):,} others."
        )
        caption = (
            f"A row is accepted unless the model predicts {event}. The impact ratio is the least "
            "favoured group's share of those over the most favoured group's. Intervals are 95%; "
            "a finding allows for the number of models."
        )
        notes: list[Block] = [Note("aside", note) for note in self.notes]
        sections = [
            Section("alternatives", "The alternatives", [self._grid(caption), *notes]),
            Section("proxies", "What stands in", list(proxy_blocks(self.proxies, self.by))),
            Section("models", "The models", [Detail(self._listings)]),
        ]
        first, _, rest = self.verdict.partition(". ")
        verdict = [f"{first}.", rest]
        return Document("Alternatives", predicting(schema), sections, verdict, opening=[opening])

    def _grid(self, caption: str) -> Grid:
        def figure(row: Any, name: str, form: str) -> list[Cell]:
            value, low, high = (row[name + end] for end in ("", "_low", "_high"))
            ends = "" if math.isnan(low) else f"{low:{form}} to {high:{form}}"
            text = "" if math.isnan(value) else format(value, form)
            return [Figure(value, text), Figure(low, ends)]

        rows: list[list[Cell]] = []
        for at, (name, row) in enumerate(self.table.iterrows()):
            is_near = row["auc"] >= self.table["auc"].iloc[0] - self.tolerance
            finding = "better" if row["better"] else "could be chance" if is_near else "ranks worse"
            finding = "no better" if is_near and not row["gain"] > 0 else finding
            rows.append(
                [
                    str(name),
                    Figure(row["accepted"], percent_text(row["accepted"])),
                    *figure(row, "auc", ".3f"),
                    *figure(row, "impact_ratio", ".2f"),
                    finding if at else "",
                ]
            )
        headings = "Model", "Accepts", "AUC", "Interval", "Impact ratio", "Interval", "Finding"
        return Grid("", headings, rows, caption, spare=[3], abbreviations={"Impact ratio": "Ratio"})

    def _listings(self) -> Iterator[Block]:
        for name, model in zip(self.table.index[1:], self.models[1:], strict=True):
            yield from (Note("heading", f"The {name}"), Listing(model.describe()))

    def to_dict(self) -> dict[str, Any]:
        frames = {"table": self.table, "proxies": self.proxies, "tried": self.tried}
        keys = {name: frame.reset_index().to_dict("records") for name, frame in frames.items()}
        names = "by", "positive", "tolerance", "verdict", "notes"
        return dict(plain({name: getattr(self, name) for name in names} | keys))

    def __repr__(self) -> str:
        return f"<Alternatives by {self.by}: {int(self.table['better'].sum())} better>"


def shortlisted(
    search: Search,
    recipes: Sequence[Recipe],
    tried: pd.DataFrame,
    samples: tuple[Sample, Sample],
    accept: float,
    tolerance: float,
) -> dict[str, Model]:
    """Those within the tolerance that no other beats on both figures, the narrowest gap first.

    ``tried`` has the original and then the recipes. Of the held-out rows, only the spread of a
    model's risks is looked at, for its threshold.
    """
    (own, held), models, best_auc = samples, dict[str, Model](), -math.inf
    has_plain = False  # one that was not reweighted is always shown, for those who may not do that
    trials = tried.iloc[1:].assign(recipe=recipes).dropna()
    near = trials[trials["auc"] >= tried["auc"].iloc[0] - _SEARCHED_SHARE * tolerance]
    ranked = near.sort_values(["impact_ratio", "auc"], ascending=False, kind="stable")
    for name, auc, ratio, recipe in ranked.itertuples():
        is_wanted = (auc > best_auc and len(models) < _MOST_SHOWN) or not (
            has_plain or recipe.strength
        )
        if models and not (is_wanted and ratio > tried["impact_ratio"].iloc[0]):
            continue
        model, is_equal = search.accepting(search.fit(recipe, own), held, accept)
        if not is_equal:
            continue
        if recipe.strength:
            note = (
                "It learned from rows that were weighted to narrow a gap between groups, so its "
                "counts are of weights. Check its risks before reading them as rates."
            )
            model = replace(model, notes=(*model.notes, note))
            if isinstance(model, Scorecard):
                model = replace(model, odds_intervals=())
        model = replace(model, fitted_by=FitRecord("alternatives", {}))
        models[name], best_auc = profiled(model, own), max(auc, best_auc)
        has_plain |= not recipe.strength
    return models


def measured(
    search: Search, models: dict[str, Model], outputs: Sequence[Any], held: Sample, tolerance: float
) -> pd.DataFrame:
    """The table. ``outputs`` has each model's probabilities and classes for the held-out rows."""
    groups, counts = search.groups[held.rows], held.table.cases is not None
    sums = (np.bincount(groups, held.weights**power, len(search.standards)) for power in (1, 2))
    sizes, squares = (each.astype(np.float64) for each in sums)
    sizes = sizes if counts else sizes**2 / squares.clip(1e-300)  # Kish's
    compared, records = search.standards & (sizes > 0), []
    before = outputs[0][1] != search.positive
    for model, (probabilities, predicted) in zip(models.values(), outputs, strict=True):
        tested = Predictions.of(held.labels, predicted, probabilities, held.weights, counts=counts)
        scoring, favoured = Scoring(search.positive), predicted != search.positive
        scores = Performance(name="", schema=held.schema, tested=tested, scoring=scoring)
        shares, count = search.shares(held, favoured)[compared], int(compared.sum())
        ratios = impact_ratios(shares, sizes[compared], np.ones(count, bool), max(count - 1, 1))
        gains, most = _gains(search, held, before, favoured, sizes)
        figures = {
            "auc": (scores.score("auc"), *scores.interval("auc")),
            "impact_ratio": ratios.min(axis=0),
            "gain": (math.nan, np.quantile(gains, 0.025), most),
        }
        record = {
            name + end: float(value)
            for name, values in figures.items()
            for end, value in zip(("", "_low", "_high"), values, strict=True)
        }
        record["accepted"] = float(np.average(favoured, weights=held.weights))
        sure = np.quantile(gains, 0.025 / max(len(models) - 1, 1)) > 0
        records.append(record | {"size": model.size if model.size_unit else None, "better": sure})
    table = pd.DataFrame(records, pd.Index(models, name="model")).astype({"size": "Int64"})
    table["gain"] = table["impact_ratio"] - table["impact_ratio"].iloc[0]
    table["better"] &= table["auc"] >= table["auc"].iloc[0] - tolerance
    return table


def _gains(
    search: Search, held: Sample, before: Array, after: Array, sizes: Floats
) -> tuple[Floats, float]:
    """The rise in the lowest ratio, in a Bayesian bootstrap of each group's pairs of decisions.

    Also the upper end of its 95% interval.
    """
    if np.array_equal(before, after):
        return np.zeros(1), 0.0
    pairs = [(before == old) & (after == new) for old in (True, False) for new in (True, False)]
    cases = np.nan_to_num([search.shares(held, each) for each in pairs]) * sizes
    # Half a row in each cell, or a few rows that all move one way would look certain.
    draws = np.random.default_rng(0).gamma(cases + 0.5, size=(_DRAWS, *cases.shape))
    both, only_before, only_after, _ = (draws / draws.sum(axis=1, keepdims=True)).swapaxes(0, 1)
    old, new = both + only_before, both + only_after
    lowest = search.lowest_ratio(old)
    # Near a ratio of 1, chance can only lower the lowest ratio, so the gains' own upper end is too
    # low. The ratio of the original's two extreme groups is a bound that chance moves evenly.
    usual = np.where(search.standards & (sizes > 0), old.mean(axis=0), np.nan)
    pair = new[:, np.nanargmin(usual)] / new[:, np.nanargmax(usual)]
    return search.lowest_ratio(new) - lowest, float(
        np.quantile([pair - lowest, 1 - lowest], 0.975, axis=1).min()
    )
