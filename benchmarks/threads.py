"""Two threads beside one on a long table, by the clock. It needs two cores that are idle.

python -m benchmarks.threads [ROWS]

The default tree has no threads of its own. Its command makes the estimate beside the fit.
"""

import sys
import tempfile
import time
from functools import partial

from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

import clearwood as cw
from benchmarks import files
from benchmarks.timing import Race, best_of_turns, show_ratio

ROWS = 1_000_000


def race(work, two, one):
    with threadpool_limits(1):
        ours, theirs = best_of_turns(two, one, turns=2, clock=time.perf_counter)
    return Race(f"Two threads, {work}", ours, "one thread", theirs)


def headlines(rows=ROWS):
    X, y = make_classification(rows, 30, n_informative=15, flip_y=0.05, random_state=0)
    for work, kind in ("card", cw.ScorecardClassifier), ("additive model", cw.AdditiveClassifier):
        kind().fit(X[:2000], y[:2000])  # loads the kernels
        yield race(work, *(partial(kind(n_jobs=threads).fit, X, y) for threads in (2, 1)))
    with tempfile.TemporaryDirectory() as folder:
        files.fit(files.write_table(folder, files.ENOUGH_FOR_EVERY_KERNEL))
        fit = partial(files.command, "fit", files.write_table(folder, rows), "--target", "outcome")
        yield race("default tree", *(partial(fit, "--jobs", threads) for threads in (2, 1)))


if __name__ == "__main__":
    for each in headlines(*map(int, sys.argv[1:])):
        show_ratio(*each)
