"""Put updates that come from several threads back in the order of the choices."""

from collections import deque
from collections.abc import Callable

from adswitch.compiled import bind
from adswitch.policies.state import UNEXPECTED, PolicyState

MOST_WAITING = 1000


class Turns:
    def __init__(self, state: PolicyState, attend: Callable[[], None]) -> None:
        self._state, self._attend = state, attend
        self._early: dict[int, deque[float]] = {}  # by arm
        self._latest: dict[int, float] = {}

    def waiting(self) -> list[tuple[int, float]]:
        return [(arm, reward) for arm, rewards in self._early.items() for reward in rewards]

    def offer(self, arm: int, reward: float) -> int:
        if not self._missing():
            return UNEXPECTED
        self._early.setdefault(arm, deque()).append(reward)
        self._latest[arm] = reward
        while any(self._early.values()) and self._take_next():
            pass
        return 0

    def _missing(self) -> int:
        return self._state.choices - self._state.updates - sum(map(len, self._early.values()))

    def _take_next(self) -> bool:
        for arm, rewards in self._early.items():
            if rewards and self._taken(arm, rewards[0]):
                rewards.popleft()
                return True
        longest = max(self._early.values(), key=len)
        if self._missing() and len(longest) < MOST_WAITING:
            return False
        # The update that is due went to a choice for which any arm would do. Its arm's latest stands in.
        longest.popleft()
        return any(self._taken(arm, self._latest.get(arm, 0.0)) for arm in range(self._state.arms))

    def _taken(self, arm: int, reward: float) -> bool:
        self._attend()
        return bind(PolicyState.offer, self._state)(arm, reward) >= 0
