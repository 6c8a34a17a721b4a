"""Finds the command that was asked for, and turns expected errors into one-line messages."""

import os
import pkgutil
from importlib import import_module
from typing import Any

import click

from foretype_cli import commands
lazy from foretype.errors import ForetypeError

# NumPy would start a spinning thread for each core, and nothing here does linear algebra.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


class Commands(click.Group):
    """Imports only the command that runs, so that a node never loads the builder's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has had enough
        except ForetypeError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(error.exit_code)
        except ModuleNotFoundError as error:
            raise click.ClickException(
                f"this command needs {error.name}, which is not installed. "
                "A node's image has none of the builder's libraries: use the full image"
            ) from None
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(cause) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="foretype")
def main() -> None:
    """Search autocomplete: build snapshots, serve them and look after them."""
