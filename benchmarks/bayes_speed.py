"""Naive Bayes against scikit-learn's GaussianNB on numeric tables: best of five, in CPU time.

python -m benchmarks.bayes_speed
"""

import time
import timeit
from functools import partial

from sklearn.naive_bayes import GaussianNB

import clearwood as cw
from benchmarks.tables import large_table, synthetic


def best(work, *arguments):
    return min(timeit.repeat(partial(work, *arguments), timer=time.process_time, number=1))


def main():
    print(f"{'table':<14}{'work':<9}{'Clearwood':>11}{'GaussianNB':>12}{'ratio':>8}")
    for name, (X, y) in {"200,000 x 20": synthetic(), "letter": large_table("letter")}.items():
        models = cw.NaiveBayesClassifier(), GaussianNB()
        for work, arguments in (("fit", (X, y)), ("predict", (X,))):
            ours, theirs = (best(getattr(model, work), *arguments) for model in models)
            print(f"{name:<14}{work:<9}{ours:>9.3f} s{theirs:>10.3f} s{theirs / ours:>7.1f}x")


if __name__ == "__main__":
    main()
