"""The compact tree for scikit-learn."""

from dataclasses import dataclass
from typing import Any

from clearwood.estimators.trees import BaseTree


@dataclass(kw_only=True, repr=False, eq=False)
class CompactTreeClassifier(BaseTree):
    """A small, accurate tree of two-way tests on one column each, which chooses its own size.

    Parameters
    ----------
    max_leaf_nodes : the most leaves that you will read, in place of the tree's own choice. It has
        fewer where more would only fit noise.
    max_depth : the most tests on the way to a leaf.
    random_state : seeds the forest that teaches the tree, and the rows that it teaches on.
    """

    _name = "compact"

    max_leaf_nodes: int | None = None
    max_depth: int | None = None
    random_state: Any = 0
