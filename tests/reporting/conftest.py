import shutil
import sys

import matplotlib
import pytest

import clearwood as cw
from tests.tables import mixed_table

matplotlib.use("Agg")

_QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(scope="session")
def loans():
    """A table with a costly class, a tree fitted for that, and its evaluation."""
    X, y = mixed_table(400, 2)
    y = y.map({"a": "good", "b": "bad"})
    tree = cw.TreeClassifier(max_leaf_nodes=12, min_samples_leaf=8, costs={"bad": 5})
    return X, y, tree.fit(X, y), cw.evaluate(tree, X, y, folds=5)


@pytest.fixture(scope="session")
def comparison(loans):
    learners = {"stump": cw.TreeClassifier(max_depth=1), "_bayes": cw.NaiveBayesClassifier()}
    return cw.compare(learners, *loans[:2], folds=5)


@pytest.fixture(scope="module")
def tab():
    """One for all of a file's tests, since each new tab starts a process."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_QUIET)
        yield browser.new_page(offline=True)
        browser.close()


@pytest.fixture
def opened(tab, tmp_path):
    """Writes a report and opens it. A test fails if its page errs or asks for anything."""
    path, faults = tmp_path / "report.html", []

    def note_error(error):
        faults.append(error)

    def note_request(request):
        if request.url != path.as_uri() and not request.url.startswith("data:"):
            faults.append(request.url)

    def open_report(subject, **options):
        cw.report(subject, path, **options)
        tab.set_viewport_size({"width": 1000, "height": 800})
        tab.goto(path.as_uri())
        return tab

    tab.on("pageerror", note_error)
    tab.on("request", note_request)
    yield open_report
    tab.remove_listener("pageerror", note_error)
    tab.remove_listener("request", note_request)
    assert not faults
