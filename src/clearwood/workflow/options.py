"""The options that several functions share, under the names of the flags."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from clearwood.errors import ClearwoodError, option, suggestion
from clearwood.io.options import several

Function = TypeVar("Function", bound=Callable[..., Any])

# Where a flag and scikit-learn differ, both spellings are taken.
_SYNONYMS = {
    "set": "settings",
    "cost": "costs",
    "seed": "random_state",
    "jobs": "n_jobs",
    "sample_weight": "weight",
}
# Each takes one name or many.
_NAMES = {"ignore", "categorical", "text", "silence", "rising", "falling"}


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    text: tuple[str, ...] | None = None  # None has them found
    ordinal: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    missing: Any = ()
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    dates: str | None = None
    skip: int | None = None
    sheet: str | int | None = None
    silence: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _check_mapping("ordinal", self.ordinal, "{'size': ['small', 'large']}")


@dataclass(frozen=True, kw_only=True)
class TableOptions(FileOptions):
    weight: Any = None
    weight_kind: str = "auto"


@dataclass(frozen=True, kw_only=True)
class LearnOptions:
    settings: Mapping[str, Any] = field(default_factory=dict)
    max_leaves: int | None = None
    min_leaf: float | None = None
    rising: tuple[str, ...] = ()
    falling: tuple[str, ...] = ()
    monotone: Any = None
    unknown: str | None = None
    costs: Any = None
    positive: Any = None
    balance: str | None = None
    threshold: float | str | None = None
    random_state: Any = None  # None leaves an estimator its own, and is otherwise 0
    n_jobs: int = -1

    def __post_init__(self) -> None:
        _check_mapping("set", self.settings, "{'max_depth': 4}")
        _check_mapping("costs", self.costs or {}, "{'bad': 5}")

    @property
    def seed(self) -> Any:
        return 0 if self.random_state is None else self.random_state


@dataclass(frozen=True, kw_only=True)
class EstimateOptions:
    method: str = "cv"
    folds: int | None = None
    repeats: int | None = None
    test_size: float | None = None
    groups: Any = None
    time: Any = None
    cv: Any = None
    test: Any = None
    metric: str | None = None
    beta: float | None = None
    executor: Any = None
    cluster: Any = None
    report: Any = None


def names_of(*groups: Any) -> list[str]:
    """The options that these dataclasses hold, under each of their names."""
    own = [each.name for group in groups for each in fields(group)]
    return [*own, *(other for other, meant in _SYNONYMS.items() if meant in own)]


def grouped(options: Mapping[str, Any], *groups: Any) -> list[Any]:
    """One of each dataclass, from the options that are its fields. None leaves a default."""
    homes = {each.name: group for group in groups for each in fields(group)}
    values: dict[Any, dict[str, Any]] = {group: {} for group in groups}
    for given, value in options.items():
        if (name := _SYNONYMS.get(given, given)) not in homes:
            hint = suggestion(given, names_of(*groups))
            raise ClearwoodError(f"There is no option {given!r}. {hint}")
        if value is not None and name in _NAMES:
            value = several(value)
        if value is not None and values[homes[name]].setdefault(name, value) is not value:
            raise ClearwoodError(f"{name} is given twice, under two of its names. Give only one.")
    return [group(**values[group]) for group in groups]


def flag(name: str) -> str:
    """An option's bare name, as the caller spells it: ``max_leaves`` or ``--max-leaves``."""
    return option(name).rstrip("=")


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def extending(inner: Callable[..., Any]) -> Callable[[Function], Function]:
    """For a function that passes its arguments on to ``inner``, and takes more as ``**options``.

    It shows that one's signature, and that one's docstring with its own below the first line.
    """

    def extend(function: Function) -> Function:
        signature = inspect.signature(inner)
        summary, _, rest = (inspect.getdoc(inner) or "").partition("\n\n")
        parameters = list(signature.parameters.values())
        if parameters[-1].kind is not inspect.Parameter.VAR_KEYWORD:
            parameters.append(inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD))
            entry = "\n**options : dict\n    The further options that are named above.\n\nReturns\n"
            rest = rest.replace("\n\nReturns\n", entry, 1)
        function.__doc__ = "\n\n".join([summary, inspect.getdoc(function) or "", rest])
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        return function

    return extend


def _check_mapping(name: str, given: Any, example: str) -> None:
    if not isinstance(given, Mapping):
        raise ClearwoodError(f"{name} cannot be {given!r}. Give a dict, such as {example}.")
