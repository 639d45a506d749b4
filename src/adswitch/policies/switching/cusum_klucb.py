"""CUSUM-UCB (Liu, Lee and Shroff 2018), with klUCB's index."""

import math

from adswitch import checks
from adswitch.arms import Arms
from adswitch.policies.detectors.cusum import CUSUM
from adswitch.policies.restarting import RestartingPolicy, RestartingState, is_local
from adswitch.policies.stationary.klucb import KLUCBState
from adswitch.policies.switching.tuning import DEFAULT_CHANGES, checked_changes


class CUSUMKLUCBState(RestartingState):
    inner: KLUCBState
    detector: CUSUM


class CUSUMKLUCB(RestartingPolicy):
    """klUCB that restarts an arm whose rewards stray from the mean of its first ones.

    Args:
        arms: Their names, or a count.
        horizon: T, the number of rounds that you expect. Only the defaults need it.
        seed: Makes the choices repeatable.
        changes: How many changes you expect.
        alpha0: A round plays a random arm with probability `alpha0` √(`changes` K ln T / T).
        restart: "global" clears all arms after a change, and "local" only the one that changed.
        warmup: How many rewards give the first mean.
        epsilon: How far each reward may stray for free.
        threshold: How much the rest must add up to. By default ln(T / `changes`), and at least ln 2.

    >>> policy = CUSUMKLUCB(["red", "blue"], horizon=10_000, seed=1)
    >>> for round in range(5500):
    ...     arm = policy.choose()
    ...     policy.update(arm, arm == ("red" if round < 5000 else "blue"))
    >>> policy.changes[0].previous, 5000 < policy.changes[0].round < 5020
    ('red', True)
    """

    name = "cusum-klucb"

    def __init__(
        self,
        arms: Arms,
        *,
        horizon: int | None = None,
        seed: int | None = None,
        changes: float = DEFAULT_CHANGES,
        alpha0: float = 1.0,
        restart: str = "local",
        warmup: int = 400,
        epsilon: float = 0.05,
        threshold: float | None = None,
    ) -> None:
        shared = {"changes": changes, "alpha0": alpha0, "restart": restart}
        super().__init__(arms, horizon, seed, **shared, warmup=warmup, epsilon=epsilon, threshold=threshold)
        share = self._exploration_share(alpha0, checked_changes(changes))
        if threshold is None:
            threshold = math.log(max(self._needed_horizon() / changes, 2))
        detector = CUSUM(
            len(self.arms),
            checks.whole("warmup", warmup),
            checks.number("epsilon", epsilon, 0, 1),
            checks.positive("threshold", threshold),
        )
        inner = KLUCBState(len(self.arms))
        self._start_pair(CUSUMKLUCBState(inner, detector, is_local(restart), share, at_random=True))
