"""One run of one policy."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from numbers import Integral
from random import Random
from types import SimpleNamespace
from typing import Any, cast

from adswitch.compiled import bind
from adswitch.policies.policy import Policy
from adswitch.policies.state import PolicyState
from adswitch.simulation.feedback import Feedback
from adswitch.simulation.world import World

FIRST_SLICE = 1 << 15  # rounds
SLICE_SECONDS = 0.05  # Slices grow to about this, and progress and Ctrl-C get their turn between them.


def play_rounds(world: World, policy: PolicyState, feedback: Feedback, first: int, stop: int) -> int:
    """Play until round `stop` or a signal of the policy, and return the round reached."""
    reached = first
    while True:
        feedback.deliver(policy)
        if reached == stop or policy.signals:
            return reached
        world.begin_round()
        policy.peek(world)
        arm = policy.next_arm()
        feedback.take(policy, arm, world.pull(arm))
        reached += 1


def play(
    world: World,
    policy: Any,
    feedback: Feedback,
    horizon: int,
    advance: Callable[[int], None],
    until_done: bool = False,
) -> None:
    """Play to the horizon, and tell `advance` about the rounds as they pass.

    `policy` is one of ours, or any object with `choose` and `update`.
    """
    compiled = is_compiled(policy)
    if compiled:
        rounds, length = bind(play_rounds, world, policy.state, feedback, nogil=True), FIRST_SLICE
    else:
        facade = SimpleNamespace(
            begin_round=bind(type(world).begin_round, world), pull=bind(World.pull, world)
        )
        plain = cast(PolicyState, PlainPolicy(policy, world.means.shape[1]))
        rounds, length = partial(play_rounds, cast(World, facade), plain, feedback), 16
    reached = 0
    while reached < horizon and not (until_done and policy.state.done):
        began, first = time.perf_counter(), reached
        reached = rounds(first, min(first + length, horizon))
        if compiled and policy.state.signals:
            policy.attend()
        elif time.perf_counter() - began < SLICE_SECONDS:
            length *= 2
        advance(reached - first)
    advance(horizon - reached)


def is_compiled(policy: object) -> bool:
    """False also for a subclass of ours that overrides `choose` or `update` in Python."""
    methods = (getattr(type(policy), name, None) for name in ("choose", "update"))
    return isinstance(policy, Policy) and all(
        getattr(method, "__module__", "").startswith("adswitch.") for method in methods
    )


class Informed:
    """Tells a policy each visitor's attributes, at its choice and again with the reward."""

    def __init__(self, policy: Any, world: Any, visitors: Any) -> None:
        self.policy, self.world, self.visitors = policy, world, visitors
        self.dice, self.waiting = Random(world.random.a), deque[dict[str, Any]]()

    def choose(self) -> Any:
        self.waiting.append(context := self.visitors.context(self.world.kind, self.dice))
        return self.policy.choose(context=context)

    def update(self, arm: int, reward: float) -> None:
        self.policy.update(arm, reward, context=self.waiting.popleft())


class PlainPolicy:
    """Lets `play_rounds`, run as Python, drive a policy that has no compiled state."""

    signals = 0

    def __init__(self, policy: Any, arms: int) -> None:
        self.policy, self.arms, self.learn = policy, arms, policy.update

    def peek(self, truth: object) -> None:
        pass

    def next_arm(self) -> int:
        arm = self.policy.choose()
        if not (type(arm) is int or isinstance(arm, Integral)) or not 0 <= int(arm) < self.arms:
            name = type(self.policy).__name__
            raise ValueError(f"{name}.choose returned {arm!r}, not an arm from 0 to {self.arms - 1}")
        return int(arm)
