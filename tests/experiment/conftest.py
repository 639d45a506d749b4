import random

import pytest

import adswitch


class Site:
    """An experiment with a clock that the test moves."""

    def __init__(self, arms="AB", seed=1, **settings):
        self.now, self.dice = 1_800_000_000.0, random.Random(seed)
        self.experiment = adswitch.Experiment(list(arms), seed=seed, clock=self.clock, **settings)
        self.decide, self.reward, self.results = (
            self.experiment.decide,
            self.experiment.reward,
            self.experiment.results,
        )

    def clock(self):
        return self.now

    def serve(self, rates, visitors, seconds=6.0, **request):
        """Visitors who click at once. Returns their arms."""
        shown = []
        for _ in range(visitors):
            self.now += seconds
            decision = self.decide(**request)
            shown.append(decision.arm)
            if self.dice.random() < rates[decision.arm]:
                self.reward(decision.id)
        return shown

    def settled(self):
        self.now += self.results()["reward_window_seconds"]
        return self.results()

    def by_arm(self, key):
        return {name: arm[key] for name, arm in self.results()["arms"].items()}


@pytest.fixture
def site():
    return Site
