"""The public tables that tests and benchmarks share. They live outside the project."""

import json
import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(os.environ.get("CLEARWOOD_DATA", Path(__file__).parents[2] / "shared" / "data"))


@cache
def suite():
    """What is known of each of the 20 tables, by name; empty where the data is absent."""
    path = DATA / "suite" / "suite.json"
    return json.loads(path.read_text())["tables"] if path.exists() else {}


def _read(path, text=()):
    kinds = dict.fromkeys([*text, "class"], str)
    return pd.read_csv(path, dtype=kinds, keep_default_na=False, na_values=[""])


def suite_table(name, declared=False):
    """X and y. With ``declared``, levels and classes are categoricals in the publisher's order."""
    facts = suite()[name]
    frame = _read(DATA / "suite" / f"{name}.csv", facts["categorical"])
    if declared:
        orders = {column: facts["value_order"][column] for column in facts["categorical"]}
        for column, levels in (orders | {"class": facts["classes"]}).items():
            frame[column] = pd.Categorical(frame[column], levels)
    return frame.drop(columns="class"), frame["class"]


def suite_folds(name):
    """The fixed ten (training rows, test rows)."""
    folds = np.loadtxt(DATA / "suite" / f"{name}.folds", dtype=int)
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(10)]


@cache
def folded_tables(folder):
    """Each table's X, y and test fold, by name: of ``risk``, ``hard``, ``text`` or ``suite``."""
    if folder == "suite":
        folds = {name: np.loadtxt(DATA / folder / f"{name}.folds", dtype=int) for name in suite()}
        return {name: (*suite_table(name), pd.Series(folds[name])) for name in suite()}
    index, target = ("risk.json", "event") if folder == "risk" else ("tables.json", "class")
    tables = {}
    for name, facts in json.loads((DATA / folder / index).read_text()).items():
        frame = _read(DATA / folder / f"{name}.csv.gz", facts["categorical"])
        X = frame.drop(columns=[target, "fold"])
        X = X.astype(dict.fromkeys(facts["categorical"], "category"))
        tables[name] = X, frame[target], frame["fold"]
    return tables


def large_table(name):
    """``adult`` or ``letter``."""
    frame = _read(DATA / "large" / f"{name}.csv.gz")
    return frame.drop(columns="class"), frame["class"]


def synthetic(rows=200_000):
    from sklearn.datasets import make_classification

    return make_classification(rows, 20, n_informative=10, flip_y=0.05, random_state=0)


def one_hot(frame):
    """For peers that take only numbers: an indicator for each level, and for NaN."""
    if not isinstance(frame, pd.DataFrame):
        return frame
    indicators = pd.get_dummies(frame, dummy_na=True)
    return indicators.loc[:, indicators.any()].to_numpy(np.float32)
