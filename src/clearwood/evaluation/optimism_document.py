"""What an evaluation says of optimism, of the columns chosen and of how far risks move."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from clearwood.documents import Block, Cell, Detail, Figure, Grid, Picture
from clearwood.evaluation.results import Evaluation
from clearwood.evaluation.tables import score_figure
from clearwood.evaluation.wording import metric_title
from clearwood.metrics import METRICS
from clearwood.models.text import name_text, percent_text

_REPORTED = "auc", "calibration_slope", "calibration_intercept", "brier"
_MOST_COLUMNS = 30


def apparent_figures(evaluation: Evaluation) -> dict[str, Figure]:
    apparent = evaluation.apparent or {}
    return {name: Figure(value, METRICS[name].text(value)) for name, value in apparent.items()}


def corrected_grid(evaluation: Evaluation) -> Grid:
    """The few metrics that a journal asks for."""
    apparent, rows = apparent_figures(evaluation), list[list[Cell]]()
    for name in (name for name in _REPORTED if name in apparent):
        score = score_figure(evaluation, name)
        ends = Figure(score.value, evaluation.interval_text(name))
        rows.append([metric_title(evaluation, name), apparent[name], score, ends])
    return Grid("Corrected for optimism", ["Metric", "Apparent", "Corrected", "95% interval"], rows)


def stability_blocks(evaluation: Evaluation) -> Iterator[Block]:
    if (selection := evaluation.selection) is not None:
        rows: list[list[Cell]] = [
            [name_text(str(name)), Figure(share, percent_text(share))]
            for name, share in selection.head(_MOST_COLUMNS).items()
        ]
        cut = f"The first {len(rows)} of {len(selection):,}." * (len(rows) < len(selection))
        yield Grid("How often each column was used", ["Column", "Resamples"], rows, cut)
    if evaluation.instability is None:
        return
    moves = _moves(evaluation)
    changes = f"A row's decision changes in {percent_text(moves['changed'])} of the resamples."
    if not evaluation.probabilistic:
        yield changes
        return
    risk = "risk" if evaluation.positive is not None else "probability of its predicted class"
    yield (
        f"From one resample's model to another, a row's {risk} moves by "
        f"{100 * moves['movement']:.1f} points on average, and by "
        f"{100 * moves['movement_95']:.1f} or more for one row in twenty. {changes}"
    )
    caption = "Each line is one row. Where it is long, other rows would have given another risk."
    yield Detail(lambda: [Picture("instability", evaluation, caption)])


def optimism_dict(evaluation: Evaluation) -> dict[str, Any]:
    if (optimism := evaluation.optimism) is None:
        return {}
    return {
        "apparent": evaluation.apparent,
        "correction": "632_plus" if optimism.why_632 else "harrell",
        "optimism": optimism.table.to_dict("index"),
        "selection": None if optimism.selection is None else optimism.selection.to_dict(),
        "instability": _moves(evaluation),
    }


def _moves(evaluation: Evaluation) -> dict[str, float]:
    rows = evaluation.instability
    assert rows is not None
    weights = rows["weight"].to_numpy()
    moves = {
        name: float(np.average(rows[name], weights=weights)) for name in ("movement", "changed")
    }
    far = np.quantile(rows["movement"], 0.95, method="inverted_cdf", weights=weights)
    return moves | {"movement_95": float(far)}
