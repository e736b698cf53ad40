"""What Clearwood raises and warns, and the wording that its messages share."""

import difflib
import inspect
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice

_PACKAGE = __file__.rpartition(os.sep)[0] + os.sep
_on_command_line = ContextVar("on_command_line", default=False)
_gathered: ContextVar[list[str] | None] = ContextVar("gathered", default=None)


class ClearwoodError(ValueError):
    """A fault in your data or settings. The message names the cause and the remedy.

    It is a ``ValueError``, as scikit-learn's own errors about input are.

    Examples
    --------
    >>> import clearwood as cw
    >>> try:
    ...     cw.TreeClassifier(criterion="gin").fit([[0], [1]], ["no", "yes"])
    ... except cw.ClearwoodError as error:
    ...     print(error)
    criterion cannot be 'gin'. Did you mean 'gini'?
    """


class ClearwoodWarning(UserWarning):
    """Something that you should know, though the work went on. It is a ``UserWarning``.

    Examples
    --------
    >>> import warnings
    >>> import clearwood as cw
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     model = cw.NaiveBayesClassifier().fit([[0], [1], [2]], ["no", "yes", None])
    >>> print(caught[0].category.__name__, caught[0].message)
    ClearwoodWarning Left out 1 row with no label in 'class'.
    """


def warn(message: str) -> None:
    """The warning points at the user's own line, however deep in Clearwood it arises."""
    if (gathered := _gathered.get()) is not None:
        gathered += [message] * (message not in gathered)
        return
    level, frame = 2, inspect.currentframe()
    while frame and (frame := frame.f_back) and frame.f_code.co_filename.startswith(_PACKAGE):
        level += 1
    warnings.warn(message, ClearwoodWarning, stacklevel=level)


@contextmanager
def gathering_warnings() -> Iterator[list[str]]:
    """Give a list that takes this thread's warnings. Python's own filters are of all threads."""
    gathered: list[str] = []
    token = _gathered.set(gathered)
    try:
        yield gathered
    finally:
        _gathered.reset(token)


@contextmanager
def command_line_spelling() -> Iterator[None]:
    """Within this, messages name flags rather than Python's arguments."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def on_command_line() -> bool:
    return _on_command_line.get()


def option(name: str, value: object = None, *, flag: str | None = None) -> str:
    """An option as the caller would write it: ``decimal=','`` in Python, or ``--decimal ','``.

    ``flag`` is needed only where it is not the argument's name with dashes.
    """
    if not _on_command_line.get():
        return f"{name}={'' if value is None else repr(value)}"
    flag = flag or "--" + name.replace("_", "-")
    return flag if value is None else f"{flag} {value!r}"


def in_spelling(python: str, command_line: str) -> str:
    """For advice that differs by more than an option's name."""
    return command_line if _on_command_line.get() else python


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
