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
    """klUCB that restarts an arm whose rewards stray from the mean of its first `warmup`.

    What exceeds `epsilon` a reward must add up to more than `threshold`, by default ln(T / `changes`).
    With probability `alpha0` √(`changes` K ln T / T) a round plays a random arm.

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
