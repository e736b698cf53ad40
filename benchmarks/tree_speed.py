"""Single trees against scikit-learn and Weka: one thread, compiled, encoding included."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from benchmarks import weka
from benchmarks.tables import large_table, one_hot, synthetic
from benchmarks.timing import Race, best_of_turns, best_time, show_ratio
from clearwood import C45Classifier, TreeClassifier

# In a process of its own, so that the peak is this fit's.
MEMORY = """
import re, sys, numpy as np, clearwood
def kilobytes(name):
    return int(re.search(name + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
X, y = np.load(sys.argv[1]), np.load(sys.argv[2])
clearwood.TreeClassifier().fit(X[:999], y[:999])
before = kilobytes("VmRSS")
clearwood.TreeClassifier().fit(X, y)
print(f"{(kilobytes('VmHWM') - before) * 1024 / X.nbytes:.2f}")
"""


def full_tree(name, X, y, turns):
    """The race, and both fitted trees."""
    numbers, model, peer = one_hot(X), TreeClassifier().fit(X, y), DecisionTreeClassifier()
    ours, theirs = best_of_turns(lambda: model.fit(X, y), lambda: peer.fit(numbers, y), turns=turns)
    return Race(f"Full Gini tree, {name}", ours, "scikit-learn", theirs), model, peer


def headlines():
    for name in "letter", "adult":
        yield full_tree(name, *large_table(name), 7)[0]


def growth_with_size(small):
    X, y = synthetic(2_000_000)
    large = best_time(lambda: TreeClassifier().fit(X, y), 2)[0]
    print(f"2,000,000 x 20 takes {large:.2f} s, {large / small:.1f}x the time of 200,000")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "X.npy"), Path(folder, "y.npy")]
        np.save(paths[0], X)
        np.save(paths[1], y)
        ratio = subprocess.check_output([sys.executable, "-c", MEMORY, *paths], text=True)
    print(f"Its peak memory is {ratio.strip()}x the input, on top of it")


def start_up():
    def run(*arguments):
        command = [sys.executable, "-m", "clearwood", *arguments]
        variables = os.environ | {"NUMBA_CACHE_DIR": cache}
        subprocess.run(command, env=variables, capture_output=True, check=True)

    fit = "fit", Path(__file__).parents[1] / "examples" / "penguins.csv", "--target", "species"
    with tempfile.TemporaryDirectory() as cache:
        print(f"The first fit, which compiles: {best_time(lambda: run(*fit), 1)[0]:.1f} s")
        print(f"A small fit with its estimate: {best_time(lambda: run(*fit))[0]:.2f} s")
        print(f"--help: {best_time(lambda: run('--help'))[0]:.2f} s")


def main():
    X, y = synthetic()
    small, model, peer = full_tree("200,000 x 20", X, y, 2)
    show_ratio(*small)
    million = np.tile(X, (5, 1))
    times = [best_time(lambda m=m: m.predict(million))[0] for m in (model, peer)]
    show_ratio("Predicting 1,000,000 rows", times[0], "scikit-learn", times[1])
    adult = large_table("adult")
    for race in headlines():
        show_ratio(*race)
    if weka.JAR.exists():
        ours = best_time(lambda: C45Classifier().fit(*adult), 5)[0]
        show_ratio("C4.5, adult", ours, "Weka's J48", weka.build_time("trees.J48", *adult, 3))
    growth_with_size(small.ours)
    start_up()


if __name__ == "__main__":
    main()
