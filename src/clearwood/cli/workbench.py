import logging
from pathlib import Path
from typing import Annotated

import typer

import clearwood
from clearwood.cli.options import Groups, TableFlags, Time
from clearwood.cli.parsing import arguments
from clearwood.cli.terminal import print_note


def workbench(
    reading: TableFlags,
    data: Annotated[
        Path | None,
        typer.Argument(help="A table. Without one, the page offers an upload.", show_default=False),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help='A saved model, or tree, card, additive, auto, "empty tree" or "empty card".',
        ),
    ] = None,
    positive: Annotated[
        str | None, typer.Option(metavar="CLASS", help="The class that you are looking for.")
    ] = None,
    groups: Groups = None,
    time: Time = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Fixes how the rows are split.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", help="The port; by default, a free one.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Build a tree or a card by hand, in the browser."""
    options = arguments(reading, positive=positive, groups=groups, time=time, seed=seed)
    logging.getLogger("clearwood").setLevel(logging.WARNING)  # the page shows the notes
    with clearwood.workbench(data, model=model, port=port, browser=browser, **options) as bench:
        print_note(
            "The workbench is at that address. Your work is saved as you go; Ctrl-C stops it."
        )
        bench.wait()
