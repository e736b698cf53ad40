"""What Clearwood raises and warns, and the wording that its messages share."""

import difflib
import warnings
from collections.abc import Iterable
from itertools import islice


class ClearwoodError(ValueError):
    """A fault in the user's data or settings. The message names the cause and the remedy."""


class ClearwoodWarning(UserWarning):
    """Something that the user should know, though the work went on."""


def warn(message: str) -> None:
    warnings.warn(message, ClearwoodWarning, stacklevel=3)


def listing(items: Iterable[object], most: int = 8) -> str:
    """Quote the first few items: ``'a', 'b' and 3 more``."""
    rest = iter(items)
    shown = ", ".join(repr(item) for item in islice(rest, most))
    hidden = sum(1 for _ in rest)
    return f"{shown} and {hidden:,} more" if hidden else shown


def suggestion(wrong: object, choices: Iterable[object]) -> str:
    """A sentence that offers the nearest choice, or else lists them."""
    choices = list(choices)
    folded = {str(choice).casefold(): choice for choice in choices}
    near = difflib.get_close_matches(str(wrong).casefold(), folded, n=1, cutoff=0.75)
    return f"Did you mean {folded[near[0]]!r}?" if near else f"Choose from {listing(choices, 20)}."


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """``1 row``, ``1,200 rows``."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
