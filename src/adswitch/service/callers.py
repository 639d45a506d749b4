"""Who is calling, and which experiments they may use."""

from typing import Literal, NamedTuple

type Role = Literal["admin", "client", "page"]


class Caller(NamedTuple):
    origin: str | None = None  # Set only for a page of another site.
    address: str | None = None  # Set only with the page key.

    def can_see(self, origins: list[str]) -> bool:
        """To the page key, an experiment that lists no sites does not exist."""
        return self.address is None or bool(origins)

    def may_use(self, origins: list[str]) -> bool:
        return self.can_see(origins) and (self.origin is None or self.origin in origins or "*" in origins)


SERVER = Caller()
