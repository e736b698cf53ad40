"""From a learner's name and the learning options to a learner."""

import ast
from typing import Any

from clearwood.cli.options import LearnOptions
from clearwood.data.schema import Schema
from clearwood.errors import ClearwoodError
from clearwood.learners.catalog import build, settings_of
from clearwood.learners.learner import Learner, weighted

_WORDS = {"none": None, "true": True, "false": False}


def learner_for(name: str, options: LearnOptions, schema: Schema) -> Learner:
    settings = given_settings(options)
    class_weight, known = settings.pop("class_weight", None), settings_of(name)
    if options.max_leaves is not None:
        if "max_leaf_nodes" not in known:
            raise ClearwoodError(f"--max-leaves is for trees; the learner {name!r} has no leaves.")
        settings["max_leaf_nodes"] = options.max_leaves
    if "n_jobs" in known:
        settings.setdefault("n_jobs", options.jobs)
    return weighted(build(name, settings), class_weight, given_costs(options, schema))


def given_settings(options: LearnOptions) -> dict[str, Any]:
    settings = {}
    for text in options.settings or ():
        key, equals, value = text.partition("=")
        if not equals:
            raise ClearwoodError(f"--set {text!r} must look like max_depth=4.")
        settings[key.strip().replace(".", "__").replace("-", "_")] = _literal(value.strip())
    return settings


def given_costs(options: LearnOptions, schema: Schema) -> dict[str, dict[str, float]] | None:
    """``--cost`` as ``{actual: {predicted: cost}}``. A later one overrides an earlier."""
    classes = [str(label) for label in schema.classes]
    costs: dict[str, dict[str, float]] = {}
    for text in options.cost or ():
        subject, _, amount = text.rpartition("=")
        cost = _literal(amount.strip())
        if not subject or not isinstance(cost, int | float):
            raise ClearwoodError(f"--cost {text!r} must look like {classes[0]}=5.")
        # A class may have a colon in its own name, so try every colon.
        pairs = [(subject[:at], subject[at + 1 :]) for at, c in enumerate(subject) if c == ":"]
        pairs = [pair for pair in pairs if pair[0] in classes and subject not in classes]
        actual = pairs[0][0] if pairs else classes[schema.class_code(subject, "--cost")]
        if cost < 0 and not pairs:
            raise ClearwoodError(
                f"--cost {text!r} is negative. Give a benefit as ACTUAL:PREDICTED=N."
            )
        wrong = [pairs[0][1]] if pairs else [label for label in classes if label != actual]
        costs.setdefault(actual, {}).update(dict.fromkeys(wrong, cost))
    return costs or None


def _literal(text: str) -> Any:
    try:
        return _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text
