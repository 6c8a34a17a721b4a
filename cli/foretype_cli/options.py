"""Options, each with its FORETYPE_* environment variable."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

type Command = Callable[..., Any]
type Decorator = Callable[[Command], Command]


def option(flag: str, *names: str, **settings: Any) -> Decorator:
    """`click.option`, where `--cache-mb` can also be given as FORETYPE_CACHE_MB."""
    variable = "FORETYPE_" + flag.split("/")[0].lstrip("-").replace("-", "_").upper()
    settings.setdefault("show_default", True)
    return click.option(flag, *names, envvar=variable, show_envvar=True, **settings)


def combined(*decorators: Decorator) -> Decorator:
    """Several options as one decorator. `--help` lists them in this order."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def shards_option(help: str, *, required: bool = False) -> Decorator:
    file = click.Path(exists=True, dir_okay=False, path_type=Path)
    return option("--shards", type=file, required=required, help=help)


store_option = option(
    "--store", required=True, metavar="STORE", help="A folder, or s3://bucket/prefix."
)
