from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clearwood.cli.options import Json, ModelFile
from clearwood.cli.terminal import say, say_json
from clearwood.errors import ClearwoodError, warn

if TYPE_CHECKING:
    from clearwood.models.model import Model
    from clearwood.models.rule_set import RuleSet


def show(
    model: ModelFile,
    rules: Annotated[
        bool, typer.Option("--rules", help="Print a tree as IF-THEN rules, one for each leaf.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Print a saved model."""
    from clearwood.models.file import load
    from clearwood.models.structure import structure
    from clearwood.models.tree import Tree

    loaded = load(model)
    facts, shown = model_facts(loaded), loaded
    if rules:
        shown = _as_rules(loaded)
        facts["description"] = shown.describe()
        facts["rules"] = shown.rules.to_frame().reset_index().to_dict("records")
    text = facts["description"]
    if isinstance(shown, Tree):
        found = structure(shown)
        facts["structure"] = asdict(found)
        text += f"\n\n{found}" if found.tests else ""
    if as_json:
        say_json(facts)
    else:
        say(text)


def _as_rules(model: "Model") -> "RuleSet":
    from clearwood.models.leaf_rules import BLENDING, leaf_rules
    from clearwood.models.rule_set import RuleSet
    from clearwood.models.tree import Tree

    if isinstance(model, RuleSet):
        return model
    if not isinstance(model, Tree):
        raise ClearwoodError(
            f"--rules is for one tree or a rule set, but this is: {model.summary}. Leave --rules "
            "out, or fit rules with --learner tree-rules or --learner ripper."
        )
    if model.blends and model.nodes["gaps"].any():
        warn(BLENDING)
    return leaf_rules(model)


def model_facts(model: "Model") -> dict[str, Any]:
    schema = model.schema
    return {
        "kind": model.kind,
        "target": schema.target,
        "classes": schema.classes,
        "columns": {column.name: column.kind for column in schema.columns},
        "left_out": [name for _, name in schema.left_out],
        "size": model.size,
        "description": model.describe(),
    }
