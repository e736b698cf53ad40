"""The oblique tree's time as a multiple of CART's, on small, long and wide tables.

python -m benchmarks.oblique

For accuracy: python -m benchmarks.accuracy cart oblique --tables diabetes,segment,vehicle,spambase
"""

import time

from sklearn.datasets import make_classification

from benchmarks.tables import large_table, suite_table, synthetic
from clearwood import CARTClassifier, ObliqueTreeClassifier


def tables():
    """The name, the table and how many times to fit it."""
    for name in ("diabetes", "segment", "vehicle", "spambase"):
        yield name, suite_table(name), 3
    for name in ("adult", "letter"):
        yield name, large_table(name), 1
    yield "long", synthetic(50_000), 1
    yield "wide", make_classification(500, 2000, n_informative=10, random_state=0), 1


def timed(estimator, table, repeats):
    """The least CPU time of a fit, pruning included, and the leaves."""
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        estimator.fit(*table)
        seconds.append(time.process_time() - started)
    return min(seconds), estimator.model_.size


def main():
    ObliqueTreeClassifier().fit(*suite_table("diabetes"))  # loads the kernels
    print(f"{'table':26}{'CART s':>8}{'leaves':>8}{'oblique s':>11}{'leaves':>8}{'ratio':>7}")
    for name, table, repeats in tables():
        cart, cart_leaves = timed(CARTClassifier(), table, repeats)
        own, leaves = timed(ObliqueTreeClassifier(), table, repeats)
        title = "{} ({:,} x {:,})".format(name, *table[0].shape)
        print(f"{title:26}{cart:8.3f}{cart_leaves:8}{own:11.3f}{leaves:8}{own / cart:7.1f}")


if __name__ == "__main__":
    main()
