"""adswitch compile"""

import click

from adswitch.cli.output import json_option, print_json, say
lazy import adswitch
lazy from adswitch.compiled import cache
lazy from adswitch.experiment.experiment import warm_up

DEFAULTS = ["tracker", "tracker:rewards=amount"]


@click.command()
@click.option("--policy", "policies", multiple=True, default=DEFAULTS, help="May be given several times.")
@click.option("--serving-only", is_flag=True, help="Leave out what only simulations and programs need.")
@json_option
def command(policies: tuple[str, ...], serving_only: bool, as_json: bool) -> None:
    """Fill the cache of compiled code, so that an image or a deployment starts at once."""
    if not (folder := cache.writable()):
        raise ValueError("there is no folder to keep compiled code in: set NUMBA_CACHE_DIR to a writable one")
    for spec in policies:
        policy = adswitch.make(spec, horizon=1000)
        if serving_only or policy.live:
            warm_up(spec, policy.uses_attributes)
        if not serving_only:
            if policy.uses_attributes:
                policy.update(policy.choose(context={}), 0.0, {})
            policy.update(policy.choose(), 0.0)
            adswitch.simulate(adswitch.Scenario([0.5, 0.5], horizon=1000), spec, runs=1)
    if as_json:
        print_json({"folder": str(folder), "policies": policies})
    else:
        say(f"The compiled code is in {folder}.")
