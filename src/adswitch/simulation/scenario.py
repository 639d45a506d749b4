"""A bandit problem: each arm's mean reward in each round."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adswitch import checks
from adswitch.arms import Arms, arm_names
from adswitch.simulation.visitors import Visitors, checked_kinds

REWARDS = ("bernoulli", "beta", "constant", "amount")
LARGEST_MEAN = 1e12


class Scenario:
    """What each arm pays in each round. Time is cut into stretches, each with its own means.

    Args:
        means: One row per stretch, with one mean per arm. For amounts it is the revenue per visitor.
        starts: Each stretch's first round, counted from 0.
        horizon: The rounds in a run.
        drift: Whether the means glide in a straight line to the next stretch's. One flag, or one per stretch.
        rewards: "bernoulli" (a click or none), "beta" (a number from 0 to 1), "constant" (the mean itself) or
            "amount" (money).
        concentration: For "beta", the variance is mean × (1 − mean) / (1 + `concentration`).
        buyers: For "amount", the share of visitors who order. One number, one per arm, or a table like
            `means`.
        order_spread: For "amount", the standard deviation of an order's logarithm.
        visitors: In place of `means`, kinds of visitors, each with a `context`, a `share` and `means`.
        arms: Their names.
        name: The title of a report.

    >>> swap = Scenario(means=[[0.75, 0.25], [0.25, 0.75]], starts=[0, 500], horizon=1000)
    >>> swap.change_count, swap.variation, swap.best_arm_changes
    (1, 0.5, array([500]))
    """

    def __init__(
        self,
        means: ArrayLike | None = None,
        starts: ArrayLike = (0,),
        horizon: int | None = None,
        *,
        drift: bool | Sequence[bool] = False,
        rewards: str = "bernoulli",
        concentration: float = 4.0,
        buyers: ArrayLike = 0.03,
        order_spread: float = 1.0,
        visitors: Sequence[Mapping[str, Any]] | None = None,
        arms: Arms | None = None,
        name: str = "scenario",
    ) -> None:
        self.rewards = checks.one_of("kind of rewards", rewards, REWARDS)
        self.visitors, top = None, LARGEST_MEAN if rewards == "amount" else 1
        if (means is None) == (visitors is None):
            raise ValueError("a scenario needs the key 'means', or else 'visitors' that each have their own")
        if means is None:
            own = [_checked_table("means", kind["means"], top) for kind in checked_kinds(visitors)]
            self.visitors = Visitors.checked(visitors, own)
            means = np.einsum("sk,ksa->sa", self.visitors.shares, self.visitors.means).clip(0, top)
        self.means = _checked_table("means", means, top)
        segments, count = self.means.shape
        self.horizon = checks.whole("horizon", horizon)
        self.starts = _checked_starts(starts, segments, self.horizon)
        self.buyers = _checked_buyers(buyers, self.means)
        self.order_spread = checks.number("order_spread", order_spread, 0, 3)
        self.concentration = checks.positive("concentration", concentration, high=1e12)
        self.arms = arm_names(count if arms is None else arms)
        if len(self.arms) != count:
            raise ValueError(f"arms names {len(self.arms)} arms, but means has {count} per segment")
        self.name = str(name)
        self.drift = np.array(drift)
        if self.drift.dtype != bool or self.drift.shape not in {(), (segments,)}:
            raise ValueError(f"drift must be true, false or one of these for each of the {segments} segments")
        self.drift = np.broadcast_to(self.drift, segments)
        self.slopes = self.slopes_of(self.means)

    def slopes_of(self, means: NDArray[np.float64]) -> NDArray[np.float64]:
        """The change per round of means whose last axes are [segment, arm]."""
        slopes = np.zeros_like(means)
        slopes[..., :-1, :] = self.drift[:-1, None] * np.diff(means, axis=-2) / np.diff(self.starts)[:, None]
        return slopes

    def segment_at(self, rounds: ArrayLike) -> NDArray[np.int64]:
        return np.asarray(self.starts.searchsorted(np.asarray(rounds), side="right")) - 1

    def means_at(self, rounds: ArrayLike, kinds: ArrayLike | None = None) -> NDArray[np.float64]:
        """The arms' means, with one row per round: on average, or for these `kinds` of visitors."""
        segments = self.segment_at(rounds)
        elapsed = np.asarray(np.asarray(rounds) - self.starts[segments])
        if self.visitors and kinds is not None:
            means, at = self.visitors.means, (np.asarray(kinds), segments)
            return np.asarray(means[at] + self.slopes_of(means)[at] * elapsed[..., None])
        return np.asarray(self.means[segments] + self.slopes[segments] * elapsed[..., None])

    @cached_property
    def _moves(self) -> NDArray[np.bool_]:
        """Whether each segment's means differ from the next one's."""
        return np.asarray(np.diff(self.means, axis=0).any(axis=1))

    @cached_property
    def jumps(self) -> NDArray[np.int64]:
        """The rounds in which a mean changes abruptly."""
        return self.starts[1:].compress(self._moves & ~self.drift[:-1])

    def changes_until(self, rounds: ArrayLike) -> NDArray[np.int64]:
        """In how many rounds, up to and with each of `rounds`, a mean differed from the round before."""
        gliding = np.append(self._moves & self.drift[:-1], False)
        per_segment = np.where(gliding[:-1], np.diff(self.starts), self._moves)
        segments = self.segment_at(rounds)
        finished = np.append(0, np.cumsum(per_segment))[segments]
        return np.asarray(finished + gliding[segments] * (np.asarray(rounds) - self.starts[segments]))

    @property
    def change_count(self) -> int:
        """L: the number of rounds in which a mean differs from the round before."""
        return int(self.changes_until(self.horizon - 1))

    @property
    def variation(self) -> float:
        """V: the largest move of any mean from one round to the next, summed over the rounds."""
        return float(np.abs(np.diff(self.means, axis=0)).max(axis=1).sum())

    @cached_property
    def reigns(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The first round of each stretch with one best arm, and that arm. A tie keeps the leader."""
        rounds, leaders = [0], [int(self.means[0].argmax())]
        ends = np.append(self.starts[1:], self.horizon)
        for means, slopes, start, end in zip(self.means, self.slopes, self.starts, ends, strict=True):
            elapsed = 0
            while start + elapsed < end:
                now, leader = means + slopes * elapsed, leaders[-1]
                if now.max() > now[leader]:
                    rounds.append(start + elapsed)
                    leaders.append(leader := int(now.argmax()))
                gaining = slopes > slopes[leader]
                catch_up = (now[leader] - now[gaining]) / (slopes[gaining] - slopes[leader])
                elapsed += max(1, int(catch_up.min(initial=end)))
        return np.array(rounds), np.array(leaders)

    @property
    def best_arm_changes(self) -> NDArray[np.int64]:
        """The rounds in which another arm becomes the best."""
        return self.reigns[0][1:]

    def __repr__(self) -> str:
        return f"<Scenario {self.name!r}: {len(self.arms)} arms, {self.horizon:,} rounds>"


def _numbers(name: str, values: ArrayLike, form: str) -> NDArray[Any]:
    try:
        array = np.array(values)
    except ValueError:
        raise ValueError(f"{name} must be {form}, but its rows differ in length") from None
    if array.dtype.kind not in "iuf" or not array.size:
        raise ValueError(f"{name} must be {form}, not {str(values)[:80]}")
    return array


def _checked_buyers(values: ArrayLike, means: NDArray[np.float64]) -> NDArray[np.float64]:
    buyers = _checked_table("buyers", values, 1)
    if any(own not in (1, size) for own, size in zip(buyers.shape, means.shape, strict=True)):
        raise ValueError("buyers must be one number, one for each arm, or a table like means")
    if ((buyers < 1e-9) & (means > 0)).any():
        raise ValueError("buyers must be above 0 where there is revenue")
    return buyers + 0 * means


def _checked_table(name: str, values: ArrayLike, high: float) -> NDArray[np.float64]:
    form = "a table of numbers with one row per segment and one column per arm"
    means = np.atleast_2d(_numbers(name, values, form)).astype(float, order="C")
    if means.ndim != 2:
        raise ValueError(f"{name} must be {form}, but it has {means.ndim} dimensions")
    for segment, arm in np.argwhere(~((means >= 0) & (means <= high))):
        raise ValueError(
            f"{name}[{segment}][{arm}] is {means[segment, arm]}, but must be between 0 and {high:g}"
        )
    return means


def _checked_starts(values: ArrayLike, segments: int, horizon: int) -> NDArray[np.int64]:
    starts = _numbers("starts", values, "a list of rounds")
    if starts.shape != (segments,):
        raise ValueError(
            f"starts must have one round for each of the {segments} rows of means, not {starts.size}"
        )
    if (starts != np.floor(starts)).any():
        raise ValueError(f"starts must be whole rounds, not {starts[starts != np.floor(starts)][0]}")
    if starts[0] != 0:
        raise ValueError(f"starts must begin with round 0, not {starts[0]}")
    for index in np.flatnonzero(starts[1:] <= starts[:-1]):
        raise ValueError(f"starts must increase, but {starts[index + 1]} follows {starts[index]}")
    if starts[-1] >= horizon:
        raise ValueError(f"starts must lie before the horizon of {horizon}, but the last is {starts[-1]}")
    return starts.astype(np.int64)
