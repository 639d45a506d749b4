"""Draw the README's picture, a plot from the report of its example: python -m benchmarks.picture"""

import adswitch
from adswitch.reports.plots import styled
from adswitch.reports.simulation import share_plot
from benchmarks.figures import PAGE

if __name__ == "__main__":
    results = adswitch.simulate(adswitch.load_scenario("swap"), ["tracker", "adswitch", "thompson"])
    with styled():
        share_plot(results).savefig(PAGE.parent / "images" / "traffic.png", dpi=100)
