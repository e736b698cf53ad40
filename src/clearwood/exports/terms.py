"""What the exports share: the user's gaps and labels, free names, and reasons to refuse."""

import math

from clearwood.data.schema import Level, Schema
from clearwood.errors import ClearwoodError
from clearwood.models.model import Model


def gap_numbers(schema: Schema) -> list[float]:
    """The numbers, such as -999, that the user said mark a gap."""
    return sorted(set(filter(math.isfinite, map(_as_number, schema.gap_spellings))))


def gap_words(schema: Schema) -> list[str]:
    """The text, such as NA, that the user said marks a gap."""
    words = {spelling.strip() for spelling in schema.gap_spellings}
    return sorted(word for word in words if word and not math.isfinite(_as_number(word)))


def _as_number(spelling: str) -> float:
    try:
        return float(spelling)
    except ValueError:
        return math.nan


def plain_labels(schema: Schema) -> list[Level]:
    """The classes in one type that any language has: Boolean, whole, real, or else their text."""
    labels = schema.labels
    return list(labels.tolist() if labels.dtype.kind in "bif" else map(str, schema.classes))


def free_name(wanted: str, taken: set[str]) -> str:
    """Claim a name that differs from those taken by more than letter case."""
    while wanted.casefold() in taken:
        wanted += "_"
    taken.add(wanted.casefold())
    return wanted


def check_size(model: Model, most: int, format_name: str, other_way: str) -> None:
    classes = len(model.classes)
    if model.size * classes > most:
        raise ClearwoodError(
            f"This model has {model.size:,} leaves or rules. With {classes:,} classes, "
            f"{format_name} takes at most {most // classes:,}. Fit fewer or smaller members "
            f"(n_estimators, max_depth), or {other_way}."
        )


def unexportable(model: Model) -> ClearwoodError:
    return ClearwoodError(
        f"This model holds a scikit-learn classifier ({model.summary}), whose workings Clearwood "
        "cannot write out. Use one of Clearwood's own learners."
    )
