"""What every picture shares: its axes, its look, and text that is never read as markup."""

import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from clearwood.reporting.colours import FAINT, MUTED

Size = tuple[float, float]  # inches

# For any text that holds a user's names: "$5 to $10" is not a formula.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
SQUARE = (4.6, 3.9)


def axes(ax: Axes | None, size: Size = SQUARE) -> Axes:
    """The user's axes, or new ones that a notebook or ``pyplot.show`` will display."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def finish(ax: Axes, title: str, x: str, y: str, *, percent: str = "", grid: Any = "both") -> Axes:
    """``percent`` names the axes that hold shares: ``"x"``, ``"y"`` or ``"xy"``."""
    ax.set_title(title, loc="left", fontsize=11, fontweight="bold", **LITERAL)
    ax.set_xlabel(x, fontsize=9.5, **LITERAL)
    ax.set_ylabel(y, fontsize=9.5, **LITERAL)
    for name in percent:
        getattr(ax, f"{name}axis").set_major_formatter(PercentFormatter(1))
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(labelsize=9, color=MUTED)
    if grid:
        ax.grid(axis=grid, color=FAINT, linewidth=0.5)
    ax.set_axisbelow(True)
    return ax


def key(ax: Axes, entries: Sequence[tuple[Artist, str]], **placing: Any) -> None:
    """A legend. Its words go in afterwards, since Matplotlib drops those that start with _."""
    settings: dict[str, Any] = {"fontsize": 8.5, "edgecolor": "none", "framealpha": 0.85} | placing
    legend = ax.legend([artist for artist, _ in entries], ["."] * len(entries), **settings)
    for text, (_, words) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=words, **LITERAL)


def shortened(text: str, most: int) -> str:
    """Cut from the middle, since long names often differ only at one end."""
    if len(text) <= most:
        return text
    tail = (most - 1) // 2
    return f"{text[: most - 1 - tail]}…{text[-tail:]}"


def wrapped(text: str, width: int, most_lines: int) -> str:
    for length in range(width * most_lines, 0, -4):
        lines = textwrap.wrap(shortened(text, length), width, break_on_hyphens=False)
        if len(lines) <= most_lines:
            break
    return "\n".join(lines)
