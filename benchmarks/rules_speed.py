"""RIPPER against Weka's JRip, tree rules against C4.5, and how RIPPER's time grows with the rows.

python -m benchmarks.rules_speed [--no-weka]

Clearwood's times include encoding the frame; Weka's leave out reading its file.
"""

import argparse
from functools import partial

from benchmarks.tables import large_table, synthetic
from benchmarks.timing import best_time, show_ratio
from benchmarks.weka import build_time
from clearwood import C45Classifier, RipperClassifier, TreeRulesClassifier


def fit_time(estimator, X, y):
    return best_time(partial(estimator.fit, X, y))[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-weka", action="store_true", help="leave out JRip, which is slow")
    options = parser.parse_args()
    tables = {name: large_table(name) for name in ("adult", "letter")}

    for name, (X, y) in ({} if options.no_weka else tables).items():
        ours = fit_time(RipperClassifier(), X, y)
        show_ratio(f"RIPPER, {name}", ours, "Weka JRip", build_time("rules.JRip", X, y))

    rules, tree = (
        fit_time(kind(), *tables["adult"]) for kind in (TreeRulesClassifier, C45Classifier)
    )
    print(f"Tree rules, adult: {rules:.3f} s, {rules / tree:.1f} times C4.5's {tree:.3f} s")

    for name, (X, y) in (tables | {"synthetic": synthetic()}).items():
        rows = len(y) // 10
        few, many = (fit_time(RipperClassifier(), X[:n], y[:n]) for n in (rows, 10 * rows))
        print(
            f"RIPPER, {name}: {rows:,} rows {few:.3f} s, {10 * rows:,} rows {many:.3f} s, "
            f"{many / few:.1f} times as long",
            flush=True,
        )


if __name__ == "__main__":
    main()
