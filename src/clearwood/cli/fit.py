from pathlib import Path
from typing import Annotated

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


def fit(
    data: Data,
    reading: TableFlags,
    learning: LearnFlags,
    learner: OptionalLearner = None,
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

    flags = {"learner": learner, "estimate": estimate, "groups": groups, "time": time}
    flags |= {"method": method, "repeats": repeats}
    options = arguments(reading, learning, output=output, report=report, cluster=cluster, **flags)
    target = options.pop("target", None)
    result = clearwood.fit(data, target, on_model=None if as_json else show, **options)
    if as_json:
        print_json(result.to_dict())
    elif rest := str(result).removeprefix(shown):
        print_text(rest.removeprefix("\n"))
