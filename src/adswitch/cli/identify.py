"""`adswitch identify`."""

from typing import Any

import click

from adswitch.cli.output import json_option, print_json, print_table, progress_bar, say
from adswitch.cli.rates import RATE
from adswitch.cli.running import chosen_executor, running_options
lazy from adswitch.simulation.identification import identify

HEADER = ("Method", "Promise", "Pulls", "Most pulls", "Named most", "Wrong", "Cannot tell yet")


@click.command()
@click.argument("means", nargs=-1, required=True, type=RATE)
@click.option(
    "--policy",
    "policies",
    multiple=True,
    metavar="SPEC",
    default=["track-and-stop"],
    help="Or naive:epsilon=0.02, or median-elimination:gap=0.1,delta=0.01; repeat it.",
)
@click.option("--budget", type=float, metavar="PULLS", help="Give up after this many pulls.")
@click.option("--runs", default=100)
@click.option("--seed", default=0)
@running_options
@json_option
def command(
    means: tuple[float, ...],
    policies: tuple[str, ...],
    budget: Any,
    runs: int,
    seed: int,
    workers: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Simulate a search for the best arm: its cost and its errors.

    MEANS are the arms' true click rates, as in: adswitch identify 5% 4.5% 4%
    """
    if len(means) < 2:
        raise ValueError("give the rates of at least two arms, as in: adswitch identify 5% 4%")
    summaries = {}
    with chosen_executor(scheduler) as executor:
        for spec in policies:
            with progress_bar("Searching") as progress:
                found = identify(
                    means, spec, runs, seed, workers, budget=budget, executor=executor, progress=progress
                )
            summaries[spec] = found.summary()
    if as_json:
        print_json({"means": means, "runs": runs, "seed": seed, "policies": summaries})
        return
    print_table(HEADER, [_row(spec, summary, means) for spec, summary in summaries.items()])
    say(f"Pulls are the mean of {runs:,} runs, ± one standard error. Arms count from 0.")
    for spec, summary in summaries.items():
        if summary["cannot_tell"]:
            share, spent = summary["cannot_tell"], summary["budget"]
            say(f"{spec} cannot tell yet in {share:.1%} of the runs: its budget of {spent:,} pulls ran out.")


def _row(spec: str, summary: dict[str, Any], means: tuple[float, ...]) -> list[str]:
    if "threshold" in summary:
        promise = f"{summary['threshold']} threshold"
    else:
        promise = f"within {summary['epsilon']:g}" if "epsilon" in summary else f"if gap ≥ {summary['gap']:g}"
    often = max(summary["named"])
    arm = summary["named"].index(often)
    return [
        spec,
        f"{promise}, δ={summary['delta']:g}",
        f"{summary['pulls']:,.0f}" + (f" ± {summary['pulls_error']:,.0f}" if summary["pulls_error"] else ""),
        f"{summary['most_pulls']:,}",
        f"arm {arm} ({means[arm]:g}) in {often:.1%}" if often else "none",
        f"{summary['wrong']:.1%}",
        f"{summary['cannot_tell']:.1%}",
    ]
