"""A mutable record of numbers, arrays and other such records.

Python owns the memory: a C struct with the numbers and the addresses of the arrays. Compiled code gets
the struct's address, so it counts no references, and a call from Python converts one integer.
"""

import ctypes
import typing
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


class ArrayKind(NamedTuple):
    dtype: str
    dimensions: int


type Ints = Annotated[NDArray[np.int64], ArrayKind("int64", 1)]
type IntTable = Annotated[NDArray[np.int64], ArrayKind("int64", 2)]
type Floats = Annotated[NDArray[np.float64], ArrayKind("float64", 1)]
type FloatTable = Annotated[NDArray[np.float64], ArrayKind("float64", 2)]
type FloatCube = Annotated[NDArray[np.float64], ArrayKind("float64", 3)]
type Word = Annotated[int, "uint64"]

NUMBERS: dict[object, Any] = {
    int: ctypes.c_int64,
    float: ctypes.c_double,
    bool: ctypes.c_bool,
    Word.__value__: ctypes.c_uint64,
}


class NumberField:
    def __init__(self, name: str, c_type: Any) -> None:
        self.name, self.c_type = name, c_type

    def __get__(self, state: State | None, owner: type) -> Any:
        return self if state is None else getattr(state.memory, self.name)

    def __set__(self, state: State, value: float) -> None:
        setattr(state.memory, self.name, value)


class ArrayField:
    """Stored as the array's address followed by its shape."""

    def __init__(self, name: str, kind: ArrayKind) -> None:
        self.name, self.kind = name, kind
        self.c_type = ctypes.c_int64 * (1 + kind.dimensions)

    def __set__(self, state: State, value: NDArray[Any]) -> None:
        array = np.ascontiguousarray(value, self.kind.dtype)
        if array.ndim != self.kind.dimensions:
            raise ValueError(f"{self.name} must have {self.kind.dimensions} dimensions, not {array.ndim}")
        setattr(state.memory, self.name, (array.ctypes.data, *array.shape))
        vars(state)[self.name] = array


class PartField:
    """Another state, stored as its address."""

    c_type = ctypes.c_int64

    def __init__(self, name: str, kind: type[State]) -> None:
        self.name, self.kind = name, kind

    def __set__(self, state: State, part: State) -> None:
        setattr(state.memory, self.name, part.address)
        vars(state)[self.name] = part


type Field = NumberField | ArrayField | PartField


def _field(name: str, annotation: Any) -> Field:
    if isinstance(annotation, typing.TypeAliasType):
        return _field(name, annotation.__value__)
    if annotation in NUMBERS:
        return NumberField(name, NUMBERS[annotation])
    if typing.get_origin(annotation) is Annotated:
        return ArrayField(name, annotation.__metadata__[0])
    if isinstance(annotation, type) and issubclass(annotation, State):
        return PartField(name, annotation)
    raise TypeError(
        f"field {name} must be an int, float or bool, a State, or one of the arrays Floats, FloatTable, "
        f"FloatCube, Ints and IntTable from adswitch.compiled, not {annotation}"
    )


class State:
    """Annotate the fields; numbers start at zero. Any method can run compiled or as plain Python."""

    growing: ClassVar[dict[str, int]] = {}  # arrays that Python may enlarge, with the axis that grows
    unsaved: ClassVar[tuple[str, ...]] = ()  # fields that are working memory only

    fields: ClassVar[dict[str, Field]]
    layout: ClassVar[type[ctypes.Structure]]
    memory: ctypes.Structure
    address: int

    def __init_subclass__(cls) -> None:
        annotations = typing.get_type_hints(cls, include_extras=True)
        cls.fields = {
            name: _field(name, annotation)
            for name, annotation in annotations.items()
            if name not in State.__annotations__ and typing.get_origin(annotation) is not ClassVar
        }
        members = [(name, field.c_type) for name, field in cls.fields.items()]
        cls.layout = type("Layout", (ctypes.Structure,), {"_fields_": members})
        for name, field in cls.fields.items():
            setattr(cls, name, field)

    def __new__(cls, *args: object, **keywords: object) -> Self:
        state = super().__new__(cls)
        state.memory = cls.layout()
        state.address = ctypes.addressof(state.memory)
        return state

    def __getstate__(self) -> dict[str, Any]:
        # A copy must not inherit the addresses.
        return {name: getattr(self, name) for name in self.fields}

    def __setstate__(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            setattr(self, name, value)

    def check_assigned(self) -> None:
        """Compiled code would follow a null address."""
        for name, field in self.fields.items():
            if not (isinstance(field, NumberField) or name in vars(self)):
                raise ValueError(f"{type(self).__name__} never assigns its field {name}: do so in __init__")
            if isinstance(field, PartField):
                getattr(self, name).check_assigned()

    def leaves(self, prefix: str = "") -> dict[str, tuple[State, str]]:
        """Every saved number and array, here or in a part: dotted name to its owner and field name."""
        found: dict[str, tuple[State, str]] = {}
        for name, field in self.fields.items():
            if name in self.unsaved:
                continue
            if isinstance(field, PartField):
                found |= getattr(self, name).leaves(f"{prefix}{name}.")
            else:
                found[prefix + name] = self, name
        return found


def doubled[Element: np.generic](array: NDArray[Element], axis: int = 0) -> NDArray[Element]:
    """A copy that is twice as long along `axis`."""
    return np.concatenate([array, np.zeros_like(array)], axis)
