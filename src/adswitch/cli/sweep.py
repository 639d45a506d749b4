"""`adswitch sweep`."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

import click

from adswitch.cli.output import json_option, note, print_json, print_table, progress_bar
from adswitch.cli.running import chosen_executor, output_file, running_options
lazy from adswitch.reports.tables import FORMATS, write_table
lazy from adswitch.simulation.sweeps import sweep

SETTING = ("policy", "scenario", "horizon", "delay", "batch")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@click.option("--output", type=output_file, help="Write one row per run to a .csv or .parquet file.")
@running_options
@json_option
def command(
    file: str, output: Path | None, workers: int | None, scheduler: str | None, as_json: bool
) -> None:
    """Simulate every combination of scenarios, policies and parameters in a TOML file."""
    if output and output.suffix.lower() not in FORMATS:
        raise ValueError(f"--output must end in {' or '.join(FORMATS)}, but is {output}")
    with chosen_executor(scheduler) as executor, progress_bar("Sweeping") as progress:
        table = sweep(file, workers, executor=executor, progress=progress)
    if output:
        write_table(table, output)
        note(f"Wrote {output}")
    regrets = defaultdict(list)
    for regret, *setting in zip(*(table[name].tolist() for name in ("regret", *SETTING)), strict=True):
        regrets[tuple(setting)].append(regret)
    rows = [(*setting, fmean(values)) for setting, values in regrets.items()]
    if as_json:
        print_json({"combinations": [dict(zip((*SETTING, "regret"), row, strict=True)) for row in rows]})
    else:
        cells = [(*map(str, row[:2]), *(f"{value:,.0f}" for value in row[2:])) for row in rows]
        print_table([name.capitalize() for name in (*SETTING, "regret")], cells)
