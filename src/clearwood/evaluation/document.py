"""What an evaluation and a comparison say, as documents."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from clearwood.checks import Finding
from clearwood.documents import (
    Block,
    Cell,
    Detail,
    Document,
    Figure,
    Grid,
    Note,
    Picture,
    Section,
    Tile,
    wrapped,
)
from clearwood.documents.colours import PALETTE
from clearwood.evaluation.comparison import Comparison
from clearwood.evaluation.optimism_document import (
    apparent_figures,
    corrected_grid,
    stability_blocks,
)
from clearwood.evaluation.results import Evaluation
from clearwood.evaluation.sizes import Sizes
from clearwood.evaluation.slider import threshold_blocks
from clearwood.evaluation.tables import (
    classes_grid,
    confusion_grid,
    costs_grid,
    curve_blocks,
    difference_figures,
    metric_tiles,
    metrics_grid,
    score_figure,
)
from clearwood.evaluation.verdicts import guessing
from clearwood.evaluation.wording import (
    capitalised,
    metric_title,
    positive_text,
    pvalue_text,
    setting_text,
    size_text,
    time_text,
)
from clearwood.metrics import METRICS
from clearwood.metrics.differences import Difference
from clearwood.models.document import (
    data_section,
    model_section,
    predicting,
    reproducing_blocks,
    review_sections,
    training_missing,
)
from clearwood.models.model import Model
from clearwood.models.sample_size import too_few_events
from clearwood.models.text import name_text

SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
_MOST_DRAWN_CLASSES = 40
_STALE = "This estimate is of the learner alone, without the edits that were then made by hand."


def evaluation_document(evaluation: Evaluation) -> Document:
    schema, tiles = evaluation.schema, _tiles(evaluation)
    opening = [f"{evaluation.name} for {name_text(schema.target)}, by {evaluation.description}."]
    takes = f"takes {time_text(evaluation.fit_seconds)} to fit."
    if size := size_text(evaluation):
        is_mean = len(evaluation.repeats) > 1 and not evaluation.optimism
        takes = f"has {size}{' on average' * is_mean}, and {takes}"
        amount, noun = size.split()
        tiles.append(Tile("Size", amount, noun + ", on average" * (not evaluation.optimism)))
    if evaluation.method != "validation":  # which fits nothing
        opening.append(f"A model {takes}")
    if evaluation.positive is not None:
        opening.append(positive_text(evaluation))
    estimate = [Detail(lambda: [_terms([evaluation])]), *_estimate_blocks(evaluation)]
    if evaluation.optimism and (few := _few_events(evaluation)):  # a page has it at the top
        estimate.append(Detail(list, lambda: wrapped(few[0])))
    sections = [
        Section("estimate", "How well it does", estimate),
        *_further_sections(evaluation, None),
        data_section(schema, evaluation.missing),
    ]
    return _document(f"Evaluation of {evaluation.name}", evaluation, sections, tiles, opening)


def model_document(model: Model, evaluation: Evaluation | None) -> Document:
    """A model with the estimate of how it does, of which a terminal shows only the verdict."""
    if evaluation is None:
        return model.document()
    tiles, missing = _tiles(evaluation), training_missing(model)
    if model.size_unit is not None:
        tiles.append(Tile(model.size_unit[1].capitalize(), f"{model.size:,}", "in this model"))
    if evaluation.missing and evaluation.schema.names == model.schema.names:
        missing = evaluation.missing
    rest = Detail(lambda: [_terms([evaluation]), *_estimate_blocks(evaluation)])
    is_stale = bool(model.history) and not evaluation.prefitted
    estimate: list[Block] = [f"Estimated by {evaluation.description}.", *[_STALE] * is_stale]
    if optimism := evaluation.optimism:  # asked for by name, so a terminal shows it too
        grid, remarks = corrected_grid(evaluation), [optimism.notes[0], *_few_events(evaluation)]
        estimate += [grid, Detail(list, lambda: wrapped(" ".join(remarks)))]
    estimate.append(rest)
    sections = [
        model_section(model, importance=evaluation.importance is None),
        *review_sections(model),
        Section("estimate", "How well it does", estimate),
        *_further_sections(evaluation, model),
        data_section(model, missing),
    ]
    document = _document("Model report", evaluation, sections, tiles)
    *others, settings = document.sections
    settings = replace(settings, blocks=[*settings.blocks, *reproducing_blocks(model)])
    verdict = [*document.verdict, *[_STALE] * is_stale]
    return replace(document, sections=[*others, settings], verdict=verdict)


def comparison_document(comparison: Comparison) -> Document:
    best, everyone = comparison[comparison.best], list(comparison.evaluations.values())
    if isinstance(comparison, Sizes):
        kind, heading = "sizes", comparison.budget.unit.capitalize()
        what = f"{comparison.learner_name} for {name_text(best.schema.target)} at each size"
        picture, curves = Picture("sizes", comparison), []
    else:
        kind, heading = "learners", "Learner"
        what = f"Learners for {name_text(best.schema.target)}"
        caption = (
            "Intervals can overlap where a difference is real: "
            "the test compares learners on the same rows."
        )
        picture = Picture("comparison", comparison, caption)
        curves = [Detail(lambda: _compared_curves(comparison))]
    key = (
        f"{positive_text(best)} The best constant is {guessing(comparison[comparison.baseline])}. "
        "Each score has its 95% interval."
    )
    ranking: list[Block] = [Detail(lambda: [picture]), _ranking_grid(comparison, heading), key]
    method: list[Block] = [
        Detail(lambda: [_terms(everyone)]),
        *_notes(comparison),
        Detail(lambda: [_differences_grid(comparison), *costs_grid(best.schema, best.costs)]),
    ]
    preferred = comparison.simplest, *comparison.evaluations
    chosen = comparison[next(name for name in preferred if name != comparison.baseline)]
    slider = Detail(lambda: threshold_blocks(chosen, None))
    sections = [
        Section("ranking", "The ranking", ranking),
        Section("estimate", "How that was estimated", method),
        Section("curves", "How they rank rows", curves),
        Section("threshold", f"Choosing a threshold: {chosen.name}", [slider]),
        data_section(best.schema, None),
    ]
    opening, tiles = [f"{what}, by {comparison.description}."], _comparison_tiles(comparison)
    return _document(f"Comparison of {kind}", comparison, sections, tiles, opening)


def findings_json(findings: Sequence[Finding]) -> list[dict[str, Any]]:
    return [finding.to_dict() for finding in findings]


def raised(findings: Sequence[Finding]) -> list[str]:
    """The findings that were given as warnings."""
    return [str(finding) for finding in findings if finding.severity != "note"]


def _document(
    kind: str,
    result: Evaluation | Comparison,
    sections: Sequence[Section],
    tiles: Sequence[Tile],
    opening: Sequence[str] = (),
) -> Document:
    one = result if isinstance(result, Evaluation) else result[result.best]
    # The first sentence is set large.
    verdict = SENTENCE_END.split(result.verdict or f"{result.description}.", maxsplit=1)
    settings = Section("settings", "To reproduce it", [Detail(lambda: _settings(result.settings))])
    return Document(
        kind,
        predicting(one.schema),
        [*sections, settings],
        verdict,
        tiles,
        opening=opening,
        warnings=[*raised(result.findings), *_few_events(one)],
    )


def _few_events(evaluation: Evaluation) -> list[str]:
    if evaluation.class_cases is None or evaluation.frozen:
        return []
    schema, selection = evaluation.schema, evaluation.selection
    tried = 0 if selection is None else len(selection)
    return too_few_events(schema, evaluation.class_cases, evaluation.scoring.positive, tried)


def _settings(settings: Mapping[str, Any]) -> Iterator[Grid]:
    if rows := [[name, setting_text(value)] for name, value in settings.items()]:
        yield Grid("", ["Setting of the estimate", "Value"], rows)


def _terms(evaluations: Sequence[Evaluation]) -> str:
    if any(evaluation.prefitted for evaluation in evaluations):
        return "What was fitted beforehand may have seen these rows."
    if any(evaluation.optimism for evaluation in evaluations):
        return "The figures hold for new rows that resemble these."
    return (
        "Models were learned afresh for this, and judged on rows that they had not seen. The "
        "figures hold for new rows that resemble these."
    )


def _notes(result: Evaluation | Comparison) -> list[Note]:
    warned = raised(result.findings)
    return [Note("aside", note) for note in result.notes if note not in warned]


def _tiles(evaluation: Evaluation) -> list[Tile]:
    of_classes = "balanced_accuracy" if evaluation.positive is None else "recall"
    wanted = ["cost", "accuracy", of_classes, "auc"]
    if (deciding := evaluation.settings.get("metric", "accuracy")) not in wanted:
        wanted = [deciding, *wanted][:4]
    return metric_tiles(evaluation, wanted)


def _estimate_blocks(evaluation: Evaluation) -> Iterator[Block]:
    beside = [("Apparent", apparent_figures(evaluation))] if evaluation.optimism else []
    if guess := evaluation.baseline:
        scores = {name: score_figure(guess, name) for name in METRICS if name in guess.metrics}
        beside.append((capitalised(guessing(guess)), scores))
    yield metrics_grid(evaluation, "Corrected" if evaluation.optimism else "Estimate", beside)
    yield confusion_grid(evaluation)
    yield classes_grid(evaluation)
    yield from _notes(evaluation)
    yield from _cheaper_threshold(evaluation)
    yield Detail(lambda: _pictures(evaluation))


def _pictures(evaluation: Evaluation) -> Iterator[Block]:
    yield from costs_grid(evaluation.schema, evaluation.costs)
    if 2 < len(evaluation.classes) <= _MOST_DRAWN_CLASSES:
        yield Picture(
            "confusion", evaluation, "Test predictions: blue are right, and orange wrong."
        )
    yield from curve_blocks(evaluation, [evaluation])


def _cheaper_threshold(evaluation: Evaluation) -> Iterator[str]:
    if evaluation.costs is None or evaluation.positive is None or not evaluation.probabilistic:
        return
    curve = evaluation.cost_curve()
    if curve.best_cost < evaluation.interval("cost")[0] and not math.isinf(curve.best_threshold):
        tuned = evaluation.settings.get("threshold") == "cost"
        yield (
            f"In hindsight, predicting {name_text(curve.positive)} from a probability of "
            f"{curve.best_threshold_text} would have cost {METRICS['cost'].text(curve.best_cost)} "
            f"a row.{'' if tuned else ' --threshold cost tunes that honestly.'}"
        )


def _further_sections(evaluation: Evaluation, model: Model | None) -> list[Section]:
    importance = Detail(lambda: _importance(evaluation, model))
    slider = Detail(lambda: threshold_blocks(evaluation, model.decision if model else None))
    return [
        Section("stability", "How stable the fit is", list(stability_blocks(evaluation))),
        Section("importance", "Which columns matter", [importance]),
        Section("threshold", "Choosing a threshold", [slider]),
    ]


def _importance(evaluation: Evaluation, model: Model | None) -> Iterator[Picture]:
    if (frame := evaluation.importance) is None:
        return
    caption = (
        "How much worse the probabilities of held-out rows get when a column is shuffled, with 95% "
        "intervals. Columns that say the same cover for each other, and none need be a cause. It "
        "is measured on the models of the folds"
    )
    if model is not None:
        unused = [
            n for n, used in zip(model.schema.names, model.used_columns, strict=True) if not used
        ]
        frame = frame.drop(unused, errors="ignore")
        caption += ", and shown for the columns that this model uses"
    if frame.to_numpy().any():
        yield Picture("importance", replace(evaluation, importance=frame), f"{caption}.")


def _comparison_tiles(comparison: Comparison) -> list[Tile]:
    roles = {comparison.best: f"Best: {comparison.best}"}
    roles.setdefault(comparison.simplest, f"Simplest that keeps up: {comparison.simplest}")
    roles[comparison.baseline] = capitalised(guessing(comparison[comparison.baseline]))
    tiles = []
    for name, role in roles.items():
        evaluation, metric = comparison[name], comparison.metric
        note = ", ".join(filter(None, [metric_title(evaluation, metric), size_text(evaluation)]))
        tiles.append(Tile(role, score_figure(evaluation, metric).text, note))
    return tiles


def _ranking_grid(comparison: Comparison, heading: str) -> Grid:
    """Each evaluation's scores, size and time, and how it stands against the best."""
    evaluations = [comparison[name] for name in comparison.table.index]
    metrics, against_best = comparison.shown_metrics, {t.second: t for t in comparison.tests}
    in_time, rows = any(each.shuffled for each in evaluations), []
    for each in evaluations:
        row: list[Cell] = [each.name]
        row += [
            replace(
                score_figure(each, m), interval=each.interval_text(m), margin=each.margin_text(m)
            )
            for m in metrics
        ]
        if in_time:
            row.append(
                score_figure(each.shuffled, metrics[0]) if each.shuffled else Figure(math.nan, "")
            )
        took = "" if each.kind == "constant" else time_text(each.fit_seconds)
        row += [Figure(each.size or math.nan, size_text(each)), Figure(each.fit_seconds, took)]
        rows.append([*row, _standing(against_best.get(each.name), comparison.margin)])
    titles = [metric_title(evaluations[0], metric) for metric in metrics]
    return Grid(
        "",
        [heading, *titles, *["Shuffled"] * in_time, "Size", "Fit", "To best (p)"],
        rows,
        sorts=True,
        spare=[1 + metrics.index(m) for m in ("balanced_accuracy", "accuracy") if m in metrics[1:]],
        abbreviations={"Balanced accuracy": "Bal. acc."},
    )


