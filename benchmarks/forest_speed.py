"""Forests and boosted stumps against their peers: one thread, default settings, a fifth held out.

python -m benchmarks.forest_speed [--trees 100] [--tables synthetic,adult,letter]

scikit-learn-intelex (oneDAL) and YDF are timed where they are installed. A ratio is the fastest
peer's CPU time over Clearwood's. With 100 trees, scikit-learn alone takes minutes on the synthetic
table.
"""

import argparse
import pickle
import tempfile
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.model_selection import train_test_split

import clearwood as cw
from benchmarks.tables import large_table, one_hot, synthetic
from benchmarks.timing import Race, best_of_turns, show_ratio

TREES, TABLES = 20, "synthetic,adult,letter"


class Ydf:
    def __init__(self, trees):
        self.trees = trees

    def fit(self, X, y):
        import ydf

        learner = ydf.RandomForestLearner(label="class", num_trees=self.trees, num_threads=1)
        self.model = learner.train(
            pd.DataFrame(X).rename(columns=str).assign(**{"class": y}), verbose=0
        )

    def predict(self, X):
        return self.model.predict_class(pd.DataFrame(X).rename(columns=str), num_threads=1).astype(
            int
        )


def forests(trees):
    """Each tool's forest, and whether it needs its levels as indicators."""
    yield "Clearwood", cw.RandomForestClassifier(n_estimators=trees), False
    yield "scikit-learn", ensemble.RandomForestClassifier(trees, random_state=0), True
    if find_spec("sklearnex"):
        from sklearnex.ensemble import RandomForestClassifier

        yield "oneDAL", RandomForestClassifier(trees, n_jobs=1, random_state=0), True
    if find_spec("ydf"):
        yield "YDF", Ydf(trees), False


def timed(work, *arguments, clock=time.process_time):
    started = clock()
    result = work(*arguments)
    return clock() - started, result


def table(name):
    X, y = synthetic() if name == "synthetic" else large_table(name)
    return X, pd.factorize(y)[0]


def races(title, learners, X, y):
    """Fitting and predicting beside the peer that was fastest at each, and every tool's result."""
    works, results = {}, {}
    for name, model, indicators in learners:
        train, test, known, truth = train_test_split(
            one_hot(X) if indicators else X, y, test_size=0.2, random_state=0
        )
        model.fit(train[:500], known[:500])  # loads whatever is compiled or imported late
        model.predict(train[:500])
        works[name] = partial(model.fit, train, known), partial(model.predict, test)
        (fit, _), (predict, labels) = map(timed, works[name])
        results[name] = fit, predict, np.mean(labels == truth), model
    found = []
    for at, (work, turns) in enumerate([("fit", 3), ("predict", 7)]):
        _, peer = min((result[at], name) for name, result in results.items() if name != "Clearwood")
        ours, theirs = best_of_turns(works["Clearwood"][at], works[peer][at], turns=turns)
        found.append(Race(f"{title}: {work}", ours, peer, theirs))
    return found, results


def headlines():
    for name in TABLES.split(","):
        yield from races(f"Forest of {TREES}, {name}", forests(TREES), *table(name))[0]


def show(title, learners, X, y):
    """Prints the races, and gives the models."""
    found, results = races(title, learners, X, y)
    print(f"\n{title:<26}{'fit':>9}{'predict':>11}{'accuracy':>10}")
    for name, (fit, predict, accuracy, _) in results.items():
        print(f"{name:<26}{fit:>7.2f} s{predict:>9.3f} s{accuracy:>10.2%}")
    for race in found:
        show_ratio(*race)
    return {name: result[-1] for name, result in results.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trees", type=int, default=TREES)
    parser.add_argument("--tables", default=TABLES)
    options = parser.parse_args()
    for name in options.tables.split(","):
        X, y = table(name)
        models = show(f"{name}, {options.trees} trees", forests(options.trees), X, y)
        forest = models["Clearwood"]
        with tempfile.TemporaryDirectory() as folder:
            cw.save(forest, path := Path(folder, "forest"))
            share = path.stat().st_size / len(pickle.dumps(models["scikit-learn"]))
        walls = [
            timed(forest.set_params(n_jobs=n).fit, X, y, clock=time.perf_counter)[0]
            for n in (1, 2) * 3
        ]
        one, two = min(walls[::2]), min(walls[1::2])
        print(f"Saved, {share:.0%} of scikit-learn's pickle. Two threads: {one / two:.2f}x one.")
        if name == "adult":
            stumps = [
                ("Clearwood", cw.AdaBoostClassifier(n_estimators=100), False),
                ("scikit-learn", ensemble.AdaBoostClassifier(n_estimators=100), True),
            ]
            show("adult, 100 boosted stumps", stumps, X, y)


if __name__ == "__main__":
    main()
