import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adswitch.stats.verdict import judge
from benchmarks.verdict import EQUAL, draw, ever_claims, swap, swap_outcome


@pytest.fixture
def random():
    return np.random.default_rng(5)


def story(verdict):
    return verdict.best, [(change.period, change.previous, change.best) for change in verdict.changes]


@pytest.mark.parametrize("kind", ["steady", "shared weekly cycle of ±40%", "30% noise and the cycle"])
def test_equal_arms_read_after_every_day_seldom_get_a_claim(kind, random):
    claims = [ever_claims(*draw(random, [[0.03, 0.03]] * 21, **EQUAL[kind])) for _ in range(334)]
    assert np.mean(claims) <= 0.05


def test_noise_that_rises_tenfold_seldom_gets_a_claim(random):
    logs = (
        draw(random, [[0.03, 0.03]] * 60, **EQUAL["noise that rises from 2% to 20% on day 45"])
        for _ in range(200)
    )
    verdicts = ([judge(trials[:day], rewards[:day]) for day in range(45, 61)] for trials, rewards in logs)
    assert np.mean([any(each.best is not None for each in days) for days in verdicts]) <= 0.05


def test_two_days_after_a_swap_the_old_arm_is_not_named(random):
    assert 0 not in {judge(*draw(random, swap(14, 2))).best for _ in range(50)}


def test_a_swap_is_dated_within_a_day_a_week_later(random):
    outcomes = [swap_outcome(*draw(random, swap()), 14) for _ in range(1000)]
    assert np.mean(outcomes, axis=0).min() >= 0.95


@pytest.mark.parametrize(
    "settings",
    [{"rates": swap(), "cycle": 0.4}, {"rates": swap(others=18)}, {"rates": swap(14, 14), "noise": 0.1}],
)
def test_a_swap_is_found_under_a_cycle_among_many_arms_and_in_noise(settings, random):
    assert np.mean([swap_outcome(*draw(random, **settings), 14)[1] for _ in range(40)]) >= 0.9


def test_noise_does_not_favour_the_arm_with_less_traffic(random):
    logs = (draw(random, [[0.03, 0.03]] * 1500, [100_000, 1000], noise=0.3) for _ in range(30))
    assert sum(judge(*log).best is not None for log in logs) <= 2


def test_a_noisy_spell_after_a_calm_is_seldom_a_lead(random):
    noise = np.repeat([0.01, 0.2], [60, 12])[:, None]
    logs = (draw(random, [[0.03, 0.03]] * 72, 10**5, noise=noise) for _ in range(200))
    assert np.mean([judge(*log).best is not None for log in logs]) <= 0.05


def test_a_falling_level_with_shifting_traffic_is_no_lead(random):
    level = np.linspace(0.05, 0.01, 60)[:, None].repeat(2, axis=1)
    share = np.linspace(0.9, 0.1, 60)
    trials, rewards = draw(random, level, (100_000 * np.array([share, 1 - share]).T).astype(int))
    overall = rewards.sum(axis=0) / trials.sum(axis=0)
    assert overall[0] > 1.3 * overall[1]
    assert story(judge(trials, rewards)) == (None, [])


def test_two_tied_leaders_are_not_told_apart(random):
    logs = (draw(random, [[0.03, 0.03, 0.02, 0.01]] * 40, noise=0.05) for _ in range(100))
    assert sum(story(judge(*log)) != (None, []) for log in logs) <= 5


def test_a_flip_under_adaptive_traffic_is_named_within_20_periods(random):
    trials = [[150, 150]] + [[300, 8]] * 26 + [[150, 150]] + [[8, 300]] * 17
    logs = (draw(random, swap(25, 20, high=0.3, low=0.1), trials) for _ in range(100))
    assert np.mean([swap_outcome(*log, 25)[0] for log in logs]) >= 0.9


def test_one_freak_day_changes_nothing(random):
    rates = [[0.03, 0.02]] * 14 + [[0.03, 0.3]] + [[0.03, 0.02]] * 10
    trials, rewards = draw(random, rates)
    assert all(judge(trials[:day], rewards[:day]).best != 1 for day in range(1, 26))
    assert story(judge(trials, rewards)) == (0, [])


@pytest.mark.parametrize("lately", [[[0.02, 0.03]], [[0.025, 0.025]] * 8])
def test_a_lead_in_doubt_is_withdrawn(lately, random):
    verdict = judge(*draw(random, [[0.03, 0.02]] * 20 + lately))
    assert story(verdict) == (None, [])
    assert verdict.last_best == (0, pytest.approx(19, abs=2))


def test_a_lead_that_narrows_is_kept(random):
    assert story(judge(*draw(random, [[0.05, 0.02]] * 20 + [[0.022, 0.02]] * 60))) == (0, [])


