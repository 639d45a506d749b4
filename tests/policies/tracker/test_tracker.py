import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import adswitch
from benchmarks import regret, sites
from benchmarks.published import PROBLEMS
from tests.tapes import choices_on, random_tape


def after(counts, periods=1):
    policy = adswitch.make("tracker", list(counts), seed=1)
    for _ in range(periods):
        policy.update_period(counts)
    return policy


def mean_regrets(scenario, *policies, runs=40, **lag):
    return [result.regret.mean() for result in adswitch.simulate(scenario, policies, runs, **lag).values()]


@pytest.mark.parametrize(("problem", "limit"), list(zip(PROBLEMS, (230, 136, 347, 126), strict=True)))
def test_regret_on_the_published_problems(problem, limit):
    assert mean_regrets(PROBLEMS[problem], "tracker", runs=300)[0] <= limit


@pytest.mark.parametrize(
    ("feedback", "limit"), [("at once", 0.7), ("1,000 rounds late", 0.9), ("daily", 0.9)]
)
def test_regret_over_the_families(feedback, limit):
    policies = ["tracker", regret.RIVAL]
    scores = [regret.scores(family, policies, 40, feedback, longest=3e5) for family in regret.FAMILIES]
    assert regret.geometric_mean([score["tracker"] / score[regret.RIVAL] for score in scores]) <= limit


@pytest.mark.parametrize("means", [(0.001, 0.002), (0.98, 0.99)])
def test_extreme_rates(means):
    scenario = adswitch.Scenario([means, means[::-1]], [0, 10**6], 2 * 10**6)
    assert mean_regrets(scenario, "tracker", runs=40)[0] < 0.12 * (means[1] - means[0]) * 10**6


def test_steady_amounts_teach_more_than_clicks():
    problem = {"means": [[0.4, 0.45, 0.3], [0.4, 0.35, 0.3]], "starts": [0, 20_000], "horizon": 40_000}
    clicks, amounts = (
        mean_regrets(adswitch.Scenario(**problem, rewards=kind, concentration=20), "tracker")[0]
        for kind in ("bernoulli", "beta")
    )
    assert amounts < 0.4 * clicks


def test_it_is_as_good_at_the_thousandth_swap_as_at_the_hundredth():
    scenario = adswitch.Scenario([[0.7, 0.3], [0.3, 0.7]] * 600, np.arange(1200) * 2000, 2_400_000)
    steps = np.diff(adswitch.simulate(scenario, "tracker", 2)["tracker"].curves.mean(axis=0))
    assert steps[-40:].mean() < 1.15 * steps[10:50].mean()


def test_its_state_does_not_grow():
    policy = adswitch.make("tracker", 3, seed=1)
    size = len(policy.to_bytes())
    choices_on(policy, random_tape(1, 3, 300_000))
    assert len(policy.to_bytes()) == size


@pytest.mark.parametrize("lag", [{"delay": 1000}, {"batch": 1000}])
def test_late_rewards_do_not_hand_the_traffic_to_a_lucky_arm(lag):
    result = adswitch.simulate(adswitch.Scenario([0.02] * 4, horizon=2000), "tracker", 200, **lag)["tracker"]
    # The mean square of an arm's share is 1/16 for an even split, and 1/4 where one arm takes all.
    squares = result.share**2 + 199 * result.share_error**2
    assert squares[:100].mean() < 0.1
    assert squares[100:].mean() < 0.18


def test_it_names_both_arms_of_a_change():
    policy = adswitch.make("tracker", ["a", "b", "c"], seed=1)
    luck = np.random.default_rng(1)
    for means in ({"a": 0.6, "b": 0.4, "c": 0.2}, {"a": 0.2, "b": 0.4, "c": 0.2}):
        for draw in luck.random(20_000):
            arm = policy.choose()
            policy.update(arm, draw < means[arm])
    ((when, previous, best),) = policy.changes
    assert (previous, best) == ("a", "b")
    assert 20_000 < when < 21_000


@pytest.mark.parametrize("means", [(1, 0), (0.9, 0.1), (0.7, 0.3)])
def test_it_reports_nearly_every_clear_swap_promptly(means):
    scenario = adswitch.Scenario([means, means[::-1]] * 3, np.arange(6) * 2000, 12_000)
    result = adswitch.simulate(scenario, "tracker", 60)["tracker"]
    assert (result.delays < 500).mean() > 0.9
    assert result.false_alarms.sum() <= 1


