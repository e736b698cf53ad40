"""Curves of one class against the rest."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from clearwood.arrays import Floats
from clearwood.data.schema import Label
from clearwood.documents.colours import MUTED, PALETTE
from clearwood.evaluation import Comparison
from clearwood.metrics import METRICS, Performance
from clearwood.models.risk_text import class_text
from clearwood.models.text import name_text, shortened
from clearwood.reporting.plots.canvas import SQUARE, Size, axes, finish, key
from clearwood.reporting.plots.subjects import evaluations_in

Subject = Performance | Comparison
_DASHES = ("-", (0, (5, 1.5)), (0, (1.5, 1)), (0, (5, 1, 1, 1)))
_CURVE = "curve"
_UNIT = (-0.02, 1.02)
_FINEST = 2_000  # steps along an axis that a long curve is drawn in
_MOST_INSIDE = 4  # lines in a key that lies over the curves


def plot_roc(subject: Subject, *, positive: Label = None, ax: Axes | None = None) -> Axes:
    """Draw recall against the false positive rate.

    Parameters
    ----------
    subject : Evaluation or Comparison
        A comparison gives a curve for each of its eight best learners.
    positive : label, default=None
        The class to set against the rest. None means the positive class, or else the rarest.
    ax : matplotlib.axes.Axes, default=None
        Where to draw, adding to any curves there. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X, y = pd.DataFrame({"age": range(20, 80)}), ["no"] * 40 + ["yes"] * 20
    >>> ax = cw.plot_roc(cw.evaluate(cw.TreeClassifier(), X, y))
    """
    evaluations, ax = evaluations_in(subject), axes(ax, curves_size(subject))
    for evaluation in evaluations:
        roc = evaluation.roc(positive)
        words = f"AUC {METRICS['auc'].text(roc.auc)}"
        _curve(ax, evaluation, roc.false_positive_rate, roc.true_positive_rate, words)
    _guide(ax, (0, 1), (0, 1))
    ax.set(xlim=_UNIT, ylim=_UNIT)
    _key(ax, "lower right")
    x, y = "Other rows flagged (false positive rate)", "Class found (recall)"
    return finish(ax, _title("ROC curve", evaluation, roc.positive), x, y, percent="xy")


def plot_precision_recall(
    subject: Subject, *, positive: Label = None, ax: Axes | None = None
) -> Axes:
    """Draw precision against recall.

    Parameters
    ----------
    subject : Evaluation or Comparison
        A comparison gives a curve for each of its eight best learners.
    positive : label, default=None
        The class to set against the rest. None means the positive class, or else the rarest.
    ax : matplotlib.axes.Axes, default=None
        Where to draw, adding to any curves there. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X, y = pd.DataFrame({"age": range(20, 80)}), ["no"] * 40 + ["yes"] * 20
    >>> ax = cw.plot_precision_recall(cw.evaluate(cw.TreeClassifier(), X, y))
    """
    evaluations, ax = evaluations_in(subject), axes(ax, curves_size(subject))
    for evaluation in evaluations:
        curve = evaluation.precision_recall(positive)
        # Steps, since precision does not run in a straight line between two thresholds.
        recall, precision = np.r_[0, curve.recall], np.r_[curve.precision[0], curve.precision]
        words = f"average precision {METRICS['auc'].text(curve.average_precision)}"
        _curve(ax, evaluation, recall, precision, words, drawstyle="steps-pre")
    _guide(ax, (0, 1), (curve.base_rate,) * 2)
    top = min(1.4 * max(float(np.max(line.get_ydata())) for line in _curves(ax)), 1) or 1.0
    ax.set(xlim=_UNIT, ylim=np.multiply(_UNIT, top))
    _key(ax, "best")
    x, y = "Class found (recall)", "Flags that are right (precision)"
    return finish(
        ax, _title("Precision and recall", evaluation, curve.positive), x, y, percent="xy"
    )


def plot_lift(subject: Subject, *, positive: Label = None, ax: Axes | None = None) -> Axes:
    """Draw how many times commoner the class is among the top-ranked rows than among all.

    Parameters
    ----------
    subject : Evaluation or Comparison
        A comparison gives a curve for each of its eight best learners.
    positive : label, default=None
        The class to set against the rest. None means the positive class, or else the rarest.
    ax : matplotlib.axes.Axes, default=None
        Where to draw, adding to any curves there. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X, y = pd.DataFrame({"age": range(20, 80)}), ["no"] * 40 + ["yes"] * 20
    >>> ax = cw.plot_lift(cw.evaluate(cw.TreeClassifier(), X, y))
    """
    evaluations, ax = evaluations_in(subject), axes(ax, curves_size(subject))
    targeted = np.linspace(0.01, 1, 199)
    for evaluation in evaluations:
        curve = evaluation.lift(positive)
        # Tied rows come in no order, so it is the gain that runs straight between thresholds.
        gain = np.interp(targeted, np.r_[0, curve.targeted], np.r_[0, curve.gain])
        tenth = np.interp(0.1, targeted, gain) / 0.1
        _curve(ax, evaluation, targeted, gain / targeted, f"lift {tenth:.1f} in the top 10%")
    _guide(ax, (0, 1), (1, 1))
    _from_zero(ax)
    _key(ax, "best")
    x, y = "Rows flagged, likeliest first", "Times the overall rate"
    return finish(ax, _title("Lift", evaluation, curve.positive), x, y, percent="x")


def plot_calibration(
    subject: Subject, *, positive: Label = None, bins: int = 10, ax: Axes | None = None
) -> Axes:
    """Draw observed shares against predicted probabilities. A larger dot stands for more rows.

    Parameters
    ----------
    subject : Evaluation or Comparison
        A comparison gives a curve for each of its eight best learners.
    positive : label, default=None
        The class to set against the rest. None means the positive class, or else the rarest.
    bins : int, default=10
        How many equally large groups to put the rows in, by their probability.
    ax : matplotlib.axes.Axes, default=None
        Where to draw, adding to any curves there. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X, y = pd.DataFrame({"age": range(20, 80)}), ["no"] * 40 + ["yes"] * 20
    >>> ax = cw.plot_calibration(cw.evaluate(cw.TreeClassifier(), X, y))
    """
    evaluations, ax = evaluations_in(subject), axes(ax, curves_size(subject))
    for evaluation in evaluations:
        curve = evaluation.calibration(positive, bins, strategy="quantile")
        words = f"mean error {100 * curve.error:.1f} points"
        line = _curve(ax, evaluation, curve.predicted, curve.observed, words, linewidth=1.1)
        areas = 6 + 160 * curve.weights / curve.weights.sum()
        ax.scatter(curve.predicted, curve.observed, areas, color=line.get_color(), clip_on=False)
    top = min(1.15 * max(float(np.max(line.get_xydata())) for line in _curves(ax)), 1) or 1.0
    _guide(ax, (0, 1), (0, 1))
    ax.set(xlim=np.multiply(_UNIT, top), ylim=np.multiply(_UNIT, top))
    _key(ax, "upper left")
    x, y = "Predicted probability", "Share that had the class"
    return finish(ax, _title("Calibration", evaluation, curve.positive), x, y, percent="xy")


def plot_cost(subject: Subject, *, positive: Label = None, ax: Axes | None = None) -> Axes:
    """Draw the cost per row, or with no costs the error rate, at each threshold.

    Parameters
    ----------
    subject : Evaluation or Comparison
        A comparison gives a curve for each of its eight best learners.
    positive : label, default=None
        The class to set against the rest. None means the positive class, or else the rarest.
    ax : matplotlib.axes.Axes, default=None
        Where to draw, adding to any curves there. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X, y = pd.DataFrame({"age": range(20, 80)}), ["no"] * 40 + ["yes"] * 20
    >>> ax = cw.plot_cost(cw.evaluate(cw.TreeClassifier(), X, y))
    """
    evaluations, ax = evaluations_in(subject), axes(ax, curves_size(subject))
    metric = "error" if evaluations[0].costs is None else "cost"
    for evaluation in evaluations:
        curve = evaluation.cost_curve(positive)
        thresholds, cost = np.r_[curve.thresholds.clip(max=1), 0], np.r_[curve.cost, curve.cost[-1]]
        best = min(curve.best_threshold, 1)
        where = f"at {curve.best_threshold_text}" if curve.best_threshold_text else "flagging none"
        words = f"lowest {METRICS[metric].text(curve.best_cost)}, {where}"
        line = _curve(ax, evaluation, thresholds, cost, words, drawstyle="steps-post")
        ax.scatter([best], [curve.best_cost], 30, color=line.get_color(), zorder=3)
    _from_zero(ax)
    _key(ax, "best")
    name, y = ("Error", "Rows wrong") if metric == "error" else ("Cost", "Cost per row")
    title, x = (
        _title(f"{name} by threshold", evaluation, curve.positive),
        "Probability at which it is flagged",
    )
    return finish(ax, title, x, y, percent="xy" if metric == "error" else "x")


def plot_decision_curve(
    subject: Subject, *, positive: Label = None, ax: Axes | None = None
) -> Axes:
    """Draw the net benefit of acting from each risk, beside flagging every row and none.

    Parameters
    ----------
    subject : Evaluation or Comparison
        A comparison gives a curve for each of its eight best learners.
    positive : label, default=None
        The class to set against the rest. None means the positive class, or else the rarest.
    ax : matplotlib.axes.Axes, default=None
        Where to draw, adding to any curves there. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X, y = pd.DataFrame({"age": range(20, 80)}), ["no"] * 40 + ["yes"] * 20
    >>> ax = cw.plot_decision_curve(cw.evaluate(cw.TreeClassifier(), X, y))
    """
    evaluations, ax = evaluations_in(subject), axes(ax, curves_size(subject))
    for evaluation in evaluations:
        curve = evaluation.decision_curve(positive)
        _curve(ax, evaluation, curve.thresholds, curve.net_benefit, "net benefit")
    [every] = ax.plot(curve.thresholds, curve.flag_all, color=MUTED, linewidth=0.9, zorder=1)
    none = _guide(ax, (0, 1), (0, 0))
    # Only the risks at which acting can pay are shown, which for a rare class are the low ones.
    benefits = np.array([line.get_ydata() for line in _curves(ax)])
    top = max(float(benefits.max()), float(curve.flag_all[0]), 1e-3)
    last = curve.thresholds[(benefits > top / 50).any(axis=0)].max(initial=0.1)
    ax.set(xlim=(0, min(1.3 * last, 1)), ylim=(-0.2 * top, 1.25 * top))
    ax.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    _key(ax, "upper right", (every, "flag every row"), (none, "flag none"))
    x, y = "Risk from which a row is flagged", "Net benefit per row"
    return finish(ax, _title("Decision curve", evaluation, curve.positive), x, y, percent="x")


def curves_size(subject: Subject) -> Size:
    """Taller, where the key goes below the axes."""
    count = len(evaluations_in(subject))
    return SQUARE[0], SQUARE[1] + 0.18 * count * (count > _MOST_INSIDE)


def _curves(ax: Axes) -> list[Line2D]:
    return [line for line in ax.get_lines() if line.get_gid() == _CURVE]


def _curve(
    ax: Axes, evaluation: Performance, x: Floats, y: Floats, words: str, **look: Any
) -> Line2D:
    """Curves differ in dash as well as in colour, for the sake of grey printers."""
    at = len(_curves(ax))
    colour, dash = PALETTE[at % len(PALETTE)], _DASHES[at % len(_DASHES)]
    label = f"{shortened(name_text(evaluation.name), 22)}: {words}"
    look = {"color": colour, "linestyle": dash, "linewidth": 1.8} | look
    if len(x) > _FINEST:  # of the points that fall on one spot, the first and the last will do
        spots = (np.floor(each * (_FINEST / (np.ptp(each) or 1))) for each in (x, y))
        moves = np.any([np.diff(each) != 0 for each in spots], axis=0)
        x, y = (each[np.r_[True, moves] | np.r_[moves, True]] for each in (x, y))
    return ax.plot(x, y, label=label, gid=_CURVE, **look)[0]


def _guide(ax: Axes, x: tuple[float, ...], y: tuple[float, ...]) -> Line2D:
    return ax.plot(x, y, color=MUTED, linewidth=0.8, linestyle=(0, (3, 3)), zorder=1)[0]


def _from_zero(ax: Axes) -> None:
    ax.set(xlim=_UNIT, ylim=(min(0, 1.15 * ax.dataLim.y0), max(0, 1.15 * ax.dataLim.y1) or 0.01))


def _key(ax: Axes, place: str, *guides: tuple[Line2D, str]) -> None:
    entries = [(line, str(line.get_label())) for line in _curves(ax)]
    if len(entries) <= _MOST_INSIDE:
        key(ax, [*entries, *guides], loc=place)
    else:  # the padding, in letters, clears the axis's labels
        key(ax, [*entries, *guides], loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=4.5)


def _title(name: str, evaluation: Performance, label: Label) -> str:
    about = class_text(evaluation.schema, evaluation.classes.index(label))
    return f"{name}: {shortened(about, 40 - len(name))}"
