"""adswitch backup"""

from pathlib import Path

import click

from adswitch.cli.output import json_option, print_json, say
from adswitch.cli.serve import database_option
from adswitch.extras import needs_extra


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@database_option
@json_option
def command(file: Path, database: str, as_json: bool) -> None:
    """Copy the service's database to a new FILE. The service can keep running."""
    with needs_extra("server"):
        from adswitch.service.ledger.backup import back_up

    count = back_up(database, file)
    if as_json:
        print_json({"file": str(file), "experiments": count})
    else:
        say(f"Wrote {file}. Experiments in it: {count}.")
