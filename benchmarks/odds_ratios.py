"""How often a card's 95% intervals hold the true odds ratios of its own lines.

    python -m benchmarks.odds_ratios [TABLES]

The truth for a card is logistic regression on its lines in the population: statsmodels fits it to
the true risks of 40,000 fresh rows. "Usual" is statsmodels' interval on the training rows, which
ignores that the lines were chosen there.
"""

import sys
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit

import clearwood as cw

TRUTHS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "null": lambda x: 0 * x[:, 0],
    "weak": lambda x: 0.25 * x[:, :4].sum(axis=1),
    "strong": lambda x: 1.2 * x[:, 0] - 0.8 * x[:, 1] + 0.5 * x[:, 2] ** 2 - 0.5,
    "steps": lambda x: 1.0 * (x[:, 0] > 0.5) + 0.6 * (x[:, 1] > 0) - 0.5,
    "correlated": lambda x: 0.7 * x[:, 0] + 0.3 * x[:, 1],
}
SHAPES = (200, 6), (500, 30), (1_000, 10), (5_000, 10)


def draw(truth: str, rows: int, columns: int, rng: np.random.Generator) -> tuple:
    x = rng.normal(size=(rows, columns))
    if truth == "correlated":
        x = 0.55 * x + 0.83 * rng.normal(size=(rows, 1))
    risks = expit(TRUTHS[truth](x) - 1.2)
    frame = pd.DataFrame(x).add_prefix("x")
    frame["x3"] = np.array(list("abcd"))[np.digitize(x[:, 3], [-0.7, 0, 0.7])]
    return frame, risks


def indicators(card: cw.Model, X: pd.DataFrame) -> tuple[np.ndarray, list[int]]:
    """A column for each line but the references, and those lines' rows in the card."""
    values, columns, places, start = card.encode(X).values, [np.ones(len(X))], [], 0
    for term, entry in zip(card.terms, card.columns, strict=True):
        bins = term.axes[0].bins(values[:, term.axes[0].column])
        for line, at in enumerate(entry.bins):
            if at != entry.reference and not entry.unknown[line]:
                columns.append(bins == at)
                places.append(start + line)
        start += len(entry.bins)
    return np.column_stack(columns), places


def lines_of(truth: str, rows: int, columns: int, seed: int, population: tuple) -> pd.DataFrame:
    rng = np.random.default_rng([seed, rows])
    X, risks = draw(truth, rows, columns, rng)
    y = (rng.random(rows) < risks).astype(int)
    card = cw.ScorecardClassifier(positive=1).fit(X, y).model_
    if not card.terms:
        return pd.DataFrame()
    design, places = indicators(card, X)
    usual = sm.GLM(y, design, sm.families.Binomial()).fit()
    fresh, _ = indicators(card, population[0])
    # Equal rows are merged, which makes the fit far quicker.
    _, first, cell = np.unique(fresh @ rng.random(len(fresh.T)), True, True)
    sizes = np.bincount(cell)
    rates = np.bincount(cell, population[1]) / sizes
    true = sm.GLM(rates, fresh[first], sm.families.Binomial(), var_weights=sizes).fit().params[1:]
    lines = np.log(card.card.loc[places, ["odds_ratio", "low", "high"]])
    return lines.assign(true=true, estimate=usual.params[1:], error=usual.bse[1:], seed=seed)


def simulated(tables: int) -> pd.DataFrame:
    parts = []
    for truth in TRUTHS:
        for rows, columns in SHAPES:
            population = draw(truth, 40_000, columns, np.random.default_rng(0))
            for seed in range(tables * (5 if truth == "null" else 1)):  # most null cards are empty
                lines = lines_of(truth, rows, columns, seed, population)
                parts.append(lines.assign(truth=truth, rows=rows, columns=columns))
    return pd.concat([part for part in parts if len(part)])


def summary(lines: pd.DataFrame) -> pd.DataFrame:
    lines = lines.assign(
        usual=(lines["estimate"] - lines["true"]).abs() <= 1.96 * lines["error"],
        card=lines["true"].between(lines["low"], lines["high"]),
        width=(lines["high"] - lines["low"]) / (3.92 * lines["error"]),
    )
    return lines.groupby(["truth", "rows", "columns"], sort=False).agg(
        lines=("card", "size"),
        usual=("usual", "mean"),
        card=("card", "mean"),
        width=("width", "median"),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    found = simulated(int(sys.argv[1]) if sys.argv[1:] else 40)
    whole = found.assign(truth="all", rows=0, columns=0)
    print(summary(pd.concat([found, whole])).round(3).to_string())
