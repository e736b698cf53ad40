"""``fit`` and ``evaluate`` on a table that stays on a cluster's workers."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from clearwood.data.schema import Schema
from clearwood.distributed.columns import ColumnSpec
from clearwood.distributed.files import open_partitions
from clearwood.distributed.fitting import check_learner, learn_from
from clearwood.distributed.holdout import PartitionedDataset
from clearwood.distributed.summary import TableSummary, summarize
from clearwood.errors import ClearwoodError
from clearwood.evaluation.candidates import Candidate
from clearwood.evaluation.datasets import Dataset
from clearwood.learners.learner import generator
from clearwood.learners.names import DEFAULT
from clearwood.models.model import Model
from clearwood.workflow.learners import learner_name, make_candidate
from clearwood.workflow.options import EstimateOptions, LearnOptions, TableOptions, flag, is_path
from clearwood.workflow.reading import column_named, column_uses, read_options
from clearwood.workflow.remarks import note
from clearwood.workflow.training import TrainingData, describe_table

_LEARNER, _LEAVES = "cart", 32
_UNCHECKED = "Partitions are not checked for leaks, copies or time order. Run inspect on a sample."
_MOST_ESTIMATED_ROWS = 50_000_000  # the client holds a label for each, and a third's predictions


def choose_learner(
    learner: Any, learning: LearnOptions, how: EstimateOptions
) -> tuple[Any, LearnOptions]:
    """In place of the default learner, a pruned tree that is still small enough to read."""
    if learner is None:
        if not (learning.max_leaves or learning.settings.keys() & {"max_depth", "max_leaf_nodes"}):
            learning = replace(learning, max_leaves=_LEAVES)
        learner = _LEARNER
        limit = f" {flag('max_leaves')} {learning.max_leaves}" if learning.max_leaves else ""
        note(
            f"The default, {DEFAULT}, needs all rows in memory. "
            f"Using {flag('learner')} {learner}{limit}."
        )
    _check_options(learner, learning, how)
    return learner, learning


def _check_options(learner: Any, learning: LearnOptions, how: EstimateOptions) -> None:
    """Refuse what cannot run on partitions, before any of the table is read."""
    either = f"Leave it out, or leave out {flag('cluster')}."
    remedies = {
        "balance": (
            learning.balance,
            f"Use {flag('set')} class_weight=balanced, or {flag('cost')}.",
        ),
        "groups": (how.groups, either),
        "time": (how.time, either),
    }
    for name, (given, remedy) in remedies.items():
        if given is not None:
            raise ClearwoodError(
                f"{flag(name)} cannot be used on partitions on a cluster. {remedy}"
            )
    # The options that name classes or columns are checked once there is a schema.
    unnamed = replace(learning, costs=None, positive=None, rising=(), falling=())
    built = make_candidate(learner, unnamed, Schema((), (), ())).learner
    able = f"{flag('learner')} cart, tree, id3, forest, additive, scorecard or bayes"
    check_learner(built, f"{flag('learner')} {learner_name(learner)}", able)


def suits_partitions(learner: Any, learning: LearnOptions, how: EstimateOptions) -> bool:
    """A holdout is one fit, so it is the rows that a cluster shares out rather than the folds."""
    if how.method != "holdout" or how.test is not None:
        return False
    try:
        _check_options(learner, learning, how)
    except ClearwoodError as error:
        note(f"Reading the whole table into memory: {str(error).partition('. ')[0]}.")
        return False
    return True


def read_partitions(client: Any, path: Any, target: Any, options: TableOptions) -> TrainingData:
    if not is_path(path) or not isinstance(options.weight, str | None):
        raise ClearwoodError(
            "A cluster's workers read their rows and weights from files. Give a path and columns' "
            "names, or give a Dask frame to clearwood.distributed.fit."
        )
    if not isinstance(target, str):
        raise ClearwoodError(f"Name the column to predict with {flag('target')}.")
    opened = open_partitions(client, Path(path), read_options(options), target)
    for text in opened.notes:
        note(text)
    names = list(opened.partitions.names)
    target = column_named(target, names, "target")
    weight = column_named(options.weight, names, "weight") if options.weight else None
    uses = column_uses(options, names, target)
    used = [target, *filter(None, {weight} - {target}), *uses.inputs]
    spec = ColumnSpec.of(used, target, weight, uses.categorical, uses.ordinal)
    spec = replace(spec.with_text(uses.text), weight_kind=options.weight_kind)
    table = summarize(opened.partitions, spec)
    table = replace(table, schema=opened.conventions.applied_to(table.schema))
    notes = *describe_table(table.class_sample, sum(table.lengths)), _UNCHECKED
    note(_UNCHECKED)
    return _PartitionedData(sample=table.class_sample, notes=(*opened.notes, *notes), table=table)


@dataclass(frozen=True, kw_only=True, eq=False)
class _PartitionedData(TrainingData):
    """Its ``sample`` has one row for each class. The real labels are fetched only to evaluate."""

    table: TableSummary

    def fit(self, candidate: Candidate) -> Model:
        rng = generator(candidate.random_state)
        return self.table.profiled(learn_from(self.table, candidate.learner, rng))

    def dataset(self) -> Dataset:
        if (rows := sum(self.table.lengths)) > _MOST_ESTIMATED_ROWS:
            raise ClearwoodError(
                f"A holdout brings every label to this machine, and {rows:,} are too many. "
                f"Evaluate on a sample of up to {_MOST_ESTIMATED_ROWS:,} rows."
            )
        return PartitionedDataset.of(self.table.partitions, self.table.spec)
