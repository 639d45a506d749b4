"""Compile a function for the states that it runs on, once per installation."""

import gc
import hashlib
import inspect
import logging
import re
import sys
import sysconfig
import textwrap
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any, cast

import numba
from numba.core import event
from numba.core.errors import TypingError
from numba.extending import register_jitable

from adswitch.compiled.cache import PACKAGE, DiskCache
from adswitch.compiled.lowering import NUMBER_TYPES, OPTIONS, is_foreign, options_for, state_type
from adswitch.compiled.pipeline import EntryCompiler
from adswitch.compiled.state import NUMBERS, State

SHARED_KERNELS = ("compiled", "stats", "policies")
_one_at_a_time = threading.Lock()
_foreign_kernels: set[str] = set()  # their files, which may be installed ones
_compiled: dict[object, Callable[..., Any]] = {}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Let compiled code call this plain function."""
    if is_foreign(function):
        _foreign_kernels.add(function.__code__.co_filename)
    return cast(Function, register_jitable(**options_for(function))(function))


def outlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a long or rarely run method. All others are inlined, at a cost in compile time."""
    vars(function)["outlined"] = True
    return function


class _Address(int):
    """An address that keeps its state alive."""

    state: State


def bind[Result](
    function: Callable[..., Result], *states: State, nogil: bool = False
) -> Callable[..., Result]:
    """`function`, compiled, with `states` as its first arguments.

    Its other arguments must be annotated `int`, `float` or `bool`. With `nogil`, other threads run
    during a call. Under NUMBA_DISABLE_JIT=1 the function runs as plain Python.
    """
    if numba.config.DISABLE_JIT:
        return partial(function, *states)
    key = function, tuple(map(type, states)), nogil
    if key not in _compiled:  # Code that is ready never waits for other code to compile.
        with _one_at_a_time:
            _compiled[key] = _compiled.get(key) or _compile(*key)  # type: ignore[arg-type]
    bound = _compiled[key]
    for state in states:
        address = _Address(state.address)
        address.state = state
        bound = MethodType(bound, address)
    return bound


def _compile(function: FunctionType, kinds: tuple[type[State], ...], nogil: bool) -> Callable[..., Any]:
    numbers = list(inspect.signature(function, eval_str=True).parameters.values())[len(kinds) :]
    signature = (*map(state_type, kinds), *(NUMBER_TYPES[NUMBERS[number.annotation]] for number in numbers))
    modules = {owner.__module__ for kind in kinds for owner in kind.__mro__[:-1]} | {function.__module__}
    sources = [getattr(sys.modules.get(name), "__file__", None) for name in sorted(modules)]
    importable = "__main__" not in modules and all(sources) and "<locals>" not in str(signature)

    # Numba keys its cache by qualified name and watches only the function's own file.
    renamed = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    renamed.__qualname__ = function.__name__
    if importable:
        contents = [_shared_digest(), repr((signature, nogil)).encode()]
        if any(map(is_foreign, (function, *kinds))):
            sources += _users_sources()
        contents += [Path(str(source)).read_bytes() for source in sources]
        renamed.__qualname__ += "_" + hashlib.sha256(b"".join(contents)).hexdigest()[:20]
    dispatcher = numba.njit(nogil=nogil, pipeline_class=EntryCompiler, **OPTIONS)(renamed)
    if importable:
        dispatcher._cache = DiskCache(renamed)
    subject = max(kinds, key=lambda kind: hasattr(kind, "choose"))
    announcer = _Announcer(subject.__name__.removesuffix("State"))
    with event.install_listener("numba:compile", announcer), _without_collections():
        # The entry point skips the dispatcher's type matching, which costs more than most kernels.
        try:
            return cast(Callable[..., Any], dispatcher.compile(signature))
        except TypingError as error:
            raise ValueError(f"cannot compile {subject.__name__}: {_innermost(error)}") from None


def _innermost(error: Exception) -> str:
    """Numba wraps the cause and its line of source in a page for each caller."""
    until_the_source = re.split(r"\n\s*\^", str(error))[0]
    return textwrap.dedent(re.split(r"Failed in nopython mode.*\n", until_the_source)[-1]).strip()


@contextmanager
def _without_collections() -> Iterator[None]:
    """Searching Numba's many objects for garbage would be a tenth of the time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _users_sources() -> list[str]:
    """Any of a user's modules may hold a kernel or a constant that ends up in the compiled code."""
    libraries = (*(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")), str(PACKAGE))
    files = {
        vars(module).get("__file__")
        for name, module in list(sys.modules.items())
        if name != "__main__" and inspect.ismodule(module)
    }
    own = {file for file in files if isinstance(file, str) and not file.startswith(libraries)}
    return sorted(file for file in own | _foreign_kernels if Path(file).is_file())


@cache
def _shared_digest() -> bytes:
    files = sorted(*(PACKAGE / folder).rglob("*.py") for folder in SHARED_KERNELS)
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


class _Announcer(event.Listener):
    """Numba raises this event only when its cache has missed."""

    def __init__(self, subject: str) -> None:
        self.subject = subject

    def on_start(self, _: object) -> None:
        _announce(self.subject)

    def on_end(self, _: object) -> None:
        pass


@cache
def _announce(subject: str) -> None:
    logging.getLogger("adswitch").warning("Compiling %s; later runs reuse the result.", subject)
