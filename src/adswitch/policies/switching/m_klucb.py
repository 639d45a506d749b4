"""M-UCB (Cao, Wen, Kveton and Xie 2019), with klUCB's index."""

import math

from adswitch import checks
from adswitch.arms import Arms
from adswitch.policies.detectors.window_halves import WindowHalves
from adswitch.policies.restarting import RestartingPolicy, RestartingState, is_local
from adswitch.policies.stationary.klucb import KLUCBState
from adswitch.policies.switching.tuning import DEFAULT_CHANGES, MOST_REMEMBERED, checked_changes


class MKLUCBState(RestartingState):
    inner: KLUCBState
    detector: WindowHalves


class MKLUCB(RestartingPolicy):
    """klUCB that restarts when the two halves of an arm's latest rewards differ.

    Args:
        arms: Their names, or a count.
        horizon: T, the number of rounds that you expect. Only the defaults need it.
        seed: Makes the choices repeatable.
        changes: How many changes you expect.
        alpha0: A share α = `alpha0` √(`changes` K ln T / T) of the rounds explores: each arm once, at the
            start of every ⌈K / α⌉ rounds.
        restart: "global" clears all arms after a change, and "local" only the one that changed.
        window: How many rewards the two halves hold together.
        threshold: How far their sums must differ. By default √(`window` ln(2 K T²) / 2).

    >>> policy = MKLUCB(["red", "blue"], horizon=10_000, seed=1, window=100)
    >>> for round in range(10_000):
    ...     arm = policy.choose()
    ...     policy.update(arm, arm == ("red" if round < 5000 else "blue"))
    >>> [(change.previous, 5000 < change.round < 5050) for change in policy.changes]
    [('red', True)]
    """

    name = "m-klucb"

    def __init__(
        self,
        arms: Arms,
        *,
        horizon: int | None = None,
        seed: int | None = None,
        changes: float = DEFAULT_CHANGES,
        alpha0: float = 1.0,
        restart: str = "global",
        window: int = 800,
        threshold: float | None = None,
    ) -> None:
        shared = {"changes": changes, "alpha0": alpha0, "restart": restart}
        super().__init__(arms, horizon, seed, **shared, window=window, threshold=threshold)
        count, local = len(self.arms), is_local(restart)
        share = self._exploration_share(alpha0, checked_changes(changes))
        window = checks.whole("window", window, 2, MOST_REMEMBERED // count)
        if window % 2:
            raise ValueError(f"window must be even, so that it has two halves, not {window}")
        if threshold is None:
            threshold = math.sqrt(window * math.log(2 * count * self._needed_horizon() ** 2) / 2)
        detector = WindowHalves(count, window, checks.positive("threshold", threshold))
        self._start_pair(MKLUCBState(KLUCBState(count, local), detector, local, share))
