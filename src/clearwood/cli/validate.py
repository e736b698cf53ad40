from pathlib import Path
from typing import Annotated

import typer

import clearwood
from clearwood.cli.options import FileFlags, Json
from clearwood.cli.parsing import arguments
from clearwood.cli.terminal import print_result
from clearwood.errors import ClearwoodError


def _option(metavar: str, text: str, *flags: str) -> object:
    return typer.Option(*flags, metavar=metavar, help=text, show_default=False)


def _argument(text: str) -> object:
    return typer.Argument(help=text, show_default=False)


Text = str | None
File = Path | None


def validate(
    reading: FileFlags,
    model: Annotated[File, _argument("A model saved by fit -o. Leave it out with --score.")] = None,
    data: Annotated[
        File, _argument("The new rows: any file that fit reads; - for standard input.")
    ] = None,
    score: Annotated[Text, _option("COL", "Judge this column of risks or points.")] = None,
    target: Annotated[
        Text, _option("COL", "The outcome, if not named as in training.", "--target", "-t")
    ] = None,
    no_outcomes: Annotated[
        bool, typer.Option("--no-outcomes", help="The outcomes are not known: check stability.")
    ] = False,
    by: Annotated[Text, _option("COL", "Also give the metrics of each group.")] = None,
    time: Annotated[Text, _option("COL", "Also give the metrics of each period.")] = None,
    period: Annotated[Text, _option("NAME", "day, week, month, quarter or year.")] = None,
    reference: Annotated[File, _option("DATA", "Measure stability against these rows.")] = None,
    against: Annotated[Text, _option("MODEL|COL", "Compare with this, row by row.")] = None,
    threshold: Annotated[
        float | None, _option("N", "The cut-off: a risk, or a score in its own units.")
    ] = None,
    scale: Annotated[Text, _option("NAME", "What the score is: risk, percent or points.")] = None,
    direction: Annotated[
        Text, _option("WAY", "rising or falling: what the risk does as the score rises.")
    ] = None,
    bands: Annotated[int, typer.Option(metavar="N", min=1, help="The most bands of risk.")] = 10,
    positive: Annotated[Text, _option("CLASS", "The class whose risk is meant.")] = None,
    weight: Annotated[
        Text, _option("COL", "Each row's weight, if not named as in training.")
    ] = None,
    weight_kind: Annotated[
        Text, _option("KIND", "counts or sampling; by default, as in training.")
    ] = None,
    report: Annotated[File, _option("FILE.html|FILE.xlsx", "Also write a report.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Exit with 1 unless it passes.")] = False,
    as_json: Json = False,
) -> None:
    """Judge a saved model or a column of scores on new rows, and find where it fails."""
    files = [path for path in (model, data) if path is not None]
    if len(files) != (2 if score is None else 1):
        raise ClearwoodError(
            "Give a model and a table, as in: clearwood validate credit.model new.csv. Or give a "
            "table alone, and name its column of scores: --score risk --target outcome."
        )
    options = arguments(
        reading,
        no_outcomes=no_outcomes,
        by=by,
        time=time,
        period=period,
        reference=reference,
        against=against,
        threshold=threshold,
        scale=scale,
        direction=direction,
        bands=bands,
        positive=positive,
        weight=weight,
        weight_kind=weight_kind,
        report=report,
    )
    result = clearwood.validate(model if score is None else score, files[-1], target, **options)
    print_result(result, as_json)
    if check and not result.passed:
        raise typer.Exit(1)
