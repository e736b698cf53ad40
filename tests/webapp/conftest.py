import shutil
from contextlib import ExitStack

import pytest

import clearwood as cw
from tests.reporting.conftest import _QUIET
from tests.webapp.browser import PATIENCE, settled

pytest.importorskip("shiny")


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    monkeypatch.setenv("CLEARWOOD_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium")):
        pytest.skip("there is no chromium on the PATH")
    api = pytest.importorskip("playwright.sync_api")
    api.expect.set_options(timeout=PATIENCE)
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium):
    """Opens an address in a new tab. A test fails if a page errs or asks another server."""
    context = chromium.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(PATIENCE)
    faults = []

    def visit(address):
        def note_request(request):
            if not request.url.startswith((address, "data:")):
                faults.append(request.url)

        page = context.new_page()
        page.on("request", note_request)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.goto(address)
        settled(page)
        return page

    yield visit
    context.close()
    assert faults == []


@pytest.fixture
def bench(visit, caplog):
    """Takes the arguments of ``workbench``, and gives a page on it and the handle."""
    with ExitStack() as running:

        def bench(*arguments, **options):
            handle = running.enter_context(cw.workbench(*arguments, browser=False, **options))
            _ = handle.session  # waits for the first model
            return visit(handle.address), handle

        yield bench
    assert [r.getMessage() for r in caplog.get_records("call") if r.levelname == "ERROR"] == []
