from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from clearwood.cli.estimating import EstimateOptions, Study
from clearwood.cli.options import (
    Cluster,
    Data,
    Json,
    LearnerName,
    LearnOptions,
    Report,
    TableOptions,
)
from clearwood.cli.terminal import say_json
from clearwood.errors import ClearwoodError
from clearwood.learners.names import DEFAULT

if TYPE_CHECKING:
    from clearwood.evaluation import Sizes
    from clearwood.evaluation.trial import Trial

BySize = Annotated[
    bool,
    typer.Option(
        "--sizes", help="Evaluate a tree at each leaf budget (up to --max-leaves), beside a forest."
    ),
]


def evaluate(
    data: Data,
    reading: TableOptions,
    learning: LearnOptions,
    how: EstimateOptions,
    learner: LearnerName = DEFAULT,
    sizes: BySize = False,
    report: Report = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Estimate how well a learner does on rows that it has not seen."""
    from clearwood.cli.cluster import connect, study_to_evaluate
    from clearwood.cli.facts import comparison_facts, evaluation_facts
    from clearwood.cli.loading import refuse_overwriting
    from clearwood.cli.results import say_comparison, say_evaluation

    refuse_overwriting(report, data, how.test)
    with connect(cluster, learning.jobs) as client:
        study = study_to_evaluate(None if sizes else client, data, reading, learning, how, learner)
        entrant = study.entrant(learner)
        trial = study.trial(how, client, {"learner": learner})
        if sizes:
            ranking = _by_size(study, trial, learner)
            say_json(comparison_facts(ranking)) if as_json else say_comparison(ranking, learner)
            study.write_report(ranking, report)
        else:
            result = trial.evaluate(learner, entrant)
            say_json(evaluation_facts(result)) if as_json else say_evaluation(result)
            study.write_report(result, report)


def _by_size(study: Study, trial: "Trial", learner: str) -> "Sizes":
    from clearwood.cli.lineup import has_leaf_budget, key_of
    from clearwood.evaluation.sizes import BUDGETS, FOREST, run_sizes

    if not has_leaf_budget(learner):
        raise ClearwoodError(f"--sizes is for single trees, such as {DEFAULT}, not {learner!r}.")
    learning, most = study.learning, study.learning.max_leaves
    shared = [text for text in learning.settings or () if key_of(text) == "class_weight"]
    forest = study.entrant(FOREST, replace(learning, settings=shared, max_leaves=None))
    return run_sizes(
        trial,
        lambda budget: study.entrant(learner, replace(learning, max_leaves=budget)),
        forest,
        None if most is None else [*(budget for budget in BUDGETS if budget < most), most],
    )
