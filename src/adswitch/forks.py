"""Give each forked process its own random numbers, where the user chose no seed."""

import os
from typing import Protocol
from weakref import WeakSet


class Reseedable(Protocol):
    def reseed(self) -> None: ...


unseeded: WeakSet[Reseedable] = WeakSet()


def _reseed_all() -> None:
    for each in list(unseeded):
        each.reseed()


if os.name == "posix":
    os.register_at_fork(after_in_child=_reseed_all)
