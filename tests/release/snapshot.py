"""The public interface as lists of one-line facts, so that a release can be pinned.

A later version keeps the promise if it still gives every fact, whatever it adds. To pin a release:

    python -m tests.release.snapshot tests/release/VERSION.json

First name its new modules, members, options and commands below. Never write a released pin again.
"""

import hashlib
import inspect
import json
import re
import sys
import tempfile
import warnings
from importlib import import_module
from pathlib import Path

import pandas as pd
import typer
from typer.testing import CliRunner

import clearwood as cw
from clearwood.cli.app import app
from clearwood.validation import with_estimate

ROOT = Path(__file__).parents[2]
SAVED = ROOT / "tests" / "models" / "version_1"
LATER = SAVED.with_name("version_2")
PENGUINS = ROOT / "examples" / "penguins.csv"

MODULES = ("clearwood", "clearwood.evaluation", "clearwood.validation", "clearwood.distributed")
# Users receive these and never make them, so their constructors are internal.
RECEIVED = {"Model", "Evaluation", "Comparison", "Sizes", "Explanation"}
RECEIVED |= {"Finding", "Validation", "Check", "Challenge", "Fit", "Inspection"}
RECEIVED |= {"ColumnBins", "Strategy", "Alternatives", "Distillation", "Workbench"}

OPTIONS = (
    "folds repeats test_size groups cv test sample_weight costs positive metric beta random_state "
    "n_jobs executor time"
)
MODEL = "classes predict predict_proba describe size edits"
ESTIMATOR = "fit predict predict_proba score describe get_params set_params"
FITTED = "model_ classes_ n_features_in_ feature_names_in_ findings_"
COMPARISON = (
    "evaluations tests test table best simplest baseline metric significance alpha verdict "
    "description notes findings settings __getitem__ __iter__"
)


def arguments(name, function):
    parameters = inspect.signature(function).parameters.values()
    for position, p in enumerate(p for p in parameters if p.name != "self"):
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            continue  # see evaluation_options
        if p.kind is not p.KEYWORD_ONLY:
            yield f"{name} takes {p.name} at position {position}"
        if p.kind is not p.POSITIONAL_ONLY:
            yield f"{name} takes {p.name} by name"
        if p.default is not p.empty:
            yield f"{name} has the default {p.name}={p.default!r}"
    variadic = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    required = [p.name for p in parameters if p.default is p.empty and p.kind not in variadic]
    yield f"{name} requires only {sorted(set(required) - {'self'})}"


def members(name, subject, wanted):
    for member in wanted.split():
        value = getattr(subject, member)
        yield f"{name} has {member}"
        if isinstance(value, pd.DataFrame):
            yield from columns(f"{name}.{member}", value)
        elif inspect.isroutine(value) and not member.startswith("_"):
            yield from arguments(f"{name}.{member}", value)


def columns(name, frame):
    yield from (f"{name} has the column {column}" for column in frame.columns)


def names():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            yield f"{path} is public"
            if isinstance(value, type) and issubclass(value, Exception):
                bases = [base for base in (ValueError, UserWarning) if issubclass(value, base)]
                yield from (f"{path} is a {base.__name__}" for base in bases)
            elif name not in RECEIVED:
                yield from arguments(path, value)
            if name.endswith("Classifier"):
                yield from members(path, value, ESTIMATOR)


