"""The Python side of `Tastes`: it reads visitors' attributes, and grows as new ones appear."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from adswitch.compiled import bind
from adswitch.policies import storage
from adswitch.policies.attributes import codebook
from adswitch.policies.attributes.codebook import CODES, MOST_ATTRIBUTES, Attribute, Context
from adswitch.policies.attributes.reader import UNREAD, look_at
from adswitch.policies.attributes.state import Tastes
from adswitch.policies.attributes.tables import PAIR_CODES
from adswitch.policies.state import NO_ARM

BY_ARM = ("scores", "weights", "effects", "doubts", "watches")
# After each so many trials, a value that was seen so often takes the code of one that is so many times rarer.
CENSUS_TRIALS, COMMON_SIGHTINGS, COMMONER = 2000, 20, 4


class Attributes:
    """For one thread at a time. `read` puts a visitor at hand for the calls that follow."""

    def __init__(self, arms: int, amounts: bool, listed: Iterable[Attribute] = ()) -> None:
        self.listed = list(listed)
        self._adopt(Tastes(arms, len(self.listed), amounts))
        bind(Tastes.review, self.state)()

    def _adopt(self, state: Tastes) -> None:
        self.state, self.codes = state, state.at_hand.data
        self._read, self._divide = bind(Tastes.read, state), bind(Tastes.divide_members, state)
        self._index()

    def _index(self) -> None:
        self.names = {each.name for each in self.listed}
        look_at(self.state.reader, self.listed)
        self.state.tables.ordered[:] = self.state.reader.ranges

    def read(self, context: Context, learning: bool = False) -> None:
        """Only `learning` adds attributes and values."""
        if self._read(id(context)):
            return
        if type(context) is not dict or not self.names.issuperset(context):
            self._meet(context := dict(codebook.checked_context(context)), learning)
            self._read(id(context))
        for at, code in enumerate(self.codes):
            if code == UNREAD:
                each = self.listed[at]
                if learning and each.is_full and self.state.trials > each.counted_from + CENSUS_TRIALS:
                    self._make_room(at)
                self.codes[at] = each.code(context[each.name], learning)
                if each.edges and not self.state.reader.ranges[at]:
                    self._index()

    def _make_room(self, at: int) -> None:
        """Values that have died out, such as past campaigns, give their codes to far commoner ones."""
        each, state, tables = self.listed[at], self.state, self.state.tables
        first = tables.firsts[tables.table_of[at]]
        traffic = state.traffic[first : first + CODES]
        per_sighting = traffic.sum() / (state.trials - each.counted_from)
        for value, count in Counter(each.sightings).most_common():
            code = PAIR_CODES + int(traffic[PAIR_CODES:].argmin())  # Pairs hold evidence on the lower codes.
            if count < COMMON_SIGHTINGS or count * per_sighting < COMMONER * traffic[code]:
                break
            each.hand_over(code, value)
            traffic[code] = count * per_sighting
            for learned in (tables.scores, tables.weights, tables.effects, state.watches):
                learned[first + code] = 0
        each.sightings, each.counted_from = {}, state.trials

    def _meet(self, context: Context, learning: bool) -> None:
        new = [codebook.checked_name(name) for name in context if name not in self.names]
        for name in new:
            codebook.plain(name, context[name])
        if len(self.listed) + len(new) > MOST_ATTRIBUTES:
            raise ValueError(
                f"there may be at most {MOST_ATTRIBUTES} attributes, and {new[-1]!r} is one more"
            )
        if learning and new:
            self.add(new)

    def add(self, names: Iterable[str]) -> None:
        self.listed += map(Attribute, names)
        self.rearrange(range(len(self.state.chances)))

    def rearrange(self, origins: Sequence[int]) -> None:
        """`origins` has each arm's old index, or NO_ARM for a new one."""
        state, old = Tastes(len(origins), len(self.listed), self.state.amounts), self.state.leaves()
        known = np.array(origins) != NO_ARM
        for name, (owner, field) in state.leaves().items():
            value, blank = getattr(*old[name]), getattr(owner, field)
            if field in BY_ARM:
                blank[: len(value), known] = value[:, np.array(origins)[known]]
            elif np.ndim(value):
                blank[: len(value)] = value
            else:
                setattr(owner, field, value)
        self._adopt(state)
        state.reviews = 0
        bind(Tastes.review, state)()

    def chances(self, arms: Sequence[int], blind: Sequence[float]) -> list[float]:
        """For the visitor at hand, given these arms' chances without attributes."""
        state, size = self.state, len(arms)
        state.members[:size], state.blind[:size] = arms, blind
        self._divide(size)
        return state.blind[:size].tolist()  # type: ignore[no-any-return]

    def coded(self, contexts: Sequence[Context], learning: bool = False) -> NDArray[np.int64]:
        """The codes [visitor, attribute]. Attributes that are not listed are passed over."""
        rows = bytearray()
        for context in contexts:
            if not self._read(id(context)):
                self.read({name: context.get(name) for name in self.names}, learning)
            rows += self.codes
        return np.frombuffer(rows, np.int64).reshape(len(contexts), len(self.listed))

    def learn_rows(
        self, arms: NDArray[Any], codes: NDArray[Any], trials: NDArray[Any], rewards: NDArray[Any]
    ) -> None:
        state = self.state
        state.rows, state.outcomes = np.column_stack([arms, codes]), np.column_stack([trials, rewards])
        bind(Tastes.learn_rows, state)()
        state.rows, state.outcomes = state.rows[:0].copy(), state.outcomes[:0].copy()

    @classmethod
    def restored(cls, arms: int, listed: Iterable[Sequence[Any]], record: Mapping[str, Any]) -> Self:
        """From each attribute's `saved`, and the state's record."""
        attributes = cls(arms, False, (Attribute(*each) for each in listed))
        storage.fill(attributes.state, record)
        attributes._adopt(attributes.state)
        return attributes
