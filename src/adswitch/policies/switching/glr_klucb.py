"""GLR-klUCB (Besson, Kaufmann, Maillard and Seznec, JMLR 2022)."""

import math

from adswitch import checks
from adswitch.arms import Arms
from adswitch.policies.detectors.glr import GLR
from adswitch.policies.restarting import RestartingPolicy, RestartingState, is_local
from adswitch.policies.stationary.klucb import KLUCBState


class GLRKLUCBState(RestartingState):
    inner: KLUCBState
    detector: GLR


class GLRKLUCB(RestartingPolicy):
    """klUCB that restarts when a likelihood ratio test finds a change in an arm's rewards.

    The test fires when some split of the arm's n rewards into two means gains more than ln(n^1.5 / `delta`).
    It stores about 2 ln n points for noisy rewards, and up to n for a drift without noise.

    Args:
        arms: Their names, or a count.
        horizon: T, the number of rounds that you expect. Only the defaults need it.
        seed: Makes the choices repeatable.
        alpha0: In episode k, a share α = `alpha0` √(k K ln T / T) of the rounds explores: each arm once, at
            the start of every ⌈K / α⌉ rounds. The paper's theory has 1, and 0.1 did better in its
            experiments.
        restart: "global" clears all arms after a change, and "local" only the one that changed.
        delta: The test's confidence, by default 1 / √T.

    >>> policy = GLRKLUCB(["red", "blue"], horizon=10_000, seed=1, alpha0=0.1)
    >>> for round in range(10_000):
    ...     arm = policy.choose()
    ...     policy.update(arm, arm == ("red" if round < 5000 else "blue"))
    >>> policy.changes
    [Change(round=5002, previous='red', best=None)]
    """

    name = "glr-klucb"

    def __init__(
        self,
        arms: Arms,
        *,
        horizon: int | None = None,
        seed: int | None = None,
        alpha0: float = 1.0,
        restart: str = "global",
        delta: float | None = None,
    ) -> None:
        super().__init__(arms, horizon, seed, alpha0=alpha0, restart=restart, delta=delta)
        count, local, share = len(self.arms), is_local(restart), self._exploration_share(alpha0, 1)
        delta = 1 / math.sqrt(self._needed_horizon()) if delta is None else checks.fraction("delta", delta)
        self._start_pair(
            GLRKLUCBState(KLUCBState(count, local), GLR(count, delta), local, share, rising=True)
        )
