"""The correction for optimism, against how the same model does on fresh rows.

    python -m benchmarks.optimism [TABLES] [RESAMPLES]

For each metric: the mean apparent figure, Harrell's, the one that is given, the truth, and how
often the 95% interval holds the truth.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import clearwood as cw
from benchmarks.odds_ratios import draw
from clearwood.metrics import METRICS, Predictions, Scoring

LEARNERS = {
    "logistic": LogisticRegression(C=1e6),
    "card": cw.ScorecardClassifier(positive=1),
    "compact": cw.CompactTreeClassifier(),
    "full tree": cw.TreeClassifier(),
}
CASES = ("null", 200, 15), ("weak", 400, 10), ("strong", 300, 10)
SHOWN = "auc", "calibration_slope", "brier"


def records(learner: str, case: tuple, seed: int, repeats: int) -> list[dict]:
    rng, parts = np.random.default_rng(seed), []
    for rows in case[1], 10_000:
        X, risks = draw(case[0], rows, case[2], rng)
        parts.append((pd.get_dummies(X, drop_first=True, dtype=float), rng.binomial(1, risks)))
    (X, y), (fresh, actual) = parts
    estimator = LEARNERS[learner]
    result = cw.evaluate(estimator, X, y, "optimism", repeats=repeats, positive=1)
    probabilities = clone(estimator).fit(X, y).predict_proba(fresh)
    tested = Predictions.of(actual, probabilities.argmax(axis=1), probabilities)
    found = []
    for metric in SHOWN:
        true, (low, high) = METRICS[metric].score(tested, Scoring(1)), result.interval(metric)
        covered = np.nan if np.isnan(true + low) else float(low <= true <= high)
        figures = result.optimism.table.loc[metric].drop("optimism").to_dict()
        found.append(
            {"metric": metric, "truth": case[0], "learner": learner, **figures, "true": true}
            | {"covered": covered, "width": high - low, "by_632": bool(result.optimism.why_632)}
        )
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    tables, repeats = [*map(int, sys.argv[1:]), *(40, 50)[len(sys.argv) - 1 :]]
    lines = [
        record
        for learner in LEARNERS
        for case in CASES
        for seed in range(tables)
        for record in records(learner, case, seed, repeats)
    ]
    print(pd.DataFrame(lines).groupby(["metric", "learner", "truth"]).mean().round(3).to_string())
