import gc
import os
import warnings
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

from benchmarks.tables import DATA

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Searching all the libraries and tests for garbage, again and again, would slow every test."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """No test keeps work in the user's own data folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLEARWOOD_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[1] / "examples"


@pytest.fixture(scope="session")
def public_data():
    """The folder of public tables; see benchmarks/tables.py for their readers."""
    # Only a folder that nobody named may be absent: a misspelled or incomplete one must fail.
    if not DATA.exists() and "CLEARWOOD_DATA" not in os.environ:
        pytest.skip(f"no public tables in {DATA}: set CLEARWOOD_DATA to their folder")
    assert (DATA / "suite").is_dir(), f"{DATA} does not hold the public tables"
    return DATA


@pytest.fixture
def buys_computer(examples):
    frame = pd.read_csv(examples / "buys_computer.csv")
    return frame.iloc[:, :-1], frame.iloc[:, -1]


@pytest.fixture
def penguins(examples):
    frame = pd.read_csv(examples / "penguins.csv")
    return frame.drop(columns="species"), frame["species"]


@pytest.fixture(scope="session")
def cli():
    """Runs the command line in this process, and checks its exit code."""
    from clearwood.cli.app import app

    def run(*arguments, exits=0):
        with warnings.catch_warnings():
            result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result

    return run


@pytest.fixture
def short_is_long(monkeypatch):
    """So that the steps of a small fit take threads."""
    monkeypatch.setattr("clearwood.parallel.LONG", 100)