def documented_members():
    """The members that the manual names, each looked up on a real object."""
    frame = pd.read_csv(PENGUINS)
    X, y = frame.drop(columns="species"), frame["species"]
    bayes, tree = cw.NaiveBayesClassifier(), cw.CARTClassifier(max_depth=2, ccp_alpha=0.01)
    bagging = cw.BaggingClassifier(tree, oob_score=True).fit(X, y)
    threshold = cw.ThresholdClassifier(bayes, threshold=0.5).fit(X, y)
    rules = cw.TreeRulesClassifier(tree, simplify=False).fit(X, y).model_
    result = cw.evaluate(bayes, X, y, folds=2, costs={"Chinstrap": 2}, beta=2)
    comparison = cw.compare({"bayes": bayes, "tree": tree}, X, y, folds=2)
    [explanation] = cw.explain(tree.fit(X, y), X[:1])
    path = tree.cost_complexity_pruning_path(X, y)
    subjects = {
        "a tree estimator": (
            tree,
            f"{FITTED} feature_importances_ apply cost_complexity_pruning_path",
        ),
        "TreeClassifier": (cw.TreeClassifier(), "cost_complexity_pruning_path"),
        "NaiveBayesClassifier": (bayes.fit(X, y), f"{FITTED} partial_fit"),
        "BaggingClassifier": (
            bagging,
            f"{FITTED} feature_importances_ oob_score_ oob_decision_function_",
        ),
        "ThresholdClassifier": (threshold, f"{FITTED} threshold_"),
        "a pruning path": (path, "ccp_alphas leaves errors"),
        "a tree": (tree.model_, f"{MODEL} rules apply"),
        "a rule set": (rules, f"{MODEL} rules apply"),
        "a Bayes model": (bayes.model_, MODEL),
        "an ensemble": (bagging.model_, f"{MODEL} members votes"),
        "rules": (rules.rules, "to_frame __getitem__ __len__"),
        "a rule": (
            rules.rules[0],
            "conditions label probabilities coverage accuracy rows weight counts covers",
        ),
        "Evaluation": (
            result,
            "metrics intervals confusion per_class predictions fold_metrics roc precision_recall "
            "lift calibration cost_curve name method classes positive costs size fit_seconds "
            "baseline verdict description notes settings decision_curve shuffled findings",
        ),
        "Roc": (
            result.roc(),
            "positive thresholds false_positive_rate true_positive_rate hull auc",
        ),
        "PrecisionRecall": (
            result.precision_recall(),
            "positive thresholds recall precision average_precision base_rate",
        ),
        "Lift": (result.lift(), "positive thresholds targeted gain lift"),
        "Calibration": (result.calibration(), "positive predicted observed weights error"),
        "CostCurve": (result.cost_curve(), "positive thresholds cost best_threshold best_cost"),
        "DecisionCurve": (result.decision_curve(), "positive thresholds net_benefit flag_all"),
        "Comparison": (comparison, COMPARISON),
        "Sizes": (
            cw.evaluate_sizes(tree, X[::4], y[::4], sizes=[2], folds=2),
            f"{COMPARISON} budgets forest",
        ),
        "Difference": (
            comparison.tests[0],
            "first second advantage interval statistic pvalue adjusted_pvalue significant",
        ),
        "Significance": (cw.paired_t_test([1, 2, 4], [0, 2, 1]), "statistic pvalue"),
        "Explanation": (
            explanation,
            "prediction probabilities classes values paths change rule baseline contributions "
            "scale",
        ),
        "a path": (explanation.paths[0], "conditions weight probabilities"),
        "a change": (explanation.change, "values prediction probabilities"),
    }
    for name, (subject, wanted) in (subjects | _risk_subjects(frame) | _results(frame)).items():
        yield from members(name, subject, wanted)
    yield from columns("reasons()", cw.reasons(tree, X[:1]))
    yield from _workings()
    yield from columns("rules.to_frame()", rules.rules.to_frame())
    yield from columns("rank_splits()", cw.rank_splits(X, y))
    yield from columns("permutation_importance()", cw.permutation_importance(tree, X, y))


