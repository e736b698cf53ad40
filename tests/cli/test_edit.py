"""The command edit, and the flags that number what it edits."""

import io
import json

import pandas as pd
import pytest

import clearwood as cw
from tests.tables import mixed_table

X, Y = mixed_table(200)
X = X.rename(columns={"count": "n<=9"})


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.assign(cases=2, **{"class": Y}).to_csv("rows.csv", index=False)
    cw.save(cw.TreeClassifier(max_depth=2).fit(X, Y), "tree.model")


pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize(
    ("text", "test"),
    [
        ("0:amount<=0.5", ("amount", 0.5)),
        (" 0: amount > -1 or missing", ("amount", -1, "right")),
        ("0:n<=9<=4 or missing", ("n<=9", 4, "left")),
        ("0:colour=red, blue", ("colour", ["red", "blue"])),
        ("0:size<=medium", ("size", "medium")),
        ("0:size=medium", ("size", ["medium"])),
        ("0:flag=true", ("flag", True)),
        ("0:day<=2022-10-01", ("day", "2022-10-01")),
        ("0:day is missing", ("day", None)),
        ("0:amount<=-0.5,0.5", ("amount", [-0.5, 0.5])),
        ("0:colour=red|blue,missing", ("colour", [["red"], ["blue", None]])),
        ("0:size<=small,medium", ("size", [["small"], ["medium"]])),
    ],
)
def test_a_split_is_that_of_the_function(cli, text, test):
    printed = cli(
        "edit", "tree.model", "rows.csv", "--split", text, "--weight", "cases", "-o", "new"
    )
    wanted = cw.edit(cw.load("tree.model"), X, Y, split={0: test}, sample_weight=[2] * len(X))
    assert printed.stdout.strip() == wanted.describe(nodes=True)
    assert cw.load("new").describe() == wanted.describe()


def test_predict_follows_an_overruled_leaf_and_names_each_segment(cli):
    flags = "--prune", 1, "--decide", "1=b", "--cost", "b=2", "--json"
    assert len(json.loads(cli("edit", "tree.model", *flags, "-o", "new").stdout)["edits"]) == 3
    scores = pd.read_csv(io.StringIO(cli("predict", "new", "rows.csv", "--segment").stdout))
    assert list(scores)[-2:] == ["probability_b", "segment"]
    assert set(scores["prediction"][scores["segment"] == 1]) == {"b"}
    nodes = json.loads(cli("show", "new", "--nodes", "--json").stdout)["nodes"]
    leaves = pd.DataFrame(nodes).query("leaf").set_index("node").sort_index()
    risks = (Y == "b").groupby(scores["segment"])
    assert leaves["rows"].to_dict() == risks.size().to_dict()
    assert leaves["lift"].tolist() == pytest.approx(list(risks.mean() / 0.5))
    assert "[1] " in cli("show", "new", "--nodes").stdout


def test_the_segment_of_a_rule_is_its_printed_number(cli):
    rules = cw.load("tree.model").as_rules()
    cw.save(rules, "rules.model")
    scores = json.loads(cli("predict", "rules.model", "rows.csv", "--segment", "--json").stdout)
    assert [row["segment"] for row in scores] == list(rules.apply(X) + 1)


def test_fit_takes_a_target_and_a_least_leaf(cli):
    flags = "-t", "class", "-l", "tree", "--min-leaf", 0.15, "--threshold", "recall>=0.6"
    assert "aims at recall >= 60%" in cli("fit", "rows.csv", *flags, "-o", "new").stdout
    assert cw.load("new").rows.min() >= 30


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--prune", 9], "--prune names node 9"),
        (["--grow", 1], "Name a table after the model"),
        (["--decide", "b"], "must look like 5=a"),
        (["--decide", "3=a", "--decide", "3=b"], "node 3 twice"),
        (["--split", "0:amount"], "must look like"),
        (["--split", "0:amount>=1"], "must look like"),
        (["--split", "0:amount=1"], "Split it with <="),
        (["--split", "0:colour<=red"], "have no order"),
        (["--threshold", "recall>0.9"], "A target looks like"),
    ],
)
def test_a_wrong_flag_says_what_would_be_right(cli, arguments, message):
    error = cli("edit", "tree.model", *arguments, "-o", "new", exits=2).stderr
    assert message in " ".join(error.split())


def test_only_trees_and_rules_have_segments(cli):
    cw.save(cw.NaiveBayesClassifier().fit(X, Y), "bayes.model")
    assert "for one tree" in cli("show", "bayes.model", "--nodes", exits=2).stderr
    assert "a rule set" in cli("predict", "bayes.model", "rows.csv", "--segment", exits=2).stderr


