"""The formats by name. Each is imported only when it is asked for."""

from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any, Literal, overload

from clearwood.errors import ClearwoodError, listing, suggestion, warn
from clearwood.exports.lowering import lower_reasons
from clearwood.models.model import Model, as_model

_FORMATS = ("sql", "python", "pmml", "onnx", "dot")


@overload
def export(model: Any, to: Literal["onnx"]) -> bytes: ...


@overload
def export(
    model: Any,
    to: Literal["sql", "python", "pmml", "dot"],
    *,
    dialect: str | None = None,
    table: str | None = None,
    keep: Iterable[str] | None = None,
    reasons: int | None = None,
    points: bool = False,
) -> str: ...


@overload
def export(
    model: Any,
    to: str,
    *,
    dialect: str | None = None,
    table: str | None = None,
    keep: Iterable[str] | None = None,
    reasons: int | None = None,
    points: bool = False,
) -> str | bytes: ...


def export(
    model: Any,
    to: str,
    *,
    dialect: str | None = None,
    table: str | None = None,
    keep: Iterable[str] | None = None,
    reasons: int | None = None,
    points: bool = False,
) -> str | bytes:
    """Write a model in a form that runs without Clearwood.

    Parameters
    ----------
    model : Model or fitted estimator
        What to export.
    to : {"sql", "python", "pmml", "onnx", "dot"}
        A ``SELECT`` of ``prediction`` and then each class's probability; a module with
        ``predict(row)`` and ``predict_proba(row)``; a PMML 4.4 document; an ONNX graph; or a tree
        for Graphviz to draw. The first three also give a scorecard's ``points``, and all
        but the last give ``tier`` if the model has tiers.
    dialect : str, default=None
        For SQL: ``"duckdb"``, ``"sqlite"``, ``"postgres"`` or another of SQLGlot's dialects.
        None means ``"duckdb"``.
    table : str, default=None
        For SQL: the table to score, such as ``"loans"`` or ``"risk.loans"``. None means ``"data"``.
    keep : iterable of str, default=None
        For SQL: columns of that table, such as its key, to put before ``prediction``.
    reasons : int, default=None
        Also give this many of each row's :func:`reasons`: in SQL as the last columns, in Python
        from ``reasons(row)``, and in a scorecard's PMML as reason codes, of which None means 4.
        The user's own codes are in ``reason_code_1`` and so on, or ``reason_codes(row)``.
    points : bool, default=False
        For a scorecard's SQL: also give each column's points, as ``points_`` and its name.

    Returns
    -------
    str or bytes
        Bytes for ONNX, and text for the others.

    Raises
    ------
    ClearwoodError
        If the format cannot give exactly what ``predict`` gives.

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
    >>> tree = cw.TreeClassifier().fit(X, y)
    >>> module = {}
    >>> exec(cw.export(tree, "python"), module)
    >>> module["predict"]({"age": 60})
    'yes'
    """
    model, name = as_model(model), str(to).lower()
    given = [] if keep is None else [keep] if isinstance(keep, str) else keep
    keep = list(dict.fromkeys(map(str, given)))
    if name not in _FORMATS:
        raise ClearwoodError(f"There is no export to {to!r}. {suggestion(to, _FORMATS)}")
    if reasons is not None and name in ("onnx", "dot"):
        raise ClearwoodError(
            f"{name} gives no reasons. Leave them out, or export to sql or python."
        )
    if name in ("pmml", "onnx"):
        _refuse_text(model, name.upper())
    percentages = [c for c in model.schema.percent_columns if c in model.schema.names]
    if name != "dot" and (used := [c for c in percentages if c not in model.reader.unused_names]):
        warn(
            f"Training read the percentages in {listing(used)} as shares. Where the export is "
            "given them as numbers, give 0.12 for 12%, not 12."
        )
    ranking = None if reasons is None else lower_reasons(model, reasons)
    if name == "sql":
        from clearwood.exports.sql.select import to_sql

        table = "data" if table is None else str(table)
        return to_sql(model, dialect or "duckdb", table, keep, ranking, by_column=points)
    if points:
        raise ClearwoodError(f"Only SQL gives each column's points. Leave them out for {name}.")
    if dialect is not None or table is not None or keep:
        raise ClearwoodError(f"dialect, table and keep are for SQL. Leave them out for {name}.")
    if name == "python":
        from clearwood.exports.python.module import to_python

        return to_python(model, ranking)
    if name == "pmml":
        from clearwood.exports.pmml.document import to_pmml

        return to_pmml(model, reasons)
    if name == "dot":
        from clearwood.exports.dot import to_dot

        return to_dot(model)
    if not find_spec("onnx"):
        raise ClearwoodError("ONNX needs an extra. Install it: pip install 'clearwood[onnx]'.")
    from clearwood.exports.onnx.graph import to_onnx

    return to_onnx(model)


def _refuse_text(model: Model, format_name: str) -> None:
    if used := [c for c in model.schema.text_columns if c not in model.reader.unused_names]:
        raise ClearwoodError(
            f"This model reads the free text in {listing(used)}, and {format_name} cannot cut "
            "text into words as Clearwood does. Export to sql or python, or fit again without it."
        )
