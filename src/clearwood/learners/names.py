"""Where each named learner is made. This file imports nothing, so that ``--help`` can list them."""

DEFAULT = "compact"
MOST_ROWS_TO_FOLD = 10_000  # in fit; beyond this a holdout is accurate to about a point and a half
# What compare tries unless it is given others, for any number of classes.
USUAL = (
    *("compact", "cart", "c45", "tree-rules", "foil", "ripper", "bayes", "forest"),
    *("scorecard", "additive", "logistic", "gradient-boosting"),
)

FACTORIES = {
    "auto": "auto.learner:Auto",
    "compact": "compact.learner:Compact",
    "cart": "trees.presets:cart",
    "c45": "trees.presets:c45",
    "id3": "trees.presets:id3",
    "tree": "trees.presets:tree",
    "oblique": "oblique.learner:Oblique",
    "scorecard": "scorecard.learner:ScorecardLearner",
    "tree-rules": "rules.from_tree:TreeRules",
    "foil": "rules.foil:Foil",
    "ripper": "rules.ripper:Ripper",
    "additive": "additive.learner:AdditiveLearner",
    "bayes": "bayes:NaiveBayes",
    "forest": "ensembles.forest:Forest",
    "bagging": "ensembles.bagging:Bagging",
    "adaboost": "ensembles.boosting:AdaBoost",
    "logistic": "challengers:logistic",
    "gradient-boosting": "challengers:gradient_boosting",
    "svm": "challengers:svm",
    "mlp": "challengers:mlp",
}

# The estimator that does the same, for a model to say how it can be fitted again.
ESTIMATORS = {
    "auto": "AutoClassifier",
    "compact": "CompactTreeClassifier",
    "cart": "CARTClassifier",
    "c45": "C45Classifier",
    "id3": "ID3Classifier",
    "tree": "TreeClassifier",
    "oblique": "ObliqueTreeClassifier",
    "scorecard": "ScorecardClassifier",
    "tree-rules": "TreeRulesClassifier",
    "foil": "FoilClassifier",
    "ripper": "RipperClassifier",
    "additive": "AdditiveClassifier",
    "bayes": "NaiveBayesClassifier",
    "forest": "RandomForestClassifier",
    "bagging": "BaggingClassifier",
    "adaboost": "AdaBoostClassifier",
}
UNSEEDED = {ESTIMATORS[name] for name in ("c45", "id3", "scorecard", "additive", "bayes")}
