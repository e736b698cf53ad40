"""The report as a reader meets it, in headless Chromium."""

import numpy as np
import pandas as pd
import pytest

import clearwood as cw
from clearwood.models.text import name_text
from tests.reporting.browser import FITS, LOADED, MARKUP, assert_readable_on_a_phone
from tests.tables import mixed_table

pytestmark = pytest.mark.slow

LEAVES = ".tree div.branch:not(.heading)"


def visible(page, selector):
    script = "found => found.filter(each => each.checkVisibility()).length"
    return page.locator(selector).evaluate_all(script)


def slider_figures(page, threshold):
    stops = page.evaluate(
        """() => JSON.parse(document.getElementById("sweeps").textContent)
            [window.flagged?.selectedIndex ?? 0].states.map(state => state.at(-1))"""
    )
    page.locator("#cut").fill(str(stops.index(f"{threshold:.1%}")))
    texts = page.locator("[data-state]").all_inner_texts()
    return [float(t.replace(",", "").rstrip("%").replace("undefined", "nan")) for t in texts]


def test_a_large_tree_folds_unfolds_and_prints_whole(opened):
    page = opened(cw.TreeClassifier(max_leaf_nodes=60).fit(*mixed_table(900, 3)))
    at_first = visible(page, LEAVES)
    assert 0 < at_first < 60

    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert visible(page, LEAVES) == 60
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert visible(page, LEAVES) == at_first

    page.get_by_role("button", name="Unfold all").click()
    assert visible(page, LEAVES) == 60
    fork = page.locator(".tree summary").nth(1)
    fork.click()
    assert visible(page, LEAVES) == 60 - int(fork.locator(".below").inner_text().split()[0])
    page.get_by_role("button", name="Fold all", exact=True).click()
    assert visible(page, ".tree .branch:not(.heading)") == 3


def test_each_leaf_stands_under_the_conditions_that_lead_to_it(opened, loans):
    tree = loans[2].model_
    paths = (
        opened(tree)
        .locator(LEAVES)
        .evaluate_all(
            """leaves => leaves.map(leaf => {
            const path = [leaf.children[0].textContent, leaf.children[1].textContent];
            for (let at = leaf.closest("details"); at; at = at.parentNode.closest("details"))
                path.unshift(at.querySelector("summary span").textContent);
            return path.slice(1);
        })"""
        )
    )
    expected, path = [], []
    for line in tree.describe().split("\n\n")[1].splitlines():
        condition, _, outcome = line.replace("|   ", "").partition(": ")
        path[line.count("|   ") :] = [condition]
        expected += [[*path, outcome.split()[0]]] if outcome else []
    assert paths == expected


def test_rules_sort_by_number_and_by_text(opened):
    model = cw.TreeRulesClassifier(simplify=False).fit(*mixed_table(300, 3, missing=0)).model_
    page = opened(model)
    rows = [rule.rows for rule in model.rules]
    assert sorted(rows) != sorted(rows, key=str)

    def order_after(heading):
        page.locator("#model").get_by_role("button", name=heading).click()
        return [int(n) - 1 for n in page.locator("#model td:first-child").all_inner_texts()]

    assert [rows[at] for at in order_after("Rows")] == sorted(rows)
    assert [rows[at] for at in order_after("Rows")] == sorted(rows, reverse=True)
    labels = [rule.label for rule in model.rules]
    assert [labels[at] for at in order_after("Then")] == sorted(labels)
    assert order_after("Rule") == list(range(model.size))


