"""Read a visitor's usual values straight from their dict. `Attribute.code` has the rules for all values."""

from collections.abc import Sequence

import numpy as np

from adswitch.compiled import FloatTable, Ints, State, outlined
from adswitch.compiled.objects import dict_entry, dict_size, float_value, int_value, small_int_value, type_of
from adswitch.policies.attributes.codebook import CODES, LARGEST, Attribute

UNREAD = -1
TYPES = (dict, float, int, str, bool, type(None))
DICT, FLOAT, INT, TEXT, TRUTH, NOTHING = range(len(TYPES))


class Reader(State):
    """Python's objects are given by their `id`. Arrays are by attribute."""

    types: Ints
    names: Ints
    known: Ints  # the dicts from values to codes
    ranges: Ints
    edges: FloatTable

    def __init__(self, attributes: int) -> None:
        self.types, self.edges = np.array([*map(id, TYPES)]), np.zeros((attributes, CODES))
        self.names, self.known, self.ranges = np.zeros((3, attributes), np.int64)

    @outlined
    def read(self, context: int, codes: Ints) -> bool:
        """False if it is no dict, has a name that is not listed, or leaves a code UNREAD."""
        if type_of(context) != self.types[DICT]:
            return False
        found, whole = 0, True
        for at in range(len(codes)):
            value = dict_entry(context, self.names[at])
            codes[at] = code = self._code(at, value) if value else 0
            found, whole = found + (value != 0), whole and code != UNREAD
        return bool(whole and found == dict_size(context))

    def _code(self, at: int, value: int) -> int:
        kind, types = type_of(value), self.types
        if kind == types[NOTHING]:
            return 0
        if not self.ranges[at]:
            hashable = kind == types[TEXT] or kind == types[TRUTH] or kind == types[INT]
            code = dict_entry(self.known[at], value) if hashable else 0
            return int(small_int_value(code)) if code else UNREAD
        if kind == types[FLOAT]:
            number = float_value(value)
            return self._range(at, number) if abs(number) < LARGEST else 0
        if kind == types[INT] and -(2**53) < int_value(value) < 2**53:
            return self._range(at, float(int_value(value)))
        return UNREAD

    def _range(self, at: int, number: float) -> int:
        """Counting is quicker than a search, whose branches cannot be foreseen."""
        code, edges = 0, self.edges[at]
        for edge in range(self.ranges[at]):
            code += edges[edge] <= number
        return code


def look_at(reader: Reader, listed: Sequence[Attribute]) -> None:
    """Call again when an attribute gets its ranges."""
    vars(reader)["alive"] = alive = [(each.name, each.known) for each in listed]
    for at, ((name, known), each) in enumerate(zip(alive, listed, strict=True)):
        reader.edges[at, : len(each.edges)] = each.edges
        reader.names[at], reader.known[at], reader.ranges[at] = id(name), id(known), len(each.edges)
