"""Learners by name. The command line and the estimators both build theirs here."""

import inspect
import pkgutil
from collections.abc import Mapping
from typing import Any

from clearwood.errors import ClearwoodError, suggestion
from clearwood.learners.learner import Learner
from clearwood.learners.names import FACTORIES


def settings_of(name: str) -> dict[str, Any]:
    """A learner's settings and their defaults."""
    parameters = inspect.signature(_factory(name)).parameters
    return {key: parameter.default for key, parameter in parameters.items()}


def build(name: str, settings: Mapping[str, Any] | None = None) -> Learner:
    """An ensemble's member may be named too: ``estimator="c45"``, ``estimator__confidence=0.1``."""
    own = dict(settings or {})
    inner = {
        key.partition("__")[2]: own.pop(key) for key in list(own) if key.startswith("estimator__")
    }
    if inner or isinstance(own.get("estimator"), str):
        own["estimator"] = build(own.get("estimator") or "tree", inner)
    known = settings_of(name)
    for key in own:
        if key not in known:
            hint = suggestion(key, known) if known else "It has none."
            raise ClearwoodError(f"The learner {name!r} has no setting {key!r}. {hint}")
    learner: Learner = _factory(name)(**own)
    return learner


def _factory(name: str) -> Any:
    if name not in FACTORIES:
        raise ClearwoodError(f"There is no learner named {name!r}. {suggestion(name, FACTORIES)}")
    return pkgutil.resolve_name(f"clearwood.learners.{FACTORIES[name]}")
