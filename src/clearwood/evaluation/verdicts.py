"""What a result means, in plain words."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from clearwood.arrays import Floats
from clearwood.checks import Finding
from clearwood.data.schema import Schema
from clearwood.errors import counted, listing
from clearwood.evaluation.results import Evaluation
from clearwood.evaluation.wording import joined, pvalue_text
from clearwood.metrics import METRICS
from clearwood.metrics.differences import Difference
from clearwood.metrics.intervals import FEW_CASES
from clearwood.metrics.predictions import Predictions, Scoring
from clearwood.models.decision import rarest
from clearwood.models.risk_text import class_text
from clearwood.models.text import name_text, names_itself, percent_text

RARE = 0.25  # a class with at most this share of the commonest one's rows
_FOR_RANKING = ("scorecard", "additive")
_CORRECTED = "auc", "calibration_slope", "brier"


def evaluation_verdict(evaluation: Evaluation, metric: str, against_guess: Difference) -> str:
    sentences = [_estimate(evaluation, metric), _against_guess(against_guess)]
    if evaluation.prefitted:
        sentences.append(
            "It was fitted beforehand, so this speaks for new rows only if it learned from none "
            "of these."
        )
    if evaluation.positive is not None and not math.isnan(evaluation.metrics["recall"]):
        sentences.append(_of_positive_class(evaluation))
    sentences += _corrected(evaluation) if evaluation.optimism else _ranking(evaluation, metric)
    if evaluation.shuffled:
        sentences.append(against_shuffled(evaluation, evaluation.shuffled, metric))
    return after_cautions(evaluation.findings, sentences)


def caveats(
    name: str, method: str, schema: Schema, tested: Predictions, probabilistic: bool
) -> list[str]:
    """What to bear in mind of these test rows and this method."""
    notes = []
    classes = schema.labels
    if untested := classes[~tested.confusion.any(axis=1)].tolist():
        notes.append(f"No test row is {listing(untested, 5)}, so no metric speaks for that.")
    few = (tested.class_cases > 0) & (tested.class_cases < FEW_CASES)
    if len(classes) > 2 and 0 < few.sum() <= len(classes) - 2:
        notes.append(
            f"Fewer than {FEW_CASES} test rows are {listing(classes[few].tolist(), 5)}, yet "
            "each class counts alike in balanced accuracy and other means over the classes."
        )
    if method == "bootstrap":
        notes.append(
            "Accuracy and error are .632 estimates, which flatter a model that memorises its "
            "rows; .632+ corrects for that. All else, tests too, is from out-of-bag rows."
        )
    if method == "loo":
        notes.append(
            "Leaving a row out makes its class rarer in training, so AUC comes out too low, "
            "most of all for a weak model."
        )
    if not probabilistic:
        notes.append(f"{name} gives no probabilities, so it has no log loss or Brier score.")
    return notes


def _estimate(evaluation: Evaluation, metric: str) -> str:
    metrics, baseline = evaluation.metrics, evaluation.baseline
    assert baseline is not None
    stated, name = METRICS[metric].text(metrics[metric]), METRICS[metric].title
    guessed = METRICS[metric].text(baseline.score(metric))
    against = f"against {guessed} for {guessing(baseline)}"
    if math.isnan(metrics[metric]):
        return f"Its {name} is undefined on these rows."
    if evaluation.method == "bootstrap" and metric in ("accuracy", "error"):
        errors = (metrics[f"error_{each}"] for each in ("632_plus", "out_of_bag"))
        plus, out = (METRICS[metric].text(e if metric == "error" else 1 - e) for e in errors)
        return (
            f"The .632 estimate is {stated} {'wrong' if metric == 'error' else 'right'}, and .632+ "
            f"gives {plus}. Out of bag it gets {out}, {against}."
        )
    ends = evaluation.interval_text(metric)
    ends = f" (95% interval {ends})" if ends else ""
    stated += " a row" * (metric == "cost")
    if evaluation.prefitted:
        return f"On these rows, its {name} is {stated}{ends}, {against}."
    figure = f"{stated} to be right" if metric == "accuracy" else f"{name} of {stated}"
    return f"On new rows, expect {'a ' * (metric == 'cost')}{figure}{ends}, {against}."


def _corrected(evaluation: Evaluation) -> list[str]:
    assert evaluation.optimism is not None
    table = evaluation.optimism.table
    figures = [
        f"its {METRICS[name].title} is {METRICS[name].text(row['corrected'])} "
        f"(apparent {METRICS[name].text(row['apparent'])})"
        for name in _CORRECTED
        if name in table.index and not math.isnan((row := table.loc[name])["corrected"])
    ]
    by = " by .632+" * bool(evaluation.optimism.why_632)
    return [f"Corrected for optimism{by}, {joined(figures)}."] if figures else []


def _of_positive_class(evaluation: Evaluation) -> str:
    schema, metrics = evaluation.schema, evaluation.metrics
    label = class_text(schema, schema.classes.index(evaluation.positive))
    if math.isnan(metrics["precision"]):
        return f"It never predicts {label}."
    rows = f"{label} rows" if names_itself(schema) else f"rows with {label}"
    return (
        f"It finds {percent_text(metrics['recall'])} of the {rows}, and is right "
        f"{percent_text(metrics['precision'])} of the times that it predicts {label}."
    )


def plainly_better(one: Evaluation, other: Evaluation, metric: str) -> bool:
    """Of two estimates from different folds: whether each lies outside the other's interval."""
    low, high = (one, other) if METRICS[metric].lower_is_better else (other, one)
    return (
        low.interval(metric)[1] < high.metrics[metric]
        and low.metrics[metric] < high.interval(metric)[0]
    )


