"""`adswitch rehearse`."""

from dataclasses import asdict

import click

from adswitch.cli.output import json_option, print_json, print_table, say
lazy from adswitch.reports import rehearsal_text as text
lazy from adswitch.simulation.experiments import simulate_experiment
lazy from adswitch.simulation.files import load_scenario


@click.command()
@click.argument("source", metavar="[SCENARIO]", default="offers")
@click.option("--visitors-per-hour", default=3600.0)
@click.option("--delay-seconds", default=10.0, help="From a view to its reward.")
@click.option("--window-seconds", default=3600.0, help="How long a reward still counts.")
@click.option("--polls", default=10, help="How often to look at the results.")
@click.option("--seed", default=0)
@json_option
def command(
    source: str,
    visitors_per_hour: float,
    delay_seconds: float,
    window_seconds: float,
    polls: int,
    seed: int,
    as_json: bool,
) -> None:
    """Watch a default experiment learn from simulated visitors.

    SCENARIO is a TOML file or an example, such as offers (the default), headlines, devices or shop.
    """
    if delay_seconds >= window_seconds:
        raise ValueError("every reward would be late: make --window-seconds longer than --delay-seconds")
    scenario = load_scenario(source)
    found = simulate_experiment(
        scenario,
        visitors_per_hour=visitors_per_hour,
        delay=delay_seconds,
        polls=polls,
        seed=seed,
        reward_window_seconds=window_seconds,
    )
    if as_json:
        return print_json({"scenario": scenario.name, "polls": [asdict(poll) for poll in found]})
    say(scenario.name)
    print_table(text.HEADER, text.rows(scenario, found))
    return say("\n".join(text.summary(scenario, found[-1])))
