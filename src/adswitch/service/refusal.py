"""The one error that callers of the service see."""

from collections.abc import Iterator
from contextlib import contextmanager


class Refusal(ValueError):
    """A request that was not carried out, with the HTTP status that says what kind of trouble it met."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status
        self.headers = {401: {"www-authenticate": "Bearer"}, 503: {"retry-after": "1"}}.get(status, {})


@contextmanager
def refusing() -> Iterator[None]:
    """What breaks an experiment's rules within this block is the caller's fault."""
    try:
        yield
    except Refusal:
        raise
    except ValueError as error:
        raise Refusal(422, str(error)) from error


def no_such_experiment(name: str) -> Refusal:
    return Refusal(404, f"there is no experiment named {name!r}")
