"""What the dashboard shows beside the results: charts, the gain, the wait for an answer, and warnings."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np

from adswitch.assessment.assess import ERROR_RATE
from adswitch.assessment.tally import ORDERS, REWARD, VIEWS, WEIGHTS
from adswitch.pages.charts import GREY, PALETTE, Chart, chart, colour, series
from adswitch.planning.confirming import visitors_to_confirm
from adswitch.service.ledger.ledger import Reading
from adswitch.stats.amounts import Coins
from adswitch.stats.noise import Floats
from adswitch.stats.rates import wilson

MOST_STEPS = 40
REWARDS_PER_STEP = 25  # that an arm's views in one step of its rate would bring, at the pooled rate
MISSED_REWARDS = 12  # Once so many were expected and none came, rewards have stopped.
SMALLEST_GAP = 0.03  # of the leader's rate, for the wait
MANY_LATE = 0.1


class Outlook:
    """The arrays are [period, arm]."""

    def __init__(self, reading: Reading, results: Mapping[str, Any]) -> None:
        self.reading, self.results, self.names = reading, results, list(results["arms"])
        knowledge = reading.snapshot.current
        self.tally = tally = knowledge.tally
        self.maturity = knowledge.maturity(results["reward_window_seconds"])
        self.views = tally.sums[VIEWS].sum(axis=0)
        counts = tally.counts(True, self.maturity, personal=bool(knowledge.segmented))
        self.coins, plain = counts.coins or Coins(), tally.counts(False)
        self.drawn = tally.sums[WEIGHTS].sum(axis=(0, 2)) > 0  # False while there was no choice to make
        self.trials, self.rewards = (
            np.where(self.drawn[:, None], fair.sum(axis=0), raw.sum(axis=0))
            for fair, raw in ((counts.trials, plain.trials), (counts.rewards, plain.rewards))
        )
        self.trials = np.maximum(self.trials * self.maturity, self.rewards)
        changes = [change for each in results["segments"] or [results] for change in each["changes"]]
        self.changes = sorted({datetime.fromisoformat(change["time"]).timestamp() for change in changes})
        self.cuts = {0, *np.searchsorted(tally.first_times, np.array(self.changes) - 1e-3).tolist()} - {
            len(self.views)
        }
        lately = self.views[-len(self.views) // 4 :].sum(axis=0)
        self.shown = sorted(
            np.argsort(-(10 * lately + self.views.sum(axis=0)), kind="stable")[: len(PALETTE)].tolist()
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "results": self.results,
            "arms": self.names,  # A browser reorders keys that look like numbers.
            "colours": {self.names[arm]: colour(at) for at, arm in enumerate(self.shown)},
            "charts": [self._rates(), self._shares()] if self.tally.decisions else [],
            "gain": self._gain(),
            "seconds_to_confirm": self._wait(),
            "warnings": list(self._warnings()),
        }

    def _steps(self, worth: Floats, enough: float) -> list[int]:
        """The first periods of steps that each hold `enough` of `worth`, and never span a change."""
        starts, ends = [], sorted({*self.cuts, len(worth)})
        for start, stop in pairwise(ends):
            left, held = worth[start:stop].sum(), np.inf
            for period in range(start, stop):
                if period == start or (held >= enough and left >= enough / 2):
                    starts.append(period)
                    held = 0.0
                held, left = held + worth[period], left - worth[period]
        return starts

    def _axis(self, starts: list[int]) -> Floats:
        times = np.append(self.tally.first_times[starts], self.tally.last_times[-1] + 0.001)
        return np.asarray(1000 * np.maximum.accumulate(times))

    def _rates(self) -> Chart:
        pooled, lines = (self.rewards.sum() + 0.5) / (self.trials.sum() + 1), []
        scale, tops = self.coins.size * self.coins.flips, [0.0]
        for at, arm in enumerate(self.shown):
            trials = self.trials[:, arm]
            starts = self._steps(trials, max(REWARDS_PER_STEP / pooled, trials.sum() / MOST_STEPS))
            trials, rewards = (np.add.reduceat(x[:, arm], starts) for x in (self.trials, self.rewards))
            known = np.where(trials * pooled >= 2, scale, np.nan)
            rates = rewards / np.maximum(trials, 1e-9)
            rates, low, high = (
                np.append(x * known, x[-1] * known[-1]) for x in (rates, *wilson(rates, trials))
            )
            lines.append(series(self.names[arm], colour(at), self._axis(starts), rates, [low, high]))
            tops.append(float(np.nan_to_num(np.minimum(high, 1.5 * rates)).max()))
        title = f"{'Revenue' if self.tally.amounts else 'Reward'} per view, with its 95% interval"
        return self._chart("steps", title, lines, percent=not self.tally.amounts, top=1.05 * max(tops))

    def _shares(self) -> Chart:
        starts = self._steps(traffic := self.views.sum(axis=1), traffic.sum() / MOST_STEPS / 2)
        views = np.add.reduceat(self.views, starts)
        shares = (views / np.maximum(views.sum(axis=1, keepdims=True), 1))[[*range(len(starts)), -1]]
        layers = [
            series(self.names[arm], colour(at), self._axis(starts), shares[:, arm])
            for at, arm in enumerate(self.shown)
        ]
        if len(self.shown) < len(self.names):
            layers.append(
                series("other arms", GREY, self._axis(starts), 1 - shares[:, self.shown].sum(axis=1))
            )
        return self._chart("stack", "Share of the traffic", layers, percent=True, top=1, height=200)

    def _chart(self, kind: Any, title: str, drawn: list[Any], **more: Any) -> Chart:
        return chart(kind, title, drawn, marks=[1000 * time for time in self.changes], clock=True, **more)

    def _gain(self) -> float | None:
        """The reward beyond what the control, or an even split, would have earned."""
        if lift := self.results["lift"]:
            made = sum(group[0] for group in self.reading.snapshot.counters.groups.values())
            return float(made * (lift["policy_rate"] - lift["holdout_rate"]))
        if self.rewards.sum() < REWARDS_PER_STEP:
            return None
        # Between two changes, each arm is taken to have had one rate.
        counts = (self.trials, self.rewards, self.views * self.maturity)
        trials, rewards, views = (np.add.reduceat(x * self.drawn[:, None], sorted(self.cuts)) for x in counts)
        earned = np.add.reduceat(
            self.tally.counts(False).rewards.sum(axis=(0, 2)) * self.drawn, sorted(self.cuts)
        )
        compared = trials > 0
        if (control := self.results["control"]) is not None:
            compared &= np.arange(len(self.names)) == self.names.index(control)
        baseline = (rewards / np.maximum(trials, 1e-9) * compared).sum(axis=1) / np.maximum(
            compared.sum(axis=1), 1
        )
        gains = earned - baseline * self.coins.flips * views.sum(axis=1)
        return float(gains[compared.any(axis=1)].sum() * self.coins.size)

    def _wait(self) -> float | None:
        """At the pace of the latest decisions, if the estimates are right."""
        results, tally = self.results, self.tally
        rates = sorted(
            arm["estimate"]["rate"] or 0 for arm in results["arms"].values() if arm["status"] == "active"
        )
        if (
            results["best"] is not None
            or results["winner"] is not None
            or len(rates) < 2
            or self.rewards.sum() < 5
        ):
            return None
        high, low = (min(rate / self.coins.size / self.coins.flips, 0.999) + 1e-9 for rate in rates[:-3:-1])
        needed = (
            visitors_to_confirm(min(low, high * (1 - SMALLEST_GAP)), high, len(rates), ERROR_RATE, 0)[0]
            / self.coins.flips
        )
        since = len(tally.starts) // 2
        pace = max(self.reading.snapshot.time - tally.first_times[since], 0) / (
            tally.decisions - tally.starts[since]
        )
        return float(max(needed - tally.decisions, needed / 3) * pace + results["reward_window_seconds"])

    def _warnings(self) -> Iterator[str]:
        wins = self.tally.sums[ORDERS if self.tally.amounts else REWARD].sum(axis=(0, 2))
        views, last = (self.views * self.maturity).sum(axis=1), np.flatnonzero(wins).max(initial=-1) + 1
        if last and views[last:].sum() * wins.sum() / max(views[:last].sum(), 1) > MISSED_REWARDS:
            yield f"Rewards have stopped: none in {views[last:].sum():,.0f} views. Check the tracking."
        if not last and self.tally.decisions >= 2000:
            yield f"No reward has come after {self.tally.decisions:,} views. Check the tracking."
        if (late := self.results["late_rewards"]) > max(MANY_LATE * wins.sum(), 2):
            yield f"{late:,} rewards came too late to count. Lengthen the reward window in the settings."
        if ignored := self.reading.ignored:
            yield f"Attributes are sent but ignored, as the settings do not list them: {', '.join(ignored)}."
        if (absent := self.reading.absent) and self.tally.decisions > 500:
            yield f"These attributes are listed, but no visitor has come with them: {', '.join(absent)}."
