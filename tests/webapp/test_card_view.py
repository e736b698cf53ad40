"""Whole jobs on a card and an additive model, in a browser."""

import numpy as np
import pandas as pd
import pytest

import clearwood as cw
from tests.webapp.browser import loans, settled
from tests.webapp.gestures import click, drag, press, tab_to

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow


def choose(page, name):
    page.locator("#ranking").get_by_title(name, exact=True).click()
    settled(page)


def type_into(page, label, text):
    page.get_by_label(label).fill(text)
    press(page, "Enter")


def lines(handle, name):
    return [line.text for line in handle.session.column(name).lines]


def groups(handle, name):
    column = handle.session.column(name)
    members = [{x.level for x in column.levels if x.group == at} for at in range(len(column.lines))]
    return {frozenset(each) for each in members if each}


def test_a_card_is_built_with_the_mouse(bench):
    table = loans()
    table.loc[::9, "purpose"] = None
    page, handle = bench(table, "bad", model="empty card")
    click(page, "button", "Add age")
    type_into(page, "Type the cuts", "30, 50")
    first, second = (page.locator(f"#cut-{n}").bounding_box() for n in (1, 2))
    year = (second["x"] - first["x"]) / 20

    with drag(page, page.locator("#cut-1"), 5.2 * year):
        expect(page.locator("#cut-1 output")).to_have_text("35")
        assert handle.session.column("age").cuts == (30, 50)
    assert handle.session.column("age").cuts == (35, 50)
    with drag(page, page.locator("#cut-1"), 22 * year):
        expect(page.locator("#cut-1 output")).to_have_text("49")  # its neighbour stops it
    page.mouse.click(second["x"] + 5 + 10 * year, second["y"] + 100)
    settled(page)
    assert handle.session.column("age").cuts == (49, 50, 60)
    page.locator("#cut-1 .flag").hover()
    page.locator("#cut-1 .remove").click()
    settled(page)
    assert handle.session.column("age").cuts == (50, 60)
    click(page, "button", "Valley")
    assert handle.session.column("age").direction == "valley"

    click(page, "button", "Add purpose")
    type_into(page, "Type the groups", "car | home, study | holiday")
    for level, target in [("missing", "holiday"), ("study", "car")]:
        chip, other = (page.locator(".chip", has_text=name) for name in (level, target))
        chip.drag_to(other)
        settled(page)
    assert groups(handle, "purpose") == {
        frozenset(each) for each in (["car", "study"], ["home"], ["holiday", None])
    }
    click(page, "button", "Drop age")
    assert [x.name for x in handle.session.card().columns if x.used] == ["purpose"]
    expect(page.locator("#card")).not_to_contain_text("age")


def test_a_card_is_edited_by_keyboard(bench):
    page, handle = bench(loans(), "bad", model="card")
    handle.session.set_cuts("age", [30, 50])
    handle.session.set_groups("purpose", [["car", "home", "study"], ["holiday"]])
    expect(page.locator("#card")).to_contain_text("31 to 50")
    tab_to(page, "column-1")  # income, the strongest; the columns are numbered alphabetically
    tab_to(page, "column-0", "ArrowDown")
    press(page, "Enter")
    tab_to(page, "cut-2")
    for key in ["ArrowRight"] * 4 + ["ArrowLeft"]:
        page.keyboard.press(key)
    expect(page.locator("#card")).to_contain_text("31 to 53")
    settled(page)
    expect(page.get_by_role("slider", name="Cut 2 of age")).to_be_focused()
    press(page, "Delete")
    assert handle.session.column("age").cuts == (30,)
    expect(page.get_by_label("Type the cuts")).to_be_focused()

    tab_to(page, "points-1-0")
    page.keyboard.type("77")
    press(page, "Enter")
    line = handle.session.column("age").lines[1]
    assert (line.points, line.pinned) == ((77,), True)
    press(page, "Tab", "Space")
    assert not handle.session.column("age").lines[1].pinned

    tab_to(page, "column-0", "Shift+Tab")
    press(page, "Home")
    tab_to(page, "column-2", "ArrowDown")
    press(page, "Enter")
    study = page.get_by_role("checkbox", name="study", exact=True).get_attribute("id")
    tab_to(page, page.locator(f".levels:has(#{study}) input").first.get_attribute("id"))
    tab_to(page, study, "ArrowRight")
    press(page, "Space")
    tab_to(page, "move-new")
    press(page, "Enter")
    assert frozenset(["study"]) in groups(handle, "purpose")
    assert len(groups(handle, "purpose")) == 3


