"""The rules of deciding and rewarding. `Experiment` and the service both run these, on their own records."""

import math
from bisect import bisect
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from itertools import accumulate
from random import Random
from typing import Any, Literal, NamedTuple

import numpy as np

from adswitch.assessment.tally import MOST_POOLS, VIEWS
from adswitch.experiment import personal, settling
from adswitch.experiment.counters import NEVER, Counters, News
from adswitch.experiment.holdout import Holdout
from adswitch.experiment.knowledge import Knowledge
from adswitch.experiment.learners import Learner, Places, learner_for, new_policy
from adswitch.experiment.records import COLUMNS, UNPAID, Columns, Record, Records
from adswitch.experiment.segmented import Codes
from adswitch.experiment.settings import Settings
from adswitch.policies.attributes.codebook import Context
from adswitch.policies.registry import parse_spec

type RewardStatus = Literal["accepted", "duplicate", "late", "unknown"]

# With R rewards so far, the split is renewed after about this many times √R more, or the views that should
# have brought them. Renewing costs more with more arms, so then it waits longer.
RENEWAL = 1.15
FEWEST_VIEWS, MOST_VIEWS, MOST_REWARDS = 12, 4096, 256
ASK_AGAIN_SECONDS = 10.0
MOST_POOLED_ARMS = 512  # With many arms there are fewer pools.


class Choice(NamedTuple):
    """The fields that a decision's record gets from the draw."""

    arm: int
    probability: float
    holdout: float
    held: int
    pool: int


def spacing(knowledge: Knowledge) -> tuple[int, int]:
    """After how many more views, or rewards, the split is renewed."""
    root, arms = math.sqrt(knowledge.delay_counts.sum() + 1), len(knowledge.untimed)
    views = RENEWAL * (knowledge.tally.decisions - knowledge.untimed.sum()) / root
    rewards = min(1.25 * RENEWAL * root, MOST_REWARDS)
    return int(min(max(views, FEWEST_VIEWS), MOST_VIEWS)) + int(arms * min(4 + root / 2, 20)), int(
        rewards + arms * min(root / 20, 1)
    )


def _check_fit(policy: Any, settings: Settings) -> None:
    if not policy.live and [arm.status for arm in settings.arms] != ["active"] * len(policy.arms):
        raise ValueError(f"{settings.policy} cannot add, pause or retire arms; tracker can")
    if settings.attributes and not policy.uses_attributes:
        raise ValueError(f"{settings.policy} cannot use attributes; tracker can")


def _fixed(settings: Settings) -> object:
    return parse_spec(settings.policy), settings.horizon, settings.rewards


