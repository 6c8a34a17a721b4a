"""Runs the Dockerfile's and the Compose file's own commands without a container engine.

Their paths move under one folder, and their addresses to 127.0.0.1. Nothing else is changed.
"""

import copy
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
LAST = "last"
"""The stage that is built when no target is named."""
SETTINGS = "environment", "directory", "user", "healthcheck", "entrypoint", "command"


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
    """Runs every stage. One is in place at a time, as their paths are the same."""

    def __init__(self, folder):
        self.folder = folder
        self._context = copy_sources(folder / "context")
        self._stages = {}
        """By name, each one's settings. Its files are in `stages/NAME`."""
        for stage in moved((ROOT / "Dockerfile").read_text(), folder).split("FROM ")[1:]:
            first, *lines = stage.splitlines()
            parent, _, name = first.partition(" AS ")
            self.use(parent)
            for line in lines:
                if line and not line.startswith("#"):
                    instruction, argument = line.split(" ", 1)
                    getattr(self, f"_{instruction.lower()}")(argument)
            self._keep(name or LAST)

    def use(self, stage):
        """Puts a stage's settings and files in place. A base image has none of either."""
        fresh = {"environment": {"PATH": SYSTEM_PATH}, "directory": self.folder}
        vars(self).update(copy.deepcopy(self._stages.get(stage, fresh)))
        shutil.rmtree(self.folder / "opt" / "foretype", ignore_errors=True)
        if stage in self._stages:
            _copy(self.folder / "stages" / stage, self.folder, os.link)

    def _keep(self, stage):
        self._stages[stage] = {name: vars(self)[name] for name in SETTINGS if name in vars(self)}
        (self.folder / "stages" / stage).mkdir(parents=True)
        for name in "opt", "var":
            if (self.folder / name).exists():
                (self.folder / name).rename(self.folder / "stages" / stage / name)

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
            if stage := re.search(r"--from=(\w+)", argument):
                files = self.folder / "stages" / stage[1]
                _copy(files / Path(source).relative_to(self.folder), Path(target), os.link)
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


def _copy(source, target, copy_file=shutil.copy2):
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, copy_function=copy_file, dirs_exist_ok=True)
    else:
        shutil.copy(source, target)
