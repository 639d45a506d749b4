"""The Python side of `Tastes`: it reads visitors' attributes, and grows as new ones appear."""

from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from adswitch.compiled import bind
from adswitch.policies import storage
from adswitch.policies.attributes import codebook
from adswitch.policies.attributes.codebook import LARGEST, MOST_ATTRIBUTES, Attribute, Context
from adswitch.policies.attributes.state import Tastes
from adswitch.policies.state import NO_ARM

BY_ARM = ("scores", "weights", "effects", "doubts", "watches")


class Attributes:
    """For one thread at a time. `read` puts a visitor at hand for the calls that follow."""

    def __init__(self, arms: int, amounts: bool, listed: Iterable[Attribute] = ()) -> None:
        self.listed = list(listed)
        self._adopt(Tastes(arms, len(self.listed), amounts))
        bind(Tastes.review, self.state)()

    def _adopt(self, state: Tastes) -> None:
        self.state, self.codes = state, state.codes.data
        self._divide = bind(Tastes.divide_members, state)
        self._index()

    def _index(self) -> None:
        numbered = list(enumerate(self.listed))
        self._at_hand: Context | None = None  # a copy, if learning it would change no code
        self.names = {each.name for each in self.listed}
        self._numbers = [(at, each.name, each.edges) for at, each in numbered if each.edges]
        self._others = [(at, each.name, each.known) for at, each in numbered if not each.edges]
        self.state.tables.ordered[:] = [len(each.edges) for each in self.listed]

    def read(self, context: Context, learning: bool = False) -> None:
        """Only `learning` adds attributes and values."""
        settled, self._at_hand = True, None
        if type(context) is not dict or not self.names.issuperset(context):
            settled = self._meet(codebook.checked_context(context), learning)
        codes, get = self.codes, context.get
        for at, name, edges in self._numbers:
            if type(value := get(name)) in (float, int) and -LARGEST < value < LARGEST:  # type: ignore[operator]
                codes[at] = bisect(edges, value)  # type: ignore[type-var]
            else:
                codes[at] = self.listed[at].code(value, learning)
        for at, name, known in self._others:
            try:
                codes[at] = known[get(name)]
            except (KeyError, TypeError):
                codes[at], settled = self.listed[at].code(get(name), learning), False
                if self.listed[at].edges:
                    self._index()
        if settled and not learning:
            self._at_hand = {**context}

    def holds(self, context: Context) -> bool:
        """Whether this visitor is at hand already, as when a reward follows its choice."""
        try:
            return context == self._at_hand
        except ValueError:  # An array is no attribute, which `read` will say.
            return False

    def _meet(self, context: Context, learning: bool) -> bool:
        new = [codebook.checked_name(name) for name in context if name not in self.names]
        for name in new:
            codebook.plain(name, context[name])
        if len(self.listed) + len(new) > MOST_ATTRIBUTES:
            raise ValueError(
                f"there may be at most {MOST_ATTRIBUTES} attributes, and {new[-1]!r} is one more"
            )
        if learning and new:
            self.add(new)
        return not new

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
        return state.chances[:size].tolist()  # type: ignore[no-any-return]

    def coded(self, contexts: Sequence[Context], learning: bool = False) -> NDArray[np.int64]:
        """The codes [visitor, attribute]. Attributes that are not listed are passed over."""
        rows = bytearray()
        for context in contexts:
            listed = self.names.issuperset(context)
            self.read(context if listed else {name: context.get(name) for name in self.names}, learning)
            rows += self.codes
        return np.frombuffer(rows, np.int64).reshape(len(contexts), len(self.listed))

    def learn_rows(
        self, arms: NDArray[Any], codes: NDArray[Any], trials: NDArray[Any], rewards: NDArray[Any]
    ) -> None:
        state, self._at_hand = self.state, None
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
