"""`adswitch simulate`."""

from pathlib import Path
from typing import Any

import click

from adswitch.cli.columns import column_options, read_log_and_tell
from adswitch.cli.output import json_option, note, print_json, print_table, progress_bar, say
from adswitch.cli.running import chosen_executor, output_file, running_options
lazy from adswitch.analysis.scenarios import scenario_from_log
lazy from adswitch.policies.registry import DEFAULT_POLICY
lazy from adswitch.reports import simulation_text as text
lazy from adswitch.reports.simulation import write_report
lazy from adswitch.simulation.files import load_scenario
lazy from adswitch.simulation.runner import simulate

DEFAULT_ROUNDS = 200_000_000  # per policy, over all runs: some seconds
LOG_CAVEAT = (
    "The arms' rates come from a log. Unless its traffic was randomised, "
    "they make the comparison realistic but prove no lift."
)


@click.command()
@click.argument("source", metavar="[SCENARIO]", required=False)
@click.option("--log", "logs", multiple=True, metavar="FILE", help="Take the rates from a click log.")
@click.option(
    "--policy",
    "policies",
    multiple=True,
    metavar="SPEC",
    help="Such as adswitch:c1=8, or my_module.MyPolicy; repeat it. [default: tracker and some rivals]",
)
@click.option("--runs", type=int, help="Runs per policy. [default: 100, fewer for a long scenario]")
@click.option("--seed", default=0)
@click.option("--delay", default=0, help="Rewards arrive this many rounds late.")
@click.option("--batch", default=1, help="Rewards arrive together, after this many rounds.")
@click.option("--report", type=output_file, help="Write an HTML report.")
@running_options
@column_options
@json_option
def command(
    source: str | None,
    logs: tuple[str, ...],
    policies: tuple[str, ...],
    runs: int | None,
    seed: int,
    delay: int,
    batch: int,
    report: Path | None,
    workers: int | None,
    scheduler: str | None,
    as_json: bool,
    **columns: Any,
) -> None:
    """Compare policies on a scenario or on your own click log.

    SCENARIO is a TOML file or an example: swap (the default), headlines, offers, drift, devices, payouts,
    shop or steady.
    """
    if logs and source:
        raise ValueError("give a scenario or --log, not both")
    if not logs and (given := [name for name, value in columns.items() if value is not None]):
        raise ValueError(f"--{given[0].replace('_', '-')} describes a log, so it needs --log FILE")
    if logs:
        scenario = scenario_from_log(read_log_and_tell(logs, **columns))
    else:
        scenario = load_scenario(source or "swap")
    rivals = [] if scenario.rewards == "amount" else [*["adswitch"] * (len(scenario.arms) == 2), "thompson"]
    policies = policies or (DEFAULT_POLICY, *rivals, "uniform")
    if runs is None:
        runs = min(max(DEFAULT_ROUNDS // (100 if scenario.visitors else 1) // scenario.horizon, 2), 100)
    with chosen_executor(scheduler) as executor, progress_bar("Simulating") as progress:
        results = simulate(
            scenario,
            policies,
            runs,
            seed,
            workers,
            delay=delay,
            batch=batch,
            executor=executor,
            progress=progress,
        )
    notes = [LOG_CAVEAT] if logs else []
    if as_json:
        summaries = {label: result.summary() for label, result in results.items()}
        setting = {"scenario": scenario.name, "arms": scenario.arms, "horizon": scenario.horizon}
        print_json({**setting, "runs": runs, "seed": seed, "policies": summaries})
    else:
        say(f"{scenario.name}: {text.setting(results)}")
        print_table(text.HEADER, text.rows(results))
        say(f"Means per run, ± one standard error.\n{text.answer(results)}")
    for caveat in notes:
        note(caveat)
    if report:
        write_report(results, report, notes)
        note(f"Wrote {report}")
