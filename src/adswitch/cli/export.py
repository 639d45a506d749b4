"""adswitch export"""

from contextlib import closing
from pathlib import Path

import click

from adswitch.cli.output import json_option, note, print_json, say
from adswitch.cli.serve import database_option
from adswitch.extras import needs_extra


@click.command()
@click.argument("experiment")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--totals", is_flag=True, help="One row per period and arm, also from before the retention.")
@database_option
@json_option
def command(experiment: str, file: Path, totals: bool, database: str, as_json: bool) -> None:
    """Write a served experiment's decisions to a CSV FILE for analyze and replay."""
    with needs_extra("server"):
        from adswitch.service.ledger import export
        from adswitch.service.ledger.database import Database
        from adswitch.service.ledger.ledger import Ledger

    if file.suffix.lower() != ".csv":  # A slip must not overwrite the database.
        raise ValueError(f"the export is CSV, so its name must end in .csv, unlike {file}")
    with closing(Database(database, create=False)) as opened:
        reading = Ledger(opened).read_whole(experiment)
        rows = -1  # The header is none.
        with file.open("w", encoding="utf-8", newline="") as output:
            for text in (export.totals_csv if totals else export.decisions_csv)(opened, reading):
                output.write(text)
                rows += text.count("\n")
    still_open = reading.snapshot.counters.next - reading.snapshot.counters.settled
    if as_json:
        print_json({"file": str(file), "rows": rows, "open_decisions": still_open})
    else:
        say(f"Wrote {rows:,} rows to {file}.")
    if still_open:
        note(f"{still_open:,} decisions are left out until their reward window closes.")
