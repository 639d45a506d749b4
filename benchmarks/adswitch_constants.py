"""AdSwitch's regret as a share of uniform play's, by constants, on two means that swap three times."""

import numpy as np

import adswitch
from benchmarks.figures import table

CONSTANTS = [(4, 4), (8, 4), (8, 8), (12, 3), (12, 4), (16, 4), (16, 5), (24, 4), (32, 4)]
PROBLEMS = [(0.7, 0.3, 5), (0.7, 0.3, 6), (0.7, 0.3, 7), (0.7, 0.3, 8), (0.95, 0.05, 6), (0.55, 0.45, 7)]

if __name__ == "__main__":
    specs = [f"adswitch:c1={c1},c2={c2}" for c1, c2 in CONSTANTS]
    columns = []
    for high, low, power in PROBLEMS:
        horizon = 10**power
        scenario = adswitch.Scenario([[high, low], [low, high]] * 2, np.arange(4) * horizon // 4, horizon)
        results = adswitch.simulate(scenario, specs, runs=10 * 3 ** (8 - power))
        columns.append([results[spec].regret.mean() / ((high - low) * horizon / 2) for spec in specs])
    header = ["c1, c2", *(f"{high}/{low}, 1e{power}" for high, low, power in PROBLEMS)]
    rows = [
        [f"{c1}, {c2}", *(f"{share:.3f}" for share in shares)]
        for (c1, c2), *shares in zip(CONSTANTS, *columns, strict=True)
    ]
    print(table(header, rows))
