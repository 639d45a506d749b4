"""Regret with visitors' attributes: python -m benchmarks.attributes [--problems N] [--tuning]

Needs the peers. With no options it rewrites its section of docs/figures.md.
"""

import argparse
import csv
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import adswitch
from benchmarks.audiences import FAMILIES, Audience, audience
from benchmarks.families import DATA, REPORTING, TUNING
from benchmarks.figures import publish, table
from benchmarks.peers import ask
from benchmarks.regret import geometric_mean

# Vowpal Wabbit's settings. Each family gets the best of them, on the very problems that are reported.
PEER = "--cb_explore_adf --squarecb --quiet -q UA "
SETTINGS = [
    PEER + each
    for each in (
        "--gamma_scale 10 -l 0.02",
        "--gamma_scale 15 -l 0.06",
        "--gamma_scale 10 -l 0.012 --cubic UUA",
    )
]


def regret(player, problem, seed):
    """`player` is "attributes", "blind", "told" for a tracker per true segment, or the peer's settings."""
    arms, shown = problem.rates.shape[1], []
    paid = (
        (np.random.default_rng(seed).random((len(problem.rates), 1)) < problem.rates).astype(float).tolist()
    )
    if player in ("blind", "told"):
        segments = (problem.segments * (player == "told")).tolist()
        policies = [
            adswitch.make("tracker", arms, seed=100 * seed + each) for each in range(max(segments) + 1)
        ]
        for segment, rewards in zip(segments, paid, strict=True):
            shown.append(arm := policies[segment].choose())
            policies[segment].update(arm, rewards[arm])
    elif player == "attributes":
        policy = adswitch.make("tracker", arms, seed=seed)
        for context, rewards in zip(problem.contexts(), paid, strict=True):
            shown.append(arm := policy.choose(context=context))
            policy.update(arm, rewards[arm], context=context)
    else:
        shown = ask("wabbit_choices", player, problem, paid, seed)
    return (problem.rates.max(axis=1) - problem.rates[np.arange(len(shown)), shown]).sum()


def regrets(family, purpose, players, number):
    problem = audience(family, purpose, number)
    return [regret(player, problem, number) for player in players]


def mistakes(player, seed):
    with (DATA / "mushroom" / "mushrooms.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    kinds, *columns = np.random.default_rng(seed).permutation(rows).T
    right = 1.0 * np.equal.outer(kinds == "e", [True, False])
    return regret(player, Audience(dict(zip(header[1:], columns, strict=True)), right, None), seed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=36, help="per family; a twelfth for the slow peer")
    parser.add_argument("--tuning", action="store_true", help="use the seeds on which constants are chosen")
    options, rows = parser.parse_args(), {}
    purpose, few = TUNING if options.tuning else REPORTING, max(options.problems // 12, 1)
    with ProcessPoolExecutor() as pool:
        for family in FAMILIES:
            ours, told, blind = np.transpose(
                list(
                    pool.map(
                        partial(regrets, family, purpose, ["attributes", "told", "blind"]),
                        range(options.problems),
                    )
                )
            )
            theirs = np.mean(list(pool.map(partial(regrets, family, purpose, SETTINGS), range(few))), axis=0)
            rows[family] = [
                ours.mean(),
                ours[:few].mean() / theirs.min(),
                ours.mean() / told.mean(),
                ours.mean() / blind.mean(),
            ]
            print(family, np.round(rows[family], 2), theirs.round(), file=sys.stderr)
        players = ["attributes", PEER + "--gamma_scale 1000"] if DATA.is_dir() else []
        wrong = [np.mean(list(pool.map(partial(mistakes, player), range(10)))) for player in players]
    lines = [
        [family, f"{lost:.0f}", *(f"{each:.2f}" for each in ratios)]
        for family, (lost, *ratios) in rows.items()
    ]
    means = [f"{geometric_mean(column):.2f}" for column in list(zip(*rows.values(), strict=True))[1:]]
    header = [
        "Family",
        "Clicks lost",
        "Over Vowpal Wabbit's",
        "Over a tracker's per true segment",
        "Over blind tracker's",
    ]
    text = table(header, [*lines, ["Geometric mean", "", *means]])
    if wrong:
        text += f"\n\nOf 8,124 shuffled mushrooms, tracker gets {wrong[0]:.0f} wrong "
        text += f"and SquareCB {wrong[1]:.0f}, on average over 10 runs."
    print(text)
    if not sys.argv[1:]:
        publish("attributes", text)


if __name__ == "__main__":
    main()
