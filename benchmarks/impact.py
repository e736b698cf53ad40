"""Whether impact ratios' intervals cover, and whether what ``alternatives`` finds is real.

    python -m benchmarks.impact [TABLES]

With no gap, a table should seldom be given a better alternative or a column that stands in. With a
gap, the gain that is stated should be what the model gains on fresh rows.
"""

import sys
import warnings

import numpy as np
import pandas as pd

import clearwood as cw
from clearwood.metrics.impact import impact_ratios

SHARES = [0.7] * 6, [0.8, 0.78, 0.75, 0.58], [0.95, 0.9], [0.1, 0.05]


def coverage(true: np.ndarray) -> float:
    """That of the group whose interval is right least often."""
    rng, sizes, covered = np.random.default_rng(0), np.resize([60, 400], len(true)), []
    for _ in range(4_000):
        _, low, high = impact_ratios(rng.binomial(sizes, true) / sizes, sizes, sizes > 0).T
        covered.append((low <= true / true.max()) & (true / true.max() <= high))
    return float(np.mean(covered, axis=0).min())


def applicants(rows: int, gap: float, rng: np.random.Generator) -> tuple:
    group, (debt, noise, other) = rng.integers(2, size=rows), rng.normal(size=(3, rows))
    X = pd.DataFrame({"group": group, "debt": debt, "area": 2 * gap * group + noise, "x": other})
    return X, (1.6 * debt + 0.3 * noise + 0.6 * gap * group + rng.logistic(size=rows) > 1) * 1


def record(gap: float, seed: int) -> dict:
    rng = np.random.default_rng(seed)
    found = cw.alternatives("scorecard", *applicants(2_400, gap, rng), by="group", n_jobs=1)
    figures = {"gap": gap, "proxy": len(found.proxies) > 0, "better": found.best is not None}
    if len(found.models) == 1:
        return figures
    X, _ = applicants(40_000, gap, rng)
    shares = [pd.Series(m.predict(X) == 0).groupby(X["group"]).mean() for m in found.models[:2]]
    old, new = (each.min() / each.max() for each in shares)
    row = found.table.iloc[1]
    covered = float(row["gain_low"] <= new - old <= row["gain_high"])
    return figures | {"stated": row["gain"], "fresh": new - old, "covered": covered}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for shares in SHARES:
        print(shares, coverage(np.array(shares)), flush=True)
    tables = int(sys.argv[1]) if sys.argv[1:] else 40
    records = [record(gap, seed) for gap in (0.0, 1.0) for seed in range(tables)]
    print(pd.DataFrame(records).groupby("gap").mean().round(3).to_string())
