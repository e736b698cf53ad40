"""Make ``images/workbench*.png`` from the tutorial's loans. It needs Playwright and Chromium."""

import os
import runpy
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

import clearwood as cw

DOCS = Path(__file__).resolve().parent

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder), sync_playwright() as playwright:
        os.environ["CLEARWOOD_HOME"] = folder
        runpy.run_path(str(DOCS.parent / "examples" / "make_credit.py"), run_name="__main__")
        with cw.workbench("credit.csv", "outcome", model="empty tree", browser=False) as bench:
            bench.session.grow(0, max_leaves=6)
            bench.session.set_costs(5, 1)
            bench.session.wait()
            expect.set_options(timeout=120_000)
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(
                viewport={"width": 1280, "height": 720}, device_scale_factor=1.5
            )
            page.goto(bench.address)
            expect(page.locator("html")).to_have_attribute("data-state", "ready")
            leaves = [node for node in bench.session.tree().nodes if node.leaf]
            node = max(leaves, key=lambda leaf: leaf.rows).node
            page.evaluate("node => workbench.select({node})", node)
            page.get_by_role("button", name="Split").first.click()
            expect(page.locator("#score-own")).to_contain_text("Before the last edit")
            page.screenshot(path=DOCS / "images" / "workbench.png")

            bench.session.start("outcome", learner="card")
            bench.session.wait()
            expect(page.locator("#side h2")).to_have_text("debt_percent")
            page.get_by_label("Type the cuts").fill("25, 35, 45, 60")
            page.keyboard.press("Enter")
            expect(page.locator("#score-own")).to_contain_text("Before the last edit")
            page.screenshot(path=DOCS / "images" / "workbench-card.png")
            browser.close()
