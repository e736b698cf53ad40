"""Pictures and the HTML report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Matplotlib and Jinja2 are imported only when something is drawn.
_HOMES = {
    "report": "page",
    "plot_tree": "plots.tree",
    "plot_roc": "plots.curves",
    "plot_precision_recall": "plots.curves",
    "plot_lift": "plots.curves",
    "plot_calibration": "plots.curves",
    "plot_cost": "plots.curves",
    "plot_confusion": "plots.confusion",
    "plot_importance": "plots.importance",
    "plot_sizes": "plots.scores",
    "plot_comparison": "plots.scores",
}

__all__ = list(_HOMES)

if TYPE_CHECKING:
    from clearwood.reporting.page import report as report
    from clearwood.reporting.plots.confusion import plot_confusion as plot_confusion
    from clearwood.reporting.plots.curves import plot_calibration as plot_calibration
    from clearwood.reporting.plots.curves import plot_cost as plot_cost
    from clearwood.reporting.plots.curves import plot_lift as plot_lift
    from clearwood.reporting.plots.curves import plot_precision_recall as plot_precision_recall
    from clearwood.reporting.plots.curves import plot_roc as plot_roc
    from clearwood.reporting.plots.importance import plot_importance as plot_importance
    from clearwood.reporting.plots.scores import plot_comparison as plot_comparison
    from clearwood.reporting.plots.scores import plot_sizes as plot_sizes
    from clearwood.reporting.plots.tree import plot_tree as plot_tree


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
