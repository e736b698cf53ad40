"""Accuracy, log loss, size and CPU time on the 10 hard tables, beside their peers' saved scores.

python -m benchmarks.hard [LEARNER ...] [--folder hard|text|suite] [--results FILE.csv]

With auto, compact and scorecard, the usual three, it also gives auto's cost as a ratio.
"""

import pandas as pd

from benchmarks.risk import arguments, run, show
from benchmarks.tables import DATA

if __name__ == "__main__":
    parser = arguments(__doc__, ["auto", "compact", "scorecard"])
    parser.add_argument("--folder", choices=["hard", "text", "suite"], default="hard")
    given = parser.parse_args()
    show(run(given.learners, given.results, given.folder))
    peers = pd.read_csv(DATA / ("" if given.folder == "suite" else given.folder) / "peers.csv")
    print(peers.groupby("peer", sort=False)["accuracy"].mean().round(4).to_string())
