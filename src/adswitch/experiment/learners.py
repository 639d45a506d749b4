"""How a policy meets an experiment: live, from counts as they come, or by one ordered update a decision."""

from bisect import bisect
from dataclasses import replace
from itertools import accumulate
from random import Random
from typing import Any

import numpy as np

from adswitch.assessment.split import Confirmation
from adswitch.assessment.tally import VIEWS
from adswitch.experiment.knowledge import Knowledge
from adswitch.experiment.personal import PersonalSplit
from adswitch.experiment.records import Columns
from adswitch.experiment.settings import Settings
from adswitch.policies import registry
from adswitch.policies.attributes.codebook import Context
from adswitch.stats.noise import Floats

type Places = tuple[int, ...]

# The policy sees this many of the youngest periods singly, and those before in as many steps again.
YOUNG_PERIODS = 16
MOST_SPLITS = 1000  # that are remembered, one for each set of allowed arms


def new_policy(settings: Settings, seed: int) -> Any:
    """Its arms are the places in `settings.arms`."""
    try:
        policy = registry.make(settings.policy, len(settings.arms), horizon=settings.horizon, seed=seed)
        if settings.rewards == "amount":
            policy = registry.for_amounts("it", type(policy))(policy.arms, seed=seed)
        elif policy.top_reward > 1:
            raise ValueError("for amounts, set the experiment's rewards to 'amount'")
        if policy.keeps_history:
            raise ValueError("it keeps a long history of rewards, too much to keep storing; use tracker")
        policy.probabilities()  # Refuses a policy that cannot say how likely its choices are.
    except ValueError as error:
        raise ValueError(f"cannot serve {settings.policy!r}: {error}") from error
    return policy


def _longest_wait(settings: Settings) -> float:
    """From a decision to its reward, for a visitor who comes back at the last moment."""
    return settings.sticky_seconds + settings.reward_window_seconds


class OrderedLearner:
    """A textbook policy makes its own choices, and learns from each when it has settled."""

    def __init__(self, policy: Any, knowledge: Knowledge) -> None:
        self.policy, self.knowledge = policy, knowledge

    def look_ahead(self, settings: Settings, span: int) -> None:
        pass

    def absorb(self, settings: Settings) -> None:
        pass

    def teach(self, settled: Columns) -> None:
        own = settled[settled["held"] == 0]
        for arm, reward in zip(own["arm"].tolist(), np.maximum(own["reward"], 0).tolist(), strict=True):
            self.policy.update(arm, reward)

    def chances(self, places: Places) -> list[float]:
        return list(self.policy.probabilities().values())

    def chances_for(self, places: Places, context: Context) -> list[float]:
        return self.chances(places)

    def choose(self, places: Places, dice: Random) -> tuple[int, float]:
        return self.policy.choose(), self.policy.last_probability


