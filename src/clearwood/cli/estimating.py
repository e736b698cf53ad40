"""What ``fit``, ``evaluate`` and ``compare`` share: how to estimate, and the report."""

import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clearwood.cli.command import warnings_so_far
from clearwood.cli.options import LearnOptions, TableOptions
from clearwood.cli.terminal import tell
from clearwood.errors import ClearwoodError

if TYPE_CHECKING:
    from clearwood.cli.loading import Loaded
    from clearwood.data.schema import Schema
    from clearwood.data.table import Table
    from clearwood.evaluation.entrants import Entrant
    from clearwood.evaluation.trial import Trial
    from clearwood.learners.learner import Learner

_estimating = partial(typer.Option, rich_help_panel="Estimating", show_default=False)

Groups = Annotated[
    str | None,
    _estimating(
        metavar="COL", help="Rows that share this value, such as a patient, stay together."
    ),
]


@dataclass(frozen=True, kw_only=True)
class EstimateOptions:
    method: Annotated[
        str,
        _estimating(metavar="NAME", help="cv (the default), holdout, subsampling, loo, bootstrap."),
    ] = "cv"
    folds: Annotated[int | None, _estimating(metavar="N", help="For cv; 10.")] = None
    repeats: Annotated[
        int | None,
        _estimating(
            metavar="N",
            help="For cv (1; compare makes 3 on a small table, unless --folds is given), "
            "subsampling (10) and bootstrap (100).",
        ),
    ] = None
    test_size: Annotated[
        float | None, _estimating(metavar="SHARE", help="For holdout and subsampling; a third.")
    ] = None
    groups: Groups = None
    test: Annotated[
        Path | None, _estimating(metavar="FILE", help="Train on DATA and test on this file.")
    ] = None
    metric: Annotated[
        str | None,
        _estimating(
            metavar="NAME",
            help="What decides, such as auc or f1. By default cost with --cost, balanced_accuracy "
            "with --balance, and otherwise accuracy.",
        ),
    ] = None
    beta: Annotated[float | None, _estimating(metavar="B", help="Also report F-beta.")] = None


@dataclass(frozen=True)
class Study:
    """A table and perhaps a test file, as read, with the options for learning from them."""

    loaded: "Loaded"
    test: "Table | None"
    learning: LearnOptions

    @classmethod
    def read(
        cls, data: Path, reading: TableOptions, learning: LearnOptions, how: EstimateOptions
    ) -> "Study":
        from clearwood.cli.loading import column_named, load

        loaded = load(data, reading, reserved=[how.groups] if how.groups else [])
        if how.groups:
            column_named(how.groups, list(loaded.frame.columns), "--groups")
        if how.test and how.test.resolve() == data.resolve():
            raise ClearwoodError(
                "--test names the training file, which would flatter the model. "
                "Leave it out to cross-validate."
            )
        test = _read_test(how.test, reading, loaded.table.schema) if how.test else None
        return cls(loaded, test, learning)

    def learner(self, name: str, learning: LearnOptions | None = None) -> "Learner":
        from clearwood.cli.recipe import learner_for

        return learner_for(name, learning or self.learning, self.loaded.table.schema)

    def entrant(self, name: str, learning: LearnOptions | None = None) -> "Entrant":
        from clearwood.evaluation.entrants import LearnerEntrant

        learner = self.learner(name, learning)
        return LearnerEntrant(learner, self.loaded.table, self.test, self.learning.seed)

    def trial(self, how: EstimateOptions, executor: Any, about: Mapping[str, Any]) -> "Trial":
        from clearwood.cli.recipe import given_costs
        from clearwood.data.sample import Sample
        from clearwood.evaluation.plan import make_plan, plan_for_test
        from clearwood.evaluation.trial import Trial, make_scoring

        table, learning = self.loaded.table, self.learning
        sample, test = Sample.of(table), None if self.test is None else Sample.of(self.test)
        costs = given_costs(learning, table.schema)
        scoring = make_scoring(sample, costs, learning.positive, how.beta, bool(learning.threshold))
        given = {"folds": how.folds, "repeats": how.repeats, "test_size": how.test_size}
        groups = self.loaded.frame[how.groups] if how.groups else None
        if test is None:
            plan = make_plan(sample, how.method, groups=groups, random_state=learning.seed, **given)
        else:
            plan = plan_for_test(sample, test, how.method, groups=groups, **given)
        settings = {
            **about,
            "set": learning.settings or None,
            "max_leaves": learning.max_leaves,
            "balance": learning.balance,
            "threshold": learning.threshold,
            "costs": costs,
            "positive": learning.positive,
            "beta": how.beta,
            "groups": how.groups,
            "test": how.test and how.test.name,
            "random_state": learning.seed,
        }
        metric = _spelled(how.metric) or self._usual_metric()
        return Trial(sample, plan, scoring, test, settings, learning.jobs, executor, metric)

    def _usual_metric(self) -> str | None:
        """Balancing and thresholds give up accuracy on purpose, so it must not judge them."""
        from clearwood.evaluation.intervals import MEASURED

        learning = self.learning
        if (tuned := _spelled(learning.threshold)) in MEASURED:
            return "accuracy" if tuned == "cost" and not learning.cost else tuned
        moved = learning.balance or learning.threshold
        return "balanced_accuracy" if moved and not learning.cost else None

    def write_report(self, subject: Any, path: Path | None, **extra: Any) -> None:
        if path is None:
            return
        import clearwood

        command = shlex.join(["clearwood", *sys.argv[1:]])
        notes, warnings = self.loaded.notes, tuple(warnings_so_far.get())
        clearwood.report(subject, path, notes=notes, warnings=warnings, command=command, **extra)
        tell(f"\nWrote the report to {path}.")


def _spelled(metric: str | None) -> str | None:
    return metric and metric.lower().replace("-", "_")


def _read_test(path: Path, reading: TableOptions, schema: "Schema") -> "Table":
    from clearwood.cli.loading import announce, column_named, read_options
    from clearwood.data.encode import encode_for
    from clearwood.data.files import read_file
    from clearwood.data.target import case_counts

    read = read_file(path, read_options(reading, schema), schema=schema, target=schema.target)
    announce(read)
    frame, names = read.frame, list(read.frame.columns)
    table = encode_for(schema, frame, frame[column_named(schema.target, names, "--test")])
    weights = frame[column_named(reading.weight, names, "--test")] if reading.weight else None
    return replace(table, weights=case_counts(weights, len(frame)))