def test_a_column_that_the_model_never_uses_may_hold_words(cli, tmp_path):
    old, new, model = tmp_path / "old.csv", tmp_path / "new.csv", tmp_path / "model"
    for path, note in (old, ""), (new, "late"):
        path.write_text("x,note,y\n" + f"1,{note},a\n5,{note},b\n" * 10)
    cw.save(cw.TreeClassifier().fit((rows := cw.read_table(old))[["x", "note"]], rows["y"]), model)
    cli("edit", model, new, "--threshold", "f1", "-o", tmp_path / "edited")
    assert "the best for f1" in cw.load(tmp_path / "edited").edits[0]


def test_an_edit_finds_the_weights_of_the_fit_and_the_levels_of_an_unused_column(cli):
    rows = pd.DataFrame({"x": range(200), "shop": [7, 8, 9, 9] * 50, "note": ["a, b", "c"] * 100})
    rows = rows.assign(w=(rows["x"] % 7 + 0.5) * 300, bad=(rows["x"] > 120) | (rows["x"] % 17 == 0))
    rows.to_csv("survey.csv", index=False)
    rows.drop(columns="w").to_csv("plain.csv", index=False)
    flags = "--target", "bad", "--weight", "w", "--categorical", "shop", "--max-leaves", 2
    cli("fit", "survey.csv", *flags, "-o", "old")
    splits = "--split", "1:shop=7,8", "--split", "2:note=a, b"
    cli("edit", "old", "survey.csv", *splits, "--unknown", "riskiest", "-o", "new")
    new = cw.load("new")
    weights = rows["w"].groupby(new.apply(rows)).sum() / rows["w"].sum()
    assert list(new.weights[3:] / new.weights[0]) == pytest.approx(list(weights))
    assert "shop = (other) or missing: bad = False (highest risk" in new.describe()
    refused = cli("edit", "old", "plain.csv", *splits, "-o", "new", exits=2)
    assert "weights in 'w'" in refused.stderr


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [
        (["--bins", "n<=9=2,missing,5"], {"bins": {"n<=9": [2, None, 5]}}),
        (["--bins", "colour=red|blue,missing"], {"bins": {"colour": [["red"], ["blue", None]]}}),
        (["--add", "flag,day"], {"add": ["flag", "day"]}),
        (["--drop", "amount", "--tiers", "2"], {"tiers": 2, "drop": ["amount"]}),
        (["--points", "0=-7", "--base-rate", "3%"], {"points": {0: -7}, "base_rate": 0.03}),
        (["--calibrate"], {"calibrate": True}),
        (["--tiers", "yes, now=7%,no=1"], {"tiers": {"yes, now": 0.07, "no": 1}}),
        (
            [
                "--reason-text=amount=R7:High: see 3",
                "--reason-text=0=",
                "--reason-text=day=Too new",
            ],
            {"reason_texts": {"amount": ["R7", "High: see 3"], 0: None, "day": "Too new"}},
        ),
    ],
)
def test_a_cards_flags_are_the_arguments_of_the_function(cli, flags, arguments):
    fixed = {"amount": [0], "size": ["small"]}
    cw.save(cw.ScorecardClassifier(bins=fixed, max_columns=2).fit(X, Y), "card.model")
    printed = cli("edit", "card.model", "rows.csv", *flags, "-o", "new.model").stdout
    edited = cw.load("new.model")
    assert edited.history[-1].arguments == arguments
    assert edited.describe(lines=True) in printed


def test_a_direction_is_set_and_freed_without_measuring(cli):
    cw.save(cw.ScorecardClassifier(positive=Y[0], bins={"amount": [0]}).fit(X, Y), "card.model")
    cli("edit", "card.model", "rows.csv", "--direction", "amount=peak", "--no-measure", "-o", "a")
    [record] = cw.load("a").history
    assert (record.arguments["monotone"], record.effect) == ({"amount": "peak"}, None)
    assert "one peak" in cw.load("a").constraints[0]
    cli("edit", "a", "rows.csv", "--direction", "amount=", "-o", "b")
    assert not cw.load("b").constraints


def test_a_node_is_split_by_a_word_as_by_a_level(cli, tmp_path):
    rows = pd.DataFrame({"note": ["call me for free", "see you at home"] * 10, "y": [1, 0] * 10})
    rows.to_csv(table := tmp_path / "t.csv", index=False)
    cw.fit(rows, "y", learner="id3", text="note", estimate=False, output=tmp_path / "m")
    edit = "edit", tmp_path / "m", table, "-o", tmp_path / "edited", "--split"
    assert 'note has "home": y = 0 (10 rows' in cli(*edit, "0:note=home").stdout
    assert 'by a word, as in "0:note=free"' in cli(*edit, "0:note<=home", exits=2).stderr
