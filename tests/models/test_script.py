"""A model's script rebuilds it from the same rows, and refits it on others."""

import ast
import datetime
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import clearwood as cw
from clearwood.models.history import EditRecord, recorded
from clearwood.models.source import Source

pytestmark = pytest.mark.filterwarnings("ignore::clearwood.ClearwoodWarning")

ODD = 'it\'s "odd"\n\\ """; raise SystemExit #'


def loans(rows=700, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "debt": rng.gamma(2, 10, rows).round(1),
            "age": rng.integers(18, 80, rows),
            "home": rng.choice(["own", "rent", ODD], rows),
            "size": rng.choice(["S", "M", "L"], rows),
            ODD: rng.normal(size=rows).round(2),
        }
    )
    odds = X["debt"] / 12 - X["age"] / 25 + (X["home"] == "rent") + X[ODD] + (X["size"] == "L") - 1
    return X, pd.Series(np.where(odds + rng.logistic(size=rows) > 0, "bad", "good"), name="status")


@pytest.fixture
def scripted(tmp_path):
    """The functions in the script of a model that has been saved and loaded."""

    def functions(model):
        cw.save(model, tmp_path / "model")
        exec(cw.load(tmp_path / "model").script(), names := {})
        return names

    return functions


def assert_same(again, model, X):
    pd.testing.assert_frame_equal(cw.predict(again, X), cw.predict(model, X), check_exact=True)
    assert again.describe() == model.describe()


