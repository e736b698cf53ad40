"""A validation's tables."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from clearwood.documents import Cell, Figure, Grid
from clearwood.errors import counted
from clearwood.evaluation.tables import difference_figures, metrics_grid, score_figure
from clearwood.evaluation.wording import metric_title, pvalue_text
from clearwood.metrics import METRICS, Performance
from clearwood.metrics.bands import ODDS_LIMIT
from clearwood.models.risk_text import class_text
from clearwood.models.text import name_text
from clearwood.scorers import ScoreColumn, has_risks
from clearwood.validation.against import Challenge
from clearwood.validation.checks import estimated_metrics, rate_text
from clearwood.validation.groups import FEWEST_OF_A_CLASS, FEWEST_ROWS
from clearwood.validation.results import Validation
from clearwood.validation.stability import PSI_LIMIT

_MOST_STEADY, _MOST_PAIRS = 10, 12
_OUTCOMES = {True: "passed", False: "FAILED", None: "not checked"}


def checks_grid(validation: Validation) -> Grid:
    rows = [
        [c.name.capitalize(), c.limit, _OUTCOMES[c.passed], c.finding] for c in validation.checks
    ]
    caption = "A check fails only where the miss is also too large to be chance."
    return Grid("", ["Check", "Limit", "Result", "Finding"], rows, caption, explained=True)


def _figure(value: float, text: Callable[[float], str] | str) -> Figure:
    if math.isnan(value):
        return Figure(math.nan, "")
    return Figure(float(value), format(value, text) if isinstance(text, str) else text(value))


def _range(low: float, high: float, text: Callable[[float], str]) -> Figure:
    if math.isnan(low):
        return Figure(math.nan, "")
    return Figure(float(low), " to ".join(dict.fromkeys([text(low), text(high)])))


def _share(share: float, low: float, high: float) -> Figure:
    margin = METRICS["accuracy"].margin_text(share, low, high)
    return Figure(float(share), rate_text(share), _range(low, high, rate_text).text, margin)


def then_and_now_grid(validation: Validation, performance: Performance) -> Grid:
    scores, intervals = {}, {}
    for metric, (then, *ends) in estimated_metrics(
        validation.model, performance.scoring.positive
    ).items():
        if metric in METRICS:
            score, *texts = (METRICS[metric].text(each, then or None) for each in (then, *ends))
            scores[metric], intervals[metric] = (
                Figure(then, score),
                Figure(then, " to ".join(texts)),
            )
    if not scores or not validation.estimate:
        return metrics_grid(performance, "New rows", [], "Metrics")
    caption = f"When fitted, it was estimated by {validation.estimate.description}."
    beside = ("When fitted", scores), ("95% interval", intervals)
    return metrics_grid(performance, "New rows", beside, "Metrics", caption)


def bands_grid(validation: Validation) -> Grid:
    assert validation.bands is not None
    is_points = not has_risks(validation.model)
    rows: list[list[Cell]] = [
        [
            _range(band.low, band.high, "{:.6g}".format if is_points else rate_text),
            _figure(band.rows, ","),
            _figure(band.predicted, rate_text),
            _figure(band.observed, rate_text),
            _range(band.observed_low, band.observed_high, rate_text),
            _figure(band.lift, ".2f"),
            _figure(band.pvalue, pvalue_text),
            _miss(band),
        ]
        for band in validation.bands.itertuples()
    ]
    if validation.positive is None:
        title, score = "Bands of confidence: how often the predicted class is right", "Confidence"
    else:
        title, score = (
            f"Bands of risk: how often the class is {name_text(validation.positive)}",
            "Risk",
        )
    headings = [score, "Rows", "Predicted", "Observed", "95% interval", "Lift", "p", "Prediction"]
    if is_points:
        shown = [[row[at] for at in (0, 1, 3, 4, 5)] for row in rows]
        caption = "Lift is the band's rate over that of all rows."
        return Grid(title, ["Points", "Rows", "Observed", "95% interval", "Lift"], shown, caption)
    caption = (
        "Lift is the band's rate over that of all rows. A band is marked where its odds are off by "
        f"more than {ODDS_LIMIT} times, and by more than chance among so many bands."
    )
    return Grid(title, headings, rows, caption)


def _miss(band: Any) -> str:
    return ("too low" if band.predicted < band.observed else "too high") if band.off else ""


def tier_grids(validation: Validation) -> Iterator[Grid]:
    if (tiers := validation.model.tiers) is None or validation.tiers is None:
        return
    rows: list[list[Cell]] = [
        [
            name_text(tier.Index),
            Figure(tier.limit, f"{100 * tier.limit:.12g}%"),
            _figure(tier.rows, ","),
            _figure(tier.share, rate_text),
            _figure(tier.predicted, rate_text),
            _figure(tier.observed, rate_text),
            _range(tier.observed_low, tier.observed_high, rate_text),
            _figure(tier.pvalue, pvalue_text),
            _miss(tier),
        ]
        for tier in validation.tiers.itertuples()
    ]
    headings = ["Tier", "Up to", "Rows", "Share", "Predicted"]
    headings += ["Observed", "95% interval", "p", "Prediction"] * bool(validation.labelled)
    title = f"Tiers, by the risk of {class_text(validation.model.schema, tiers.positive)}"
    caption = "Each tier is tested and marked as a band is." * bool(validation.labelled)
    yield Grid(title, headings, [row[: len(headings)] for row in rows], caption, spare=(3, 6))


def stability_grid(validation: Validation) -> Grid:
    assert validation.stability is not None
    steady = (~validation.stability["shifted"]).cumsum()
    shown = validation.stability[validation.stability["shifted"] | (steady <= _MOST_STEADY + 1)]
    rows: list[list[Cell]] = [
        [
            name_text(line.Index),
            _figure(line.psi, ".3f"),
            "SHIFTED" if line.shifted else "unknown" if math.isnan(line.psi) else "no",
            _figure(line.effect, _points) if line.used else Figure(0.0, "not used"),
            line.move if line.shifted or not at or line.pvalue < 0.05 else "",
        ]
        for at, line in enumerate(shown.itertuples())
    ]
    mean = "mean probabilities" if validation.positive is None else "mean risk"
    caption = (
        f"A shift is a stability index (PSI) of {PSI_LIMIT} or more that chance cannot explain. "
        f"The effect is the change that it makes to the {mean}, in percentage points."
    )
    headings = ["Column", "Index", "Shifted", "Effect", "How it moved"]
    if isinstance(validation.model, ScoreColumn):  # which cannot be asked what a move does
        caption = caption.partition(" The effect")[0]
        headings, rows = [*headings[:3], headings[4]], [[*row[:3], row[4]] for row in rows]
    if hidden := len(validation.stability) - len(shown):
        caption += f" Not shown: {counted(hidden, 'more column')} that did not shift."
    return Grid(f"Stability against {validation.reference}", headings, rows, caption)


def _points(change: float) -> str:
    return f"{100 * change:+.1f}" if abs(change) >= 0.0005 else "0.0"


def groups_grid(validation: Validation, key: str, table: Any) -> Grid:
    judged = table.mask(table["small"], axis=0)  # a figure from a handful of rows would mislead
    columns: dict[str, list[Cell]] = {
        name_text(table.index.name): list(map(name_text, table.index))
    }

    def add(heading: str, values: Any, text: Callable[[float], str] | str) -> None:
        columns[heading] = [_figure(value, text) for value in values]

    add("Rows", table["rows"], ",")
    if 0 < validation.labelled < validation.rows:
        add("Labelled", table["labelled"], ",")
    captions = []
    if validation.positive is not None:
        add("Flagged", table["flagged"], rate_text)
        if key == "groups":
            shares = table[["flagged", "flagged_low", "flagged_high"]].to_numpy()
            columns["Flagged"] = [_share(*figures) for figures in shares]
        captions.append(f"Flagged rows are those for which it predicts {validation.event_text}.")
        if key == "groups" and table["flagged_ratio"].notna().any():
            add("Ratio", table["flagged_ratio"].where(table["cases"] >= FEWEST_ROWS), ".2f")
            captions.append("The ratio is to the least flagged group.")
        if has_risks(validation.model):
            add("Predicted", table["predicted"], rate_text)
        if validation.labelled:
            add("Observed", table["observed"], rate_text)
    if validation.labelled:
        gini, low, high = (2 * judged[f"auc{end}"] - 1 for end in ("", "_low", "_high"))
        add("Gini", gini, ".2f")
        columns["95% interval"] = [
            _range(*ends, "{:.2f}".format) for ends in zip(low, high, strict=True)
        ]
        if validation.positive is None:
            add("Accuracy", judged["accuracy"], rate_text)
        elif key == "groups":
            add("Recall", judged["recall"], rate_text)
    marks = {"too few": table["small"], "off": table.get("off"), "shifted": table.get("shifted")}
    remarks = [
        ", ".join(word for word, rows in marks.items() if rows is not None and rows.iloc[at])
        for at in range(len(table))
    ]
    if "off" in table and table["off"].any():
        captions.append(
            f"A rate is off where the observed odds differ from the predicted by more than "
            f"{ODDS_LIMIT} times, and by more than chance."
        )
    if "psi" in table:
        add("Index", table["psi"].where(table["cases"] >= FEWEST_ROWS), ".2f")
        captions.append("The index is the score's stability index.")
    if table["small"].any():
        classes = f", and {FEWEST_OF_A_CLASS} each of two classes" * bool(validation.labelled)
        captions.append(f"Judging takes {FEWEST_ROWS} rows{classes}.")
    if any(remarks):
        columns["Note"] = list(remarks)
    title = "By group" if key == "groups" else "By period"
    return Grid(title, list(columns), list(zip(*columns.values(), strict=True)), " ".join(captions))


def tests_grid(ours: Performance, challenge: Challenge) -> Grid:
    assert challenge.evaluation is not None
    rows: list[list[Cell]] = []
    for metric, test in challenge.tests.items():
        finding = "better" if test.advantage > 0 else "worse"
        rows.append(
            [
                metric_title(ours, metric),
                *(score_figure(each, metric) for each in (ours, challenge.evaluation)),
                *difference_figures(test, metric, ours.metrics[metric]),
                finding if test.significant else "could be chance",
            ]
        )
    headings = ["Metric", "This", "Other", "Better by", "95% interval", "p", "Finding"]
    caption = f"The other is: {challenge.model.summary}."
    return Grid("Against the other model", headings, rows, caption)


def swaps_grid(validation: Validation, challenge: Challenge) -> Grid:
    swaps = challenge.swaps
    if hidden := max(len(swaps) - _MOST_PAIRS, 0):
        swaps = swaps.nlargest(_MOST_PAIRS, "rows")
    observed = validation.positive is not None and validation.labelled > 0
    rows: list[list[Cell]] = [
        [
            *map(name_text, pair.Index),
            _figure(pair.rows, ","),
            _figure(pair.share, rate_text),
            *([_figure(pair.observed, rate_text)] if observed else []),
            *([pair.swap] if "swap" in swaps else []),
        ]
        for pair in swaps.itertuples()
    ]
    headings = ["This predicts", "Other predicts", "Rows", "Share"]
    headings += [f"Were {name_text(validation.positive)}"] * observed
    caption = f"Not shown: {counted(hidden, 'rarer pair')}." if hidden else ""
    if "swap" in swaps:
        headings.append("Swap")
        meaning = "With this model in the other's place, rows swap in where it does not flag them."
        caption = f"{meaning} {caption}".strip()
    return Grid("The two models' decisions", headings, rows, caption)
