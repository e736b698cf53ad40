"""Which columns a model leans on."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from clearwood.documents.colours import INK, PALETTE
from clearwood.errors import ClearwoodError
from clearwood.evaluation import Evaluation
from clearwood.learners.settings import check_whole
from clearwood.models.model import as_model
from clearwood.models.text import name_text, percent_text
from clearwood.reporting.plots.canvas import LITERAL, Size, axes, finish, told_apart


def plot_importance(subject: Any, *, max_columns: int = 15, ax: Axes | None = None) -> Axes:
    """Draw the most important columns as bars.

    Parameters
    ----------
    subject : Evaluation, Model, fitted estimator or pandas.DataFrame
        An evaluation, or the result of :func:`clearwood.permutation_importance`, shows what
        held-out rows lose by each column. A model alone shows what it used in training.
    max_columns : int, default=15
        The most bars to draw.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
    >>> tree = cw.TreeClassifier().fit(X, y)
    >>> ax = cw.plot_importance(tree)
    """
    check_whole("max_columns", max_columns, 1)
    loss = "Score lost when shuffled"
    if isinstance(subject, Evaluation):
        subject, loss = held_out(subject), "Rise in Brier score when shuffled"
    shuffled = isinstance(subject, pd.DataFrame)
    if shuffled and "importance" not in subject:
        raise ClearwoodError("Give a model, or the result of clearwood.permutation_importance.")
    amounts = subject["importance"] if shuffled else used_shares(subject)
    shown = amounts.sort_values(ascending=False, kind="stable").head(max_columns)
    spread = subject["std"][shown.index] if shuffled and "std" in subject else None
    ax = axes(ax, importance_size(len(shown)))
    places = range(len(shown))
    bars = ax.barh(places, shown, 0.65, xerr=spread, color=PALETTE[0], ecolor=INK)
    ax.set_yticks(places, told_apart([name_text(name) for name in shown.index], 26), **LITERAL)
    ax.set_ylim(max(len(shown), 1) - 0.4, -0.6)
    title = "Importance"
    if len(shown) < len(amounts):
        title += f": the top {len(shown):,} of {len(amounts):,}"
    if shuffled:
        ax.locator_params(axis="x", nbins=5)
        finish(ax, title, loss, "", grid="x")
    else:
        ax.bar_label(bars, [percent_text(share) for share in shown], padding=3, fontsize=8.5)
        ax.set_xlim(0, 1.2 * max(shown, default=1))
        ax.locator_params(axis="x", steps=[1, 2, 5, 10])
        name = "Share of all that it learned" if len(shown) else "No column is used"
        finish(ax, title, name, "", percent="x", grid="x")
    ax.tick_params(axis="y", length=0)
    return ax


def importance_size(bars: int) -> Size:
    return 4.8, 1.0 + 0.25 * max(bars, 2)


def held_out(evaluation: Evaluation) -> Any:
    """The columns that any fold's model used. ``std`` is widened to half of a 95% interval."""
    if (frame := evaluation.importance) is None:
        raise ClearwoodError(
            "This evaluation has no importances. Give one from clearwood.evaluate on a Clearwood "
            "estimator, or the result of clearwood.permutation_importance."
        )
    return frame[frame.any(axis=1)].assign(std=lambda used: 1.96 * used["std"])


def used_shares(subject: Any) -> Any:
    """A series by name, of the columns that count for anything."""
    model = as_model(subject)
    schema = model.schema
    shares = pd.Series(schema.by_source(model.importances), schema.names[: schema.given])
    return shares[shares > 0]
