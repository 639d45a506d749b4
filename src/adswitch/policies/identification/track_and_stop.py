"""Track-and-Stop (Garivier and Kaufmann, COLT 2016)."""

import math

import numpy as np

from adswitch import checks
from adswitch.arms import Arms
from adswitch.compiled import Floats, kernel
from adswitch.policies.identification.identifier import DEFAULT_DELTA, NO_BUDGET, Identifier, IdentifierState
from adswitch.stats.kl import kl
from adswitch.stats.weights import MOST_STEPS, SETTLED, Weights

THRESHOLDS = ("proven", "practical")
ROUNDING = 1e-12  # Weights closer than this are tied.


@kernel
def stopping_level(pulls: float, arms: int, log_delta: float, proven: bool) -> float:
    """The evidence that the leader needs against every rival."""
    return math.log(2.0 * pulls * (arms - 1) if proven else math.log(pulls) + 1) - log_delta


class TrackAndStopState(IdentifierState):
    log_delta: float
    proven: bool
    chosen: Floats  # pulls, with those whose reward is pending
    all_chosen: float
    unseen: int  # arms without a reward
    weights: Weights
    leader: int
    leaders: int  # how many arms share the highest mean
    doubt: int  # The rival that last kept it from stopping. It mostly does so again, which saves the rest.

    def __init__(self, arms: int, budget: int, delta: float, proven: bool) -> None:
        super().__init__(arms, budget)
        self.log_delta, self.proven = math.log(delta), proven
        self.chosen, self.unseen, self.weights = np.zeros(arms), arms, Weights(arms)

    def sample(self) -> int:
        arm = 0
        for other in range(1, self.arms):
            if self.chosen[other] < self.chosen[arm]:
                arm = other
        if not self.unseen and self.chosen[arm] >= math.sqrt(self.all_chosen) - self.arms / 2:
            arm = self._track() if self.leaders == 1 else self._least_chosen_leader()
        self.chosen[arm] += 1
        self.all_chosen += 1
        return arm

    def weigh(self, arm: int, reward: float) -> None:
        if self.chosen[arm] < self.pulls[arm]:
            self.chosen[arm] += 1
            self.all_chosen += 1
        self.unseen -= self.pulls[arm] == 1
        means = self.weights.means
        means[arm] = self.totals[arm] / self.pulls[arm]
        leader, leaders = 0, 1
        for other in range(1, self.arms):
            if means[other] > means[leader]:
                leader, leaders = other, 0
            leaders += means[other] == means[leader]
        self.leader, self.leaders = leader, leaders
        self.decided = not self.unseen and self._convinced()

    def front_runner(self) -> int:
        return self.leader

    def _convinced(self) -> bool:
        level = stopping_level(self.spent, self.arms, self.log_delta, self.proven)
        means, leader = self.weights.means, self.leader
        for _ in range(self.arms):
            rival = self.doubt
            if rival != leader:
                pooled = (self.totals[leader] + self.totals[rival]) / (self.pulls[leader] + self.pulls[rival])
                evidence = self.pulls[leader] * kl(means[leader], pooled)
                evidence += self.pulls[rival] * kl(means[rival], pooled)
                # Infinity is a pooled mean that was rounded to 0 or 1.
                if not level < evidence < math.inf:
                    return False
            self.doubt = rival + 1 if rival + 1 < self.arms else 0
        return True

    def _least_chosen_leader(self) -> int:
        """Tied leaders share all the weight, so one of them is always behind."""
        means, arm = self.weights.means, self.leader
        for other in range(self.leader + 1, self.arms):
            if means[other] == means[arm] and self.chosen[other] < self.chosen[arm]:
                arm = other
        return arm

    def _track(self) -> int:
        """The arm furthest behind its weight. Weights are refined only until they cannot change that."""
        weights, behind = self.weights, 0
        weights.lead_with(self.leader)
        for _ in range(MOST_STEPS):
            step = weights.improve()
            scale = self.all_chosen / weights.total
            most = second = -math.inf
            for arm in range(self.arms):
                arrears = scale * weights.ratios[arm] - self.chosen[arm]
                if arrears > most + ROUNDING * scale:
                    behind, most, second = arm, arrears, most
                else:
                    second = max(second, arrears)
            # A small Newton step leaves a relative error of about its square.
            if step < SETTLED or (step < 0.05 and most - second > 4 * step * step * scale):
                break
        return behind


class TrackAndStop(Identifier):
    """Pulls arms in the proportions that settle the question soonest, and stops when the evidence suffices.

    It pulls any arm with fewer than √t − K/2 of the t pulls so far, and otherwise the arm furthest behind its
    optimal weight. Tied leaders share the weight. It stops when the leader's log-likelihood ratio against
    every rival passes the threshold. Rewards that are no clicks are weighed as clicks with the same mean. A
    choice that awaits its reward counts as a pull, but only rewards can stop it. It also takes rewards that
    it did not ask for. A pull takes time in proportion to K.

    Args:
        arms: Their names, or a count.
        horizon: Not needed.
        seed: Makes the choices repeatable.
        delta: The largest chance of a wrong answer.
        threshold: "proven" is ln(2t(K − 1) / δ). "practical" is ln((ln t + 1) / δ), which stops about three
            times sooner and has no proof.
        budget: Give up after this many pulls. Without it, equal best means may never end.

    >>> policy = TrackAndStop(["good", "poor"], budget=1000)
    >>> while not policy.done:
    ...     arm = policy.choose()
    ...     policy.update(arm, arm == "good")
    >>> policy.best, policy.pulls
    ('good', 9)
    """

    name = "track-and-stop"

    def __init__(
        self,
        arms: Arms,
        *,
        horizon: int | None = None,
        seed: int | None = None,
        delta: float = DEFAULT_DELTA,
        threshold: str = "proven",
        budget: int | None = None,
    ) -> None:
        super().__init__(arms, horizon, seed, delta, budget, threshold=threshold)
        self.threshold = checks.one_of("threshold", threshold, THRESHOLDS)
        proven = self.threshold == "proven"
        self._start(TrackAndStopState(len(self.arms), self.budget or NO_BUDGET, self.delta, proven))
