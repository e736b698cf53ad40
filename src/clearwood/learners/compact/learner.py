"""The compact tree's learner: bin, teach or hold out, search, and say it in the user's terms."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from clearwood.arrays import Floats, Ints
from clearwood.data.sample import Sample
from clearwood.data.schema import Label
from clearwood.learners.compact import penalties
from clearwood.learners.compact.finish import finished
from clearwood.learners.compact.objective import Loss, Objective, Subtree
from clearwood.learners.compact.penalties import TOTAL
from clearwood.learners.compact.rows import TrainingRows, cases_of
from clearwood.learners.compact.search import QUICK, THOROUGH, Effort, search, simplified
from clearwood.learners.compact.sizing import Holdout
from clearwood.learners.compact.smoothing import made_monotone, smoothed
from clearwood.learners.compact.teacher import (
    Teacher,
    TeacherRows,
    Votes,
    additive_model,
)
from clearwood.learners.learner import learns_pool
from clearwood.learners.monotone import (
    AUTO,
    Monotone,
    check_monotone,
    direction_name,
    directions_of,
    positive_class,
)
from clearwood.learners.settings import check_choice, check_number, check_whole
from clearwood.learners.trees.grow import weighs_cases
from clearwood.learners.trees.grower import LeastLeaf
from clearwood.models.impurity import entropy, error
from clearwood.models.tree.arrays import FitLimits
from clearwood.models.tree.model import Tree
from clearwood.models.tree.monotone import MonotoneRisk
from clearwood.models.unknown import Unknown, check_unknown
from clearwood.parallel import thread_count

_OVERLAP = 0.25  # classes overlap where a forest's error is over this share of the majority rule's
_FEWEST_FOR_RISK = 40  # cases of the rarer class, without which risks cannot be told apart
_LEAST_EVIDENCE = 4.0  # nats that an additive model must explain, to be worth following
_UNEVEN = 1.5  # a ratio of class weights that resampling alone does not give
_BINDING = 0.01  # a least leaf of this share of the rows is measured on real rows alone
_MANY_STOP = 0.02  # of the weight: if less can stop at a column's tests, the search ignores that
_FOR_LONG = QUICK._replace(candidates=3)


class _RiskSettings(NamedTuple):
    mistakes: float  # their weight beside log loss
    own_label: float  # see Teacher.for_risk
    by_rank: float
    chance: float  # for each leaf, in nats
    reading: float  # multiplies ln(leaves), as a share of the log loss that the teacher saves
    mixing: bool = True  # whether mixed rows are used


_FOR_RISK = _RiskSettings(mistakes=0.0, own_label=0.0, by_rank=0.3, chance=0.25, reading=0.05)
_FOR_BOTH = _RiskSettings(mistakes=1.0, own_label=0.3, by_rank=0.0, chance=1.6, reading=0.05)
# Costs say that the decision matters most. It then turns on small pockets of low risk, which mixed
# rows blur where columns are closely related.
_FOR_COSTS = _FOR_BOTH._replace(mistakes=3.0, own_label=0.0, chance=4.0, mixing=False)


@dataclass(frozen=True, kw_only=True)
class Compact:
    effort: ClassVar[Effort] = THOROUGH
    # The part of a risk's reading penalty that max_leaf_nodes leaves.
    brevity: ClassVar[float] = 0.0
    has_soft_labels: ClassVar[bool] = False  # as a copy's rows have, each once for each class

    max_leaf_nodes: int | None = None
    max_depth: int | None = None
    objective: str = "auto"
    min_samples_leaf: float = 1
    monotone: Monotone = None
    positive: Label = None
    unknown: Unknown = "average"
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        check_whole("max_leaf_nodes", self.max_leaf_nodes, 1, optional=True)
        check_whole("max_depth", self.max_depth, 0, optional=True)
        check_choice("objective", self.objective, ("auto", "accuracy", "risk"))
        check_number("min_samples_leaf", self.min_samples_leaf, 0, above=True)
        check_monotone(self.monotone)
        check_unknown(self.unknown)
        thread_count(self.n_jobs)

    def fit(self, sample: Sample, rng: np.random.Generator) -> Tree:
        schema, cases = sample.table.schema, float(sample.cases.sum())
        is_named = self.positive is not None or bool(self.monotone)
        positive = positive_class(sample, self.positive) if is_named else 0
        wanted = {schema.names[at]: way for at, way in directions_of(schema, self.monotone).items()}
        limits = FitLimits(self.min_samples_leaf, self.max_depth)
        least = limits.least_cases(cases)
        rows = TrainingRows.of(sample.cost_weighted(), rng)
        if self.unknown != "riskiest":  # which only a level that stops at a test can be given
            has_risk = is_named or sample.n_classes == 2
            of_risk = positive_class(sample, self.positive) if has_risk else None
            rows = replace(rows, pool_test=partial(learns_pool, positive=of_risk))
        directions = _directions(rows, wanted, positive)
        share = min(least / cases, 1.0) if least > 1 else 0.0
        problem = _Problem(self, rows, penalties.regrets(sample), share, directions, positive)
        solve = problem.by_holdout if rows.is_long else problem.by_teacher
        if self.has_soft_labels and self.objective == "risk":
            solve = problem.by_own_labels
        root, rows, expected, notes = solve(rng)

        tree, by_node = finished(root, rows, sample, least, expected)
        if by_node is not None:
            by_node /= sample.cost_factors
            by_node /= by_node.sum(axis=1, keepdims=True).clip(1e-300)
        tree = replace(smoothed(tree, by_node), notes=notes, unknown=self.unknown, limits=limits)
        if bound := {schema.positions[name]: way for name, way in directions.items()}:
            tree = made_monotone(tree, MonotoneRisk(positive, bound))
        return replace(tree, named_positive=positive) if is_named else tree


def _directions(rows: TrainingRows, wanted: dict[str, int], positive: int) -> dict[str, int]:
    """By column. Those that were left open are an additive model's."""
    if AUTO not in wanted.values():
        return wanted
    names = rows.sample.table.schema.names
    found = additive_model(rows, _settings(rows, wanted), positive).directions
    given = {name: way for name, way in wanted.items() if way != AUTO}
    return {names[index]: way for index, way in found.items()} | given


