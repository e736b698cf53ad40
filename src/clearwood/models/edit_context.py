"""What is noted beside an edit, so that a script can repeat it on a model of other rows."""

from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any

from clearwood.data.sample import Sample
from clearwood.data.schema import Kind
from clearwood.models.binned.conditions import bin_levels
from clearwood.models.binned.terms import MISSING
from clearwood.models.history import EditContext, recorded, row_counts
from clearwood.models.model import Model
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.text import value_text
from clearwood.models.tree.model import Tree
from clearwood.models.tree.text import node_records

BY_LINE = ("points", "reason_texts")  # the arguments of edit whose numbers are a card's lines
BY_NODE = ("prune", "split", "grow", "decide")  # or a tree's nodes


def edit_context(model: Model, arguments: Mapping[str, Any], sample: Sample | None) -> EditContext:
    """``model`` is the one that the edit was given, and ``sample`` the rows that it read."""
    context = EditContext()
    if sample is not None:
        context["rows"] = row_counts(sample)
        context["weighted"] = sample.table.weights is not None
    if model.estimate is not None:
        context["estimate"] = recorded(vars(model.estimate))
    if isinstance(model, Scorecard) and (numbers := list(_numbers(arguments, BY_LINE))):
        lines = [[each.name, text] for each in model.columns for text in each.texts]
        context["lines"] = {number: lines[number] for number in numbers}
        names = [each.column.name for each in model.columns]
        named = {lines[number][0] for number in numbers}  # of which free text has no bins
        context["bins"] = {name: _bins(model, at) for at, name in enumerate(names) if name in named}
    if isinstance(model, Tree) and (numbers := list(filter(None, _numbers(arguments, BY_NODE)))):
        paths: dict[int, list[str]] = {0: []}
        for node in node_records(model)[1:]:
            paths[node["node"]] = [*paths[node["parent"]], node["condition"]]
        context["nodes"] = {number: paths[number] for number in numbers}
    return context


def _numbers(arguments: Mapping[str, Any], names: Iterable[str]) -> Iterator[int]:
    for name in names:
        given = arguments.get(name, ())
        keys = given if isinstance(given, Iterable) else [given]
        yield from (int(key) for key in keys if isinstance(key, Integral))


def _bins(card: Scorecard, place: int) -> list[Any]:
    """The lines of one of the card's columns, as ``edit`` takes them in ``bins``."""
    [axis], column = card.terms[place].axes, card.columns[place].column
    joined = card.missing_lines[place] if MISSING not in axis.unknown else None
    if column.has_levels:
        named = set(column.named_levels)
        groups = [
            [*(level for level in levels if level in named), *[None] * (at == joined)]
            for at, levels in enumerate(bin_levels(column, axis))
        ]
        return list(filter(None, groups))
    cuts: list[Any] = [int(cut) if cut.is_integer() else cut for cut in axis.cuts.tolist()]
    if column.kind is Kind.DATE:
        cuts = [value_text(column, cut) for cut in cuts]
    if joined is not None and joined >= axis.first:
        cuts.insert(joined - axis.first, None)
    return cuts
