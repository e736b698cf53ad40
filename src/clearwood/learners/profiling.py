"""Counting a fitted model's training rows by bin. Folds and ensemble members skip this."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.data.sample import Sample, spread
from clearwood.data.schema import Kind
from clearwood.data.table import Table
from clearwood.learners.profile_bins import (
    level_histogram,
    normalised,
    range_histograms,
    with_spellings,
)
from clearwood.models.decision import default_positive
from clearwood.models.ensemble.model import Ensemble
from clearwood.models.model import Model
from clearwood.models.profile import (
    LEAVES,
    Basis,
    Histogram,
    Profile,
    Scores,
    level_digests,
    number_bins,
    tolerant_edges,
)
from clearwood.models.rules.model import RuleSet
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.text import DAY
from clearwood.models.tree.model import Tree

# From 10,000 rows, chance adds about 0.001 to a stability index, whose limit is 0.1.
_MOST_ROWS, _FEWEST_SAMPLED, _MOST_CELLS = 10_000, 2_000, 2**20
_MOST_LEAVES = 100  # with more, chance alone gives a large stability index
_ROWS_PER_PART = 20  # with fewer for each leaf, rule or level, a model learns its rows by heart
_FEWEST_VOTERS = 30  # fewer members leave too few out of each row's bags
# Held-out scores come from other models, or fewer members, which agree only this roughly.
_COARSE_EDGES = np.array([0.125, 0.325, 0.525, 0.725, 0.875])


def profiled(
    model: Model, sample: Sample, rows: int | None = None, *, keep: Collection[int] = ()
) -> Model:
    """The model with a profile of the sample that it learned from, or of some of its ``rows``.

    The sample has all its levels, whichever of them the model's schema names. The columns to
    ``keep`` are not counted again, and stay as the model's profile has them.
    """
    is_counts = sample.table.cases is not None
    most, size = profile_rows(len(model.schema.columns)), max(rows or 0, sample.cases.sum())
    chosen, weights = counted_rows(sample.weights, is_counts, most)
    counted = sample.table
    if is_counts or len(chosen) < len(counted):
        counted = counted.take(sample.rows[chosen])
    seen = _seen_levels(sample, is_whole=rows is None or rows <= len(sample))
    if model.schema.text_columns:
        derived = model.schema.columns[model.schema.given :]
        counted = counted.conform(counted.schema.with_derived(derived))
    table, held_out = counted.conform(model.schema), _out_of_bag(model, sample)
    shares = sample.class_totals / sample.class_totals.sum()
    code = score_class(model, shares)

    def with_class_weights(factors: Floats, old: Profile | None) -> Profile:
        own, lines = weights * factors[sample.labels[chosen]], {}
        if held_out is not None:
            probabilities, places = held_out
            theirs = sample.weights[places] * factors[sample.labels[places]]
            scores = held_out_scores(model, code, probabilities, theirs)
        elif is_flexible(model, size):
            scores = score_profile(None, "decisions", *model.classify(table), own)
        else:
            scores = score_profile(code, "training", *model.classify(table), own)
            lines = line_totals(model, table, own / own.sum())
        kept = {at: old.columns[at] for at in keep} if old else {}
        columns = histograms(counted, own, model, seen, kept)
        return Profile(columns=columns, class_shares=shares * factors, scores=scores, lines=lines)

    profile = with_class_weights(np.ones(len(shares)), model.profile)
    if (factors := _prior_correction(model, shares)) is not None:
        old = model.profile and (model.profile.reweighted or model.profile)
        profile = replace(profile, reweighted=with_class_weights(factors, old))
    model = model.without_unused_levels()  # first, since a copy must find its used columns again
    model = replace(model, bags=None) if isinstance(model, Ensemble) else model
    return replace(model, profile=profile, estimate=None)


def counted_rows(weights: Floats, is_counts: bool, most: int) -> tuple[Array, Floats]:
    """The positions of up to ``most`` cases, and their weights. A row of counts is repeated."""
    if not is_counts:
        chosen = spread(len(weights), most)
        return chosen, weights[chosen]
    ends = weights.cumsum()
    cases = int(min(max(round(ends[-1]), 1), 2**40))
    chosen = ends.searchsorted((spread(cases, most) + 0.5) * (ends[-1] / cases))
    return chosen, np.ones(len(chosen))


def learned_totals(model: Model) -> Floats:
    """The weight of each class in what a model learned from, after any rebalancing."""
    if isinstance(model, Ensemble):
        # Boosting reweights all but its first member, and a single bag is off by chance.
        members = model.members[: 1 if np.ptp(model.votes) else None]
        return np.asarray(np.mean([learned_totals(member) for member in members], axis=0))
    return model.training_totals


def _prior_correction(model: Model, shares: Floats) -> Floats | None:
    """Class weights that make the rare class rarer, as for a sample that had too many of it."""
    if (rates := model.rates) and rates.population and 0 < (own := shares[rates.positive]) < 1:
        is_event = np.arange(len(shares)) == rates.positive
        wanted = np.where(is_event, rates.population, 1 - rates.population)
        return np.asarray(wanted / np.where(is_event, own, 1 - own))
    if not model.rebalanced or not shares.all():
        return None
    learned = learned_totals(model) / learned_totals(model).sum()
    return learned / shares if 0 < learned.min() < 0.9 * shares.min() else None


def profile_rows(width: int) -> int:
    """The most rows that a profile counts. A wide table's are fewer."""
    return max(_FEWEST_SAMPLED, min(_MOST_ROWS, _MOST_CELLS // width))


def score_class(model: Model, class_shares: Floats) -> int | None:
    """The class whose probability is the score. Of several, there is none unless one was named."""
    if model.decision.positive is not None or model.named_positive is not None:
        return model.positive_class
    if len(class_shares) > 2:
        return None
    return default_positive(model.schema, class_shares, model.decision.costs)


def is_flexible(model: Model, rows: float) -> bool:
    """Whether its scores of its own training rows may be unlike those of new ones."""
    if isinstance(model, Ensemble):
        return True
    # A model with no size, such as naive Bayes, has figures for every level.
    return _ROWS_PER_PART * (model.size or int(model.schema.level_counts.sum())) > rows


def histograms(
    table: Table,
    weights: Floats,
    model: Model | None = None,
    seen: dict[int, Bools] | None = None,
    kept: dict[int, Histogram] | None = None,
) -> tuple[Histogram, ...]:
    """``seen`` says, by column, which levels came in a larger table that these rows are from."""
    columns, found = table.schema.columns, dict(kept or {})
    found |= number_histograms(table, weights, model, but=found)
    used = np.ones(len(columns), bool) if model is None else model.used_columns
    shares, rows = normalised(weights)
    for at, column in enumerate(columns):
        if at not in found:
            digests = level_digests(column.levels)
            known = digests[seen[at]] if seen else digests
            histogram = level_histogram(digests, table.values[:, at], shares, rows, known, used[at])
            found[at] = with_spellings(histogram, column) if column.spellings else histogram
    return tuple(found[at] for at in range(len(columns)))


def number_histograms(
    table: Table, weights: Floats, model: Model | None, but: Collection[int] = ()
) -> dict[int, Histogram]:
    """By column, of those that have no levels."""
    columns = table.schema.columns
    numeric = [at for at, column in enumerate(columns) if not (column.has_levels or at in but)]
    units = np.array([DAY if columns[at].kind is Kind.DATE else 1.0 for at in numeric])
    specials = None
    if model is not None:
        places, declared = model.specials
        own = {at: declared[places == at] for at in places.tolist()}
        specials = [
            own.get(at, declared[:0]) if columns[at].kind is Kind.NUMERIC else None
            for at in numeric
        ]
    values = [table.values[:, at] for at in numeric]
    found = range_histograms(values, *normalised(weights), units, specials)
    return dict(zip(numeric, found, strict=True))


def line_totals(model: Model, table: Table, weights: Floats) -> dict[int, Floats]:
    """The weight on each line of a card, by column; or in each leaf or rule, under ``LEAVES``."""
    found: dict[int, tuple[Array, int]] = {}
    if isinstance(model, Scorecard):
        for term in model.terms:
            [axis] = term.axes
            found[axis.column] = axis.bins(table.values[:, axis.column]), axis.size
    elif isinstance(model, Tree) and model.size <= _MOST_LEAVES:
        found[LEAVES] = model.ends(table, table.all_rows), len(model.is_leaf)
    elif isinstance(model, RuleSet) and model.size <= _MOST_LEAVES:
        found[LEAVES] = model.deciding(table, table.all_rows), len(model.premises)
    return {
        key: np.bincount(lines, weights, size).astype(np.float64)
        for key, (lines, size) in found.items()
    }


def score_profile(
    code: int | None, basis: Basis, probabilities: Floats, predicted: Ints, weights: Floats
) -> Scores:
    weights, rows = normalised(weights)
    if code is None:
        classes = level_digests(range(probabilities.shape[1]))
        histogram = level_histogram(classes, predicted.astype(np.float64), weights, rows, classes)
    elif basis == "held_out":
        bins = number_bins(tolerant_edges(_COARSE_EDGES, 1.0), probabilities[:, code])
        shares = np.bincount(bins, weights, len(_COARSE_EDGES) + 2).astype(np.float64)
        histogram = Histogram(shares=shares, rows=rows, edges=_COARSE_EDGES, low=0.0, high=1.0)
    else:
        (histogram,) = range_histograms([probabilities[:, code]], weights, rows, np.ones(1))
    return Scores(
        histogram=histogram,
        code=code,
        basis=basis,
        means=np.einsum("i,ij->j", weights, probabilities),
    )


def held_out_scores(
    model: Model, code: int | None, probabilities: Floats, weights: Floats
) -> Scores:
    return score_profile(code, "held_out", probabilities, model.decide(probabilities), weights)


def _out_of_bag(model: Model, sample: Sample) -> tuple[Floats, Array] | None:
    """Some rows' probabilities by the members that did not learn from them, and their places."""
    if not isinstance(model, Ensemble) or model.bags is None or len(model.members) < _FEWEST_VOTERS:
        return None
    if model.rebalanced not in (None, "weights"):  # those bags hold other rows than the sample's
        return None
    rows, left_out = model.bags
    table = sample.table.take(rows).conform(model.schema)
    totals = np.zeros((len(rows), sample.n_classes))
    for member, unseen in zip(model.members, left_out, strict=True):
        own = np.flatnonzero(unseen).astype(np.int32)
        totals[own] += model.output(member, table, own)
    votes = totals.sum(axis=1)
    if not votes.all():  # heavy rows are in every bag
        return None
    return totals / votes[:, None], np.searchsorted(sample.rows, rows)


def _seen_levels(sample: Sample, is_whole: bool) -> dict[int, Bools]:
    """By column: the levels that some row has. Of a part of a table, that may be any of them."""
    seen = {}
    for at, column in enumerate(sample.table.schema.columns):
        if column.has_levels:
            seen[at] = np.ones(len(column.levels), bool)
            if is_whole and (column.declared or len(sample) < len(sample.table)):
                codes = np.fmax(sample.column(at) + 1, 0).astype(np.intp)
                seen[at] = np.bincount(codes, minlength=len(column.levels) + 1)[1:] > 0
    return seen
