"""Arguments and options that several commands take."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from clearwood.learners.names import FACTORIES

_reading = partial(typer.Option, rich_help_panel="Reading the table", show_default=False)
_learning = partial(typer.Option, rich_help_panel="Learning")
_estimating = partial(typer.Option, rich_help_panel="Estimating", show_default=False)

Data = Annotated[
    Path,
    typer.Argument(
        help="A CSV, Parquet, Excel, SAS, SPSS, Stata or ARFF file; - for standard input.",
        show_default=False,
    ),
]
ModelFile = Annotated[Path, typer.Argument(help="A model saved by fit -o.", show_default=False)]
LearnerName = Annotated[
    str, typer.Option("--learner", "-l", metavar="NAME", help=f"One of {', '.join(FACTORIES)}.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Report = Annotated[
    Path | None,
    typer.Option(
        "--report", metavar="FILE.html", help="Also write a report: HTML, or an .xlsx workbook."
    ),
]
Cluster = Annotated[
    str | None, typer.Option("--cluster", metavar="local|ADDRESS", help="Work on a Dask cluster.")
]
Groups = Annotated[
    str | None,
    _estimating(
        metavar="COL", help="Rows that share this value, such as a patient, stay together."
    ),
]
Time = Annotated[
    str | None,
    _estimating(
        metavar="COL", help="Train on rows that are earlier by this, and test on later ones."
    ),
]
Several = list[str] | None


@dataclass(frozen=True, kw_only=True)
class FileFlags:
    ignore: Annotated[Several, _reading(metavar="COL,...", help="Columns to leave out.")] = None
    categorical: Annotated[
        Several, _reading(metavar="COL,...", help="Columns whose values are only names.")
    ] = None
    text: Annotated[
        Several,
        _reading(metavar="COL,...", help="The columns of free text. By default they are found."),
    ] = None
    ordinal: Annotated[
        Several,
        _reading(
            metavar="COL=LOW,...,HIGH",
            help='The levels of a column, in order. Write "1,000" or "x=y" in double quotes.',
        ),
    ] = None
    missing: Annotated[
        Several,
        _reading(
            metavar="[COL=]TEXT", help="One more spelling of a missing value, or one for COL."
        ),
    ] = None
    encoding: Annotated[str | None, _reading(metavar="NAME", help="Such as cp1250.")] = None
    delimiter: Annotated[str | None, _reading(metavar="CHAR", help="Such as ; or tab.")] = None
    decimal: Annotated[str | None, _reading(metavar=".|,", help="The decimal mark.")] = None
    dates: Annotated[
        str | None, _reading(metavar="ORDER", help="day-first, month-first or a strptime format.")
    ] = None
    skip: Annotated[int | None, _reading(metavar="N", help="Lines above the header.")] = None
    sheet: Annotated[str | None, _reading(metavar="NAME", help="A workbook's sheet.")] = None
    silence: Annotated[
        Several,
        _reading(metavar="CHECK[:COL]", help="Drop a finding that you have looked into."),
    ] = None


@dataclass(frozen=True, kw_only=True)
class TableFlags(FileFlags):
    target: Annotated[
        str | None, typer.Option("--target", "-t", metavar="COL", help="The column to predict.")
    ] = None
    weight: Annotated[
        str | None,
        _reading(metavar="COL", help="The column of each row's count or sampling weight."),
    ] = None
    weight_kind: Annotated[
        str | None,
        _reading(metavar="KIND", help="counts or sampling; by default, judged from the table."),
    ] = None


@dataclass(frozen=True, kw_only=True)
class LearnFlags:
    settings: Annotated[
        Several,
        _learning(
            "--set",
            metavar="KEY=VALUE",
            help="A setting of the learner: max_depth=4, or for one column bins.age=25,40.",
        ),
    ] = None
    max_leaves: Annotated[
        int | None, _learning(metavar="N", min=1, help="The most leaves in a tree.")
    ] = None
    min_leaf: Annotated[
        float | None,
        _learning(metavar="N", help="The fewest rows in a leaf or, below 1, their share of all."),
    ] = None
    rising: Annotated[
        Several,
        _learning(metavar="COL,...", help="The positive class's risk may only rise with these."),
    ] = None
    falling: Annotated[
        Several, _learning(metavar="COL,...", help="And it may only fall as these grow.")
    ] = None
    unknown: Annotated[
        str | None,
        _learning(
            metavar="average|riskiest|refuse",
            help="What a new level gets, or a blank in a column that had none.",
            show_default="average",
        ),
    ] = None
    monotone: Annotated[
        str | None,
        _learning(metavar="auto", help="Hold every other ordered column to its own direction."),
    ] = None
    cost: Annotated[
        Several,
        _learning(
            metavar="CLASS=N",
            help="What getting a row of this class wrong costs, where other mistakes cost 1. "
            "ACTUAL:PREDICTED=N prices one outcome.",
        ),
    ] = None
    positive: Annotated[
        str | None, _learning(metavar="CLASS", help="The class that you are looking for.")
    ] = None
    balance: Annotated[
        str | None, _learning(metavar="over|under|smote", help="Resample the training rows.")
    ] = None
    threshold: Annotated[
        str | None,
        _learning(
            metavar="P|METRIC|TARGET",
            help="Predict the positive class from this probability, or tune that for a metric, "
            'or for a target such as "recall>=0.9", "specificity>=0.95", "precision>=0.5" or '
            '"flagged<=0.2".',
        ),
    ] = None
    seed: Annotated[int, _learning(metavar="N", min=0, help="Fixes every random choice.")] = 0
    jobs: Annotated[int, _learning(metavar="N", help="Threads; -1 uses every core.")] = -1


@dataclass(frozen=True, kw_only=True)
class EstimateFlags:
    method: Annotated[
        str,
        _estimating(
            metavar="NAME", help="cv (the default), holdout, subsampling, loo, bootstrap, optimism."
        ),
    ] = "cv"
    folds: Annotated[int | None, _estimating(metavar="N", help="For cv; 10, or 5 with --time.")] = (
        None
    )
    repeats: Annotated[
        int | None,
        _estimating(
            metavar="N",
            help="For cv (1; compare makes 3 on a small table, unless --folds is given), "
            "subsampling (10), bootstrap (100) and optimism (200).",
        ),
    ] = None
    test_size: Annotated[
        float | None, _estimating(metavar="SHARE", help="For holdout and subsampling; a third.")
    ] = None
    groups: Groups = None
    time: Time = None
    test: Annotated[
        Path | None, _estimating(metavar="FILE", help="Train on DATA and test on this file.")
    ] = None
    metric: Annotated[
        str | None,
        _estimating(
            metavar="NAME",
            help="What decides, such as auc, log_loss or f1. By default cost with --cost, "
            "balanced_accuracy with --balance, and otherwise accuracy.",
        ),
    ] = None
    beta: Annotated[float | None, _estimating(metavar="B", help="Also report F-beta.")] = None
