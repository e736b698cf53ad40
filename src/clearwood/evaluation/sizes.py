"""Size against accuracy: one tree learner at several leaf budgets, beside a forest."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from clearwood.errors import ClearwoodError
from clearwood.evaluation.comparison import Comparison, ranked
from clearwood.evaluation.entrants import Entrant
from clearwood.evaluation.results import Evaluation
from clearwood.evaluation.trial import ALPHA, Trial
from clearwood.evaluation.verdicts import comparison_verdict
from clearwood.learners.settings import check_whole

BUDGETS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 64)
FOREST = "forest"
_SURE = 16  # below this, a tree may leave room unused because its next gain needs several leaves


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Sizes(Comparison):
    """A comparison of leaf budgets. ``budgets`` gives each one's evaluation, smallest first."""

    budgets: dict[int, Evaluation]

    @property
    def forest(self) -> Evaluation:
        return self[FOREST]

    @property
    def table(self) -> pd.DataFrame:
        """The constant guess, the budgets in order, then the forest."""
        limits = {evaluation.name: budget for budget, evaluation in self.budgets.items()}
        table = super().table.loc[[self.baseline, *limits, FOREST]]
        table.insert(0, "max_leaves", pd.Series(limits, dtype="Int64"))
        return table


def run_sizes(
    trial: Trial,
    tree_with: Callable[[int], Entrant],
    forest: Entrant,
    sizes: Iterable[Any] | None = None,
) -> Sizes:
    wanted = list(BUDGETS if sizes is None else sizes if isinstance(sizes, Iterable) else [])
    if not wanted:
        raise ClearwoodError(f"sizes is {sizes!r}. Give numbers of leaves, such as [4, 8, 16].")
    for budget in wanted:
        check_whole("A size", budget, 2)
    budgets: dict[int, Evaluation] = {}
    for budget in sorted(set(map(int, wanted))):
        budgets[budget] = trial.evaluate(f"up to {budget} leaves", tree_with(budget))
        if sizes is None and budget >= _SURE and (budgets[budget].size or 0) <= budget / 2:
            break  # the trees have stopped growing, and more room would change little
    evaluations = [*budgets.values(), trial.evaluate(FOREST, forest), trial.baseline]
    comparison = ranked(evaluations, trial.metric, trial.significance(), ALPHA)
    parts = {field.name: getattr(comparison, field.name) for field in fields(comparison)}
    parts["settings"] = comparison.settings | {"sizes": list(budgets)}
    limits = {evaluation.name: budget for budget, evaluation in budgets.items()}
    parts["verdict"] = comparison_verdict(
        comparison.evaluations, comparison.tests, comparison.simplest, trial.metric, limits
    )
    return Sizes(**parts, budgets=budgets)
