"""Whole jobs in a real browser."""

import signal
import subprocess
import sys
import threading

import pytest

import clearwood as cw
from clearwood.parallel import checkpoint, progress
from tests.reporting.browser import FITS, MARKUP
from tests.webapp.browser import loans, running, settled

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()
    settled(page)


def upload(page, box, name, content):
    page.locator(box).set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})
    settled(page)


def choose(page, box, value):
    page.locator(box).select_option(value)
    settled(page)


def download(page, key, folder):
    with page.expect_download() as coming:
        page.locator(f"#get-{key}").click()
    coming.value.save_as(path := folder / coming.value.suggested_filename)
    settled(page)
    return path


def edit(page, name, **arguments):
    """As the views' own scripts send an action."""
    return page.evaluate("([name, given]) => workbench.send(name, given)", [name, arguments])


def test_from_an_upload_to_a_script_that_rebuilds_the_model(bench, tmp_path):
    page, handle = bench()
    upload(page, "#table-file", "broken.parquet", b"PAR1 and no more")
    expect(page.locator("#middle")).to_contain_text("broken.parquet could not be read")

    upload(page, "#table-file", "ragged.csv", b"a,b\n1,2,3,4\n5\n")
    expect(page.locator("#middle .warning")).to_contain_text("“Delimiter”")

    frame = loans().assign(branch=lambda f: f.index % 4, customer=lambda f: f.index // 3)
    upload(page, "#table-file", "../../loans.csv", frame.to_csv(index=False, sep=";").encode())
    expect(page.locator("#middle")).to_contain_text("1,500 rows and 6 columns")
    assert handle.session.path.is_relative_to(tmp_path / "home")
    choose(page, "#choose-target", "bad")
    choose(page, "#choose-event", "yes")
    page.get_by_label("Kind of branch").select_option("nominal")
    settled(page)
    page.locator("#roles-summary").click()
    choose(page, "#choose-groups", "customer")
    press(page, "Empty", "radio")
    press(page, "Start")
    setup = handle.session.setup
    assert (setup.event, setup.groups, setup.kinds) == ("yes", "customer", {"branch": "nominal"})
    expect(page.locator("#score-own")).to_contain_text("0.500")
    expect(page.locator(".standing")).to_contain_text(["behind, beyond chance"] * 2)  # in words

    press(page, "Versions", "tab")
    page.get_by_label("Name for the current model").fill("nothing")
    page.keyboard.press("Enter")
    expect(page.locator("#version-name")).to_be_focused()
    settled(page)
    expect(page.locator("#version-name")).to_have_value("")
    press(page, "Tree", "tab")
    assert split_root(page)["ok"]
    page.keyboard.press("Control+z")
    expect(page.locator("#score-own .value")).to_contain_text("0.500")
    page.keyboard.press("Control+Shift+z")
    expect(page.locator("#score-own")).to_contain_text("Before the last edit: 0.500")
    press(page, "Versions", "tab")
    expect(page.locator("#comparison")).to_contain_text("beyond chance")

    press(page, "Open…")
    press(page, "Keep it locked")
    expect(page.locator("#score-test")).to_contain_text("Never opened")
    press(page, "Open…")
    press(page, "Open the test set")
    expect(page.locator("#score-test")).to_contain_text("Opened once")
    expect(page.locator("#score-test")).to_contain_text(f"{handle.session.last_final().value:.3f}")

    press(page, "Download", "tab")
    page.get_by_label("SQL dialect").select_option("sql:sqlite")
    assert "income" in download(page, "sql", tmp_path).read_text()
    assert "opened once" in download(page, "report", tmp_path).read_text()
    saved, script = download(page, "model", tmp_path), download(page, "script", tmp_path)
    (tmp_path / "copy.csv").write_text(frame.to_csv(index=False, sep=";"))
    subprocess.run([sys.executable, script, "copy.csv", "again.model"], cwd=tmp_path, check=True)
    assert (tmp_path / "again.model").read_bytes() == saved.read_bytes()
    assert len(cw.load(saved).edits) == 1

    press(page, "Data", "tab")
    press(page, "A saved model", "radio")
    upload(page, "#model-file", "notes.txt", b"no model")
    expect(page.locator("#message .refused")).to_contain_text("notes.txt")
    upload(page, "#model-file", saved.name, saved.read_bytes())
    press(page, "Start")
    assert handle.session.setup.origin == "saved"


def split_root(page):
    return edit(page, "split", node=0, column="income", text="30000")


def test_a_reload_a_second_tab_and_a_restart_find_the_work(visit, tmp_path):
    """The first server is a plain script's, which must outlast the script's last line."""
    script = tmp_path / "script.py"
    script.write_text("import clearwood\nclearwood.workbench(browser=False)\n")
    with running(str(script)) as (process, address):
        first = visit(address)
        upload(first, "#table-file", "loans.csv", loans().to_csv(index=False).encode())
        choose(first, "#choose-target", "bad")
        press(first, "Empty", "radio")
        press(first, "Start")
        assert first.locator("#message").inner_text().startswith("Started")
        second = visit(address)
        press(second, "Versions", "tab")
        second.get_by_label("Name for the current model").fill("half typed")
        assert split_root(first)["ok"]
        expect(second.locator("#side")).to_contain_text("30")
        expect(second.locator("#version-name")).to_have_value("half typed")
        expect(second.locator("#version-name")).to_be_focused()
        press(second, "Keep this version")
        expect(first.locator("#message")).to_be_empty()  # what it said is no longer the last
        shown = second.locator("main").inner_text()
        second.reload()
        settled(second)
        assert second.locator("main").inner_text() == shown
        process.send_signal(signal.SIGKILL)
        expect(first.get_by_role("alertdialog")).to_contain_text("connection to the workbench")
    with running("-m", "clearwood", "workbench", "--no-browser") as (_, address):
        page = visit(address)
        press(page, "Versions", "tab")
        assert page.locator("main").inner_text() == shown
        press(page, "Undo")
        expect(page.locator("#score-own .value")).to_contain_text("0.500")


def test_markup_stays_text_in_every_view_and_nothing_sticks_out(bench, tmp_path):
    frame = loans().rename(columns={"income": f"income{MARKUP}", "bad": f"bad{MARKUP}"})
    frame = frame.replace({"holiday": f"holiday{MARKUP}", "yes": f"yes{MARKUP}"})
    frame.to_csv(path := tmp_path / "<u>'&\".csv", index=False)
    written = path.read_bytes()
    page, handle = bench(path, f"bad{MARKUP}")
    for learner in ("tree", "card"):
        handle.session.start(f"bad{MARKUP}", learner=learner)
        handle.session.keep(f"{learner}{MARKUP}")
        press(page, "Versions", "tab")
        expect(page.locator("#middle")).to_contain_text(f"{learner}{MARKUP}")
        for tab in page.locator("#header [role=tab]").all():
            tab.click()
            settled(page)
            assert page.locator("u").count() == 0
            assert page.evaluate(FITS)
    assert download(page, "model", tmp_path).parent == tmp_path
    assert path.read_bytes() == written


def test_long_work_shows_progress_and_can_be_cancelled(bench, monkeypatch):
    page, handle = bench(loans(), "bad", model="empty tree")
    model = handle.model

    def endless(*_, **__):
        with progress("Growing trees", 10) as advance:
            advance(3)
            while not threading.Event().wait(0.01):
                checkpoint()

    monkeypatch.setattr("clearwood.session.study.Study.first_model", endless)
    press(page, "Data", "tab")
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.locator("#progress")).to_contain_text("Growing trees")
    page.get_by_role("tab", name="Versions").click()  # the page still answers
    expect(page.locator("#side")).to_contain_text("History")
    press(page, "Cancel")
    expect(page.locator("#message")).to_have_text("Cancelled. Nothing was changed.")
    assert handle.model is model
