"""Time beside another version of Clearwood, such as the last release, on the same work.

python -m benchmarks.release COMMIT [WORD ...]

The words choose the work whose names hold them. The two versions take turns at each piece of work,
so that both meet the same load on the machine, and the best time of each counts. A ratio above 1
means that this checkout is faster. Times are CPU seconds, but the first fit's is by the clock.
"""

import compileall
import io
import json
import os
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import warnings
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from benchmarks.tables import DATA, folded_tables, large_table, suite_table, synthetic
from benchmarks.timing import Race, show_ratio

ROOT = Path(__file__).parents[1]
BASELINE = "0e8ab1d"  # 0.2.0
TURNS = 3


def wide():
    X = np.random.default_rng(0).normal(size=(200, 20_000))
    return X, X[:, 0] + X[:, 1] > 0


TABLES = {
    "synthetic": partial(synthetic, 200_000),
    "adult": partial(large_table, "adult"),
    "letter": partial(large_table, "letter"),
    "credit-g": partial(suite_table, "credit-g"),
    "vehicle": partial(suite_table, "vehicle"),
    "wide": wide,
}
THREE = ("synthetic", "adult", "letter")
LEARNERS = [  # the name, the class, its settings and its tables
    ("full tree", "TreeClassifier", {}, THREE),
    ("c45", "C45Classifier", {}, ["adult"]),
    ("forest", "RandomForestClassifier", {"n_estimators": 25}, THREE),
    ("stumps", "AdaBoostClassifier", {"n_estimators": 100}, ["adult"]),
    ("compact", "CompactTreeClassifier", {}, ["credit-g", "adult", "letter", "wide"]),
    ("oblique", "ObliqueTreeClassifier", {}, ["vehicle"]),
    ("ripper", "RipperClassifier", {}, ["adult"]),
    ("bayes", "NaiveBayesClassifier", {}, ["synthetic", "letter"]),
]


def cpu_time(work):
    """The best of as many runs as fit in half a second."""
    times = []
    while sum(times) < 0.5 and len(times) < 15:
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def row_time(fitted, rows):
    return cpu_time(lambda: [fitted.predict([row]) for row in rows]) / len(rows)


def library_work(words):
    """Each piece's name, and what measures it."""
    import clearwood

    warnings.simplefilter("ignore")
    for name, kind, settings, tables in LEARNERS:
        for table in tables:
            if wanted(f"{name}, {table}", words):
                (X, y), estimator = TABLES[table](), getattr(clearwood, kind)(**settings)
                few = slice(0, 300), slice(0, 20)
                estimator.fit(X[few] if table == "wide" else X[:300], y[:300])  # load the kernels
                yield f"{name}, {table}: fit", partial(cpu_time, partial(estimator.fit, X, y))
                yield f"{name}, {table}: predict", partial(cpu_time, partial(estimator.predict, X))
    if wanted("compact tree, risk suite", words):
        tables = [(X[fold > 0], y[fold > 0]) for X, y, fold in folded_tables("risk").values()]
        tree = clearwood.CompactTreeClassifier()
        yield "compact tree, risk suite", partial(cpu_time, lambda: [tree.fit(*x) for x in tables])
    for name, kind in ("tree", "CompactTreeClassifier"), ("card", "ScorecardClassifier"):
        if wanted(f"one row, {name}", words):
            X, y = TABLES["credit-g"]()
            fitted = getattr(clearwood, kind)().fit(X, y)
            yield f"one row, {name}", partial(row_time, fitted, X[:100].to_dict("records"))
    if wanted("ten folds, adult", words):
        work = partial(clearwood.evaluate, clearwood.TreeClassifier(), *TABLES["adult"]())
        yield "ten folds, adult", partial(cpu_time, work)


def command_time(*arguments, **variables):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "clearwood", *map(str, arguments)]
    subprocess.run(command, env=os.environ | variables, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def command_work(words):
    """From a copy of the source, which has compiled no kernel yet."""
    if not wanted("start", words):
        return
    source, titanic = os.environ["PYTHONPATH"], DATA / "raw" / "titanic.csv"
    with tempfile.TemporaryDirectory() as folder:
        copy, model = Path(folder, "src"), Path(folder, "model")
        shutil.copytree(source, copy, ignore=shutil.ignore_patterns("__pycache__"))
        compileall.compile_dir(copy, quiet=1)  # as pip does
        run = partial(command_time, PYTHONPATH=str(copy), XDG_CACHE_HOME=folder, NUMBA_CACHE_DIR="")
        fit = "fit", titanic, "--target", "Survived", "-o", model

        def first_fit():
            for compiled in Path(folder).rglob("*.nb[ic]"):
                compiled.unlink()
            started = time.perf_counter()
            run(*fit)
            return time.perf_counter() - started

        yield "start: first fit", first_fit
        yield "start: later fit", partial(run, *fit, "--jobs", 1)
        yield "start: predict", partial(run, "predict", model, titanic)


def wanted(name, words):
    return not words or any(word in name for word in words)


def measure(words):
    """In one version's process: take a turn for each line that comes, and answer with its time."""
    for name, seconds in chain(library_work(words), command_work(words)):
        for _ in range(TURNS):
            input()
            print(json.dumps([name, seconds()]), flush=True)
    input()


def source_of(commit):
    """Unpacked once, so that its kernels stay compiled."""
    folder = ROOT / "build" / commit
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return folder / "src"


def races(commit, *words):
    command = [sys.executable, "-m", "benchmarks.release", "--measure", *words]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    variables = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    versions = [
        subprocess.Popen(command, env=variables | {"PYTHONPATH": str(source)}, **pipes)
        for source in (source_of(commit), ROOT / "src")
    ]

    def turn(version):
        print(file=version.stdin, flush=True)
        return version.stdout.readline()

    while all(answers := list(map(turn, versions))):
        answers += map(turn, versions * (TURNS - 1))
        names, times = zip(*map(json.loads, answers), strict=True)
        yield Race(names[0], min(times[1::2]), commit, min(times[::2]))


def headlines():
    return races(BASELINE, "risk suite", "one row", "start")


if __name__ == "__main__":
    if sys.argv[1] == "--measure":
        measure(sys.argv[2:])
    else:
        for race in races(*sys.argv[1:]):
            show_ratio(*race)
