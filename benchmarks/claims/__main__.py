"""Write docs/claims.md and its plots."""

from pathlib import Path

import click

from benchmarks.claims import identification, planner, stationary, switching
from benchmarks.claims.page import Page

INTRODUCTION = """
`python -m benchmarks.claims` writes this page in a few minutes, from seeded simulations with default
parameters. Rewards are clicks, T is the horizon, K the number of arms, and regret the mean pseudo-regret of
the runs. An exponent is the least-squares slope on logarithmic axes. Bars in the plots are one standard
error. [bounds.md](bounds.md) has the formulas.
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
@click.option("--quick", is_flag=True, help="Small sizes, only to see that everything runs.")
@click.option("--folder", type=click.Path(file_okay=False, path_type=Path), help="[default: docs]")
def main(quick, folder):
    if quick and not folder:
        raise click.UsageError("--quick needs a --folder, so that it leaves the real page alone")
    page = Page(folder or Path(__file__).parents[2] / "docs", quick)
    for claim in CLAIMS:
        click.echo(claim.__name__, err=True)
        claim(page)
    page.save("The claims, measured", INTRODUCTION)


if __name__ == "__main__":
    main()
