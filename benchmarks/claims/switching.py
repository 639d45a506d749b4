"""Regret when the means move."""

import numpy as np

import adswitch
from adswitch import bounds
from benchmarks.adswitch_k_constant import uniform_regret
from benchmarks.claims.page import short, span


def swaps(changes, horizon):
    means = [np.roll([0.7, 0.3], turn) for turn in range(changes + 1)]
    return adswitch.Scenario(means, np.arange(changes + 1) * horizon // (changes + 1), horizon)


def glides(legs, horizon):
    means = [np.roll([0.9, 0.5, 0.1], turn) for turn in range(legs + 1)]
    return adswitch.Scenario(means, np.arange(legs + 1) * (horizon - 1) // legs, horizon, drift=True)


def sweep(page, spec, name, sizes, scenarios, rates, rounds):
    """The curve, and a table that shows where the rate sets in."""
    curve = page.regret(spec, sizes, scenarios, rounds)
    slopes = np.diff(np.log(curve.values)) / np.diff(np.log(curve.sizes))
    shares = curve.values / [uniform_regret(scenario) for scenario in scenarios]
    page.table(
        [name, *map(short, sizes)],
        [
            ["Regret / uniform play's", *(f"{share:.3f}" for share in shares)],
            ["Regret / rate", *(f"{ratio:.2f}" for ratio in curve.values / rates)],
            ["Exponent since the last column", "", *(f"{slope:.2f}" for slope in slopes)],
        ],
    )
    return curve, shares


def exponents(curve):
    late = f"{curve.exponent(slice(-3, None)):.2f} from T = {short(curve.sizes[-3])}"
    return f"exponent {curve.exponent():.2f}; {late}"


def first_below(curve, shares, limit):
    below = curve.sizes[shares < limit]
    return f"first at T = {short(below[0])}" if len(below) else f"at no T up to {short(curve.sizes[-1])}"


def abrupt_changes(page):
    horizons = page.horizons(4, 9)
    fixed, counts = horizons[-2], [0, 1, 3, 7, 15, 31, 63, 127, 255]
    page.section("AdSwitch under abrupt changes")
    page.say(f"""
        Two arms with the means 0.7 and 0.3 swap L times, evenly spaced: L = 3 while T varies, and
        T = {short(fixed)} while L does. The rate is ln T √((L + 1) T); its factor is not known.""")
    in_horizon = [bounds.adswitch_rate(horizon, 3) for horizon in horizons]
    in_changes = [bounds.adswitch_rate(fixed, count) for count in counts]
    by_horizon, shares = sweep(
        page, "adswitch", "T", horizons, [swaps(3, each) for each in horizons], in_horizon, 1e9
    )
    by_changes, _ = sweep(
        page, "adswitch", "L + 1", np.add(counts, 1), [swaps(each, fixed) for each in counts], in_changes, 8e8
    )
    page.finding(
        "`adswitch`: regret grows as √T, times ln T",
        exponents(by_horizon),
    )
    page.finding("`adswitch`: regret grows as √(L + 1)", f"exponent {by_changes.exponent():.2f}")
    page.say(f"""
        The square root shows only at sizes that few have. Although the gap is a huge 0.4, the regret is below
        a quarter of uniform play's {first_below(by_horizon, shares, 0.25)}. A gap ten times smaller needs
        about a hundred times the rounds. In L the regret stays at {span(by_changes.values / in_changes)}
        times the rate, and cannot pass uniform play's by much, which flattens the curve's end.""")
    with page.plot("adswitch", "AdSwitch's regret against T and against L", "T", "L + 1") as (left, right):
        by_horizon.draw(left, "adswitch")
        by_horizon.draw_shape(left, in_horizon, "ln T √T")
        by_changes.draw(right, "adswitch")
        by_changes.draw_shape(right, in_changes, "√(L + 1)")


def drift(page):
    horizons = page.horizons(4, 8)
    fixed, legs = horizons[-1] // 2, [1, 2, 4, 8, 16]
    longer, faster = [glides(1, each) for each in horizons], [glides(each, fixed) for each in legs]
    in_horizon, in_variation = (
        [bounds.drift_rate(3, each.horizon, each.variation) for each in family] for family in (longer, faster)
    )
    page.section("K-arm AdSwitch under drift")
    page.say(f"""
        Three arms with the means 0.9, 0.5 and 0.1 glide into each other's places. V is the variation:
        V = {longer[0].variation:g} while T varies, and T = {short(fixed)} while V does. The rate is
        (KV)^(1/3) T^(2/3) + √(KT), which leaves out logarithms, and was announced without a proof.""")
    by_horizon, shares = sweep(page, "adswitch-k", "T", horizons, longer, in_horizon, 5e7)
    variations = [round(each.variation, 6) for each in faster]
    by_variation, _ = sweep(page, "adswitch-k", "V", variations, faster, in_variation, 5e7)
    page.finding(
        "`adswitch-k`: regret under drift grows as T^(2/3), times logarithms",
        exponents(by_horizon),
    )
    page.finding(
        "`adswitch-k`: regret under drift grows as V^(1/3)", f"exponent {by_variation.exponent():.2f}"
    )
    page.say(f"""
        The regret is below half of uniform play's {first_below(by_horizon, shares, 0.5)}. Until then the
        checks of evicted arms take up most rounds, so the regret is nearly linear in T and hardly depends on
        V. The claimed rate can show only at sizes that nobody has.""")
    with page.plot("drift", "K-arm AdSwitch's regret against T and against V", "T", "V") as (left, right):
        by_horizon.draw(left, "adswitch-k")
        by_horizon.draw_shape(left, in_horizon, "T^(2/3)")
        by_variation.draw(right, "adswitch-k")
        by_variation.draw_shape(right, in_variation, "V^(1/3)")
