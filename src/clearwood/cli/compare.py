from dataclasses import replace
from typing import Annotated

import typer

from clearwood.cli.estimating import EstimateOptions, Study
from clearwood.cli.options import Cluster, Data, Json, LearnOptions, Report, TableOptions
from clearwood.cli.terminal import say_json
from clearwood.learners.names import FACTORIES

USUAL = "compact,cart,c45,tree-rules,foil,ripper,bayes,forest"

Learners = Annotated[
    str,
    typer.Option(
        "--learners",
        "-l",
        metavar="A,B,...",
        show_default=False,
        help=f"By default {USUAL.replace(',', ', ')}. The others are "
        f"{', '.join(name for name in FACTORIES if name not in USUAL.split(','))}. "
        "A name may carry settings of its own, as in c45,c45:confidence=0.1.",
    ),
]
Significance = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        rich_help_panel="Estimating",
        help="corrected (the default), paired or 5x2cv; on one test set mcnemar, delong or rows.",
    ),
]
Alpha = Annotated[
    float,
    typer.Option(metavar="P", rich_help_panel="Estimating", help="The level of the tests."),
]


def compare(
    data: Data,
    reading: TableOptions,
    learning: LearnOptions,
    how: EstimateOptions,
    learners: Learners = USUAL,
    significance: Significance = None,
    alpha: Alpha = 0.05,
    report: Report = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Rank learners on the same folds, and say which differences are real."""
    from clearwood.cli.cluster import connect
    from clearwood.cli.facts import comparison_facts
    from clearwood.cli.lineup import lineup
    from clearwood.cli.loading import refuse_overwriting
    from clearwood.cli.results import say_comparison
    from clearwood.evaluation.comparison import run_comparison
    from clearwood.evaluation.plan import for_comparing

    refuse_overwriting(report, data, how.test)
    entries = lineup(learners, learning)
    study = Study.read(data, reading, learning, how)
    how = replace(
        how, **for_comparing(how.method, significance, len(study.loaded.table), vars(how))
    )
    entrants = {entry: study.entrant(*recipe) for entry, recipe in entries.items()}
    with connect(cluster, learning.jobs) as client:
        trial = study.trial(how, client, {"learners": list(entrants)})
        comparison = run_comparison(trial, entrants, significance, alpha)
    say_json(comparison_facts(comparison)) if as_json else say_comparison(comparison)
    study.write_report(comparison, report)
