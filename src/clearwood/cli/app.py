"""The ``clearwood`` command. A command imports its work only when run, so ``--help`` is quick."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import clearwood
from clearwood.cli.command import command

_COMMANDS = (
    "inspect",
    "bins",
    "fit",
    "show",
    "edit",
    "strategy",
    "workbench",
    "predict",
    "evaluate",
    "compare",
    "validate",
    "alternatives",
    "explain",
    "steps",
    "export",
    "compile",
)
_OBJECTS_PER_COLLECTION = 1_000_000


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> Any:
        return _with_bare_switches(super().get_params(ctx))


class _Program(TyperGroup):
    def get_params(self, ctx: Any) -> Any:
        return _with_bare_switches(super().get_params(ctx))


def _with_bare_switches(parameters: Any) -> Any:
    """Typer would write <bool> beside a switch, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


app = typer.Typer(
    cls=_Program, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
for name in _COMMANDS:
    app.command(name, cls=_Command)(command(getattr(import_module(f"clearwood.cli.{name}"), name)))


def _version(asked: bool) -> None:
    if asked:
        print(f"clearwood {clearwood.__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Classifiers that people can read, with honest evidence of how good they are."""


def main() -> None:
    # Imports make many objects that live to the end. Searching them for garbage as they are made,
    # and once more at exit, would take a fifth of a short command's time.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    # Folds already fill the cores. BLAS's own threads then only spin, and slow mlp a hundredfold.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # and so do those of gradient-boosting
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:  # closed by the caller, who wants none of it
            setattr(sys, stream, open(os.devnull, "w"))  # noqa: PTH123, SIM115
    # A name that the terminal cannot show is spelled out rather than fatal.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    with _stopping_cleanly():
        app(prog_name="clearwood")


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """A signal to stop unwinds the work, which removes its drafts, and exits without a word."""
    received = []

    def stop(number: int, _: Any) -> None:
        received.append(number)
        raise KeyboardInterrupt

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP, and nohup asks that it be ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    try:
        yield
    finally:
        if received:  # whatever error a library has made of the interruption
            sys.exit(128 + received[0])
