import json
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from clearwood.kernels import cache
from clearwood.workflow import compiling

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"


@pytest.mark.slow
def test_compile_fills_the_cache_and_says_where_it_is(cli):
    result = json.loads(cli("compile", "--json").stdout)
    assert list(Path(result["cache"]).glob("*.nbc"))
    assert result["seconds"] > 0
    assert f"cached in {result['cache']}." in cli("compile").stdout


def test_compile_fails_clearly_with_nowhere_to_write(cli, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(cache, "folders", lambda: [tmp_path / "file" / "cache"])
    monkeypatch.setattr(compiling, "writable_folder", cache.writable_folder.__wrapped__)
    result = cli("compile", exits=2)
    assert "Set NUMBA_CACHE_DIR" in result.stderr
    assert result.stdout == ""


SIGNATURES = """
import importlib, json, pkgutil
import clearwood, clearwood.kernels
from clearwood.workflow import compiling

def signatures():
    found = {}
    for module in pkgutil.iter_modules(clearwood.kernels.__path__):
        for each in vars(importlib.import_module(f"clearwood.kernels.{module.name}")).values():
            if type(getattr(each, "_cache", None)).__name__ == "KernelCache":
                found[f"{each.__module__.split('.')[-1]}.{each.__name__}"] = len(each.signatures)
    return found
"""


def run(program):
    command = [sys.executable, "-c", SIGNATURES + program]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.mark.slow
def test_every_kernel_but_a_clusters_is_compiled():
    found = run("for job in compiling._JOBS: job()\nprint(json.dumps(signatures()))")
    assert {name for name, count in found.items() if not count} == {
        "histogram.add_nodes",
        "histogram.group_by_node",
        "pessimistic.pessimistic_errors",  # which only its own tests call from Python
        "routing.list_blended",
        "sampling.draw_uniforms",
        "sampling.poisson",
    }


@pytest.mark.slow
def test_two_processes_compile_all_that_a_first_fit_needs_and_nothing_twice():
    here, both, fitted = run(f"""
compiling._grower(); here = signatures()
compiling._around_the_grower(); compiling._card(); both = signatures()
clearwood.fit({str(PENGUINS)!r}, "sex")
print(json.dumps([here, both, signatures()]))
""")
    assert {name: count for name, count in here.items() if count} == {"grower.grow": 1}
    assert both == fitted
    assert run("compiling._around_the_grower(); print(signatures()['grower.grow'])") == 0


@pytest.fixture
def jobs(monkeypatch):
    """Three jobs that only say that they were done here, and the processes that were started."""
    done, started = [], []
    monkeypatch.setattr(compiling, "_JOBS", [partial(done.append, name) for name in "abc"])

    def other_runs(program):
        def start(command, **settings):
            started.append(popen([sys.executable, "-c", program], **settings))
            return started[-1]

        monkeypatch.setattr(subprocess, "Popen", start)

    popen = subprocess.Popen
    return SimpleNamespace(done=done, started=started, other_runs=other_runs)


def share():
    compiling._share(compiling._JOBS, 2, lambda done: None)


def test_the_jobs_of_a_process_that_fails_are_done_here(jobs):
    jobs.other_runs("import os; os.read(0, 9); raise SystemExit(1)")
    compiling._JOBS[0] = lambda: jobs.started[0].wait()  # so that it takes the other two
    share()
    assert jobs.done == ["b", "c"]


def test_an_interruption_ends_the_other_process(jobs):
    jobs.other_runs("import time; time.sleep(600)")
    compiling._JOBS[0] = partial(signal.raise_signal, signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        share()
    assert jobs.started[0].returncode is not None


@pytest.mark.parametrize("program", [{"frozen": True}, {"executable": "/usr/bin/uwsgi"}])
def test_a_program_that_embeds_python_is_not_started_again(jobs, monkeypatch, program):
    jobs.other_runs("")
    for name, value in program.items():
        monkeypatch.setattr(sys, name, value, raising=False)
    share()
    assert (jobs.done, jobs.started) == (["a", "b", "c"], [])


def test_one_thread_or_a_filled_cache_starts_no_process(jobs, monkeypatch):
    jobs.other_runs("")
    compiling._grower(), compiling._around_the_grower()
    compiling.compile_default_tree(2)
    monkeypatch.setattr(compiling, "lacks_code", lambda kernel: True)
    compiling.compile_default_tree(1)
    assert not jobs.started
