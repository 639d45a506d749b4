"""The stretches of time in which one of two arms is shown to be ahead of the other."""

from dataclasses import dataclass

import numpy as np

from adswitch.stats.betting import run_bets
from adswitch.stats.contrast import Contrast
from adswitch.stats.noise import Floats, sides

# The range of a date ends where the periods between it and the estimate show a lead of this many standard
# errors.
SURE = 2.3


@dataclass(frozen=True)
class Lead:
    """The first arm (sign 1) or the second (-1) was ahead, surely so from `sure_from` to before `sure_until`.

    `start` is the likeliest first period. `sure_until` is None while the lead lasts.
    """

    sign: int
    start: int
    sure_from: int
    sure_until: int | None


def find_leads(pair: Contrast, threshold: float, largest_fall: float) -> list[Lead]:
    """The leads in order of time; their signs alternate.

    A lead is shown when its evidence reaches `threshold`. It lapses while the logarithm of that evidence
    lies more than `largest_fall` below its peak.
    """
    betting = run_bets(pair, threshold)
    periods = np.flatnonzero(pair.information[0, 0])
    score, information = (x[0, pair.likeliest, periods] for x in (pair.score, pair.information))
    signs, count = betting.leads[0, periods], len(periods)
    proofs = [(int(signs[at]), at) for at in np.flatnonzero(np.diff(signs, prepend=0)).tolist()]
    starts: list[int] = []
    for position, (sign, proven) in enumerate(proofs):
        if position == 0:
            starts.append(_rise(sign * score[: proven + 1], information[: proven + 1]))
            continue
        # Look as far as the peak of this lead: what follows belongs to the next one.
        following = proofs[position + 1][1] if position + 1 < len(proofs) else count
        stop = proven + 1 + int(np.argmax((sign * score[proven:following]).cumsum()))
        first = starts[-1]
        fit = _turn_fit(sign * score[first:stop], information[first:stop])
        starts.append(first + 1 + int(np.argmax(fit[: proven - first])))

    leads = []
    for (sign, _), start, stop in zip(proofs, starts, [*starts[1:], count], strict=False):
        end = stop
        lapsed = stop == count and (betting.falls[0] > largest_fall or pair.lately_behind[sign < 0])
        if lapsed:
            end = max(int(np.searchsorted(periods, betting.peaks[0])), start) + 1
        ahead, known = sign * score[start:end], information[start:end]
        first_sure = start + _periods_to_be_sure(ahead, known)
        last_sure = max(end - 1 - _periods_to_be_sure(ahead[::-1], known[::-1]), first_sure)
        sure_until = int(periods[last_sure]) + 1 if stop < count or lapsed else None
        leads.append(Lead(sign, int(periods[start]), int(periods[first_sure]), sure_until))
    return leads


def _turn_fit(score: Floats, information: Floats) -> Floats:
    """For each cut, twice the log likelihood of a steady deficit before it and a steady lead after it."""
    (before, known_before), (after, known_after) = sides(score, information)
    return np.asarray(np.minimum(before, 0) ** 2 / known_before + np.maximum(after, 0) ** 2 / known_after)


def _rise(score: Floats, information: Floats) -> int:
    """The period from which on the lead stands out most."""
    return len(score) - 1 - int(np.argmax(score[::-1].cumsum() / np.sqrt(information[::-1].cumsum())))


def _periods_to_be_sure(score: Floats, information: Floats) -> int:
    errors = score.cumsum() / np.sqrt(information.cumsum())
    return int(np.argmax(errors >= min(SURE, errors.max())))
