"""Kinds of visitors in a scenario, each with attributes and with means of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np

from adswitch import checks
from adswitch.policies.attributes.codebook import checked_context, checked_name, plain
from adswitch.stats.noise import Floats

MOST_KINDS = 1000


@dataclass(frozen=True)
class Visitors:
    """In a context, a list gives values that are drawn evenly, and {low, high} a range of numbers."""

    contexts: list[Mapping[str, Any]]
    shares: Floats  # [segment, kind]
    means: Floats  # [kind, segment, arm]

    @classmethod
    def checked(cls, kinds: Any, means: Sequence[Floats]) -> Visitors:
        segments = max(map(len, means))
        if any(own.shape[1] != means[0].shape[1] or len(own) not in (1, segments) for own in means):
            raise ValueError(
                "each kind of visitors needs means for the same arms, in one row or in one per segment"
            )
        shares = [np.atleast_1d(np.array(kind.get("share", 1), object)) for kind in kinds]
        segments = max(segments, *map(len, shares))
        if any(len(own) not in (1, segments) for own in (*shares, *means)):
            raise ValueError("a kind of visitors needs one share, or one for each segment")
        table = np.transpose(
            [np.resize([checks.number("a share", x, 0, 1e12) for x in own], segments) for own in shares]
        )
        if not table.sum(axis=1).all():
            raise ValueError("in each segment, some kind of visitors needs a share above 0")
        contexts = [checked_context(kind.get("context", {})) for kind in kinds]
        for name, value in (*context.items() for context in contexts):
            if isinstance(value, Mapping):
                checks.number(
                    f"the high end of {name}",
                    value.get("high"),
                    checks.number(f"the low end of {name}", value.get("low"), -1e300, 1e300),
                    1e300,
                )
            else:
                [
                    plain(checked_name(name), each)
                    for each in (value if isinstance(value, list) and value else [value])
                ]
        whole = np.array([np.broadcast_to(own, (segments, own.shape[1])) for own in means])
        return cls(contexts, table / table.sum(axis=1, keepdims=True), whole)

    @property
    def attributes(self) -> list[str]:
        return list(dict.fromkeys(*context for context in self.contexts))

    def context(self, kind: int, dice: Random) -> dict[str, Any]:
        return {
            name: dice.choice(value)
            if isinstance(value, list)
            else dice.uniform(value["low"], value["high"])
            if isinstance(value, Mapping)
            else value
            for name, value in self.contexts[kind].items()
        }


def checked_kinds(kinds: Any) -> Sequence[Mapping[str, Any]]:
    if not (
        isinstance(kinds, Sequence)
        and 0 < len(kinds) <= MOST_KINDS
        and all(isinstance(kind, Mapping) and "means" in kind for kind in kinds)
    ):
        raise ValueError(
            f"visitors must list 1 to {MOST_KINDS:,} kinds, each with its means, context and share"
        )
    for key in (*kind for kind in kinds):
        checks.one_of("key of a kind of visitors", key, ("context", "share", "means"))
    return kinds
