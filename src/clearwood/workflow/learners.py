"""From a learner's name or an estimator, and the options for learning, to what is fitted."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from clearwood.data.schema import Kind, Schema
from clearwood.errors import ClearwoodError, in_spelling, suggestion
from clearwood.evaluation.budgets import LEAVES, budget_of
from clearwood.evaluation.candidates import Candidate, as_candidate
from clearwood.io.options import names_meant
from clearwood.learners.catalog import build, settings_of
from clearwood.learners.imbalance.policy import Policy
from clearwood.learners.imbalance.resampling import METHODS, Resampled
from clearwood.learners.imbalance.threshold import METRICS, Thresholded
from clearwood.learners.learner import Learner, weighted
from clearwood.learners.names import ESTIMATORS, UNSEEDED
from clearwood.learners.settings import check_choice, check_number
from clearwood.models.history import FitRecord
from clearwood.parallel import thread_count
from clearwood.workflow.options import LearnOptions, TableOptions, flag
from clearwood.workflow.remarks import note

_CONSTRAINED = "compact, scorecard or additive"


def make_candidate(learner: Any, options: LearnOptions, schema: Schema) -> Candidate:
    """A name builds its learner directly, which spares the command line scikit-learn."""
    settings = _settings(learner, options, schema)
    if isinstance(learner, str):
        class_weight = settings.pop("class_weight", None)
        candidate = Candidate(
            name=learner,
            learner=weighted(build(learner, settings), class_weight, None),
            positive=settings.get(_key_of("positive", learner, options)),
            budget=budget_of(settings_of(learner)),
        )
    else:
        candidate = as_candidate(_with_settings(learner, settings))
    positive = candidate.positive if options.positive is None else options.positive
    costs, inner = cost_table(options.costs, schema), candidate.learner
    if options.balance is not None:
        check_choice(flag("balance"), options.balance, METHODS)
        inner = Resampled(inner, options.balance)
    if options.threshold is not None:
        check_threshold(options.threshold)
        inner = Thresholded(inner, positive, options.threshold)

    def with_limit(limit: int) -> Learner:
        assert candidate.budget is not None
        settings = {**options.settings, candidate.budget.setting: limit}
        limited = replace(options, settings=settings, max_leaves=None)
        return make_candidate(learner, limited, schema).learner

    return replace(
        candidate,
        learner=weighted(inner, None, costs or candidate.costs),
        random_state=candidate.random_state if options.random_state is None else options.seed,
        costs=costs or candidate.costs,
        positive=positive,
        has_threshold=candidate.has_threshold or options.threshold is not None,
        with_limit=with_limit if candidate.budget else None,
    )


def fit_record(
    learner: Any, options: LearnOptions, reading: TableOptions, schema: Schema
) -> FitRecord | None:
    """The estimator that the options stand for, if Clearwood has one."""
    settings = _settings(learner, options, schema)
    defaults: dict[str, Any] = {"random_state": 0, "weight_kind": "auto"}
    if hasattr(learner, "_learner"):
        record = FitRecord.of(_with_settings(learner, settings))
    elif isinstance(learner, str) and learner in ESTIMATORS:
        record = FitRecord.of_settings(ESTIMATORS[learner], settings, settings_of(learner))
    else:
        return None
    if options.balance is not None:
        settings = {"estimator": record, "method": options.balance}
        record = FitRecord.of_settings(
            "ResampledClassifier", settings, {"method": Resampled.method}
        )
    if options.threshold is not None:
        settings = {
            "estimator": record,
            "positive": options.positive,
            "threshold": options.threshold,
        }
        record = FitRecord.of_settings("ThresholdClassifier", settings, {})
    nominal = names_meant(reading.categorical, schema.names)
    shared = {
        "categorical_features": [name for name in nominal if name in schema.names],
        "ordinal_features": {k: v for k, v in reading.ordinal.items() if k in schema.names},
        "weight_kind": reading.weight_kind,
        "costs": cost_table(options.costs, schema),
        "random_state": record.estimator not in UNSEEDED and options.random_state,
    }
    given = {name: value for name, value in shared.items() if value}
    if reading.text is not None:
        given["text_features"] = list(schema.text_columns)
    added = FitRecord.of_settings(record.estimator, given, defaults).settings
    return replace(record, settings=dict(sorted({**record.settings, **added}.items())))


def check_threshold(given: Any) -> None:
    name = flag("threshold")
    if not isinstance(given, str):
        check_number(name, given, 0, 1)
    elif not Policy.parse(given, name) and given not in METRICS:
        raise ClearwoodError(
            f"{name} {given!r} is neither a probability, such as 0.2, nor a metric, nor a "
            f"target, such as 'recall>=0.9'. {suggestion(given, METRICS)}"
        )


def cost_table(costs: Mapping[Any, Any] | None, schema: Schema) -> dict[str, Any] | None:
    """As ``{actual: {predicted: cost}}``. A key is a class, or ``"actual:predicted"``."""
    classes, name = [str(label) for label in schema.classes], in_spelling("costs", "--cost")
    table: dict[str, dict[Any, Any]] = {}
    for given, cost in (costs or {}).items():
        # A class may have a colon in its own name, so try every colon.
        key = str(given)
        pairs = [(key[:at], key[at + 1 :]) for at, sign in enumerate(key) if sign == ":"]
        pairs = [pair for pair in pairs if pair[0] in classes and key not in classes]
        actual = pairs[0][0] if pairs else classes[schema.class_code(given, name)]
        if not isinstance(cost, Mapping):
            if not pairs and isinstance(cost, int | float) and cost < 0:
                benefit = in_spelling("{actual: {predicted: N}}", "ACTUAL:PREDICTED=N")
                raise ClearwoodError(
                    f"{name} {f'{key}={cost}'!r} is negative. Give a benefit as {benefit}."
                )
            wrong = [pairs[0][1]] if pairs else [label for label in classes if label != actual]
            cost = dict.fromkeys(wrong, cost)
        table.setdefault(actual, {}).update(cost)
    return table or None


def shared_out(
    entries: Mapping[str, tuple[Any, Mapping[str, Any]]], options: LearnOptions
) -> dict[str, LearnOptions]:
    """For each learner and its own settings, those of the options that it can take."""
    known = {entry: {*_known(learner), "class_weight"} for entry, (learner, _) in entries.items()}

    def receivers(name: str, able: list[str], refusal: str) -> list[str]:
        if not able:
            raise ClearwoodError(refusal)
        if len(able) < len(entries):
            note(f"{name} applies to {', '.join(able)}.")
        return able

    settings = {entry: dict(own) for entry, (_, own) in entries.items()}
    for key, value in options.settings.items():
        outer = key.partition("__")[0]
        hint = suggestion(outer, sorted(set().union(*known.values())))
        able = [entry for entry in entries if outer in known[entry]]
        refusal = f"None of the learners has a setting {outer!r}. {hint}"
        for entry in receivers(f"{flag('set')} {key}={value}", able, refusal):
            mine = settings[entry].get(key, value)
            by_column = isinstance(value, dict) and isinstance(mine, dict)
            settings[entry][key] = value | mine if by_column else mine
    own = {entry: replace(options, settings=settings[entry]) for entry in entries}

    trees = [
        entry
        for entry in entries
        if budget_of(known[entry]) is LEAVES or "max_size" in known[entry]
    ]
    leafy = [entry for entry in entries if known[entry] & {"min_samples_leaf", "estimator"}]
    constrained = [e for e, (learner, _) in entries.items() if _key_of("monotone", learner, own[e])]
    if options.max_leaves is not None:
        name = flag("max_leaves")
        receivers(name, trees, f"{name} is for single trees, and none is among the learners.")
    if name := _monotone_flag(options):
        receivers(
            name, constrained, f"None of the learners can keep to {name}. Add {_CONSTRAINED}."
        )
    if options.min_leaf is not None:
        name = flag("min_leaf")
        receivers(name, leafy, f"{name} is for trees, and none is among the learners.")

    for entry in entries:
        if entry not in trees or settings[entry].keys() & {"max_leaf_nodes", "max_size"}:
            own[entry] = replace(own[entry], max_leaves=None)
        if entry not in leafy or any(key.endswith("min_samples_leaf") for key in settings[entry]):
            own[entry] = replace(own[entry], min_leaf=None)
        if "unknown" not in known[entry]:
            own[entry] = replace(own[entry], unknown=None)
        if entry not in constrained:
            own[entry] = replace(own[entry], rising=(), falling=(), monotone=None)
    return own


def learner_name(learner: Any) -> str:
    return learner if isinstance(learner, str) else type(learner).__name__


def _settings(learner: Any, options: LearnOptions, schema: Schema) -> dict[str, Any]:
    """The learner's own settings, with those that the other options stand for."""
    settings, known, name = dict(options.settings), _known(learner), learner_name(learner)

    def settle(option: str, key: str, value: Any) -> None:
        if settings.setdefault(key, value) != value:
            setting = key.rpartition("__")[2]
            raise ClearwoodError(
                f"{flag(option)} and {flag('set')} {setting} differ. Give only one."
            )

    for option, setting, value in _leaf_limits(options, known):
        if not known.keys() & {setting, "estimator"}:
            raise ClearwoodError(
                f"{flag(option)} is for trees; the learner {name!r} has no leaves."
            )
        settle(option, "estimator__" * ("estimator" in known) + setting, value)
    thread_count(options.n_jobs)
    if "n_jobs" in known and known["n_jobs"] is None:
        settings.setdefault("n_jobs", options.n_jobs)
    if options.positive is not None:
        code = schema.class_code(options.positive, flag("positive"))
        if key := _key_of("positive", learner, options):
            if key in settings:
                own = schema.class_code(settings[key], f"{flag('set')} positive")
                settings[key] = schema.classes[own]
            settle("positive", key, schema.classes[code])
    if given := _monotone_flag(options):
        if not (key := _key_of("monotone", learner, options)):
            raise ClearwoodError(
                f"The learner {name!r} cannot keep to {given}. "
                f"Use {flag('learner')} {_CONSTRAINED}."
            )
        if not isinstance(shapes := settings.get(key, {}), Mapping):
            raise ClearwoodError(
                f"Both {given} and {flag('set')} monotone are given. Give only one."
            )
        settings[key] = _directions(options, schema, shapes)
    if options.unknown is not None:
        if "unknown" not in known:
            raise ClearwoodError(
                f"The learner {name!r} keeps its textbook's rule for unknown values. "
                f"Leave {flag('unknown')} out, or use {flag('learner')} {_CONSTRAINED}."
            )
        settle("unknown", "unknown", options.unknown)
    return settings


