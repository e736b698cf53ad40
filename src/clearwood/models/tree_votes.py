"""The sum of many trees' votes, without a copy of each tree's probabilities."""

from collections.abc import Sequence

from clearwood.arrays import Floats, Ints
from clearwood.data.table import Table
from clearwood.models.tree import Tree
from clearwood.work import checkpoint

_CELLS_AT_ONCE = 2**20  # few enough to stay in cache while every tree reads them


def add_tree_shares(
    trees: Sequence[Tree], votes: Floats, table: Table, rows: Ints, out: Floats
) -> None:
    """Add each tree's probabilities, times its vote, to ``out``. No tree may blend."""
    block = max(_CELLS_AT_ONCE // (table.values.shape[1] + out.shape[1]), 4096)
    for start in range(0, len(rows), block):
        some, sums = rows[start : start + block], out[start : start + block]
        for tree, vote in zip(trees, votes, strict=True):
            checkpoint()
            tree.add_shares(table, some, float(vote), sums)