def test_dates_ordered_levels_and_many_levels_are_edited_in_an_additive_model(bench):
    rng, rows = np.random.default_rng(0), 3000
    days, grades, shops = (rng.integers(0, most, rows) for most in (1800, 5, 120))
    table = pd.DataFrame(
        {
            "opened": pd.Timestamp("2019-01-01") + pd.to_timedelta(days, "D"),
            "grade": pd.Categorical.from_codes(grades, list("ABCDE"), ordered=True),
            "shop": [f"<b>shop {n}</b>" for n in shops],
            "late": rng.random(rows) < 0.05 + 0.2 * (days > 900) + grades / 10 + shops % 2 / 4,
        }
    )
    page, handle = bench(table, "late", model="additive")
    for name, typed, moved in [
        ("opened", "2021-06-15", "up to 2021-06-30"),
        ("grade", "A, B | C, D, E", "A, B, C"),
    ]:
        choose(page, name)
        type_into(page, "Type the", typed)
        page.get_by_role("slider").press("ArrowRight")
        expect(page.locator("#lines")).to_contain_text(moved)
        settled(page)
        assert lines(handle, name)[0] == moved

    choose(page, "shop")
    page.get_by_label("Find a level").fill("shop 11")
    expect(page.locator(".chip:visible")).to_have_count(11)
    page.get_by_role("checkbox", name="<b>shop 117</b>").check()
    click(page, "button", "Move here, to a new line")
    assert frozenset(["<b>shop 117</b>"]) in groups(handle, "shop")


def test_a_model_that_cannot_be_edited_still_shows(bench):
    table = loans(300)
    rules = cw.RipperClassifier().fit(table.drop(columns="bad"), table["bad"])
    page, handle = bench(table, "bad", model=rules)
    expect(page.locator("#middle .note")).to_contain_text("can be changed by hand")
    assert page.locator("#middle pre").text_content() == handle.model.describe()


def test_one_class_has_its_points_set_on_a_card_of_several(bench):
    page, handle = bench("examples/penguins.csv", "species", model="card")
    choose(page, "island")
    before = handle.session.column("island").lines[0]
    type_into(page, f"Points of {before.text} for Chinstrap", "9")
    after = handle.session.column("island").lines[0]
    assert (after.points, after.pinned) == ((before.points[0], 9, before.points[2]), True)


def test_words_of_free_text_are_shown_added_and_dropped(bench):
    rng = np.random.default_rng(0)
    words = ["free", "lunch", "today", "call", "me", "prize", "home", "soon", "the", "at", "we"]
    messages = [" ".join(rng.choice(words, 8)) for _ in range(600)]
    risks = [0.05 + 0.6 * ("free" in each) + 0.3 * ("lunch" in each) for each in messages]
    table = pd.DataFrame({"message": messages, "spam": rng.random(600) < risks})
    page, handle = bench(table, "spam", model="empty card", text=["message"])
    click(page, "button", 'Add message has "free"')
    expect(page.locator("#card")).to_contain_text('message has "free"')
    type_into(page, "Add a word", "lunch")
    expect(page.locator("#card")).to_contain_text('message has "lunch"')
    click(page, "button", 'Drop message has "lunch"')
    expect(page.locator("#card")).not_to_contain_text("lunch")
    assert not handle.session.column('message has "lunch"').used

    handle.session.start("spam", learner="additive", kinds={"message": "text"})
    click(page, "button", 'Drop has "free"')
    assert 'has "free"' not in lines(handle, "message")