def test_the_slider_agrees_with_counting_the_predictions(opened, loans):
    *_, tree, evaluation = loans
    page = opened(tree, evaluation=evaluation)
    assert page.locator("#cut-text").inner_text() == "16.6667%"  # costs of 5 and 1 break even
    own = page.locator("[data-own]").all_inner_texts()
    assert float(own[-1]) == pytest.approx(evaluation.metrics["cost"], abs=5e-4)
    assert own[1] == f"{evaluation.metrics['recall']:.1%}"

    tested = evaluation.predictions
    bad, chances = tested["actual"] == "bad", tested["probability_bad"]
    assert (chances == 0.5).any() or (chances == 0.25).any()  # some rows lie on a stop
    for threshold in (0, 0.001, 0.25, 0.5, 0.731, 1):
        flagged = chances >= threshold
        cells = [(a & f).sum() for a in (bad, ~bad) for f in (flagged, ~flagged)]
        shares = [flagged.mean(), flagged[bad].mean(), bad[flagged].mean()]
        figures = slider_figures(page, threshold)
        assert figures[:4] == cells
        assert figures[4:7] == pytest.approx(100 * np.array(shares), abs=0.051)
        assert figures[7] == pytest.approx((5 * cells[1] + cells[2]) / len(bad), rel=5e-3)
    assert page.evaluate(LOADED)


def test_the_slider_serves_any_of_many_weighted_classes(opened):
    X, y = mixed_table(600, 19)
    weights = np.arange(600) % 3 + 1
    evaluation = cw.evaluate(cw.NaiveBayesClassifier(), X, y, folds=3, sample_weight=weights)
    page, tested = opened(evaluation), evaluation.predictions
    chances = tested.filter(like="probability_").rename(columns=lambda name: name[-1])
    for label in ("a", "s"):
        page.locator("#flagged").select_option(label=label)
        own, flagged = tested["actual"] == label, chances[label] >= 0.2
        cells = [weights[a & f].sum() for a in (own, ~own) for f in (flagged, ~flagged)]
        decided = chances.drop(columns=label).idxmax(axis=1).mask(flagged, label)
        wrong = np.average(decided != tested["actual"], weights=weights)
        figures = slider_figures(page, 0.2)
        assert figures[:4] == cells
        assert figures[7] == pytest.approx(100 * wrong, abs=0.051)
        assert set(page.locator("[data-label]").all_inner_texts()) == {label}


@pytest.mark.parametrize("learner", ["TreeClassifier", "RipperClassifier", "NaiveBayesClassifier"])
def test_users_text_stays_text_and_long_names_stay_on_the_page(opened, learner):
    X, y = mixed_table(200, 3)
    X["colour"] += MARKUP
    X.columns = [f"{name}{'_long' * 30}{MARKUP}" for name in X]
    y = (y + MARKUP).rename(f"target {MARKUP}")
    estimator = getattr(cw, learner)(class_weight={y[0]: 2}).fit(X, y)
    evaluation = cw.evaluate(estimator, X, y, folds=2) if learner == "TreeClassifier" else None
    told = {"notes": [MARKUP], "warnings": [MARKUP], "command": MARKUP}
    page = opened(estimator, evaluation=evaluation, **told)

    if evaluation:
        page.locator("#flagged").select_option(label=name_text(f"a{MARKUP}"))
        assert page.locator("[data-label]").first.inner_text() == name_text(f"a{MARKUP}")
    assert page.locator("u").count() == 0
    assert page.title() == f"Predicting {name_text(y.name)}"
    assert page.locator("pre").first.inner_text() == MARKUP
    others = page.locator(".warning").filter(has_not_text="There are too few")
    assert others.inner_text() == f"Warning. {MARKUP}"
    assert name_text(X.columns[0]) in page.locator("#model").text_content()
    assert page.evaluate(LOADED)
    for width in (1000, 400):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(FITS)


def test_a_comparison_is_ranked_and_sorts(opened, comparison):
    page = opened(comparison)
    names = page.locator("#ranking td:first-child")
    assert names.all_inner_texts() == list(comparison.evaluations)
    assert comparison.verdict in " ".join(page.locator("#verdict p").all_inner_texts())
    page.get_by_role("button", name="AUC").click()
    assert names.all_inner_texts() == list(comparison.table.sort_values("auc").index)
    assert page.pdf().startswith(b"%PDF")


