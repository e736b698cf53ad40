from pathlib import Path
from typing import Annotated

import typer

from clearwood.cli.options import Data, Json, LearnerName, LearnOptions, TableOptions
from clearwood.cli.terminal import say, say_json, tell
from clearwood.learners.names import DEFAULT

Output = Annotated[Path | None, typer.Option("--output", "-o", help="Save the model here.")]


def fit(
    data: Data,
    reading: TableOptions,
    learning: LearnOptions,
    learner: LearnerName = DEFAULT,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Learn a model from a table, and print it."""
    from clearwood.cli.loading import load, refuse_overwriting
    from clearwood.cli.recipe import learner_for
    from clearwood.cli.show import model_facts
    from clearwood.data.sample import Sample
    from clearwood.learners.learner import generator, learn
    from clearwood.models.file import save

    refuse_overwriting(output, data)
    table = load(data, reading).table
    recipe = learner_for(learner, learning, table.schema)
    model = learn(recipe, Sample.of(table), generator(learning.seed))
    if output:
        save(model, output)
    if as_json:
        say_json({"learner": learner, **model_facts(model)})
    else:
        tell("")
        say(model.describe())
    if output:
        tell(f"\nSaved to {output}.")
