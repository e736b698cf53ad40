"""Every learner, set small enough to be fitted many times over."""

import clearwood as cw

SMALL_TREE = cw.TreeClassifier(max_depth=3)

# These draw rows at random by position, so they match repeats and reorderings only on average.
DRAWING = {
    "forest": cw.RandomForestClassifier(n_estimators=5),
    "exact forest": cw.RandomForestClassifier(n_estimators=3, max_bins=None, balanced=True),
    "bagging": cw.BaggingClassifier(cw.C45Classifier(), n_estimators=3),
    "bagged rules": cw.BaggingClassifier(cw.RipperClassifier(), n_estimators=2),
    "adaboost m1": cw.AdaBoostClassifier(SMALL_TREE, n_estimators=4, algorithm="m1", resample=True),
    "over": cw.ResampledClassifier(cw.CARTClassifier(), method="over"),
    "under": cw.ResampledClassifier(cw.NaiveBayesClassifier(), method="under"),
    "smote": cw.ResampledClassifier(SMALL_TREE, method="smote"),
}
STEADY = {
    "tree": cw.TreeClassifier(),
    "multiway": cw.TreeClassifier(
        criterion="gain_ratio", categorical_splits="multiway", numeric_splits="multiway"
    ),
    "blend": cw.TreeClassifier(missing="blend", pruning="reduced_error", criterion="entropy"),
    "id3": cw.ID3Classifier(),
    "c45": cw.C45Classifier(),
    "cart": cw.CARTClassifier(),
    "compact": cw.CompactTreeClassifier(),
    "auto": cw.AutoClassifier(),
    "oblique": cw.ObliqueTreeClassifier(),
    "bayes": cw.NaiveBayesClassifier(),
    "additive": cw.AdditiveClassifier(),
    "scorecard": cw.ScorecardClassifier(),
    "tree-rules": cw.TreeRulesClassifier(),
    "leaf rules": cw.TreeRulesClassifier(simplify=False),
    "foil": cw.FoilClassifier(),
    "ripper": cw.RipperClassifier(),
    "adaboost": cw.AdaBoostClassifier(n_estimators=5),
    "threshold": cw.ThresholdClassifier(cw.NaiveBayesClassifier(), threshold="f1"),
}
EVERY = STEADY | DRAWING
