"""Bound what one network address can do with the page key, which is public.

An office or a mobile carrier sends many visitors who behave like all others. So besides a high limit on its
decisions, an address is held to what honest visitors could plausibly have done.
"""

import logging
import math
from collections import Counter, OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field

from adswitch.experiment.counters import Counters
from adswitch.experiment.settings import DAY
from adswitch.stats.amounts import USUAL_REACH

MOST_DECISIONS = 5000  # a day, from one address, in one experiment
MOST_ADDRESSES = 100_000  # that are remembered
KEENNESS = 2.0  # An address's visitors may reward an arm this many times as often as others do.
ERRORS = 3.0  # standard ones, beyond that
log = logging.getLogger(__name__)


@dataclass(slots=True)
class Conduct:
    """What an address has done in one experiment since the time `since`. Counts are by arm."""

    since: float
    muted: bool = False
    requests: int = 0
    freaks: int = 0  # orders beyond `reach`
    reach: float = math.inf
    views: Counter[int] = field(default_factory=Counter)
    rewards: Counter[int] = field(default_factory=Counter)
    # Views over their probability, and the variance of that: each arm's should come to all views.
    weights: dict[int, tuple[float, float]] = field(default_factory=dict)

    def may_decide(self) -> bool:
        self.requests += 1
        if self.requests == MOST_DECISIONS + 1:
            log.warning(
                "One address has used up its %d decisions a day. Is --trusted-proxies right?", MOST_DECISIONS
            )
        return not self.muted and self.requests <= MOST_DECISIONS

    def saw(self, arm: int, probability: float) -> None:
        """A page says which offers it showed, and must not pick them by their arm."""
        self.views[arm] += 1
        weight, variance = self.weights.get(arm, (0.0, 0.0))
        weight, variance = self.weights[arm] = (
            weight + 1 / probability,
            variance + (1 - probability) / probability**2,
        )
        self.muted |= weight - self.views.total() > (ERRORS + 1.5) * math.sqrt(variance) + 1

    def may_pay(self, value: float, before: float, counters: Counters) -> bool:
        """The assessment withstands one freak order, so an address gets no second."""
        if not self.freaks:  # Its own freak must not raise its limit.
            self.reach = USUAL_REACH * sum(counters.reward) / (sum(counters.orders) or math.nan)
        large = value + max(before, 0) > self.reach
        self.freaks += large
        return not (large and self.freaks > 1)

    def may_reward(self, arm: int, wins: Sequence[float], decisions: Sequence[int]) -> bool:
        """Whether one more reward for this arm is plausible, given its rate and how the others fared."""

        def expected(place: int) -> float:
            return self.views[place] * (wins[place] + 1) / (max(decisions[place], wins[place]) + 1)

        others = [place for place in self.views if place != arm]
        level = (sum(self.rewards[place] for place in others) + 3) / (sum(map(expected, others)) + 3)
        usual = KEENNESS * expected(arm) * min(level, 1.0)
        self.muted |= self.rewards[arm] + 1 > usual + ERRORS * math.sqrt(usual) + 1.5
        return not self.muted


class Addresses:
    """Each server keeps its own, in memory only."""

    def __init__(self) -> None:
        self._conduct: OrderedDict[tuple[int, str], Conduct] = OrderedDict()

    def conduct(self, experiment: int, address: str, now: float) -> Conduct:
        found = self._conduct.pop((experiment, address), None)
        if not (found and abs(now - found.since) < DAY):
            found = Conduct(now)
        self._conduct[experiment, address] = found
        if len(self._conduct) > MOST_ADDRESSES:
            self._conduct.popitem(last=False)
        return found
