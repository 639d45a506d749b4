"""Regret when the means stay put."""

import numpy as np

import adswitch
from adswitch import bounds
from benchmarks.claims.page import Curve, short, span

MEANS = [0.5, 0.3]


def regret_by_horizon(page, spec, first, last, rounds=2e8):
    horizons = page.horizons(first, last)
    results = page.simulate(spec, [adswitch.Scenario(MEANS, horizon=each) for each in horizons], rounds)
    return Curve.of(horizons, [result.regret for result in results])


def follow_the_leader(page):
    curve, bound = (
        regret_by_horizon(page, "follow-the-leader", 1, 6, 1e9),
        bounds.follow_the_leader_regret(MEANS),
    )
    page.section("Follow the leader")
    exponent = curve.exponent(slice(2, None))
    page.finding(
        "`follow-the-leader`: regret is flat in T",
        f"exponent {exponent:z.2f}",
        abs(exponent) < 0.05 and max(curve.values) < bound,
    )
    page.say(f"""
        The means are {MEANS}, here and in the next two sections. This policy sees both arms' rewards in
        every round, so a mistake costs it no knowledge. Its regret ends at {curve.values[-1]:.2f}, against a
        bound of {bound:.1f}. The exponent is fitted from T = {short(curve.sizes[2])}.""")
    with page.plot("leader", "Follow-the-leader's regret and its bound", "T") as (axes,):
        curve.draw(axes, "follow-the-leader")
        curve.guide(axes, [bound] * len(curve.sizes), "its bound")


def explore_then_exploit(page):
    curve = regret_by_horizon(page, "explore-then-exploit", 3, 7)
    limits = np.array([bounds.explore_then_exploit_regret(2, horizon) for horizon in curve.sizes])
    bare = curve._replace(values=curve.values / np.cbrt(np.log(curve.sizes)))
    page.section("Explore, then exploit")
    page.finding(
        "`explore-then-exploit`: regret grows as T^(2/3)",
        f"exponent {curve.exponent():.2f}; {bare.exponent():.2f} without the factor (ln T)^(1/3)",
        abs(bare.exponent() - 2 / 3) < 0.03 and (curve.values < limits).all(),
    )
    page.say(f"""
        At a fixed gap nearly all regret is the exploration, whose length is set by T. The regret is
        {span(curve.values / limits, ".3f")} of the bound, which must hold for the worst gap.""")
    with page.plot("explore", "Explore-then-exploit's regret and its bound", "T") as (axes,):
        curve.draw(axes, "explore-then-exploit")
        curve.guide(axes, limits, "its bound")


def logarithmic_regret(page):
    page.section("Successive elimination and UCB")
    limits = {"successive-elimination": bounds.successive_elimination_regret, "ucb": bounds.ucb_regret}
    curves, rows = {spec: regret_by_horizon(page, spec, 3, 7) for spec in limits}, []
    lowest = [bounds.lai_robbins(MEANS, horizon) for horizon in curves["ucb"].sizes]
    with page.plot("logarithmic", "Regret of elimination and UCB between their bounds", "T") as (axes,):
        for colour, (spec, curve) in enumerate(curves.items()):
            highest = [limits[spec](MEANS, horizon) for horizon in curve.sizes]
            curve.draw(axes, spec, colour)
            curve.guide(axes, highest, f"bound of {spec}", colour)
            between = ((lowest < curve.values) & (curve.values < highest)).sum()
            page.finding(
                f"`{spec}`: regret lies between two bounds in ln T",
                f"between them at {between} of {len(lowest)} horizons",
                between == len(lowest),
            )
            rows.append([f"`{spec}`", *(f"{value:.1f}" for value in curve.values / np.log(curve.sizes))])
        curve.guide(axes, lowest, "Lai-Robbins lower bound")
    page.say(f"""
        In the limit, no policy that is good at all means keeps regret / ln T below
        {bounds.lai_robbins(MEANS):.1f}. UCB's ratio approaches its own limit from below.""")
    page.table(["Regret / ln T at T =", *map(short, curve.sizes)], rows)
