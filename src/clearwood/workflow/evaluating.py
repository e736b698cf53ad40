"""``evaluate``, ``compare`` and ``evaluate_sizes``, on a path or a frame that holds its target."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from clearwood import evaluation
from clearwood.errors import ClearwoodError, in_spelling
from clearwood.evaluation import Comparison, Evaluation, Sizes
from clearwood.evaluation.candidates import Candidate
from clearwood.evaluation.experiment import ALPHA, Options
from clearwood.learners.names import DEFAULT, USUAL
from clearwood.parallel import on_threads
from clearwood.workflow.cluster import cluster_client
from clearwood.workflow.learners import learner_name, make_candidate, shared_out
from clearwood.workflow.options import (
    EstimateOptions,
    LearnOptions,
    TableOptions,
    extending,
    grouped,
    is_path,
)
from clearwood.workflow.remarks import watching, write_report
from clearwood.workflow.training import (
    TrainingData,
    evaluation_arguments,
    option_settings,
    read_training,
    with_declarations,
)
from clearwood.writing import check_writable

Outcome = TypeVar("Outcome", bound=Evaluation | Comparison)


@extending(evaluation.evaluate)
def evaluate(estimator: Any, X: Any, y: Any, method: str = "cv", **options: Any) -> Evaluation:
    """``estimator`` may also be a learner's name, ``X`` a path, and ``y`` the name of a column.
    The options of :func:`fit` for reading and learning are taken too, as are ``report`` and
    ``cluster``; ``groups`` may then name a column, and ``test`` be a path or a frame. A learner
    that is named is fitted for ``costs`` and ``positive``.
    """
    if _needs_no_reading([estimator], X, y, options):
        return evaluation.evaluate(estimator, X, y, method, **options)
    with _study([estimator], X, y, method, options, partitions=True) as study:
        result = evaluation.evaluate(study.candidate(estimator), **study.arguments)
        return study.finished(result, learner=learner_name(estimator))


@extending(evaluation.evaluate_sizes)
def evaluate_sizes(
    estimator: Any, X: Any, y: Any, method: str = "cv", *, sizes: Any = None, **options: Any
) -> Sizes:
    """Like :func:`evaluate`, this takes a learner's name, a path and the command's options. Without
    ``sizes``, ``max_leaves`` or a limit in ``set`` is the largest.
    """
    if _needs_no_reading([estimator], X, y, options):
        return evaluation.evaluate_sizes(estimator, X, y, method, sizes=sizes, **options)
    with _study([estimator], X, y, method, options) as study:
        candidate, learning = study.candidate(estimator), study.learning
        if (budget := candidate.budget) is None:
            raise ClearwoodError(
                f"{in_spelling('evaluate_sizes', '--sizes')} is for single trees, such as "
                f"{DEFAULT}, and for scorecard and additive; not {candidate.name!r}."
            )
        most = learning.settings.get(budget.setting, learning.max_leaves)
        if sizes is None and most is not None:
            sizes = budget.up_to(most)
        result = evaluation.evaluate_sizes(candidate, sizes=sizes, **study.arguments)
        return study.finished(result, learner=candidate.name)


@extending(evaluation.compare)
def compare(
    estimators: Any,
    X: Any,
    y: Any,
    method: str = "cv",
    *,
    significance: str | None = None,
    alpha: float = ALPHA,
    **options: Any,
) -> Comparison:
    """Like :func:`evaluate`, this takes a path and the command's options, each of which goes to the
    learners that can use it. ``estimators`` may also be a list of learners' names, and a dict may
    hold a name, or a pair such as ``("c45", {"confidence": 0.1})``.
    """
    tests: dict[str, Any] = {"significance": significance, "alpha": alpha}
    entries = _entries(estimators)
    learners = [learner for learner, _ in entries.values()]
    if not entries or _needs_no_reading([] if estimators is None else learners, X, y, options):
        return evaluation.compare(estimators, X, y, method, **tests, **options)
    learning, *_ = grouped(options, LearnOptions, TableOptions, EstimateOptions)
    own = shared_out(entries, learning)  # before a long read
    # These options are compare's own. Any other changes the usual learners.
    kept = {
        name: getattr(learning, name) for name in ("costs", "positive", "random_state", "n_jobs")
    }
    is_usual = estimators is None and learning == LearnOptions(**kept)
    with _study(learners, X, y, method, options) as study:
        candidates = {
            entry: study.candidate(learner, own[entry])
            for entry, (learner, _) in entries.items()
            if not is_usual
        }
        result = evaluation.compare(candidates or None, **tests, **study.arguments)
        return study.finished(result, learners=list(entries))


def _entries(given: Any) -> dict[str, tuple[Any, Mapping[str, Any]]]:
    """By the name to show, each learner with its own settings; none if they are not named."""
    given = USUAL if given is None else given
    if isinstance(given, list | tuple) and all(isinstance(name, str) for name in given):
        given = {name: name for name in given}
    items = given.items() if isinstance(given, Mapping) else ()
    return {str(name): each if isinstance(each, tuple) else (each, {}) for name, each in items}


def _needs_no_reading(learners: Iterable[Any], X: Any, y: Any, options: Mapping[str, Any]) -> bool:
    """Then each estimator gets X as it is, which for a pipeline may be text or sparse."""
    names_something = is_path(X) or any(isinstance(each, str) for each in (y, *learners))
    return not names_something and options.keys() <= Options.__annotations__.keys()


@dataclass(frozen=True)
class _Study:
    """A table that has been read, with the options to evaluate on it."""

    training: TrainingData
    learning: LearnOptions
    how: EstimateOptions
    warned: list[str]

    @property
    def arguments(self) -> dict[str, Any]:
        return evaluation_arguments(self.training, self.learning, self.how)

    def candidate(self, learner: Any, options: LearnOptions | None = None) -> Candidate:
        options = options or self.learning
        if not isinstance(learner, str):  # as on arrays, these only set the terms of the test
            positive = None if options.threshold is None else options.positive
            options = replace(options, costs=None, positive=positive, random_state=None)
        return make_candidate(learner, options, self.training.schema)

    def finished(self, result: Outcome, **learners: Any) -> Outcome:
        result.settings.update(option_settings(self.learning, self.how, **learners))
        write_report(result, self.how.report, self.training.notes, self.warned)
        return result


@contextmanager
def _study(
    learners: list[Any],
    data: Any,
    target: Any,
    method: str,
    options: Mapping[str, Any],
    partitions: bool = False,
) -> Iterator[_Study]:
    """With ``partitions``, the table may stay on a cluster's workers."""
    given = {**options, "method": method}
    reading, learning, how = grouped(given, TableOptions, LearnOptions, EstimateOptions)
    reading = with_declarations(reading, learners)
    check_writable(how.report, data, how.test)
    with (
        watching(reading) as warned,
        cluster_client(how.cluster, learning.n_jobs) as client,
        on_threads(learning.n_jobs),
    ):
        training = None
        if client is not None and partitions and is_path(data):
            from clearwood.workflow import partitioned

            if partitioned.suits_partitions(learners[0], learning, how):
                training = partitioned.read_partitions(client, data, target, reading)
        training = training or read_training(data, target, reading, how, client)
        yield _Study(training, learning, how, warned)
