"""Plots as parts of a page."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clearwood.reporting.blocks import Picture
from clearwood.reporting.colours import INK
from clearwood.reporting.plots.canvas import SQUARE, Size

_PIXELS = 100  # to the inch
_STYLE = {
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "svg.fonttype": "none",  # text stays text: smaller, sharper, and in any script
    "svg.hashsalt": "clearwood",  # the same data gives the same bytes
    "path.simplify_threshold": 0.2,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
}


@contextmanager
def page_style() -> Iterator[None]:
    """A report looks the same whatever the user's Matplotlib settings are."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the letters
        yield


def plotted(
    plot: Callable[..., Axes], subject: Any, caption: str = "", size: Size = SQUARE, **options: Any
) -> Picture:
    with page_style():
        figure = Figure(size, layout="constrained")
        ax = plot(subject, ax=figure.add_subplot(), **options)
        return embedded(figure, ax.get_title("left") or ax.get_xlabel(), caption)


def embedded(figure: Figure, title: str, caption: str) -> Picture:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata=dict.fromkeys(["Creator", "Date"]))
    source = f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}"
    width, height = (round(inches * _PIXELS) for inches in figure.get_size_inches())
    return Picture(title, source, width, height, caption)
