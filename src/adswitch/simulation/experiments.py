"""Drive an `Experiment` with simulated visitors, so that what is measured is what the service does."""

import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from adswitch import checks
from adswitch.experiment.experiment import Experiment
from adswitch.policies.policy import checked_seed
from adswitch.simulation.scenario import Scenario

START = 1_800_000_000.0  # the simulated time of the first visitor
BLOCK = 4096  # visitors whose luck is drawn at once

# Seconds, or a function that draws as many delays as it is asked for.
type Delay = float | Callable[[np.random.Generator, int], ArrayLike]


@dataclass(frozen=True)
class Poll:
    """A look at a simulated experiment. The sums of reward are expected values, so they hold no luck.

    Attributes:
        visitors: How many have come so far.
        earned: The reward of the arms that they were shown.
        regret: How much more the best arm for each of them would have earned.
        even_regret: The same for an even split.
        results: What `Experiment.results` gave.
    """

    visitors: int
    earned: float
    regret: float
    even_regret: float
    results: dict[str, Any]


def simulate_experiment(
    scenario: Scenario,
    *,
    visitors_per_hour: float = 3600,
    delay: Delay | Sequence[Delay] = 0.0,
    polls: int = 10,
    seed: int | None = 0,
    **settings: Any,
) -> list[Poll]:
    """Serve one visitor for each round of the scenario, and read the results now and then.

    Args:
        scenario: Each arm's mean reward in each round.
        visitors_per_hour: The pace of the simulated clock.
        delay: The seconds from a view to its reward, or a function that takes a NumPy generator and a count
            and draws that many. A list has one of these for each arm.
        polls: How often the results are read, at even steps. The last poll follows the last visitor.
        seed: Makes the run repeatable.
        settings: Those of `Experiment`.

    >>> scenario = Scenario([0.3, 0.05], horizon=3000, arms=["good", "poor"])
    >>> polls = simulate_experiment(scenario, delay=5.0, reward_window_seconds=60)
    >>> polls[-1].results["best"]
    'good'
    """
    step = 3600 / checks.positive("visitors_per_hour", visitors_per_hour)
    delays = list(delay) if isinstance(delay, Sequence) else [delay] * len(scenario.arms)
    if len(delays) != len(scenario.arms):
        raise ValueError(f"delay has {len(delays)} entries, but the scenario has {len(scenario.arms)} arms")
    stops = np.unique(
        np.linspace(0, scenario.horizon, checks.whole("polls", polls, high=10**6) + 1).astype(int)
    )
    seed, now = checked_seed(seed), [START]
    rng, places = np.random.default_rng(seed), {arm: place for place, arm in enumerate(scenario.arms)}
    if scenario.rewards == "amount":
        settings.setdefault("rewards", "amount")
    if visitors := scenario.visitors:
        settings.setdefault("attributes", visitors.attributes)
    dice = Random(seed + 1)
    experiment = Experiment(scenario.arms, seed=seed, clock=lambda: now[0], **settings)
    due: list[tuple[float, str, float]] = [(math.inf, "", 0.0)]
    found, sums, first = [], np.zeros(3), 0
    for stop in stops[1:].tolist():
        while first < stop:
            rounds = np.arange(first, min(first + BLOCK, stop))
            kinds = None
            if visitors:
                ends = visitors.shares.cumsum(axis=1)[scenario.segment_at(rounds), :-1]
                kinds = (rng.random((len(rounds), 1)) >= ends).sum(axis=1).tolist()
            means = scenario.means_at(rounds, kinds)
            rewards = _rewards(scenario, rounds, means, rng).tolist()
            waits = [_waits(each, rng, len(rounds)) for each in delays]
            shown = []
            for at, time in enumerate((START + step * rounds).tolist()):
                now[0] = time
                decision = experiment.decide(
                    context=visitors.context(kinds[at], dice) if visitors and kinds else None
                )
                shown.append(place := places[decision.arm])
                if value := rewards[at][place]:
                    heapq.heappush(due, (time + waits[place][at], str(decision.id), value))
                while due[0][0] < time + step:
                    now[0], decision_id, value = heapq.heappop(due)
                    experiment.reward(decision_id, value)
            earned, best = means[np.arange(len(rounds)), shown].sum(), means.max(axis=1).sum()
            sums += earned, best - earned, best - means.mean(axis=1).sum()
            first += len(rounds)
        reward, regret, even_regret = sums.tolist()
        found.append(Poll(stop, reward, regret, even_regret, experiment.results()))
    return found


def _rewards(scenario: Scenario, rounds: Any, means: Any, rng: np.random.Generator) -> Any:
    if scenario.rewards == "bernoulli":
        return (rng.random((len(means), 1)) < means).astype(float)
    if scenario.rewards == "amount":
        buyers, spread = scenario.buyers[scenario.segment_at(rounds)], scenario.order_spread
        orders = rng.lognormal(-(spread**2) / 2, spread, (len(means), 1)) * means / np.maximum(buyers, 1e-9)
        return (rng.random((len(means), 1)) < buyers) * orders
    if scenario.rewards == "beta":
        shapes = scenario.concentration * np.clip([means, 1 - means], 1e-12, 1)
        return rng.beta(*shapes)
    return means.clip(0, 1)


def _waits(delay: Delay, rng: np.random.Generator, count: int) -> list[float]:
    waits = np.broadcast_to(np.asarray(delay(rng, count) if callable(delay) else delay, float), count)
    if not (waits >= 0).all():
        raise ValueError(f"a delay must be 0 or more seconds, not {waits[~(waits >= 0)][0]}")
    return list(waits.tolist())
