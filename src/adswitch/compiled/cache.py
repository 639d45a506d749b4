"""Keep compiled code on disk. A cache that is read-only, damaged or absent only costs time."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.misc.appdirs import AppDirs

PACKAGE = Path(__file__).parents[1]


def folders() -> list[Path]:
    """All are read, and the first writable one is written. None is temporary, as others could write there."""
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR) / "adswitch"]
    return [PACKAGE / "__pycache__", Path(AppDirs("adswitch", appauthor=False).user_cache_dir)]


def writable() -> Path | None:
    for folder in folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


class DiskCache(caching.NullCache):
    """For a function whose name holds a digest of all that it was compiled from."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _in(self, places: list[Path]) -> Iterator[caching.FunctionCache]:
        for folder in places:

            class Locator(caching.InTreeCacheLocator):
                path = str(folder)

                def get_cache_path(self) -> str:
                    return self.path

                def get_source_stamp(self) -> int:
                    return 0  # The digest stands for it, and survives being copied into an image.

                @classmethod
                def from_function(cls, function: Callable[..., Any], file: str) -> Locator:
                    return cls(function, file)

            kind = type("Impl", (caching.CompileResultCacheImpl,), {"_locator_classes": [Locator]})
            yield type("Cache", (caching.FunctionCache,), {"_impl_class": kind})(self._function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        for cache in self._in(folders()):
            try:
                if found := cache.load_overload(signature, context):
                    return found
            except Exception:  # Unpickling a damaged file can raise anything.
                with suppress(OSError):
                    cache.flush()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        for cache in self._in([folder] if (folder := writable()) else []):
            with suppress(OSError):
                cache.save_overload(signature, compiled)
