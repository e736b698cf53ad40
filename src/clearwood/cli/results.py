"""Evaluations and comparisons as text for a terminal of 100 columns."""

import math
import textwrap
from collections.abc import Iterable

import numpy as np

from clearwood.cli.command import warnings_so_far
from clearwood.cli.terminal import say, say_table, tell
from clearwood.evaluation import Comparison, Evaluation, Sizes
from clearwood.evaluation.differences import Difference
from clearwood.evaluation.verdicts import guessing
from clearwood.evaluation.wording import (
    capitalised,
    interval_text,
    metric_name,
    metric_text,
    positive_text,
    pvalue_text,
    size_text,
    time_text,
)
from clearwood.models.text import amount_text, name_text, percent_text

_WIDTH = 100
_MOST_CONFUSIONS = 10
_SHOWN = (
    *("cost", "accuracy", "error", "error_632_plus", "error_out_of_bag", "error_apparent"),
    *("balanced_accuracy", "precision", "recall", "specificity", "f1", "f_beta", "kappa", "mcc"),
    *("auc", "log_loss", "brier"),
)
_OF_A_CLASS = ("precision", "recall", "specificity", "f1", "f_beta", "auc")


def say_estimate(evaluation: Evaluation) -> None:
    """The few lines that stand beside a fitted model."""
    say()
    _paragraph(f"Estimated by {evaluation.description}:")
    _paragraph(evaluation.verdict)


def say_evaluation(evaluation: Evaluation) -> None:
    tell("")
    target = name_text(evaluation.schema.target)
    _paragraph(f"{evaluation.name} for {target}, by {evaluation.description}.")
    size = f"{size_text(evaluation)} on average, and " if evaluation.size else ""
    say(f"A model {'has ' * bool(size)}{size}takes {time_text(evaluation.fit_seconds)} to fit.")
    if evaluation.positive is not None:
        say(positive_text(evaluation))
    for part in (_say_metrics, _say_confusion, _say_classes):
        say()
        part(evaluation)
    say()
    _say_notes([*evaluation.notes, *_cheaper_threshold(evaluation)])
    _paragraph(evaluation.verdict)


def _say_metrics(evaluation: Evaluation) -> None:
    baseline, positive = evaluation.baseline, evaluation.positive
    assert baseline is not None
    about = ", mean over classes" if positive is None else f" for {name_text(positive)}"
    lines = [
        (
            capitalised(metric_name(metric)) + about * (metric in _OF_A_CLASS),
            metric_text(metric, evaluation.metrics[metric]),
            interval_text(evaluation, metric) if metric in evaluation.intervals else "",
            metric_text(metric, baseline.metrics[metric]),
        )
        for metric in _SHOWN
        if metric in evaluation.metrics
    ]
    say_table(
        ("Metric", "Estimate", "95% interval", capitalised(guessing(baseline))), lines, "<>>>"
    )


def _say_confusion(evaluation: Evaluation) -> None:
    cells, names = evaluation.confusion.to_numpy(), list(map(name_text, evaluation.classes))
    texts = [[amount_text(cell) for cell in row] for row in cells]
    corner = "Actual \\ predicted"
    widths = [
        max(len(name), *map(len, column)) for name, *column in zip(names, *texts, strict=True)
    ]
    if max(map(len, [corner, *names])) + sum(widths) + 2 * len(widths) <= _WIDTH:
        lines = [(name, *row) for name, row in zip(names, texts, strict=True)]
        say_table((corner, *names), lines, "<" + ">" * len(names))
        return
    wrong = cells - np.diag(cells.diagonal())
    worst = np.argsort(-wrong, axis=None, kind="stable")[:_MOST_CONFUSIONS]
    mistakes = [
        (names[actual], names[predicted], texts[actual][predicted])
        for actual, predicted in zip(*np.unravel_index(worst, wrong.shape), strict=True)
        if wrong[actual, predicted]
    ]
    say_table(("Commonest mistakes: actual", "Predicted", "Count"), mistakes, "<<>")


def _say_classes(evaluation: Evaluation) -> None:
    table = evaluation.per_class
    metrics = [metric for metric in _OF_A_CLASS if metric in table]
    lines = [
        [name_text(label), f"{row['rows']:,.0f}", *(metric_text(m, row[m]) for m in metrics)]
        for label, row in table.iterrows()
    ]
    for title, prefix in (("(macro mean)", "macro"), ("(weighted mean)", "weighted")):
        means = (metric_text(m, evaluation.metrics[f"{prefix}_{m}"]) for m in metrics)
        lines.append([title, "", *means])
    header = "Class", "Rows", *(capitalised(metric_name(metric)) for metric in metrics)
    say_table(header, lines, "<" + ">" * (len(header) - 1))


def _cheaper_threshold(evaluation: Evaluation) -> list[str]:
    if evaluation.costs is None or evaluation.positive is None or not evaluation._probabilistic:
        return []
    curve = evaluation.cost_curve()
    if not curve.best_cost < evaluation._interval("cost")[0] or math.isinf(curve.best_threshold):
        return []
    return [
        f"In hindsight, predicting {name_text(curve.positive)} from a probability of "
        f"{percent_text(curve.best_threshold)} would have cost "
        f"{metric_text('cost', curve.best_cost)} a row. --threshold cost tunes that honestly."
    ]


def say_comparison(comparison: Comparison, learner: str = "") -> None:
    """Best first; or for leaf budgets of one ``learner``, smallest first."""
    tell("")
    metrics, best = comparison._shown_metrics, comparison[comparison.best]
    by_size, target = isinstance(comparison, Sizes), name_text(best.schema.target)
    subject = f"{learner} for {target} at each size" if by_size else f"Learners for {target}"
    _paragraph(f"{subject}, by {comparison.description}.")
    say()
    tests = {test.second: test for test in comparison.tests}
    lines = [
        [
            name,
            *(_with_margin(comparison[name], metric) for metric in metrics),
            size_text(comparison[name]),
            "" if name == comparison.baseline else time_text(comparison[name].fit_seconds),
            _standing(tests.get(name)),
        ]
        for name in comparison.table.index
    ]
    titles = [
        capitalised(metric_name(m)).replace("Balanced accuracy", "Bal. acc.") for m in metrics
    ]
    header = ["Leaves" if by_size else "Learner", *titles, "Size", "Fit", "To best (p)"]
    say_table(header, lines, "<" + ">" * (len(metrics) + 2) + "<")
    say()
    baseline = guessing(comparison[comparison.baseline])
    key = f"{positive_text(best)} The best constant is {baseline}. Each ± covers a 95% interval."
    _say_notes([f"{key} {comparison.notes[0]}", *comparison.notes[1:]])
    _paragraph(comparison.verdict)


def _with_margin(evaluation: Evaluation, metric: str) -> str:
    """The wider side of the interval, which near 0% or 100% is not the same on both."""
    value, (low, high) = evaluation.metrics[metric], evaluation._interval(metric)
    if math.isnan(low):
        return metric_text(metric, value)
    margin = metric_text(metric, max(value - low, high - value), value).removesuffix("%")
    return f"{metric_text(metric, value)} ±{margin}"


def _standing(test: Difference | None) -> str:
    if test is None:
        return "best"
    if math.isnan(test.adjusted_pvalue):
        return "untested"
    return f"{'worse' if test.significant else 'close'} {pvalue_text(test.adjusted_pvalue)}"


def _say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        if note not in warnings_so_far.get([]):
            _paragraph(note)
            say()


def _paragraph(text: str) -> None:
    say(wrapped(text))


def wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
