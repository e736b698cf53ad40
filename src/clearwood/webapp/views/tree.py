"""A tree in the middle, and beside it one node: its best tests, a test of one's own, its rows."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from htmltools import TagChild

from clearwood.documents.colours import class_bar, class_key
from clearwood.errors import ClearwoodError
from clearwood.session import Change, Session, TreeNode, TreeView
from clearwood.webapp.view import Place, View
from clearwood.webapp.views.markup import render

_MOST_LEAVES = 150  # beyond these, the lightest branches are folded until they are selected
_ROWS_AT_ONCE = 15
_CRITERIA = {"gain": "Information gain", "gain_ratio": "Gain ratio", "gini": "Gini gain"}
_PANES = {"tests": "Best tests", "own": "Your own test", "rows": "Rows"}


def middle(session: Session, place: Place) -> TagChild:
    tree = session.tree()
    nodes = {node.node: node for node in tree.nodes}
    chosen = _chosen(tree, place)
    return render(
        "tree", nodes=nodes, chosen=chosen, opened=_opened(nodes, chosen), **_classes(session, tree)
    )


def side(session: Session, place: Place) -> TagChild:
    tree, ranking = session.tree(), _ranking(place)
    node = _chosen(tree, place).node
    view = session.node(node, **ranking)
    pane = place["pane"] if place.get("pane") in _PANES else "tests"
    shown: dict[str, Any] = {}
    if pane == "rows":
        start = place.get("start", 0) if place.get("rows_of") == node else 0
        shown = {"page": session.node_rows(node, start, _ROWS_AT_ONCE), "step": _ROWS_AT_ONCE}
    elif pane == "own":
        inputs = {each.name: each for each in session.inputs}
        best = {test.column: test.typed for test in view.tests}
        name = place["column"] if place.get("column") in inputs else next(iter(best or inputs))
        shown = {"inputs": inputs, "column": inputs[name], "typed": best.get(name, "")}
        shown |= _trial(session, node, name, place)
    shown |= {"pane": pane, "panes": _PANES, "criteria": _CRITERIA}
    return render("node", view=view, node=view.node, **shown, **ranking, **_classes(session, tree))


def _chosen(tree: TreeView, place: Place) -> TreeNode:
    return next((node for node in tree.nodes if node.node == place.get("node")), tree.nodes[0])


def _ranking(place: Place) -> dict[str, Any]:
    criterion = place["criterion"] if place.get("criterion") in _CRITERIA else "gain"
    return {"criterion": criterion, "multiway": bool(place.get("multiway"))}


def _opened(nodes: dict[int, TreeNode], chosen: TreeNode) -> set[int]:
    """The nodes whose children are drawn: the heaviest, and those down to the chosen one."""
    opened, leaves = {chosen.node}, 1
    for node in sorted(nodes.values(), key=lambda node: -node.rows):
        leaves += max(len(node.children) - 1, 0)
        if leaves <= _MOST_LEAVES or node.parent is None:
            opened.add(node.node)
    while chosen.parent is not None:
        chosen = nodes[chosen.parent]
        opened.add(chosen.node)
    return opened


def _classes(session: Session, tree: TreeView) -> dict[str, Any]:
    event, names = tree.labels.index(tree.event), session.class_names
    key = class_key(list(names.values()), event)
    return {"tree": tree, "names": names, "key": key, "bar": partial(_bar, event=event)}


def _bar(counts: Sequence[float], event: int) -> str:
    """The classes' shares as a CSS background, in the colours that the report gives them."""
    shares, start, parts = np.array(counts) / (sum(counts) or 1), 0.0, []
    for colour, share in class_bar(shares, int(shares.argmax()), event):
        parts.append(f"{colour} {start:.1%} {(start := start + share):.1%}")
    return f"background: linear-gradient(90deg, {', '.join(parts)})" if parts else ""


def _trial(session: Session, node: int, column: str, place: Place) -> dict[str, Any]:
    """The test that was last tried, while it is still this node's and this column's."""
    match place.get("tried"):
        case [at, name, text] if (at, name) == (node, column):
            criterion = _ranking(place)["criterion"]
            try:
                return {"typed": text, "tried": session.try_split(node, column, text, criterion)}
            except ClearwoodError:  # an edit has since made it impossible
                pass
    return {"tried": None}


def _take(session: Session, place: Place, *, node: int, column: str) -> Change:
    return session.take(node, column, **_ranking(place))


def _split(
    session: Session, place: Place, *, node: int, column: str, text: str, trying: str = ""
) -> Change | str:
    if not trying:
        return session.split_node(node, column, text)
    test = session.try_split(node, column, text)
    place["tried"] = [node, column, text]
    return f"Tried {test.text}. The tree is as it was."


VIEW = View(
    middle,
    side,
    {
        "take": _take,
        "split": _split,
        "prune": lambda session, _, node: session.prune(node),
        "grow": lambda session, _, node: session.grow(node),
        "decide": lambda session, _, node, value: session.decide(node, value or None),
    },
)
