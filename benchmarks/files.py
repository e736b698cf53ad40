"""From a CSV file to a frame, to predictions and to a model, beside pandas and LightGBM.

python -m benchmarks.files [ROWS] [read] [dialects] [predict] [fit] [row] [growth]

The table has 30 columns of numbers, text and dates, with missing values. Times are CPU seconds on
one thread. Commands and their peers run as processes, so both pay for their imports. A ratio
above 1 means that Clearwood is faster.
"""

import csv
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import clearwood
from benchmarks.timing import Race, best_of_turns, show_ratio
from clearwood.io.row_text import csv_header, csv_rows

ROWS, ENOUGH_FOR_EVERY_KERNEL = 1_000_000, 100_000
EUROPEAN = {"sep": ";", "decimal": ","}
PARTS = ("read", "dialects", "row", "predict", "fit", "growth")
PANDAS_COPY = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"
LIGHTGBM_FIT = """
import sys, lightgbm, pandas
X = pandas.read_csv(sys.argv[1], parse_dates=["opened", "paid"])
y = X.pop("outcome")
X = X.astype({name: "int64" if name in ("opened", "paid") else "category"
              for name in X.select_dtypes(exclude="number")})
lightgbm.LGBMClassifier(n_jobs=1, verbose=-1).fit(X, y)
"""
# A child inherits its parent's peak memory, so a small process in between does the measuring.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
unit = 2**20 if sys.platform == "darwin" else 2**10
print(used.ru_utime + used.ru_stime, used.ru_maxrss / unit)
"""


def mixed(rows):
    rng, columns = np.random.default_rng(0), {}
    for number in range(14):
        columns[f"amount_{number}"] = rng.normal(100, 30, rows).round(2)
    for number in range(7):
        columns[f"count_{number}"] = rng.integers(0, 10 ** (1 + number % 4), rows)
    for number in range(6):
        levels = [f"level {level}" for level in range(3 + 8 * number)]
        columns[f"group_{number}"] = pd.Categorical.from_codes(
            rng.integers(-1, len(levels), rows), levels
        )
    for name in ("opened", "paid"):
        columns[name] = np.datetime64("2020-01-01") + rng.integers(0, 1500, rows)
    frame = pd.DataFrame(columns)
    risk = (frame["amount_0"] - frame["amount_1"]) / 30 + frame["count_0"] / 4 - 2
    risk += (frame["group_1"].cat.codes % 3 == 0) + rng.logistic(size=rows)
    for name in frame.columns[:14:3]:
        frame[name] = frame[name].mask(rng.random(rows) < 0.05)
    return frame.assign(outcome=np.where(risk > 0, "bad", "good"))


def write_table(folder, rows):
    frame, path = mixed(rows), Path(folder, f"{rows}.csv")
    path.write_bytes(csv_header(frame, verbatim=True) + csv_rows(frame, verbatim=True))
    return path


def process(*arguments):
    """Its CPU seconds, and its peak memory in MiB."""
    command = [sys.executable, "-c", MEASURE, sys.executable, *map(str, arguments)]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    return tuple(map(float, subprocess.check_output(command, env=one_thread).split()))


def command(*arguments):
    return process("-m", "clearwood", *arguments)


def fit(path, *more):
    return command("fit", path, "--target", "outcome", "--jobs", "1", *more)


def read_race(path, work="read_table", **dialect):
    works = partial(clearwood.read_table, path), partial(pd.read_csv, path, **dialect)
    ours, theirs = best_of_turns(*works)
    return Race(work, ours, "pandas", theirs)


def dialect_races(folder, rows):
    frame, path = mixed(rows), Path(folder, "dialect.csv")
    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 30))).add_prefix("x")
    for work, table, written, read in [
        ("numbers of 4 decimals", numbers.round(4), {}, {}),
        ("numbers of 17 digits", numbers, {}, {}),
        ("every cell quoted", frame, {"quoting": csv.QUOTE_ALL}, {}),
        ("decimal commas", frame, EUROPEAN, EUROPEAN),
        ("NA for missing", frame, {"na_rep": "NA"}, {}),
    ]:
        table.to_csv(path, index=False, **written)
        yield read_race(path, f"read_table, {work}", **read)


def fit_race(path, turns=1):
    pairs = [(fit(path)[0], process("-c", LIGHTGBM_FIT, path)[0]) for _ in range(turns)]
    ours, theirs = np.min(pairs, axis=0)
    return Race("clearwood fit, from CSV", ours, "with LightGBM", theirs)


def headlines():
    with tempfile.TemporaryDirectory() as folder:
        table = write_table(folder, ROWS)
        yield read_race(table)
        fit(write_table(folder, ENOUGH_FOR_EVERY_KERNEL))
        yield fit_race(table)


def main(folder, rows, parts):
    table, small = write_table(folder, rows), write_table(folder, ENOUGH_FOR_EVERY_KERNEL)
    model, scores = Path(folder, "model"), Path(folder, "scores")

    def predict(path, *more):
        return command("predict", model, path, "-o", scores, *more)

    fit(small, "-o", model)
    if "read" in parts:
        show_ratio(*read_race(table))
    if "dialects" in parts:
        for race in dialect_races(folder, rows):
            show_ratio(*race)
    if "row" in parts:
        loaded, row = clearwood.load(model), clearwood.read_table(small).iloc[[0], :-1]
        [seconds] = best_of_turns(lambda: [loaded.predict(row) for _ in range(100)], turns=5)
        print(f"{'predict one row':<24}{seconds * 10:8.2f} ms", flush=True)
    if "predict" in parts:
        predict(small)
        ours = predict(table)[0]
        show_ratio("predict", ours, "pandas copies", process("-c", PANDAS_COPY, table, scores)[0])
        show_ratio("predict --json", predict(table, "--json")[0], "predict", ours)
    if "fit" in parts:
        show_ratio(*(race := fit_race(table, turns=2)))
        fit(small, "--learner", "scorecard")
        show_ratio("the same for a scorecard", fit(table, "--learner", "scorecard")[0], *race[2:])
    if "growth" in parts:
        tenth = write_table(folder, rows // 10)
        read = partial(process, "-c", "import sys, clearwood; clearwood.read_table(sys.argv[1])")
        for name, work in {"read_table": read, "predict": predict, "fit": fit}.items():
            (seconds, memory), (before, memory_before) = work(table), work(tenth)
            print(
                f"{name:<12}ten times the rows: {seconds / before:4.1f}x the time, "
                f"{memory / memory_before:4.1f}x the memory ({memory:,.0f} MiB)",
                flush=True,
            )


if __name__ == "__main__":
    counts = [int(word) for word in sys.argv[1:] if word.isdecimal()]
    words = [word for word in sys.argv[1:] if not word.isdecimal()]
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch, (counts or [ROWS])[0], words or PARTS)
