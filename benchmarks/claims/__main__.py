"""Test the theory's claims: python -m benchmarks.claims

It writes a page with all tables and plots, and puts the summary into docs/claims.md.
"""

from pathlib import Path

import click

from benchmarks.claims import identification, planner, stationary, switching
from benchmarks.claims.page import Page
from benchmarks.figures import publish

INTRODUCTION = """
These are seeded simulations with default parameters. Rewards are clicks, T is the horizon, K the number of
arms, and regret the mean pseudo-regret of the runs. An exponent is the least-squares slope on logarithmic
axes. Bars in the plots are one standard error.
"""
CLAIMS = (
    stationary.follow_the_leader,
    stationary.explore_then_exploit,
    stationary.logarithmic_regret,
    switching.abrupt_changes,
    switching.drift,
    switching.silent_overtaking,
    identification.cost_and_errors,
    identification.published_means,
    planner.searches,
    planner.tracking,
)


@click.command()
@click.option("--folder", type=click.Path(file_okay=False, path_type=Path), default="build/claims")
def main(folder):
    page = Page(folder, quick=False)
    for claim in CLAIMS:
        click.echo(claim.__name__, err=True)
        claim(page)
    page.save("The claims, measured", INTRODUCTION)
    publish("claims", page.summary(), "claims.md")
    click.echo(f"{page.summary()}\n\nThe tables and plots are in {folder / 'claims.md'}.")


if __name__ == "__main__":
    main()
