"""What a validation says: as a document, and as data for JSON."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from clearwood.documents import (
    Block,
    Cell,
    Detail,
    Document,
    Figure,
    Gallery,
    Grid,
    Note,
    Picture,
    Section,
    Tile,
    plain,
)
from clearwood.documents.colours import FAINT, PALETTE
from clearwood.errors import counted
from clearwood.evaluation.document import SENTENCE_END, raised
from clearwood.evaluation.tables import confusion_grid, costs_grid, curve_blocks, metric_tiles
from clearwood.explanation.shapley import is_in_log_odds
from clearwood.models.document import Missing, data_section, model_section, predicting
from clearwood.models.model import Model
from clearwood.models.text import name_text, percent_text
from clearwood.scorers import External, ScoreColumn
from clearwood.validation import tables
from clearwood.validation.impact import impact_blocks
from clearwood.validation.results import Validation
from clearwood.validation.segment_text import segment_blocks
from clearwood.validation.stability import PSI_LIMIT

_MOST_MOVES, _MOST_COLUMNS = 5, 20


def validation_document(validation: Validation) -> Document:
    model, warned = validation.model, [*raised(validation.findings), *validation.warnings]
    notes = [Note("aside", note) for note in validation.notes if note not in warned]
    parts = ("groups", validation.groups), ("periods", validation.periods)
    groups = [tables.groups_grid(validation, *part) for part in parts if part[1] is not None]
    sections = [
        Section("checks", "Checks", [tables.checks_grid(validation), *notes]),
        Section("performance", "How well it does", list(_performance(validation))),
        Section("segments", "Where it fails", list(segment_blocks(validation))),
        Section("contributions", "What moves the risk", [Detail(lambda: _moving(validation))]),
        Section("tiers", "By tier", list(tables.tier_grids(validation))),
        Section("stability", "How the rows have moved", list(_stability(validation))),
        Section("parts", "By group and over time", groups),
        Section("impact", "Whom it treats worse", list(impact_blocks(validation))),
        Section("against", "Against another model", list(_against(validation))),
    ]
    if not isinstance(model, External):
        sections += [
            model_section(model, printed=False),
            Section("constraints", "Constraints and edits", [Detail(lambda: _constraints(model))]),
            data_section(model, _missing(validation)),
        ]
    return Document(
        "Validation report",
        predicting(model.schema),
        sections,
        SENTENCE_END.split(validation.verdict),
        _tiles(validation),
        failed=not validation.passed,
        opening=[f"{model.summary}.", _scored(validation)],
        warnings=warned,
    )


def _scored(validation: Validation) -> str:
    scored, labelled = f"Scored as it is on {counted(validation.rows, 'row')}", validation.labelled
    if labelled < validation.rows:
        scored += f", of which {labelled:,} have a label" if labelled else ", unlabelled"
    about = "" if validation.positive is None else f" The risk is that of {validation.event_text}."
    return f"{scored}.{about}"


def _tiles(validation: Validation) -> list[Tile]:
    judged = [check.passed for check in validation.checks if check.passed is not None]
    unchecked = len(validation.checks) - len(judged)
    note = f"{unchecked} more not checked" if unchecked else ""
    tiles = [Tile("Checks passed", f"{sum(judged)} of {len(judged)}", note)]
    if (performance := validation.evaluation) is not None:
        wanted = ("auc",) if validation.positive is None else ("gini", "calibration_slope")
        deciding = "accuracy" if performance.costs is None else "cost"
        tiles += metric_tiles(performance, [*wanted, deciding])
    psi = math.nan if validation.stability is None else validation.stability["psi"].iloc[0]
    if not math.isnan(psi):
        tiles.append(Tile("Score's stability index", f"{psi:.3f}", f"the limit is {PSI_LIMIT}"))
    return tiles


def _performance(validation: Validation) -> Iterator[Block]:
    if (performance := validation.evaluation) is not None:
        yield tables.then_and_now_grid(validation, performance)
        yield confusion_grid(performance)
        yield tables.bands_grid(validation)
        yield Detail(lambda: curve_blocks(performance, [performance]))


def _moving(validation: Validation) -> Iterator[Grid]:
    if (sizes := validation.contributions) is None or not sizes.any():
        return
    used = sizes[sizes > 0]
    rows: list[list[Cell]] = [
        [
            name_text(str(name)),
            Figure(size, f"{size:.3f}"),
            Figure(share := size / used.sum(), percent_text(share)),
            Figure(share, percent_text(share), bar=[(PALETTE[0], share), (FAINT, 1 - share)]),
        ]
        for name, size in used.head(_MOST_COLUMNS).items()
    ]
    output = "log odds" if is_in_log_odds(validation.model) else "risk"
    event = "each class" if validation.positive is None else validation.event_text
    caption = (
        f"How far a column moves the {output} of {event} from that of the average training row, "
        "either way: the mean size of its Shapley values on a draw of these rows. It shows what "
        "the model does, not what causes what."
    )
    caption += f" These are the first {len(rows)} of {len(used):,}." * (len(rows) < len(used))
    yield Grid("", ["Column", f"Mean move in {output}", "Share", ""], rows, caption)


def _stability(validation: Validation) -> Iterator[Block]:
    if (stability := validation.stability) is None:
        return
    yield tables.stability_grid(validation)
    caption = "A bar past the limit is a shift only if chance cannot explain it."
    shifted = stability.index[1:][stability["shifted"].iloc[1:]]
    moves = [
        Picture("stability", validation, options={"column": name})
        for name in (stability.index[0], *shifted[:_MOST_MOVES])
        if name in validation.distributions
    ]
    yield Detail(lambda: [Gallery([Picture("stability", validation, caption), *moves])])


def _against(validation: Validation) -> Iterator[Grid]:
    if (challenge := validation.against) is not None:
        if challenge.tests and validation.evaluation is not None:
            yield tables.tests_grid(validation.evaluation, challenge)
        yield tables.swaps_grid(validation, challenge)


def _constraints(model: Model) -> Iterator[Grid]:
    """What people decided, apart from what was learned. That there was none is said too."""
    rows = [["Decision", model.decision.describe(model.schema) or "Predicts the likeliest class."]]
    rows += [["Constraint", sentence] for sentence in model.constraints or ["None."]]
    rows += [[f"Edit {number}", edit] for number, edit in enumerate(model.edits, 1)]
    rows += [["Edits", "None: it is as it was fitted."]] * (not model.edits)
    yield Grid("", ["What", "As it stands"], rows)
    yield from costs_grid(model.schema, model.decision.costs)


def _missing(validation: Validation) -> Missing | None:
    if validation.stability is None:
        return None
    columns = map(validation.distributions.__getitem__, validation.model.schema.names)
    return np.array([shares["new"].get("(missing)", 0.0) for shares in columns]), None


def validation_dict(validation: Validation) -> dict[str, Any]:
    schema, estimate, other = validation.model.schema, validation.estimate, validation.against
    confusion, segments = validation.confusion, validation.segments
    keys = {
        "target": schema.target,
        "classes": schema.classes,
        "positive": validation.positive,
        "rows": validation.rows,
        "labelled": validation.labelled,
        "unknown_rows": validation.unknown_rows,
        "unscored_rows": validation.unscored_rows,
        "score": _score_dict(validation.model),
        "weight_kind": validation.weight_kind,
        "reference": validation.reference,
        "passed": validation.passed,
        "checks": [asdict(check) | {"limit": check.limit} for check in validation.checks],
        "verdict": validation.verdict,
        "notes": validation.notes,
        "findings": [finding.to_dict() for finding in validation.findings],
        "metrics": validation.metrics,
        "intervals": validation.intervals,
        "confusion": None if confusion is None else confusion.to_numpy(),
        "estimate": estimate
        and {name: getattr(estimate, name) for name in ("description", "metrics", "intervals")},
        "bands": _records(validation.bands, "band"),
        "segments": None if segments is None else segments.to_dict("records"),
        "tiers": _records(validation.tiers, "tier"),
        "stability": _records(validation.stability, "column"),
        "distributions": {
            name: _records(shares, "bin") for name, shares in validation.distributions.items()
        },
        "groups": _records(validation.groups, "group"),
        "proxies": _records(validation.proxies, "column"),
        "reads_group": validation.reads_group,
        "periods": _records(validation.periods, "period"),
        "against": other
        and {
            "metrics": other.evaluation.metrics if other.evaluation else {},
            "intervals": other.evaluation.intervals if other.evaluation else {},
            "score": _score_dict(other.model),
            "tests": {metric: asdict(test) for metric, test in other.tests.items()},
            "swaps": _records(other.swaps, "model", "against"),
            "changed": other.changed.index.to_numpy() + 1,  # as explain counts rows
        },
        "warnings": validation.warnings,
    }
    return dict(plain(keys))


def _score_dict(model: Model) -> dict[str, Any] | None:
    if not isinstance(model, ScoreColumn):
        return None
    reading = {"scale": model.scale, "direction": "rising" if model.rising else "falling"}
    return {"column": model.name, **reading, "threshold": model.cutoff}


def _records(frame: Any, *index: str) -> Any:
    return None if frame is None else frame.reset_index(names=list(index)).to_dict("records")
