from pathlib import Path
from typing import Annotated

import typer

import clearwood
from clearwood.cli.options import Cluster, Data, FileFlags, ModelFile
from clearwood.cli.parsing import arguments

Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write here, not to the screen.")
]
Lines = Annotated[bool, typer.Option("--json", help="Write JSON, a row to an object, not CSV.")]
Verbatim = Annotated[
    bool, typer.Option("--verbatim", help="Put no ' before text that a spreadsheet would run.")
]
Segment = Annotated[
    bool, typer.Option("--segment", help="Add each row's leaf or rule, as show numbers it.")
]
Reasons = Annotated[
    int | None, typer.Option(metavar="N", help="Add each row's N main reasons for its risk.")
]
Contributions = Annotated[
    bool, typer.Option("--contributions", help="Add each column's Shapley value in the risk.")
]


def predict(
    model: ModelFile,
    data: Data,
    reading: FileFlags,
    output: Output = None,
    as_json: Lines = False,
    verbatim: Verbatim = False,
    segment: Segment = False,
    reasons: Reasons = None,
    contributions: Contributions = False,
    cluster: Cluster = None,
) -> None:
    """Score a table: its columns, then the prediction, probabilities, any points and tier."""
    flags = {"json": as_json, "verbatim": verbatim, "segment": segment, "reasons": reasons}
    flags["contributions"] = contributions
    options = arguments(reading, output=output or "-", cluster=cluster, **flags)
    clearwood.predict(model, data, **options)
