"""``show`` and ``explain``: a saved model in words, whole or for one row."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from clearwood import explanation
from clearwood.documents import Block, Document, Listing, Result, Section, plain
from clearwood.errors import ClearwoodError, counted
from clearwood.explanation import Explanation
from clearwood.models.model import Model
from clearwood.models.scorecard.document import odds_grid
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.tree.model import Tree
from clearwood.models.tree.structure import structure
from clearwood.models.tree.text import node_records
from clearwood.workflow.options import FileOptions, TableOptions, extending, flag, grouped, is_path
from clearwood.workflow.reading import batches_of, ignored_columns, in_memory, read_model
from clearwood.workflow.remarks import note, watching
from clearwood.writing import check_writable


def show(
    model: Any,
    *,
    rules: bool = False,
    nodes: bool = False,
    lines: bool = False,
    odds_ratios: bool = False,
    script: bool = False,
    report: Any = None,
) -> Result:
    """A model in words, with what it knows of its own fit, as ``clearwood show`` prints it.

    Parameters
    ----------
    model : Model, fitted estimator or path
        What to show.
    rules : bool, default=False
        Gives a tree as IF-THEN rules, one for each leaf.
    nodes : bool, default=False
        Numbers a tree's nodes, as :func:`edit` and ``segment`` do.
    lines : bool, default=False
        Numbers a scorecard's lines, as :func:`edit` does.
    odds_ratios : bool, default=False
        Adds the odds ratios of a scorecard's lines, with their intervals.
    script : bool, default=False
        Gives the Python that fits the model again and repeats its edits: its ``script()``.
    report : path, default=None
        Where to write the model's document: HTML, or an ``.xlsx`` workbook.

    Returns
    -------
    result
        Print it, or call its ``to_dict()``.

    Examples
    --------
    >>> import clearwood as cw
    >>> fitted = cw.fit("examples/buys_computer.csv", "buys_computer", learner="id3")
    >>> len(cw.show(fitted, rules=True).to_dict()["rules"])
    5
    """
    shown = read_model(model)
    parts, as_rules, numbered = shown.to_dict(), flag("rules"), flag("nodes")
    if report is not None:
        from clearwood import reporting  # slow to import

        check_writable(report, model)
        reporting.report(shown, report)
        note(f"Wrote the report to {report}.")
    if script:
        if rules or nodes or lines or odds_ratios:
            raise ClearwoodError(f"{flag('script')} gives only the script. Give it alone.")
        source = shown.script()
        return _Shown(shown.summary, source.rstrip(), parts | {"script": source})
    if lines:
        if not isinstance(shown, Scorecard):
            raise ClearwoodError(
                f"{flag('lines')} is for a scorecard, but this is: {shown.summary}. "
                f"Leave {flag('lines')} out."
            )
        parts["description"] = shown.describe(lines=True)
    if nodes:
        if rules or not isinstance(shown, Tree):
            raise ClearwoodError(
                f"{as_rules} numbers rules, and {numbered} numbers nodes. Give only one."
                if rules
                else f"{numbered} is for one tree, but this is: {shown.summary}. "
                f"Leave {numbered} out."
            )
        parts |= {"description": shown.describe(nodes=True), "nodes": node_records(shown)}
    if rules:
        try:
            shown = shown.as_rules()
        except ClearwoodError:
            raise ClearwoodError(
                f"{as_rules} is for one tree or a rule set, but this is: {shown.summary}. Leave "
                f"{as_rules} out, or fit rules with {flag('learner')} tree-rules or "
                f"{flag('learner')} ripper."
            ) from None
        parts["description"] = shown.describe()
        parts["rules"] = shown.rules.to_frame().reset_index().to_dict("records")
    text = parts["description"]
    if isinstance(shown, Tree):
        found = structure(shown)
        text, parts["structure"] = f"{text}\n\n{found}", asdict(found)
    return _Shown(shown.summary, text.rstrip(), parts, _odds_blocks(shown) if odds_ratios else ())


def _odds_blocks(model: Model) -> tuple[Block, ...]:
    if not isinstance(model, Scorecard) or model.positive is None:
        raise ClearwoodError(
            f"{flag('odds_ratios')} is for a scorecard of one class's risk, but this is: "
            f"{model.summary}. Leave {flag('odds_ratios')} out."
        )
    return tuple(odds_grid(model))


@dataclass(frozen=True, eq=False, repr=False)
class _Shown(Result):
    title: str
    text: str
    parts: dict[str, Any]
    tables: tuple[Block, ...] = ()

    def document(self) -> Document:
        blocks = [Listing(self.text), *self.tables]
        return Document("Model", self.title, [Section("model", "The model", blocks)])

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self.parts))

    def __repr__(self) -> str:
        return str(self) if self.tables else self.text


@extending(explanation.explain)
def explain(
    model: Any, X: Any, *, row: int | None = None, fixed: Any = None, **options: Any
) -> Any:
    """The model and the table may also be paths, with the reading options of :func:`fit`. With
    ``row``, which counts from 1 as the command does, the result is that row's one explanation.
    """
    [reading] = grouped(options, FileOptions)
    with watching(reading):
        fitted = read_model(model)
        if row is None:
            rows, *_ = in_memory(X, None, TableOptions(**vars(reading)), fitted)
            return explanation.explain(fitted, rows, fixed=fixed)
        source = Path(X).name if is_path(X) else "the table"
        [found] = explanation.explain(
            fitted, _read_row(fitted, X, row, reading, source), fixed=fixed
        )
    return _RowExplanation(found, row, source)


class _RowExplanation(Explanation):
    """One that also says which row of which table it is of."""

    def __init__(self, found: Explanation, row: int, source: str) -> None:
        vars(self).update(vars(found))
        self._number, self._source = row, source

    def _account(self) -> str:
        place = f"Row {self._number:,} of {self._source}, counting data rows from 1."
        return f"{place}\n{super()._account()}"

    def to_dict(self) -> dict[str, Any]:
        return {"row": self._number, **super().to_dict()}


def _read_row(model: Model, data: Any, row: int, options: FileOptions, source: str) -> Any:
    if row < 1:
        raise ClearwoodError(
            f"There is no row {row}. The first row below the header is {flag('row')} 1."
        )
    passed = 0
    for batch in batches_of(data, options, model.schema, model.reader.unused_names):
        ignored_columns(options, list(batch.given.columns))
        if row <= passed + len(batch.frame):
            return batch.frame.iloc[[row - passed - 1]]
        passed += len(batch.frame)
    raise ClearwoodError(
        f"There is no row {row:,}: {source!r} has {counted(passed, 'row')}. "
        f"Give {flag('row')} from 1 to {passed}."
    )
