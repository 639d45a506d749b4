"""Tell users which extra brings a missing library."""

from collections.abc import Iterator
from contextlib import contextmanager


class MissingExtraError(ImportError):
    """An optional part of adswitch is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports that only `extra` can satisfy."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs the '{extra}' extra ({error.name} is not installed). "
            f'In the adswitch source folder, run: pip install ".[{extra}]"'
        ) from error
