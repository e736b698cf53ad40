from pathlib import Path
from typing import Annotated

import typer

import clearwood
from clearwood.cli.options import Data, Json, LearnerName, LearnFlags, Report, TableFlags
from clearwood.cli.parsing import arguments
from clearwood.cli.terminal import print_result
from clearwood.learners.names import DEFAULT


def alternatives(
    data: Data,
    reading: TableFlags,
    learning: LearnFlags,
    by: Annotated[str, typer.Option(metavar="COL", help="The groups. No alternative reads it.")],
    learner: LearnerName = DEFAULT,
    tolerance: Annotated[
        float, typer.Option(metavar="AUC", help="The AUC that an alternative may lose.")
    ] = 0.02,
    accept: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="The share of rows to accept, if not the original's."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the best here, if one is better.")
    ] = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Search for readable models that rank almost as well, with a smaller gap between groups."""
    flags = {"by": by, "tolerance": tolerance, "accept": accept, "output": output, "report": report}
    options = arguments(reading, learning, **flags)
    target = options.pop("target", None)
    print_result(clearwood.alternatives(learner, data, target, **options), as_json)
