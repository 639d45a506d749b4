"""All that an experiment has counted, as of one moment. Its size grows with the logarithm of the traffic."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from adswitch.assessment.tally import VIEWS, Tally
from adswitch.experiment import delays
from adswitch.experiment.counters import News, news_columns
from adswitch.experiment.records import Columns
from adswitch.experiment.segmented import Codes, Segmented
from adswitch.policies import storage
from adswitch.policies.attributes.partition import Partition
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
    # With attributes:
    segmented: Segmented | None = None
    taught: tuple[
        int, ...
    ] = ()  # The decisions below each have been learned for one more equal part of a view.

    @classmethod
    def empty(cls, arms: int, amounts: bool = False) -> Self:
        tally = Tally.empty(arms, amounts)
        return cls(tally, np.zeros((len(delays.ENDS), arms)), np.zeros(arms), tally.observed.sum(axis=1))

    def with_arms(self, arms: int) -> Self:
        added = arms - len(self.untimed)
        by_arm = (self.delay_counts, self.untimed, self.absorbed)
        counts, untimed, absorbed = (np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, added)]) for x in by_arm)
        segmented = self.segmented and replace(self.segmented, tally=self.segmented.tally.with_arms(arms))
        return type(self)(
            self.tally.with_arms(arms),
            counts,
            untimed,
            absorbed,
            self.delay_ranges,
            self.time,
            segmented,
            self.taught,
        )

    def updated(
        self, decisions: Columns, news: Sequence[News], now: float, codes: Codes | None = None
    ) -> Self:
        """With the decisions and rewards since."""
        segmented = codes and self.segmented and self.segmented.updated(decisions, news, codes)
        tally = self.tally.with_views(*(decisions[name] for name in ("time", "arm", "pool", "probability")))
        if not news:
            return replace(self, tally=tally, time=now, segmented=segmented or None)
        numbers, arms, pools, probabilities, values, waits, before = news_columns(news)
        tally = tally.with_rewards(numbers, arms, pools, probabilities, values, before)
        paid = (before == 0) & (numbers >= self.untimed.sum())
        counts, ranges = delays.with_delays(self.delay_counts, self.delay_ranges, arms[paid], waits[paid])
        return replace(
            self, tally=tally, delay_counts=counts, delay_ranges=ranges, time=now, segmented=segmented or None
        )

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
        description: dict[str, Any] = {"version": VERSION, "time": self.time, "taught": self.taught}
        arrays = _tally_arrays(self.tally, "")
        if segmented := self.segmented:
            description["segmented"] = astuple(segmented.partition), segmented.wheres, segmented.start
            arrays |= _tally_arrays(segmented.tally, "segmented_")
        by_arm = np.vstack([self.untimed, self.absorbed, self.delay_counts])
        return storage.encode(description, by_arm=by_arm, delay_ranges=self.delay_ranges, **arrays)

    @classmethod
    def from_bytes(cls, saved: bytes) -> Self:
        with storage.decoding(saved, "experiment") as (description, arrays):
            storage.check_version(description, VERSION, "experiment")
            segmented = None
            if "segmented" in description:
                partition, wheres, start = description["segmented"]
                segmented = Segmented(Partition(*partition), wheres, start, _tally(arrays, "segmented_"))
            (untimed,), absorbed, delay_counts = np.split(arrays["by_arm"], [1, -len(delays.ENDS)])
            later = arrays["delay_ranges"], description["time"], segmented, tuple(description["taught"])
            return cls(_tally(arrays, ""), delay_counts, untimed, absorbed, *later)


def _tally_arrays(tally: Tally, prefix: str) -> dict[str, Floats]:
    times, counts = (
        [tally.first_times, tally.last_times],
        np.append(tally.certain, [tally.drawn, tally.decisions]),
    )
    return {prefix + "sums": tally.sums, prefix + "times": np.array(times), prefix + "counts": counts}


def _tally(arrays: dict[str, Floats], prefix: str) -> Tally:
    sums, (first_times, last_times), counts = (arrays[prefix + name] for name in ("sums", "times", "counts"))
    return Tally(sums, first_times, last_times, counts[:-2], int(counts[-2]), int(counts[-1]))
