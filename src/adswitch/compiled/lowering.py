"""Teach Numba to read and write a `State` through its address, and to call its methods."""

import ctypes
import inspect
from functools import wraps
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload_method,
    register_model,
    unbox,
)
from numba.np.arrayobj import populate_array

from adswitch.compiled.pipeline import PartCompiler
from adswitch.compiled.state import ArrayField, NumberField, PartField, State

# Division by zero gives infinity, as in NumPy, which saves a branch in every formula.
OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
NUMBER_TYPES = {
    ctypes.c_int64: types.int64,
    ctypes.c_double: types.float64,
    ctypes.c_bool: types.boolean,
    ctypes.c_uint64: types.uint64,
}


def is_foreign(thing: object) -> bool:
    """Whether a function or a class is a user's."""
    return not thing.__module__.startswith("adswitch.")


def options_for(function: object) -> dict[str, object]:
    """A user's code has its indices checked. Ours has tests for that."""
    if is_foreign(function):
        return {
            **OPTIONS,
            "forceinline": not hasattr(function, "outlined"),
            "boundscheck": True,
            "_nrt": True,
        }
    return {
        **OPTIONS,
        "forceinline": True,
        "boundscheck": False,
        "_nrt": False,
        "pipeline_class": PartCompiler,
    }


class StateType(types.Type):
    """Numba attaches methods to classes of types, so each kind of state gets a subclass."""

    kind: type[State]

    def __reduce__(self) -> tuple[Any, ...]:
        return state_type, (self.kind,)


_state_types: dict[type[State], StateType] = {}


def state_type(kind: type[State]) -> StateType:
    """The Numba type of `kind`, with its methods and those of its parts made callable."""
    if kind not in _state_types:
        subclass = type(kind.__name__, (StateType,), {"kind": kind})
        register_model(subclass)(models.OpaqueModel)
        for name, method in inspect.getmembers(kind, inspect.isfunction):
            if not name.startswith("__") and not hasattr(State, name):
                _declare_method(subclass, name, method)
        for field in kind.fields.values():
            if isinstance(field, PartField):
                state_type(field.kind)
        _state_types[kind] = subclass(f"{kind.__module__}.{kind.__qualname__}")
    return _state_types[kind]


def _declare_method(subclass: type, name: str, method: Any) -> None:
    implementation = wraps(method)(lambda *arguments, **keywords: method)
    overload_method(subclass, name, strict=False, jit_options=options_for(method))(implementation)


def _field_type(owner: StateType, name: str) -> Any:
    field = owner.kind.fields.get(name)
    if isinstance(field, ArrayField):
        return types.Array(getattr(types, field.kind.dtype), field.kind.dimensions, "C")
    if isinstance(field, PartField):
        return state_type(field.kind)
    return field and NUMBER_TYPES[field.c_type]


@infer_getattr
class _Fields(AttributeTemplate):
    key = StateType

    def generic_resolve(self, owner: StateType, name: str) -> Any:
        return _field_type(owner, name)


def _slot(builder: Any, owner: StateType, address: Any, name: str, content: Any, skip: int = 0) -> Any:
    offset = getattr(owner.kind.layout, name).offset + 8 * skip
    return builder.bitcast(builder.gep(address, [cgutils.intp_t(offset)]), content.as_pointer())


@lower_getattr_generic(StateType)
def _read(context: Any, builder: Any, owner: StateType, address: Any, name: str) -> Any:
    kind = _field_type(owner, name)
    if not isinstance(kind, types.Array):
        slot = _slot(builder, owner, address, name, context.get_data_type(kind))
        return context.unpack_value(builder, kind, slot)
    data = builder.load(_slot(builder, owner, address, name, context.get_data_type(kind.dtype).as_pointer()))
    shape = [
        builder.load(_slot(builder, owner, address, name, ir.IntType(64), skip=1 + axis))
        for axis in range(kind.ndim)
    ]
    strides = [cgutils.intp_t(8)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    return populate_array(array, data, shape, strides, itemsize=8, meminfo=None)._getvalue()


@lower_setattr_generic(StateType)
def _write(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (owner, given), (address, value) = signature.args, arguments
    if not isinstance(owner.kind.fields[name], NumberField):
        raise TypeError(f"only Python can replace {name}: do it in make_room")
    kind = _field_type(owner, name)
    slot = _slot(builder, owner, address, name, context.get_data_type(kind))
    context.pack_value(builder, kind, context.cast(builder, value, given, kind), slot)


@unbox(StateType)
def _from_address(owner: StateType, address: Any, unboxer: Any) -> Any:
    return NativeValue(unboxer.pyapi.long_as_voidptr(address))
