"""Measure adswitch-k's regret for several values of c1: python -m benchmarks.adswitch_k_constant"""

import numpy as np

import adswitch

CANDIDATES = (0.25, 0.5, 1, 2, 4, 8, 32)
RUNS = {10**5: 40, 10**6: 8, 10**7: 2}  # by horizon
MEANS = ([0.7, 0.3], [0.8, 0.5, 0.2], [0.9, 0.5, 0.4, 0.3, 0.1], [0.8, *[0.3] * 9])


def scenarios(horizon):
    """Each set of means: at rest, moved on by one arm three times, and gliding likewise."""
    for means in MEANS:
        rotations, starts = [np.roll(means, turn) for turn in range(4)], np.arange(4) * horizon // 4
        yield "still", adswitch.Scenario(means, horizon=horizon)
        yield "abrupt", adswitch.Scenario(rotations, starts, horizon)
        yield "drift", adswitch.Scenario(rotations, starts, horizon, drift=True)


def uniform_regret(scenario):
    means = scenario.means_at(np.linspace(0, scenario.horizon - 1, 4001).astype(int))
    return (means.max(axis=1) - means.mean(axis=1)).mean() * scenario.horizon


def main():
    specs = [f"adswitch-k:c1={c1}" for c1 in CANDIDATES]
    rows, alarms = {}, []
    for horizon, runs in RUNS.items():
        shares = []
        for kind, scenario in scenarios(horizon):
            results = adswitch.simulate(scenario, specs, runs=runs, seed=1).values()
            shares.append([result.regret.mean() / uniform_regret(scenario) for result in results])
            if kind == "still":
                alarms.append([result.false_alarms.mean() for result in results])
        rows[f"Regret, T = {horizon:,}"] = np.exp(np.log(shares).mean(axis=0))
    rows["False restarts per run"] = np.mean(alarms, axis=0)
    print("| c1 |", " | ".join(map(str, CANDIDATES)), "|\n|", " --- |" * (len(CANDIDATES) + 1))
    for name, figures in rows.items():
        print(f"| {name} |", " | ".join(f"{figure:.3f}" for figure in figures), "|")


if __name__ == "__main__":
    main()
