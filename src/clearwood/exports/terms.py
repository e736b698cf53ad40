"""What the exports share: the user's gaps and labels, free names, and reasons to refuse."""

from clearwood.data.schema import Level, Schema
from clearwood.errors import ClearwoodError
from clearwood.models.model import Model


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
