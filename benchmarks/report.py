"""What a report on adult adds to a fit: seconds, with Matplotlib's import, and megabytes.

python -m benchmarks.report
"""

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import clearwood as cw
from benchmarks.tables import large_table

LEARNERS = {
    "compact tree": ("CompactTreeClassifier", {}),
    "full tree": ("TreeClassifier", {}),
    "bayes": ("NaiveBayesClassifier", {}),
    "forest of 30": ("RandomForestClassifier", {"n_estimators": 30}),
}


def measure(name):
    X, y = large_table("adult")
    kind, settings = LEARNERS[name]
    estimator = getattr(cw, kind)(**settings).fit(X, y)
    evaluation = cw.evaluate(estimator, X, y, folds=3)  # every row is tested, as with ten
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.html"
        wall, cpu = time.perf_counter(), time.process_time()
        cw.report(estimator, path, evaluation=evaluation)
        return time.perf_counter() - wall, time.process_time() - cpu, path.stat().st_size / 1e6


def main():
    print(f"{'model':<14}{'seconds':>9}{'CPU':>7}{'MB':>7}   (the aims: 5 seconds, 2 MB)")
    # A new process for each, so that each pays for its imports as a command does.
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for name, (wall, cpu, size) in zip(LEARNERS, pool.map(measure, LEARNERS), strict=True):
            print(f"{name:<14}{wall:>9.2f}{cpu:>7.2f}{size:>7.2f}", flush=True)


if __name__ == "__main__":
    main()