def test_a_reversal_of_three_arms_is_one_change(random):
    log = draw(random, [[0.04, 0.03, 0.02]] * 15 + [[0.02, 0.03, 0.04]] * 15)
    assert story(judge(*log)) == (2, [(15, 0, 2)])


def test_every_one_of_many_changes_is_found(random):
    verdict = judge(*draw(random, swap(15, 15) * 20))
    assert [change.period for change in verdict.changes] == list(range(15, 600, 15))


def test_the_range_covers_a_slow_crossing(random):
    rates = np.array([np.linspace(0.03, 0.02, 100), np.full(100, 0.025)]).T
    assert np.mean([swap_outcome(*draw(random, rates), 50)[2] for _ in range(100)]) >= 0.9


def test_a_new_arm_can_take_over(random):
    trials = [[20_000, 20_000, 0]] * 15 + [[20_000] * 3] * 15
    assert story(judge(*draw(random, [[0.03, 0.02, 0.04]] * 30, trials))) == (2, [(15, 0, 2)])


@pytest.mark.parametrize(("gone", "best"), [(0, None), (2, 0)])
def test_an_arm_without_traffic_is_not_judged_but_a_past_leader_is_not_beaten(gone, best, random):
    trials = np.full((60, 3), 20_000)
    trials[20:, gone] = 0
    verdict = judge(*draw(random, [[0.04, 0.03, 0.02]] * 60, trials))
    assert (story(verdict), verdict.idle) == ((best, []), (gone,))


@pytest.mark.parametrize(("clicks", "best"), [(0, 0), (2, None)])
def test_a_thin_arm_stands_in_the_way_only_if_it_looks_better(clicks, best):
    rewards = [[600, 400, 0]] * 19 + [[600, 400, clicks]]
    verdict = judge([[20_000, 20_000, 2]] * 20, rewards)
    assert (verdict.best, verdict.thin) == (best, (2,))


def test_periods_with_one_visitor_are_joined(random):
    trials = np.eye(3, dtype=int)[random.integers(3, size=4000), :2]
    verdict = judge(*draw(random, swap(2000, 2000, high=0.4, low=0.1), trials))
    [change] = verdict.changes
    assert verdict.best == 1
    assert change.earliest <= 2000 <= change.latest < change.earliest + 600


def test_a_long_silence_ends_the_claim(random):
    log = draw(random, [[0.03, 0.02]] * 60, [[20_000] * 2] * 10 + [[0, 0]] * 50)
    assert judge(*(totals[:20] for totals in log)).best == 0
    assert judge(*log).best is None


def test_a_lower_error_rate_asks_for_more():
    log = [[20_000] * 2] * 6, [[600, 400]] * 6
    assert (judge(*log).best, judge(*log, error_rate=1e-12).best) == (0, None)


@given(st.integers(0, 40), st.integers(1, 4), st.sampled_from([2, 50, 10**4, 10**12]), st.integers(0, 99))
def test_any_log_gets_a_sound_verdict_whatever_the_order_of_its_arms(periods, arms, traffic, seed):
    random = np.random.default_rng(seed)
    trials = random.integers(traffic, size=(periods, arms)) * (random.random((periods, arms)) < 0.9)
    rates = random.choice([0, 0.01, 0.3, 0.6, 1], (4, arms)).repeat(10, axis=0)[:periods]
    rewards = random.binomial(trials, rates)
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        verdict, mirrored = judge(trials, rewards), judge(trials[:, ::-1], rewards[:, ::-1])
    assert verdict.best == (None if mirrored.best is None else arms - 1 - mirrored.best)
    assert [change.period for change in verdict.changes] == [change.period for change in mirrored.changes]
    assert all(0 < change.earliest <= change.period <= change.latest < periods for change in verdict.changes)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([[5, 5]], [[7, 0]]), "between 0 and its number of trials"),
        (([[5, 5]], [[np.nan, 0]]), "between 0 and its number of trials"),
        (([5, 5], [1, 1]), "one shape"),
        (([[5, 5]], [[1, 1]], 5), "error rate"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        judge(*arguments)


@pytest.mark.parametrize("seed", range(3))
def test_betting_on_many_pairs_at_once_changes_no_verdict(seed, monkeypatch):
    luck, rates = np.random.default_rng(seed), np.full((60, 40), 0.05)
    rates[:30, 7], rates[30:, 21], rates[:, 30:] = 0.1, 0.1, 0.03
    trials = luck.integers(500, size=rates.shape)
    rewards, verdicts = luck.binomial(trials, rates), []
    for many in (1, 10**9):
        monkeypatch.setattr("adswitch.stats.verdict.MANY_ARMS", many)
        verdicts.append(judge(trials, rewards, randomised=True))
    assert verdicts[0] == verdicts[1]
    assert (verdicts[0].best, len(verdicts[0].changes)) == (21, 1)
