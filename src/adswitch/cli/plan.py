"""`adswitch plan`."""

import re
import textwrap
from dataclasses import asdict
from typing import Any

import click

from adswitch.cli.output import json_option, print_json, print_table, say
from adswitch.cli.rates import RATE
lazy from adswitch.planning.plan import plan
lazy from adswitch.reports import plan_text as text


def visitors(text: str) -> float:
    """A count as the command itself prints them, such as 1,500."""
    return float(re.sub(r",(?=[0-9]{3}(?![0-9]))", "", text))


@click.command()
@click.option("--base-rate", type=RATE, required=True, help="Today's click rate, such as 0.01 or 1%.")
@click.option(
    "--difference",
    type=RATE,
    required=True,
    help="The smallest that matters, in points: 0.2% is the step from 1% to 1.2%.",
)
@click.option("--arms", default=2, help="How many variants there are.")
@click.option("--daily-traffic", type=visitors, required=True, help="Of all arms together.")
@click.option("--days", default=90.0, metavar="DAYS", help="How long you can wait.")
@click.option("--delta", type=RATE, default=0.05, help="The chance of a wrong answer that you accept.")
@click.option(
    "--rewards",
    type=click.Choice(["click", "amount"]),
    default="click",
    help="For amounts, the rates are of buyers.",
)
@click.option(
    "--order-spread", default=1.0, help="For amounts: the standard deviation of an order's logarithm."
)
@json_option
def command(
    base_rate: float,
    difference: float,
    arms: int,
    daily_traffic: float,
    days: float,
    delta: float,
    as_json: bool,
    **money: Any,
) -> None:
    """Say how much traffic it takes to find or to track the best arm."""
    needs = plan(base_rate, difference, arms, daily_traffic=daily_traffic, delta=delta, days=days, **money)
    if as_json:
        print_json({**asdict(needs), "advice": text.advice(needs)})
        return
    say(text.setting(needs))
    print_table(text.HEADER, text.rows(needs))
    say("\n\n".join(textwrap.fill(paragraph, 100) for paragraph in text.advice(needs)))
