"""Arm names."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from adswitch.checks import MOST_ARMS, whole

type Arm = str | int | float
type Arms = int | Iterable[Arm]


def arm_name(arm: object) -> Arm:
    name = arm.item() if isinstance(arm, np.generic) else arm
    if not isinstance(name, str | int | float) or name != name:
        raise ValueError(f"an arm's name must be text or a number, not {arm!r}")
    return name


def arm_names(arms: Arms) -> tuple[Arm, ...]:
    """The given names, or 0, 1, 2… for a count."""
    if isinstance(arms, str | bytes):
        raise ValueError(f"arms must be a count or a list of names, not the text {arms!r}")
    if not isinstance(arms, Iterable):
        return tuple(range(whole("the number of arms", arms, 1, MOST_ARMS)))
    names = tuple(map(arm_name, arms))
    whole("the number of arms", len(names), 1, MOST_ARMS)
    if len(set(names)) < len(names):
        raise ValueError(f"duplicate arm {Counter(names).most_common(1)[0][0]!r}")
    return names
