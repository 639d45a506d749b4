"""Regret when the means move."""

import numpy as np

import adswitch
from adswitch import bounds
from benchmarks import families
from benchmarks.adswitch_k_constant import uniform_regret
from benchmarks.claims.page import Curve, short


def swaps(pair, changes, horizon):
    means = [np.roll(pair, turn) for turn in range(changes + 1)]
    return adswitch.Scenario(means, np.arange(changes + 1) * horizon // (changes + 1), horizon)


def glides(legs, horizon):
    means = [np.roll([0.9, 0.5, 0.1], turn) for turn in range(legs + 1)]
    return adswitch.Scenario(means, np.arange(legs + 1) * (horizon - 1) // legs, horizon, drift=True)


def sweep(page, spec, name, sizes, scenarios, rates, rounds):
    """The curve, and a table that shows where the rate sets in."""
    results = page.simulate(spec, scenarios, rounds)
    curve = Curve.of(sizes, [result.regret for result in results])
    slopes = np.diff(np.log(curve.values)) / np.diff(np.log(curve.sizes))
    shares = curve.values / [uniform_regret(scenario) for scenario in scenarios]
    page.table(
        [name, *map(short, sizes)],
        [
            ["Regret / uniform play's", *(f"{share:.3f}" for share in shares)],
            ["Regret / rate", *(f"{ratio:.2f}" for ratio in curve.values / rates)],
            ["Exponent since the last column", "", *(f"{slope:.2f}" for slope in slopes)],
            ["Restarts per run", *(f"{result.summary()['reports']:.1f}" for result in results)],
        ],
    )
    return curve, shares


def exponents(curve, rates):
    """What was measured, and whether it is close to the rate at the three longest horizons."""
    late, claimed = (each.exponent(slice(-3, None)) for each in (curve, curve._replace(values=rates)))
    return f"exponent {late:.2f}, against {claimed:.2f}", late < claimed + 0.1


def first_below(curve, shares, limit):
    below = curve.sizes[shares < limit]
    return f"first at T = {short(below[0])}" if len(below) else f"at no T up to {short(curve.sizes[-1])}"


def abrupt_changes(page):
    horizons, counts = page.horizons(4, 8), [0, 3, 15, 63, 255]
    fixed = horizons[-1]
    in_horizon = [bounds.adswitch_rate(horizon, 3) for horizon in horizons]
    in_changes = [bounds.adswitch_rate(fixed, count) for count in counts]
    page.section("AdSwitch under abrupt changes")
    page.say(f"""
        Two arms swap their means L times, evenly spaced: L = 3 while T varies, and T = {short(fixed)} while L
        does. The rate is ln T √((L + 1) T). Its factor is not known, and its proof needs far larger constants
        than the defaults.""")
    with page.plot("adswitch", "AdSwitch's regret against T and against L", "T", "L + 1") as (left, right):
        for colour, means in enumerate([(0.7, 0.3), (0.9, 0.1)]):
            label = f"means {means[0]} and {means[1]}"
            page.say(f"With the {label}:")
            longer = [swaps(means, 3, horizon) for horizon in horizons]
            busier = [swaps(means, count, fixed) for count in counts]
            by_horizon, _ = sweep(page, "adswitch", "T", horizons, longer, in_horizon, 2e8)
            by_changes, _ = sweep(page, "adswitch", "L + 1", np.add(counts, 1), busier, in_changes, 2e8)
            page.finding(f"`adswitch`, {label}: regret grows as √T ln T", *exponents(by_horizon, in_horizon))
            page.finding(
                f"`adswitch`, {label}: regret grows at most as √(L + 1)",
                f"exponent {by_changes.exponent():.2f}",
                by_changes.exponent() < 0.5,
            )
            by_horizon.draw(left, label, colour)
            by_changes.draw(right, label, colour)
        by_horizon.draw_shape(left, in_horizon, "ln T √T")
        by_changes.draw_shape(right, in_changes, "√(L + 1)")
    page.say("""
        The square roots show where false restarts are rare. At the smaller gap the default constants allow
        more of them as T grows, and each one raises the rate of checks as a real change would, so the claim
        does not show at any of these sizes. A gap ten times smaller needs about a hundred times the rounds
        for the same share of uniform play's regret.""")


def drift(page):
    horizons = page.horizons(4, 7 if page.quick else 8)
    fixed, legs = horizons[-1] // 5, [1, 4, 16]
    longer, faster = [glides(1, each) for each in horizons], [glides(each, fixed) for each in legs]
    in_horizon, in_variation = (
        [bounds.drift_rate(3, each.horizon, each.variation) for each in family] for family in (longer, faster)
    )
    page.section("K-arm AdSwitch under drift")
    page.say(f"""
        Three arms with the means 0.9, 0.5 and 0.1 glide into each other's places. V is the variation:
        V = {longer[0].variation:g} while T varies, and T = {short(fixed)} while V does. The rate is
        (KV)^(1/3) T^(2/3) + √(KT), which leaves out logarithms, and was announced without a proof.""")
    by_horizon, shares = sweep(page, "adswitch-k", "T", horizons, longer, in_horizon, 4e7)
    variations = [round(each.variation, 6) for each in faster]
    by_variation, _ = sweep(page, "adswitch-k", "V", variations, faster, in_variation, 4e7)
    page.finding(
        "`adswitch-k`: regret under drift grows as T^(2/3)",
        *exponents(by_horizon, in_horizon),
    )
    page.finding(
        "`adswitch-k`: regret under drift grows at most as V^(1/3)",
        f"exponent {by_variation.exponent():.2f}",
        by_variation.exponent() < 1 / 3,
    )
    page.say(f"""
        The regret is below half of uniform play's {first_below(by_horizon, shares, 0.5)}. Until then
        restarts and checks of evicted arms take up most rounds, so the regret is nearly linear in T and
        hardly depends on V. The claimed rate can show only at sizes that nobody has.""")
    with page.plot("drift", "K-arm AdSwitch's regret against T and against V", "T", "V") as (left, right):
        by_horizon.draw(left, "adswitch-k")
        by_horizon.draw_shape(left, in_horizon, "T^(2/3)")
        by_variation.draw(right, "adswitch-k")
        by_variation.draw_shape(right, in_variation, "V^(1/3)")


def silent_overtaking(page):
    horizons, stretches = page.horizons(5, 5 if page.quick else 8), [5, 15, 50, 150]
    page.section("Tracker when a poor arm silently overtakes")
    page.say("""
        A leader stays at 0.5. Its rival rises from 0.3 to 0.7 for the last stretch of the run, when tracker
        looks least. Nothing shows this but trying the rival, so regret cannot grow more slowly than √T,
        which is AdSwitch's rate. Each cell is tracker's regret divided by √(3T).""")
    rows = []
    for horizon in horizons:
        lengths = [*(min(int(each * horizon**0.5), horizon // 2) for each in stretches), horizon // 2]
        results = page.simulate(
            "tracker",
            [families.silent_overtaking(horizon, each) for each in lengths],
            max(min(1000 * horizon, 3e9), 100 * horizon),  # A run's regret varies by as much as its mean.
        )
        rows.append([result.regret.mean() / (3 * horizon) ** 0.5 for result in results])
    page.table(
        ["T, and the stretch", *(f"{each} √T" for each in stretches), "T / 2"],
        [[short(horizon), *(f"{x:.2f}" for x in row)] for horizon, row in zip(horizons, rows, strict=True)],
    )
    page.finding(
        "`tracker`: a silent overtaking costs under 2 √(3T)",
        f"at most {np.max(rows):.2f} √(3T)",
        np.max(rows) < 2,
    )