WAVE = 1 + 0.5 * np.sin(np.linspace(0, 30, 100))[:, None]


@pytest.mark.parametrize(
    "means", [[[0.5] * 2], [[0.02] * 6], [[0.3, 0.29, 0.1]], WAVE * [0.3, 0.3], WAVE * [0.3, 0.25]]
)
def test_it_does_not_cry_wolf(means):
    scenario = adswitch.Scenario(means, np.arange(len(means)) * 2000, 200_000, drift=True)
    reports = adswitch.simulate(scenario, "tracker", 100)["tracker"].changes
    assert sum(map(len, reports)) <= 5


@pytest.mark.parametrize("among", [None, ["b", "a"]])
def test_choices_come_with_the_stated_probabilities(among):
    policy = after({"a": (100, 10), "b": (100, 9), "c": (100, 11)})
    chances = policy.probabilities(among)
    assert set(chances) == set(among or "abc")
    assert sum(chances.values()) == pytest.approx(1)
    counts = Counter(policy.choose(among) for _ in range(40_000))
    assert {arm: count / 40_000 for arm, count in counts.items()} == pytest.approx(chances, abs=0.01)
    assert chances[policy.choose(among)] == policy.last_probability


@pytest.mark.parametrize("arms", ["abc", "cba"])
def test_ties_are_shared(arms):
    assert adswitch.make("tracker", list(arms)).probabilities() == pytest.approx(dict.fromkeys(arms, 1 / 3))
    assert after(dict.fromkeys(arms, (900, 30))).probabilities() == pytest.approx(dict.fromkeys(arms, 1 / 3))


def test_an_added_arm_gets_traffic_and_the_rest_keep_their_evidence():
    policy = after({"a": (1000, 50), "b": (1000, 30)})
    before = policy.probabilities()
    policy.add_arm("c")
    assert policy.probabilities()["c"] > 0.15
    assert policy.probabilities(["a", "b"]) == pytest.approx(before)
    policy = adswitch.from_bytes(policy.to_bytes())
    policy.remove_arm("c")
    assert policy.probabilities() == pytest.approx(before)
    policy.remove_arm("a")
    assert policy.choose() == "b"


def test_rewards_due_for_a_removed_arm_are_dropped():
    policy = adswitch.make("tracker", ["a", "b"], seed=1)
    played = [policy.choose() for _ in range(20)]
    policy.remove_arm("a")
    policy = adswitch.from_bytes(policy.to_bytes())
    for arm in played:
        policy.update(arm, 1)
    assert policy.state.updates == played.count("b")
    with pytest.raises(ValueError, match="unknown arm 'a'"):
        policy.update("a", 1)


def test_an_arm_left_out_grows_more_likely():
    policy, chances = after({"a": (50_000, 1500), "b": (50_000, 1000)}, periods=10), []
    for _ in range(100):
        policy.update_period({"a": (100_000, 3000)})
        chances.append(policy.probabilities()["b"])
    assert chances == sorted(chances)
    assert chances[-1] > max(0.02, 5 * chances[0])


def test_a_rare_click_on_a_rarely_shown_arm_does_not_swing_the_traffic():
    policy, luck, swung = adswitch.make("tracker", 2), np.random.default_rng(1), 0
    for index in range(300_000):
        arm = int(index % 50 == 0)
        policy.update(arm, luck.random() < (0.04, 0.03)[arm])
        swung += index > 100_000 and policy.probabilities()[1] > 0.5
    assert swung < 10_000


counts = st.tuples(st.sampled_from([0, 1, 7, 1000, 10**6, 10**12]), st.sampled_from([0, 0.001, 0.3, 0.99, 1]))


@given(st.lists(st.tuples(counts, counts, counts), max_size=30))
def test_any_periods_leave_proper_probabilities(periods):
    policy = adswitch.make("tracker", 3)
    for period in periods:
        policy.update_period({arm: (trials, trials * rate) for arm, (trials, rate) in enumerate(period)})
        assert all(chance > 0 for chance in policy.probabilities().values())
        assert math.isclose(sum(policy.probabilities().values()), 1)


@given(st.integers(0, 9999))
def test_the_order_of_the_arms_never_matters(seed):
    luck = np.random.default_rng(seed)
    clicks = luck.binomial(2000, luck.uniform(0.02, 0.05, (2, 3)).repeat(10, axis=0))
    results = []
    for order in itertools.permutations(range(3)):
        policy = adswitch.make("tracker", order)
        for day in clicks:
            policy.update_period({arm: (2000, day[arm]) for arm in order})
        results.append(policy.probabilities())
    assert results == [pytest.approx(results[0], abs=1e-6)] * 6


