"""Check that a policy keeps the contract that all policies share."""

import math
import random
from collections import Counter, deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from adswitch.policies.policy import Policy, restore
from adswitch.simulation.runner import Builder, builders, policy_seed, simulate
from adswitch.simulation.scenario import Scenario

HORIZON = 3000
SEED = 7


def check_policy(policy: str | Builder, arms: int = 2) -> None:
    """Raise AssertionError, naming the broken rule, unless a policy keeps the contract.

    Args:
        policy: A spec or a class.
        arms: How many to try it with.

    >>> check_policy("ucb", arms=3)
    """
    (build,) = builders([policy]).values()
    new = partial(build, arms=arms, horizon=HORIZON, seed=policy_seed(SEED, 0))
    _check_workers(build, arms)
    if getattr(new(), "simulation_only", False):
        return
    _check_simulator_agrees(build, new(), arms)
    _check_spread(new(), arms)
    for lag in (0, 37):
        _require(
            _play(new(), arms, 3 * HORIZON, lag) == _play(new(), arms, 3 * HORIZON, lag),
            "the same seed and rewards must give the same choices",
        )
    _check_bad_input(new, arms)
    if isinstance(new(), Policy):
        _check_saving(new(), arms)
        _check_probabilities(new(), arms)


def _require(holds: object, rule: str) -> None:
    if not holds:
        raise AssertionError(rule)


def _play(
    policy: Any, arms: int, rounds: int, lag: int, each_round: Callable[[Any], Any] | None = None
) -> list[int]:
    """Choices on clicks whose best arm changes. `each_round` may return a policy to go on with."""
    luck, pending, played = random.Random(SEED), deque[tuple[int, float]](), []
    for index in range(rounds):
        arm = policy.choose()
        _require(arm in range(arms), f"choose must return one of the arms, not {arm!r}")
        played.append(arm)
        pending.append((arm, float(luck.random() < (0.9 if arm == index // 1000 % arms else 0.1))))
        policy = (each_round and each_round(policy)) or policy
        if len(pending) > lag:
            policy.update(*pending.popleft())
    return played


def _check_workers(build: Builder, arms: int) -> None:
    scenario = Scenario(np.linspace(0.2, 0.8, arms), horizon=HORIZON)
    one, two = (simulate(scenario, {"it": build}, 4, SEED, workers)["it"] for workers in (1, 2))
    _require((one.curves == two.curves).all(), "runs must share no state, and draw all chance from `seed`")


def _check_simulator_agrees(build: Builder, policy: Any, arms: int) -> None:
    means = np.linspace(0.1, 0.9, arms)
    scenario = Scenario([means, means[::-1]], [0, HORIZON // 2], HORIZON, rewards="constant")
    regret = 0.0
    for now in scenario.means_at(np.arange(HORIZON)):
        arm = policy.choose()
        policy.update(arm, now[arm])
        regret += now.max() - now[arm]
    simulated = simulate(scenario, {"it": build}, 1, SEED)["it"].regret[0]
    _require(
        math.isclose(regret, simulated), "the simulator and the Python object must make the same choices"
    )


def _check_spread(policy: Any, arms: int) -> None:
    counts = Counter(policy.choose() for _ in range(1000 * arms))
    _require(
        all(850 <= counts[arm] <= 1150 for arm in range(arms)),
        f"before any reward, choices must be spread evenly, not as {dict(counts)}. Rewards may come late, "
        "so break ties at random or in turn",
    )


def _check_bad_input(new: Callable[[], Any], arms: int) -> None:
    def offend(policy: Any) -> None:
        for arm, reward in ((0, math.nan), (0, -0.1), (0, 1.1), (0, "1"), (0, None), (arms, 1.0), (-1, 1.0)):
            try:
                policy.update(arm, reward)
            except ValueError:
                continue
            except Exception as error:
                raise AssertionError(
                    f"update({arm}, {reward!r}) must raise ValueError, not {error!r}"
                ) from error
            raise AssertionError(f"update({arm}, {reward!r}) must raise ValueError")

    _require(
        _play(new(), arms, 300, 0, offend) == _play(new(), arms, 300, 0),
        "a refused update must leave the policy as it was",
    )


def _check_saving(policy: Policy, arms: int) -> None:
    def copied(original: Policy) -> Policy:
        return restore(original.to_bytes(), lambda name: type(original))

    twin, luck, copies = copied(policy), random.Random(SEED), [policy]

    def sometimes_reload(current: Policy) -> Policy:
        if luck.random() < 0.02:
            copies.append(copied(current))
        return copies[-1]

    _require(
        _play(policy, arms, HORIZON, 5, sometimes_reload) == _play(twin, arms, HORIZON, 5)
        and copies[-1].changes == twin.changes,
        "a loaded policy must continue exactly as the saved one would",
    )


def _check_probabilities(policy: Policy, arms: int) -> None:
    try:
        policy.probabilities()
    except ValueError:
        return
    luck = random.Random(SEED)
    for _ in range(300):
        chances = policy.probabilities()
        arm = policy.choose()
        _require(math.isclose(sum(chances.values()), 1), f"probabilities must sum to 1: {chances}")
        _require(
            chances[arm] > 0 and math.isclose(chances[arm], policy.last_probability),
            "last_probability must be the chance that probabilities() gave the chosen arm",
        )
        policy.update(arm, float(luck.random() < (arm + 1) / (arms + 1)))
