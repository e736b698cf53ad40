"""The compact tree's time beside scikit-learn's 100-tree forest, and its accuracy off the suite.

python -m benchmarks.compact [speed|accuracy]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit

from benchmarks.tables import large_table, one_hot, suite_table, synthetic
from benchmarks.timing import best_time, show_ratio
from clearwood import CARTClassifier, CompactTreeClassifier


def speed():
    wide = np.random.default_rng(0).normal(size=(200, 20_000))
    tables = {
        "credit-g": suite_table("credit-g"),
        "adult": large_table("adult"),
        "letter": large_table("letter"),
        "200 x 20,000": (wide, wide[:, 0] + wide[:, 1] > 0),
    }
    CompactTreeClassifier().fit(*tables["credit-g"])  # load the kernels
    for name, (X, y) in tables.items():
        numbers = one_hot(X)
        ours = best_time(lambda X=X, y=y: CompactTreeClassifier().fit(X, y), 1)[0]
        theirs = best_time(lambda X=numbers, y=y: RandomForestClassifier().fit(X, y), 1)[0]
        show_ratio(f"compact tree, {name}", ours, "forest", theirs)
    X, y = synthetic(1_000_000)
    seconds = best_time(lambda: CompactTreeClassifier().fit(X, y), 1)[0]
    print(f"{'compact tree, 1,000,000 x 20':<44} {seconds:8.3f} s")


def other_tables():
    """Tables that the defaults were not chosen on, each with its (training, test) rows."""
    for name in ("iris", "wine", "breast_cancer", "digits"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
        yield name, X, y, StratifiedKFold(10, shuffle=True, random_state=0).split(X, y)
    for name, sizes in {"adult": (300, 1000, 5000), "letter": (1000, 4000)}.items():
        X, y = large_table(name)
        for size in sizes:
            splitter = StratifiedShuffleSplit(3, train_size=size, test_size=10_000, random_state=0)
            yield f"{name}, {size:,} rows", X, y, splitter.split(X, y)


def accuracy():
    results = []
    for name, X, y, folds in other_tables():
        for training, test in folds:
            for kind in (CompactTreeClassifier, CARTClassifier):
                fitted = kind().fit(X.iloc[training], y.iloc[training])
                right = 100 * fitted.score(X.iloc[test], y.iloc[test])
                loss = log_loss(y.iloc[test], fitted.predict_proba(X.iloc[test]))
                results.append((name, kind._name, right, fitted.model_.size, loss))
    scores = pd.DataFrame(results, columns=["table", "learner", "accuracy", "leaves", "log loss"])
    print(scores.pivot_table(index="table", columns="learner", sort=False).round(2).to_string())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"speed": speed, "accuracy": accuracy}[sys.argv[1] if sys.argv[1:] else "speed"]()
