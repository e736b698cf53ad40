"""AUC, log loss, size and CPU time on the 12 risk tables, on their folds and one thread.

python -m benchmarks.risk [LEARNER ...] [--results FILE.csv]

The peer ``ebm`` needs ``interpret-core``, and ``lightgbm`` needs ``lightgbm``. For other tools'
scorecards see ``scorecard_peers.py``. Some peers are slow, so with ``--results`` each fit is saved
as it ends, and fits that the file holds are not run again.
"""

import argparse
import time
import warnings
from importlib import import_module
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.tables import folded_tables

# name: (module, class, settings)
LEARNERS = {
    "auto": ("clearwood", "AutoClassifier", {}),
    "additive": ("clearwood", "AdditiveClassifier", {}),
    "additive-no-pairs": ("clearwood", "AdditiveClassifier", {"max_pairs": 0}),
    "scorecard": ("clearwood", "ScorecardClassifier", {}),
    "scorecard-20": ("clearwood", "ScorecardClassifier", {"max_lines": 20}),
    "by-hand": ("clearwood", "ScorecardClassifier", {"max_points": 5, "max_columns": 5}),
    "by-hand-10": ("clearwood", "ScorecardClassifier", {"max_points": 5, "max_lines": 10}),
    "compact": ("clearwood", "CompactTreeClassifier", {}),
    "compact-accuracy": ("clearwood", "CompactTreeClassifier", {"objective": "accuracy"}),
    "compact-risk": ("clearwood", "CompactTreeClassifier", {"objective": "risk"}),
    "compact-12": (
        "clearwood",
        "CompactTreeClassifier",
        {"objective": "risk", "max_leaf_nodes": 12},
    ),
    "compact-40": ("clearwood", "CompactTreeClassifier", {"max_leaf_nodes": 40}),
    "compact-monotone": ("clearwood", "CompactTreeClassifier", {"monotone": "auto"}),
    "optbinning": ("benchmarks.scorecard_peers", "OptBinning", {}),
    "fasterrisk": ("benchmarks.scorecard_peers", "FasterRisk", {}),
    "fasterrisk-groups": (
        "benchmarks.scorecard_peers",
        "FasterRisk",
        {"features": 10, "columns": 5},
    ),
    "ebm": ("interpret.glassbox", "ExplainableBoostingClassifier", {"n_jobs": 1}),
    "lightgbm": ("lightgbm", "LGBMClassifier", {"n_jobs": 1, "verbose": -1}),
}


def risk_tables():
    return folded_tables("risk")


def estimator_of(learner):
    module, kind, settings = LEARNERS[learner]
    return getattr(import_module(module), kind)(**settings)


def measure(learner, X, y, test, score):
    """The AUC or accuracy, the log loss, the size, and the CPU seconds to fit and score."""
    estimator = estimator_of(learner)
    with threadpool_limits(1):
        started = time.process_time()
        probabilities = estimator.fit(X[~test], y[~test]).predict_proba(X[test])
        seconds = time.process_time() - started
    size = getattr(getattr(estimator, "model_", estimator), "size", np.nan)
    actual = y[test].to_numpy()[:, None] == estimator.classes_
    loss = -np.log((probabilities * actual).sum(axis=1).clip(1e-6, 1 - 1e-6)).mean()
    if score == "auc":
        return roc_auc_score(y[test], probabilities[:, 1]), loss, size, seconds
    return np.mean(estimator.predict(X[test]) == y[test]), loss, size, seconds


def run(learners, path=None, folder="risk"):
    """A row for each fit, those already saved at ``path`` included."""
    score, tables = "auc" if folder == "risk" else "accuracy", folded_tables(folder)
    fields = ["learner", "table", "fold", score, "log_loss", "size", "seconds"]
    rows = pd.read_csv(path).to_numpy().tolist() if path and path.exists() else []
    done, loaded = {tuple(row[:3]) for row in rows}, set()
    for table, (X, y, folds) in tables.items():
        for fold, learner in product(np.unique(folds).tolist(), learners):
            if (learner, table, fold) in done:
                continue
            if LEARNERS[learner][0] == "clearwood" and learner not in loaded:
                measure(learner, X, y, folds == fold, score)  # load the kernels
                loaded.add(learner)
            rows.append([learner, table, fold, *measure(learner, X, y, folds == fold, score)])
            if path:
                pd.DataFrame(rows, columns=fields).to_csv(path, index=False)
    return pd.DataFrame(rows, columns=fields)


def show(results):
    by_table = results.drop(columns="fold").groupby(["learner", "table"], sort=False).mean()
    print(by_table.iloc[:, 0].unstack("learner").round(4).to_string(), end="\n\n")
    means = by_table.groupby("learner", sort=False).mean()
    means["size"] = np.exp(np.log(by_table["size"].clip(1)).groupby("learner").mean())
    means["largest"] = results.groupby("learner")["size"].max()
    print(means.round(4).to_string())
    if {"auto", "compact", "scorecard"} <= set(means.index):
        seconds = by_table["seconds"].unstack("learner")
        ratios = seconds["auto"] / seconds[["compact", "scorecard"]].max(axis=1)
        print(
            f"\nauto takes {ratios.mean():.2f} times as long as the slower of compact and "
            f"scorecard, and at most {ratios.max():.2f} times ({ratios.idxmax()})."
        )


def arguments(description, usual):
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("learners", nargs="*", default=usual, help=", ".join(LEARNERS))
    parser.add_argument("--results", type=Path)
    return parser


if __name__ == "__main__":
    given = arguments(__doc__, ["additive"]).parse_args()
    show(run(given.learners, given.results))
