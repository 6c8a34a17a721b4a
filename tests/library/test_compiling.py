"""How a new process comes by the loops' machine code. Only the quickest loop is ever compiled."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import foretype
from foretype.engine.calls import LOOPS
from foretype.engine.native import shelf
from tests.support.processes import wait_until

LOAD = (
    "import logging; logging.basicConfig(level='INFO');"
    "from foretype.engine.calls import *; compile_loops(); print(type(loops.match).__name__)"
)
QUICKEST = "write_weights"


def has_to_compile(prelude="", **variables):
    command, environment = (sys.executable, "-c", prelude + LOAD), os.environ | variables
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert done.stdout == "builtin_function_or_method\n"
    return "Compiling" in done.stderr


@pytest.fixture
def kept(tmp_path, monkeypatch):
    """The file of the quickest loop, in a folder that has them all."""
    codes = {name: shelf.read(name) for name in LOOPS}
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kept"))
    for name, code in codes.items():
        shelf.keep(name, code)
    return next(tmp_path.glob(f"kept/{QUICKEST}-*"))


def test_damaged_code_is_made_again_once(kept):
    kept.write_bytes(kept.read_bytes()[:-1] + b"?")
    assert [has_to_compile(), has_to_compile()] == [True, False]


def test_code_that_cannot_be_kept_is_used_all_the_same(kept):
    kept.unlink()
    kept.mkdir()
    assert has_to_compile()


def test_a_host_that_is_no_python_compiles_by_itself(kept):
    kept.unlink()
    assert has_to_compile(f"import sys; sys.executable = {shutil.which('false')!r};")
    assert kept.exists()


def test_a_change_to_any_loop_outdates_the_code(tmp_path):
    copy = shutil.copytree(Path(foretype.__file__).parent, tmp_path / "foretype")
    is_kept = "from foretype.engine.native import shelf; print(shelf.read('match') is not None)"
    command = sys.executable, "-c", is_kept
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "True\n"
    with (copy / "engine" / "utf8.py").open("a") as source:
        source.write("\n")
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "False\n"


def test_numba_can_be_turned_off():
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    assert subprocess.check_output((sys.executable, "-c", LOAD), env=environment) == b"function\n"


def test_a_node_that_is_stopped_while_it_compiles_leaves_nothing_behind(tmp_path):
    serve = Path(sys.executable).with_name("foretype"), "serve", "--store", tmp_path, "--port", "0"
    with psutil.Popen(serve, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}) as node:
        [compiler] = wait_until(node.children)
        wait_until(lambda: compiler.cpu_times().user)
        node.terminate()
        assert node.wait(20) == 0
    assert not compiler.is_running()
