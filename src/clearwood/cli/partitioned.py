"""``fit`` and ``evaluate`` on a table that stays on a cluster's workers."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from clearwood.cli.estimating import EstimateOptions, Study
from clearwood.cli.loading import Loaded, column_named, columns_named, level_orders, read_options
from clearwood.cli.options import LearnOptions, TableOptions
from clearwood.cli.recipe import given_settings, learner_for
from clearwood.cli.terminal import tell
from clearwood.data.schema import Schema
from clearwood.distributed.files import open_partitions
from clearwood.distributed.fitting import check_learner, learn_from
from clearwood.distributed.holdout import ClusterEntrant, Rows
from clearwood.distributed.roles import Roles
from clearwood.distributed.survey import Survey, survey
from clearwood.errors import ClearwoodError, counted
from clearwood.evaluation.entrants import Entrant
from clearwood.evaluation.trial import Trial
from clearwood.learners.learner import generator
from clearwood.learners.names import DEFAULT
from clearwood.models.model import Model
from clearwood.models.text import name_text, shares_text

_LEARNER, _LEAVES = "cart", 32
_MOST_ESTIMATED_ROWS = 50_000_000  # the client holds a label for each, and a third's predictions


def usual_learner(learning: LearnOptions) -> tuple[str, LearnOptions]:
    """What stands in for the default learner: a pruned tree that is still small enough to read."""
    if not (
        learning.max_leaves or given_settings(learning).keys() & {"max_depth", "max_leaf_nodes"}
    ):
        learning = replace(learning, max_leaves=_LEAVES)
    limit = f" --max-leaves {learning.max_leaves}" if learning.max_leaves else ""
    tell(f"The default, {DEFAULT}, needs all rows in memory. Using --learner {_LEARNER}{limit}.")
    return _LEARNER, learning


def check_recipe(name: str, learning: LearnOptions, groups: str | None) -> None:
    """Refuse what cannot run on partitions, before any of the table is read."""
    remedies = {
        "--balance": (learning.balance, "Use --set class_weight=balanced, or --cost."),
        "--groups": (groups, "Leave it out, or leave out --cluster."),
    }
    for flag, (given, remedy) in remedies.items():
        if given is not None:
            raise ClearwoodError(f"{flag} cannot be used on partitions on a cluster. {remedy}")
    learner = learner_for(name, replace(learning, cost=None, positive=None), Schema((), (), ()))
    check_learner(learner, f"--learner {name}", "--learner cart, tree, id3, forest or bayes")


def suits_partitions(name: str, learning: LearnOptions, how: EstimateOptions) -> bool:
    """A holdout is one fit, so it is the rows that a cluster shares out rather than the folds."""
    if how.method != "holdout" or how.test:
        return False
    try:
        check_recipe(name, learning, how.groups)
    except ClearwoodError as error:
        tell(f"Reading the whole table into memory: {str(error).partition('. ')[0]}.")
        return False
    return True


@dataclass(frozen=True)
class PartitionedStudy(Study):
    """``loaded`` has only the outline of the table. The labels are fetched if there is a trial."""

    table: Survey

    @classmethod
    def open(
        cls, client: Any, data: Path, reading: TableOptions, learning: LearnOptions
    ) -> "PartitionedStudy":
        if reading.target is None:
            raise ClearwoodError("Name the column to predict with --target.")
        opened = open_partitions(client, data, read_options(reading), reading.target)
        for note in opened.notes:
            tell(note)
        table = survey(opened.partitions, _roles(list(opened.partitions.names), reading))
        table = replace(table, schema=replace(table.schema, **opened.habits))
        for note in (notes := _notes(table)):
            tell(note)
        return cls(
            Loaded(table.outline.table, None, (*opened.notes, *notes)), None, learning, table
        )

    @property
    def rows(self) -> int:
        return sum(self.table.lengths)

    def model(self, name: str) -> Model:
        return learn_from(self.table, self.learner(name), generator(self.learning.seed))

    def entrant(self, name: str, learning: LearnOptions | None = None) -> Entrant:
        return ClusterEntrant(self.learner(name, learning), self._labelled, self.learning.seed)

    def trial(self, how: EstimateOptions, executor: Any, about: Mapping[str, Any]) -> Trial:
        """Folds take turns, since each has the whole cluster."""
        loaded = replace(self.loaded, table=self._labelled.sample.table)
        return Study(loaded, None, replace(self.learning, jobs=1)).trial(how, None, about)

    @cached_property
    def _labelled(self) -> Rows:
        if self.rows > _MOST_ESTIMATED_ROWS:
            raise ClearwoodError(
                f"A holdout brings every label to this machine, and {self.rows:,} are too many. "
                f"Evaluate on a sample of up to {_MOST_ESTIMATED_ROWS:,} rows."
            )
        return Rows.of(self.table.partitions, self.table.roles)


def _roles(names: list[str], reading: TableOptions) -> Roles:
    target = column_named(reading.target or "", names, "--target")
    weight = reading.weight and column_named(reading.weight, names, "--weight")
    ignored = set(columns_named(reading.ignore, names, "--ignore")) - {target, weight}
    unused = {target, weight, *ignored}
    orders = {
        column_named(name, names, "--ordinal"): order
        for name, order in level_orders(reading).items()
    }
    nominal = columns_named(reading.categorical, names, "--categorical")
    return Roles.of(
        [name for name in names if name not in ignored],
        target,
        weight,
        [name for name in nominal if name not in unused],
        {name: order for name, order in orders.items() if name not in unused},
    )


def _notes(table: Survey) -> tuple[str, str]:
    schema = table.schema
    kinds = ", ".join(f"{n:,} {kind}" for kind, n in Counter(schema.kinds.tolist()).most_common())
    size = f"{counted(sum(table.lengths), 'row')} and {counted(len(schema.columns), 'column')}"
    shares = shares_text(schema, table.totals / table.totals.sum())
    return f"Learning from {size} ({kinds}).", f"Classes of {name_text(schema.target)}: {shares}."
