"""How often ``validate`` raises a false alarm, how large a shift it catches, and what it costs.

python -m benchmarks.validation [alarms] [power] [tables] [profile] [speed] [review]
python -m benchmarks.validation segments [TABLES]
"""

import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from scipy.special import expit, logit, ndtri

import clearwood as cw
from benchmarks.risk import risk_tables
from benchmarks.timing import Race, best_of_turns, show_ratio
from clearwood.data.encode import encode
from clearwood.data.sample import Sample
from clearwood.learners.profiling import profiled
from clearwood.validation import with_estimate

RUNS = {50: 200, 200: 100, 1_000: 60, 10_000: 12, 500_000: 3}
_PURPOSES, _PURPOSE_SHARES = list("abcdef"), [0.4, 0.3, 0.15, 0.1, 0.04, 0.01]
_BRANCHES = np.array([f"b{number}" for number in range(300)], object)


def applicants(rows, rng, shift=0.0, odds=1.0, signal=1.0):
    """A credit table with skewed, tied, missing and rare values.

    ``shift`` moves debt by so many deviations, ``odds`` multiplies the odds of a default, and
    ``signal`` scales what the columns say about it.
    """
    common = 1 / np.arange(1, len(_BRANCHES) + 1)
    X = pd.DataFrame(
        {
            "debt": rng.normal(shift, size=rows),
            "income": rng.lognormal(10, 0.5, rows),
            "age": rng.integers(18, 80, rows),
            "arrears": rng.poisson(0.3, rows),
            "tenure": np.where(rng.random(rows) < 0.1, np.nan, rng.exponential(5, rows)),
            "purpose": rng.choice(_PURPOSES, rows, p=_PURPOSE_SHARES),
            "branch": rng.choice(_BRANCHES, rows, p=common / common.sum()),
            **{f"noise{number}": rng.normal(size=rows) for number in range(5)},
        }
    )
    risk = X["debt"] - (np.log(X["income"]) - 10) + 0.7 * X["arrears"] + (X["purpose"] == "c") / 2
    log_odds = signal * (risk - 0.3) - 1.6 + np.log(odds)
    bad = rng.logistic(size=rows) < log_odds
    return X, pd.Series(np.where(bad, "bad", "good"), name="outcome")


def learners():
    return {
        "scorecard": cw.ScorecardClassifier(),
        "compact tree": cw.CompactTreeClassifier(),
        "naive Bayes": cw.NaiveBayesClassifier(),
        "full tree": cw.TreeClassifier(),
        "forest": cw.RandomForestClassifier(),
        "oversampled tree": cw.ResampledClassifier(cw.TreeClassifier(max_leaf_nodes=12)),
    }


def deployed(learner, X, y):
    """As ``clearwood fit`` saves it, with fewer folds."""
    return with_estimate(learner.fit(X, y), cw.evaluate(learner, X, y, folds=3))


def false_alarms(fits=3):
    """With no change, the share of runs with any shift, and in which --check fails."""
    rng = np.random.default_rng(0)
    print(f"{'No change: any shift / check fails':<36}" + "".join(f"{n:>14,}" for n in RUNS))
    for name, learner in learners().items():
        models = [deployed(learner, *applicants(2_000, rng)) for _ in range(fits)]
        cells = []
        for rows, runs in RUNS.items():
            results = (cw.validate(models[n % fits], *applicants(rows, rng)) for n in range(runs))
            alarms = [(each.stability["shifted"].any(), not each.passed) for each in results]
            cells.append("{:.1%} / {:.1%}".format(*np.mean(alarms, axis=0)))
        print(f"{name:<36}" + "".join(f"{cell:>14}" for cell in cells), flush=True)


def power(runs=20):
    """The share of runs in which a scorecard fails the check that should notice each change."""
    rng, sizes = np.random.default_rng(1), (50, 200, 1_000, 5_000)
    model = deployed(cw.ScorecardClassifier(), *applicants(5_000, rng))
    changes = [("column stability", {"shift": size}) for size in (0.25, 0.35, 0.5, 0.75, 1.0)]
    changes += [("risk level", {"odds": factor}) for factor in (1.5, 2.0)]
    changes += [("ranking", {"signal": share}) for share in (0.6, 0.3, 0.0)]
    print(f"{'Caught':<36}" + "".join(f"{rows:>10,}" for rows in sizes))
    for check, change in changes:
        caught = [
            np.mean([_fails(model, check, applicants(rows, rng, **change)) for _ in range(runs)])
            for rows in sizes
        ]
        print(f"{f'{check}, {change}':<36}" + "".join(f"{s:>10.0%}" for s in caught), flush=True)


