"""Two threads beside one on a long table, by the clock. It needs two cores that are idle.

python -m benchmarks.threads [ROWS]

The tables are an array of numbers and the mixed frame of `benchmarks.files`. The command reads that
frame from a file, and also pays for its imports and its estimate.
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
KINDS = {
    "card": cw.ScorecardClassifier,
    "additive model": cw.AdditiveClassifier,
    "default tree": cw.CompactTreeClassifier,
}


def race(work, two, one):
    with threadpool_limits(1):
        ours, theirs = best_of_turns(two, one, turns=2, clock=time.perf_counter)
    return Race(f"Two threads, {work}", ours, "one thread", theirs)


def tables(rows):
    yield "numbers", *make_classification(rows, 30, n_informative=15, flip_y=0.05, random_state=0)
    frame = files.mixed(rows)
    yield "mixed", frame, frame.pop("outcome")


def headlines(rows=ROWS):
    for table, X, y in tables(rows):
        for work, kind in KINDS.items():
            kind().fit(X[: files.ENOUGH_FOR_EVERY_KERNEL], y[: files.ENOUGH_FOR_EVERY_KERNEL])
            fits = (partial(kind(n_jobs=threads).fit, X, y) for threads in (2, 1))
            yield race(f"{work}, {table}", *fits)
    with tempfile.TemporaryDirectory() as folder:
        files.fit(files.write_table(folder, files.ENOUGH_FOR_EVERY_KERNEL))
        fit = partial(files.command, "fit", files.write_table(folder, rows), "--target", "outcome")
        yield race("clearwood fit", *(partial(fit, "--jobs", threads) for threads in (2, 1)))


if __name__ == "__main__":
    for each in headlines(*map(int, sys.argv[1:])):
        show_ratio(*each)
