"""How far each row's risk moves from one resample's model to another."""

from matplotlib.axes import Axes

from clearwood.data.sample import spread
from clearwood.documents.colours import MUTED, PALETTE
from clearwood.evaluation import Evaluation
from clearwood.reporting.plots.canvas import axes, finish

_MOST_ROWS = 600


def plot_instability(evaluation: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Riley and Collins's prediction instability plot, with a range in place of each cloud."""
    assert evaluation.instability is not None
    rows = evaluation.instability.sort_values("risk", kind="stable")
    rows, ax = rows.iloc[spread(len(rows), _MOST_ROWS)], axes(ax)
    ax.vlines(rows["risk"], rows["low"], rows["high"], color=PALETTE[0], alpha=0.25, linewidth=1.5)
    most = min(1.0, 1.05 * max(rows["high"].max(), rows["risk"].max(), 0.01))
    ax.plot([0, most], [0, most], color=MUTED, linewidth=1)
    ax.set(xlim=(-0.02 * most, 1.02 * most), ylim=(-0.02 * most, 1.02 * most))
    x, y = "Risk by the model of all rows", "Risk by 95% of the resamples' models"
    return finish(ax, "How far a row's risk moves", x, y, percent="xy")
