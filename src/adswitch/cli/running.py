"""What the commands that simulate share: where the runs go, and where the result goes."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
lazy from concurrent.futures import Executor

import click

from adswitch.extras import needs_extra


class _OutputFile(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        # Found now, this does not cost the user a finished simulation.
        if not Path(value).parent.is_dir():
            self.fail(f"the folder {Path(value).parent} does not exist", param, ctx)
        try:
            tempfile.TemporaryFile(dir=Path(value).parent).close()
        except OSError as error:
            if not Path(value).exists():
                self.fail(f"the folder {Path(value).parent} cannot be written: {error.strerror}", param, ctx)
        return super().convert(value, param, ctx)


output_file = _OutputFile(dir_okay=False, writable=True, path_type=Path)


def running_options[Command: Callable[..., Any]](command: Command) -> Command:
    workers = click.option("--workers", type=int, help="Threads. [default: one per core]")
    scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
    return workers(scheduler(command))


@contextmanager
def chosen_executor(scheduler: str | None) -> Iterator[Executor | None]:
    # As with `python -m`, a spec can name a module in the working folder; last, so that it shadows nothing.
    sys.path.append(str(Path.cwd()))
    if scheduler is None:
        yield None
        return
    with needs_extra("dask"):
        from distributed import Client
    with Client(scheduler, timeout=10) as client:
        yield client.get_executor(pure=False)