def _risk_subjects(frame):
    frame = frame.dropna(subset="sex")[::2]
    X, y = frame[["body_mass_g", "bill_depth_mm", "island", "year"]], frame["sex"]
    card, additive = cw.ScorecardClassifier().fit(X, y), cw.AdditiveClassifier().fit(X, y)
    leaking = X.assign(leak=y)
    findings = cw.evaluate(cw.ID3Classifier(max_depth=1), leaking, y, folds=2).findings
    [finding] = [each for each in findings if each.check == "leak"]
    model = with_estimate(card, cw.evaluate(cw.NaiveBayesClassifier(), X, y, folds=2))
    validation = cw.validate(model, X, y, by="island", time="year", against=additive)
    return {
        "ScorecardClassifier": (card, f"{FITTED} feature_importances_"),
        "AdditiveClassifier": (additive, f"{FITTED} feature_importances_"),
        "a scorecard": (card.model_, f"{MODEL} card base points"),
        "an additive model": (additive.model_, MODEL),
        "Finding": (finding, "name check column severity seen measured effect remedy"),
        "an effect": (finding.effect, "metric stated remedied"),
        "Validation": (
            validation,
            "passed checks verdict notes metrics intervals confusion bands stability distributions "
            "groups periods against evaluation estimate model positive rows labelled reference "
            "findings",
        ),
        "an estimate": (validation.estimate, "description metrics intervals"),
        "Check": (validation.checks[0], "name passed finding limit"),
        "Challenge": (validation.against, "model evaluation tests swaps changed"),
    }


def _results(frame):
    """Here the members are those that each class's docstring lists."""
    frame = frame.dropna(subset="sex")[::2]
    X, y = frame[["body_mass_g", "bill_depth_mm", "island"]], frame["sex"]
    card = cw.ScorecardClassifier().fit(X, y)
    results = [
        cw.fit(X.assign(sex=y), "sex", learner="bayes"),
        cw.inspect(X.assign(sex=y), "sex"),
        cw.bin_columns(X, y),
        cw.strategy(card, X, y),
        cw.distil(card, X, y, learner="scorecard"),
        cw.alternatives(card, X, y, by="island"),
        cw.validate(card, X, y, by="island"),
        cw.evaluate(card, X, y, "optimism", repeats=5),
    ]
    model = "summary history fitted_by tiers words tier unknown_values script to_dict candidates"
    session = "start node split_node grow scores final undo redo model script close"
    return {
        **{f"the result {type(x).__name__}": (x, f"{_listed(type(x))} to_dict") for x in results},
        "an edited card": (cw.edit(card, tiers={"all": 1}), f"{model} correlations card"),
        "AutoClassifier": (cw.AutoClassifier().fit(X, y), f"{FITTED} chosen_"),
        "Session": (cw.Session, session),
        "Workbench": (cw.Workbench, "session model wait stop"),
    }


def _listed(kind):
    return " ".join(re.findall(r"^(\w[\w, ]*) : ", inspect.getdoc(kind), re.M)).replace(",", "")


def _workings():
    X = pd.read_csv(ROOT / "examples" / "buys_computer.csv")
    y = X.pop("buys_computer")
    for name in "ID3", "C45", "CART", "NaiveBayes", "Foil", "Ripper":
        working = cw.steps(getattr(cw, f"{name}Classifier")(), X, y, row=0)
        yield from members("a working", working, "model tables to_frame")
        yield from columns(f"the working of {name}", working.to_frame())
    boosting = cw.steps(cw.AdaBoostClassifier(n_estimators=1), X, y)
    yield from columns("the working of AdaBoost", boosting.to_frame())


def evaluation_options():
    """These may be taken as ``**options``, so each is tried rather than read off a signature."""
    frame = pd.read_csv(PENGUINS)[::6]
    X, y = frame.drop(columns="species"), frame["species"]
    tree, unset = cw.ID3Classifier(max_depth=1), dict.fromkeys(OPTIONS.split())
    for function, subject in (
        (cw.evaluate, tree),
        (cw.compare, {"tree": tree}),
        (cw.evaluate_sizes, tree),
    ):
        more = {"sizes": [2]} if function is cw.evaluate_sizes else {}
        function(subject, X, y, "holdout", **unset, **more)
        yield from (f"{function.__name__} takes {option}" for option in unset)
    for method in "cv", "holdout", "subsampling", "loo", "bootstrap":
        used = cw.evaluate(tree, X, y, method).settings
        yield from (f"evaluate by {method} uses {key}={value!r}" for key, value in used.items())


