"""Where a model fails, as a table and in words."""

from collections.abc import Iterator

from clearwood.documents import Block, Cell, Figure, Grid
from clearwood.errors import counted
from clearwood.evaluation.wording import pvalue_text
from clearwood.models.risk_text import class_text
from clearwood.models.text import name_text
from clearwood.scorers import has_risks
from clearwood.validation.checks import rate_text
from clearwood.validation.results import Validation


def segment_blocks(validation: Validation) -> Iterator[Block]:
    if (segments := validation.segments) is None or segments.empty:
        return
    rows: list[list[Cell]] = [
        [
            each["conditions"],
            *([name_text(each["class"])] if "class" in each else []),
            Figure(each["rows"], f"{each['rows']:,}"),
            *(Figure(each[name], rate_text(each[name])) for name in ("predicted", "observed")),
            Figure(
                low := each["observed_low"],
                f"{rate_text(low)} to {rate_text(each['observed_high'])}",
            ),
            Figure(each["excess"], f"{each['excess']:+,.0f}"),
            Figure(each["pvalue"], pvalue_text(each["pvalue"])),
        ]
        for each in segments.to_dict("records")
    ]
    headings = ["Rows where", *["Class"] * ("class" in segments), "Rows", "Predicted", "Observed"]
    headings += ["95% interval", "Excess", "Held-out p"]
    caption = (
        "Each was found in some of the rows, and confirmed on the others. The excess is the "
        "events that happened, less those predicted."
    )
    if not has_risks(validation.model):
        caption += " Points predict no rate, so here it is that of all rows with the same points."
    spare = [len(headings) - at for at in (1, 3, 2)]
    yield Grid("Where it fails", headings, rows, caption, spare=spare)


def segment_sentence(validation: Validation) -> str:
    if (segments := validation.segments) is None or not validation.segments_searched:
        return ""
    if segments.empty:
        bands = validation.bands
        is_bent = validation.has_rates and bands is not None and bands["off"].mean() > 0.25
        if validation.checks[1].passed is False or is_bent:
            return "Its rates are off throughout: no one segment of the rows stands out."
        return "No segment of the rows was found in which it errs beyond chance."
    worst, schema = segments.iloc[0], validation.model.schema
    event = class_text(schema, schema.classes.index(worst.get("class", validation.positive)))
    expected = "it expected" if has_risks(validation.model) else "their points suggest"
    among = f", the worst of {len(segments)} segments" * (len(segments) > 1)
    return (
        f"It errs most where {worst['conditions']} ({counted(worst['rows'], 'row')}{among}): "
        f"{expected} a rate of {rate_text(worst['predicted'])} for {event}, and the rate is "
        f"{rate_text(worst['observed'])}."
    )
