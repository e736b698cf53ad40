"""Accuracy, size and log loss on the suite's fixed folds.

python -m benchmarks.accuracy cart c45 compact:max_leaf_nodes=8 [--tables a,b] [--seeds 3] [-v]
"""

import argparse
import ast
import time
import warnings

import numpy as np
import pandas as pd

from benchmarks.tables import suite, suite_folds, suite_table
from clearwood.data.encode import encode
from clearwood.data.sample import Sample
from clearwood.learners.catalog import build
from clearwood.learners.learner import learn


def score(learner, name, seeds=1):
    """Means over the folds. Log loss clips probabilities at 1e-15, as is usual."""
    table, results = encode(*suite_table(name)), []
    for seed in range(seeds):
        for training, test in suite_folds(name):
            started = time.process_time()
            model = learn(learner, Sample.of(table, training), np.random.default_rng(seed))
            seconds = time.process_time() - started
            probabilities, truth = model.probabilities(table, test.astype("i4")), table.labels[test]
            accuracy = 100 * np.mean(model.decide(probabilities) == truth)
            loss = -np.log(probabilities[np.arange(len(test)), truth].clip(1e-15)).mean()
            results.append((accuracy, model.size, loss, seconds))
    return pd.DataFrame(results, columns=["accuracy", "size", "log loss", "seconds"]).mean()


def parse(text):
    """``name:key=value,key=value``."""
    name, _, pairs = text.partition(":")
    settings = dict(pair.split("=") for pair in pairs.split(",") if pair)
    words = {"None", "True", "False"}
    return build(
        name,
        {
            k: v if v[0].isalpha() and v not in words else ast.literal_eval(v)
            for k, v in settings.items()
        },
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", nargs="+")
    parser.add_argument("--tables", type=lambda text: text.split(","), default=list(suite()))
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("-v", action="store_true", help="show each table")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for text in options.learners:
        scores = pd.DataFrame({t: score(parse(text), t, options.seeds) for t in options.tables}).T
        if options.v:
            print(scores.round(3).to_string())
        size = np.exp(np.log(scores["size"].clip(1)).mean())
        print(
            f"{text}: accuracy {scores['accuracy'].mean():.2f}%, size {size:.1f} (geometric mean), "
            f"log loss {scores['log loss'].mean():.3f}, {scores['seconds'].mean():.3f} s a fit"
        )


if __name__ == "__main__":
    main()