@pytest.mark.parametrize(
    ("offence", "cause"),
    [
        (lambda policy: policy.choose(among=[]), "empty"),
        (lambda policy: policy.choose(among="a"), "list of arms"),
        (lambda policy: policy.choose(among=["a", "z"]), "unknown arm 'z'"),
        (lambda policy: policy.add_arm("a"), "exists"),
        (lambda policy: policy.remove_arm("z"), "unknown arm"),
        (
            lambda policy: policy.update_period({"a": (9, 1), "b": (5, 7)}),
            "arm 'b', the total must be between 0 and 5",
        ),
        (lambda policy: policy.update_period({"a": (-1, 0)}), "arm 'a', the trials"),
        (lambda policy: policy.update_period({"a": (5, math.nan)}), "finite"),
        (lambda policy: policy.update_period({"a": 5}), "pair"),
    ],
)
def test_bad_input_names_the_cause_and_changes_nothing(offence, cause):
    policy = after({"a": (100, 5), "b": (100, 3)})
    before = policy.to_bytes()
    with pytest.raises(ValueError, match=cause):
        offence(policy)
    assert policy.to_bytes() == before


@given(
    st.lists(st.sampled_from(["play", "play", "add", "remove", "period", "reload"]), max_size=30),
    st.randoms(),
)
def test_any_mix_of_calls_leaves_proper_probabilities(calls, luck):
    policy = adswitch.make("tracker", 3, seed=1)
    for new_arm, call in enumerate(calls, start=3):
        arm = luck.choice(policy.arms)
        if call == "play":
            for _ in range(luck.randrange(9)):
                policy.update(policy.choose([arm]), luck.random())
        elif call == "add":
            policy.add_arm(new_arm)
        elif call == "remove" and len(policy.arms) > 1:
            policy.remove_arm(arm)
        elif call == "period":
            policy.update_period({arm: (50, 5)})
        elif call == "reload":
            policy = adswitch.from_bytes(policy.to_bytes())
        assert math.isclose(sum(policy.probabilities().values()), 1)
        assert np.isfinite(policy.state.model.own.hazards).all()


def test_what_it_learns_does_not_depend_on_which_arms_it_chose():
    limited, free = adswitch.make("tracker", 3, seed=1), adswitch.make("tracker", 3, seed=1)
    for rewards in random_tape(1, 3, 3000):
        arm = limited.choose(among=[0, 1])
        free.choose()
        for policy in (limited, free):
            policy.update(arm, rewards[arm])
    assert limited.probabilities() == free.probabilities()


def test_a_close_second_keeps_a_real_share_of_the_next_send():
    assert 0.1 < after({"a": (2000, 420), "b": (2000, 400)}).probabilities()["b"] < 0.35


@pytest.mark.parametrize("delay", [0, 600])
def test_a_daily_cycle_costs_about_what_it_costs_thompson_sampling(delay):
    hours = np.arange(14 * 24)
    means = np.outer(1 + 0.6 * np.sin(2 * np.pi * hours / 24), [0.03, 0.024, 0.024])
    scenario = adswitch.Scenario(means, 600 * hours, 600 * len(hours))
    results = adswitch.simulate(scenario, ["tracker", "thompson"], 200, delay=delay)
    ours, theirs = (each.regret.mean() for each in results.values())
    assert ours < 1.1 * theirs


@pytest.mark.parametrize("start", [0, 40_000])
def test_lost_rewards_do_not_send_the_traffic_to_worse_arms(start):
    means = np.outer([1, 0, 1], [0.03, 0.02, 0.02])
    scenario = adswitch.Scenario(means, [0, start + 1, start + 3000], 100_000)
    ours, theirs = mean_regrets(scenario, "tracker", "thompson", runs=200)
    assert ours < 1.2 * theirs


def test_a_few_growing_sends():
    rates, sizes = np.array([0.21, 0.2, 0.19]), np.array([10_000, 40_000, 150_000])
    ours, theirs = (
        sum(sites.regret_of_sends(spec, rates, sizes, np.random.default_rng(seed)) for seed in range(600))
        for spec in ("tracker", "thompson")
    )
    assert ours < 1.1 * theirs
