"""What a view is, and the attributes with which its tags act. ``static/frame.js`` reads them."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from htmltools import Tag, TagAttrs, TagChild, tags

from clearwood.errors import ClearwoodError

Place = dict[str, Any]  # what one browser tab has selected in one view; it comes from the page


@dataclass(frozen=True)
class View:
    """The middle of the screen, the part beside it, and what can be done there.

    Each function takes the session and the place. An action also takes the page's arguments by
    keyword, and returns a sentence, the session's ``Change``, a ``Download`` or None.
    """

    middle: Callable[[Any, Place], TagChild]
    side: Callable[[Any, Place], TagChild]
    actions: Mapping[str, Callable[..., Any]]


def act(action: str, /, **arguments: Any) -> TagAttrs:
    """The tag sends this action: a form when submitted, a field when changed, else on a click."""
    return {"data-action": action, "data-arguments": json.dumps(arguments)}


def select(**selected: Any) -> TagAttrs:
    """As ``act``, but it only updates the place. None removes a key."""
    return act("select", **selected)


def button(label: TagChild, *more: TagAttrs, kind: str = "", **attributes: Any) -> Tag:
    """One that has no action of its own submits its form."""
    acts = any("data-action" in each for each in more)
    attributes = {"type": "button" if acts else "submit", "class_": kind or None} | attributes
    return tags.button(label, *more, **attributes)


def field(label: TagChild, control: TagChild, hint: TagChild = "") -> Tag:
    return tags.label(
        tags.span(label),
        control,
        tags.small(hint, class_="muted") if hint else None,
        class_="field",
    )


def options(choices: Mapping[str, str], chosen: str | None) -> list[Tag]:
    """For a ``<select>``: each value and what is shown for it."""
    return [
        tags.option(text, value=value, selected=value == chosen) for value, text in choices.items()
    ]


def number(text: Any, what: str) -> float:
    try:
        value = float(text)
    except (TypeError, ValueError):
        value = math.nan
    if not math.isfinite(value):
        raise ClearwoodError(f"{what} must be a number, such as 12.5, and {text!r} is not one.")
    return value
