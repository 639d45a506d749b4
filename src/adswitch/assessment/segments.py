"""Whether parts of the visitors have different best arms, and which parts belong together."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from adswitch.assessment.assess import Assessment
from adswitch.assessment.counts import Counts
from adswitch.stats.contrast import noisy_contrast, randomised_contrast
from adswitch.stats.leads import find_leads
from adswitch.stats.noise import Floats
from adswitch.stats.verdict import LARGEST_FALL


@dataclass(frozen=True)
class Judged[Detail]:
    """The evidence on some visitors. `times` are its settled periods', on an axis that all parts share."""

    counts: Counts
    times: Floats
    assessment: Assessment
    detail: Detail

    @property
    def history(self) -> tuple[int | None, ...]:
        return (*(change.previous for change in self.assessment.verdict.changes), self.assessment.leader)


def segments[Detail](
    wheres: Sequence[dict[str, Any]], judge: Callable[[list[int]], Judged[Detail]], error_rate: float
) -> list[tuple[dict[str, Any], Judged[Detail]]]:
    """Each segment's description and evidence. There are none unless two are shown to have differed.

    Args:
        wheres: The parts' descriptions.
        judge: Assesses some of the parts together.
        error_rate: The largest chance of ever showing a difference where one arm is best for all.
    """
    found = [(where, [part], judge([part])) for part, where in enumerate(wheres)]
    for name in wheres[0]:  # Join parts that have the same history and differ in one attribute's values.
        alike: dict[object, list[Any]] = {}
        for where, parts, judged in found:
            rest = repr(
                [values for other, values in where.items() if other != name or isinstance(values, dict)]
            )
            alike.setdefault((rest, judged.history), []).append((where, parts, judged))
        found = [_joined(name, each, judge) if len(each) > 1 else each[0] for each in alike.values()]
    arms = {arm for _, _, judged in found for arm in judged.history if arm is not None}
    goal = len(wheres) * math.comb(len(arms), 2) / error_rate
    for pair in combinations(sorted(arms), 2):
        leads = [*_sure_leads(judged, pair, goal) for _, _, judged in found]
        for (arm, start, end), (other, its_start, its_end) in combinations(leads, 2):
            if arm != other and max(start, its_start) <= min(end, its_end):
                return [(where, judged) for where, _, judged in found]
    return []


def _joined[Detail](name: str, alike: list[Any], judge: Callable[[list[int]], Judged[Detail]]) -> Any:
    parts = [*own for _, own, _ in alike]
    return (
        alike[0][0] | {name: [*where[name] for where, _, _ in alike]},
        parts,
        judge(parts),
    )


def _sure_leads(judged: Judged[Any], pair: tuple[int, int], goal: float) -> list[tuple[int, float, float]]:
    """From when to when an arm of the pair, which has led this part, was surely ahead of the other."""
    counts, times = judged.counts, judged.times
    if not len(times):
        return []
    trials, rewards = (x[:, : len(times), pair] for x in (counts.trials, counts.rewards))
    contrast = (
        randomised_contrast(trials, rewards, 0, [1])
        if counts.randomised
        else noisy_contrast(trials.sum(axis=0), rewards.sum(axis=0))
    )
    return [
        (arm, times[lead.sure_from], times[(lead.sure_until or 0) - 1])
        for lead in (find_leads(contrast, goal, LARGEST_FALL) if contrast else ())
        if (arm := pair[lead.sign < 0]) in judged.history
    ]


def of_taste(
    changes: Sequence[Any], segment_changes: Sequence[Any], best: Callable[[Any], object]
) -> list[Any]:
    """Those overall changes that some segment bears out. The others come from the mix of visitors."""
    risen = set(map(best, segment_changes))
    return [change for change in changes if best(change) in risen]


def condition(where: Mapping[str, Any]) -> str:
    """A segment's description in words."""

    def spelt(values: Any) -> str:
        if isinstance(values, dict):
            ends = (("at least", values["low"]), ("below", values["high"]))
            return " and ".join(f"{word} {end:,.10g}" for word, end in ends if end is not None) or "known"
        return " or ".join("missing" if value is None else str(value) for value in values)

    return " and ".join(f"{name} is {spelt(values)}" for name, values in where.items())
