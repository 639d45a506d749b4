"""The one error that callers of the service see."""


class Refusal(ValueError):
    """A request that was not carried out, with the HTTP status that says what kind of trouble it met."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def no_such_experiment(name: str) -> Refusal:
    return Refusal(404, f"there is no experiment named {name!r}")
