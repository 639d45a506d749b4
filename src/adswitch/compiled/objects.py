"""Let compiled code read Python's objects by their `id`, through CPython's interface for C.

The caller holds the GIL, keeps the objects alive, and checks their types first.
"""

import ctypes
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin

from adswitch.compiled.entry import kernel

ADDRESS = ctypes.c_void_p
RESULTS = {ADDRESS: cgutils.voidptr_t, ctypes.c_ssize_t: cgutils.intp_t, ctypes.c_double: ir.DoubleType()}
TYPE_OFFSET = object.__basicsize__ - ctypes.sizeof(ADDRESS)  # An object's header ends with its type.


def _compiled_as(function: Callable[..., Any], signature: Any) -> Any:
    template = type(function.__name__, (ConcreteTemplate,), {"key": function, "cases": [signature]})
    infer_global(function, types.Function(template))
    return lower_builtin(function, *signature.args)


def _declared(name: str, result: Any, arguments: int) -> Callable[..., Any]:
    """The C function of this name, for compiled code and plain Python alike. Addresses are integers."""
    plain = ctypes.PYFUNCTYPE(result, *[ADDRESS] * arguments)((name, ctypes.pythonapi))

    def function(*addresses: int) -> Any:
        return plain(*map(int, addresses)) or 0

    @_compiled_as(
        function, (types.float64 if result is ctypes.c_double else types.intp)(*[types.intp] * arguments)
    )
    def call(context: Any, builder: Any, _: Any, addresses: Any) -> Any:
        pointers = [builder.inttoptr(address, cgutils.voidptr_t) for address in addresses]
        kind = ir.FunctionType(RESULTS[result], [cgutils.voidptr_t] * arguments)
        found = builder.call(cgutils.get_or_insert_function(builder.module, kind, name), pointers)
        return builder.ptrtoint(found, cgutils.intp_t) if result is ADDRESS else found

    return function


dict_size = _declared("PyDict_Size", ctypes.c_ssize_t, 1)
dict_entry = _declared("PyDict_GetItemWithError", ADDRESS, 2)  # for a hashable key; 0 if there is none
float_value = _declared("PyFloat_AsDouble", ctypes.c_double, 1)
small_int_value = _declared("PyLong_AsSsize_t", ctypes.c_ssize_t, 1)
_clipped = _declared("PyNumber_AsSsize_t", ctypes.c_ssize_t, 2)


@kernel
def int_value(number: int) -> int:
    """One that is too large for 64 bits gives the nearest that fits."""
    return int(_clipped(number, 0))


def type_of(thing: int) -> int:
    return ctypes.c_ssize_t.from_address(int(thing) + TYPE_OFFSET).value


@_compiled_as(type_of, types.intp(types.intp))
def _load_type(context: Any, builder: Any, _: Any, addresses: Any) -> Any:
    slot = builder.add(addresses[0], cgutils.intp_t(TYPE_OFFSET))
    return builder.load(builder.inttoptr(slot, cgutils.intp_t.as_pointer()))
