"""What a validation says of whom the model treats worse, and through which columns."""

from collections.abc import Iterator

from clearwood.documents import Block, Cell, Figure, Grid
from clearwood.errors import option
from clearwood.metrics.impact import FEWEST_ROWS, comparable
from clearwood.models.text import name_text
from clearwood.validation.checks import rate_text
from clearwood.validation.proxies import proxy_blocks, proxy_sentence
from clearwood.validation.results import Validation

_RATIO = ["impact_ratio", "impact_ratio_low", "impact_ratio_high"]


def impact_blocks(validation: Validation) -> Iterator[Block]:
    if (table := validation.groups) is None:
        return
    if "impact_ratio" in table and len(table) > 1 and table["impact_ratio"].notna().any():
        rows: list[list[Cell]] = [
            [
                name_text(label),
                Figure(1 - flagged, rate_text(1 - flagged)),
                Figure(ratio, f"{ratio:.2f}"),
                Figure(low, f"{low:.2f} to {high:.2f}"),
            ]
            for label, flagged, ratio, low, high in table[["flagged", *_RATIO]].itertuples()
        ]
        caption = (
            f"Not being given {validation.event_text} is taken as favourable; if it is not, name "
            f"the other class with {option('positive').rstrip('=')}. The ratio is to the most "
            "favoured group, and its interval allows that another may be that in truth."
        )
        if not comparable(table["cases"].to_numpy()).all():
            caption += f" A group of under {FEWEST_ROWS} rows is not taken as the most favoured."
        headings = name_text(table.index.name), "Not flagged", "Impact ratio", "95% interval"
        yield Grid("Impact ratios", headings, rows, f"{caption} It shows compliance with no law.")
    yield from proxy_blocks(validation.proxies, table.index.name)


def impact_sentences(validation: Validation) -> list[str]:
    """Only where some group is favoured less beyond chance."""
    if (table := validation.groups) is None or "impact_ratio" not in table:
        return []
    worse = table[comparable(table["cases"].to_numpy()) & (table["impact_ratio_high"] < 1)]
    if worse.empty:
        return []
    by, at = table.index.name, worse["impact_ratio"].argmin()
    ratio, low, high = worse[_RATIO].iloc[at]
    return [
        f"The impact ratio of {name_text(worse.index[at])} is {ratio:.2f} (95% interval "
        f"{low:.2f} to {high:.2f}).",
        f"The model reads {name_text(by)} itself." * validation.reads_group,
        proxy_sentence(validation.proxies, by),
    ]
