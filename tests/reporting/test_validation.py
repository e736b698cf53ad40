"""A validation as a page, as a workbook and as a picture."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import clearwood as cw
from clearwood.documents import Grid, grid_text
from clearwood.models.text import name_text
from tests.reporting.browser import LOADED, MARKUP, assert_readable_on_a_phone
from tests.tables import mixed_table

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def card():
    X, y = mixed_table(1500)
    fitted = cw.ScorecardClassifier(positive="b", monotone={"amount": "rising"}).fit(X, y)
    return fitted.model_.edited("Moved the cut-off.")


@pytest.fixture(scope="module")
def new():
    X, y = mixed_table(1500, seed=1)
    region = np.resize(["=north", MARKUP], 1500)
    return X.assign(amount=X["amount"] + 1.5, region=region), y


@pytest.fixture(scope="module")
def validation(card, new):
    other = cw.NaiveBayesClassifier().fit(*mixed_table(300))
    return cw.validate(card, *new, by="region", time="day", against=other)


def on_the_page(cell):
    """It has room for an interval, where the terminal prints a margin."""
    return cell if isinstance(cell, str) else cell.text + cell.interval


def section_ids(page):
    return page.locator("section").evaluate_all("found => found.map(each => each.id)")


def test_the_page_has_the_verdict_every_table_and_what_people_decided(opened, validation):
    page = opened(validation, notes=["Read as UTF-8."], command="clearwood validate")
    assert " ".join(section_ids(page)) == (
        "verdict checks performance contributions stability parts impact against model "
        "constraints data settings"
    )
    assert " ".join(page.locator(".verdict.failed > p").all_text_contents()) == validation.verdict
    shown = page.locator("tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    blocks = [block for section in validation.document().sections for block in section.blocks]
    grids = [block for block in blocks if isinstance(block, Grid)]
    assert len(grids) == 10
    for grid in grids:
        assert grid_text(grid) in str(validation)
        assert all(list(map(on_the_page, row)) in shown for row in grid.rows)
    decided = page.locator("#constraints").inner_text()
    assert "never falls as amount grows" in decided
    assert "Moved the cut-off." in decided
    assert page.locator("u").count() == 0
    assert page.evaluate(LOADED)


def test_it_can_be_read_on_a_phone_and_on_paper(opened, validation):
    page = opened(validation)
    assert_readable_on_a_phone(page)
    points = page.locator("#model th", has_text="Points").bounding_box()
    assert points["x"] + points["width"] < 380
    page.set_viewport_size({"width": 688, "height": 1000})  # A4, less its margins
    page.emulate_media(media="print")
    try:
        script = "all => all.every(each => each.getBoundingClientRect().right <= innerWidth + 1)"
        assert page.locator("table, img").evaluate_all(script)
        assert page.pdf(format="A4").startswith(b"%PDF")
    finally:
        page.emulate_media(media="null")


def test_the_workbook_has_the_same_tables(tmp_path, validation):
    cw.report(validation, tmp_path / "review.xlsx")
    sheets = pd.read_excel(tmp_path / "review.xlsx", None, engine="calamine")
    assert {"Checks", "Metrics", "By period", "Scorecard", "Constraints and edits"} < set(sheets)
    assert sheets["By group"]["region"].tolist() == list(map(name_text, validation.groups.index))
    np.testing.assert_allclose(sheets["Bands of risk"]["Observed"], validation.bands["observed"])
    np.testing.assert_allclose(sheets["Stability"]["Index"], validation.stability["psi"])


@pytest.mark.parametrize("labels", ["none", "one class", "few"])
@pytest.mark.parametrize("has_profile", [True, False])
@pytest.mark.filterwarnings("ignore::clearwood.ClearwoodWarning")
def test_what_cannot_be_judged_is_left_out(tmp_path, card, new, labels, has_profile):
    X, y = new
    X, y = {"none": (X, None), "one class": (X[y == "a"], y[y == "a"]), "few": (X[:5], y[:5])}[
        labels
    ]
    validation = cw.validate(card if has_profile else replace(card, profile=None), X, y)
    cw.report(validation, tmp_path / "review.html")
    html = (tmp_path / "review.html").read_text(encoding="utf-8")
    assert ('id="performance"' in html) == (labels != "none")
    assert ('id="stability"' in html) == has_profile
    assert "not checked" in html
    assert "Score stability" in validation._repr_html_()


def test_the_bars_are_the_indexes_and_the_shares(validation):
    ax = cw.plot_stability(validation, max_columns=2)
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names[:2] == ["(score)", "amount"]
    assert [bar.get_width() for bar in ax.patches[1:]] == list(
        validation.stability["psi"][names[1:]]
    )
    assert ax.texts[0].get_text() == "unknown"  # an edited model keeps no profile of its scores
    bars = cw.plot_stability(validation, column="amount").containers
    np.testing.assert_allclose([b.datavalues for b in bars], validation.distributions["amount"].T)


def test_mistakes_are_named(validation):
    with pytest.raises(cw.ClearwoodError, match="Did you mean 'amount'"):
        cw.plot_stability(validation, column="amont")
    with pytest.raises(cw.ClearwoodError, match="reference="):
        cw.plot_stability(replace(validation, stability=None))
    with pytest.raises(cw.ClearwoodError, match=r"clearwood\.validate"):
        cw.plot_stability(validation.model)
