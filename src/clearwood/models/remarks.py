"""What any model says of how it came to be: its rebalancing, and its edits."""

from collections.abc import Iterable

from clearwood.models.history import EditRecord

_NOT_REAL = "so its counts and percentages are not those of the real rows."
REBALANCINGS = {
    "over": f"It learned from oversampled rows, {_NOT_REAL}",
    "under": f"It learned from undersampled rows, {_NOT_REAL}",
    "smote": f"It learned from real rows and rows made by SMOTE, {_NOT_REAL}",
    "weights": "It learned with class weights, so its percentages are of weights, not of rows.",
}


def edit_lines(history: Iterable[EditRecord]) -> list[str]:
    """Numbered, each with what it cost or gained."""
    edits, last = list[str](), 0
    for record in history:
        first, last, effect = last + 1, last + len(record.sentences), str(record.effect or "")
        edits += [f"Edit {at}: {edit}" for at, edit in enumerate(record.sentences, first)]
        if effect and first == last:
            edits[-1] += f" {effect}"
        elif effect and first < last:
            edits.append(f"Edits {first} to {last} together: {effect[0].lower()}{effect[1:]}")
    return edits
