"""A model's score on held-out rows, beside others' and with a paired test of each difference."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from clearwood.arrays import Floats, Ints
from clearwood.data.sample import Sample
from clearwood.errors import ClearwoodError, counted
from clearwood.metrics.differences import difference
from clearwood.metrics.intervals import FEW_CASES
from clearwood.metrics.performance import Performance
from clearwood.metrics.predictions import Predictions, Scoring
from clearwood.metrics.registry import METRICS
from clearwood.models.decision import Decision
from clearwood.models.model import Model
from clearwood.session.rivals import Fitting
from clearwood.session.study import Study
from clearwood.session.views import Rival, Scores, figure

_ALPHA = 0.05
_NOT_COMPARED = "Not compared: yours has seen these rows."


def metric_of(study: Study, model: Model) -> str:
    """With several classes, there is a ranking only where one is the event."""
    has_event = study.setup.event is not None or getattr(model, "positive", None) is not None
    return "auc" if len(model.classes) == 2 or has_event else "accuracy"


def held_sample(study: Study, model: Model, part: str = "watch") -> Sample:
    sample: Sample = getattr(study, part).sample(model)
    if not len(sample):
        raise ClearwoodError(
            f"No row to {part} has both a weight and a class that the model knows. Give more rows."
        )
    return sample


def performance(study: Study, model: Model, part: str = "watch") -> Performance:
    def scored() -> Performance:
        sample, units = held_sample(study, model, part), getattr(study, part).units
        probabilities, predicted = model.classify(sample.table, sample.rows)
        tested = Predictions.of(
            sample.labels,
            predicted,
            probabilities,
            sample.weights,
            rows=sample.rows,
            counts="counts" in study.splitting,
        )
        if units is not None:  # a group's rows are no independent evidence
            tested = replace(tested, units=units[sample.rows])
        positive = model.positive_class if metric_of(study, model) == "auc" else None
        scoring = Scoring(positive, model.decision.costs)
        return Performance(name="", schema=model.schema, tested=tested, scoring=scoring)

    return study.remembered((part, model), scored)


def watched_score(study: Study, model: Model) -> float | None:
    return figure(performance(study, model).score(metric_of(study, model)))


def scores(
    study: Study, model: Model, part: str, fittings: Sequence[Fitting], cautions: Sequence[str]
) -> Scores:
    own, name = performance(study, model, part), metric_of(study, model)
    rivals = tuple(_rival(study, own, name, part, each) for each in fittings)
    if has_seen_all := study.has_seen_all(model):  # then a lead would mean nothing
        rivals = tuple(
            Rival(x.name, x.kind, x.value, verdict=_NOT_COMPARED, pending=x.pending) for x in rivals
        )
    wanted = ("accuracy", "recall", "precision") if name == "auc" else ("balanced_accuracy",)
    others = (*wanted, *["cost"] * (own.costs is not None), "log_loss")
    low, high = map(figure, own.interval(name))
    return Scores(
        rows=getattr(study.split, part) if "counts" in study.splitting else len(own.tested),
        metric=METRICS[name].heading,
        value=figure(own.score(name)),
        low=low,
        high=high,
        before=None,
        rivals=rivals,
        pending=any(each.pending for each in rivals),
        cautions=(*cautions, *_cautions(study, own, part, has_seen_all)),
        others=tuple((METRICS[x].heading, METRICS[x].text(own.score(x))) for x in others),
    )


def _cautions(study: Study, own: Performance, part: str, has_seen_all: bool) -> Iterator[str]:
    held, cases = getattr(study, part), own.tested.class_cases
    if not study.setup.holdout:
        yield "No rows are held out. This score is of the learning rows, and flatters the model."
        return
    if has_seen_all:
        yield (
            "The saved model learned from this whole table, so no row is a test of it and this "
            "score flatters it. For an honest score, start from a fitted model."
        )
    elif study.setup.origin == "saved":
        yield (
            "The saved model may have learned from these very rows. If it did, this score "
            "flatters it."
        )
    if (code := own.scoring.positive) is not None:
        fewest = min(cases[code], cases.sum() - cases[code])
        if fewest < FEW_CASES:
            unit = "group" if held.units is not None else "row"
            yield f"One class has only {counted(int(fewest), unit)} here, so the score says little."
    if held.weights is None and (unknown := len(held.frame) - len(own.tested)):
        yield f"It leaves out {counted(unknown, 'row')} of a class that the model has not seen."


def _rival(study: Study, own: Performance, metric: str, part: str, fitting: Fitting) -> Rival:
    name, kind, note, future = fitting
    if not future.done():
        return Rival(name, kind, verdict="Being fitted.", note=note, pending=True)
    if (error := future.exception()) is not None:
        return Rival(name, kind, verdict="It could not be fitted.", note=str(error) or note)

    def tested() -> Predictions:
        probabilities: Floats = future.result()[part][own.tested.rows]
        predicted: Ints = Decision().decide(own.schema, probabilities)
        return replace(own.tested, probabilities=probabilities, predicted=predicted)

    theirs = replace(own, tested=study.remembered((part, future), tested))
    found = compared(own, theirs, metric, f"the {name.lower()}")
    return replace(found, name=name, kind=kind, note=note)


def compared(own: Performance, other: Performance, metric: str, name: str) -> Rival:
    """``name`` is the other's, as it stands in a sentence."""
    test = difference(own, other, metric, "rows", _ALPHA)
    if np.isnan(test.advantage):
        verdict = f"Not comparable with {name} on these rows."
    elif not test.advantage:
        verdict = f"The same as {name}."
    else:
        side = "Better" if test.advantage > 0 else "Worse"
        verdict = (
            f"{side} than {name}, beyond chance."
            if test.significant
            else f"{'Above' if test.advantage > 0 else 'Below'} {name}, but within chance."
        )
    value, change, low, high = map(figure, (other.score(metric), test.advantage, *test.interval))
    return Rival(name, "", value, change, low, high, bool(test.significant), verdict)
