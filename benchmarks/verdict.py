"""The error rate and the power of `judge` on generated logs: python -m benchmarks.verdict"""

import numpy as np

from adswitch.stats.verdict import judge


def draw(random, rates, trials=20_000, cycle=0.0, noise=0.0, tails=None):
    """Totals [day, arm]. All arms share a weekly `cycle`; `noise` is each arm's own, per day, as a log."""
    rates = np.array(rates)
    trials = np.broadcast_to(trials, rates.shape)
    shocks = random.standard_t(tails, rates.shape) if tails else random.normal(size=rates.shape)
    week = 1 + cycle * np.sin(2 * np.pi * np.arange(len(rates)) / 7)[:, None]
    return trials, random.binomial(trials, np.minimum(rates * week * np.exp(noise * shocks), 1))


def swap(before=14, after=7, others=0, high=0.03, low=0.02):
    return [[high, low, *[low] * others]] * before + [[low, high, *[low] * others]] * after


def ever_claims(trials, rewards):
    verdicts = (judge(trials[:day], rewards[:day]) for day in range(1, len(trials) + 1))
    return any(verdict.best is not None or verdict.changes for verdict in verdicts)


def swap_outcome(trials, rewards, day):
    """Whether the one change is found, dated within a day, and inside its range."""
    changes = judge(trials, rewards).changes
    if [(change.previous, change.best) for change in changes] != [(0, 1)]:
        return False, False, False
    return True, abs(changes[0].period - day) <= 1, changes[0].earliest <= day <= changes[0].latest


EQUAL = {
    "steady": {},
    "shared weekly cycle of ±40%": {"cycle": 0.4},
    "10% noise": {"noise": 0.1},
    "30% noise and the cycle": {"noise": 0.3, "cycle": 0.4},
    "20% noise, a million trials a day": {"noise": 0.2, "trials": 10**6},
    "heavy-tailed noise (Student, 3 degrees)": {"noise": 0.1, "tails": 3, "trials": 10**6},
    "noise that rises from 2% to 20% on day 45": {"noise": np.repeat([0.02, 0.2], [45, 15])[:, None]},
    "30% noise, 100,000 trials against 1,000": {"noise": 0.3, "trials": [100_000, 1000]},
    "1,000 trials against 5": {"trials": [1000, 5]},
}
SWAPS = {
    "20,000 trials per arm and day, 7 days later": (14, {"rates": swap()}),
    "the same, 3 days later": (14, {"rates": swap(after=3)}),
    "with the cycle": (14, {"rates": swap(), "cycle": 0.4}),
    "with 8 more arms at 2%": (14, {"rates": swap(others=8)}),
    "with 10% noise": (14, {"rates": swap(), "noise": 0.1}),
    "with 20% noise, 30 days before and after": (30, {"rates": swap(30, 30), "noise": 0.2}),
    "5,000 trials": (14, {"rates": swap(), "trials": 5000}),
    "2,000 trials": (14, {"rates": swap(), "trials": 2000}),
}


def main(logs=300):
    random = np.random.default_rng(1)
    print("| Two arms at 3% for 60 days | Logs with any claim |\n| --- | ---: |")
    for name, settings in EQUAL.items():
        claims = [ever_claims(*draw(random, [[0.03, 0.03]] * 60, **settings)) for _ in range(logs)]
        print(f"| {name} | {np.mean(claims):.1%} |", flush=True)
    print("\n| 3% and 2% swap after 14 days | Found | Dated within a day | Found, and in range |")
    print("| --- | ---: | ---: | ---: |")
    for name, (day, settings) in SWAPS.items():
        shares = np.mean([swap_outcome(*draw(random, **settings), day) for _ in range(logs)], axis=0)
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main()
