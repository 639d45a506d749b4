"""The Python object around an algorithm's compiled state."""

import copy
import math
import secrets
import threading
from collections.abc import Callable, Mapping
from functools import cached_property
from numbers import Real
from os import PathLike
from typing import Any, ClassVar, NamedTuple

from adswitch import checks, forks
from adswitch.arms import Arm, Arms, arm_names
from adswitch.compiled import bind
from adswitch.compiled.lowering import is_foreign
from adswitch.policies import storage
from adswitch.policies.state import BUSY, CHANGED, CROWDED, NEEDS_READING, NO_ARM, UNEXPECTED, PolicyState
from adswitch.policies.turns import Turns
from adswitch.stats.amounts import LARGEST_AMOUNT, Rewards, checked_rewards
from adswitch.stats.random import Random


class Change(NamedTuple):
    """A detected change. An arm is None where the policy does not know it."""

    round: int  # how many rounds had been played when it was noticed
    previous: Arm | None = None  # the best arm before
    best: Arm | None = None  # the best arm after


def unread(*_: float) -> int:
    """Stands in for a compiled call with a context, until there are attributes."""
    return NEEDS_READING


class Policy:
    """Chooses arms and learns from rewards between 0 and `top_reward`.

    Updates may lag behind the choices: each choice gets one, in the order of the choices.

    Args:
        arms: Their names, or a count.
        horizon: The number of rounds that you expect, if the policy needs it.
        seed: Makes the choices repeatable.
        parameters: A subclass's own arguments, which are saved with it.
    """

    name: ClassVar[str]
    saved_version: ClassVar[int] = 1
    # What the policy can do:
    deterministic: ClassVar[bool] = False  # Its next choice is certain.
    simulation_only: ClassVar[bool] = False  # It needs knowledge that live traffic does not give.
    keeps_history: ClassVar[bool] = False  # Its state holds a long run of single rewards.
    identifies: ClassVar[bool] = False  # It stops with an answer, which is `best`.
    uses_attributes: ClassVar[bool] = False  # `choose`, `update` and `probabilities` take a `context`.
    live: ClassVar[bool] = False  # It keeps the contract of `LivePolicy`.

    # What each round reads. Python finds a slot quickest, and a `cached_property` slowest.
    __slots__ = ("__dict__", "__weakref__", "_indices", "_next_arm", "_offer", "_offer_from", "arms")

    state: PolicyState
    top_reward = 1.0  # More for a policy that takes amounts.

    def __init__(self, arms: Arms, horizon: int | None, seed: int | None, **parameters: object) -> None:
        self._name_arms(arm_names(arms))
        self.horizon = None if horizon is None else checks.whole("horizon", horizon)
        self.parameters = parameters
        self.changes: list[Change] = []
        self._removed: dict[Arm, int] = {}  # rewards still due for arms that are gone
        self._seed = checked_seed(seed)
        self._attending, self._maker = threading.RLock(), threading.get_ident()
        self._unbind()
        if seed is None:
            forks.unseeded.add(self)

    def reseed(self) -> None:
        self.state.random.__setstate__(Random(checked_seed(None)).__getstate__())

    def _name_arms(self, arms: tuple[Arm, ...]) -> None:
        self.arms = arms
        self._indices = dict(zip(arms, range(len(arms)), strict=True))

    def _start(self, state: PolicyState) -> None:
        """A subclass's constructor ends with this."""
        state.random = Random(self._seed)
        state.arms = len(self.arms)
        state.probability = 1.0 if self.deterministic else math.nan
        if is_foreign(type(state)):
            state.check_assigned()
        self.state = state

    def _taking(self, rewards: Rewards) -> dict[str, Rewards]:
        """For a policy that can take amounts. Returns the parameters to save."""
        if checked_rewards(rewards) == "click":
            return {}
        self.top_reward = LARGEST_AMOUNT
        return {"rewards": rewards}

    def _needed_horizon(self) -> int:
        if self.horizon is None:
            raise ValueError(f"{self.name} needs a horizon: the number of rounds that you expect to play")
        return checks.whole(f"the horizon of {self.name}", self.horizon, low=max(len(self.arms), 2))

    def _unbind(self) -> None:
        """Calls are bound at first use, so that a simulation does not compile them."""
        self._next_arm: Callable[[], int] | None = None
        self._offer: Callable[[int, float], int] | None = None
        self._offer_from: Callable[[int, int, float], int] = unread  # It takes the `id` of a context.

    def _bind_next_arm(self) -> Callable[[], int]:
        self._next_arm = bind(PolicyState.next_arm, self.state)
        return self._next_arm

    def _bind_offer(self) -> Callable[[int, float], int]:
        bound = bind(PolicyState.offer, self.state)
        self._offer = self._offer or bound  # Another thread may have begun taking turns meanwhile.
        return self._offer

    def choose(self) -> Any:
        """The arm to play next."""
        return self.arms[(self._next_arm or self._bind_next_arm())()]

    def update(self, arm: Arm, reward: float, context: Mapping[str, Any] | None = None) -> None:
        """Learn that `arm` paid `reward`, from a visitor with the attributes in `context` if it is given."""
        try:
            index = self._indices[arm]
            valid = 0.0 <= reward <= self.top_reward
        except KeyError, TypeError, ArithmeticError:
            valid = False
        if not valid:
            self._drop_or_refuse(arm, reward)
        elif context is not None:
            if answer := self._offer_from(id(context), index, reward):
                self._finish_offer(answer, context, index, reward)
        elif answer := (self._offer or self._bind_offer())(index, reward):
            if answer == UNEXPECTED and (
                threading.get_ident() == self._maker or self._offer_in_turn(index, reward)
            ):
                raise ValueError(
                    f"{self.name} did not expect a reward for arm {arm!r} now: "
                    "each choice gets one update, in the order of the choices"
                )
            self.attend()
            if answer == BUSY:
                self.update(arm, reward)

    def _finish_offer(self, answer: int, context: Mapping[str, Any], index: int, reward: float) -> None:
        raise ValueError(f"{self.name} does not use attributes; tracker does")

    def _offer_in_turn(self, index: int, reward: float) -> int:
        """Threads cannot keep the order of the choices. So once they share a policy, updates wait for it."""
        with self._attending:
            self._offer = self._offer_in_turn
            return self._turns.offer(index, reward)

    @cached_property
    def _turns(self) -> Turns:
        return Turns(self.state, self.attend)

    def _drop_or_refuse(self, arm: Arm, reward: float) -> None:
        due = isinstance(arm, str | int | float) and self._removed.get(arm)
        if not due:
            self._index(arm)
        if not (due and isinstance(reward, Real) and 0 <= float(reward) <= self.top_reward):
            hint = "; for money, use tracker:rewards=amount" * (self.top_reward == 1)
            raise ValueError(
                f"reward must be a number between 0 and {self.top_reward:g}, not {reward!r}{hint}"
            )
        self._removed[arm] -= 1
        if due == 1:
            del self._removed[arm]

    def _index(self, arm: object) -> int:
        try:
            return self._indices[arm]  # type: ignore[index]
        except KeyError, TypeError:
            known = ", ".join(map(repr, self.arms[:20])) + ("…" if len(self.arms) > 20 else "")
            raise ValueError(f"unknown arm {arm!r}; the arms are {known}") from None

    def attend(self) -> None:
        """Do what the state has signalled. Code that drives `state` itself calls this on any signal."""
        with self._attending:
            state = self.state
            signals = state.signals
            if signals & CHANGED:
                arms = (
                    None if arm == NO_ARM else self.arms[arm] for arm in (state.previous_best, state.new_best)
                )
                self.changes.append(Change(max(state.choices, state.updates), *arms))
            if signals & CROWDED:
                state.make_room()
            if signals:
                state.signals = 0

    @property
    def last_probability(self) -> float:
        """The chance that the last choice had; NaN where it has no closed form."""
        return self.state.probability

    def probabilities(self) -> dict[Any, float]:
        """Each arm's exact chance of being chosen next."""
        if self.deterministic:
            certain = bind(PolicyState.next_arm, copy.deepcopy(self.state))()
            return {arm: float(index == certain) for arm, index in self._indices.items()}
        chance = bind(type(self.state).chance, self.state)
        if math.isnan(chance(0)):
            raise ValueError(f"the choice probabilities of {self.name} have no closed form")
        return {arm: chance(index) for arm, index in self._indices.items()}

    def to_bytes(self) -> bytes:
        """Everything that `adswitch.from_bytes` needs to continue exactly."""
        description = {
            "version": self.saved_version,
            "policy": self.name,
            "arms": self.arms,
            "horizon": self.horizon,
            "parameters": self.parameters,
            "changes": self.changes,
            "removed": list(self._removed.items()),
            "early": self._turns.waiting(),
        }
        more, arrays = self._saved_beside()
        return storage.encode(description | more, state=storage.record(self.state), **arrays)

    def _saved_beside(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """What else belongs in the description, and among the arrays."""
        return {}, {}

    def _restore_beside(self, description: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        pass

    def upgraded(self, record: Any, version: int) -> Any:
        """The fields of a state that was saved in this format `version`, as they are today."""
        return record

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file for `adswitch.load`. A crash leaves the old file or the new one, never a part."""
        storage.replace_file(path, self.to_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (self.to_bytes(), {self.name: type(self)}.__getitem__)

    def __repr__(self) -> str:
        settings = {"arms": list(self.arms), "horizon": self.horizon, **self.parameters}
        shown = ", ".join(f"{name}={value!r}" for name, value in settings.items() if value is not None)
        return f"{type(self).__name__}({shown})"


def restore(saved: bytes, class_named: Callable[[str], Callable[..., Policy]]) -> Policy:
    with storage.decoding(saved, "policy") as (description, arrays):
        build = class_named(description["policy"])
        policy = build(description["arms"], horizon=description["horizon"], **description["parameters"])
        storage.check_version(description, policy.saved_version, "policy")
        policy.changes = [Change(*change) for change in description["changes"]]
        policy._removed = dict(description["removed"])
        storage.fill(policy.state, policy.upgraded(arrays["state"], description["version"]))
        policy._restore_beside(description, arrays)
        for index, reward in description.get("early", ()):
            policy._offer_in_turn(index, reward)
        forks.unseeded.discard(policy)  # It goes on exactly as the saved one would.
    return policy


def checked_seed(seed: object) -> int:
    return secrets.randbits(53) if seed is None else checks.whole("seed", seed, 0, math.inf)
