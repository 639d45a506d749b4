"""The stretches of time in which one of two arms is shown to be ahead of the other."""

from dataclasses import dataclass

import numpy as np

from adswitch.stats.contrast import Contrast
from adswitch.stats.noise import Floats, sides

# The range of a date ends where the periods between it and the estimate show a lead of this many standard
# errors.
SURE = 2.3
# A lead must be shown anew once its log evidence has fallen this far below its peak.
FALL = 3.0


@dataclass(frozen=True)
class Lead:
    """The first arm (sign 1) or the second (-1) was ahead, surely so from `sure_from` to before `sure_until`.

    `start` is the likeliest first period. `sure_until` is None while the lead lasts.
    """

    sign: int
    start: int
    sure_from: int
    sure_until: int | None


def find_leads(pair: Contrast, log_threshold: float) -> list[Lead]:
    """The leads in order of time; their signs alternate."""
    proofs = _proofs(pair, log_threshold)
    score, information = pair.score[pair.likeliest], pair.information[pair.likeliest]
    count = len(score)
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
        end = stop if stop < count else _end_of_last_lead(pair, sign, start, log_threshold)
        ahead, known = sign * score[start:end], information[start:end]
        first_sure = start + _periods_to_be_sure(ahead, known)
        last_sure = max(end - 1 - _periods_to_be_sure(ahead[::-1], known[::-1]), first_sure)
        sure_until = int(pair.periods[last_sure]) + 1 if end < count else None
        leads.append(Lead(sign, int(pair.periods[start]), int(pair.periods[first_sure]), sure_until))
    return leads


def start_weights(count: int, on_first: float = 0.5) -> Floats:
    """Log stakes on the period at which a lead begins. However many there are, they never sum past 1."""
    left = (1 - on_first) * np.log(8) / np.log(8 + np.arange(count))
    return np.asarray(np.log(-np.diff(left, prepend=1.0)))


def _proofs(pair: Contrast, log_threshold: float) -> list[tuple[int, int]]:
    """Each sign that the evidence comes to prove, and when. Each proof uses only periods after the last."""
    count = len(pair.periods)
    proofs: list[tuple[int, int]] = []
    first, reach = 0, 128  # Looking ahead in growing steps keeps the cost linear when leads are many.
    while first < count:
        stop = min(first + reach, count)
        # A lead that is there from the outset is likely; one that reverses right after its proof is not.
        weights = start_weights(stop - first, 0.05) if proofs else start_weights(stop)
        crossings = []
        for sign in (-proofs[-1][0],) if proofs else (1, -1):
            enough = pair.log_evidence(sign, first, stop, weights) >= log_threshold
            if enough.any():
                crossings.append((first + int(enough.argmax()), sign))
        if crossings:
            proven, sign = min(crossings)
            proofs.append((sign, proven))
            first, reach = proven + 1, 128
        elif stop == count:
            break
        else:
            reach *= 8
    return proofs


def _end_of_last_lead(pair: Contrast, sign: int, start: int, log_threshold: float) -> int:
    """Where the lead fell and was not shown again; the number of periods if it lasts."""
    count, shown = len(pair.periods), True
    while True:
        evidence = pair.log_evidence(sign, start, count, start_weights(count - start))
        if not shown and evidence.max() < log_threshold:
            return start
        if evidence[-1] > evidence.max() - FALL:
            return count
        start, shown = start + 1 + int(evidence.argmax()), False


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
