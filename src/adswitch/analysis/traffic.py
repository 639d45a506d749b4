"""Check that each arm got the traffic that it should have. If not, tracking is usually broken."""

import math
import re
from collections.abc import Mapping, Sequence
from statistics import NormalDist

import numpy as np

from adswitch.analysis import users
from adswitch.logs.log import Log

type ExpectedSplit = str | Sequence[float] | Mapping[str, float]

FALSE_ALARMS = 0.001
BROKEN = "That usually means broken tracking, which can make a wrong arm look best."


def mismatch(log: Log, expected: ExpectedSplit | None) -> str | None:
    """A sentence, if the traffic does not match the `expected` split or the log's own probabilities."""
    limit = NormalDist().inv_cdf(1 - FALSE_ALARMS / 2 / len(log.arms)) * math.sqrt(users.repeats(log))
    if expected is not None:
        shares, trials = _shares(expected, log.arms), log.trials.sum(axis=0)
        errors = (trials - trials.sum() * shares) / np.sqrt(trials.sum() * shares * (1 - shares) + 1)
        if abs(errors[arm := int(abs(errors).argmax())]) > limit:
            return (
                f"The traffic does not match the expected split: “{log.arms[arm]}” had "
                f"{trials[arm] / trials.sum():.2%} of it, not {shares[arm]:.2%}. {BROKEN}"
            )
    if log.weighted is not None and log.randomised:
        # An arm's weights sum to the number of chances that it had. It may have had fewer, but never more.
        _, weights, _, squares = log.weighted.sum(axis=1)
        errors = (weights - log.offered) / np.sqrt(squares - weights + 1)
        if errors[arm := int(errors.argmax())] > limit and weights[arm] > 1.005 * log.offered:
            return (
                f"The traffic does not match the log's probabilities: “{log.arms[arm]}” was shown "
                f"{weights[arm] / log.offered - 1:.1%} more often than they allow. {BROKEN}"
            )
    return None


def _shares(expected: ExpectedSplit, arms: Sequence[str]) -> np.ndarray:
    refusal = ValueError(
        "--expect-split needs “even”, or a share for each arm, as in 90,10 or A=90,B=10. "
        f"The arms are, in order, {', '.join(map(repr, arms[:30]))}"
    )
    parts: Sequence[object] | Mapping[str, object] = expected
    if isinstance(expected, str):
        named = {
            name.strip(): share for name, share in re.findall(r"(.+?)=\s*([\d.]+)%?\s*(?:,|$)", expected)
        }
        parts = (
            [1] * len(arms)
            if expected.strip().lower() in ("even", "equal")
            else named or re.split("[,/:]", expected)
        )
    try:
        listed = [parts[arm] for arm in arms] if isinstance(parts, Mapping) else parts
        shares = np.array([float(str(share).strip().rstrip("%")) for share in listed])
    except KeyError, ValueError:
        raise refusal from None
    if len(parts) != len(arms) or not (np.isfinite(shares) & (shares > 0)).all():
        raise refusal
    return np.asarray(shares / shares.sum())
