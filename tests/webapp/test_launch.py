"""Starting and stopping, from Python and from the command line."""

import asyncio
import signal
import socket
import subprocess
import sys
from urllib.error import URLError

import pytest

import clearwood as cw
from tests.webapp.browser import fetch, loans, running


def test_several_run_at_once_inside_an_event_loop():
    async def cell():
        return [cw.workbench(loans(100, seed), browser=False) for seed in (1, 2)]

    first, second = asyncio.run(cell())
    with second:
        assert first.address in first._repr_html_()
        assert "Clearwood" in fetch(first.address)
        first.stop()
        with pytest.raises(URLError):
            fetch(first.address)
        assert "Clearwood" in fetch(second.address)
        with pytest.raises(cw.ClearwoodError, match="no model yet"):
            _ = second.model
    assert callable(cw.workbench)


def test_the_options_of_fit_reach_the_session():
    frame = loans(400).assign(branch=lambda f: f.index // 10, code=lambda f: f.index % 3, w=2)
    order = ["study", "car", "home", "holiday"]
    options = {"groups": "branch", "weight": "w", "positive": "no", "ignore": "age,income"}
    options |= {"categorical": "code", "ordinal": {"purpose": order}, "model": "empty tree"}
    with cw.workbench(frame, "bad", browser=False, **options) as bench:
        setup, model = bench.session.setup, bench.model
    assert (setup.groups, setup.weight, setup.event, setup.origin) == ("branch", "w", "no", "empty")
    assert {c.name: c.kind.value for c in model.schema.columns} == {
        "purpose": "ordinal",
        "code": "nominal",
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "bda"}, "no column 'bda'"),
        ({"target": "bad", "groups": "ag"}, "Did you mean 'age'"),
        ({"target": "bad", "model": "absent.model"}, "absent.model"),
        ({"postive": "yes"}, "Did you mean 'positive'"),
        ({"port": 70_000}, "no port"),
    ],
)
def test_a_mistake_is_raised_before_anything_is_served(options, message, capsys):
    with pytest.raises(cw.ClearwoodError, match=message):
        cw.workbench(loans(100), browser=False, **options)
    assert capsys.readouterr().out == ""


def test_a_port_in_use_gets_a_plain_message():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(cw.ClearwoodError, match=f"Port {port} is in use"):
            cw.workbench(port=port, browser=False)


@pytest.mark.slow
def test_without_the_extra_the_command_says_how_to_install_it():
    absent = "sys.modules.update(dict.fromkeys(['shiny', 'htmltools', 'starlette', 'uvicorn']))"
    program = f"import sys; {absent}; from clearwood.cli.app import main; main()"
    ended = subprocess.run(
        [sys.executable, "-c", program, "workbench"], capture_output=True, text=True
    )
    assert (ended.returncode, ended.stdout) == (2, "")
    assert 'pip install "clearwood[workbench]"' in ended.stderr


@pytest.mark.slow
def test_the_command_stops_quietly_on_ctrl_c():
    with running("-m", "clearwood", "workbench", "--no-browser") as (process, address):
        assert "Clearwood" in fetch(address)
        process.send_signal(signal.SIGINT)
        rest, notes = process.communicate(timeout=120)
    assert (process.returncode, rest) == (130, "")
    assert "Traceback" not in notes
