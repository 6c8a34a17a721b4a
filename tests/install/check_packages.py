"""Installed outside the checkout, everything runs: from a wheel, and from git with no compiler."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.install.container import ROOT, UV, copy_sources, install
from tests.support.processes import Node, Server, free_port
from tests.support.programs import require


def run(*command):
    return subprocess.check_output(command, text=True)


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # a demo that is killed leaves its folder


def test_a_wheel():
    run(UV, "build", ROOT, "--out-dir", "dist")  # by way of the source distribution
    [wheel] = Path("dist").glob("*.whl")
    install(wheel, "venv")
    assert_everything_runs(compiled=True)


def test_a_git_url_with_no_compiler_on_the_path(tmp_path):
    repository = copy_sources(tmp_path / "repository")  # the checkout may have no history
    shutil.copy(ROOT / ".gitignore", repository)
    git = require("git"), "-C", repository, "-c", "user.name=test", "-c", "user.email=test"
    for step in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]:
        run(*git, *step)
    Path("bin").mkdir()
    for program in "git", "git-upload-pack", "basename", "sed", "uname":  # all that git needs
        Path("bin", program).symlink_to(require(program))
    install(f"git+{repository.as_uri()}", "venv", PATH=str(tmp_path / "bin"))
    assert_everything_runs(compiled=True)


def test_a_compiler_that_does_not_work(tmp_path):
    install(copy_sources(tmp_path / "sources"), "venv", CC="false")
    assert_everything_runs(compiled=False)
    with Node("store", program="venv/bin/foretype") as node:
        command = "venv/bin/foretype", "status", "--node", f"127.0.0.1:{node.port}"
        status = subprocess.run(command, capture_output=True, text=True)
        assert (status.returncode, "runs uncompiled" in status.stderr) == (1, True)
        assert "uncompiled" in node.log


def assert_everything_runs(compiled):
    foretype = "venv/bin/foretype"
    assert "balancer" in run(foretype, "--help")
    Path("mine.csv").write_text("text,weight\nGreen tea,5\ngreen beans,9\n")
    run(foretype, "build", "--phrases", "mine.csv", "--store", "store")
    assert run(foretype, "suggest", "--store", "store", "gre") == "green beans\nGreen tea\n"
    library = "from foretype import Index; print(*Index.open('store').suggest('tea'))"
    assert run("venv/bin/python", "-c", library) == "Green tea\n"

    port = free_port()
    with Server(foretype, "demo", "--port", port, port=port, probe="/readyz") as demo:
        assert "Áo thun nam" in demo.suggest("ao th")
        assert f"foretype_compiled {compiled:.1f}" in demo.get("/metrics").body.decode()
        assert {demo.get(path).status for path in ("/", "/foretype.js", "/openapi.json")} == {200}
