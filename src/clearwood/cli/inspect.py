from typing import TYPE_CHECKING, Any

from clearwood.cli.options import Data, Json, TableOptions
from clearwood.cli.terminal import say, say_json, say_table

if TYPE_CHECKING:
    from clearwood.data.sample import Sample
    from clearwood.data.table import Table

_SHOWN_LEVELS = 5
_MEASURES = ("gain", "gain_ratio", "gini", "error")


def inspect(data: Data, reading: TableOptions, as_json: Json = False) -> None:
    """Show how a table is read: its columns and, given a target, its classes and best splits."""
    from clearwood.cli.loading import announce, column_named, encode_reading, read_options
    from clearwood.data.files import read_file
    from clearwood.data.sample import Sample
    from clearwood.learners.trees.ranking import rank_columns

    read = read_file(data, read_options(reading), target=reading.target)
    announce(read)
    target = reading.target and column_named(reading.target, list(read.frame), "--target")
    table = encode_reading(read, reading, target).table
    facts: dict[str, Any] = {"rows": len(table), "columns": _columns(table)}
    facts["left_out"] = [name for _, name in table.schema.left_out]
    if target:
        sample = Sample.of(table)
        splits = rank_columns(sample).reset_index().to_dict("records")
        facts |= {"target": target, "classes": _classes(sample), "splits": splits}
    say_json(facts) if as_json else _print(facts)


def _columns(table: "Table") -> list[dict[str, Any]]:
    import numpy as np

    from clearwood.models.text import value_text

    columns = []
    for column, values in zip(table.schema.columns, table.values.T, strict=True):
        known = np.unique(values[~np.isnan(values)])
        facts = {"name": column.name, "kind": column.kind, "gaps": int(np.isnan(values).sum())}
        facts["distinct"] = len(known)
        if column.has_levels:
            facts["levels"] = column.levels
        else:
            facts["range"] = [value_text(column, end) for end in (*known[:1], *known[-1:])]
        columns.append(facts)
    return columns


def _classes(sample: "Sample") -> list[dict[str, Any]]:
    totals = sample.class_totals
    return [
        {"class": label, "rows": int((sample.labels == code).sum()), "share": total / totals.sum()}
        for code, (label, total) in enumerate(zip(sample.table.schema.classes, totals, strict=True))
    ]


def _print(facts: dict[str, Any]) -> None:
    from clearwood.models.text import name_text

    def values(column: dict[str, Any]) -> str:
        if "range" in column:
            return " to ".join(column["range"])
        shown = [name_text(level)[:30] for level in column["levels"][:_SHOWN_LEVELS]]
        shown += ["..."] * (len(column["levels"]) > _SHOWN_LEVELS)
        return (" < " if column["kind"] == "ordinal" else ", ").join(shown)

    say()
    columns = [
        (name_text(c["name"]), c["kind"], f"{c['gaps']:,}", f"{c['distinct']:,}", values(c))
        for c in facts["columns"]
    ]
    columns += [(name_text(name), "id", "", "", "left out") for name in facts["left_out"]]
    say_table(("Column", "Kind", "Gaps", "Distinct", "Values"), columns, "<<>><")
    if "target" not in facts:
        say("\nAdd --target COL to see the classes, and which columns split them best.")
        return
    say()
    classes = [
        (name_text(c["class"]), f"{c['rows']:,}", f"{c['share']:.1%}") for c in facts["classes"]
    ]
    say_table((name_text(facts["target"]), "Rows", "Share"), classes, "<>>")
    say()
    splits = [
        (name_text(s["column"]), *(f"{s[measure]:.4f}" for measure in _MEASURES), s["split"])
        for s in facts["splits"]
    ]
    header = "Column", "Gain", "Gain ratio", "Gini after", "Error after", "Best two-way split"
    say_table(header, splits, "<>>>><")