@pytest.mark.parametrize(
    "estimator",
    [
        cw.C45Classifier(ordinal_features={"size": ["S", "M", "L"]}),
        cw.NaiveBayesClassifier(alpha=2.0, categorical_features=[1]),
        cw.BaggingClassifier(cw.CARTClassifier(max_depth=2), n_estimators=3, random_state=4),
        cw.ThresholdClassifier(cw.ResampledClassifier(cw.ID3Classifier()), threshold=0.3),
        cw.ScorecardClassifier(bins={"home": [[ODD], ["own"]]}, max_points=5, costs={"bad": 3}),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_it_rebuilds_what_an_estimator_fitted(estimator, scripted):
    X, y = loans()
    model = estimator.fit(X, y).model_
    assert_same(scripted(model)["build"](X.assign(later=y), y), model, X)


def test_it_rebuilds_a_model_of_arrays_and_asks_for_its_weights(scripted):
    X, y = loans()
    X, weights = X[["debt", "age"]].to_numpy(), np.arange(len(X)) % 3
    model = cw.CARTClassifier(max_depth=3).fit(X, y, weights).model_
    build = scripted(model)["build"]
    assert_same(build(X, y, weights), model, X)
    with pytest.raises(cw.ClearwoodError, match="Give sample_weight"):
        build(X, y)
    model = cw.fit(X, y, learner="cart", max_leaves=4, ignore="x0", estimate=False).model
    assert_same(scripted(model)["build"](X, y), model, X[:, 1:])


def test_it_repeats_the_options_of_a_fit_from_a_file(scripted, tmp_path):
    X, y = loans()
    X = X.rename(columns={ODD: "odd"}).assign(
        weight=np.arange(len(X)) % 4,
        surname=np.where(y == "bad", "Smith", "Jones"),
        age=X["age"].mask(X.index % 9 == 0, -999),
        branch=X.index % 3,
        opened=np.where((y == "bad") & (X.index % 3 > 0), "25/01/2024", "03/02/2024"),
    )
    X.assign(status=y).to_csv(path := tmp_path / "secret.csv", sep=";", index=False)
    options = {
        "ignore": "surname",
        "categorical": "branch",
        "ordinal": {"size": ["S", "M", "L"], "surname": ["Jones", "Smith"]},
        "missing": {"age": [-999]},
        "delimiter": ";",
        "weight": "weight",
        "costs": {"bad": 2},
        "positive": "good",
        "threshold": 0.4,
        "balance": "under",
        "seed": 3,
        "max_leaves": 12,
    }
    model = cw.fit(path, "status", learner="cart", estimate=False, **options).model
    names = scripted(model)
    read = names["read"](path)
    assert_same(names["build"](*read), model, read[0])
    assert_same(names["build"](X, y), model, read[0])  # with its dates and its codes as written
    kept = model.script() + repr(model.fitted_by.context)
    assert not any(private in kept for private in ("secret", "Smith"))


def test_a_counter_that_was_silenced_is_learned_from_again(scripted):
    X, y = pd.DataFrame({"Obs": range(60), "size": [1, 2, 3] * 20}), ["a"] * 30 + ["b"] * 30
    with cw.silence("counter:Obs"):
        model = cw.TreeClassifier().fit(X, y).model_
    assert_same(scripted(model)["build"](X, y), model, X)


def line_of(card, column, place=0):
    return int(card.card.index[card.card["column"] == column][place])


@pytest.fixture(scope="module")
def card():
    X, y = loans()
    card = cw.ScorecardClassifier(monotone={"debt": "rising"}).fit(X, y).model_
    card = cw.edit(card, X, y, bins={"age": [30, 50], "home": [["own"], [ODD, "rent", None]]})
    card = cw.edit(card, X, y, drop=["size"])
    card = cw.edit(card, points={line_of(card, ODD, 1): 17})
    texts = {"debt": ("R1", ODD), line_of(card, "age"): ("R2", "Young"), "home": None}
    card = cw.edit(card, X, y, add=["size"], reason_texts=texts, unknown="riskiest")
    return cw.edit(card, base_rate=0.1, tiers={ODD: 0.05, "refer": 0.2, "no": 1}, threshold=0.2)


def test_it_repeats_every_edit_of_a_card(card, scripted):
    X, y = loans()
    again = scripted(card)["build"](X, y)
    assert_same(again, card, X)
    pd.testing.assert_frame_equal(cw.reasons(again, X), cw.reasons(card, X))
    assert again.script() == card.script()


def test_on_other_rows_a_line_is_still_the_same_line(card, scripted):
    later = scripted(card)["build"](*loans(1500, seed=1))
    pinned = (each.card.query("pinned")[["column", "bin", "points"]] for each in (later, card))
    np.testing.assert_array_equal(*pinned)
    assert later.reason_texts == card.reason_texts
    assert later.rows == 1500


def test_other_rows_may_have_added_or_dropped_a_column_already(scripted):
    X, y = loans()
    X = X[["debt", "age"]].assign(noise=np.random.default_rng(1).normal(size=len(X)))
    card = cw.edit(cw.ScorecardClassifier(max_columns=2).fit(X, y), X, y, drop="age", add=[2])
    later = scripted(card)["build"](X.assign(age=X["noise"], noise=X["age"]), y)
    assert set(later.card["column"]) == set(card.card["column"]) == {"debt", "noise"}


def test_a_line_that_other_rows_do_not_have_is_named(scripted):
    X, y = loans()
    coded = X.replace({"age": {30: -7}})
    card = cw.ScorecardClassifier(special_values={"age": [-7]}).fit(coded, y).model_
    special = int(card.card.index[card.card["bin"] == "exactly -7"][0])
    source = cw.edit(card, points={special: 3}).script().replace('special_values={"age": [-7]}', "")
    exec(source, names := {})
    with pytest.raises(cw.ClearwoodError, match="the line 'exactly -7' of 'age'"):
        names["build"](X, y)


def test_a_calibration_can_have_its_own_rows(scripted):
    (X, y), newer = loans(), loans(seed=2)
    card = cw.edit(cw.ScorecardClassifier().fit(X, y), *newer, calibrate=True)
    card = cw.edit(card, X, y, tiers=3)
    assert_same(scripted(card)["build"](X, y, rows_1=(*newer, None)), card, X)


def test_a_node_is_found_by_its_tests(scripted):
    X, y = loans()
    tree = cw.edit(cw.CARTClassifier(max_depth=2).fit(X, y), X, y, split={0: ("age", [30, 50])})
    tree = cw.edit(tree, X, y, split={2: ("home", [ODD])}, decide={1: "bad"})
    assert_same(scripted(tree)["build"](X, y), tree, X)

    pruned = cw.edit(cw.CARTClassifier(max_depth=2).fit(X[["debt"]], y), prune=[1])
    later = scripted(pruned)["build"](X.assign(debt=X["debt"] * 2), y)
    np.testing.assert_array_equal(later.predict(X[["debt"]] * 2), pruned.predict(X))
    pruned = cw.edit(cw.CARTClassifier(max_depth=2).fit(X[["debt", "age"]], y), prune=[1])
    with pytest.raises(cw.ClearwoodError, match="the node where debt <= "):
        scripted(pruned)["build"](X.assign(debt=X["age"], age=X["debt"]), y)


def test_a_model_that_has_no_script_says_why():
    X, y = loans(100)
    tree = cw.CARTClassifier(random_state=np.random.RandomState(0)).fit(X, y).model_
    with pytest.raises(cw.ClearwoodError, match="its random_state held a RandomState"):
        tree.script()
    with pytest.raises(cw.ClearwoodError, match="saved by an earlier Clearwood"):
        replace(tree, fitted_by=None).script()
    with pytest.raises(cw.ClearwoodError, match="was kept only as a sentence"):
        replace(tree, history=(EditRecord(("Pruned.",)),)).script()


def test_plain_data_reads_back_as_itself():
    moment = datetime.datetime(2024, 1, 2, 3, 4, tzinfo=datetime.UTC)
    values = [ODD, "\ud800\u2028\0", b"'", -np.inf, 1e-320, True, None, Decimal("1.10"), moment]
    values += [moment.date(), moment.time(), datetime.timedelta(1, 2), pd.Interval(0, 1.5)]
    source, value = Source(), recorded({ODD: values, 3: [values, {}]})
    statement = source.statement("read = ", value, depth=0)
    assert len(ast.parse(statement).body) == 1
    exec("\n".join([*source.imports, statement]), names := {})
    assert names["read"] == value


def test_show_gives_the_script(card):
    assert str(cw.show(card, script=True)) == card.script().rstrip()
    with pytest.raises(cw.ClearwoodError, match="Give it alone"):
        cw.show(card, script=True, rules=True)


def test_a_script_says_when_an_edit_lacks_its_own_rows(scripted):
    (X, y), newer = loans(), loans(seed=2)
    card = cw.edit(cw.ScorecardClassifier().fit(X, y), *newer, calibrate=True)
    with pytest.warns(UserWarning, match="Without rows_1"):
        scripted(card)["build"](X, y)


@pytest.mark.parametrize(
    "made",
    [
        lambda X, y, bins: cw.ScorecardClassifier(bins=bins).fit(X, y).model_,
        lambda X, y, bins: (
            cw.fit(X, y, learner="scorecard", set={"bins": bins}, estimate=False).model
        ),
        lambda X, y, bins: cw.edit(cw.ScorecardClassifier().fit(X, y), X, y, bins=bins),
        lambda X, y, bins: cw.edit(
            cw.CARTClassifier(max_depth=1).fit(X, y), X, y, split={0: ("home", bins["home"])}
        ),
    ],
)
def test_new_rows_may_lack_a_level_that_is_named(scripted, made):
    X, y = loans()
    model = made(X, y, {"home": [["own", ODD], ["rent"]]})
    build, kept = scripted(model)["build"], X["home"] != ODD
    assert_same(build(X, y), model, X)
    assert "home" in build(X[kept], y[kept]).unknown_values(X[:1])


@pytest.mark.parametrize("role", ["groups", "time"])
@pytest.mark.parametrize("options", [{}, {"balance": "under"}])
def test_an_edited_model_of_auto_holds_rows_out_as_it_first_did(role, options):
    X, y = loans(200)
    options = {"learner": "auto", "max_leaves": 3, "estimate": False, role: "age", **options}
    edited = cw.edit(cw.fit(X, y, **options), X, y, measure=False)
    assert edited.choice is None
    assert f'{role}=X.get("age")' in edited.script()
