"""klUCB that is told when the means change."""

from adswitch.arms import Arms
from adswitch.policies.policy import Policy
from adswitch.policies.state import NO_ARM, Truth
from adswitch.policies.stationary.klucb import KLUCBState


class OracleRestartKLUCBState(KLUCBState):
    def peek(self, truth: Truth) -> None:
        if truth.just_changed():
            self.report_change(self.favourite(), NO_ARM)
            for arm in range(self.arms):
                self.forget(arm)


class OracleRestartKLUCB(Policy):
    """klUCB that clears all arms in the round of each abrupt change, as a perfect detector would.

    It is for simulation only, with no delay.

    Args:
        arms: Their names, or a count.
        horizon: Not needed.
        seed: Makes the choices repeatable.

    >>> import adswitch
    >>> scenario = adswitch.Scenario([[1, 0], [0, 1]], starts=[0, 500], horizon=1000)
    >>> adswitch.simulate(scenario, ["oracle-restart-klucb"], runs=1)["oracle-restart-klucb"].regret
    array([2.])
    """

    name = "oracle-restart-klucb"
    simulation_only = True

    def __init__(self, arms: Arms, *, horizon: int | None = None, seed: int | None = None) -> None:
        super().__init__(arms, horizon, seed)
        self._start(OracleRestartKLUCBState(len(self.arms)))
