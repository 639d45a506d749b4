import os
import random
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import adswitch
from adswitch.compiled import Floats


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


class SlipState(adswitch.PolicyState):
    slip: int
    means: Floats

    def choose(self) -> int:
        return (
            self.arms
            if self.slip == 1
            else int(self.arms * self.random.beta(0.2, 0.2 * (self.slip != 3)) * 0.999)
        )

    def update(self, arm: int, reward: float) -> None:
        self.means[arm + self.arms * (self.slip == 2)] = reward


class Slip(adswitch.Policy):
    name = "slip"

    def __init__(self, arms, *, horizon=None, seed=None, slip=0):
        super().__init__(arms, horizon, seed)
        state = SlipState()
        state.slip = slip
        if slip != 4:
            state.means = np.zeros(len(self.arms))
        self._start(state)


@pytest.mark.parametrize(
    ("slip", "cause"),
    [(1, "choose must return an arm"), (2, "out of bounds"), (3, "above 0"), (4, "its field means")],
)
def test_a_slip_in_a_compiled_policy_is_an_error_that_names_it(slip, cause):
    with pytest.raises((ValueError, IndexError), match=cause):
        adswitch.check_policy(partial(Slip, slip=slip))


class TypoState(SlipState):
    def update(self, arm: int, reward: float) -> None:
        self.mean[arm] = reward


class Typo(Slip):
    def _start(self, state):
        (typo := TypoState()).means = state.means
        super()._start(typo)


def test_a_typo_gets_a_short_error_with_its_line():
    with pytest.raises(
        ValueError, match=r"(?s)^cannot compile TypoState: Unknown attribute 'mean'.{,300}\] = reward$"
    ):
        adswitch.simulate(adswitch.Scenario([0, 1], horizon=10), Typo, 1)


def test_beta_draws_of_a_small_shape_come():
    result = adswitch.simulate(adswitch.Scenario([0, 1], horizon=10_000), Slip, 1)["Slip"]
    assert result.regret[0] == pytest.approx(5000, rel=0.1)


def test_an_edited_kernel_in_a_second_module_runs(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import adswitch\nfrom helper import pick\n"
        "class State(adswitch.PolicyState):\n    def choose(self):\n        return pick()\n"
        "class Mine(adswitch.Policy):\n    def __init__(self):\n"
        "        super().__init__(20, None, 0)\n        self._start(State())\n"
    )
    for arm in (1, 12):
        (tmp_path / "helper.py").write_text(
            f"from adswitch.compiled import kernel\n@kernel\ndef pick():\n    return {arm}\n"
        )
        command = [sys.executable, "-c", "import mine; print(mine.Mine().choose())"]
        assert int(subprocess.check_output(command, cwd=tmp_path)) == arm
