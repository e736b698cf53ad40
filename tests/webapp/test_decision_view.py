"""Whole jobs on the cut-off, costs, tiers and a typed case, in a browser."""

import pytest

from tests.webapp.browser import loans, settled
from tests.webapp.gestures import click, drag, press, tab_to

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow


def tiers(handle):
    return {tier.name: tier.up_to for tier in handle.session.decision().tiers}


def test_the_cutoff_and_tiers_are_dragged(bench):
    page, handle = bench(loans(), "bad", model="card")
    click(page, "tab", "Decision")
    width = page.locator("#cutoffs").bounding_box()["width"]
    before = handle.session.decision().now
    with drag(page, page.get_by_role("slider", name="Cut-off"), -0.3 * width):
        pass
    after = handle.session.decision().now
    assert after.accepted == pytest.approx(before.accepted - 0.3, abs=0.04)
    expect(page.locator("#accepted p")).to_have_text(f"{after.accepted:.1%}")
    expect(page.locator("#event-rate p")).to_have_text(f"{after.event_rate:.1%}")

    page.get_by_label("Accepting an event").fill("4")
    click(page, "button", "Decide by these costs")
    expect(page.get_by_label("Accept a risk under")).to_have_value("20")  # 1 / (1 + 4)

    click(page, "button", "Start with two")
    click(page, "button", "Add a tier")
    shares = [tier.share for tier in handle.session.decision().tiers]
    assert sorted(shares) == pytest.approx([0.25, 0.25, 0.5], abs=0.06)
    with drag(page, page.locator("#end-1"), -0.1 * width):
        pass
    assert handle.session.decision().tiers[0].share == pytest.approx(shares[0] - 0.1, abs=0.04)
    first, _, last = tiers(handle).items()
    page.locator("#remove-tier-2").click()
    settled(page)
    assert tiers(handle) == dict([first, last])


def test_a_decision_is_set_and_a_case_tried_by_keyboard(bench):
    page, handle = bench(loans(), "bad", model="card")
    click(page, "tab", "Decision")

    def type_into(target, text):
        tab_to(page, target)
        page.keyboard.type(text)
        press(page, "Enter")
        expect(page.locator(f"#{target}")).to_be_focused()

    type_into("threshold", "130")
    expect(page.locator("#message .refused")).to_contain_text("from 0% to 100%")
    press(page, "Control+a")
    page.keyboard.type("30")
    press(page, "Enter")
    assert handle.session.decision().threshold == 0.3
    accepted = handle.session.decision().now.accepted
    tab_to(page, "cutoff")
    press(page, "ArrowRight", "Enter")
    assert handle.session.decision().now.accepted > accepted

    tab_to(page, "propose")
    press(page, "Enter")
    expect(page.get_by_role("button", name="Add a tier")).to_be_focused()
    type_into("tier-name-1", "<approve>")
    type_into("tier-end-1", "8")
    assert tiers(handle)["<approve>"] == 0.08

    type_into("case-1", "plenty")
    expect(page.locator("#verdict")).to_contain_text("plenty")
    press(page, "Control+a")
    page.keyboard.type("12000")
    type_into("case-2", "21")
    case = [{"income": 12000, "age": 21, "purpose": page.get_by_label("purpose").input_value()}]
    risk, model = handle.model.predict_proba(case)[0, 1], handle.model
    shown = [f"{risk:.1%}", str(model.points(case)[0]), "yes", model.tier(case)[0]]
    expect(page.locator("#verdict dd")).to_have_text(shown)
    expect(page.locator("#verdict li").first).to_contain_text("income")
