"""A seeded draw of a learner, a mix of its settings, and a table with the faults of real files."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from sklearn.base import clone

import clearwood as cw

ESTIMATORS = {
    "compact": cw.CompactTreeClassifier,
    "scorecard": cw.ScorecardClassifier,
    "additive": cw.AdditiveClassifier,
    "auto": cw.AutoClassifier,
    "cart": cw.CARTClassifier,
    "bayes": cw.NaiveBayesClassifier,
    "ripper": cw.RipperClassifier,
}
DEFAULTS = ("compact", "scorecard", "additive")
ROWS = 900


def messy_table(rng, rows=ROWS):
    """As a person would save it: with codes, other spellings, rare levels and personal values."""
    late, enquiries = rng.poisson(1.2, rows), rng.poisson(2.5, rows)
    bmi, income = rng.normal(27, 3, rows).round(1), rng.gamma(4, 30, rows).round()
    home, call = rng.choice(["own", "rent", "other"], rows), rng.integers(0, 2, rows)
    no_file = rng.random(rows) < 0.06
    odds = -2.2 + 0.7 * late + 0.25 * (bmi - 27) + (home == "rent") + 0.9 * call - income / 200
    bad = rng.random(rows) < 1 / (1 + np.exp(-np.where(no_file, 0.5, odds)))
    home = np.where((home == "rent") & (rng.random(rows) < 0.3), "RENT", home).astype(object)
    home[:3] = "houseboat of Mr Quill", "yurt of Ms Reed", "castle of Dr Sloe"
    home[rng.random(rows) < rng.choice([0, 0.1])] = None
    return pd.DataFrame(
        {
            "late": np.where(no_file, -9, np.where(rng.random(rows) < 0.04, -7, late)),
            "enquiries": np.where(no_file, -9, enquiries),
            "bmi": np.where(rng.random(rows) < rng.choice([0, 0.1]), np.nan, bmi),
            "income": np.where(rng.random(rows) < 0.05, -999, income),
            "home": home,
            "call": call,
            "email": [f"person{each}@example.org" for each in rng.integers(0, rows // 2, rows)],
            "outcome": np.where(bad, "bad", "good"),
        }
    )


def drawn_settings(rng, learner):
    choices = {"class_weight": ["balanced", {"bad": 3}], "costs": [{"bad": 4}]}
    if learner in DEFAULTS:
        choices["monotone"] = ["auto", {"late": "rising", "enquiries": "rising", "bmi": "rising"}]
        choices["unknown"] = ["riskiest"]
    if learner in ("scorecard", "additive"):
        choices["special_values"] = [{"late": [-9, -7], "enquiries": [-9]}, [-7, -9]]
    if learner == "scorecard":
        choices |= {"bins": [{"bmi": [25.3, 27.7]}], "max_lines": [12], "max_points": [5]}
        choices["min_samples_bin"] = [0.05]
    if learner == "auto":
        choices |= {"max_size": [6], "min_samples_leaf": [0.05], "monotone": ["auto"]}
        choices |= {"unknown": ["riskiest"], "metric": ["log_loss"]}
    if learner in ("compact", "cart"):
        choices |= {"max_leaf_nodes": [6], "min_samples_leaf": [0.05]}
    return {
        name: values[rng.integers(len(values))]
        for name, values in choices.items()
        if rng.random() < 0.4
    }


@dataclass(frozen=True)
class Case:
    learner: str
    settings: dict
    raw: pd.DataFrame  # as in the file
    new: pd.DataFrame  # other such rows, with blanks and levels that training never saw
    weights: np.ndarray | None

    @property
    def estimator(self):
        return ESTIMATORS[self.learner](**self.settings)

    def read(self, folder):
        self.raw.to_csv(folder / "rows.csv", index=False)
        X = cw.read_table(folder / "rows.csv", missing=["-999"])
        return X, X.pop("outcome")

    def fitted(self, X, y, scale=1):
        weights = None if self.weights is None else self.weights * scale
        return clone(self.estimator).fit(X, y, weights).model_


@cache
def case(learner, seed):
    rng = np.random.default_rng([seed, *learner.encode()])
    raw, new = messy_table(rng), messy_table(rng, 120).drop(columns="outcome")
    new.loc[10:19, "home"] = "tent"
    new = new.mask(rng.random(new.shape) < 0.05)
    weights = rng.lognormal(0, 0.5, ROWS) if seed % 2 else None
    return Case(learner, drawn_settings(rng, learner), raw, new, weights)
