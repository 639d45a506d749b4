import json

import numpy as np
import pytest

from benchmarks.published import PROBLEMS, PUBLISHED, mean_regret, random_instance

# The paper tests only every tenth round, in step with its exploration on this problem. These figures are
# from independent implementations that test in every round.
EXACT_TEST = {("glr-klucb", "problem-3"): 596, ("glr-klucb:restart=local", "problem-3"): 600}


def test_problems_and_figures_are_the_published_ones(shared):
    published = json.loads((shared / "benchmarks" / "jmlr-2022.json").read_text())["problems"]
    assert list(published) == list(PROBLEMS)
    for column, (name, problem) in enumerate(PROBLEMS.items()):
        ours = {
            "means": problem.means.tolist(),
            "starts": problem.starts.tolist(),
            "horizon": problem.horizon,
        }
        assert ours == {key: published[name][key] for key in ours}
        figures = [row["mean"] for row in published[name]["regret"].values()]
        assert [row[column] for row in PUBLISHED.values()] == figures


@pytest.mark.parametrize("spec", PUBLISHED)
def test_regret_is_within_a_tenth_of_the_published(spec):
    runs = 400 if spec.startswith("m-klucb") else 40  # Its regret varies by half from run to run.
    for (name, problem), figure in zip(PROBLEMS.items(), PUBLISHED[spec], strict=True):
        assert mean_regret(spec, problem, runs) == pytest.approx(
            EXACT_TEST.get((spec, name), figure), rel=0.1
        )


def test_random_instances_follow_the_sampler():
    rng = np.random.default_rng(0)
    instances = [random_instance(rng) for _ in range(100)]
    assert min(np.diff([*each.starts, each.horizon]).min() for each in instances) >= 1000
    moves = np.array([np.diff(each.means, axis=0) for each in instances])
    assert moves.shape == (100, 6, 5)
    assert (np.mean(moves > 0), np.mean(moves < 0)) == pytest.approx((0.25, 0.25), abs=0.03)
    sizes = abs(moves[moves != 0])
    assert (sizes.min(), sizes.max()) == pytest.approx((0.05, 0.3), abs=0.002)
