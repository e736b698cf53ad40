from pathlib import Path
from typing import Annotated, Any

import typer

import clearwood
from clearwood.cli.options import (
    Cluster,
    Data,
    Groups,
    Json,
    LearnFlags,
    Report,
    TableFlags,
    Time,
)
from clearwood.cli.parsing import arguments
from clearwood.cli.terminal import print_json, print_note, print_text
from clearwood.errors import ClearwoodError
from clearwood.learners.names import DEFAULT, FACTORIES, MOST_ROWS_TO_FOLD

Output = Annotated[Path | None, typer.Option("--output", "-o", help="Save the model here.")]
OptionalLearner = Annotated[
    str | None,
    typer.Option(
        "--learner",
        "-l",
        metavar="NAME",
        help=f"One of {', '.join(FACTORIES)}. auto gives the best model that fits on a page.",
        show_default=f"{DEFAULT}, or cart on a cluster",
    ),
]
Estimate = Annotated[
    bool,
    typer.Option(
        rich_help_panel="Estimating",
        help=f"Cross-validate the learner; above {MOST_ROWS_TO_FOLD:,} rows, use a holdout.",
    ),
]
Method = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        rich_help_panel="Estimating",
        help="Estimate in another of evaluate's ways, such as optimism.",
    ),
]
Repeats = Annotated[
    int | None,
    typer.Option(metavar="N", rich_help_panel="Estimating", help="For --method; optimism has 200."),
]
_COPYING = "Copying another model"
Teacher = Annotated[
    str | None,
    typer.Option(
        metavar="COL",
        rich_help_panel=_COPYING,
        help="Learn this column of scores, or a saved model's risks, in place of the outcome.",
    ),
]
Scale = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", rich_help_panel=_COPYING, help="What it is: risk, percent or points."
    ),
]
Direction = Annotated[
    str | None,
    typer.Option(
        metavar="WAY",
        rich_help_panel=_COPYING,
        help="rising, if a higher score is a higher risk, or else falling.",
    ),
]


def fit(
    data: Data,
    reading: TableFlags,
    learning: LearnFlags,
    learner: OptionalLearner = None,
    teacher: Teacher = None,
    scale: Scale = None,
    direction: Direction = None,
    output: Output = None,
    estimate: Estimate = True,
    method: Method = None,
    repeats: Repeats = None,
    groups: Groups = None,
    time: Time = None,
    report: Report = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Learn a model from a table, and print it with an estimate of how good it is."""
    shown = ""

    def show(model: "clearwood.Model") -> None:
        nonlocal shown
        print_note("")
        print_text(shown := model.describe())

    flags: dict[str, Any] = {
        "learner": learner,
        "estimate": estimate,
        "groups": groups,
        "time": time,
    }
    flags |= {"method": method, "repeats": repeats}
    if teacher is not None:
        flags |= {"teacher": teacher, "scale": scale, "direction": direction}
    elif scale or direction:
        raise ClearwoodError("--scale and --direction say how --teacher is read. Give it too.")
    options = arguments(reading, learning, output=output, report=report, cluster=cluster, **flags)
    target = options.pop("target", None)
    result = clearwood.fit(data, target, on_model=None if as_json else show, **options)
    if as_json:
        print_json(result.to_dict())
    elif rest := str(result).removeprefix(shown):
        print_text(rest.removeprefix("\n"))
