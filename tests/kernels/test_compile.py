"""The cache, tried on a copy of the package that has two tiny kernels more."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import clearwood

HEAD = "from clearwood.kernels.compile import inlined, kernel\n"
ASK = "from clearwood.kernels.outer import outer; print(outer(), len(outer.stats.cache_hits))"


@pytest.fixture
def kernels(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(clearwood.__file__).parent, tmp_path / "clearwood", ignore=ignored)
    folder = tmp_path / "clearwood" / "kernels"
    (folder / "inner.py").write_text(f"{HEAD}@inlined\ndef inner(): return 1\n")
    imports = "from clearwood.kernels.inner import inner\n"
    (folder / "outer.py").write_text(f"{HEAD}{imports}@kernel\ndef outer(): return inner()\n")
    return folder


def ask(kernels, program=ASK, **variables):
    variables = (
        os.environ | {"PYTHONPATH": str(kernels.parents[1]), "NUMBA_CACHE_DIR": ""} | variables
    )
    command = [sys.executable, "-B", "-c", program]
    return subprocess.run(command, env=variables, capture_output=True, check=True, text=True).stdout


def test_an_edit_to_an_imported_kernel_file_is_seen(kernels):
    assert [ask(kernels), ask(kernels)] == ["1 0\n", "1 1\n"]
    (kernels / "inner.py").write_text(f"{HEAD}@inlined\ndef inner(): return 2\n")
    assert ask(kernels) == "2 0\n"


@pytest.mark.slow
def test_a_kernel_lacks_code_until_it_is_cached_and_again_once_it_is_edited(kernels):
    lacks = """from clearwood.kernels import compile, outer
print(compile.lacks_code(outer.outer), outer.outer(), compile.lacks_code(outer.outer))"""
    assert [ask(kernels, lacks), ask(kernels, lacks)] == ["True 1 False\n", "False 1 False\n"]
    (kernels / "inner.py").write_text(f"{HEAD}@inlined\ndef inner(): return 2\n")
    assert ask(kernels, lacks) == "True 2 False\n"


def test_kernels_run_with_no_folder_to_cache_in(kernels):
    blocked = kernels / "__pycache__"
    blocked.touch()  # a file in a folder's place stops even root
    assert ask(kernels, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == "1 0\n"


def test_a_cache_that_cannot_be_written_is_still_read(kernels, tmp_path):
    ask(kernels)
    elsewhere = tmp_path / "cache"  # comes first, as a user's own does beside a read-only install
    assert ask(kernels, NUMBA_CACHE_DIR=str(elsewhere)) == "1 1\n"
    assert not elsewhere.exists()


@pytest.mark.slow
def test_a_damaged_file_in_the_cache_is_replaced(kernels):
    ask(kernels)
    [saved] = (kernels / "__pycache__").glob("outer.*")
    saved.write_bytes(saved.read_bytes()[:100])
    assert [ask(kernels), ask(kernels)] == ["1 0\n", "1 1\n"]


@pytest.mark.parametrize(
    "change", ["numba.__version__ = '1.2.0'", "del numba.core.codegen.JITCodeLibrary"]
)
@pytest.mark.slow
def test_a_newer_numba_compiles_and_caches_by_its_public_means(kernels, change):
    program = f"import numba.core.codegen; {change}\n{ASK}"
    assert [ask(kernels, program), ask(kernels, program)] == ["1 0\n", "1 1\n"]
    assert list((kernels / "__pycache__").glob("outer.*.nbi"))  # Numba's own index


@pytest.mark.slow
def test_a_users_own_numba_code_is_unaffected(kernels):
    program = f"""{ASK}
import numba
from numba.experimental import jitclass

@jitclass([("count", numba.int64)])
class Counter:
    def __init__(self): self.count = 7

print(Counter().count, numba.njit(lambda n: sum([1] * n))(3), repr(numba.config.CACHE_DIR))
"""
    assert [ask(kernels, program), ask(kernels, program)] == ["1 0\n7 3 ''\n", "1 1\n7 3 ''\n"]
