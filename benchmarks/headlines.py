"""Every headline ratio of speed beside its floor. It exits with 1 if any is below.

python -m benchmarks.headlines [MODULE ...]

A ratio is the other side's time over Clearwood's, so higher is faster. Run it on an idle machine.
"""

import sys
import warnings
from importlib import import_module

# By module, and then by how the name of the work starts.
FLOORS = {
    "release": {
        "start: later fit": 3,
        "start: first fit": 2,
        "start: predict": 1,
        "compact tree": 3,
        "one row": 10,
    },
    "files": {"read_table": 1, "clearwood fit": 2},
    "tree_speed": {"Full Gini tree, letter": 5, "Full Gini tree, adult": 10},
    "forest_speed": {"Forest": 2},
    "threads": {"Two threads": 1.7},
    "hard": {"Auto": 1 / 3},
    "text": {"A file of": 1},
    "validation": {"Review": 1},
    "explaining": {"Shapley": 1},
    "workbench": {"Workbench": 1},
}


def main(modules):
    warnings.simplefilter("ignore")
    print(f"{'Work':<58}{'Seconds':>9}  {'Beside':<15}{'Seconds':>9}{'Ratio':>8}{'Floor':>7}")
    below = 0
    for module in modules:
        for work, ours, peer, theirs in import_module(f"benchmarks.{module}").headlines():
            floor = next(x for start, x in FLOORS[module].items() if work.startswith(start))
            below += (is_below := bool(theirs / ours < floor))
            figures = f"{ours:9.3g}  {peer:<15}{theirs:9.3g}{theirs / ours:8.2f}{floor:7.2f}"
            print(f"{work:<58}{figures}{'  BELOW' * is_below}", flush=True)
    return below


if __name__ == "__main__":
    sys.exit(bool(main(sys.argv[1:] or FLOORS)))
