"""Let compiled code read Python's objects by their `id`, through CPython's stable interface.

The caller holds the GIL, and keeps the objects alive. None of these functions raises for the types it names.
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
RESULTS = {
    ADDRESS: cgutils.voidptr_t,
    ctypes.c_ssize_t: cgutils.intp_t,
    ctypes.c_double: ir.DoubleType(),
    None: ir.VoidType(),
}


def _declared(name: str, result: Any, arguments: int) -> Callable[..., Any]:
    """The C function of this name, for compiled code and plain Python alike. Addresses are integers."""
    plain = ctypes.PYFUNCTYPE(result, *[ADDRESS] * arguments)((name, ctypes.pythonapi))

    def function(*addresses: int) -> Any:
        return plain(*map(int, addresses)) or 0

    signature = (types.float64 if result is ctypes.c_double else types.intp)(*[types.intp] * arguments)
    template = type(name, (ConcreteTemplate,), {"key": function, "cases": [signature]})
    infer_global(function, types.Function(template))

    @lower_builtin(function, *signature.args)
    def lower(context: Any, builder: Any, _: Any, addresses: Any) -> Any:
        pointers = [builder.inttoptr(address, cgutils.voidptr_t) for address in addresses]
        kind = ir.FunctionType(RESULTS[result], [cgutils.voidptr_t] * arguments)
        found = builder.call(cgutils.get_or_insert_function(builder.module, kind, name), pointers)
        if result is None:
            return cgutils.intp_t(0)
        return builder.ptrtoint(found, cgutils.intp_t) if result is ADDRESS else found

    return function


dict_size = _declared("PyDict_Size", ctypes.c_ssize_t, 1)
dict_entry = _declared("PyDict_GetItem", ADDRESS, 2)  # for a key that is hashable; 0 if there is none
float_value = _declared("PyFloat_AsDouble", ctypes.c_double, 1)
_clipped = _declared("PyNumber_AsSsize_t", ctypes.c_ssize_t, 2)
_owned_type, _release = _declared("PyObject_Type", ADDRESS, 1), _declared("Py_DecRef", None, 1)


@kernel
def int_value(number: int) -> int:
    """One that is too large for 64 bits gives the nearest that fits."""
    return int(_clipped(number, 0))


@kernel
def type_of(thing: int) -> int:
    kind = _owned_type(thing)
    _release(kind)
    return int(kind)
