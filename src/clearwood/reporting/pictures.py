"""A document's pictures, drawn for a page."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clearwood.documents import Picture
from clearwood.documents.colours import INK
from clearwood.models.tree.model import Tree
from clearwood.reporting.plots import curves
from clearwood.reporting.plots.bins import plot_bins
from clearwood.reporting.plots.canvas import PageFigure, axes
from clearwood.reporting.plots.confusion import plot_confusion
from clearwood.reporting.plots.importance import plot_importance
from clearwood.reporting.plots.instability import plot_instability
from clearwood.reporting.plots.scores import plot_comparison, plot_sizes
from clearwood.reporting.plots.stability import plot_stability
from clearwood.reporting.plots.strategy import plot_strategy
from clearwood.reporting.plots.term import TERM_SIZE, draw_term
from clearwood.reporting.plots.tree import TreePicture

_PLOTS: dict[str, Callable[..., Axes]] = {
    "roc": curves.plot_roc,
    "precision_recall": curves.plot_precision_recall,
    "lift": curves.plot_lift,
    "calibration": curves.plot_calibration,
    "decision_curve": curves.plot_decision_curve,
    "cost": curves.plot_cost,
    "confusion": plot_confusion,
    "importance": plot_importance,
    "instability": plot_instability,
    "comparison": plot_comparison,
    "sizes": plot_sizes,
    "stability": plot_stability,
    "bins": plot_bins,
    "strategy": plot_strategy,
    "term": lambda model, term, ax: draw_term(model, term, axes(ax, TERM_SIZE)),
}
_MOST_DRAWN, _MOST_IF_FOLDED = 20, 12  # leaves
_PAGE_WIDTH, _WIDEST = 690, 920  # points: a wider drawing shrinks, and its words with it
_PIXELS = 100  # to the inch
_STYLE = {
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "svg.fonttype": "none",  # text stays text: smaller, sharper, and in any script
    "svg.hashsalt": "clearwood",  # the same data gives the same bytes
    "path.simplify_threshold": 0.2,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
}


class Image(NamedTuple):
    title: str
    source: str  # a data URL
    width: int
    height: int
    caption: str

    @property
    def is_wide(self) -> bool:
        """Whether a phone should scroll it, since its words would be too small if it shrank."""
        return self.width > 480


def drawn(picture: Picture) -> Image:
    """It looks the same whatever the user's Matplotlib settings are."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the letters
        if picture.plot_name == "tree":
            return _tree_image(picture.subject, picture.caption)
        figure = PageFigure(layout="constrained")
        ax = _PLOTS[picture.plot_name](picture.subject, ax=figure.add_subplot(), **picture.options)
        return _embedded(figure, ax.get_title("left") or ax.get_xlabel(), picture.caption)


def _tree_image(tree: Tree, caption: str) -> Image:
    """As much of the tree as can be read at the width of a page."""
    for *limits, widest in _layouts(tree):
        picture = TreePicture(tree, *limits)
        if picture.width <= widest:
            break
    figure = Figure(picture.size)
    picture.draw(figure.add_axes((0, 0, 1, 1)))
    if any(end.branch.is_folded for end in picture.ends):
        caption += " Only the top of the tree is drawn; the list below goes on."
    return _embedded(figure, "The tree", caption)


def _layouts(tree: Tree) -> Iterator[tuple[int, int, int, int]]:
    """The leaves, depth, letters in a line and width to allow, in order of preference."""
    if tree.size <= _MOST_DRAWN:
        yield tree.size, tree.depth, 32, _PAGE_WIDTH
        yield from ((tree.size, tree.depth, letters, _WIDEST) for letters in (24, 18, 12))
    yield from ((_MOST_IF_FOLDED, deepest, 24, _WIDEST) for deepest in range(6, 0, -1))


def _embedded(figure: Figure, title: str, caption: str) -> Image:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata=dict.fromkeys(["Creator", "Date"]))
    source = f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}"
    width, height = (round(inches * _PIXELS) for inches in figure.get_size_inches())
    return Image(title, source, width, height, caption)