def flags():
    program = typer.main.get_command(app)
    for name, command in {"clearwood": program, **program.commands}.items():
        positional = [p for p in command.params if p.param_type_name == "argument"]
        yield from (f"{name} takes {p.name} at position {at}" for at, p in enumerate(positional))
        required = [p.opts[0] for p in command.params if p.required]
        yield f"{name} requires only {sorted(required)}"
        for option in (p for p in command.params if p not in positional):
            flag = max(option.opts or option.secondary_opts, key=len)
            kind = "switch" if option.is_flag else "repeatable flag" if option.multiple else "flag"
            yield f"{name} has the {kind} {flag}, by default {option.default!r}"
            for other in {*option.opts, *option.secondary_opts} - {flag}:
                yield f"{name} has {other} beside {flag}"


def json_keys():
    with tempfile.TemporaryDirectory() as folder:
        yield from _json_keys(Path(folder) / "out.model")


def _json_keys(output):
    files = {"DATA": PENGUINS, "ROWS": SAVED / "rows.csv", "OUT": output}
    files |= {path.name: path for folder in (SAVED, LATER) for path in folder.glob("*.model")}
    kinds = "c45", "oblique", "ripper", "bayes", "forest", "additive", "scorecard"
    saved = [f"{name}.model" for name in kinds]
    for line in [
        "inspect DATA",
        "inspect DATA -t species",
        "fit DATA -t species -l bayes",
        "evaluate DATA -t species -l bayes --folds 2 --cost Chinstrap=2 --beta 2",
        "evaluate DATA -t species -l bayes --method bootstrap --repeats 2",
        "evaluate DATA -t species -l id3 --sizes --max-leaves 2 --folds 2",
        "compare DATA -t species --learners bayes,id3 --folds 2",
        "predict c45.model ROWS",
        "show c45.model --rules",
        "show c45.model --nodes",
        "edit c45.model --prune 0 -o OUT",
        "predict edited.model ROWS --segment --reasons 1",
        "predict scorecard.model ROWS",
        "evaluate DATA -t sex -l bayes --time year",
        "fit DATA -t sex -l bayes -o OUT",
        "validate OUT DATA --by island --time year --against OUT",
        "steps DATA -t species --limit 1",
        "fit DATA -t sex -l auto --no-estimate -o OUT",
        "bins DATA -t sex",
        "strategy OUT DATA",
        "predict OUT DATA --contributions",
        "validate DATA -t sex --score body_mass_g --by island",
        "evaluate DATA -t sex -l scorecard --method optimism --repeats 5",
        "alternatives DATA -t sex --by island -l scorecard",
        *(f"show {model}" for model in saved),
        *(f"explain {model} ROWS --row 2" for model in saved),
    ]:
        words = [str(files.get(word, word)) for word in line.split()]
        result = CliRunner().invoke(app, [*words, "--json"], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        yield from (f"{line} gives {key}" for key in _keys(json.loads(result.stdout)))


def _keys(value, path=""):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from _keys(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _keys(inner, f"{path}[]")


def saved_models():
    for path in SAVED.parent.glob("version_*/*"):
        name = path.name if path.parent == SAVED else f"{path.parent.name}/{path.name}"
        yield f"{name} has the SHA-256 {hashlib.sha256(path.read_bytes()).hexdigest()}"


PARTS = {
    part.__name__: part
    for part in (names, documented_members, evaluation_options, flags, json_keys, saved_models)
}


def facts(part):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cw.ClearwoodWarning)
        return sorted(set(PARTS[part]()))


if __name__ == "__main__":
    snapshot = {part: facts(part) for part in PARTS}
    Path(sys.argv[1]).write_text(json.dumps(snapshot, indent=1) + "\n")
