"""From a learner's name and the learning options to a learner."""

import ast
import shlex
from typing import Any

from clearwood.cli.options import LearnOptions
from clearwood.data.sample import Sample
from clearwood.data.schema import Schema
from clearwood.errors import ClearwoodError, suggestion
from clearwood.learners.catalog import build, settings_of
from clearwood.learners.imbalance.resampling import METHODS, Resampled
from clearwood.learners.imbalance.threshold import METRICS, Thresholded, rarest_class
from clearwood.learners.learner import Learner, weighted
from clearwood.learners.settings import check_choice, check_number
from clearwood.models.text import name_text, percent_text
from clearwood.work import thread_count

_RARE = 0.25  # of the commonest class
_WORDS = {"none": None, "true": True, "false": False}


def learner_for(name: str, options: LearnOptions, schema: Schema) -> Learner:
    settings = given_settings(options)
    class_weight, known = settings.pop("class_weight", None), settings_of(name)
    if options.max_leaves is not None:
        if not known.keys() & {"max_leaf_nodes", "estimator"}:
            raise ClearwoodError(f"--max-leaves is for trees; the learner {name!r} has no leaves.")
        key = "estimator__" * ("estimator" in known) + "max_leaf_nodes"
        if settings.setdefault(key, options.max_leaves) != options.max_leaves:
            raise ClearwoodError("--max-leaves and --set max_leaf_nodes differ. Give only one.")
    thread_count(options.jobs)
    if "n_jobs" in known:
        settings.setdefault("n_jobs", options.jobs)
    if options.positive is not None:
        schema.class_code(options.positive, "--positive")
    learner = weighted(build(name, settings), class_weight, None)
    if options.balance is not None:
        check_choice("--balance", options.balance, METHODS)
        learner = Resampled(learner, options.balance)
    if options.threshold is not None:
        learner = Thresholded(learner, options.positive, _threshold(options.threshold))
    return weighted(learner, None, given_costs(options, schema))


def rare_class_hint(sample: Sample, options: LearnOptions) -> str | None:
    """What to try, where a class is rare and the options do nothing about it."""
    settings, totals, rarest = given_settings(options), sample.class_totals, rarest_class(sample)
    remedies = [options.balance, options.threshold, options.cost]
    remedies += [settings.get("balanced"), settings.get("class_weight")]
    if any(remedies) or totals[rarest] > _RARE * totals.max():
        return None
    label = name_text(sample.table.schema.classes[rarest])
    return (
        f"The class {label} is only {percent_text(totals[rarest] / totals.sum())} of the rows, so "
        "a model can be accurate and still miss it. To find more of it, say what a miss costs "
        f"(--cost {shlex.quote(f'{label}=5')}), or try --threshold f1 or --balance smote."
    )


def _threshold(text: str) -> float | str:
    try:
        number = float(text)
    except ValueError:
        metric = text.lower().replace("-", "_")
        if metric not in METRICS:
            raise ClearwoodError(
                f"--threshold {text!r} is neither a probability, such as 0.2, nor a metric. "
                + suggestion(metric, METRICS)
            ) from None
        return metric
    check_number("--threshold", number, 0, 1)
    return number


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
    except (ValueError, SyntaxError, TypeError):
        return text
