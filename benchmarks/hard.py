"""Accuracy, log loss, size and CPU time on the 10 hard tables, beside their peers' saved scores.

python -m benchmarks.hard [LEARNER ...] [--folder hard|text|suite] [--results FILE.csv]

With auto, compact and scorecard, the usual three, it also gives auto's cost as a ratio.
"""

from functools import partial

import pandas as pd

from benchmarks.risk import arguments, estimator_of, run, show
from benchmarks.tables import DATA, folded_tables
from benchmarks.timing import Race, best_of_turns

_TIMED = {"risk": ("credit-g", "telco-churn"), "hard": ("segment", "spambase")}


def headlines():
    """Auto beside the slower of the default tree and the card."""
    for folder, names in _TIMED.items():
        ours = theirs = 0.0
        for X, y, _ in map(folded_tables(folder).get, names):
            fits = (partial(estimator_of(x).fit, X, y) for x in ("auto", "compact", "scorecard"))
            auto, *others = best_of_turns(*fits, turns=2)
            ours, theirs = ours + auto, theirs + max(others)
        yield Race(f"Auto on two {folder} tables", ours, "tree or card", theirs)


if __name__ == "__main__":
    parser = arguments(__doc__, ["auto", "compact", "scorecard"])
    parser.add_argument("--folder", choices=["hard", "text", "suite"], default="hard")
    given = parser.parse_args()
    show(run(given.learners, given.results, given.folder))
    peers = pd.read_csv(DATA / ("" if given.folder == "suite" else given.folder) / "peers.csv")
    print(peers.groupby("peer", sort=False)["accuracy"].mean().round(4).to_string())