class LiveLearner:
    """`policy` holds the periods in which no more rewards can come.

    Choices come from a copy of it that has also seen the younger periods, each view counted by the share of
    its reward that has had time to come. The copy is made afresh from the knowledge, so that the order in
    which rewards came leaves no trace.
    """

    def __init__(self, policy: Any, knowledge: Knowledge) -> None:
        self.policy, self.knowledge = policy, knowledge
        self._ahead: Any = None
        self._confirmation: Confirmation | None = None
        self._splits: dict[Places, tuple[list[float], list[float]]] = {}
        self._blind: dict[Places, list[float]] = {}
        self._last_places: Places = ()
        self._last_split: tuple[list[float], list[float]] = ([], [])

    def copy(self) -> LiveLearner:
        return LiveLearner(_copy(self.policy), self.knowledge)

    def absorb(self, settings: Settings) -> None:
        final = int(np.count_nonzero(self.knowledge.ages[1][:-1] >= _longest_wait(settings)))
        periods = self._unabsorbed(final)[1]
        if periods.size:
            self.policy.observe(_plausible(periods), 0.0)
            self.knowledge = replace(self.knowledge, absorbed=self.knowledge.absorbed + periods.sum(axis=1))

    def look_ahead(self, settings: Settings, span: int) -> None:
        """Work out the split for the next `span` decisions."""
        tally, maturity = self.knowledge.tally, self.knowledge.maturity(settings.reward_window_seconds)
        first, periods = self._unabsorbed(len(maturity))
        awaited = (periods[VIEWS] * (1 - maturity[first:])).sum(axis=0)
        periods[VIEWS] *= maturity[first:]
        if (older := periods.shape[1] - YOUNG_PERIODS) > YOUNG_PERIODS:
            steps = np.arange(YOUNG_PERIODS) * older // YOUNG_PERIODS
            periods = np.add.reduceat(periods, np.append(steps, np.arange(older, periods.shape[1])), axis=1)
        self._ahead = _copy(self.policy, self._ahead)
        self._ahead.observe(_plausible(periods), awaited.sum() + span)
        self._confirmation = (
            Confirmation(tally.counts(True, maturity), awaited, span) if settings.confirm else None
        )
        self._splits, self._last_places, self._blind = {}, (), {}
        if settings.attributes:
            self._personal = PersonalSplit(
                self.policy.attributes, self.knowledge, settings, self._confirmation
            )

    def _unabsorbed(self, stop: int) -> tuple[int, Floats]:
        """The first period that the policy has not taken in whole, and what it lacks of each up to `stop`."""
        sums, absorbed = self.knowledge.tally.observed[:, :stop], self.knowledge.absorbed
        first = int(np.searchsorted(sums[VIEWS].sum(axis=1).cumsum(), absorbed[VIEWS].sum() + 0.5))
        periods = sums[:, first:]
        lacking = sums[:, : first + 1].sum(axis=1, keepdims=True) - absorbed[:, None]
        periods[:, :1] = np.maximum(lacking, 0)
        return first, periods

    def teach(self, settled: Columns) -> None:
        pass

    def chances(self, places: Places) -> list[float]:
        return self._split(places)[0]

    def chances_for(self, places: Places, context: Context) -> list[float]:
        return self._personal.chances(places, self._blind.get(places) or self._policys_own(places), context)

    def _policys_own(self, places: Places) -> list[float]:
        if len(self._blind) == MOST_SPLITS:
            self._splits, self._blind = {}, {}
        among = places if len(places) < len(self._ahead.arms) else None
        self._blind[places] = list(self._ahead.probabilities(among).values())
        return self._blind[places]

    def choose(self, places: Places, dice: Random) -> tuple[int, float]:
        chances, ends = self._last_split if places is self._last_places else self._split(places)
        position = bisect(ends, dice.random())
        return places[position], chances[position]

    def _split(self, places: Places) -> tuple[list[float], list[float]]:
        """The chances, and their running sum without the last, which rounding could leave below 1."""
        if places not in self._splits:
            chances = self._policys_own(places)
            if self._confirmation and len(places) > 1:
                chances = self._confirmation.split(list(places), np.array(chances)).tolist()
            self._splits[places] = chances, list(accumulate(chances[:-1]))
        self._last_places, self._last_split = places, self._splits[places]
        return self._last_split


type Learner = OrderedLearner | LiveLearner


def learner_for(policy: Any, knowledge: Knowledge) -> Learner:
    return (LiveLearner if policy.live else OrderedLearner)(policy, knowledge)


def _copy(policy: Any, spare: Any = None) -> Any:
    if spare is None or spare.arms != policy.arms:
        spare = type(policy)(policy.arms, horizon=policy.horizon, seed=0, **policy.parameters)
    spare.adopt(policy)
    return spare


def _plausible(periods: Floats) -> Floats:
    """A reward that came sooner or later than expected still had a trial."""
    return np.concatenate([np.maximum(periods[:1], periods[1:2]), periods[1:]])