def _standing(test: Difference | None, margin: float) -> str:
    if test is None:
        return "best"
    if math.isnan(test.adjusted_pvalue):
        return "untested"
    standing = "worse" if test.significant else "close" if test.advantage <= margin else "behind"
    return f"{standing} {pvalue_text(test.adjusted_pvalue)}"


def _differences_grid(comparison: Comparison) -> Grid:
    metric = comparison.metric
    rows: list[list[Cell]] = [
        [
            test.second,
            *difference_figures(test, metric, comparison[comparison.best].metrics[metric]),
            "measurably worse" if test.significant else "could be chance",
        ]
        for test in comparison.tests
    ]
    headings = "Learner", "Behind by", "95% interval", "p", "Finding"
    caption = "Each interval is for its pair alone; p allows for the number of pairs."
    return Grid(f"Against the best, {comparison.best}", headings, rows, caption)


def _compared_curves(comparison: Comparison) -> Iterator[Block]:
    learners = [name for name in comparison if name != comparison.baseline]
    blocks = list(curve_blocks(comparison, list(comparison.evaluations.values())))
    if blocks and (hidden := learners[len(PALETTE) :]):  # each curve needs a colour
        text = f"These are the best {len(PALETTE)} of {len(learners)} learners."
        yield Note("aside", f"{text} Not drawn: {', '.join(hidden)}.", of_pictures=True)
    yield from blocks