def shared_findings(ranked: Iterable[Evaluation]) -> tuple[Finding, ...]:
    """Each finding once: for the best learner that it undermines, or else the best that has it."""
    found: dict[tuple[str, str], Finding] = {}
    for evaluation in ranked:
        for finding in evaluation.findings:
            if finding.measured and evaluation.name not in finding.seen:
                measured = f"{finding.measured.removesuffix('.')}, for {evaluation.name}."
                finding = replace(finding, measured=measured)
            key = finding.name, finding.remedy
            if key not in found or finding.severity == "serious" != found[key].severity:
                found[key] = finding
    return tuple(sorted(found.values(), key=lambda finding: finding.severity != "serious"))


def after_cautions(findings: Iterable[Finding], sentences: Sequence[str]) -> str:
    cautions = [finding.headline for finding in findings if finding.severity == "serious"]
    bridge = ["The rest takes the table at face value."] if cautions else []
    return " ".join([*cautions, *bridge, *sentences])


def rare_class(totals: Floats, cases: Floats, positive: int | None) -> int | None:
    """The rare class that is worth a word, if any: never a stray, nor one other than ``positive``.

    ``totals`` has each class's weight, and ``cases`` its number of cases.
    """
    if positive is None:
        real = cases >= (FEW_CASES if np.count_nonzero(cases) > 2 else 1)
        positive = rarest(totals * real)
        if not real[positive]:
            return None
    return positive if 0 < totals[positive] <= RARE * totals.max() else None


def _ranking(evaluation: Evaluation, metric: str) -> list[str]:
    """A model may seldom predict a rare class, and yet put its rows first."""
    tested, positive = evaluation.tested, evaluation.scoring.positive
    named = positive if tested.n_classes > 2 else None  # two classes have one AUC
    code = rare_class(tested.confusion.sum(axis=1), tested.class_cases, named)
    sentences = []
    if metric != "auc" and code is not None:
        sentences += _ranking_of_class(evaluation, code)
    auc = evaluation.metrics["auc"]
    if evaluation.kind in _FOR_RANKING and not math.isnan(auc):
        stated, gini = METRICS["auc"].text(auc), METRICS["gini"].text(2 * auc - 1)
        if positive is None:
            sentences += [f"Its AUC, as a mean over the classes, is {stated}."] * (metric != "auc")
        elif sentences:
            sentences.insert(1, f"That is a Gini of {gini}.")
        elif metric == "auc":
            sentences.append(f"Its Gini is {gini}.")
        else:
            ends = evaluation.interval_text("auc")
            ends = f" (95% interval {ends})" if ends else ""
            sentences.append(f"Its AUC is {stated}{ends}, and its Gini {gini}.")
    return sentences


def _ranking_of_class(evaluation: Evaluation, code: int) -> list[str]:
    tested, schema = evaluation.tested, evaluation.schema
    if math.isnan(auc := METRICS["auc"].score(tested, Scoring(code))):
        return []
    sentences = [
        f"It ranks a row {'of' if names_itself(schema) else 'with'} {class_text(schema, code)} "
        f"above another row {percent_text(auc)} of the time (AUC {METRICS['auc'].text(auc)}), "
        "where chance gives 50%."
    ]
    if (cases := tested.class_cases[code]) < FEW_CASES:
        sentences.append(f"That rests on only {counted(round(cases), 'such row')}.")
    elif not tested.confusion[:, code].any():
        low, _ = METRICS["auc"].interval(tested, Scoring(code), auc, evaluation.refitted)
        if low > 0.5:
            sentences.append("So its risks are of use, but acting on them takes a lower threshold.")
    return sentences


def against_shuffled(evaluation: Evaluation, shuffled: Evaluation, metric: str) -> str:
    value, other = evaluation.metrics[metric], shuffled.metrics[metric]
    stated = f"Shuffled in time, the rows give {METRICS[metric].text(other)}"
    if math.isnan(other - value):
        return f"{stated}."
    side = "better" if (other < value) == (METRICS[metric].lower_is_better) else "worse"
    gap = METRICS[metric].difference_text(abs(other - value), value)
    stated += (
        ", about the same"
        if gap == METRICS[metric].difference_text(0.0, value)
        else f", {gap} {side}"
    )
    if plainly_better(shuffled, evaluation, metric):
        return f"{stated}: the pattern changes, so expect the model to age."
    return f"{stated}."


def guessing(baseline: Evaluation) -> str:
    return f"always guessing {name_text(baseline.classes[baseline.tested.predicted[0]])}"


def _against_guess(test: Difference) -> str:
    if math.isnan(test.pvalue):
        return "These test rows cannot tell it from a guess."
    if test.advantage == 0:
        return "The model does no better than that."
    pvalue = f"(p = {pvalue_text(test.pvalue)})".replace("= <", "< ")
    if not test.significant:
        return f"That {'gain' if test.advantage > 0 else 'loss'} could be chance {pvalue}."
    return f"The model is measurably {'better' if test.advantage > 0 else 'worse'} {pvalue}."
