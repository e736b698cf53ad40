"""Scorecards and additive models from the command line."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import clearwood as cw
from clearwood.documents import plain
from clearwood.learners.names import USUAL


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 80, 900),
            "debt-to.income": rng.uniform(0, 1, 900).round(2),
            "months": rng.choice([-7, 1, 2, 3, 4], 900),
            "purpose": rng.choice(["car", "tv", "business"], 900),
        }
    )
    odds = ((frame["age"] - 50) / 14) ** 2 + 3 * frame["debt-to.income"] + (frame["months"] < 0) - 3
    return frame, pd.Series(np.where(rng.logistic(size=900) < odds, "bad", "good"), name="y")


@pytest.fixture
def run(cli, loans, tmp_path):
    loans[0].assign(y=loans[1]).to_csv(tmp_path / "t.csv", index=False)

    def run(command, words, *more, exits=0):
        return cli(command, tmp_path / "t.csv", "-t", "y", *words.split(), *more, exits=exits)

    return run


@pytest.mark.parametrize(
    ("words", "settings"),
    [
        (
            "--rising age,debt-to.income",
            {"monotone": {"age": "rising", "debt-to.income": "rising"}},
        ),
        ("--falling age --positive good", {"monotone": {"age": "falling"}, "positive": "good"}),
        ("--monotone auto", {"monotone": "auto"}),
        (
            "--monotone auto --falling age",
            {"monotone": {"age": "falling", "debt-to.income": "auto", "months": "auto"}},
        ),
        (
            "--set monotone.age=valley --rising debt-to.income",
            {"monotone": {"age": "valley", "debt-to.income": "rising"}},
        ),
        (
            "--set monotone.age=valley --monotone auto",
            {"monotone": {"age": "valley", "debt-to.income": "auto", "months": "auto"}},
        ),
        (
            "--set bins.age=25,40 --set bins.debt-to.income=0.5 --set special-values.months=-7",
            {
                "bins": {"age": [25, 40], "debt-to.income": [0.5]},
                "special_values": {"months": [-7]},
            },
        ),
        ("--set bins.purpose=car,tv", {"bins": {"purpose": ["car", "tv"]}}),
        (
            "--set bins={'purpose':[['car','tv'],['business']]}",
            {"bins": {"purpose": [["car", "tv"], ["business"]]}},
        ),
    ],
)
def test_flags_give_the_librarys_card(run, loans, words, settings):
    printed = run("fit", f"-l scorecard --no-estimate {words}").stdout.rstrip()
    assert printed == cw.ScorecardClassifier(**settings).fit(*loans).describe()
    assert printed != cw.ScorecardClassifier().fit(*loans).describe()


def test_the_other_columns_that_are_held_to_a_direction_include_no_free_text(loans):
    X = loans[0].assign(note="we spoke about the " + loans[0]["purpose"])
    options = {"learner": "scorecard", "text": "note", "estimate": False}
    fitted = cw.fit(X, loans[1], monotone="auto", falling="age", **options)
    expected = {"age": "falling", "debt-to.income": "auto", "months": "auto"}
    assert fitted.fitted_by.settings["monotone"] == expected


def test_a_constraint_reaches_an_ensembles_member(run, loans, tmp_path):
    members = "-l bagging --set estimator=additive --set n_estimators=2 --no-estimate"
    run("fit", f"{members} --rising age --positive bad -o", tmp_path / "m")
    rows = loans[0].iloc[[0] * 60].assign(age=range(18, 78))
    steps = np.diff(cw.load(tmp_path / "m").predict_proba(rows)[:, 0])
    assert steps.min() >= 0 < steps.max()


@pytest.mark.parametrize(
    ("command", "words", "message"),
    [
        ("fit", "-l bayes --rising age", "'bayes' cannot keep to --rising"),
        ("fit", "-l additive --rising aeg,age", "--rising: 'aeg' is not one of the columns"),
        ("fit", "-l additive --rising age --falling age", "'age' is both"),
        ("fit", "-l additive --rising age --set monotone.age=peak", "'age' is both rising and"),
        ("fit", "-l additive --falling purpose", "'purpose', whose levels have no order"),
        ("fit", "-l additive --monotone age", "Give --monotone auto"),
        ("fit", "-l additive --rising age --set monotone=auto", "Give only one"),
        ("fit", "-l additive --positive bad --set positive=good", "Give only one"),
        ("fit", "-l scorecard --set bins.height=3", "'height'"),
        ("fit", "-l scorecard --set bins.age=1,000", "each comma starts another value"),
        ("compare", "-l bayes,scorecard:bins.aeg=25,40", "'aeg'"),
        ("compare", "-l bayes,c45 --monotone auto", "None of the learners can keep to --monotone"),
    ],
)
def test_mistakes_are_named(run, command, words, message):
    assert message in run(command, words, exits=2).stderr


def test_the_learners_own_positive_class_is_the_one_evaluated(run):
    result = run("evaluate", "-l scorecard --set positive=good --folds 2 --json")
    assert json.loads(result.stdout)["positive"] == "good"


def test_predict_adds_the_points_and_show_gives_the_card(cli, run, loans, tmp_path):
    run("fit", "-l scorecard --no-estimate -o", model := tmp_path / "m")
    loans[0].assign(points="mine").to_csv(new := tmp_path / "new.csv", index=False)
    card, scored = cw.load(model), pd.read_csv(io.StringIO(cli("predict", model, new).stdout))
    assert list(scored)[-4:] == ["probability_bad", "probability_good", "points", "unknown"]
    assert scored["points"].tolist() == card.points(loans[0]).tolist()
    assert set(scored["points_input"]) == {"mine"}
    records = json.loads(cli("predict", model, new, "--json").stdout)
    assert [record["points"] for record in records] == scored["points"].tolist()
    shown = json.loads(cli("show", model, "--json").stdout)
    assert (shown["base"], shown["card"]) == (card.base, plain(card.card.to_dict("records")))


def test_each_of_several_classes_gets_its_points(cli, examples, penguins, tmp_path):
    data, model = examples / "penguins.csv", tmp_path / "m"
    cli("fit", data, "-t", "species", "-l", "scorecard", "--no-estimate", "-o", model)
    scored = pd.read_csv(io.StringIO(cli("predict", model, data).stdout)).iloc[:, -4:-1]
    assert list(scored) == ["points_Adelie", "points_Chinstrap", "points_Gentoo"]
    assert scored.to_numpy().tolist() == cw.load(model).points(penguins[0]).tolist()


def test_a_cards_sizes_are_its_lines(run, loans, tmp_path):
    words = "-l scorecard --sizes --set max_lines=8 --folds 2 --metric auc --json --report"
    found = json.loads(run("evaluate", words, tmp_path / "r.html").stdout)
    assert [size["max_lines"] for size in found["sizes"]] == [2, 5, 8]
    assert all(size["size"] <= size["max_lines"] for size in found["sizes"])
    assert "a card of up to 2 lines" in found["verdict"]
    expected = cw.evaluate_sizes(cw.ScorecardClassifier(), *loans, sizes=[2, 5, 8], folds=2)
    assert expected.table["max_lines"].dropna().tolist() == [2, 5, 8]
    assert found["sizes"][1]["metrics"]["auc"] == expected.budgets[5].metrics["auc"]
    assert expected.metric == "auc"


def test_sizes_too_small_for_fixed_bins_are_left_out(run):
    words = "-l scorecard --sizes --set bins.age=25,40,60 --folds 2 --json --set"
    result = run("evaluate", words, "max_lines=8")
    assert [size["max_lines"] for size in json.loads(result.stdout)["sizes"]] == [5, 8]
    assert "Left out the sizes up to 2 lines" in result.stderr
    assert "max_lines is 3" in run("evaluate", words, "max_lines=3", exits=2).stderr


def test_an_additive_models_sizes_are_its_pairs(run):
    result = run("evaluate", "-l additive --sizes --set max_pairs=2 --folds 2 --json")
    assert [size["max_pairs"] for size in json.loads(result.stdout)["sizes"]] == [0, 2]


@pytest.mark.parametrize("metric", ["auc", "log_loss"])
def test_compare_decides_by_the_probabilities(run, metric):
    result = run("compare", f"-l additive,logistic --metric {metric} --rising months --folds 10")
    text = " ".join(result.stdout.split())
    assert "comes from additive. It is measurably better than logistic" in text  # age is U-shaped
    assert "AUC" in text
    assert "Log loss" in text
    assert "--rising applies to additive." in result.stderr
    assert max(map(len, result.stdout.splitlines())) <= 100


def test_the_usual_learners_are_the_same_for_any_number_of_classes(cli, run, examples):
    def learners(result):
        return json.loads(result.stdout)["settings"]["learners"]

    quick = "--method", "holdout", "--set", "n_estimators=2", "--json"
    several = cli("compare", examples / "penguins.csv", "-t", "species", *quick)
    assert learners(several) == learners(run("compare", "", *quick)) == list(USUAL)
