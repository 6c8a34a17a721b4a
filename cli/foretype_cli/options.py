"""Options, each with its FORETYPE_* environment variable."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def option(flag: str, *names: str, **settings: Any) -> Callable[[Command], Command]:
    """`click.option`, where `--cache-mb` can also be given as FORETYPE_CACHE_MB."""
    variable = "FORETYPE_" + flag.split("/")[0].lstrip("-").replace("-", "_").upper()
    settings.setdefault("show_default", True)
    return click.option(flag, *names, envvar=variable, show_envvar=True, **settings)


def combined(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Several options as one decorator. `--help` lists them in this order."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def shards_option(help: str, *, required: bool = False) -> Callable[[Command], Command]:
    file = click.Path(exists=True, dir_okay=False, path_type=Path)
    return option("--shards", type=file, required=required, help=help)


store_option = option(
    "--store", required=True, metavar="STORE", help="A folder, or s3://bucket/prefix."
)
