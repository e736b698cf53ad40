"""A session's script rebuilds its model, byte for byte."""

import runpy
import subprocess
import sys
import warnings

import pytest

import clearwood as cw

pytestmark = pytest.mark.usefixtures("quick_rivals")
KINDS = {"size": ["small", "medium", "large"], "region": "nominal", "age": "numeric"}
EVERYTHING = {"kinds": KINDS, "weight": "weight", "groups": "client", "time": "opened", "seed": 3}


def edit(session):
    if session.kind == "tree":
        session.split_node(0, "home", "own, missing | rent")
        session.take(1, "income")
        session.split_node(2, "size", "small")
        session.grow(session.tree().nodes[-1].node)
        session.prune(1)
        session.decide(1, session.labels[0])
    else:
        session.set_groups("home", [["own", None], ["rent"]])
        session.set_cuts("income", [18000.0, 26000.0])
        if session.model.positive is not None:
            session.set_direction("income", "falling")
        if session.column("home").can_pin and session.model.positive is not None:
            session.pin(session.column("home").lines[0].number, 12)
        session.set_cuts("debt", "0")
        session.drop("debt")
    session.set_costs(3, 1)
    session.set_threshold(0.4)
    session.undo()
    session.set_tiers({"low": 0.2, "high": 1})


def rebuilt(session, tmp_path, *rows):
    (tmp_path / "build.py").write_bytes(session.download("script").data)
    module = runpy.run_path(tmp_path / "build.py")
    with warnings.catch_warnings(action="ignore", category=cw.ClearwoodWarning):
        cw.save(module["build"](*(rows or module["read"]())), tmp_path / "rebuilt.model")
    return (tmp_path / "rebuilt.model").read_bytes()


@pytest.mark.parametrize(
    "start",
    [
        {"target": "status", "empty": True, **EVERYTHING},
        {"target": "status", "learner": "card", "event": "bad", **EVERYTHING},
        {"target": "status", "learner": "card", "empty": True, "ignore": "age"},
        {"target": "status", "learner": "additive", "kinds": KINDS, "groups": "client"},
        {"target": "status", "learner": "auto", "event": "bad", **EVERYTHING},
        {"target": "region", "empty": True, "holdout": False},
        {"target": "region", "learner": "card"},
        {"target": "region", "learner": "additive", "event": 2},
    ],
    ids=str,
)
def test_the_script_rebuilds_the_model(path, opened, tmp_path, start):
    opened(path, missing="n/a").start(**start)
    edit(session := opened(path))
    assert rebuilt(session, tmp_path) == session.download("model").data


@pytest.mark.parametrize("learner", ["cart", "scorecard"])
def test_from_a_saved_model_and_a_frame(loans, opened, tmp_path, learner):
    fitted = cw.fit(loans, "status", learner=learner, weight="weight", ignore="row", estimate=False)
    cw.save(cw.edit(fitted, threshold=0.3), tmp_path / "first.model")
    session = opened(loans)
    session.start(model=tmp_path / "first.model")
    (tmp_path / "first.model").unlink()
    edit(session)
    X, y = loans.drop(columns="status"), loans["status"].tolist()
    assert rebuilt(session, tmp_path, X, y) == session.download("model").data


@pytest.mark.slow
def test_it_runs_as_a_program_whatever_the_names(loans, opened, tmp_path):
    name = 'a"""\n\'); import os #'
    loans.rename(columns={"income": name}).to_parquet(path := tmp_path / "it's.parquet")
    session = opened(path)
    session.start("status", empty=True)
    session.take(0, session.table.columns[1].name)
    session.split_node(1, "opened", "2024-01-01")
    (tmp_path / "build.py").write_text(session.script())
    subprocess.run([sys.executable, "build.py"], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "it_s-rebuilt.model").read_bytes() == session.download("model").data


@pytest.mark.slow
def test_every_format_is_given(path, opened):
    session = opened(path)
    session.start("status", empty=True)
    session.take(0, "income")
    files = {each.key: session.download(each.key) for each in session.formats()}
    assert files["sql:sqlite"].data.decode() == cw.export(session.model, "sql", dialect="sqlite")
    assert len({each.name for each in files.values()}) == len(files)
    report = files["report"].data.decode()
    for text in "360 to learn from", "has not been opened", "Split the root at income":
        assert text in report