def _fails(model, name, rows):
    return any(c.name == name and c.passed is False for c in cw.validate(model, *rows).checks)


def public_tables():
    """Each learner on a random half of each risk table, validated on the other half."""
    rng, failures, runs = np.random.default_rng(2), 0, 0
    for table, (X, y, _) in risk_tables().items():
        first = rng.random(len(X)) < 0.5
        for name, learner in learners().items():
            result = cw.validate(learner.fit(X[first], y[first]), X[~first], y[~first])
            runs, failures = runs + 1, failures + (not result.passed)
            if not result.passed:
                print(f"{table}, {name}: {result.verdict}", flush=True)
    print(f"Halves of public tables: {failures} of {runs} fail.")


def profile_cost():
    """The profile's share of a fit's CPU time."""
    for rows in (1_000, 20_000, 500_000):
        X, y = applicants(rows, np.random.default_rng(3))
        sample = Sample.of(encode(X, y))
        for name, learner in learners().items():
            if rows > 20_000 and name not in ("naive Bayes", "full tree"):
                continue
            fit = min(_cpu(learner.fit, X, y) for _ in range(2))
            bare = learner._learner().fit(sample, np.random.default_rng(0))
            own = min(_cpu(profiled, bare, sample) for _ in range(3))
            print(f"{name:<18}{rows:>9,} rows: {own * 1000:6.1f} ms, {own / fit:5.1%} of the fit")


def _cpu(function, *arguments):
    started = time.process_time()
    function(*arguments)
    return time.process_time() - started


def speed():
    """The commands on a CSV file: CPU time and peak memory."""
    rng = np.random.default_rng(4)
    with tempfile.TemporaryDirectory() as folder:
        model, data, scores = (str(Path(folder, name)) for name in ("m.model", "new.csv", "o.csv"))
        cw.save(deployed(cw.ScorecardClassifier(), *applicants(5_000, rng)), model)
        for _ in range(2):
            # In pieces, since a child's peak memory starts at its parent's.
            for _ in range(20):
                X, y = applicants(50_000, rng)
                X = X.round(3).assign(outcome=y, month=rng.integers(1, 13, len(X)))
                X.to_csv(data, index=False, mode="a", header=not Path(data).exists())
            print(f"{Path(data).stat().st_size / 1e6:.0f} MB, after another million rows")
            for command in (
                ["predict", model, data, "-o", scores],
                ["validate", model, data],
                ["validate", model, data, "--by", "purpose", "--time", "month"],
            ):
                seconds, megabytes = _run(command)
                name = " ".join(word for word in command if folder not in word)
                print(f"  {name:<40}{seconds:6.1f} s {megabytes:6.0f} MB", flush=True)


def scored_table(rows, rng, width=20, conditions=0, spread=0.5):
    """Rows with a ``risk`` of about 10%, their labels, and which of them are a planted segment.

    That is a tenth of the rows, under so many ``conditions``, at twice the risk. The columns are
    numbers, whole numbers, levels and numbers with blanks, in turn.
    """
    columns, inside, share = {}, np.ones(rows, bool), 0.1 ** (1 / max(conditions, 1))
    planted = rng.choice(width, conditions, replace=False)
    for at in range(width):
        ranks = rng.random(rows)
        if at in planted:
            inside &= ranks < share
        if at % 4 == 2:
            cuts = np.r_[share / 2, np.linspace(share, 1, 4)[:-1]]
            values = np.array(list("daebc"))[cuts.searchsorted(ranks)]
        else:
            values = ndtri(ranks) * rng.choice([-1, 1])
            values = np.round(45 + 12 * values) if at % 4 == 1 else values
            if at % 4 == 3:
                values[ranks > 0.9] = np.nan
        columns[f"x{at}"] = values
    X = pd.DataFrame(columns)
    risk = expit(logit(0.1) - 0.35 * spread**2 + spread * (X["x0"] + X["x4"]) / 2**0.5)
    inside &= conditions > 0
    y = pd.Series(rng.random(rows) < risk * (1 + inside), name="default").astype(int)
    return X.assign(risk=risk), y, inside


