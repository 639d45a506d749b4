"""The baselines against their published regrets: python -m benchmarks.published

The problems, the sampler and the figures are those of Besson, Kaufmann, Maillard and Seznec, "Efficient
Change-Point Detection for Tackling Piecewise-Stationary Bandits", JMLR 23(77), 2022.

GLR-klUCB has less regret on problem 3 than the paper reports. The paper's experiments run the test in every
tenth round, and round the exploration period down, to 100 on this problem. Until the first restart, their
tests then never fall on a round that explores. Ours tests after every reward.
"""

import argparse

import numpy as np

from adswitch import Scenario, simulate

HORIZON = 20_000

PROBLEMS: dict[str, Scenario] = {
    "problem-1": Scenario(
        [[0.9, 0.5, 0.3], [0.9, 0.2, 0.3], [0.1, 0.2, 0.3], [0.1, 0.7, 0.3], [0.1, 0.7, 0.5]],
        [0, 4000, 8000, 12000, 16000],
        HORIZON,
        name="problem-1",
    ),
    "problem-2": Scenario(
        [[0.9, 0.5, 0.4], [0.7, 0.4, 0.5], [0.5, 0.3, 0.6], [0.3, 0.2, 0.7], [0.1, 0.1, 0.8]],
        [0, 4000, 8000, 12000, 16000],
        HORIZON,
        name="problem-2",
    ),
    "problem-3": Scenario(
        [
            [0.2768666, 0.1817176, 0.5666716, 0.0130085, 0.5937618],
            [0.5070142, 0.1817176, 0.5666716, 0.2813189, 0.7107188],
            [0.5070142, 0.1817176, 0.5666716, 0.1630926, 0.3575079],
            [0.1680613, 0.1817176, 0.4112256, 0.1630926, 0.3575079],
            [0.1680613, 0.1817176, 0.4112256, 0.1630926, 0.0259867],
            [0.4363949, 0.4062331, 0.4733971, 0.5587052, 0.0259867],
        ],
        [0, 6946, 9399, 10886, 13632, 16253],
        HORIZON,
        name="problem-3",
    ),
    "problem-4": Scenario(
        [
            [0.2434441, 0.515031, 0.1961621, 0.9488587, 0.5689436],
            [0.3663862, 0.515031, 0.1961621, 0.8811387, 0.8364643],
            [0.3029696, 0.1634569, 0.2919625, 0.6539879, 0.8364643],
            [0.2513402, 0.5336871, 0.2919625, 0.6539879, 0.8364643],
            [0.2513402, 0.5336871, 0.2919625, 0.5801323, 0.8364643],
            [0.2513402, 0.5336871, 0.2919625, 0.5801323, 0.9978981],
        ],
        [0, 7387, 8402, 11865, 15715, 18182],
        HORIZON,
        name="problem-4",
    ),
}

# Mean regret over 1,000 runs of each problem. `changes` is the problem's own number of changes.
PUBLISHED = {
    "oracle-restart-klucb": (84, 95, 300, 125),
    "klucb": (998, 541, 1289, 834),
    "exp3s:changes={changes}": (870, 662, 1006, 1154),
    "sliding-window-klucb:changes={changes}": (465, 457, 1037, 643),
    "discounted-klucb:changes={changes}": (581, 591, 1260, 852),
    "m-klucb:changes={changes}": (623, 1237, 929, 1747),
    "cusum-klucb:changes={changes}": (752, 534, 801, 1006),
    "glr-klucb": (460, 443, 728, 611),
    "glr-klucb:restart=local": (465, 447, 695, 642),
}

# Mean regret over random instances.
PUBLISHED_RANDOM = {
    "klucb": 515,
    "exp3s:changes=6": 1083,
    "sliding-window-klucb:changes=6": 826,
    "discounted-klucb:changes=6": 1022,
    "m-klucb:changes=6": 1070,
    "m-klucb:changes=6,alpha0=0.5": 716,
    "m-klucb:changes=6,alpha0=0.1": 415,
    "cusum-klucb:changes=6": 973,
    "cusum-klucb:changes=6,alpha0=0.5": 640,
    "cusum-klucb:changes=6,alpha0=0.1": 347,
    "glr-klucb": 611,
    "glr-klucb:alpha0=0.5": 404,
    "glr-klucb:alpha0=0.1": 252,
    "glr-klucb:restart=local": 691,
    "glr-klucb:restart=local,alpha0=0.5": 462,
    "glr-klucb:restart=local,alpha0=0.1": 284,
}


def random_instance(rng: np.random.Generator) -> Scenario:
    """Five arms and six breakpoints, at each of which an arm has an even chance to move by 0.05 to 0.3."""
    while True:
        edges = np.sort(rng.integers(1, HORIZON + 1, 8))
        edges[0], edges[-1] = 1, HORIZON
        if np.diff(edges).min() >= 1000:
            break
    means = [rng.random(5)]
    for _ in range(6):
        move = (rng.random(5) < 0.5) * rng.uniform(0.05, 0.3, 5) * rng.choice([-1, 1], 5)
        moved = means[-1] + move
        means.append(np.where((moved < 0) | (moved > 1), means[-1] - move, moved))
    return Scenario(means, edges[:-1] - 1, HORIZON, name="random instance")


def mean_regret(spec: str, problem: Scenario, runs: int, seed: int = 0) -> float:
    spec = spec.format(changes=problem.change_count)
    return float(simulate(problem, [spec], runs, seed)[spec].regret.mean())


def print_table(columns: list[str], rows: dict[str, list[tuple[float, int]]]) -> None:
    print("| Policy | " + " | ".join(columns) + " |\n| --- |" + " ---: |" * len(columns))
    for spec, pairs in rows.items():
        cells = (f"{ours:.0f} / {theirs} ({ours / theirs - 1:+.1%})" for ours, theirs in pairs)
        print(f"| `{spec.format(changes='U')}` | " + " | ".join(cells) + " |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="runs of each problem, and random instances")
    runs = parser.parse_args().runs
    rows = {
        spec: [
            (mean_regret(spec, problem, runs), figure)
            for problem, figure in zip(PROBLEMS.values(), figures, strict=True)
        ]
        for spec, figures in PUBLISHED.items()
    }
    print_table(list(PROBLEMS), rows)
    rng = np.random.default_rng(0)
    instances = [random_instance(rng) for _ in range(runs)]
    rows = {
        spec: [(np.mean([mean_regret(spec, each, 1, seed) for seed, each in enumerate(instances)]), figure)]
        for spec, figure in PUBLISHED_RANDOM.items()
    }
    print_table(["Random instances"], rows)


if __name__ == "__main__":
    main()
