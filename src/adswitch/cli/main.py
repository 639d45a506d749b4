"""The `adswitch` command. Each public module of this package that defines `command` is a subcommand."""

import atexit
import gc
import importlib
import logging
import pkgutil
from typing import Any

import click

import adswitch.cli
from adswitch.extras import MissingExtraError


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in pkgutil.iter_modules(adswitch.cli.__path__))
        return [name for name in names if self.get_command(ctx, name)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in {module.name for module in pkgutil.iter_modules(adswitch.cli.__path__)}:
            return None
        return getattr(importlib.import_module(f"adswitch.cli.{cmd_name}"), "command", None)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when the reader of a pipe has gone.
        except (ValueError, OSError, MissingExtraError) as error:
            raise BadInput(str(error)) from error
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="adswitch")
def main() -> None:
    """Bandits whose best arm changes: simulate them, analyse click logs, serve live traffic."""
    # Numba's many objects live to the end, and scanning them is a fifth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("adswitch").setLevel(logging.INFO)
