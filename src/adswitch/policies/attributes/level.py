"""The level that all arms and visitors share, in log odds or as the logarithm of an amount.

A level that follows the rewards closely would hide a fall of the leaders. So it does that only as far as it
has proved to move: its recent value is weighed against its steady one by how well each predicts.
"""

from adswitch.compiled import State
from adswitch.policies.attributes.constants import CONSTANTS, Constants
from adswitch.stats.elementary import exp

SHORTEST_MEMORY = 12.0
MOST_EVIDENCE = 30.0


class Level(State):
    unsaved = ("constants",)

    constants: Constants
    value: float
    steady: float
    recent: float
    evidence: float  # that it moves
    alarms: float  # Many are a sign of that too.

    def __init__(self) -> None:
        self.constants = CONSTANTS

    def begin_at(self, value: float) -> None:
        self.value = self.steady = self.recent = value

    def learn(self, score: float, weight: float, information: float) -> None:
        """From a reward that was predicted with `value`. `information` is the sum of all weights."""
        constants, apart = self.constants, self.recent - self.steady
        score += weight * (self.value - self.steady)
        # A fall may as well be the leaders' own.
        trust = 1.0 if apart > 0 else constants.trust_in_falls
        evidence = self.evidence + trust * apart * (score - weight * apart / 2)
        self.evidence = min(max(evidence, -constants.most_calm), MOST_EVIDENCE)
        memory = max(constants.level_memory / (1 + constants.restlessness * self.alarms**2), SHORTEST_MEMORY)
        self.recent += (score - weight * apart) / min(memory, information + 3)
        self.steady += score / (information + 3)
        odds = self.evidence + constants.alarm_evidence * self.alarms - constants.calm
        self.value = self.steady + (self.recent - self.steady) / (1 + exp(-odds))
