"""`adswitch analyze`"""

from pathlib import Path
from typing import Any

import click

from adswitch.cli.columns import check_outputs, column_options, output_path, print_answer, read_log_and_tell
from adswitch.cli.output import json_option, note
lazy from adswitch.analysis.analyze import analyze
lazy from adswitch.policies.storage import replace_file
lazy from adswitch.reports import analysis_text as text
lazy from adswitch.reports.analysis import write_report


@click.command()
@click.argument("files", nargs=-1, required=True)
@column_options
@click.option(
    "--error-rate",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.05,
    help="The chance of ever naming a wrong best arm or a false change.",
)
@click.option("--expect-split", metavar="50,50", help="Check the traffic against the split that was planned.")
@click.option("--report", type=output_path, metavar="FILE.html", help="Write a report.")
@click.option("--split", type=output_path, metavar="FILE.csv", help="Write the next period's traffic split.")
@click.option("--rates", type=output_path, metavar="FILE.csv", help="Write each arm's rate in each period.")
@json_option
def command(
    files: tuple[str, ...],
    error_rate: float,
    expect_split: str | None,
    report: Path | None,
    split: Path | None,
    rates: Path | None,
    as_json: bool,
    **columns: Any,
) -> None:
    """Say which arm is best now, when that changed, and how to split the next period's traffic.

    FILES are CSV, TSV, xlsx, Parquet or JSON Lines, with a row per user, event, period or arm; - is standard
    input. Usual column names need no options.
    """
    check_outputs(files, [report, split, rates])
    analysis = analyze(read_log_and_tell(files, **columns), error_rate=error_rate, expect_split=expect_split)
    if report:
        write_report(analysis, report)
        note(f"Wrote {report}.")
    for path, content in ((split, text.split_csv), (rates, text.rates_csv)):
        if path:
            replace_file(path, content(analysis).encode())  # A program may be reading the last one.
            note(f"Wrote {path}.")
    print_answer(text, analysis, as_json)