def segments(runs=100):
    """The share of tables with a false segment, and in which a planted one is found."""
    rng = np.random.default_rng(5)

    def sampled(X, y):  # every event, and one in five of the others
        kept = (y == 1) | (rng.random(len(y)) < 0.2)
        return {"X": X[kept], "y": y[kept], "sample_weight": np.where(y[kept], 1.0, 5.0)}

    def as_points(X, y):
        return {"X": X.assign(risk=(600 - 30 * logit(X["risk"])).round()), "y": y}

    nulls = {
        "calibrated, 1,000 rows": (1_000, lambda X, y: {"X": X, "y": y}),
        "calibrated, 10,000 rows": (10_000, lambda X, y: {"X": X, "y": y}),
        "half the true risk": (10_000, lambda X, y: {"X": X.assign(risk=X["risk"] / 2), "y": y}),
        "too sure": (
            10_000,
            lambda X, y: {"X": X.assign(risk=expit(2 * logit(X["risk"]) + 2)), "y": y},
        ),
        "points": (10_000, as_points),
        "sampled by outcome": (10_000, sampled),
        "uneven weights": (
            10_000,
            lambda X, y: {"X": X, "y": y, "sample_weight": rng.lognormal(size=len(y))},
        ),
    }
    for conditions in (3, 2, 1):
        results = []
        for _ in range(runs):
            X, y, inside = scored_table(10_000, rng, rng.integers(10, 31), conditions)
            found = cw.validate("risk", X, y).segments
            overlaps = [overlap(X, text, inside) for text in found["conditions"]]
            results.append((max(overlaps, default=0) >= 0.5, len(found) > 0, len(found) > 1))
        text = "{:.1%} with half their union shared, {:.1%} any, {:.1%} more than one"
        print(f"Planted in {conditions}: {text.format(*np.mean(results, axis=0))}", flush=True)
    for name, (rows, change) in nulls.items():
        tables = (scored_table(rows, rng, rng.integers(10, 31))[:2] for _ in range(runs))
        false = [len(cw.validate("risk", **change(*table)).segments) > 0 for table in tables]
        print(f"False segment, {name:<26}{np.mean(false):6.1%} of {runs}", flush=True)


def rows_where(X, conditions):
    """The rows that a segment's text describes, read as a person would."""
    inside = np.ones(len(X), bool)
    for text in conditions.split(" AND "):
        text, or_missing, _ = text.strip("()").partition(" or missing")
        column = X[name := next(word for word in text.split() if word in X)]
        if text.endswith("missing"):
            holds = column.isna() != text.endswith("not missing")
        elif match := re.fullmatch(rf"{name} (=|!=|in|not in) \{{?(.+?)\}}?", text):
            holds = column.astype(str).isin(match[2].split(", ")) == (match[1] in ("=", "in"))
            holds &= column.notna()
        else:
            holds = X.eval(text)
        inside &= (holds | (column.isna() & bool(or_missing))).to_numpy()
    return inside


def overlap(X, conditions, inside):
    found = rows_where(X, conditions)
    return (found & inside).sum() / (found | inside).sum()


def headlines(turns=2):
    """A million scored rows, reviewed with their segments, beside the fit of a card to them."""
    rng = np.random.default_rng(6)
    X, y, _ = scored_table(1_000_000, rng, 12)
    y |= (X["x1"] > 55) & (X["x2"] == "b") & (rng.random(len(y)) < X["risk"])
    X, columns = X.round(4).assign(risk=X["risk"]), X.columns.drop("risk")  # every risk differs
    calls = (
        lambda rows=None: cw.validate("risk", X[:rows], y[:rows]),
        lambda rows=None: cw.ScorecardClassifier().fit(X[columns][:rows], y[:rows]),
    )
    for call in calls:  # so that neither pays for imports
        call(5_000)
    ours, card = best_of_turns(*calls, turns=turns)
    yield Race("Review a million scored rows, in Python", ours, "a card's fit", card)
    with tempfile.TemporaryDirectory() as folder:
        data = str(Path(folder, "scored.csv"))
        csv.write_csv(pa.Table.from_pandas(X.assign(default=y.astype(int))), data)
        fit = ["fit", data, "-t", "default", "--ignore", "risk", "-l", "scorecard", "--no-estimate"]
        judge = ["validate", data, "-t", "default", "--score", "risk"]
        ours, card = np.min([[_run(each)[0] for each in (judge, fit)] for _ in range(turns)], 0)
    yield Race("Review a million scored rows, by command", ours, "a card's fit", card)


def review():
    for race in headlines():
        show_ratio(*race)


def _run(command):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-m", "clearwood", *command], **quiet) as child:
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


if __name__ == "__main__":
    parts = {
        "speed": speed,
        "segments": segments,
        "review": review,
        "alarms": false_alarms,
        "power": power,
        "tables": public_tables,
        "profile": profile_cost,
    }
    warnings.simplefilter("ignore", cw.ClearwoodWarning)
    sizes = [int(word) for word in sys.argv[1:] if word.isdigit()]
    for part in [word for word in sys.argv[1:] if not word.isdigit()] or parts:
        parts[part](*sizes)
