import itertools
import random

import numpy as np
import pytest

import adswitch

PHONE, DESKTOP = {"device": "phone"}, {"device": "desktop"}


def scenario(*kinds, horizon=40_000, **more):
    """Each kind is a context, means and perhaps a share. The city never matters."""
    visitors = [
        {"context": context | {"city": ["a", "b", "c"]}, "means": means, "share": [*share, 1][0]}
        for context, means, *share in kinds
    ]
    return adswitch.Scenario(visitors=visitors, horizon=horizon, arms=["A", "B"], **more)


def run(problem, seed=1, polls=1, **options):
    return adswitch.simulate_experiment(
        problem, seed=seed, polls=polls, **{"visitors_per_hour": 600} | options
    )


def bests(results):
    return {str(each["where"]): each["best"] for each in results["segments"]}


def test_opposite_tastes_are_named_and_so_is_a_change_in_one_of_them():
    problem = scenario(
        (PHONE, [[0.1, 0.05], [0.05, 0.1]], 3), (DESKTOP, [0.05, 0.1], 2), starts=[0, 40_000], horizon=80_000
    )
    before, after = (poll.results for poll in run(problem, polls=2))
    assert bests(before) == {"{'device': ['phone']}": "A", "{'device': ['desktop']}": "B"}
    by_device = {each["where"]["device"][0]: each for each in after["segments"]}
    assert [(each["previous"], each["best"]) for each in by_device["phone"]["changes"]] == [("A", "B")]
    assert (by_device["desktop"]["changes"], by_device["phone"]["share"]) == (
        [],
        pytest.approx(0.6, abs=0.02),
    )


def test_values_that_agree_are_one_segment():
    [poll] = run(scenario((PHONE, [0.12, 0.04]), ({"device": ["desktop", "tablet"]}, [0.04, 0.12], 2)))
    assert {frozenset(each["where"]["device"]): each["best"] for each in poll.results["segments"]} == {
        frozenset(["phone"]): "A",
        frozenset(["desktop", "tablet"]): "B",
    }


def test_a_value_that_takes_anothers_place_does_not_inherit_its_segment():
    dice, ticks = random.Random(1), itertools.count()
    experiment = adswitch.Experiment(
        2, seed=1, clock=ticks.__next__, attributes=["source"], reward_window_seconds=60
    )

    def serve(sources, visitors):
        for source in dice.choices(sources, k=visitors):
            decision = experiment.decide(context={"source": source})
            if dice.random() < (0.2 if decision.arm == (source == "mail") else 0.05):
                experiment.reward(decision.id)
        return {str(each["where"]): each["share"] for each in experiment.results()["segments"]}

    before = serve(["mail", "search"] * 200 + [f"past {n}" for n in range(80)], 30_000)
    after = serve(["mail", "search", "new"], 30_000)
    assert "new" in experiment._core.learner.policy.attributes.listed[0].values
    assert after.keys() == before.keys() and len(after) == 2
    assert sum(after.values()) < 0.87  # The new value's visitors are in neither.


def test_a_number_gives_ranges():
    [poll] = run(
        scenario(
            ({"basket": {"low": 0, "high": 50}}, [0.15, 0.04]),
            ({"basket": {"low": 50, "high": 100}}, [0.04, 0.15]),
        )
    )
    low, *_, high = poll.results["segments"]
    assert (low["best"], low["where"]["basket"]) == ("A", {"low": None, "high": pytest.approx(50, abs=10)})
    assert (high["best"], high["where"]["basket"]) == ("B", {"low": pytest.approx(50, abs=10), "high": None})


def test_a_pair_gives_four_segments():
    kinds = [
        ({"new": new, "device": device}, np.roll([0.15, 0.04], new + at))
        for new in (False, True)
        for at, device in enumerate("pd")
    ]
    [poll] = run(scenario(*kinds, horizon=60_000))
    found = {
        (*each["where"]["new"], *each["where"]["device"]): each["best"] for each in poll.results["segments"]
    }
    assert found == {(False, "p"): "A", (False, "d"): "B", (True, "p"): "B", (True, "d"): "A"}


