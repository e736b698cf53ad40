from typing import Annotated

import typer

import clearwood
from clearwood.cli.options import Json, ModelFile, Report
from clearwood.cli.terminal import print_result


def show(
    model: ModelFile,
    rules: Annotated[
        bool, typer.Option("--rules", help="Print a tree as IF-THEN rules, one for each leaf.")
    ] = False,
    nodes: Annotated[
        bool, typer.Option("--nodes", help="Number a tree's nodes, as edit and --segment do.")
    ] = False,
    lines: Annotated[
        bool, typer.Option("--lines", help="Number a scorecard's lines, as edit does.")
    ] = False,
    odds_ratios: Annotated[
        bool, typer.Option("--odds-ratios", help="Add a scorecard's odds ratios and intervals.")
    ] = False,
    script: Annotated[
        bool, typer.Option("--script", help="Print Python that fits and edits the model again.")
    ] = False,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Print a saved model."""
    flags = {"rules": rules, "nodes": nodes, "lines": lines, "odds_ratios": odds_ratios}
    shown = clearwood.show(model, script=script, report=report, **flags)
    print_result(shown, as_json, gap=False)
