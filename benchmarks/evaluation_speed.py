"""Ten-fold evaluation of a full tree on adult, against scikit-learn's ``cross_val_score``.

Clearwood's time includes encoding the raw frame, every metric and the verdict. scikit-learn is
given one-hot numbers that are already made, and computes accuracy alone.
"""

import time

from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks.tables import large_table, one_hot
from clearwood import TreeClassifier, evaluate


def timed(work, runs):
    """The least wall and processor seconds of several runs, and the result."""
    walls, processors = [], []
    for _ in range(runs):
        wall, processor = time.perf_counter(), time.process_time()
        result = work()
        walls.append(time.perf_counter() - wall)
        processors.append(time.process_time() - processor)
    return min(walls), min(processors), result


def main():
    X, y = large_table("adult")
    numbers, codes = one_hot(X), y.factorize()[0]
    splitter = StratifiedKFold(10, shuffle=True, random_state=0)

    def ours(threads):
        return evaluate(TreeClassifier(), X, y, n_jobs=threads).metrics["accuracy"]

    def peer():
        tree = DecisionTreeClassifier(random_state=0)
        return cross_val_score(tree, numbers, codes, cv=splitter).mean()

    evaluate(TreeClassifier(), X[:500], y[:500])  # loads the kernels
    results = {
        "scikit-learn, one thread": timed(peer, 2),
        "Clearwood, one thread": timed(lambda: ours(1), 5),
        "Clearwood, two threads": timed(lambda: ours(2), 5),
    }
    print(f"{'':26}{'wall s':>8}{'CPU s':>8}{'accuracy':>10}")
    for name, (wall, processor, accuracy) in results.items():
        print(f"{name:26}{wall:8.2f}{processor:8.2f}{accuracy:10.2%}")
    theirs, one, two = results.values()
    print(f"One thread: {theirs[0] / one[0]:.1f}x scikit-learn ({theirs[1] / one[1]:.1f}x by CPU).")
    print(f"Two threads: {one[0] / two[0]:.2f}x one.")


if __name__ == "__main__":
    main()