def _known(learner: Any) -> dict[str, Any]:
    """Its settings, with the values that they have unless they are set."""
    if isinstance(learner, str):
        return settings_of(learner)
    if isinstance(learner, type) or not hasattr(learner, "get_params"):
        raise ClearwoodError(
            f"The learner cannot be {learner!r}. Give a name, such as 'cart', or an estimator, "
            "such as CARTClassifier()."
        )
    return dict(learner.get_params(deep=False))


def _with_settings(estimator: Any, settings: Mapping[str, Any]) -> Any:
    try:
        return deepcopy(estimator).set_params(**settings) if settings else estimator
    except (ValueError, AttributeError):
        raise ClearwoodError(
            f"{learner_name(estimator)} cannot take the settings {dict(settings)}. Check their "
            "names, or give them to the estimator that it holds."
        ) from None


def _leaf_limits(
    options: LearnOptions, known: Mapping[str, Any]
) -> Iterator[tuple[str, str, float]]:
    """The option, the setting and the value of each that is given."""
    if options.max_leaves is not None:
        yield (
            "max_leaves",
            "max_size" if "max_size" in known else "max_leaf_nodes",
            options.max_leaves,
        )
    if options.min_leaf is not None:
        check_number(flag("min_leaf"), options.min_leaf, 0, above=True)
        yield "min_leaf", "min_samples_leaf", float(options.min_leaf)


