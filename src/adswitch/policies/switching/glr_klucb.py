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

    In episode k it explores in a share `alpha0` √(k K ln T / T) of the rounds. `restart` clears all arms
    ("global") or the one that changed ("local"). `delta`, the test's confidence, is 1 / √T by default.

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
