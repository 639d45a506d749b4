"""Compare policies on a scenario over many runs."""

import pkgutil
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from adswitch import checks
from adswitch.policies import registry
from adswitch.policies.policy import checked_seed
from adswitch.progress import Progress
from adswitch.simulation.feedback import Feedback, LateFeedback
from adswitch.simulation.parallel import MOST_RUNS, Advance, batches, run_tasks
from adswitch.simulation.play import Informed, play
from adswitch.simulation.results import PolicyResult, Results, RunTotals, step_ends
from adswitch.simulation.scenario import Scenario
from adswitch.simulation.world import Crowd, World
from adswitch.stats.random import Random

type Builder = Callable[..., Any]
type Policies = str | Iterable[str | Builder] | Mapping[str, str | Builder]

MOST_LAG = 10**8  # rounds; each waiting reward takes 16 bytes


def simulate(
    scenario: Scenario,
    policies: Policies = (registry.DEFAULT_POLICY,),
    runs: int = 100,
    seed: int | None = 0,
    workers: int | None = None,
    *,
    delay: int = 0,
    batch: int = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Results:
    """Play each policy on the scenario many times.

    Args:
        scenario: Each arm's mean reward in each round.
        policies: Specs, or classes that take `arms`, `horizon` and `seed`. A mapping gives each a label.
        runs: Of each policy.
        seed: Makes the runs repeatable. All policies meet the same luck.
        delay: Rewards arrive this many rounds late.
        batch: Rewards arrive together, after this many rounds.
        workers: Threads, by default one per core. No result depends on it.
        executor: Any `concurrent.futures.Executor`, in place of threads.
        progress: Is called with the finished share, from 0 to 1.

    >>> scenario = Scenario(means=[0.9, 0.1], horizon=10_000, rewards="constant")
    >>> simulate(scenario, ["ucb"], runs=2)["ucb"].regret.round(1)
    array([20.8, 20.8])
    """
    comparison = Comparison.checked(scenario, policies, runs, seed, delay, batch)
    (results,) = run_comparisons([comparison], workers, executor, progress)
    return results


@dataclass(frozen=True)
class Comparison:
    scenario: Scenario
    builders: dict[str, Builder]
    runs: int
    seed: int
    delay: int
    batch: int

    @classmethod
    def checked(
        cls, scenario: Scenario, policies: Policies, runs: int, seed: int | None, delay: int, batch: int
    ) -> Comparison:
        if not isinstance(scenario, Scenario):
            raise ValueError(f"scenario must be an adswitch.Scenario, not {scenario!r}")
        amounts = scenario.rewards == "amount"
        comparison = cls(
            scenario,
            {
                label: registry.for_amounts(label, each) if amounts else each
                for label, each in builders(policies).items()
            },
            checks.whole("runs", runs, high=MOST_RUNS),
            checked_seed(seed),
            checks.whole("delay", delay, 0, MOST_LAG),
            checks.whole("batch", batch, 1, MOST_LAG),
        )
        for label in comparison.builders:
            # Building one of each finds bad parameters before any time is spent.
            if getattr(comparison.new_policy(label, 0), "simulation_only", False) and comparison.lags:
                raise ValueError(
                    f"{label} sees the truth at once, so it cannot run with a delay or in batches"
                )
        return comparison

    @property
    def lags(self) -> bool:
        return self.delay > 0 or self.batch > 1

    def new_policy(self, label: str, run: int) -> Any:
        arms, horizon = len(self.scenario.arms), self.scenario.horizon
        return self.builders[label](arms=arms, horizon=horizon, seed=policy_seed(self.seed, run))

    def play_runs(self, label: str, runs: range, advance: Advance) -> RunTotals:
        scenario = self.scenario
        world = (Crowd if scenario.visitors else World)(scenario, step_ends(scenario.horizon))
        tally = RunTotals(scenario, len(runs))
        for position, run in enumerate(runs):
            policy = self.new_policy(label, run)
            feedback = LateFeedback(self.delay, self.batch, scenario.horizon) if self.lags else Feedback()
            world.restart(Random(self.seed, run))
            informed = scenario.visitors and getattr(policy, "uses_attributes", False)
            play(
                world,
                Informed(policy, world, scenario.visitors) if informed else policy,
                feedback,
                scenario.horizon,
                advance,
            )
            tally.record(position, world, getattr(policy, "changes", ()))
        return tally


def policy_seed(seed: int, run: int) -> int:
    """Below 2³², which every library accepts as a seed, and different for each run."""
    return (Random(seed, "policies").a + run) % 2**32


def run_comparisons(
    comparisons: Sequence[Comparison],
    workers: int | None,
    executor: Executor | None,
    progress: Progress | None,
) -> Generator[Results]:
    splits = [batches(each.runs, each.scenario.horizon) for each in comparisons]
    tasks = [
        (partial(each.play_runs, label, runs), len(runs) * each.scenario.horizon)
        for each, split in zip(comparisons, splits, strict=True)
        for label in each.builders
        for runs in split
    ]
    with closing(run_tasks(tasks, workers, executor, progress)) as tallies:
        for each, split in zip(comparisons, splits, strict=True):
            results = {
                label: PolicyResult(each.scenario, islice(tallies, len(split))) for label in each.builders
            }
            yield Results(each.scenario, results, each.seed, each.delay, each.batch)


def builders(policies: Policies) -> dict[str, Builder]:
    if not isinstance(policies, Mapping):
        listed = [policies] if isinstance(policies, str) or callable(policies) else list(policies)
        labels = [each if isinstance(each, str) else getattr(each, "__name__", repr(each)) for each in listed]
        policies = dict(zip(labels, listed, strict=True))
        for label, each in zip(labels, listed, strict=True):
            if policies[label] != each:
                raise ValueError(f"two policies are called {label}: pass a dict that gives each a label")
    if not policies:
        raise ValueError("name at least one policy")
    return {label: _builder(each) for label, each in policies.items()}


def _builder(policy: str | Builder) -> Builder:
    if callable(policy):
        return policy
    if not isinstance(policy, str):
        raise ValueError(f"each run needs a new policy, so pass a spec or a class, not {policy!r}")
    return registry.builder(policy, _class_named)


def _class_named(name: str) -> Builder:
    """A registered policy, or `module.Class`. Only simulations import: specs also reach `make` over HTTP."""
    if "." not in name or name in registry.policy_names():
        return registry.policy_class(name)
    try:
        found: Builder = pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"cannot import the policy {name}: {error}. Name a class as module.Class") from error
    return found