def _key_of(setting: str, learner: Any, options: LearnOptions) -> str:
    """Where a setting goes: to the learner or else to its member, if either has it."""
    if setting in (known := _known(learner)):
        return setting
    member = options.settings.get("estimator", known.get("estimator"))
    return f"estimator__{setting}" if member is not None and setting in _known(member) else ""


def _monotone_flag(options: LearnOptions) -> str:
    """The first that was given, if any was."""
    given = (name for name in ("rising", "falling") if getattr(options, name))
    name = next(given, "" if options.monotone is None else "monotone")
    return name and flag(name)


def _directions(
    options: LearnOptions, schema: Schema, shapes: Mapping[str, Any]
) -> dict[str, Any] | str:
    """``shapes`` are those of ``--set``, which alone can ask for a peak or a valley."""
    is_auto = options.monotone == "auto"
    if not (is_auto or isinstance(options.monotone, Mapping | None)):
        raise ClearwoodError(
            f"{flag('monotone')} cannot be {options.monotone!r}. Give {flag('monotone')} auto, or "
            f"name columns with {flag('rising')} and {flag('falling')}."
        )
    directions = {} if is_auto else dict(options.monotone or {})
    for direction in "rising", "falling":
        for column in names_meant(getattr(options, direction), schema.names):
            if column not in schema.names:
                raise ClearwoodError(
                    f"{flag(direction)}: {column!r} is not one of the columns that are learned "
                    f"from. {suggestion(column, schema.names)}"
                )
            if directions.setdefault(column, direction) != direction:
                raise ClearwoodError(
                    f"{column!r} is both {flag('rising')} and {flag('falling')}. Choose one."
                )
    for column, shape in shapes.items():
        if directions.setdefault(column, shape) != shape:
            raise ClearwoodError(
                f"{column!r} is both {directions[column]} and, by {flag('set')}, {shape}. "
                "Choose one."
            )
    if not is_auto:
        return directions
    ordered = [c.name for c in schema.columns if c.kind not in (Kind.NOMINAL, Kind.TEXT)]
    return dict.fromkeys(ordered, "auto") | directions if directions else "auto"
