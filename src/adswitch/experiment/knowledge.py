"""All that an experiment has counted, as of one moment. Its size grows with the logarithm of the traffic."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from adswitch.assessment.tally import VIEWS, Tally
from adswitch.experiment import delays
from adswitch.experiment.progress import News
from adswitch.experiment.records import Columns
from adswitch.policies import storage
from adswitch.stats.noise import Floats

VERSION = 1


@dataclass(frozen=True, eq=False)
class Knowledge:
    tally: Tally
    delay_counts: Floats  # [bin, arm]
    untimed: Floats  # each arm's first views, if the delays of their rewards are unknown
    absorbed: Floats  # what a live policy has taken in for good, [sum, arm]
    delay_ranges: Floats = field(default_factory=delays.no_ranges)
    time: float = -math.inf

    @classmethod
    def empty(cls, arms: int, amounts: bool = False) -> Self:
        tally = Tally.empty(arms, amounts)
        return cls(tally, np.zeros((len(delays.ENDS), arms)), np.zeros(arms), tally.observed.sum(axis=1))

    def with_arms(self, arms: int) -> Self:
        added = arms - len(self.untimed)
        by_arm = (self.delay_counts, self.untimed, self.absorbed)
        counts, untimed, absorbed = (np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, added)]) for x in by_arm)
        return type(self)(self.tally.with_arms(arms), counts, untimed, absorbed, self.delay_ranges, self.time)

    def updated(self, decisions: Columns, news: Sequence[News], now: float) -> Self:
        """With the decisions and rewards since."""
        tally = self.tally.with_views(*(decisions[name] for name in ("time", "arm", "pool", "probability")))
        if not news:
            return replace(self, tally=tally, time=now)
        columns = np.fromiter(chain.from_iterable(news), float).reshape(len(news), -1).T
        (numbers, arms, pools), (probabilities, values, waits, before) = (
            columns[:3].astype(np.intp),
            columns[3:],
        )
        tally = tally.with_rewards(numbers, arms, pools, probabilities, values, before)
        paid = (before == 0) & (numbers >= self.untimed.sum())
        counts, ranges = delays.with_delays(self.delay_counts, self.delay_ranges, arms[paid], waits[paid])
        return replace(self, tally=tally, delay_counts=counts, delay_ranges=ranges, time=now)

    @cached_property
    def ages(self) -> tuple[Floats, Floats]:
        """Of each period's first and last view. Whatever the clock said, a later view is no older."""
        times = np.stack([self.tally.first_times, self.tally.last_times], axis=1).ravel()
        ages = np.maximum.accumulate(np.maximum(self.time - times[::-1], 0))[::-1]
        return ages[::2], ages[1::2]

    def maturity(self, window: float) -> Floats:
        """The share of the reward that has come, [period, arm]. It is 1 once the `window` has passed."""
        views, (oldest, youngest) = self.tally.sums[VIEWS].sum(axis=0), self.ages
        shares = delays.maturity(self.delay_counts, self.delay_ranges, views, oldest, youngest, self.untimed)
        shares[youngest >= window] = 1.0
        return shares

    def to_bytes(self) -> bytes:
        tally = self.tally
        return storage.encode(
            {"version": VERSION, "time": self.time, "drawn": tally.drawn, "decisions": tally.decisions},
            sums=tally.sums,
            delay_ranges=self.delay_ranges,
            times=np.array([tally.first_times, tally.last_times]),
            by_arm=np.vstack([tally.certain, self.untimed, self.absorbed, self.delay_counts]),
        )

    @classmethod
    def from_bytes(cls, saved: bytes) -> Self:
        with storage.decoding(saved, "experiment") as (description, arrays):
            storage.check_version(description, VERSION, "experiment")
            (first_times, last_times), by_arm = arrays["times"], arrays["by_arm"]
            counts = description["drawn"], description["decisions"]
            tally = Tally(arrays["sums"], first_times, last_times, by_arm[0], *counts)
            absorbed, delay_counts = np.split(by_arm[2:], [-len(delays.ENDS)])
            return cls(tally, delay_counts, by_arm[1], absorbed, arrays["delay_ranges"], description["time"])
