"""The manual's examples and notebooks run, its links work, and its reference is whole."""

import ast
import inspect
import json
import re
import runpy
import shlex
import shutil
import sqlite3
from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import typer

import clearwood as cw
from clearwood.cli.app import app
from tests.release.snapshot import MODULES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = ROOT / "docs" / "reference.md"
# The tutorial has a test of its own, and clusters need one: see tests/distributed.
PLAIN_PAGES = [page for page in PAGES if page.stem not in ("tutorial", "clusters")]

pytestmark = pytest.mark.filterwarnings("ignore::clearwood.ClearwoodWarning")


@pytest.fixture
def beside_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    plt.close("all")


@pytest.fixture
def run_page(cli, beside_examples):
    """Runs a page's Python and its commands in order, and checks the output that it quotes."""

    def run(page):
        names, commands = {}, []
        for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S):
            if language == "python":
                exec(code, names)
            elif language in ("sh", "console"):
                code = code.replace("\\\n", "")
                for script in re.findall(r"^(?:\$ )?python (examples/\S+)", code, re.M):
                    runpy.run_path(script, run_name="__main__")
                for line in re.findall(r"^(?:\$ )?clearwood (.*)", code, re.M):
                    commands.append(cli(*shlex.split(line, comments=True)))
                if language == "console":
                    assert misquoted(code, commands[-1].output) == [], commands[-1].output
        return names, commands

    return run


def misquoted(session, output):
    """The lines that a page shows under its command, and that the command did not print."""
    printed = " ".join(output.split())
    quoted = [line for line in session.splitlines() if not line.startswith(("$ ", "..."))]
    return [line for line in quoted if " ".join(line.split()) not in printed]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PLAIN_PAGES if re.search("```(python|sh|console)", page.read_text())],
    ids=lambda page: page.stem,
)
def test_examples_run(run_page, page):
    names, commands = run_page(page)
    assert names or commands


@pytest.mark.slow
def test_the_tutorial_does_the_whole_job(run_page):
    _, commands = run_page(ROOT / "docs" / "tutorial.md")
    assert len(commands) <= 8
    assert re.search(
        "(best|not measurably worse) is scorecard", " ".join(commands[1].stdout.split())
    )

    database, scores = sqlite3.connect(":memory:"), pd.read_csv("scores.csv")
    pd.read_csv("applicants.csv").to_sql("applicants", database)
    answer = pd.read_sql(Path("scores.sql").read_text(), database)
    database.close()
    assert set(scores["prediction"]) == {"bad", "good"}
    for column in "id", "prediction", "reason_1", "reason_2", "reason_3":
        assert list(answer[column].fillna("")) == list(scores[column].fillna(""))
    np.testing.assert_allclose(answer["probability_bad"], scores["probability_bad"])


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("examples/*.ipynb")))
def test_notebooks_run_and_display_their_results(beside_examples, monkeypatch, name):
    monkeypatch.chdir("examples")
    monkeypatch.syspath_prepend(Path.cwd())
    cells = json.loads(Path(name).read_text())["cells"]
    names, displays = {}, []
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        assert cell["outputs"] == []
        code = ast.parse("".join(cell["source"]))
        shown = code.body.pop().value if isinstance(code.body[-1], ast.Expr) else ast.Constant(None)
        exec(compile(code, name, "exec"), names)
        value = eval(ast.unparse(shown), names)
        if hasattr(value, "_repr_html_"):
            displays.append(value._repr_html_())
    assert any(displays)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links_lead_to_files_and_headings_and_every_page_is_listed(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        assert not heading or heading in anchors(target)
    assert page.stem == "README" or f"{page.relative_to(ROOT)})" in PAGES[0].read_text()
    assert page.stem == "README" or page.name in (ROOT / "mkdocs.yml").read_text()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_reference_is_what_the_code_now_gives():
    generated = runpy.run_path(ROOT / "docs" / "generate.py")["reference"]()
    assert REFERENCE.read_text() == generated, "Run: python docs/generate.py"


@pytest.mark.parametrize("module", MODULES)
def test_the_reference_has_every_public_name_with_its_arguments_and_defaults(module):
    text, module = REFERENCE.read_text(), import_module(module)
    [shared] = re.findall(r"^Each also takes `(\(.*)", text, re.M)
    for name in module.__all__:
        public = getattr(module, name)
        if name not in cw.__all__ or module.__name__ == "clearwood.distributed":
            name = f"{module.__name__.removeprefix('clearwood.')}.{name}"
        [entry] = re.findall(rf"^- \*\*`{name}`\*\*(.*)<br>\w", text, re.M)
        if name.endswith("Classifier"):
            entry += shared
        elif isinstance(public, type):
            continue
        for p in inspect.signature(public).parameters.values():
            default = "" if p.default is p.empty else f"={p.default!r}".replace("'", '"')
            assert re.search(rf"\b{re.escape(p.name + default)}[,)]", entry)


def test_the_reference_has_every_command_and_flag_and_no_others():
    text, program = REFERENCE.read_text(), typer.main.get_command(app)
    commands = program.commands.values()
    options = [p for command in (program, *commands) for p in command.params]
    flags = {flag for p in options for flag in p.opts + p.secondary_opts if flag.startswith("--")}
    assert set(re.findall(r"--[a-z][a-z-]+", text)) == flags | {"--help"}
    assert [name for name in program.commands if f"### clearwood {name}\n" not in text] == []
