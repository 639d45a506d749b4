"""What the commands that read a log share: its options, its notes and the shape of the answer."""

from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import click

from adswitch.cli.output import note, print_json, print_table, progress_bar, say
lazy from adswitch.logs.log import Log
lazy from adswitch.logs.reader import read_log

output_path = click.Path(dir_okay=False, writable=True, path_type=Path)


def _conditions(
    context: click.Context, option: click.Parameter, texts: Sequence[str]
) -> dict[str, str] | None:
    if not all("=" in text for text in texts):
        raise click.BadParameter("give a column and a value, as in device=phone")
    return {name.strip(): value.strip() for name, _, value in (text.partition("=") for text in texts)} or None


_OPTIONS = (
    click.option("--time", metavar="COLUMN", help="The time; 'month,day' joins columns, 'none' ignores it."),
    click.option("--arm", metavar="COLUMN", help="What was shown."),
    click.option(
        "--reward", metavar="COLUMN", help="What it earned, at most 1 a trial; or an event that counts."
    ),
    click.option("--amount", metavar="COLUMN", help="In place of --reward: money, in any unit."),
    click.option("--trials", metavar="COLUMN", help="How often it was shown; 'none' for one trial a row."),
    click.option("--probability", metavar="COLUMN", help="The chance with which the arm was chosen."),
    click.option("--context", metavar="A,B", help="Columns that hold visitors' attributes."),
    click.option("--arms", metavar="A,B", help="Read these arms only."),
    click.option(
        "--where",
        metavar="COLUMN=VALUE",
        multiple=True,
        callback=_conditions,
        help="Read these rows only, such as those of one experiment.",
    ),
    click.option(
        "--cumulative/--no-cumulative",
        default=None,
        help="Whether the counts are running totals. [default: by how they grow]",
    ),
    click.option("--year", type=int, help="The year in which the log begins, if its dates have none."),
    click.option(
        "--period", help="Group rows by day, week, month, hour, 15min, … [default: by the log's span]"
    ),
    click.option(
        "--timezone", metavar="ZONE", help="Whose days to count, such as Europe/Berlin. [default: UTC]"
    ),
    click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="How to read 01/02/2024."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, which settles 1.234."),
    click.option("--encoding", help="The text encoding, such as cp1252. [default: guessed]"),
    click.option("--sheet", help="The sheet of a workbook."),
)


def column_options[Command: Callable[..., Any]](command: Command) -> Command:
    """Add the options. The command takes them as `**columns` and passes them to `read_log_and_tell`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def check_outputs(files: Sequence[str], outputs: Sequence[Path | None]) -> None:
    """Refuse, before any work, to write over a log or into a folder that is not there."""
    taken = {Path(file).resolve() for file in files}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise ValueError(f"{path} would be overwritten: it is also a log or another output")
        if not path.parent.is_dir():
            raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
        taken.add(path.resolve())


def read_log_and_tell(files: Sequence[str], **columns: Any) -> Log:
    """Read with a progress bar, then print how the log was read and which rows were set aside."""
    with progress_bar("Reading") as progress:
        log = read_log(files, progress=progress, **columns)
    for text in log.notes:
        note(text)
    return log


def print_answer(text: ModuleType, result: Any, as_json: bool) -> None:
    """Print a result as its `text` module words it: the answer, the table, then the caveats."""
    answer, caveats = text.answer(result), text.caveats(result)
    if as_json:
        print_json({"answer": " ".join(answer), "caveats": caveats} | result.as_json())
        return
    say("\n".join(answer))
    print_table(text.HEADER, text.rows(result))
    say("\n".join(caveats))
