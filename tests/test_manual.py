"""The manual's examples run, its links lead somewhere, and its reference is whole."""

import re
import runpy
import shlex
import shutil
import sqlite3
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clearwood as cw

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The tutorial has a test of its own, and clusters need one: see tests/distributed.
PLAIN_PAGES = [page for page in PAGES if page.stem not in ("tutorial", "clusters")]

pytestmark = pytest.mark.filterwarnings("ignore::clearwood.ClearwoodWarning")


@pytest.fixture
def run_page(cli, tmp_path, monkeypatch):
    """Runs a page's Python and its ``clearwood`` commands in order, beside a copy of examples/."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def run(page):
        names, commands = {}, []
        for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S):
            if language == "python":
                exec(code, names)
            elif language in ("sh", "console"):
                for line in re.findall(r"^(?:\$ )?clearwood (.*)", code.replace("\\\n", ""), re.M):
                    commands.append(cli(*shlex.split(line, comments=True)))
        return names, commands

    return run


@pytest.mark.parametrize(
    "page",
    [page for page in PLAIN_PAGES if re.search("```(python|sh|console)", page.read_text())],
    ids=lambda page: page.stem,
)
def test_examples_run(run_page, page):
    names, commands = run_page(page)
    assert names or commands or page.stem == "benchmarks"


def test_the_tutorial_does_the_whole_job(run_page, public_data, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", str(public_data / "raw" / "credit-g.arff")])
    runpy.run_path("examples/make_credit.py")
    names, commands = run_page(ROOT / "docs" / "tutorial.md")
    assert len(commands) == 6
    assert "Left out 'id'" in commands[0].stderr
    assert "'holiday'" in commands[4].stderr
    assert cw.load("tree.model").size <= 12

    database, scores = sqlite3.connect(":memory:"), pd.read_csv("scores.csv")
    pd.read_csv("applicants.csv").to_sql("applicants", database)
    for query in Path("scores.sql").read_text(), names["sql"]:
        answer = pd.read_sql(query, database)
        assert list(answer["prediction"]) == list(scores["prediction"]) == list(names["decisions"])
        np.testing.assert_allclose(answer["probability_bad"], scores["probability_bad"])
    database.close()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files_and_every_page_is_listed(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert page.stem == "README" or f"docs/{page.name}" in PAGES[0].read_text()


@pytest.mark.parametrize("name", cw.__all__)
def test_the_reference_has_every_public_name_and_setting(name):
    text, public = (ROOT / "docs" / "reference.md").read_text(), getattr(cw, name)
    assert f"`{name}" in text
    if name.endswith("Classifier"):
        assert [key for key in public().get_params(deep=False) if f"`{key}" not in text] == []
