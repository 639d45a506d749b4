"""What finding the best arm costs, and how often it fails."""

import math

from adswitch import bounds
from adswitch.planning.searching import one_ahead
from adswitch.simulation.identification import identify
from adswitch.stats.sample_sizes import median_elimination_phases, total_pulls
from benchmarks.claims.page import Curve, span

LOW, HIGH, GAP, DELTA = 0.35, 0.65, 0.3, 0.1
METHODS = {
    "naive": f"naive:gap={GAP},delta={DELTA}",
    "median-elimination": f"median-elimination:gap={GAP},delta={DELTA}",
    "track-and-stop, proven": f"track-and-stop:delta={DELTA}",
    "track-and-stop, practical": f"track-and-stop:delta={DELTA},threshold=practical",
}
PUBLISHED = {(0.5, 0.45, 0.43, 0.4): 4052, (0.3, 0.21, 0.2, 0.19, 0.18): 1406}


def break_even_power():
    """Of ten: the number of arms at which naive's cost per arm reaches median elimination's limit."""
    many = 2**200
    per_arm = total_pulls(median_elimination_phases(many, GAP, DELTA)) / many
    return (per_arm * GAP**2 / 2 + math.log(DELTA / 2)) / math.log(10)


def cost_and_errors(page):
    counts, runs = [2, 4, 8] if page.quick else [2, 4, 8, 16, 32], page.runs(1000)
    page.section("Finding the best arm")
    page.say(f"""
        The last arm has the mean {HIGH} and all others {LOW}; δ = {DELTA}, and the methods that take a gap
        know it. A cell holds the mean pulls of {runs:,} runs, and the share of wrong answers.""")
    rows = []
    with page.plot("identification", "Pulls against the number of arms", "K", y_label="Pulls") as (axes,):
        for colour, (label, spec) in enumerate(METHODS.items()):
            found = [identify(one_ahead(LOW, HIGH, count), spec, runs, 1) for count in counts]
            curve = Curve.of(counts, [each.pulls for each in found])
            curve.draw(axes, label, colour)
            rows.append([label, *(f"{each.pulls.mean():,.0f} ({each.wrong.mean():.1%})" for each in found)])
            wrong = max(each.wrong.mean() for each in found)
            page.finding(
                f"{label}: errs in at most {DELTA:.0%} of runs",
                f"at most {wrong:.1%}; cost grows as K^{curve.exponent():.2f}",
                wrong <= DELTA,
            )
        lowest = [bounds.fewest_pulls(one_ahead(LOW, HIGH, count), DELTA) for count in counts]
        curve.guide(axes, lowest, "lower bound")
    page.table(["K", *counts], rows)
    page.say(f"""
        Median elimination's cost per arm has a limit, and naive's grows as ln K. That advantage shows only at
        sizes that nobody has: by their formulas, the costs meet at about 10^{break_even_power():.0f} arms.
        At the sizes above, median elimination's cost per arm is still far below its limit, and rising.""")


def published_means(page):
    runs, rows, ratios = page.runs(1000), [], []
    for means, published in PUBLISHED.items():
        practical, proven = (
            identify(means, METHODS[f"track-and-stop, {threshold}"], runs, 1).summary()
            for threshold in ("practical", "proven")
        )
        ratios.append(practical["pulls"] / published)
        cells = (f"{each['pulls']:,.0f} ± {each['pulls_error']:.0f}" for each in (practical, proven))
        rows.append([means, f"{published:,}", *cells, f"{bounds.fewest_pulls(means, DELTA):,.0f}"])
    page.section("Track-and-Stop's published costs")
    page.finding(
        "track-and-stop, practical: costs what was published",
        f"{span(ratios)} times that",
        min(ratios) > 0.85 and max(ratios) < 1.15,
    )
    page.say(f"""
        Mean pulls of {runs:,} runs at δ = {DELTA}. Garivier and Kaufmann (COLT 2016) measured theirs with the
        practical threshold, which has no proof.""")
    page.table(["Means", "Published", "Practical threshold", "Proven threshold", "Lower bound"], rows)
