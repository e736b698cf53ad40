"""Nothing is lost: undoing, versions, restarts, threads, processes and cancelling."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import clearwood as cw
from clearwood.session import Cancelled, Job, Stale, study, work

pytestmark = pytest.mark.usefixtures("quick_rivals")


@pytest.fixture
def session(path, opened):
    session = opened(path)
    session.start("status", empty=True)
    session.split_node(0, "income", "20000")
    return session


def test_a_restart_finds_everything(session, path, opened):
    content = path.read_bytes()
    session.keep("stump")
    session.split_node(1, "debt", "0")
    session.split_node(2, "debt", "1")
    session.undo()
    again = opened(path)
    assert (again.status(), again.versions()) == (session.status(), session.versions())
    again.redo()
    assert again.model.size == session.model.size == 4
    again.restore("stump")
    assert again.model.size == 2
    again.undo()
    assert again.model.size == 4
    assert path.read_bytes() == content


def test_a_changed_table_starts_anew(session, loans, path, opened):
    loans.loc[7, "income"] += 1
    loans.to_csv(path, index=False)
    assert not opened(path).started


def test_starting_again_keeps_earlier_work(session):
    session.start("size", learner="card", empty=True)
    [version] = session.versions()
    assert (version.name, version.value) == ("Earlier work 1", None)
    with pytest.raises(cw.ClearwoodError, match="no rows can judge both"):
        session.compare(version.name)
    session.undo()
    assert (session.setup.target, session.model.size) == ("status", 2)


def test_versions_compare_and_forgetting_is_undone(session):
    session.keep("stump")
    before = session.scores().value
    session.prune(0)
    found = session.compare("stump")
    assert (found.first_value, found.second_value, found.beyond_chance) == (before, 0.5, True)
    assert found.only_second == ("Pruned the root to a leaf.",)
    with pytest.raises(cw.ClearwoodError, match="already"):
        session.keep("stump")
    session.forget("stump")
    assert not session.versions()
    session.undo()
    assert [version.name for version in session.versions()] == ["stump"]


def test_open_resumes_unless_asked_for_something_else(path, opened):
    assert opened(path).open() is None
    assert opened(path).open("status", empty=True)
    opened(path).start("status", learner="card", empty=True)
    assert opened(path).open("status", empty=True) is None
    assert opened(path).open("status", learner=None) is None
    assert opened(path).open("size", empty=True)


def test_threads_take_turns_and_lose_no_edit(session):
    with ThreadPoolExecutor(4) as pool:
        changes = list(pool.map(session.set_threshold, [0.1, 0.2, 0.3, 0.4]))
    assert sorted(session.model.edits[1:]) == sorted(each.sentences[0] for each in changes)


def test_each_step_keeps_its_score(session):
    split = session.scores()
    session.prune(0)
    assert (split.before, session.scores().before) == (0.5, split.value)
    assert [step.value for step in session.status().steps] == [0.5, split.value, 0.5]
    session.undo()
    assert session.scores().before == 0.5


def test_a_change_made_elsewhere_during_an_edit_is_not_overwritten(
    session, path, opened, monkeypatch
):
    other, edited = opened(path), study.Study.edited

    def overtaken(*arguments):
        monkeypatch.setattr(study.Study, "edited", edited)
        other.set_threshold(0.2)
        return edited(*arguments)

    monkeypatch.setattr(study.Study, "edited", overtaken)
    with pytest.raises(Stale):
        session.prune(0)
    assert (session.model.size, session.model.decision.threshold) == (2, 0.2)


@pytest.mark.slow
def test_a_process_that_dies_leaves_its_last_edit(session, path):
    code = (
        "import os, sys, clearwood as cw; cw.Session(sys.argv[1]).set_threshold(0.2); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", code, path], check=False).returncode == 9
    assert session.model.decision.threshold == 0.2


def test_a_full_disk_changes_nothing(session, monkeypatch):
    def full(*_):
        raise cw.ClearwoodError("No space left on device")

    before = session.status()
    monkeypatch.setattr(work, "save", full)
    with pytest.raises(cw.ClearwoodError, match="No space"):
        session.prune(0)
    assert session.status() == before


def test_a_cancelled_job_changes_nothing(session, monkeypatch):
    job, release, seen, edited = Job(), threading.Event(), [], study.Study.edited

    def slow(*arguments):
        seen.append(job.progress)
        job.cancel()
        release.wait()
        return edited(*arguments)

    before = session.status()
    monkeypatch.setattr(study.Study, "edited", slow)
    with pytest.raises(Cancelled), job:
        session.grow(1)
    release.set()
    assert (session.status(), seen[0].label, job.progress) == (before, "Editing", None)
    monkeypatch.setattr(study.Study, "edited", edited)
    with Job():
        assert session.prune(0).sentences


def test_an_edit_never_waits_for_the_black_box(path, opened, monkeypatch):
    from clearwood.session import rivals

    release, fitted = threading.Event(), rivals._fitted
    monkeypatch.setattr(rivals, "_fitted", lambda *given: release.wait() and fitted(*given))
    session = opened(path)
    session.start("status", empty=True)
    session.take(0, "income")
    assert session.pending
    assert [rival.value for rival in session.scores().rivals] == [None, None]
    release.set()
    session.wait()
    monkeypatch.setattr(rivals, "_fitted", None)  # after a restart, it is not fitted again
    (again := opened(path)).wait()
    assert again.scores() == session.scores()
    assert again.scores().rivals[1].value > 0.6


def test_uploads_are_kept_privately_under_a_safe_name(path, home, opened):
    kept = cw.Session.keep_upload(path, "../..\\q1: loans.csv")
    assert (kept.name, kept.is_relative_to(home)) == ("q1_ loans.csv", True)
    opened(kept).start("status", empty=True)
    assert cw.Session.last_upload() == kept
    if sys.platform != "win32":
        folders = [home, *(each for each in home.rglob("*") if each.is_dir())]
        assert {folder.stat().st_mode & 0o777 for folder in folders} == {0o700}
