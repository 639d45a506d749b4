"""Search for the best arm many times over, to see how long that takes and how often it errs."""

import logging
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adswitch import checks
from adswitch.policies import registry
from adswitch.policies.identification.elimination import Elimination
from adswitch.policies.identification.identifier import Identifier
from adswitch.policies.policy import checked_seed
from adswitch.policies.state import NO_ARM
from adswitch.progress import Progress
from adswitch.simulation.feedback import Feedback
from adswitch.simulation.parallel import MOST_RUNS, Advance, batches, run_tasks
from adswitch.simulation.play import play
from adswitch.simulation.results import standard_error
from adswitch.simulation.scenario import Scenario
from adswitch.simulation.world import World
from adswitch.stats.kl import kl
from adswitch.stats.random import Random

METHODS = ("track-and-stop", "naive", "median-elimination")
TIE_BUDGET = 100_000  # pulls
ROUNDING = 1e-12  # Means closer than this are equal.


@dataclass(frozen=True)
class Found:
    """The outcome of some searches. `summary()` gives their means.

    Attributes:
        arm: Each run's answer, counted from 0; -1 if the budget ran out.
        pulls: Each run's pulls.
        wrong: Whether a run named an arm more than `epsilon` below the best or, without `epsilon`, any worse
            arm.
        shares: Each arm's share of all pulls.
        promise: The method's `delta`, budget and threshold.
    """

    arm: NDArray[np.int64]  # the answer, or -1 if the budget ran out first
    pulls: NDArray[np.int64]
    wrong: NDArray[np.bool_]  # whether it named an arm that its promise rules out
    shares: NDArray[np.float64]  # by arm, of all runs' pulls
    promise: dict[str, Any]  # delta, budget, and epsilon, gap or threshold

    def summary(self) -> dict[str, Any]:
        runs, answered = len(self.arm), self.arm != NO_ARM
        return {
            **self.promise,
            "pulls": float(self.pulls.mean()),
            "pulls_error": float(standard_error(self.pulls)) if runs > 1 else None,
            "most_pulls": int(self.pulls.max()),
            "wrong": float(self.wrong.mean()),
            "cannot_tell": float(1 - answered.mean()),
            "named": (np.bincount(self.arm[answered], minlength=len(self.shares)) / runs).tolist(),
            "shares": self.shares.tolist(),
        }


def identify(
    means: ArrayLike,
    policy: str = METHODS[0],
    runs: int = 100,
    seed: int | None = 0,
    workers: int | None = None,
    *,
    budget: int | None = None,
    rewards: str = "bernoulli",
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Found:
    """Simulate a search for the best arm many times.

    Args:
        means: Each arm's mean reward.
        policy: The spec of an identification method.
        runs: How many searches.
        seed: Makes them repeatable.
        budget: The most pulls in one search. If the best mean is tied, `track-and-stop` need not end, so it
            then gets 100,000 by default.
        rewards: As for `Scenario`.
        workers: Threads, by default one per core. No result depends on it.
        executor: Any `concurrent.futures.Executor`, in place of threads.
        progress: Is called with the finished share, from 0 to 1.

    >>> found = identify([0.2, 0.7, 0.5], "naive:gap=0.2", runs=3)
    >>> found.arm, found.pulls
    (array([1, 1, 1]), array([720, 720, 720]))
    """
    scenario = Scenario(steady_means(means), horizon=checks.MOST_ROUNDS, rewards=rewards)
    means, runs = scenario.means[0], checks.whole("runs", runs, high=MOST_RUNS)
    checks.one_of("identification method", registry.parse_spec(policy)[0], METHODS)
    build = partial(registry.builder(policy, **({} if budget is None else {"budget": budget})), len(means))
    usual = _usual_pulls(first := build(), means)
    if usual > checks.MOST_ROUNDS and first.budget is None:
        logging.getLogger("adswitch").warning(
            "The best mean is tied, so %s may never stop: its budget is %s pulls.", policy, f"{TIE_BUDGET:,}"
        )
        build = partial(build, budget=TIE_BUDGET)
        first = build()
    usual = max(int(min(usual, first.budget or usual)), 1)
    search = partial(_search, scenario, build, checked_seed(seed), usual)
    tasks = [(partial(search, part), len(part) * usual) for part in batches(runs, usual)]
    with closing(run_tasks(tasks, workers, executor, progress)) as parts:
        arm, pulls, by_arm = map(np.concatenate, zip(*parts, strict=True))
    promise = _promise(first)
    wrong = (arm != NO_ARM) & (means.max() - means[arm] > promise.get("epsilon", 0) + ROUNDING)
    return Found(arm, pulls, wrong, by_arm.sum(axis=0) / max(pulls.sum(), 1), promise)


def steady_means(means: ArrayLike) -> NDArray[np.float64]:
    if np.ndim(means) != 1:
        raise ValueError(f"means must be a list with one number per arm, not {str(means)[:80]}")
    return np.asarray(Scenario(means, horizon=1).means[0])


def _promise(policy: Identifier) -> dict[str, Any]:
    promise = {"delta": policy.delta, "budget": policy.budget}
    if isinstance(policy, Elimination):
        return promise | {"epsilon" if policy.parameters["gap"] is None else "gap": policy.epsilon}
    return promise | {"threshold": policy.parameters["threshold"]}


def _usual_pulls(policy: Identifier, means: NDArray[np.float64]) -> float:
    """Only the order of size matters: it splits the work and drives the progress bar."""
    if isinstance(policy, Elimination):
        return policy.planned_pulls
    *rivals, best = sorted(means.tolist())
    return float(sum(30 / max(kl(rival, (rival + best) / 2), 1e-300) for rival in rivals))


def _search(
    scenario: Scenario, build: Callable[..., Identifier], seed: int, usual: int, runs: range, advance: Advance
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    world, feedback = World(scenario, np.array([scenario.horizon])), Feedback()
    arms, pulls = np.zeros((2, len(runs)), np.int64)
    by_arm, left = np.zeros((1, len(scenario.arms))), 0

    def advance_run(rounds: int) -> None:
        """Every run counts as `usual` rounds, however long it takes."""
        nonlocal left
        advance(min(rounds, left))
        left -= min(rounds, left)

    for position, run in enumerate(runs):
        policy, left = build(seed=0), usual
        world.restart(Random(seed, run))
        play(world, policy, feedback, scenario.horizon, advance_run, until_done=True)
        arms[position], pulls[position] = NO_ARM if policy.best is None else policy.best, policy.pulls
        by_arm += world.pulls
    return arms, pulls, by_arm
