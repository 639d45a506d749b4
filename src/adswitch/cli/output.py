"""What every command prints: JSON, tables, notes and progress."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import click
lazy from rich import box
lazy from rich.console import Console
lazy from rich.progress import Progress
lazy from rich.table import Table
lazy from rich.text import Text

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def print_json(result: Mapping[str, object]) -> None:
    click.echo(json.dumps(result, indent=2, allow_nan=False))


def printable(text: str) -> str:
    """Spell out control characters, so that a name from a file cannot steer the terminal."""
    return "".join(sign if sign.isprintable() or sign == "\n" else repr(sign)[1:-1] for sign in text)


def say(text: str) -> None:
    """Print part of the result."""
    click.echo(printable(text))


def note(text: str) -> None:
    """Print something beside the result, on standard error."""
    click.echo(printable(text), err=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table whose first column names the rows and whose other columns hold figures."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for position, title in enumerate(header):
        table.add_column(Text(printable(title)), justify="right" if position else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    with (console := Console(width=None if sys.stdout.isatty() else 200)).capture() as printed:
        console.print(table)
    click.echo(printed.get(), nl=False)  # Unlike Rich, it can write any name in an ASCII locale.


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the finished share, from 0 to 1. Only a terminal gets a bar."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(label, total=1)
        yield lambda share: progress.update(task, completed=share)
