"""How an experiment with attributes learns, and how it splits the traffic for one visitor."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from adswitch.assessment.split import Confirmation, raised
from adswitch.assessment.tally import VIEWS, Tally
from adswitch.experiment.counters import Counters, news_columns
from adswitch.experiment.knowledge import Knowledge
from adswitch.experiment.records import Records
from adswitch.experiment.segmented import Codes, Segmented
from adswitch.experiment.settings import Settings
from adswitch.policies.attributes.attributes import Attributes
from adswitch.policies.attributes.codebook import Context
from adswitch.policies.attributes.partition import improved

# A view is learned in this many equal parts, each when about so much of its reward has had time to come.
STEPS = 4
LATEST_PERIODS = 8  # The arm with most of their views is a part's leader.


def codes_of(
    known: Attributes, records: Records, knowledge: Knowledge, counters: Counters, learning: bool
) -> Codes:
    """For the decisions and the news that the knowledge lacks."""
    decisions = records.contexts(range(knowledge.tally.decisions, counters.next))
    news = records.contexts([each.number for each in counters.news])
    return Codes(known.coded(decisions, learning), known.coded(news))


def taught(
    known: Attributes, records: Records, knowledge: Knowledge, counters: Counters, codes: Codes, window: float
) -> Knowledge:
    """Teach the news, and the views that have matured. `knowledge` has both already."""
    tally, first_new = knowledge.tally, counters.next - len(codes.decisions)
    maturity = np.minimum.accumulate(knowledge.maturity(window).max(axis=1, initial=0))
    reached = np.append(tally.starts, tally.decisions)[
        np.searchsorted(-maturity, -(np.arange(STEPS) + 0.5) / STEPS)
    ]
    marks = np.maximum(np.maximum(reached, counters.settled), knowledge.taught)
    spans = [
        (start, stop) for start, stop in zip(knowledge.taught, marks.tolist(), strict=True) if start < stop
    ]
    numbers, arms, _, _, values, _, before = news_columns(counters.news)
    rows = [(numbers, arms, codes.news, np.zeros(len(arms)), values - before)]
    for start, stop in set(spans):
        views, old = records.columns(start, stop), records.contexts(range(start, min(stop, first_new)))
        new = codes.decisions[max(start - first_new, 0) : max(stop - first_new, 0)]
        part = np.full(len(views), spans.count((start, stop)) / STEPS)
        rows.append((views["number"], views["arm"], np.vstack([known.coded(old), new]), part, 0 * part))
    numbers, arms, coded, trials, rewards = map(np.concatenate, zip(*rows, strict=True))
    _, firsts, rank = np.unique(numbers, return_index=True, return_inverse=True)
    known.learn_rows(arms[firsts], coded[firsts], np.bincount(rank, trials), np.bincount(rank, rewards))

    segmented, current = knowledge.segmented, None
    if segmented:
        current = segmented.partition.limited_to(segmented.wheres, known)
        segmented = segmented if current is segmented.partition else replace(segmented, partition=current)
    if (partition := improved(known, current)) and partition is not current:
        blank = Tally.empty(len(tally.certain), tally.amounts)
        segmented = Segmented(partition, partition.wheres(known), tally.decisions, blank)
    return replace(knowledge, taught=tuple(marks.tolist()), segmented=segmented)


class PersonalSplit:
    """Until the next renewal. Rivals get the traffic to confirm the leader of the visitor's part."""

    def __init__(
        self, known: Attributes, knowledge: Knowledge, settings: Settings, overall: Confirmation | None
    ) -> None:
        self._known, self._knowledge, self._overall = known, knowledge, overall
        self._window, self._floors = settings.reward_window_seconds, cache(self._find_floors)
        self._counts: Any = None

    def chances(self, places: tuple[int, ...], blind: Sequence[float], context: Context) -> list[float]:
        known, segmented, part = self._known, self._knowledge.segmented, 0
        known.read(context)
        chances = known.chances(places, blind)
        if not self._overall or len(places) < 2:
            return chances
        if segmented:
            part = segmented.partition.part(known.codes)
        lead, floors = self._floors(places, part)
        return raised(chances, lead, floors if chances[lead] == max(chances) else None)

    def _find_floors(self, places: tuple[int, ...], part: int) -> tuple[int, list[float] | None]:
        knowledge, confirmation = self._knowledge, self._overall
        assert confirmation
        views = knowledge.tally.sums[VIEWS].sum(axis=0)
        if segmented := knowledge.segmented:
            views = segmented.views([part])
            if not views.any() or part == segmented.partition.count - 1:
                return 0, None
            self._counts = self._counts or segmented.counts(knowledge.tally, knowledge.maturity(self._window))
            awaited = (views * (1 - self._counts.maturity)).sum(axis=0)
            span = confirmation.span * views.sum() / segmented.tally.decisions
            confirmation = Confirmation(self._counts.of_groups(segmented.groups([part])), awaited, span)
        lead = int(views[-LATEST_PERIODS:, places].sum(axis=0).argmax())
        return lead, confirmation.floors(list(places), places[lead])
