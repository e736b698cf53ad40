"""Which learners ``compare`` runs, and which of them each option is meant for."""

from dataclasses import replace

from clearwood.cli.options import LearnOptions
from clearwood.cli.recipe import given_settings
from clearwood.cli.terminal import tell
from clearwood.errors import ClearwoodError, suggestion
from clearwood.learners.catalog import settings_of


def lineup(listed: str, options: LearnOptions) -> dict[str, tuple[str, LearnOptions]]:
    """Each entry of ``cart,c45:confidence=0.1``, with its learner's name and its own options."""
    entries = [entry.strip() for entry in listed.split(",") if entry.strip()]
    if not entries:
        raise ClearwoodError("--learners is empty. Name some, as in --learners cart,forest.")
    names = {entry: entry.partition(":")[0].strip() for entry in entries}
    known = {entry: {*settings_of(name), "class_weight"} for entry, name in names.items()}

    settings: dict[str, list[str]] = {entry: [] for entry in names}
    for text in options.settings or ():
        takers = [entry for entry in names if key_of(text) in known[entry]]
        if not takers:
            hint = suggestion(key_of(text), sorted(set().union(*known.values())))
            raise ClearwoodError(f"None of the learners has a setting {key_of(text)!r}. {hint}")
        _announce(f"--set {text}", takers, len(names))
        for entry in takers:
            settings[entry].append(text)

    trees = [entry for entry, name in names.items() if has_leaf_budget(name)]
    if options.max_leaves is not None:
        if not trees:
            raise ClearwoodError(
                "--max-leaves is for single trees, and none is among the learners."
            )
        _announce("--max-leaves", trees, len(names))

    def own(entry: str) -> LearnOptions:
        mine = replace(options, settings=[*settings[entry], *entry.split(":")[1:]])
        limited = entry in trees and "max_leaf_nodes" not in given_settings(mine)
        return mine if limited else replace(mine, max_leaves=None)

    return {entry: (name, own(entry)) for entry, name in names.items()}


def has_leaf_budget(name: str) -> bool:
    """An ensemble is the yardstick for small trees, so a budget for them is not meant for it."""
    known = settings_of(name)
    return "max_leaf_nodes" in known and "n_estimators" not in known


def key_of(text: str) -> str:
    """The learner's own setting that ``KEY=VALUE`` is about."""
    [key] = given_settings(LearnOptions(settings=[text]))
    return key.partition("__")[0]


def _announce(option: str, takers: list[str], everyone: int) -> None:
    if len(takers) < everyone:
        tell(f"{option} applies to {', '.join(takers)}.")
