"""Tracker's Python object."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adswitch import checks
from adswitch.arms import Arm, Arms, arm_name, arm_names
from adswitch.compiled import bind
from adswitch.policies import storage
from adswitch.policies.attributes.attributes import Attributes
from adswitch.policies.attributes.codebook import Context
from adswitch.policies.attributes.partition import SURE
from adswitch.policies.attributes.state import AT_HAND, Tastes
from adswitch.policies.live import LivePolicy
from adswitch.policies.policy import unread
from adswitch.policies.state import BUSY, NEEDS_READING, NO_ARM
from adswitch.policies.tracker import versions
from adswitch.policies.tracker.state import AmountTrackerState, TrackerState
from adswitch.stats.amounts import Rewards


class Tracker(LivePolicy):
    """Follows the best arm as it changes, with no horizon and nothing to tune.

    Args:
        arms: Their names, or a count.
        horizon: Not needed.
        seed: Makes the choices repeatable.
        rewards: "click" for rewards from 0 to 1, or "amount" for any from 0 on, in any unit.

    >>> policy = Tracker(["red", "blue"], seed=1)
    >>> for day in range(10):
    ...     red, blue = (600, 400) if day < 5 else (400, 600)
    ...     policy.update_period({"red": (20_000, red), "blue": (20_000, blue)})
    >>> policy.changes
    [Change(round=240000, previous='red', best='blue')]
    >>> policy.probabilities()["blue"] > 0.9
    True
    """

    __slots__ = ("_choose_for",)

    name = "tracker"
    saved_version = 3
    uses_attributes = True
    state: TrackerState
    _choose_for: Callable[[int, int], int]
    _bound_tastes: Tastes | None

    def __init__(
        self, arms: Arms, *, horizon: int | None = None, seed: int | None = None, rewards: Rewards = "click"
    ) -> None:
        super().__init__(arms, horizon, seed, **self._taking(rewards))
        self._start((AmountTrackerState if rewards == "amount" else TrackerState)(len(self.arms)))
        self._rank_names()

    def _rank_names(self) -> None:
        self.state.model.ranks[np.argsort(list(map(repr, self.arms)))] = np.arange(len(self.arms))

    def upgraded(self, record: Any, version: int) -> Any:
        return versions.upgraded(record, version, self.state) if version < self.saved_version else record

    def choose(self, among: Iterable[Arm] | None = None, context: Context | None = None) -> Any:
        """The arm to play next, out of `among` if that is given, for a visitor with this `context`."""
        if among is None:
            if context is None:
                return self.arms[(self._next_arm or self._bind_next_arm())()]
            if (index := self._choose_for(id(context), 0)) >= 0:
                return self.arms[index]
        with self._attending:
            size = 0 if among is None else self._restrict(self._allowed(among))
            if context is None:
                return self.arms[self._choose_among(size)]
            self._put_at_hand(context)
            return self.arms[self._choose_for(AT_HAND, size)]

    def probabilities(
        self, among: Iterable[Arm] | None = None, context: Context | None = None
    ) -> dict[Any, float]:
        """Each arm's exact chance of being chosen next, by `choose(among, context)`."""
        allowed = range(len(self.arms)) if among is None else self._allowed(among)
        with self._attending:
            if among is not None:
                self._divide_among(self._restrict(allowed))
            chances = (
                (self.state.split if among is None else self.state.partial_split)
                .chances[: len(allowed)]
                .tolist()
            )
            if context is not None:
                self.attributes.read(context)
                chances = self.attributes.chances(allowed, chances)
        return dict(
            zip(self.arms if among is None else map(self.arms.__getitem__, allowed), chances, strict=True)
        )

    def _put_at_hand(self, context: Context, learning: bool = False) -> None:
        """The caller holds the lock. Usual visitors need neither: one compiled call does it all."""
        self.attributes.read(context, learning)
        if self._bound_tastes is not (tastes := self.attributes.state):
            self._choose_for = bind(TrackerState.choose_for, self.state, tastes)
            self._offer_from = bind(TrackerState.offer_from, self.state, tastes)
            self._bound_tastes = tastes

    def _finish_offer(self, answer: int, context: Context, index: int, reward: float) -> None:
        with self._attending:
            if answer in (BUSY, NEEDS_READING):
                self._put_at_hand(context, learning=True)
                while self._offer_from(AT_HAND, index, reward) == BUSY:
                    self._attend_to_all_visitors()
            if self.state.signals:
                self._attend_to_all_visitors()

    def _attend_to_all_visitors(self) -> None:
        reported = len(self.changes)
        self.attend()
        if self.attributes.state.matter > SURE:  # The best arm for everyone also moves with their mix.
            del self.changes[reported:]

    @cached_property
    def attributes(self) -> Attributes:
        """What it has learned of visitors' attributes."""
        return Attributes(len(self.arms), self.top_reward > 1)

    def _saved_beside(self) -> tuple[dict[str, Any], dict[str, Any]]:
        if "attributes" not in vars(self):
            return {}, {}
        listed = [each.saved() for each in self.attributes.listed]
        return {"attributes": listed}, {"tastes": storage.record(self.attributes.state)}

    def _restore_beside(self, description: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        if "attributes" in description:
            tastes = (
                versions.upgraded_tastes(arrays["tastes"])
                if description["version"] == 2
                else arrays["tastes"]
            )
            self.attributes = Attributes.restored(len(self.arms), description["attributes"], tastes)

    def _allowed(self, among: Iterable[Arm]) -> list[int]:
        if isinstance(among, str) or not isinstance(among, Iterable):
            raise ValueError(f"among must be a list of arms, not {among!r}")
        if not (allowed := sorted(set(map(self._index, among)))):
            raise ValueError("among is empty: it must allow at least one arm")
        return allowed

    def _restrict(self, allowed: Sequence[int]) -> int:
        self.state.partial_split.members[: len(allowed)] = allowed
        return len(allowed)

    @cached_property
    def _choose_among(self) -> Callable[[int], int]:
        return bind(TrackerState.choose_among, self.state)

    @cached_property
    def _divide_among(self) -> Callable[[int], None]:
        return bind(TrackerState.divide_among, self.state)

    @cached_property
    def _review(self) -> Callable[[], None]:
        return bind(TrackerState.review, self.state)

    @cached_property
    def _observe(self) -> Callable[[float], None]:
        return bind(TrackerState.observe, self.state, nogil=True)

    def observe(self, periods: NDArray[np.float64], lag: float) -> None:
        self.state.periods = periods
        self._observe(lag)

    def update_period(self, counts: Mapping[Any, tuple[float, float]]) -> None:
        """Learn from `{arm: (trials, total reward)}`, all gathered in the same stretch of time."""
        if not isinstance(counts, Mapping):
            raise ValueError(f"counts must map each arm to (trials, total), not {counts!r}")
        trials, totals = np.zeros((2, len(self.arms)))
        for arm, pair in counts.items():
            index = self._index(arm)
            try:
                count, total = pair
            except TypeError, ValueError:
                raise ValueError(f"arm {arm!r} needs a pair (trials, total), not {pair!r}") from None
            try:
                trials[index] = count = checks.whole("the trials", count, low=0)
                totals[index] = checks.number("the total", total, 0, count * self.top_reward)
            except ValueError as error:
                raise ValueError(f"for arm {arm!r}, {error}") from None
        self._review()  # Single updates that still wait belong to an earlier time.
        self.attend()
        if isinstance(self.state, AmountTrackerState):
            totals = self.state.steadiness.guess_orders(trials, totals)
        self.state.gather_period(trials, totals)
        self._review()
        self.attend()

    def add_arm(self, arm: Arm) -> None:
        """The new arm starts with no evidence, and the others keep theirs."""
        self.add_arms([arm])

    def add_arms(self, arms: Iterable[Arm]) -> None:
        for arm in (added := list(arms)):
            if arm_name(arm) in self._indices:
                raise ValueError(f"arm {arm!r} exists already")
        self._rearrange(arm_names([*self.arms, *added]), [*range(len(self.arms)), *[NO_ARM] * len(added)])
        for arm in added:
            self._removed.pop(arm, None)

    def remove_arm(self, arm: Arm) -> None:
        """The others keep their evidence. Rewards still due for this arm are accepted and ignored."""
        index = self._index(arm)
        if len(self.arms) == 1:
            raise ValueError(f"cannot remove {arm!r}: it is the last arm")
        if due := int(self.state.pending[index]):
            self._removed[self.arms[index]] = due
        kept = [other for other in range(len(self.arms)) if other != index]
        self._rearrange(tuple(self.arms[other] for other in kept), kept)

    def _rearrange(self, arms: tuple[Arm, ...], origins: list[int]) -> None:
        state = self.state.rearranged(np.array(origins))
        self._unbind()
        if "attributes" in vars(self):
            self.attributes.rearrange(origins)
        self.state = state
        self._name_arms(arms)
        self._rank_names()

    def _unbind(self) -> None:
        """Forget all that was bound to states that are being replaced."""
        super()._unbind()
        self._choose_for, self._bound_tastes = unread, None
        for name in vars(self).keys() - {"attributes"}:
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)
