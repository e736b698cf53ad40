"""What a session shows of a tree, a card and the decision, against sums made here."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import clearwood as cw

pytestmark = pytest.mark.usefixtures("quick_rivals")
SIZES = {"size": ["small", "medium", "large"]}


@pytest.fixture
def learn(loans):
    return cw.Session.split_rows(loans, target="status")[0]


@pytest.fixture
def tree(loans, opened):
    session = opened(loans)
    session.start("status", empty=True, kinds=SIZES)
    return session


@pytest.fixture
def card(loans, opened):
    session = opened(loans)
    session.start("status", learner="card", empty=True, kinds=SIZES)
    return session


def test_the_books_gains(examples, opened):
    """Han, Kamber and Pei, section 8.2.2."""
    session = opened(examples / "buys_computer.csv")
    session.start("buys_computer", empty=True)

    def gains(criterion, multiway):
        return {x.column: round(x.gain, 3) for x in session.node(0, criterion, multiway).tests}

    expected = {"age": 0.247, "student": 0.152, "credit_rating": 0.048, "income": 0.029}
    assert gains("gain", True) == expected
    assert gains("gain_ratio", True)["income"] == 0.019
    assert gains("gini", False)["age"] == round(0.459 - 0.357, 3)
    session.take(0, "age", multiway=True)
    assert sorted(node.rows for node in session.tree().nodes[1:]) == [4, 5, 5]


def test_the_best_cut_is_that_of_brute_force(tree, learn):
    tree.split_node(0, "size", "<= medium")
    rows = learn[learn["size"] != "large"]

    def bits(labels):
        return len(labels) * entropy(labels.value_counts(), base=2) / len(rows)

    cuts = np.unique(rows["income"])[:-1]
    sides = (rows["status"].groupby(rows["income"] <= cut) for cut in cuts)
    best = bits(rows["status"]) - min(sum(bits(x) for _, x in each) for each in sides)
    [test] = (each for each in tree.node(1).tests if each.column == "income")
    assert test.gain == pytest.approx(best)
    page = tree.node_rows(1, 0, 1000)
    assert [int(cells[page.columns.index("row")]) for cells in page.cells] == rows["row"].tolist()


def test_a_ranking_is_kept_while_the_nodes_rows_stay_the_same(tree, monkeypatch):
    tree.take(0, "income")
    before = tree.node(1).tests
    with monkeypatch.context() as patch:
        patch.setattr("clearwood.session.trees.RoutedRows.best_tests", None)
        tree.take(1, before[0].column)
        after = tree.node(1).tests
    assert [x.is_current for x in after] == [True] + [False] * (len(before) - 1)
    tree.take(0, "debt")
    view = tree.node(1)
    [test] = (each for each in view.tests if each.column == "income")
    assert sum(branch.rows for branch in test.branches) == view.node.rows
    assert tree.node_rows(1).columns[:2] == ("status", "debt")


def test_a_card_of_several_classes_ranks_columns_for_them_all(examples, opened):
    session = opened(examples / "penguins.csv")
    session.start("species", learner="card", empty=True)
    learn = cw.Session.split_rows(cw.read_table(session.path), target="species")[0]
    gains = cw.rank_splits(learn.drop(columns="species"), learn["species"])["gain"]
    assert {x.name: x.strength for x in session.card().columns} == pytest.approx(gains.to_dict())
    assert "No event was chosen" in session.decision().note


def test_each_ranked_test_gives_the_branches_that_it_showed(tree):
    tests = tree.node(0).tests
    assert {"debt", "home", "size", "opened"} <= {test.column for test in tests}
    for test in tests:
        tree.take(0, test.column)
        made = [(node.condition, node.counts) for node in tree.tree().nodes[1:]]
        assert made == [(branch.condition, branch.counts) for branch in test.branches]
        assert [x.column for x in tree.node(0).tests if x.is_current] == [test.column]


@pytest.mark.parametrize(
    ("column", "text", "first"),
    [
        ("income", "20000, 30000", "income <= 20000"),
        ("income", "<= 2e4", "income <= 20000"),
        ("opened", "2024-01-31", "opened <= '2024-01-31'"),
        ("debt", "missing, 0", "debt <= 0 or debt != debt"),
        ("debt", "missing", "debt == debt"),
        ("home", 'OWN, "with, family"', "home in ['own', 'with, family']"),
        ("home", '"missing", missing | own', "home == 'missing' or home != home"),
        ("size", "small | medium | large", "size == 'small'"),
    ],
)
def test_typed_splits(tree, learn, column, text, first):
    tried = tree.try_split(0, column, text)
    tree.split_node(0, column, text)
    known = learn if "!=" in first or "debt" in first else learn.dropna(subset=column)
    expected, node = len(known.query(first)), tree.tree().nodes[1]
    expected += learn[column].isna().sum() * (known is not learn and "or missing" in node.condition)
    assert node.rows == tried.branches[0].rows == expected


@pytest.mark.parametrize(
    ("column", "text", "message"),
    [
        ("income", "30,000", "could be one number or several"),
        ("income", "much", "'much' is not a number"),
        ("income", "", "at least one cut"),
        ("income", "inf", "'inf' is not a number"),
        ("opened", "soon", "Give one date"),
        ("home", "ownn", "Did you mean 'own'"),
        ("hom", "own", "does not have"),
    ],
)
def test_a_refused_edit_changes_nothing(tree, column, text, message):
    before = tree.status()
    with pytest.raises(cw.ClearwoodError, match=message):
        tree.split_node(0, column, text)
    assert tree.status() == before


def test_lines_and_bars_count_the_learning_rows(card, learn):
    card.set_cuts("income", [20003.3, 30011.0])
    view, is_event = card.column("income"), learn["status"] == "bad"
    assert view.cuts == (20000, 30000)
    by_line = is_event.groupby(pd.cut(learn["income"], [0, *view.cuts, np.inf]))
    assert [(x.rows, x.rate) for x in view.lines[:3]] == list(
        zip(by_line.size(), by_line.mean(), strict=True)
    )
    bar = view.bars[10]
    inside = is_event[learn["income"].between(bar.low, bar.high, inclusive="right")]
    assert (bar.rows, bar.rate) == (len(inside), inside.mean())
    assert sum(bar.rows for bar in view.bars) == len(learn)


def test_missing_values_stay_on_their_line_while_cuts_move(card):
    card.set_cuts("debt", "0, 1")
    assert card.column("debt").lines[3].text == "missing"
    card.set_missing("debt", 2)
    card.set_cuts("debt", [-1.0, 0.0, 1.0])
    assert card.column("debt").typed == "-1, 0, 1, missing"
    card.set_missing("debt", None)
    assert card.column("debt").missing_line == 4


def test_every_column_takes_back_its_own_text(card):
    for name in "debt", "home", "size", "opened":
        card.add(name)
        before = card.column(name)
        (card.set_groups if before.levels else card.set_cuts)(name, before.typed)
        assert [x.text for x in card.column(name).lines] == [x.text for x in before.lines]
        json.dumps(asdict(before), allow_nan=False)


def test_ordinal_cuts_are_codes(card):
    card.set_cuts("size", [1.2])
    view = card.column("size")
    assert (view.cuts, view.lines[0].text, len(view.bars)) == ((1,), "small, medium", 3)


def test_pins_go_by_the_numbers_shown(card):
    card.add("income")
    card.add("home")
    line = card.column("home").lines[1]
    card.pin(line.number, 33)
    card.add("debt")
    assert (card.column("home").lines[1].points, card.column("home").lines[1].pinned) == (
        (33,),
        True,
    )
    card.unpin(card.column("home").lines[1].number)
    assert not card.model.card["pinned"].any()


@pytest.mark.parametrize("learner", ["card", "additive"])
def test_a_direction_is_kept_and_can_be_freed(loans, opened, learner):
    session = opened(loans)
    session.start("status", learner=learner)
    session.set_cuts("income", "12000, 14000, 16000, 18000, 20000, 22000, 24000, 26000, 28000")
    cases = pd.concat([loans[:1]] * 30).assign(income=np.linspace(5e3, 5e4, 30))
    session.set_direction("income", "falling")
    assert (np.diff(session.model.predict_proba(cases)[:, 0]) <= 1e-12).all()
    assert session.column("income").direction == "falling"
    session.set_direction("income", None)
    assert not session.model.constraints


def test_each_stop_of_the_decision_does_what_it_shows(card, loans):
    card.add("income")
    card.add("debt")
    card.set_costs(4, 1)
    watch = cw.Session.split_rows(loans, target="status")[1]
    is_event, view = (watch["status"] == "bad").to_numpy(), card.decision()
    assert (view.threshold, view.costs) == (0.2, (4, 1))
    for stop in view.curve[1::3]:
        accepted = cw.edit(card.model, threshold=stop.threshold).predict(watch) == "good"
        cost = (4 * (accepted & is_event) + (~accepted & ~is_event)).mean()
        expected = accepted.mean(), is_event[accepted].mean(), cost
        assert (stop.accepted, stop.event_rate, stop.cost) == pytest.approx(expected)


def test_a_typed_case_is_scored_like_its_row(card, learn):
    for name in "income", "home", "opened":
        card.add(name)
    card.set_tiers({"yes": 0.3, "no": 1})
    case, row = card.case(card.example(5)), learn[5:6]
    assert case.risk == card.model.predict_proba(row)[0, 0]
    assert (case.points, case.tier) == (card.model.points(row)[0], card.model.tier(row)[0])
    assert case.reasons == tuple(cw.reasons(card.model, row).iloc[0].dropna())
    assert card.case({"income": "", "home": "boat"}).unknown == ("income", "home", "opened")
    with pytest.raises(cw.ClearwoodError, match="'income' holds 'lots'"):
        card.case({"income": "lots"})


def test_the_table_says_what_each_column_may_be(path, opened):
    table = opened(path).table
    kinds = {column.name: column.kinds for column in table.columns}
    assert (table.target, kinds["row"][0], kinds["age"]) == ("status", "id", ("nominal", "numeric"))
    with pytest.raises(cw.ClearwoodError, match="'home' cannot be 'numeric'"):
        opened(path).start("status", kinds={"home": "numeric"})


def test_another_sheet_is_other_work(loans, opened, tmp_path):
    with pd.ExcelWriter(book := tmp_path / "loans.xlsx") as writer:
        loans[:100].to_excel(writer, sheet_name="old", index=False)
        loans[100:160].to_excel(writer, sheet_name="new", index=False)
    opened(book, sheet="new").start("status", empty=True)
    again = opened(book)
    assert (again.table.sheets, again.table.rows, again.started) == (("old", "new"), 60, True)
    assert not opened(book, sheet="old").started
