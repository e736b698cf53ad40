"""The terms of an additive model: tables of scores over the bins of one column or of two."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from clearwood.arrays import Array, Bools, Floats
from clearwood.data.schema import Kind, Schema
from clearwood.kernels.binning import count_edges
from clearwood.models.state import State, require

MISSING = 0  # the bin of missing values, on every axis
OTHER = 1  # the bin of rare and new levels, on an axis that has one


@dataclass(frozen=True, eq=False)
class Axis:
    """One column's bins: the missing values, then each special value, then the ordinary bins.

    A nominal column has ``groups``. Any other has ``cuts``, which for an ordinal column are of
    its level codes. With the special value -7 and the cuts 10 and 20, the values NaN, -7, 10 and
    11 are in the bins 0, 1, 2 and 3. A column's ``other`` level stands where special values would.
    """

    column: int
    cuts: Floats = field(default_factory=lambda: np.empty(0))  # rising; a tie goes to the lower bin
    specials: Floats = field(default_factory=lambda: np.empty(0))  # rising
    groups: Array | None = None  # by level: its bin
    whole: bool = False  # whether its cuts are whole, and its bins are named by the whole numbers
    other: bool = False  # whether it has the bin OTHER
    unknown: tuple[int, ...] = ()  # the bins whose scores are set by rule, for lack of rows

    @property
    def first(self) -> int:
        """The first ordinary bin."""
        return 1 + len(self.specials) + self.other

    @property
    def size(self) -> int:
        if self.groups is not None:
            return int(self.groups.max(initial=MISSING)) + 1
        return self.first + len(self.cuts) + 1

    def bins(self, values: Floats) -> Array:
        """The bin of each value."""
        if self.groups is not None:
            return np.append(MISSING, self.groups)[np.fmax(values + 1, 0).astype(np.intp)]
        values = np.require(values, requirements=("C", "W"))  # one signature for the kernel
        bins = np.empty(len(values), np.min_scalar_type(self.size - 1))
        count_edges(values, self.cuts, self.first, bins)
        for place, special in enumerate(self.specials, 1):
            bins[values == special] = place
        return bins

    def bin(self, value: float) -> int:
        """As :meth:`bins`, without NumPy's cost for each call."""
        if value != value:
            return MISSING
        if self.groups is not None:
            return int(self.groups.item(int(value)))
        if len(self.specials) and value in (specials := self.specials.tolist()):
            return 1 + int(specials.index(value))
        return self.first + int(self.cuts.searchsorted(value))

    @classmethod
    def from_state(cls, schema: Schema, state: State) -> Self:
        """From what a model saved as ``vars(axis)``."""
        index, groups = state["column"], state["groups"]
        require(type(index) is int and 0 <= index < len(schema.columns), "column")
        column = schema.columns[index]
        cuts, specials = (state[name].astype(np.float64) for name in ("cuts", "specials"))
        for numbers in cuts, specials:
            require(numbers.ndim == 1 and np.isfinite(numbers).all(), "bins")
            require((numbers[1:] > numbers[:-1]).all(), "order of bins")
        require((groups is not None) == (column.kind is Kind.NOMINAL), "kind of bins")
        require(not (column.has_levels and len(specials)), "special values")
        if groups is not None:
            require(groups.shape == (len(column.levels),) and groups.dtype.kind in "iu", "groups")
            require(not len(cuts) and ((groups >= 0) & (groups <= len(groups))).all(), "groups")
        whole = bool(state.get("whole"))
        require(not whole or (column.kind is Kind.NUMERIC and not (cuts % 1).any()), "whole bins")
        other, unknown = bool(state.get("other")), tuple(state.get("unknown", ()))
        require(not other or (column.has_other and groups[-1] == OTHER), "bin of other levels")
        axis = cls(index, cuts, specials, groups, whole, other, unknown)
        require(all(type(at) is int and 0 <= at < axis.size for at in unknown), "unknown bins")
        return axis


@dataclass(frozen=True, eq=False)
class Term:
    """Arrays are indexed by the bin on each axis, and then by output or class."""

    axes: tuple[Axis, ...]
    scores: Floats  # log odds; one output for two classes, and else one for each class
    errors: Floats  # the standard error of each score, given the other terms
    weights: Floats  # the training weight of each class
    averages: Floats | None = None  # the scores as fitted, while unknown bins have the highest risk

    def __call__(self, values: Floats) -> Floats:
        """Row x output, from row x column."""
        return self.scores[tuple(axis.bins(values[:, axis.column]) for axis in self.axes)]

    @property
    def importance(self) -> float:
        """How far a training row's score is from the term's mean, on average."""
        scores = self.scores.reshape(-1, self.scores.shape[-1])
        weights = self.weights.sum(axis=-1).ravel()
        shares = weights / (weights.sum() or 1.0)
        return float(shares @ np.abs(scores - shares @ scores).mean(axis=1))

    @property
    def known(self) -> Bools:
        """By bin on each axis: whether the score was learned."""
        sides = [np.ones(axis.size, bool) for axis in self.axes]
        for side, axis in zip(sides, self.axes, strict=True):
            side[list(axis.unknown)] = False
        return sides[0] if len(sides) == 1 else np.outer(*sides)

    def state(self) -> State:
        return vars(self) | {"axes": [vars(axis) for axis in self.axes]}

    @classmethod
    def from_state(cls, schema: Schema, state: State, outputs: int) -> Self:
        axes = tuple(Axis.from_state(schema, axis) for axis in state["axes"])
        require(len({axis.column for axis in axes}) == len(axes) in (1, 2), "columns of a term")
        widths = {"scores": outputs, "errors": outputs, "weights": len(schema.classes)}
        if state.get("averages") is not None:
            widths["averages"] = outputs
        for name, width in widths.items():
            table = state[name]
            require(table.shape == (*(axis.size for axis in axes), width), f"shape of {name}")
            signed = name in ("scores", "averages")
            require((np.abs(table) < 1e300).all() and (signed or table.min() >= 0), name)
        return cls(axes, *(state[name].astype(np.float64) for name in widths))
