"""Every headline ratio of speed beside its floor. It exits with 1 if any is below.

python -m benchmarks.headlines [MODULE ...]

A ratio is the other side's time over Clearwood's, so higher is faster. Run it on an idle machine.
"""

import sys
import warnings
from importlib import import_module

# By module, and then by how the name of the work starts. Each is about a fifth under the ratio in
# docs/benchmarks.md, for the machine's noise. Raise it when speed is won.
FLOORS = {
    "release": {
        "start: later fit": 1.2,
        "start: first fit": 1.4,
        "start: predict": 0.75,
        "compact tree": 1.5,
        "one row": 18,
    },
    "files": {"read_table": 0.8, "clearwood fit": 1.8},
    "tree_speed": {"Full Gini tree, letter": 4.2, "Full Gini tree, adult": 8.6},
    "forest_speed": {
        "Forest of 20, synthetic: fit": 2.2,
        "Forest of 20, adult: fit": 2.2,
        "Forest": 1.25,
    },
    "threads": {
        "Two threads, card, numbers": 0.9,
        "Two threads, default tree, numbers": 0.9,
        "Two threads": 1.1,
    },
    "hard": {"Auto": 0.44},
    "text": {"A file of": 1.15},
    "validation": {"Review": 0.8},
    "explaining": {"Shapley": 5.4},
    "workbench": {"Workbench, 100,000 rows: slowest growing": 0.28, "Workbench": 1.5},
}


def main(modules):
    warnings.simplefilter("ignore")
    print(f"{'Work':<64}{'Seconds':>9}  {'Beside':<15}{'Seconds':>9}{'Ratio':>8}{'Floor':>7}")
    below = 0
    for module in modules:
        for work, ours, peer, theirs in import_module(f"benchmarks.{module}").headlines():
            floor = next(x for start, x in FLOORS[module].items() if work.startswith(start))
            below += (is_below := bool(theirs / ours < floor))
            figures = f"{ours:9.3g}  {peer:<15}{theirs:9.3g}{theirs / ours:8.2f}{floor:7.2f}"
            print(f"{work:<64}{figures}{'  BELOW' * is_below}", flush=True)
    return below


if __name__ == "__main__":
    sys.exit(bool(main(sys.argv[1:] or FLOORS)))
