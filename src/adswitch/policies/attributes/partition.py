"""Cut the visitors into a few parts that a person can read, by the one or two attributes that matter most."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adswitch.policies.attributes.attributes import Attributes
from adswitch.policies.attributes.codebook import CODES
from adswitch.policies.attributes.tables import PAIR_CODES
from adswitch.stats.noise import Floats

SURE = 0.99  # that a table matters
MOST_PARTS = 12
FEW_VALUES = 6  # So many each get a part, even where they agree, since one of them may change.
# A partition must gain this much, in log odds per visitor, and so many times what the one before does.
LEAST_GAIN, BETTER = 0.01, 1.3
SIMPLER = 0.9  # in place of BETTER, where one attribute would replace two


@dataclass(frozen=True)
class Partition:
    """Each attribute's codes fall into classes. A part is one class of each, and the last is the rest."""

    attributes: list[int]
    classes: list[list[int]]  # by attribute and code; -1 for none

    @cached_property
    def shape(self) -> list[int]:
        return [max(classes) + 1 for classes in self.classes]

    @cached_property
    def count(self) -> int:
        return math.prod(self.shape) + 1

    def parts(self, codes: NDArray[Any]) -> NDArray[np.intp]:
        """For codes [visitor, attribute]."""
        found = np.array(
            [np.take(each, codes[:, at]) for at, each in zip(self.attributes, self.classes, strict=True)]
        )
        return np.where(
            (found < 0).any(axis=0), self.count - 1, np.ravel_multi_index(tuple(found), self.shape, "clip")
        )

    def part(self, codes: Any) -> int:
        """For one visitor's codes."""
        shape = self.shape
        first, last = (self.classes[side][codes[self.attributes[side]]] for side in (0, -1))
        return self.count - 1 if first < 0 or last < 0 else first * shape[1] + last if shape[1:] else first

    def wheres(self, known: Attributes) -> list[dict[str, Any]]:
        """For each part but the rest, each attribute's values, or its range from `low` to below `high`."""
        wheres: list[dict[str, Any]] = [{}]
        for at, classes, count in zip(self.attributes, self.classes, self.shape, strict=True):
            attribute, sides = known.listed[at], list[Any]()
            bounds = [None, None, *attribute.edges[1:], None]
            for codes in (np.flatnonzero(np.equal(classes, each)).tolist() for each in range(count)):
                if attribute.edges:
                    sides.append({"low": bounds[codes[0]], "high": bounds[codes[-1] + 1]})
                else:
                    sides.append([attribute.values[code - 1] if code else None for code in codes])
            wheres = [where | {attribute.name: side} for where in wheres for side in sides]
        return wheres

    def limited_to(self, wheres: list[dict[str, Any]], known: Attributes) -> Partition:
        """Without the codes that have passed to other values since `wheres` described it."""
        sides = []
        for at, classes, count in zip(self.attributes, self.classes, self.shape, strict=True):
            if (attribute := known.listed[at]).is_full:
                named = {value for where in wheres for value in where[attribute.name]}
                owners = zip(classes, [None, *attribute.values], strict=False)
                # The last entry, which no code has, keeps the shape where a class is left empty.
                classes = [*(each if value in named else -1 for each, value in owners), count - 1]
            sides.append(classes)
        return self if sides == self.classes else Partition(self.attributes, sides)


def improved(known: Attributes, current: Partition | None) -> Partition | None:
    """The partition to use from now on."""
    tables = known.state.tables
    sure = [tables.attributes[table].tolist() for table in np.flatnonzero(tables.chances > SURE) if table]
    singles = [first for first, second in sure if second < 0]
    pairs = {(second, first) for first, second in sure if second >= 0} | set(combinations(singles[:4], 2))
    best, gain = current, _gain(known, current) if current and sure else 0.0
    for group in ([[each] for each in singles], sorted(map(list, pairs))):
        found = [_by_leaders(known, attributes) for attributes in group]
        found = [each for each in found if min(each.shape) > 1 and each.count <= MOST_PARTS + 1]
        gains = [_gain(known, each) for each in found]
        simpler = best and found and len(found[0].attributes) < len(best.attributes)
        if found and max(gains) > max(LEAST_GAIN, gain * (SIMPLER if simpler else BETTER)):
            best, gain = found[np.argmax(gains)], max(gains)
    return best


def _grid(known: Attributes, attributes: list[int]) -> tuple[Floats, list[Floats]]:
    """The log odds [code, code, arm] by these attributes, and each one's shares of the traffic."""
    tables, shares = known.state.tables, []
    odds = tables.effects[0][None, None]
    for side, attribute in enumerate(attributes):
        first, used = (x[tables.table_of[attribute]] for x in (tables.firsts, tables.used))
        odds = odds + np.expand_dims(tables.effects[first : first + used], 1 - side)
        shares.append((traffic := known.state.traffic[first : first + used]) / traffic.sum())
    for table in np.flatnonzero((tables.attributes == attributes[::-1]).all(axis=1) & (len(attributes) > 1)):
        rows, columns = (
            [tables.pair_code(at, code) for code in range(len(own))]
            for at, own in zip(attributes, shares, strict=True)
        )
        odds = (
            odds + tables.effects[tables.firsts[table] + np.add.outer(rows, PAIR_CODES * np.array(columns))]
        )
    return odds, shares


def _by_leaders(known: Attributes, attributes: list[int]) -> Partition:
    odds, shares = _grid(known, attributes)
    sides = []
    for side, (attribute, share) in enumerate(zip(attributes, shares, strict=True)):
        listed = known.listed[attribute]
        # Code 0 is a class of its own only where it means a missing value, and nothing rare.
        has_rare = listed.numeric or listed.sightings or listed.is_full
        named = (share > 0) & ((np.arange(len(share)) > 0) | (share > 0.05) & (not has_rare))
        common = shares[-1 - side] > 0.02 if len(attributes) > 1 else [True]
        leaders = odds.argmax(axis=2).swapaxes(0, side)[named][:, common]
        if listed.edges:
            found = np.append(0, (leaders[1:] != leaders[:-1]).any(axis=1).cumsum())
        elif len(attributes) == 1 and len(leaders) <= FEW_VALUES:
            found = np.arange(len(leaders))
        else:
            found = np.unique(leaders, axis=0, return_inverse=True)[1].ravel()
        classes = np.full(CODES, -1)
        classes[np.flatnonzero(named)] = found[: len(leaders)]
        sides.append(classes.tolist())
    return Partition(attributes, sides)


def _gain(known: Attributes, partition: Partition) -> float:
    """Of showing each part its own best arm."""
    odds, shares = _grid(known, partition.attributes)
    for side, (classes, share) in enumerate(zip(partition.classes, shares, strict=True)):
        members = np.equal.outer(np.arange(-1, max(classes) + 1), classes[: len(share)]) * share
        odds = np.tensordot(members, odds, (1, side)).swapaxes(0, side)
    return float(odds.max(axis=2).sum() - odds.sum(axis=(0, 1)).max())
