"""What ``fit`` notes in a model, for its script and its document."""

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

from clearwood.checks import Finding
from clearwood.io.options import names_meant
from clearwood.models.history import FitContext, recorded
from clearwood.models.model import Model
from clearwood.workflow.options import LearnOptions, TableOptions, is_path
from clearwood.workflow.training import TrainingData

_OF_FILES = ("encoding", "delimiter", "decimal", "dates", "skip", "sheet")


def fit_context(
    data: Any, learner: Any, learning: LearnOptions, reading: TableOptions, training: TrainingData
) -> FitContext:
    """The options hold nothing of a column that was not learned from."""
    names, usual = training.schema.input_names, LearnOptions()
    options = {"learner": learner}
    for name in (each.name for each in fields(LearnOptions) if each.name != "n_jobs"):
        if recorded(value := getattr(learning, name)) != recorded(getattr(usual, name)):
            options["set" if name == "settings" else name] = value
    declared = {
        "categorical": [n for n in names_meant(reading.categorical, names) if n in names],
        "ordinal": {name: order for name, order in reading.ordinal.items() if name in names},
        "weight_kind": reading.weight_kind != "auto" and reading.weight_kind,
    }
    options |= {name: value for name, value in declared.items() if value}
    if reading.text is not None:
        options["text"] = list(training.schema.text_columns)
    context = training.context | FitContext(options=recorded(options))
    if is_path(data):
        given = {name: getattr(reading, name) for name in _OF_FILES}
        given["categorical"] = [
            *options.get("categorical", ()),
            *options.get("ordinal", ()),
        ] or None
        context["reading"] = {name: value for name, value in given.items() if value is not None}
    return context


def with_findings(model: Model, findings: Iterable[Finding]) -> Model:
    """Only their names are kept, since their sentences may quote a column's values."""
    warned = list(dict.fromkeys(each.name for each in findings if each.severity != "note"))
    if not warned or model.fitted_by is None:
        return model
    context = model.fitted_by.context | FitContext(warned=warned)
    return replace(model, fitted_by=replace(model.fitted_by, context=context))
