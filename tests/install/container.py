"""Runs the Dockerfile's and the Compose file's own commands without a container engine.

Their paths move under one folder, and their addresses to 127.0.0.1. Nothing else is changed.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from string import Template

ROOT = Path(__file__).parents[2]
UV = os.environ.get("UV") or shutil.which("uv")
SYSTEM_PATH = f"{Path(sys.executable).resolve().parent}:/usr/local/bin:/usr/bin:/usr/sbin:/bin"
# How this machine reaches its package index.
INHERITED = re.compile(r"HOME|PIP_.*|UV_(.*INDEX.*|CACHE_DIR|.*CERTS?|.*TLS)|SSL_.*|(?i:.*_proxy)")


def install(package, folder, **variables):
    """Installs a package in a new virtual environment."""
    subprocess.run([UV, "venv", "--python", sys.executable, folder], check=True)
    command = UV, "pip", "install", "--python", Path(folder, "bin", "python"), package
    subprocess.run(command, check=True, env=os.environ | variables)


def moved(text, folder):
    return re.sub(r"(?<![\w./])/(?=opt/|var/)", f"{folder}/", text)


def copy_sources(folder):
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            _copy(ROOT / line[1:], folder / line[1:])
    for compiled in [*folder.rglob("*.so")]:
        compiled.unlink()
    return folder


class Image:
    def __init__(self, folder):
        self.folder = folder
        self._context = copy_sources(folder / "context")
        for line in moved((ROOT / "Dockerfile").read_text(), folder).splitlines():
            if line and not line.startswith("#"):
                instruction, argument = line.split(" ", 1)
                getattr(self, f"_{instruction.lower()}")(argument)

    def _from(self, argument):
        self.environment = {"PATH": SYSTEM_PATH}
        self.directory = self.folder
        # A later stage has only what it copies.
        for name in "opt", "var":
            if (self.folder / name).exists():
                _copy(self.folder / name, self.folder / "earlier" / name)
                shutil.rmtree(self.folder / name)

    def _env(self, argument):
        for pair in shlex.split(Template(argument).substitute(self.environment)):
            name, _, self.environment[name] = pair.partition("=")

    _arg = _env

    def _workdir(self, argument):
        self.directory = Path(argument)
        self.directory.mkdir(parents=True, exist_ok=True)

    def _copy(self, argument):
        *sources, target = [word for word in argument.split() if not word.startswith("--")]
        for source in sources:
            if "--from" in argument:
                _copy(self.folder / "earlier" / Path(source).relative_to(self.folder), Path(target))
            else:
                _copy(self._context / source, self.directory / target / source)

    def _run(self, argument):
        inherited = {name: value for name, value in os.environ.items() if INHERITED.fullmatch(name)}
        environment = inherited | self.environment
        subprocess.run(argument, shell=True, check=True, cwd=self.directory, env=environment)

    def _user(self, argument):
        self.user = argument

    def _expose(self, argument):
        assert argument == self.environment["FORETYPE_PORT"]

    def _healthcheck(self, argument):
        self.healthcheck = json.loads(argument.partition(" CMD ")[2])

    def _entrypoint(self, argument):
        self.entrypoint = json.loads(argument)

    def _cmd(self, argument):
        self.command = json.loads(argument)


def _copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    else:
        shutil.copy(source, target)
