"""The evidence on each part of the visitors, from the decision at which their partition was chosen.

Evidence that came before played a part in that choice, so it confirms nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from adswitch.assessment.counts import Counts
from adswitch.assessment.tally import VIEWS, Tally
from adswitch.experiment.counters import News, news_columns
from adswitch.experiment.records import Columns
from adswitch.policies.attributes.partition import Partition
from adswitch.stats.noise import Floats


class Codes(NamedTuple):
    """The attributes' codes for some decisions, and for those of some news."""

    decisions: NDArray[np.int64]
    news: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Segmented:
    partition: Partition
    wheres: list[dict[str, Any]]
    start: int
    tally: Tally  # Its groups run through the parts, for one pool after another.

    def updated(self, decisions: Columns, news: Sequence[News], codes: Codes) -> Self:
        partition = self.partition
        groups = decisions["pool"] * partition.count + partition.parts(codes.decisions)
        tally = self.tally.with_views(decisions["time"], decisions["arm"], groups, decisions["probability"])
        if news:
            numbers, arms, pools, chances, values, _, before = news_columns(news)
            columns = numbers - self.start, arms, pools * partition.count + partition.parts(codes.news)
            tally = tally.with_rewards(
                *(x[numbers >= self.start] for x in (*columns, chances, values, before))
            )
        return replace(self, tally=tally)

    def counts(self, whole: Tally, maturity: Floats) -> Counts:
        """With the `maturity` of the whole experiment's periods."""
        ends = self.start + np.append(self.tally.starts[1:], self.tally.decisions)[: len(self.tally.starts)]
        return self.tally.counts(True, maturity[np.searchsorted(whole.starts, ends - 1, "right") - 1])

    def groups(self, parts: Sequence[int]) -> list[int]:
        return [group for group in range(self.tally.sums.shape[1]) if group % self.partition.count in parts]

    def views(self, parts: Sequence[int]) -> Floats:
        """[period, arm]"""
        return np.asarray(self.tally.sums[VIEWS, self.groups(parts)].sum(axis=0))
