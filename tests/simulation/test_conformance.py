import os
import random
import subprocess
import sys

import pytest

import adswitch


@pytest.mark.parametrize("name", adswitch.policy_names())
def test_registered_policy_conforms(name):
    adswitch.check_policy(name, arms=2 if name == "adswitch" else 3)


def test_every_policy_makes_the_same_choices_uncompiled():
    script = """
import adswitch
scenario = adswitch.Scenario([[0.9, 0.1], [0.2, 0.7]], [0, 600], 1200)
results = adswitch.simulate(scenario, adswitch.policy_names(), runs=1, workers=1)
for name, result in results.items():
    print(name, result.reward, result.regret.round(6), result.changes)
"""
    compiled, plain = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"NUMBA_DISABLE_JIT": flag})
        for flag in "01"
    )
    assert compiled.decode().splitlines() == plain.decode().splitlines()


class Dice:
    def __init__(self, arms, horizon=None, seed=None):
        self.arms, self.luck = arms, random.Random(seed)

    def choose(self):
        return self.luck.randrange(self.arms)

    def update(self, arm, reward):
        if arm not in range(self.arms) or not isinstance(reward, float) or not 0 <= reward <= 1:
            raise ValueError("bad update")


class Unseeded(Dice):
    def choose(self):
        return random.randrange(self.arms)


class Stubborn(Dice):
    def choose(self):
        return 0


class Trusting(Dice):
    def update(self, arm, reward):
        pass


class Shaken(Dice):
    def update(self, arm, reward):
        self.luck.random()
        super().update(arm, reward)


def test_a_plain_python_policy_can_conform():
    adswitch.check_policy(Dice, arms=3)


@pytest.mark.parametrize(
    ("policy", "rule"),
    [(Unseeded, "seed"), (Stubborn, "spread evenly"), (Trusting, "ValueError"), (Shaken, "as it was")],
)
def test_a_broken_rule_is_named(policy, rule):
    with pytest.raises(AssertionError, match=rule):
        adswitch.check_policy(policy)
