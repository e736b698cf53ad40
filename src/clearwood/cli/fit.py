from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clearwood.cli.estimating import EstimateOptions, Groups, Study
from clearwood.cli.options import Cluster, Data, Json, LearnOptions, Report, TableOptions
from clearwood.cli.terminal import say, say_json, tell
from clearwood.errors import ClearwoodError, warn
from clearwood.learners.names import DEFAULT, FACTORIES

if TYPE_CHECKING:
    from clearwood.evaluation import Evaluation

_MOST_ROWS_TO_FOLD = 10_000  # beyond this a holdout is accurate to about a point and a half

Output = Annotated[Path | None, typer.Option("--output", "-o", help="Save the model here.")]
OptionalLearner = Annotated[
    str | None,
    typer.Option(
        "--learner",
        "-l",
        metavar="NAME",
        help=f"One of {', '.join(FACTORIES)}.",
        show_default=f"{DEFAULT}, or cart on a cluster",
    ),
]
Estimate = Annotated[
    bool,
    typer.Option(
        rich_help_panel="Estimating",
        help=f"Cross-validate the learner; above {_MOST_ROWS_TO_FOLD:,} rows, use a holdout.",
    ),
]


def fit(
    data: Data,
    reading: TableOptions,
    learning: LearnOptions,
    learner: OptionalLearner = None,
    output: Output = None,
    estimate: Estimate = True,
    groups: Groups = None,
    report: Report = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Learn a model from a table, and print it with an estimate of how good it is."""
    from clearwood.cli.cluster import connect, fitted
    from clearwood.cli.facts import evaluation_facts
    from clearwood.cli.loading import refuse_overwriting
    from clearwood.cli.recipe import rare_class_hint
    from clearwood.cli.results import say_estimate, wrapped
    from clearwood.cli.show import model_facts
    from clearwood.data.sample import Sample
    from clearwood.models.file import save

    refuse_overwriting(output, data)
    refuse_overwriting(report, data, output)
    with connect(cluster, learning.jobs) as client:
        study, learner, model = fitted(client, data, reading, learning, learner, groups)
        if output:  # before the estimate, which takes longer and may be interrupted
            save(model, output)
        if not as_json:
            tell("")
            say(model.describe())
        evaluation = _estimated(study, learner, groups, client) if estimate else None
    if as_json:
        estimated = evaluation and evaluation_facts(evaluation)
        say_json({"learner": learner, **model_facts(model), "estimate": estimated})
    elif evaluation:
        say_estimate(evaluation)
    if hint := rare_class_hint(Sample.of(study.loaded.table), learning):
        tell(f"\n{wrapped(hint)}")
    if output:
        tell(f"\nSaved to {output}.")
    study.write_report(model, report, evaluation=evaluation)


def _estimated(study: Study, learner: str, groups: str | None, client: Any) -> "Evaluation | None":
    method = "cv" if client is None and len(study.loaded.table) <= _MOST_ROWS_TO_FOLD else "holdout"
    try:
        trial = study.trial(
            EstimateOptions(method=method, groups=groups), client, {"learner": learner}
        )
        return trial.evaluate(learner, study.entrant(learner))
    except ClearwoodError as error:
        warn(f"The model has no estimate. {error}")
        return None
