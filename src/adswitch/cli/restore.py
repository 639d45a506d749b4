"""adswitch restore"""

from pathlib import Path

import click

from adswitch.cli.output import json_option, print_json, say
from adswitch.cli.serve import database_option
from adswitch.extras import needs_extra


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@database_option
@json_option
def command(file: Path, database: str, as_json: bool) -> None:
    """Fill a new, empty database from a backup FILE."""
    with needs_extra("server"):
        from adswitch.service.ledger.backup import restore

    count = restore(file, database)
    if as_json:
        print_json({"experiments": count})
    else:
        say(f"Experiments restored: {count}.")
