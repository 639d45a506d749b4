"""Put each method's needs beside the traffic at hand."""

import math
from dataclasses import dataclass

from scipy.optimize import brentq

from adswitch import bounds, checks
from adswitch.planning import noticing, searching
from adswitch.planning.confirming import visitors_to_confirm
from adswitch.stats.amounts import Rewards, checked_rewards

MOST_ARMS = 1000
SMALLEST_DIFFERENCE = 1e-6
SMALLEST_DELTA = 1e-9
ROOM = 4  # AdSwitch's horizon is at least this many times what it takes to find its leader.


@dataclass(frozen=True)
class Need:
    visitors: int
    days: float


@dataclass(frozen=True)
class Method(Need):
    """On average, and then what suffices nine times in ten."""

    unlucky: Need
    spec: str


@dataclass(frozen=True)
class Tracking:
    spec: str
    horizon: int
    learn: Need  # to find its leader
    notice: Need  # that the leader has traded rates with another arm


@dataclass(frozen=True)
class Plan:
    """What `plan` was asked, and what each method needs, in `visitors` and `days`.

    The needs of `naive` and `median-elimination` are exact. That of `track-and-stop` solves t = T* β(t) for
    its threshold β, and is too low for the practical threshold with many arms. `explore-then-exploit` is an
    even split, sized by the normal approximation. It can undercut the lower bound, since it trusts the given
    rates.

    Attributes:
        experiment: For a default experiment to confirm the best arm in half of the runs.
        methods: The mean need of each, with `unlucky` and a `spec` for `make`. Empty for amounts.
        lower_bound: The least mean need of any method whose error rate holds at all click rates.
        findable_difference: The smallest that `track-and-stop` finds in `days` on average, if any.
        tracking: For AdSwitch to `learn` one leader, and to `notice` that it has traded rates with another
            arm. Its `horizon` is `days` of traffic, or four times `learn` if that is more.
    """

    base_rate: float
    difference: float
    arms: int
    daily_traffic: float
    delta: float
    days: float
    rewards: Rewards
    experiment: Method  # with default settings, in half of the runs
    methods: dict[str, Method]  # These take clicks only, as does `tracking`.
    lower_bound: Need
    findable_difference: float | None  # by track-and-stop within `days`, on average
    tracking: Tracking | None


def plan(
    base_rate: float,
    difference: float,
    arms: int = 2,
    *,
    daily_traffic: float,
    delta: float = 0.05,
    days: float = 90,
    rewards: Rewards = "click",
    order_spread: float = 1.0,
) -> Plan:
    """Say how much traffic it takes to find the best arm.

    Args:
        base_rate: The click rate of all arms but one.
        difference: How much higher that one's rate is; at least 0.000001.
        arms: How many, from 2 to 1,000.
        daily_traffic: Visitors a day.
        delta: The chance of a wrong answer that you accept, from 1e-9 to 0.4.
        days: How long you can wait.
        rewards: With "amount", the rates are the shares of visitors who buy, and larger orders count as more
            buyers.
        order_spread: For amounts, the standard deviation of an order's logarithm.

    >>> small_site = plan(0.01, 0.002, daily_traffic=500)
    >>> round(small_site.lower_bound.days), round(small_site.methods["track-and-stop"].days)
    (115, 716)
    """
    low = checks.fraction("the base rate", base_rate)
    difference = checks.number("the difference", difference, SMALLEST_DIFFERENCE, 1)
    if (high := low + difference) > 1:
        raise ValueError(f"the base rate plus the difference must be at most 1, not {high:g}")
    arms = checks.whole("the number of arms", arms, 2, MOST_ARMS)
    traffic = checks.number("the daily traffic", daily_traffic, 0.001, 10**10)
    delta = checks.number("delta", delta, SMALLEST_DELTA, 0.4)
    days = checks.positive("days", days, high=36_500)

    def need(visitors: float) -> Need:
        return Need(math.ceil(visitors), math.ceil(visitors) / traffic)

    def method(spec: str, visitors: float, unlucky: float = 0) -> Method:
        usual = need(visitors)
        return Method(usual.visitors, usual.days, need(max(visitors, unlucky)), spec)

    noise = math.expm1(checks.number("the order spread", order_spread, 0, 3) ** 2) * (
        checked_rewards(rewards) == "amount"
    )
    setting = low, difference, arms, traffic, delta, days, rewards
    experiment = method("tracker", *visitors_to_confirm(low, high, arms, delta, noise))
    fewest = need(
        bounds.fewest_pulls(searching.one_ahead(low / (1 + noise), high / (1 + noise), arms), delta)
    )
    if rewards == "amount":
        return Plan(*setting, experiment, {}, fewest, None, None)
    goal, pulls = f"gap={difference},delta={delta}", searching.fixed_split_pulls(low, high, arms, delta)
    methods = {
        "track-and-stop": method(
            f"track-and-stop:delta={delta}", *searching.track_and_stop_visitors(low, high, arms, delta)
        ),
        "track-and-stop:threshold=practical": method(
            f"track-and-stop:delta={delta},threshold=practical",
            *searching.track_and_stop_visitors(low, high, arms, delta, proven=False),
        ),
        "naive": method(f"naive:{goal}", bounds.naive_pulls(arms, difference, delta)),
        "median-elimination": method(
            f"median-elimination:{goal}", bounds.median_elimination_pulls(arms, difference, delta)
        ),
        "explore-then-exploit": method(f"explore-then-exploit:pulls={pulls}", arms * pulls),
    }
    horizon = max(days * traffic, 3)
    for _ in range(10):
        horizon = max(horizon, ROOM * noticing.rounds_to_learn(low, high, arms, horizon))
    tracking = Tracking(
        "adswitch" if arms == 2 else "adswitch-k",
        math.ceil(horizon),
        need(noticing.rounds_to_learn(low, high, arms, horizon)),
        need(noticing.rounds_to_notice(low, high, arms, horizon)),
    )
    findable = _findable_difference(low, arms, delta, days * traffic)
    return Plan(*setting, experiment, methods, fewest, findable, tracking)


def _findable_difference(low: float, arms: int, delta: float, visitors: float) -> float | None:
    def shortfall(log_share: float) -> float:
        """The difference is this share of the largest that there can be."""
        high = min(low + (1 - low) * math.exp(log_share), 1.0)
        return math.log(searching.track_and_stop_visitors(low, high, arms, delta)[0] / visitors)

    if shortfall(0) > 0:
        return None
    smallest = math.log(SMALLEST_DIFFERENCE / (1 - low))
    if shortfall(smallest) < 0:
        return SMALLEST_DIFFERENCE
    return (1 - low) * math.exp(brentq(shortfall, smallest, 0, xtol=1e-4))
