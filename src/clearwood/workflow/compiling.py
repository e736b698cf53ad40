"""Compiling kernels ahead of their use, on several cores, by doing small jobs that need them.

Numba compiles one function at a time in a process, so the jobs are shared with other processes,
which run this module and leave what they compile in the cache. They import nothing of the user's.
"""

import os
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from clearwood.data.binning import Binned
from clearwood.data.encode import encode
from clearwood.data.sample import Sample
from clearwood.errors import ClearwoodError, listing
from clearwood.kernels.cache import folders, writable_folder
from clearwood.kernels.compact import add_votes
from clearwood.kernels.compile import lacks_code
from clearwood.kernels.grower import grow
from clearwood.learners.catalog import build
from clearwood.learners.learner import learn
from clearwood.learners.trees.grow import Growth
from clearwood.models.model import Model
from clearwood.parallel import progress, thread_count

Job = Callable[[], object]

_ROWS = 400  # more distinct numbers than there are bins, so that sorted lists are needed too
_MOST_PROCESSES = 4  # more would only wait for the longest job


def compile_kernels() -> Path:
    """Put every kernel but a cluster's into the cache, and give its folder."""
    folder = writable_folder()
    if folder is None:
        raise ClearwoodError(
            f"None of {listing(map(str, folders()))} can be written. "
            "Set NUMBA_CACHE_DIR to a folder that can, both now and when Clearwood is used."
        )
    with progress("Compiling", len(_JOBS)) as advance:
        _share(_JOBS, min(thread_count(-1), _MOST_PROCESSES), advance)
    return folder


def compile_default_tree(n_jobs: int | None) -> None:
    """On first use, compile the grower here and the tree's other kernels on a second core."""
    is_first = lacks_code(grow) or lacks_code(add_votes)
    if is_first and writable_folder() and thread_count(n_jobs) > 1:
        _share([_grower, _around_the_grower, _card], 2, lambda done: None)


def _share(jobs: Sequence[Job], processes: int, advance: Callable[[float], None]) -> None:
    """Each process takes the next job from one pipe, as a byte, until none is left."""
    numbers = [_JOBS.index(job) for job in jobs]
    queue, end = os.pipe()
    with ExitStack() as stack:
        stack.callback(os.close, queue)
        os.write(end, bytes(numbers[1:]))  # the longest job starts here, with no wait for imports
        os.close(end)
        others = []
        for _ in range(processes - 1 if _runs_python() else 0):
            with suppress(OSError):  # the system may allow no more processes
                others.append(stack.enter_context(_other_process(queue)))
        _do(numbers[0])
        for number in _taken(queue):
            advance(numbers.index(number))
            _do(number)
        if any(other.wait() for other in others):  # here, a job that failed can say why
            for number in numbers:
                _do(number)


def _runs_python() -> bool:
    """In a frozen or embedding program, ``sys.executable`` would start that program again."""
    is_named = Path(sys.executable or "").name.lower().startswith("python")
    return is_named and not getattr(sys, "frozen", False)


@contextmanager
def _other_process(queue: int) -> Iterator["subprocess.Popen[bytes]"]:
    """It finds the same packages and cache as this one, and is ended if this one is interrupted."""
    paths = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    variables = os.environ | {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": str(writable_folder())}
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stdin=queue, env=variables, **quiet) as process:
        try:
            yield process
        finally:
            process.kill()


def _taken(queue: int) -> Iterator[int]:
    while number := os.read(queue, 1):
        yield number[0]


def _do(number: int) -> None:
    with warnings.catch_warnings(action="ignore"):
        _JOBS[number]()


@cache
def _sample(*columns: str) -> Sample:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(_ROWS, 2)), columns=["x", "y"])
    labels = frame["x"] + frame["y"] + rng.normal(size=_ROWS) / 2 > 0.5
    frame["level"], frame["count"] = rng.choice(list("abcd"), _ROWS), frame["x"].round()
    frame = frame.mask(rng.random(frame.shape) < 0.05)
    return Sample.of(encode(frame[list(columns or frame)], labels))


def _learned(*learners: Any) -> Model:
    """Each is a learner or its name. Gives the last one's model."""
    for learner in learners:
        learner = build(learner) if isinstance(learner, str) else learner
        model = learn(learner, _sample(), np.random.default_rng(0))
        model.probabilities(_sample().table)
    return model


def _grower() -> None:
    """As the default tree calls it, and no other kernel: levels are binned without one."""
    sample, growth = _sample("level"), Growth()
    growth.load(growth.grower(Binned.of(sample, {}), np.random.default_rng(0)), sample).finish()


def _around_the_grower() -> None:
    """The default tree's other kernels, on a tree of one leaf."""
    from clearwood.learners.compact.finish import finished
    from clearwood.learners.compact.objective import Subtree
    from clearwood.learners.compact.rows import TrainingRows
    from clearwood.learners.compact.search import best_pruning
    from clearwood.learners.compact.teacher import vote

    rng, growth, sample = np.random.default_rng(0), Growth(), _sample("level", "count")
    rows = TrainingRows.of(sample, rng)
    tree = finished(Subtree(sample.class_totals, 0.0), rows, sample, 1, None)[0]
    tree.probabilities(sample.table)
    tree.describe()
    best_pruning(tree.nodes, *np.zeros((3, 1)))
    sample = _sample()
    grower = growth.grower(Binned.by_quantiles(sample, 8), rng, histograms=True)
    votes = np.zeros((_ROWS, 2))
    vote(growth.load(grower, sample), grower.binned.codes, sample.rows.copy(), votes)


def _card() -> None:
    _learned("scorecard", "additive")


def _exact_trees() -> None:
    pruned = build("tree", {"pruning": "reduced_error"})
    _learned("cart", "c45", "oblique", "tree-rules", pruned)


def _forest() -> None:
    from clearwood.explanation.shapley import shapley_values

    shapley_values(_learned("forest"), _sample().table)


def _rules() -> None:
    from clearwood.learners.imbalance.resampling import Resampled

    _learned("ripper", "bayes", Resampled(build("bayes"), "smote"))


def _text() -> None:
    from clearwood.data.free_text.counting import count_all
    from clearwood.data.text.long_columns import long_cells
    from clearwood.io.splitting import split

    count_all([f"note {at} of {at % 7}" for at in range(_ROWS)])
    if regular := split(",", '"', 2, "1.5,a\n" * _ROWS):
        for column in regular[0].table.columns:
            long_cells(column)


# The longest come first, but after the short one that most others would repeat.
_JOBS: list[Job] = [_exact_trees, _around_the_grower, _forest, _grower, _rules, _card, _text]

if __name__ == "__main__":
    for taken in _taken(sys.stdin.fileno()):
        _do(taken)
