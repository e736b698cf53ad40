"""Results go to standard output; notes, warnings and progress to standard error."""

import json
import math
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn

from clearwood.errors import ClearwoodWarning
from clearwood.work import showing_progress

_QUIET_SECONDS = 0.5  # shorter work shows no progress


def say(text: str = "") -> None:
    print(_inert(text))


def tell(text: str) -> None:
    if not sys.stdout.closed:
        sys.stdout.flush()  # so that the two streams keep their order where they are joined
    print(_inert(text), file=sys.stderr)


def say_json(result: Any) -> None:
    print(json_text(result, indent=2))


def json_text(result: Any, indent: int | None = None) -> str:
    return json.dumps(_plain(result), indent=indent, default=str)


def say_table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> None:
    """Columns that are never wrapped or cut. ``align`` has ``<`` or ``>`` for each."""
    lines = [header, *rows]
    widths = [max(cell_len(line[at]) for line in lines) for at in range(len(header))]
    for line in [lines[0], ["-" * width for width in widths], *lines[1:]]:
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = zip(line, pads, align, strict=True)
        say("  ".join(text + pad if to == "<" else pad + text for text, pad, to in cells).rstrip())


@contextmanager
def reporting_warnings() -> Iterator[list[str]]:
    """Show each different warning once, with no source line, and keep them for reports."""
    shown: list[str] = []

    def show(message: Any, *_: Any, **__: Any) -> None:
        if str(message) not in shown:
            shown.append(str(message))
            tell(f"Warning: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", ClearwoodWarning)
        warnings.showwarning = show
        yield shown


@contextmanager
def reporting_progress() -> Iterator[None]:
    """A bar on a terminal; elsewhere, one line for each step that takes a while."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    started: dict[str, float] = {}
    tasks: dict[str, TaskID] = {}

    def display(label: str, done: float, total: float) -> None:
        waited = time.monotonic() - started.setdefault(label, time.monotonic())
        if done >= total:
            del started[label]
            if label in tasks:
                bar.remove_task(tasks.pop(label))
                stop()
        elif label in tasks:
            bar.update(tasks[label], completed=done)
        elif waited > _QUIET_SECONDS:
            tasks[label] = bar.add_task(label, total=total, completed=int(done))
            bar.start() if console.is_terminal else tell(f"{label}...")

    def stop() -> None:
        if bar.live.is_started:
            bar.stop()

    try:
        with showing_progress(display):
            yield
    finally:
        stop()


def _inert(text: str) -> str:
    """Spell out the control characters with which a user's text could steer the terminal."""
    if text.replace("\n", "").isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def _plain(value: Any) -> Any:
    """JSON has no NaN, so an undefined number is null."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