@pytest.mark.parametrize("rewards", ["bernoulli", "amount"])
def test_late_rewards_move_the_traffic_long_before_the_window_closes(rewards):
    problem = scenario(
        (PHONE, [0.1, 0.03]), (DESKTOP, [0.03, 0.1]), rewards=rewards, buyers=0.1, order_spread=0.5
    )
    delays = {"delay": lambda rng, count: rng.exponential(7200, count), "reward_window_seconds": 7 * 86_400}
    assert np.mean([run(problem, seed, **delays)[0].regret for seed in range(4)]) < 0.2 * 0.035 * 40_000


@pytest.mark.parametrize(
    "kinds",
    [
        [(PHONE, [0.03, 0.03]), (DESKTOP, [0.1, 0.1])],
        [(PHONE, [0.12, 0.04]), (DESKTOP, [0.08, 0.08])],
        [(PHONE, [[0.1, 0.05], [0.05, 0.1]]), (DESKTOP, [[0.1, 0.05], [0.05, 0.1]])],
    ],
)
def test_no_segment_is_claimed_where_one_arm_is_best_for_all(kinds):
    problem = scenario(*kinds, horizon=30_000, starts=[0, 15_000][: np.ndim(kinds[0][1])])
    assert (
        sum(any(poll.results["segments"] for poll in run(problem, seed, polls=10)) for seed in range(20)) <= 1
    )


def test_a_change_in_the_mix_is_no_change_of_taste():
    problem = scenario(
        (PHONE, [0.3, 0.05], [9, 1]), (DESKTOP, [0.05, 0.3], [1, 9]), starts=[0, 30_000], horizon=60_000
    )
    [poll] = run(problem)
    assert (poll.results["changes"], [each["changes"] for each in poll.results["segments"]]) == ([], [[], []])


def test_only_listed_attributes_are_kept_and_a_saved_experiment_continues_exactly(site):
    shop = site(attributes=["device"])
    for _ in range(100):
        shop.serve({"A": 0.3, "B": 0.05}, 20, context=PHONE | {"email": "someone@example.com", "tags": []})
        shop.serve({"A": 0.05, "B": 0.3}, 20, context=DESKTOP)
    assert b"example.com" not in shop.experiment.to_bytes()
    twin = adswitch.Experiment.from_bytes(shop.experiment.to_bytes(), shop.clock)
    assert twin.results() == shop.results()
    assert [twin.decide(context=PHONE)[1:] for _ in range(900)] == [
        shop.decide(context=PHONE)[1:] for _ in range(900)
    ]


def test_attributes_can_be_added_and_removed_and_arms_limited(site):
    shop = site()
    shop.serve({"A": 0.1, "B": 0.1}, 500, context=PHONE)
    shop.experiment.edit(attributes=["device", "basket"], arms=list("ABC"), holdout=0.1)
    for _ in range(200):
        phones = shop.serve({"A": 0.3, "B": 0.05}, 20, context=PHONE, among=["A", "B"])
        shop.serve({"A": 0.05, "B": 0.3, "C": 0.05}, 20, context=DESKTOP)
        shop.serve(dict.fromkeys("ABC", 0.1), 1)
    assert (phones.count("A") > 14, len(shop.results()["segments"])) == (True, 2)
    shop.experiment.edit(attributes=[])
    shop.serve(dict.fromkeys("ABC", 0.1), 500, context=PHONE)
    assert shop.results()["segments"] == []


def test_memory_is_bounded_by_the_open_decisions(site):
    shop, sizes = site(attributes=["device"], reward_window_seconds=60, sticky_seconds=0), []
    for _ in range(2):
        shop.serve({"A": 0.1, "B": 0.05}, 30_000, context=PHONE)
        sizes.append(len(shop.experiment.to_bytes()))
    assert sizes[1] < 1.1 * sizes[0]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"attributes": "device"}, "list of names"),
        ({"attributes": ["a"], "policy": "uniform"}, "cannot use attributes"),
    ],
)
def test_bad_settings(settings, cause):
    with pytest.raises(ValueError, match=cause):
        adswitch.Experiment(2, **settings)
