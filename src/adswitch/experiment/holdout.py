"""The share of decisions that the policy does not make, against which the lift is measured."""

from random import Random
from typing import NamedTuple

from adswitch.experiment.learners import Places


class Holdout(NamedTuple):
    share: float
    control: int | None  # The arm that it gets. With none it is split evenly.

    def share_of(self, places: Places) -> float:
        """There is none where the control is not on offer."""
        return self.share if self.control is None or self.control in places else 0.0

    def position(self, places: Places, dice: Random) -> int:
        return dice.randrange(len(places)) if self.control is None else places.index(self.control)

    def chance(self, own: float, arm: int, places: Places) -> float:
        """An arm's whole chance, from its `own` under the policy."""
        share = self.share_of(places)
        return (1 - share) * own + share * (1 / len(places) if self.control is None else arm == self.control)

    def chances(self, own: list[float], places: Places) -> list[float]:
        return [self.chance(*each, places) for each in zip(own, places, strict=True)] if self.share else own
