"""A test as the grower chooses it: on the keys of a binned column, and not yet on its values."""

from dataclasses import dataclass

import numpy as np

from clearwood.arrays import Array
from clearwood.kernels.nodes import CUTS, EACH, SUBSET


@dataclass(frozen=True)
class Test:
    """A node's test, on keys. :mod:`clearwood.kernels.nodes` describes each kind."""

    __test__ = False  # pytest must not collect it

    kind: int
    column: int
    marks: tuple[float, ...]  # its part of the pool
    uppers: tuple[int, ...]  # for cuts: the lowest key above each
    missing: int  # a branch, BLEND, or NONE_MISSING until the test is applied
    ways: int = 2
    gain: float = 0.0
    saw_missing: bool = False  # found out when the test is applied, unless it is linear

    def record(self, first: int, start: int) -> tuple[int, ...]:
        """As a NODE whose children begin at ``first``, and its part of the pool at ``start``."""
        place = start, start + len(self.marks)
        return self.column, first, self.ways, self.missing, *place, self.kind, self.saw_missing

    def branches(self, lines: int) -> Array:
        """The branch of each of the column's codes."""
        keys = np.arange(-1, lines - 1)
        if self.kind == CUTS:
            branches = np.searchsorted(self.marks, keys)
        elif self.kind == EACH:
            branches = keys
        else:
            branches = np.full(lines, int(self.kind == SUBSET))
            branches[np.array(self.marks, np.intp) + 1] = 0
        branches[0] = self.missing
        return branches
