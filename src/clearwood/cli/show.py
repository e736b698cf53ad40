from typing import TYPE_CHECKING, Any

from clearwood.cli.options import Json, ModelFile
from clearwood.cli.terminal import say, say_json

if TYPE_CHECKING:
    from clearwood.models.model import Model


def show(model: ModelFile, as_json: Json = False) -> None:
    """Print a saved model."""
    from clearwood.models.file import load

    loaded = load(model)
    if as_json:
        say_json(model_facts(loaded))
    else:
        say(loaded.describe())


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
