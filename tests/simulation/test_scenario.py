import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import adswitch
from adswitch.simulation.files import EXAMPLES


@st.composite
def scenarios(draw):
    luck = np.random.default_rng(draw(st.integers(0, 9999)))
    segments, arms = draw(st.integers(1, 6)), draw(st.integers(1, 4))
    ends = np.cumsum(2 ** luck.integers(0, 7, segments))
    means, drift = luck.integers(0, 5, (segments, arms)) / 4, luck.random(segments) < 0.5
    return adswitch.Scenario(means, [0, *ends[:-1]], ends[-1], drift=drift, rewards="constant")


def naive_means(scenario):
    rows, ends = [], [*scenario.starts[1:], scenario.horizon]
    for segment, (start, end) in enumerate(zip(scenario.starts, ends, strict=True)):
        target = min(segment + scenario.drift[segment], len(ends) - 1)
        rows += list(
            np.linspace(scenario.means[segment], scenario.means[target], end - start, endpoint=False)
        )
    return np.array(rows)


@given(scenarios())
def test_descriptions_agree_with_a_round_by_round_table(scenario):
    means, rounds = naive_means(scenario), np.arange(scenario.horizon)
    moves = np.abs(np.diff(means, axis=0)).max(axis=1)
    assert scenario.means_at(rounds) == pytest.approx(means)
    assert scenario.changes_until(rounds).tolist() == [0, *np.cumsum(moves > 0)]
    assert scenario.variation == pytest.approx(moves.sum())
    leader, changes = means[0].argmax(), []
    for now in rounds:
        if means[now].max() > means[now, leader]:
            leader = means[now].argmax()
            changes.append(now)
    assert scenario.best_arm_changes.tolist() == changes


class InTurn:
    def __init__(self, arms, horizon, seed):
        self.arms, self.round = arms, -1

    def choose(self):
        self.round += 1
        return self.round % self.arms

    def update(self, arm, reward):
        pass


@given(scenarios())
def test_the_score_agrees_with_a_round_by_round_table(scenario):
    means, rounds = naive_means(scenario), np.arange(scenario.horizon)
    paid = means[rounds, rounds % means.shape[1]]
    result = adswitch.simulate(scenario, [InTurn], runs=2)["InTurn"]
    assert result.curves[1] == pytest.approx(np.cumsum(means.max(axis=1) - paid)[result.rounds - 1])
    assert result.reward == pytest.approx(paid.sum())
    assert result.realised_regret == pytest.approx(result.regret)
    assert np.diff(result.rounds, prepend=0) @ result.share[:, 0] == pytest.approx(
        len(rounds[:: means.shape[1]])
    )


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"means": [[0.5, 1.2], [0.1, 0.2]]}, r"means\[0\]\[1\] is 1.2"),
        ({"means": [[0.5, 0.2], [math.nan, 0.2]]}, r"means\[1\]\[0\] is nan"),
        ({"means": [[0.5, 0.2], [0.1]]}, "differ in length"),
        ({"means": [["a", "b"], ["c", "d"]]}, "table of numbers"),
        ({"starts": [0]}, "each of the 2 rows"),
        ({"starts": [1, 5]}, "begin with round 0"),
        ({"starts": [0, 0]}, "must increase"),
        ({"starts": [0, 2.5]}, "whole rounds"),
        ({"starts": [0, 10]}, "before the horizon"),
        ({"horizon": None}, "horizon"),
        ({"rewards": "gaussian"}, "unknown kind of rewards"),
        ({"arms": ["a"]}, "names 1 arms"),
        ({"drift": "yes"}, "drift"),
    ],
)
def test_a_bad_scenario_names_the_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        adswitch.Scenario(**{"means": [[0.1, 0.2], [0.2, 0.1]], "starts": [0, 5], "horizon": 10} | settings)


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_load(name):
    assert len(adswitch.load_scenario(name).best_arm_changes) >= (name != "steady")


def test_a_file_from_a_windows_editor(tmp_path):
    (tmp_path / "mine.toml").write_text("means = [[0.1, 0.2]]\r\nhorizon = 1e3\r\n", encoding="utf-8-sig")
    scenario = adswitch.load_scenario(tmp_path / "mine.toml")
    assert (scenario.name, scenario.horizon, scenario.means.tolist()) == ("mine", 1000, [[0.1, 0.2]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"means = [[0.1, 0.2]]", "lacks the key 'horizon'"),
        (b"Means = [[0.1]]\nhorizon = 5", "Did you mean 'means'"),
        (b"means = [[0.1", "not valid TOML"),
        ("horizon = 5".encode("utf-16"), "not UTF-8"),
        (b"means = " + b"[" * 5000, "nested too deeply"),
    ],
)
def test_a_bad_file_names_itself_and_the_cause(tmp_path, content, cause):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(ValueError, match=f"bad.toml.*{cause}"):
        adswitch.load_scenario(tmp_path / "bad.toml")