def _settings(rows: TrainingRows, directions: dict[str, int]) -> dict[str, str]:
    """As the setting ``monotone``, for the columns that are searched."""
    searched = rows.sample.table.schema.positions
    return {name: direction_name(way) for name, way in directions.items() if name in searched}


def _explained(expected: Floats) -> float:
    """The log loss that a teacher's answers save on a row, against the classes' plain shares."""
    shares = expected / expected.sum()
    bits = entropy(shares.sum(axis=0)) - shares.sum(axis=1) @ entropy(shares)
    return max(float(bits), 0.0) * math.log(2)


class _Found(NamedTuple):
    root: Subtree
    rows: TrainingRows  # whose columns and bins its tests are on
    expected: Floats | None = None  # see Teacher.expected, where the tree is for risk
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Problem:
    """One fit's rows and constraints, and the ways to search them."""

    settings: Compact
    rows: TrainingRows
    regrets: Floats
    min_share: float  # of the cases, in a leaf
    directions: dict[str, int]
    positive: int

    def by_teacher(self, rng: np.random.Generator) -> _Found:
        rows, budget = self.rows, self.settings.max_leaf_nodes
        effort = self.settings.effort
        teacher, risk = self._teacher(rng)
        noise, mixing = teacher.noise, self.min_share < _BINDING
        if risk is None:
            loss = Loss(self.regrets, brier=penalties.brier_weight(rows, noise))
            chance = penalties.for_chance(rows, noise)
            reading = penalties.for_reading(rows, noise, in_budget=budget is not None)
            objective = self._objective(teacher.for_accuracy(mixing=mixing), loss, noise)
            root = search(objective, (chance + reading)[:budget], *self._search_limits, effort)
            real = self._objective(TeacherRows.real(rows), loss, noise)
            return _Found(simplified(replace(real, min_weight=0, least=None), root, chance), rows)

        mixing &= risk.mixing
        taught = teacher.for_risk(mixing=mixing, own_label=risk.own_label, by_rank=risk.by_rank)
        expected = teacher.expected()
        rate = self._brevity * risk.reading * _explained(expected)
        by_leaves = penalties.for_risk(rows, risk.chance, rate)
        objective = self._objective(taught, Loss(risk.mistakes * self.regrets, log_loss=1), noise)
        root = search(objective, by_leaves[:budget], *self._search_limits, effort)
        return _Found(root, rows, expected)

    def _teacher(self, rng: np.random.Generator) -> tuple[Teacher, _RiskSettings | None]:
        """A forest with an additive model, for the risk of two classes; or else two forests."""
        rows, effort = self.rows, self.settings.effort
        if self.settings.objective == "risk" and rows.sample.n_classes == 2:
            effort = effort._replace(mixed_rows=2 * effort.mixed_rows)  # its leaves are finer
        first = Votes.of_forest(rows, effort, rng)
        teacher = Teacher.of(rows, self.regrets, first)
        risk = self._risk_settings(teacher.noise)
        if risk and rows.sample.n_classes == 2:
            model = additive_model(rows, _settings(rows, self.directions), self.positive)
            smooth = model.probabilities(rows.sample.table) * cases_of(rows.sample)[:, None]
            if _explained(smooth) * smooth.sum() > _LEAST_EVIDENCE:
                return teacher.with_additive(model), risk
            risk = None  # the rest is a forest's noise, or a pattern that accuracy finds
        return Teacher.of(rows, self.regrets, first, Votes.of_forest(rows, effort, rng)), risk

    def by_own_labels(self, rng: np.random.Generator) -> _Found:
        """A row that is held out would be judged by its own twin, so there is no second teacher."""
        rows, noise = self.rows, float(error(self.rows.sample.class_totals))
        objective = self._objective(
            TeacherRows.real(rows), Loss(0 * self.regrets, log_loss=1), noise
        )
        by_leaves = penalties.for_risk(rows, _FOR_RISK.chance, 0)[: self.settings.max_leaf_nodes]
        return _Found(search(objective, by_leaves, *self._search_limits), rows)

    def by_holdout(self, rng: np.random.Generator) -> _Found:
        rows, budget = self.rows, self.settings.max_leaf_nodes
        holdout, loss = (
            Holdout.of(rows, self.settings.max_depth, rng),
            Loss(self.regrets, penalties.BRIER),
        )
        sizes = holdout.sizes(loss, self.regrets)
        noise, for_accuracy = float(sizes.errors.min()), sizes
        reading = penalties.for_reading(rows, noise, in_budget=budget is not None) / TOTAL
        if (risk := self._risk_settings(noise)) is not None:
            loss = Loss(risk.mistakes * self.regrets, log_loss=1)
            sizes = holdout.sizes(loss, self.regrets)
            rate = self._brevity * risk.reading * (sizes.losses[0] - sizes.losses.min())
            reading = penalties.for_risk(rows, 0, rate) / TOTAL
        leaves = sizes.choose(reading, budget)
        # The greedy tree knew no directions, so a monotone one may need other columns.
        focused = rows if self.directions else holdout.focused(rows, loss, leaves)
        objective = replace(self, rows=focused)._objective(TeacherRows.real(focused), loss, noise)
        # With half of the last leaf's gain, the budget is filled and greedy growth then stops.
        each = np.arange(1, leaves + 1) * TOTAL * sizes.last_gain(leaves) / 2
        by_leaves = np.maximum(each, penalties.for_chance(rows, noise)[:leaves])
        root = search(objective, by_leaves, *self._search_limits, _FOR_LONG)
        return _Found(
            root, focused, notes=for_accuracy.note(root.leaves, weighted=self._is_weighted)
        )

    def _risk_settings(self, noise: float) -> _RiskSettings | None:
        """None where the tree is for accuracy."""
        objective, sample = self.settings.objective, self.rows.sample
        if objective != "auto":
            return _FOR_RISK if objective == "risk" else None
        rarer = np.bincount(sample.labels, cases_of(sample), 2).min()
        overlap = noise > _OVERLAP * error(sample.class_totals)
        if sample.n_classes != 2 or not overlap or rarer < _FEWEST_FOR_RISK:
            return None
        return _FOR_COSTS if self._is_weighted else _FOR_BOTH

    @property
    def _by_column(self) -> Ints:
        """The direction of each column that is searched, or 0."""
        names = self.rows.sample.table.schema.names
        return np.array([self.directions.get(name, 0) for name in names], np.int32)

    @property
    def _brevity(self) -> float:
        return 1.0 if self.settings.max_leaf_nodes is None else self.settings.brevity

    @property
    def _is_weighted(self) -> bool:
        """Whether costs or class weights say which mistakes matter more."""
        weights = self.rows.class_weights
        return bool(weights.max() > _UNEVEN * weights.min())

    @property
    def _search_limits(self) -> tuple[float, int | None]:
        return TOTAL / self.rows.effective_rows, self.settings.max_depth

    def _objective(self, taught: TeacherRows, loss: Loss, noise: float) -> Objective:
        rows = self.rows
        weights = np.ceil(taught.weights / taught.weights.sum() * TOTAL)
        min_weight, least = self.min_share * TOTAL * (1 - 1e-9), None
        if self.min_share and not weighs_cases(rows.sample):
            cases = taught.cases(rows.sample)
            min_weight, least = (
                0,
                LeastLeaf(self.min_share * cases.sum() * (1 - 1e-9), cases / weights),
            )
        return Objective(
            binned=replace(rows.binned, codes=taught.codes),
            labels=taught.labels,
            weights=weights,
            loss=loss,
            test_penalties=penalties.for_levels(rows, noise),
            min_weight=min_weight,
            least=least,
            directions=self._by_column,
            positive=self.positive,
            stops={
                index: stops
                for index, stops in enumerate(rows.stops)
                if np.average(stops[rows.binned.codes[index]], weights=rows.sample.weights)
                > _MANY_STOP
            },
        )
