"""What a person takes away: the report of a session, and the model in each format."""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from clearwood.documents import Block, Cell, Document, Grid, Listing, Note, Result, Tile
from clearwood.errors import ClearwoodError, counted, gathering_warnings, suggestion
from clearwood.exports import export
from clearwood.metrics.registry import METRICS
from clearwood.models.file import save
from clearwood.models.model import Model
from clearwood.models.tree.model import Tree
from clearwood.session.script import script
from clearwood.session.state import Moment
from clearwood.session.store import private_folder
from clearwood.session.views import Download, Format, Scores, Split, Step

_DIALECTS = {
    "postgres": "PostgreSQL",
    "duckdb": "DuckDB",
    "sqlite": "SQLite",
    "mysql": "MySQL",
    "tsql": "SQL Server",
    "oracle": "Oracle",
    "bigquery": "BigQuery",
    "spark": "Spark",
    "snowflake": "Snowflake",
    "redshift": "Redshift",
    "teradata": "Teradata",
}
# By key: the title, and the ending of the file's name.
FORMATS = {
    "model": ("Model file", ".model"),
    "report": ("Report", "-report.html"),
    "workbook": ("Report as a workbook", "-report.xlsx"),
    "script": ("Python script that rebuilds it", "-build.py"),
    "python": ("Python that scores without Clearwood", "-score.py"),
    **{f"sql:{key}": (f"SQL for {name}", f"-{key}.sql") for key, name in _DIALECTS.items()},
    "pmml": ("PMML", ".pmml"),
    "onnx": ("ONNX", ".onnx"),
    "dot": ("Graphviz drawing", ".dot"),
}


def formats(model: Model) -> tuple[Format, ...]:
    suits = {"onnx": find_spec("onnx") is not None, "dot": isinstance(model, Tree)}
    return tuple(Format(key, title) for key, (title, _) in FORMATS.items() if suits.get(key, True))


def _written(name: str, write: Callable[[Path], object]) -> bytes:
    with tempfile.TemporaryDirectory(dir=private_folder("drafts")) as folder:
        write(path := Path(folder, name))
        return path.read_bytes()


def download(now: Moment, key: str, report: Callable[[Path], None]) -> Download:
    if key not in FORMATS:
        raise ClearwoodError(f"There is no format {key!r}. {suggestion(key, FORMATS)}")
    name, (form, _, dialect) = _stem(now) + FORMATS[key][1], key.partition(":")
    if key in ("report", "workbook"):
        return Download(name, _written(name, report))
    if key == "model":
        return Download(name, model_bytes(now.model))
    if key == "script":
        return Download(name, session_script(now).encode())
    with gathering_warnings() as warned:
        data = export(now.model, form, dialect=dialect or None)
    return Download(name, data.encode() if isinstance(data, str) else data, tuple(warned))


def model_bytes(model: Model) -> bytes:
    return _written("model", lambda path: save(model, path))


def session_script(now: Moment) -> str:
    return script(now.study, now.model, now.begun.first, now.begun.first_file, _stem(now))


def _stem(now: Moment) -> str:
    path = now.study.opened.path
    return re.sub(r"[^\w-]+", "_", path.name.partition(".")[0] if path else "")[:50] or "clearwood"


def write_report(
    now: Moment, watched: Scores, final: Scores | None, openings: int, path: Any
) -> None:
    from clearwood.reporting import report  # slow to import

    result = SessionReport(
        model=now.model,
        split=now.study.split,
        watched=watched,
        final=final,
        openings=openings,
        steps=now.steps,
        script=session_script(now).rstrip(),
    )
    table, findings = now.study.opened.view, now.begun.findings
    found = [each.text for each in findings if each.severity != "note"]
    report(result, path, notes=table.notes, warnings=[*table.warnings, *found])


def openings_text(count: int) -> str:
    if not count:
        return "The test set has not been opened."
    return f"The test set has been opened {'once' if count == 1 else counted(count, 'time')}."


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SessionReport(Result):
    """A model's own report, with how it was scored and what was done to it."""

    model: Model
    split: Split
    watched: Scores
    final: Scores | None  # of this very model
    openings: int
    steps: Sequence[Step]
    script: str

    def document(self) -> Document:
        document, shown = self.model.document(), self.final or self.watched
        own: dict[str, list[Block]] = {
            "estimate": list(self._score_blocks()),
            "edits": list(self._edit_blocks()),
            "settings": ["This script splits the rows, fits and edits:", Listing(self.script)],
        }
        sections = [replace(x, blocks=own.get(x.name, x.blocks)) for x in document.sections]
        tiles = [
            Tile(f"{each.metric}, {name}", self._text(each.value), self._interval(each))
            for name, each in (("test rows", self.final), ("watched rows", self.watched))
            if each is not None
        ]
        tiles.append(
            Tile("Test set opened", f"{self.openings:,}", "time" + "s" * (self.openings != 1))
        )
        rows = f"{shown.rows:,} {'test' if self.final else 'watched'} rows"
        verdict = [
            f"{shown.metric} {self._text(shown.value)} on {rows}.",
            " ".join(
                [*dict.fromkeys(x.verdict for x in shown.rivals), openings_text(self.openings)]
            ),
            *shown.cautions,
        ]
        if self.final is None:
            verdict.append("This model has had no final test. " + _WATCHED)
        return replace(document, sections=sections, verdict=verdict, tiles=tiles, caveat=())

    def to_dict(self) -> dict[str, Any]:
        scores = {"watched": asdict(self.watched), "final": self.final and asdict(self.final)}
        return (
            self.model.to_dict() | scores | {"split": asdict(self.split), "openings": self.openings}
        )

    def _text(self, value: float | None, sign: bool = False) -> str:
        metric = next(x for x in METRICS.values() if x.heading == self.watched.metric)
        return "" if value is None else "+" * (sign and value > 0) + metric.text(value)

    def _interval(self, of: Any, sign: bool = False) -> str:
        return (
            "" if of.low is None else f"{self._text(of.low, sign)} to {self._text(of.high, sign)}"
        )

    def _score_blocks(self) -> Iterator[Block]:
        yield f"{self.split.text} {openings_text(self.openings)}"
        for title, scores in (
            ("On the test rows", self.final),
            ("On the watched rows", self.watched),
        ):
            if scores is None:
                continue
            rows: list[list[Cell]] = [
                ["This model", self._text(scores.value), "", self._interval(scores), ""]
            ]
            for x in scores.rivals:
                change = self._text(x.difference, True), self._interval(x, True)
                rows.append([x.name, self._text(x.value), *change, x.verdict])
            headings = ["Model", scores.metric, "This model's lead", "95% interval", "Verdict"]
            others = "; ".join(f"{name} {text}" for name, text in scores.others)
            yield Grid(title, headings, rows, f"This model: {others}.")
        yield Note("aside", _WATCHED)
        yield " ".join(f"{x.name}: {x.note}" for x in self.watched.rivals if x.note)

    def _edit_blocks(self) -> Iterator[Block]:
        rows: list[list[Cell]] = [
            [str(number), step.text, self._text(step.value)]
            for number, step in enumerate(self.steps, 1)
        ]
        if self.model.history:
            yield Grid("", ["Step", "What was done", f"Watched {self.watched.metric}"], rows)


_WATCHED = "The watched rows guided the edits, so their score may flatter the model."