def test_the_slider_starts_at_the_verdicts_counts_in_real_rows_and_the_same_order(opened):
    X = pd.DataFrame({"x": [0] * 40 + [1] * 20})  # half of the first forty, so scores tie at 0.5
    y = ["no", "yes"] * 20 + ["yes"] * 20
    evaluation = cw.evaluate(cw.TreeClassifier(), X, y, folds=5, repeats=3)
    page, cells = opened(evaluation), evaluation.confusion.to_numpy().ravel() / 3
    assert page.locator(".matrix th[scope=col]").all_inner_texts() == [
        "Predicted no",
        "Predicted yes",
    ]
    shown = [float(text) for text in page.locator(".matrix output").all_inner_texts()]
    assert shown == pytest.approx(cells, abs=0.05)
    assert [float(t.get_text()) for t in cw.plot_confusion(evaluation).texts] == shown
    assert page.locator("#cut-text").inner_text() == "50.1%"
    assert slider_figures(page, 0)[:4] == [0, 20, 0, 40]


def test_each_columns_missing_values_are_counted(opened, loans):
    X, *_, evaluation = loans
    cells = opened(evaluation).locator("#data td:nth-child(3)").all_inner_texts()
    assert [int(cell.split()[0]) for cell in cells] == X.isna().sum().tolist()


@pytest.mark.parametrize("learner", ["CompactTreeClassifier", "ScorecardClassifier"])
def test_it_can_be_read_on_a_phone(opened, loans, learner):
    estimator = getattr(cw, learner)().fit(*loans[:2])
    assert_readable_on_a_phone(
        opened(estimator, evaluation=cw.evaluate(estimator, *loans[:2], folds=2))
    )


def test_with_several_classes_the_slider_starts_with_the_counts_of_its_threshold(opened):
    evaluation = cw.evaluate(cw.NaiveBayesClassifier(), *mixed_table(300, 5), folds=2)
    page, tested = opened(evaluation), evaluation.predictions
    for choice in (None, "b"):
        if choice:
            page.locator("#flagged").select_option(label=choice)
        label = page.locator("[data-label]").first.inner_text()
        assert page.locator("#cut-text").inner_text() == "50.0%"
        flagged = (tested[f"probability_{label}"] >= 0.5).sum()
        assert flagged != (tested["prediction"] == label).sum()
        found, _, alarms, _ = map(int, page.locator(".matrix output").all_inner_texts())
        assert found + alarms == flagged
    page.get_by_role("button", name="best in hindsight").click()
    assert page.locator("[data-state]").last.inner_text() == (
        f"{evaluation.cost_curve('b').best_cost:.1%}"
    )


def test_with_scripts_off_no_control_moves(tab, tmp_path, loans):
    *_, tree, evaluation = loans
    cw.report(tree, tmp_path / "report.html", evaluation=evaluation)
    page = tab.context.browser.new_page(java_script_enabled=False, offline=True)
    page.goto((tmp_path / "report.html").as_uri())
    controls = page.locator("button, input, select").all()
    assert len(controls) > 3
    assert not any(each.is_visible() and each.is_enabled() for each in controls)
    assert "With scripts off" in page.locator("#threshold").inner_text()
    page.close()


def test_row_names_stay_in_view_on_a_phone(opened, comparison):
    page = opened(comparison)
    page.set_viewport_size({"width": 380, "height": 800})
    scroller = page.locator("#ranking .scrolls:has(table)")
    assert scroller.evaluate("it => (it.scrollLeft = 999, it.scrollLeft)") > 100
    assert scroller.locator("td").first.bounding_box()["x"] >= 0


def test_on_paper_every_line_of_a_card_names_its_column(opened, loans):
    card = cw.ScorecardClassifier().fit(*loans[:2]).model_
    page = opened(card)
    page.emulate_media(media="print")
    try:
        lines = page.locator(".grouped").first  # the odds ratios follow
        names = lines.locator("td:first-child").evaluate_all(
            "all => all.map(it => it.textContent || getComputedStyle(it, '::before').content)"
        )
    finally:
        page.emulate_media(media="null")
    assert [name.strip('"') for name in names[1:]] == card.card["column"].tolist()
