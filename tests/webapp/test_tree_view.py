"""Whole jobs on a tree, in a browser."""

import numpy as np
import pandas as pd
import pytest

import clearwood as cw
from tests.webapp.browser import loans, settled
from tests.webapp.gestures import click, press, tab_to

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow


def ranked(page):
    names, gains = (page.locator(f".tests {part}").all_inner_texts() for part in ("b", ".gain"))
    return [(name, float(gain.split()[-1])) for name, gain in zip(names, gains, strict=True)]


def test_a_class_grows_the_textbooks_tree_by_keyboard(bench):
    """Han, Kamber and Pei, section 8.2.2, whose 0.246 and 0.151 are of rounded entropies."""
    page, handle = bench("examples/buys_computer.csv", "buys_computer", model="empty tree")
    expect(page.locator("#node-counts")).to_contain_text("entropy 0.940")
    tab_to(page, "multiway")
    press(page, "Space")
    gains = [("age", 0.247), ("student", 0.152), ("credit_rating", 0.048), ("income", 0.029)]
    assert ranked(page) == gains
    press(page, "Tab", "Enter")
    expect(page.get_by_role("button", name="In use: age")).to_be_focused()

    for keys, column in [(["ArrowRight"], "student"), (["ArrowDown"] * 2, "credit_rating")]:
        press(page, "Escape", *keys, "Enter")
        assert ranked(page)[0] == (column, 0.971)
        tab_to(page, "take-1")
        press(page, "Enter")

    table = pd.read_csv("examples/buys_computer.csv")
    assert handle.model.predict(table).tolist() == table["buys_computer"].tolist()
    expect(page.locator(".leaf")).to_have_count(5)


def test_an_analyst_tries_splits_grows_and_prunes(bench):
    name = "<i>purpose</i>"
    page, handle = bench(loans().rename(columns={"purpose": name}), "bad", model="empty tree")
    click(page, "button", "Your own test")
    page.get_by_label("Column").select_option(name)
    settled(page)
    page.get_by_label("Groups").fill("holiday | car, home, boat")
    click(page, "button", "Try it first")
    expect(page.locator("#message .refused")).to_contain_text("boat")
    page.get_by_label("Groups").fill("holiday | car, home, study")
    click(page, "button", "Try it first")
    expect(page.locator("#tried li")).to_have_count(2)
    assert handle.model.edits == ()
    click(page, "button", "Split")

    click(page, "treeitem", f"{name} = holiday")
    click(page, "button", "Rows")
    rows = page.locator("#node-rows tbody tr").all_inner_texts()
    assert len(rows) == 15
    assert all("holiday" in row for row in rows)
    click(page, "button", "Grow from here")
    assert page.locator(".leaf").count() > 2
    click(page, "button", "Prune")
    expect(page.locator(".leaf")).to_have_count(2)
    page.get_by_label("Predicts").select_option("yes")
    settled(page)
    case = [{"income": 9e4, "age": 70, name: "holiday"}]
    assert handle.model.predict(case).tolist() == ["yes"]


def test_a_tree_of_100_leaves_pans_zooms_and_stays_put(bench):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.random((2000, 2)), columns=["x", "y"]), rng.random(2000) < 0.5
    tree = cw.edit(cw.TreeClassifier().fit(X, y), X, y, split={0: ("x", [*np.arange(1, 10) / 10])})
    tree = cw.edit(tree, X, y, split=dict.fromkeys(range(1, 11), ("y", [*np.arange(1, 10) / 10])))
    page, _ = bench(X.assign(heads=y), "heads", model=tree)
    leaves, root = page.locator(".leaf"), page.locator("#node-0")
    expect(leaves).to_have_count(100)
    expect(root).to_be_in_viewport(ratio=0.99)
    click(page, "button", "Fit")
    expect(leaves.first).to_be_in_viewport()
    expect(leaves.last).to_be_in_viewport()

    root.focus()
    press(page, "End", *"+++++++")
    expect(leaves.last).to_be_in_viewport()
    expect(leaves.first).not_to_be_in_viewport()
    small = leaves.last.bounding_box()
    page.mouse.move(small["x"] + 5, small["y"] + 5)
    page.mouse.wheel(0, -100)
    page.wait_for_function(
        "width => document.activeElement.getBoundingClientRect().width > width", arg=small["width"]
    )
    before = leaves.last.bounding_box()
    page.mouse.move(700, 500)
    page.mouse.down()
    page.mouse.move(660, 350, steps=3)
    page.mouse.up()
    moved = before | {"x": before["x"] - 40, "y": before["y"] - 150}
    assert leaves.last.bounding_box() == pytest.approx(moved, abs=1)

    click(page, "button", "Split on x")
    expect(leaves).to_have_count(101)
    assert page.locator(".node[aria-selected=true]").bounding_box() == pytest.approx(moved, abs=2)
