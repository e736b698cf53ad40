"""The terms of an additive model or a scorecard, side by side."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from clearwood.errors import ClearwoodError, listing, suggestion
from clearwood.learners.settings import check_whole
from clearwood.models.binned.model import BinnedModel
from clearwood.models.binned.terms import Term
from clearwood.models.model import as_model
from clearwood.reporting.plots.canvas import axes, finish
from clearwood.reporting.plots.term import TERM_SIZE, draw_term

_ACROSS = 3


def plot_effects(
    model: Any,
    *,
    columns: Iterable[str] | str | None = None,
    max_terms: int = 12,
    ax: Axes | None = None,
) -> Axes:
    """Draw each term of an additive model or a scorecard, the most important first.

    A column's panel has its effect, a 95% interval, and grey bars for the training rows. These
    share one scale, so their heights can be compared. A pair of columns is a heat map.

    Parameters
    ----------
    model : Model or fitted estimator
        An additive model or a scorecard.
    columns : str or iterable of str, default=None
        Draw only the terms whose columns are all among these. None means every term.
    max_terms : int, default=12
        The most panels to draw.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. Several terms divide its space among them. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The panel, if there is one. Otherwise the invisible axes that the panels fill, and those
        are in its ``figure.axes``.

    Examples
    --------
    >>> import clearwood as cw
    >>> frame = cw.read_table("examples/penguins.csv")
    >>> X, y = frame[["bill_length_mm", "island"]], frame["species"] == "Adelie"
    >>> additive = cw.AdditiveClassifier().fit(X, y)
    >>> cw.plot_effects(additive, columns="island").get_title("left")
    'island'
    """
    binned = as_model(model)
    if not isinstance(binned, BinnedModel):
        raise ClearwoodError(
            f"plot_effects draws an additive model or a scorecard, but got {binned!r}. "
            "Try plot_importance, or describe()."
        )
    check_whole("max_terms", max_terms, 1)
    terms = sorted(_terms_of(binned, columns), key=lambda term: -term.importance)[:max_terms]
    across = min(max(len(terms), 1), _ACROSS)
    down = max(math.ceil(len(terms) / across), 1)
    ax = axes(ax, (TERM_SIZE[0] * across, TERM_SIZE[1] * down))
    if not terms:
        ax.set(xticks=[], yticks=[])
        return finish(ax, "No column is used", "", "", grid=None)
    if len(terms) == 1:
        return draw_term(binned, terms[0], ax)
    if (space := ax.get_subplotspec()) is None:
        raise ClearwoodError("Several terms need an ax that is a subplot. Or pass max_terms=1.")
    ax.set_axis_off()
    grid = space.subgridspec(down, across)
    for at, term in enumerate(terms):
        draw_term(binned, term, ax.figure.add_subplot(grid[at]))
    return ax


def _terms_of(model: BinnedModel, columns: Iterable[str] | str | None) -> list[Term]:
    if columns is None:
        return list(model.terms)
    names = model.schema.names
    wanted = [columns] if isinstance(columns, str) else list(map(str, columns))
    is_wanted = np.isin(names, wanted)
    is_wanted |= is_wanted[model.schema.sources]
    terms = [term for term in model.terms if all(is_wanted[axis.column] for axis in term.axes)]
    for name in wanted:
        if name not in names:
            raise ClearwoodError(f"The model has no column {name!r}. {suggestion(name, names)}")
    if not terms:
        used = [name for name, is_used in zip(names, model.used_columns, strict=True) if is_used]
        raise ClearwoodError(
            f"The model has no term for {listing(wanted)} alone. "
            f"It uses {listing(used, 20) or 'no column'}, some perhaps only in pairs."
        )
    return terms
