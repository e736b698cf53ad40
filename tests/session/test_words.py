"""Models with words of free text, in a session."""

import numpy as np
import pytest

import clearwood as cw
from clearwood.session.leaving import model_bytes

pytestmark = [
    pytest.mark.usefixtures("quick_rivals"),
    pytest.mark.filterwarnings("ignore::clearwood.ClearwoodWarning"),
]
WORD = 'note has "late"'


@pytest.fixture
def noted(loans):
    rng, fillers = np.random.default_rng(1), [f"{a}{b}o" for a in "bdfgkmp" for b in "aeiu"]
    is_late = rng.random(len(loans)) < np.where(loans["status"] == "bad", 0.8, 0.1)
    notes = [" ".join([*rng.choice(fillers, 8), *["late"] * int(late)]) for late in is_late]
    return loans[["income", "home", "status"]].assign(note=notes)


def assert_rebuilt(session, frame):
    exec(session.script(), module := {})
    assert model_bytes(module["build"](frame, frame["status"])) == session.download("model").data


def test_a_tree_ranks_and_takes_words(noted, opened):
    session = opened(noted)
    session.start("status", empty=True)
    best, learn = session.node(0).tests[0], cw.Session.split_rows(noted, target="status")[0]
    assert (best.column, best.typed) == ("note", 'has "late"')
    assert best.branches[1].rows == learn["note"].str.contains("late").sum()
    session.take(0, "note")
    assert session.node(0).tests[0].is_current
    tried = session.try_split(1, "note", "Bao")
    session.split_node(1, "note", "Bao")
    assert [x.rows for x in session.tree().nodes if x.parent == 1] == [
        x.rows for x in tried.branches
    ]
    session.grow(1)
    assert [each.name for each in session.inputs] == list(session.example())
    assert session.case({"note": "very late"}).risk > session.case({"note": "fine"}).risk
    assert_rebuilt(session, noted)


def test_a_card_offers_adds_pins_and_drops_words(noted, opened):
    session = opened(noted)
    session.start("status", learner="card", empty=True)
    best = session.card().columns[0]
    assert (best.name, best.kind, best.used) == (WORD, "word", False)
    offered = [line.rows for line in session.column(WORD).lines]
    session.add(WORD)
    assert [line.rows for line in session.column(WORD).lines] == offered
    session.add("income")
    session.pin(session.column(WORD).lines[0].number, 90)
    assert session.model.card.query("pinned")["points"].tolist() == [90]
    session.drop(WORD)
    assert not session.column("note").used
    session.add_word("note", "LATE")
    assert session.column("note").used
    assert_rebuilt(session, noted)


def test_an_additive_model_shows_its_words_and_keeps_them(noted, opened):
    session = opened(noted)
    session.start("status", learner="additive")
    before = session.scores().value
    session.set_cuts("income", "15000, 20000, 30000")
    assert session.column("note").lines[0].text == 'has "late"'
    assert session.scores().value == pytest.approx(before, abs=0.03)
    assert {x.name for x in session.card().columns if x.used} >= {"note", "income"}
    assert_rebuilt(session, noted)


@pytest.mark.slow
def test_auto_with_words_and_weights_is_rebuilt(noted, loans, opened):
    session = opened(frame := noted.assign(weight=loans["weight"]))
    session.start("status", learner="auto", weight="weight")
    assert "late" in session.model.describe()
    session.set_costs(3, 1)
    session.set_tiers(2)
    assert_rebuilt(session, frame)


def test_free_text_may_be_called_levels(noted, opened):
    session = opened(noted)
    session.start("status", empty=True, kinds={"note": "nominal"})
    assert session.inputs[-1].kind == "nominal"