class Core:
    """For one thread at a time. Every call is told the time."""

    def __init__(
        self, settings: Settings, counters: Counters, learner: Learner, records: Records, dice: Random
    ) -> None:
        self.counters, self.learner, self.records, self.dice = counters, learner, records, dice
        self.learned = False  # Set when the learner changes in a way that only storing it can keep.
        self.renew_elsewhere: Callable[[], None] | None = None  # Asks for a copy to do the renewing.
        self._uncounted: Columns = np.empty(0, COLUMNS)
        _check_fit(learner.policy, settings)
        self._adopt(settings)
        self._plan()

    def resume(self, counters: Counters, records: Records) -> None:
        """Go on from where a copy of this core has got to, which has learned nothing since."""
        self.counters, self.records, self._due_time = counters, records, -NEVER
        if len(counters.news) >= self._due_rewards:
            self._due_number = 0

    @staticmethod
    def new_learner(settings: Settings, dice: Random) -> Learner:
        return learner_for(
            new_policy(settings, dice.getrandbits(53)),
            Knowledge.empty(len(settings.arms), settings.rewards == "amount"),
        )

    def _adopt(self, settings: Settings) -> None:
        self.settings = settings
        self.places = {arm.name: place for place, arm in enumerate(settings.arms)}
        self.active = tuple(place for place, arm in enumerate(settings.arms) if arm.status == "active")
        self.holdout = Holdout(settings.holdout, self.places.get(settings.control))
        self.winner = self.places.get(settings.winner)
        self.amounts = settings.rewards == "amount"
        self.live: bool = self.learner.policy.live
        self.counters.set_arms(len(settings.arms))
        policy, knowledge = self.learner.policy, self.learner.knowledge
        if knowledge.taught and not policy.attributes.names.issubset(settings.attributes):
            del policy.attributes  # What was learned is mixed up with an attribute that is no longer wanted.
            knowledge = replace(knowledge, taught=(), segmented=None)
        if new := [name for name in settings.attributes if name not in policy.attributes.names]:
            policy.attributes.add(new)
            knowledge = replace(knowledge, taught=knowledge.taught or (self.counters.next,) * personal.STEPS)
        self.learner.knowledge = knowledge

    def change(self, settings: Settings, now: float) -> None:
        """Take on new settings and keep the evidence. If they are refused, nothing changes."""
        old = self.settings
        self.relearn(settings, now)
        self.leave_behind(old, now)

    def relearn(self, settings: Settings, now: float) -> None:
        """The slow half of `change`. It writes no records, so a copy of this core can do it."""
        learner = self.learner
        if not self.counters.next:
            learner = self.new_learner(settings, self.dice)
        elif _fixed(settings) != _fixed(self.settings):
            raise ValueError(
                "the policy and horizon are fixed after the first decision, and so is the kind of rewards: "
                "start a new experiment"
            )
        _check_fit(learner.policy, settings)
        if added := range(len(learner.policy.arms), len(settings.arms)):
            learner.policy.add_arms(added)
        self.learner = learner_for(learner.policy, learner.knowledge.with_arms(len(settings.arms)))
        self._adopt(settings)
        self.renew(now)

    def leave_behind(self, old: Settings, now: float) -> None:
        """The quick half of `change`."""
        counters = self.counters
        counters.set_arms(len(self.settings.arms))
        if self.settings.reward_window_seconds > old.reward_window_seconds:
            self.settle(now, settings=old)
            counters.closed = counters.settled
        if self.settings.control != old.control:  # The holdout so far stood for something else.
            counters.groups, counters.lift_from = {}, counters.next
        counters.settle_at = counters.prune_at = -NEVER  # The window or the retention may be shorter now.

    def allowed(self, among: Iterable[Any] | None) -> Places:
        """The places of the arms that a request can get."""
        if among is None:
            return self.active
        if isinstance(among, str) or not isinstance(among, Iterable):
            raise ValueError(f"among must be a list of arms, not {among!r}")
        try:
            wanted = {self.places[name] for name in among}
        except (KeyError, TypeError) as error:
            raise ValueError(f"among names {error.args[0]!r}, which is no arm of this experiment") from None
        places = tuple(place for place in sorted(wanted) if self.settings.arms[place].status == "active")
        if not places:
            raise ValueError("every arm in among is paused or retired" if wanted else "among is empty")
        if len(places) == len(self.active):
            return self.active
        if not self.live:
            raise ValueError(f"{self.settings.policy} cannot limit a request to some arms; tracker can")
        return places

    def decide(
        self,
        now: float,
        places: Places,
        visitor: Hashable | None,
        request: Hashable | None,
        context: Context | None,
    ) -> tuple[int, int, int, float]:
        """The number, token, arm and probability of a new decision, or of the one that the keys have.

        Here and below, `context` is what `Settings.kept_of` gives.
        """
        if (visitor is not None or request is not None) and (
            record := self._again(now, places, visitor, request)
        ):
            return record.number, record.token, record.arm, record.probability
        if self.counters.next >= self._due_number or not self._calm_from <= now < self._due_time:
            self._keep_up(now)
        choice = self._draw(places, context)
        return self.counters.next, self._record(now, choice, visitor, request, context), choice[0], choice[1]

    def offer(
        self, now: float, places: Places, visitor: Hashable | None, context: Context | None
    ) -> tuple[Choice, float]:
        """For a live policy: a choice that counts only once it is taken up, and how long it is sticky."""
        if visitor is not None and (record := self._sticky(visitor, places, now)):
            choice = Choice(record.arm, record.probability, record.holdout, record.held, record.pool)
            return choice, self.settings.sticky_seconds - (now - record.time)
        if self.is_stale(now):
            self._keep_up(now)
        return Choice(*self._draw(places, context)), self.settings.sticky_seconds

    def take_up(
        self, now: float, choice: Choice, visitor: Hashable | None, request: Hashable, context: Context | None
    ) -> None:
        if not self._again(now, (choice.arm,), visitor, request):
            self._record(now, choice, visitor, request, context)

    def _again(
        self, now: float, places: Places, visitor: Hashable | None, request: Hashable | None
    ) -> Record | None:
        """The decision that the keys have already, if any."""
        record = None if request is None else self.records.claimed(request)
        if record is None and visitor is not None and (record := self._sticky(visitor, places, now)):
            if (self.amounts or record.reward == UNPAID) and now > record.time + record.returned:
                self.records.replace(record._replace(returned=now - record.time))
            if request is not None:
                self.records.claim(request, record.number)
        return record

    def _draw(self, places: Places, context: Context | None) -> tuple[int, float, float, int, int]:
        """The fields of a `Choice`."""
        if self.winner is not None and self._ends(places):
            return self.winner, 1.0, 0.0, 1, 0  # As if held out, since the policy did not choose it.
        held, share = 0, self.holdout.share and self.holdout.share_of(places)
        if share and self.dice.random() < share:
            held = 1
            position = self.holdout.position(places, self.dice)
            arm, probability = places[position], self.chances(places, context)[position]
        elif context is not None:
            chances = self.learner.chances_for(places, context)
            position = bisect(list(accumulate(chances[:-1])), self.dice.random())
            arm, probability = places[position], chances[position]
        else:
            arm, probability = self.learner.choose(places, self.dice)
            if not self.live:
                self.counters.chosen += 1
        if share and not held:
            probability = self.holdout.chance(probability, arm, places)
        return arm, probability, share, held, 0 if places is self.active else self._pool(places)

    def _ends(self, places: Places) -> bool:
        """Whether a request gets the winner. Only its own `among` can rule that out."""
        return self.winner is not None and (places is self.active or self.winner in places)

    def _record(
        self,
        now: float,
        choice: tuple[int, float, float, int, int],
        visitor: Hashable | None,
        request: Hashable | None,
        context: Context | None,
    ) -> int:
        """Returns the new decision's token."""
        records, counters, number = self.records, self.counters, self.counters.next
        arm, probability, holdout, held, pool = choice  # A call with a star would be slower.
        token = records.add(number, now, arm, probability, holdout, held, pool)
        if context:
            records.describe(number, context)
        if number == counters.settled:
            self._settle_by(now + self.settings.reward_window_seconds)
        counters.next = number + 1
        counters.decisions[arm] += 1
        if visitor is not None:
            records.claim(visitor, number)
        if request is not None:
            records.claim(request, number)
        return token

    def preview(self, now: float, places: Places, visitor: Any, context: Context | None) -> tuple[int, float]:
        """An arm and its probability, with nothing recorded."""
        if visitor is not None and (record := self._sticky(visitor, places, now)):
            return record.arm, record.probability
        if self.is_stale(now):
            self._keep_up(now)
        chances = self.chances(places, context)
        # Seeded by the visitor, so that asking again does not make their page flicker.
        [position] = Random(visitor).choices(range(len(places)), chances)
        return places[position], chances[position]

    def _sticky(self, visitor: Hashable, places: Places, now: float) -> Record | None:
        record = self.records.claimed(visitor)
        if record and settling.within(now - record.time, self.settings.sticky_seconds):
            return (
                record
                if (record.arm == self.winner if self._ends(places) else record.arm in places)
                else None
            )
        return None

    def _pool(self, places: Places) -> int:
        pools, arms = self.counters.pools, list(places) if len(places) > 1 else []
        if arms not in pools:
            if len(pools) >= min(MOST_POOLS, max(MOST_POOLED_ARMS // len(self.places), 1)):
                return len(pools) + 1
            pools.append(arms)
        return pools.index(arms) + 1

    def chances(self, places: Places, context: Context | None = None) -> list[float]:
        """Each arm's chance of being the next decision, through the policy or the holdout."""
        if self._ends(places):
            return [float(place == self.winner) for place in places]
        learner = self.learner
        chances = learner.chances(places) if context is None else learner.chances_for(places, context)
        return self.holdout.chances(chances, places)

    def reward(self, now: float, record: Record | None, value: float, event: Hashable | None) -> RewardStatus:
        records, counters = self.records, self.counters
        if event is not None and records.claimed(event):
            return "duplicate"
        if record is None:
            return "unknown"
        if record.reward != UNPAID and not (self.amounts and event is not None):
            return "duplicate"
        number, arm, delay = record.number, record.arm, now - record.time
        if delay >= record.returned + self.settings.reward_window_seconds or (
            number < counters.closed and not record.returned
        ):
            if value > 0 and not record.late:
                counters.late[arm] += 1
                records.replace(record._replace(late=1))
            return "late"
        before = max(record.reward, 0.0)
        if record.reward != UNPAID:  # What rounding leaves of a full refund is no order.
            value = 0.0 if math.isclose(value, -record.reward) else value + record.reward
        records.replace(record := record._replace(reward=value))
        if event is not None:
            records.claim(event, number)
        value = max(value, 0.0)
        counters.reward[arm] += value - before
        if self.amounts:
            counters.orders[arm] += (value > 0) - (before > 0)
        if number < counters.settled:
            settling.count(counters, records, np.array([record], COLUMNS), self.amounts, before)
            self.learned |= not self.live  # Its updates could no longer be replayed from the records.
        elif number == counters.settled:
            self._settle_by(now)
        if value != before:
            counters.news.append(News(number, arm, record.pool, record.probability, value, delay, before))
            if len(counters.news) >= self._due_rewards:
                self._due_number = 0
        return "accepted"

    def _settle_by(self, time: float) -> None:
        self.counters.settle_at = min(self.counters.settle_at, time + settling.SETTLING_DELAY)
        if not self.live:
            self._due_time = min(self._due_time, self.counters.settle_at)

    def is_stale(self, now: float) -> bool:
        """Whether enough has happened for the split to be worked out again."""
        return self.counters.next >= self._due_number or not self._calm_from <= now < self._matures_at

    def is_due(self, now: float) -> bool:
        """Whether `catch_up` has work to do."""
        return self.is_stale(now) or min(self.counters.settle_at, self.counters.prune_at) <= now

    def _keep_up(self, now: float) -> None:
        if self.records.tidied_in_passing:
            return self.catch_up(now)
        if self.is_stale(now):
            self._renew_soon(now)
        self._due_time = self._matures_at
        return None

    def catch_up(self, now: float, most: float = math.inf) -> None:
        """Do what is due: learn, and settle and delete up to `most` decisions each."""
        counters = self.counters
        if stale := self.is_stale(now):
            self._renew_soon(now)
        if stale or counters.settle_at <= now:
            self.settle(now, most)
        settling.watch_clock(counters, now, self.records.longest_pause)
        if stale or counters.prune_at <= now:
            if counters.prune_at <= now and self.counted() < counters.settled:
                self._renew_soon(now)
            self.prune(now, most)
        self._due_time = self._matures_at if self.live else min(self._matures_at, counters.settle_at)

    def settle(self, now: float, most: float = math.inf, settings: Settings | None = None) -> None:
        for columns in settling.settle(self.counters, self.records, settings or self.settings, now, most):
            self.learner.teach(columns)

    def prune(self, now: float, most: float) -> None:
        settling.watch_clock(self.counters, now, self.records.longest_pause)
        if settling.prune(self.counters, self.records, self.settings, self.counted(), most):
            self.learned |= not self.live

    def counted(self) -> int:
        """Nothing more is to be learned from the records below this number."""
        knowledge = self.learner.knowledge
        rewarded = (each.number for each in self.counters.news if knowledge.taught)
        return min([knowledge.tally.decisions, *knowledge.taught, *rewarded])

    def codes(self, learning: bool) -> Codes | None:
        """With attributes, the codes of the uncounted decisions and of the news."""
        if not self.settings.attributes:
            return None
        return personal.codes_of(
            self.learner.policy.attributes, self.records, self.learner.knowledge, self.counters, learning
        )

    def uncounted(self) -> Columns:
        """The decisions that the knowledge lacks. Each is read once, so their rewards may be out of date."""
        known = self._uncounted
        new = self.records.columns(self.learner.knowledge.tally.decisions + len(known), self.counters.next)
        self._uncounted = np.concatenate([known, new]) if len(known) else new
        return self._uncounted

    def _renew_soon(self, now: float) -> None:
        if not self.renew_elsewhere:
            return self.renew(now)
        self.renew_elsewhere()
        self._due_number = self.counters.next + spacing(self.learner.knowledge)[0]
        self._calm_from, self._matures_at = now - settling.CLOCK_SKEW, now + ASK_AGAIN_SECONDS
        return None

    def renew(self, now: float) -> None:
        learner, codes = self.learner, self.codes(learning=True)
        learner.knowledge = learner.knowledge.updated(self.uncounted(), self.counters.news, now, codes)
        if codes:
            window = self.settings.reward_window_seconds
            learner.knowledge = personal.taught(
                learner.policy.attributes, self.records, learner.knowledge, self.counters, codes, window
            )
        self.counters.news, self._uncounted = [], self._uncounted[:0].copy()
        self.learner.absorb(self.settings)
        self.learned = True
        self._plan()

    def _plan(self) -> None:
        """Work out the split from the learner's knowledge alone, and when to do so again."""
        knowledge, wait = self.learner.knowledge, self.settings.reward_window_seconds
        views, self._due_rewards = spacing(knowledge)
        self.learner.look_ahead(self.settings, views)
        self._due_number = (
            knowledge.tally.decisions + views if len(self.counters.news) < self._due_rewards else 0
        )
        # Silence is news too: time alone makes the split stale, once as many more views have run out of it.
        ages = knowledge.ages[1]
        young = int(np.count_nonzero(ages >= wait))
        running_out = young + np.searchsorted(
            knowledge.tally.sums[VIEWS, :, young:].sum(axis=(0, 2)).cumsum(), views
        )
        self._matures_at = (
            knowledge.time + wait - float(ages[running_out]) if running_out < len(ages) else NEVER
        )
        self._calm_from, self._due_time = knowledge.time - settling.CLOCK_SKEW, -NEVER
