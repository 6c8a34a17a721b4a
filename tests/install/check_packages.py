"""Installed outside the checkout, from a built wheel and from a git URL, everything runs."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.install.container import ROOT, copy_sources
from tests.support.processes import Server, free_port
from tests.support.programs import require


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy(source, tmp_path, monkeypatch):
    def run(*command):
        return subprocess.check_output(command, text=True)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # a demo that is killed leaves its folder
    uv = os.environ.get("UV") or require("uv")
    if source == "wheel":
        run(uv, "build", ROOT, "--out-dir", "dist")  # by way of the source distribution
        [package] = tmp_path.glob("dist/*.whl")
    else:
        repository = copy_sources(tmp_path / "repository")  # the checkout may have no history
        shutil.copy(ROOT / ".gitignore", repository)
        git = require("git"), "-C", repository, "-c", "user.name=test", "-c", "user.email=test"
        for step in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]:
            run(*git, *step)
        package = f"git+{repository.as_uri()}"
    run(uv, "venv", "--python", sys.executable, "venv")
    run(uv, "pip", "install", "--python", "venv/bin/python", package)

    foretype = "venv/bin/foretype"
    assert "balancer" in run(foretype, "--help")
    (tmp_path / "mine.csv").write_text("text,weight\nGreen tea,5\ngreen beans,9\n")
    run(foretype, "build", "--phrases", "mine.csv", "--store", "store")
    assert run(foretype, "suggest", "--store", "store", "gre") == "green beans\nGreen tea\n"
    library = "from foretype import Index; print(*Index.open('store').suggest('tea'))"
    assert run("venv/bin/python", "-c", library) == "Green tea\n"

    port = free_port()
    with Server(foretype, "demo", "--port", port, port=port, probe="/readyz") as demo:
        assert "Áo thun nam" in demo.suggest("ao th")
        assert {demo.get(path).status for path in ("/", "/foretype.js", "/openapi.json")} == {200}
