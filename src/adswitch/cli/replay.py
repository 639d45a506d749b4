"""`adswitch replay`"""

from pathlib import Path
from typing import Any

import click

from adswitch.cli.columns import check_outputs, column_options, output_path, print_answer
from adswitch.cli.output import json_option, note, progress_bar
lazy from adswitch.analysis.replay import replay
lazy from adswitch.reports import replay_text as text
lazy from adswitch.reports.replay import write_report


@click.command()
@click.argument("files", nargs=-1, required=True)
@column_options
@click.option(
    "--policy",
    "policies",
    multiple=True,
    default=["tracker"],
    metavar="SPEC",
    help="Repeat to compare several.",
)
@click.option("--seed", type=int, default=0, help="For the policies' and the replay's random choices.")
@click.option("--report", type=output_path, metavar="FILE.html", help="Write a report.")
@json_option
def command(
    files: tuple[str, ...],
    policies: tuple[str, ...],
    seed: int,
    report: Path | None,
    as_json: bool,
    **columns: Any,
) -> None:
    """Estimate what a policy would have earned on logged traffic.

    FILES need a row per decision, with the probability that the arm shown had of being chosen.
    """
    check_outputs(files, [report])
    with progress_bar("Replaying") as progress:
        result = replay(files, policies, seed=seed, progress=progress, **columns)
    for line in result.provenance.notes():
        note(line)
    if report:
        write_report(result, report)
        note(f"Wrote {report}.")
    print_answer(text, result, as_json)
