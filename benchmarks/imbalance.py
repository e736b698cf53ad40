"""What each remedy for a rare class does to recall, precision and cost, on the suite's folds.

python -m benchmarks.imbalance
"""

import warnings

import numpy as np

import clearwood as cw
from benchmarks.tables import suite_folds, suite_table

MISS = 5  # a false alarm costs 1


def remedies(costs):
    tree, forest, boost = cw.C45Classifier, cw.RandomForestClassifier, cw.AdaBoostClassifier
    return {
        "C4.5": tree(),
        "C4.5, oversampled": cw.ResampledClassifier(tree(), method="over"),
        "C4.5, undersampled": cw.ResampledClassifier(tree(), method="under"),
        "C4.5, SMOTE": cw.ResampledClassifier(tree(), method="smote"),
        "C4.5, threshold tuned for F1": cw.ThresholdClassifier(tree(), threshold="f1"),
        "C4.5, costs": tree(costs=costs),
        "Bagged C4.5, balanced": cw.BaggingClassifier(tree(), balanced=True),
        "Forest": forest(),
        "Forest, balanced": forest(balanced=True),
        "Forest, costs": forest(costs=costs),
        "Boosted stumps": boost(),
        "Boosted stumps, balanced": boost(balanced=True),
        "Boosted stumps, costs": boost(costs=costs),
    }


def main():
    warnings.simplefilter("ignore")
    lines = {}
    for name in ("sick", "telco-churn"):
        X, y = suite_table(name)
        rare = y.value_counts().idxmin()
        truth = (y == rare).to_numpy()
        for label, estimator in remedies({rare: MISS}).items():
            found = np.empty(len(y), bool)
            for training, test in suite_folds(name):
                estimator.fit(X.iloc[training], y.iloc[training])
                found[test] = estimator.predict(X.iloc[test]) == rare
            cost = np.mean((found != truth) * np.where(truth, MISS, 1))
            cells = f"{found[truth].mean():.0%}", f"{truth[found].mean():.0%}", f"{cost:.3f}"
            lines.setdefault(label, [label]).extend(cells)
    print("| Model | sick: recall | precision | cost | telco-churn: recall | precision | cost |")
    print("| --- |" + " ---: |" * 6)
    for cells in lines.values():
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
