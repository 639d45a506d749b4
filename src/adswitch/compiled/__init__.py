"""States whose fields Python and compiled code share, and the one place that compiles."""

from adswitch.compiled.entry import bind, kernel, outlined
from adswitch.compiled.state import FloatCube, Floats, FloatTable, Ints, IntTable, State, Word, doubled

__all__ = [
    "FloatCube",
    "FloatTable",
    "Floats",
    "IntTable",
    "Ints",
    "State",
    "Word",
    "bind",
    "doubled",
    "kernel",
    "outlined",
]
