"""Find what a log counts more than once: overlapping exports, running totals and returning users."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from adswitch.logs.engine import Columns
from adswitch.stats.noise import Floats, Mask

type Cells = NDArray[np.int64]


def overlap(totals: Columns, cells: Cells, size: int, files: int) -> Mask:
    """Which cells [file, cell] another file has too. Of two such, the one with more trials stays."""
    repeated = np.zeros((files, size), bool)
    own = [np.flatnonzero(totals["file"] == file) for file in range(files)]
    spans = [(cells[at].min(initial=size), cells[at].max(initial=-1)) for at in own]

    def figures(rows: Cells) -> Floats:
        return np.array([np.bincount(cells[rows], totals[x][rows], size) for x in ("trials", "reward")])

    for one, other in combinations(range(files), 2):
        if max(spans[one][0], spans[other][0]) <= min(spans[one][1], spans[other][1]):
            first, second = figures(own[one]), figures(own[other])
            shared = (first[0] > 0) & (second[0] > 0)
            same = shared & np.isclose(first, second, rtol=1e-12).all(axis=0)
            # Files for different devices or countries share their days too, but not their figures.
            if same.sum() > max(shared.sum() / 3, 1) and first[1, same].sum() > 5 + shared.sum() / 2:
                repeated[one] |= shared & (first[0] <= second[0])
                repeated[other] |= shared & (first[0] > second[0])
    return repeated


def without_running_totals(
    totals: Columns, starts: Cells, names: list[str], cumulative: bool | None
) -> Columns | None:
    """Each period's own counts, if the log has running totals. `starts` are those of their periods."""
    order = np.lexsort((totals["time"], totals["code"]))
    time, start, arm = totals["time"][order], starts[order], totals["code"][order]
    opens = np.flatnonzero(np.append(True, (start[1:] != start[:-1]) | (arm[1:] != arm[:-1])))
    # A period's rows are parts of one total if they share their time, and otherwise snapshots of it.
    later_than_first = totals["times"][order] + time - time[opens].repeat(np.diff(opens, append=len(time)))
    snapshots = (np.maximum.reduceat(later_than_first, opens) > 0) | ~time.any()
    latest = [np.maximum.reduceat(totals[x][order], opens) for x in ("most_trials", "most_reward")]
    summed = [np.add.reduceat(totals[x][order], opens) for x in ("trials", "reward")]
    levels = np.where(snapshots, latest, summed)
    start, arm = start[opens], arm[opens]
    later = np.append(False, arm[1:] == arm[:-1])
    steps = levels - later * np.roll(levels, 1, axis=1)
    if (falls := (steps < 0).any(axis=0)).any() and cumulative:
        raise ValueError(
            f"the counts of {names[arm[falls.argmax()]]!r} fall at times, so they are no running totals"
        )
    unit = np.ones((2, 1))
    if "squares" in totals:  # Money is judged like clicks at 2%.
        unit[1] = 50 * levels[1].sum() / levels[0].sum() or 1
    possible = not falls.any() and (steps[1] <= unit[1] * steps[0]).all()
    if cumulative or (possible and _are_running(levels / unit, steps / unit, arm, later)):
        reward = steps[1] if "squares" in totals else np.minimum(steps[1], steps[0])
        return {"time": start, "code": arm, "trials": steps[0], "reward": reward}
    return None


def _are_running(levels: Floats, steps: Floats, arm: Cells, later: Mask) -> bool:
    """Counts that never fall are running totals, or come from a site that grows. Their scatter tells."""
    growing = later & (steps[0] > 0)
    if growing.sum() < max(2 * (~later).sum(), later.sum() / 2) or not levels[1].any():
        return False

    def fit(counts: Floats) -> tuple[float, float]:
        """The log-likelihood of one rate for each arm, and the scatter around it over chance's."""
        (trials, rewards), arms = counts[:, growing], arm[growing]
        rate = ((np.bincount(arms, rewards) + 0.01) / (np.bincount(arms, trials) + 0.02))[arms]
        scatter = float(np.mean((rewards - trials * rate) ** 2 / (variance := trials * rate * (1 - rate))))
        return -float((np.log(variance * max(scatter, 1)) + min(scatter, 1)).sum()) / 2, scatter

    (as_they_are, scatter), (differenced, step_scatter) = fit(levels), fit(steps)
    gain, short = differenced - as_they_are, growing.sum() < 3 * (~later).sum()
    from_nothing = steps[0, ~later].mean() < 2.5 * np.median(steps[0, np.roll(~later, 1) & later])
    if from_nothing and gain > (1 if short else 4):
        return True
    if gain < -2 or short or not (from_nothing or (scatter < 0.3 < step_scatter)):
        return False
    raise ValueError(
        "the counts never fall, so they may be running totals: give --cumulative or --no-cumulative"
    )


def users(totals: Columns, rows_are_users: bool) -> Floats:
    """The sampled users' arms, trials and rewards, and how many users each entry stands for."""
    sampled = totals["user"] != 0
    keys = totals["user"][sampled].astype(np.uint64) + totals["code"][sampled].astype(np.uint64)
    _, first, user = np.unique(keys, return_index=True, return_inverse=True)
    trials, rewards, rows = (np.bincount(user, totals[x][sampled]) for x in ("trials", "reward", "rows"))
    alike = rows if rows_are_users else np.ones(len(rows))
    squares = [np.bincount(user, totals["squares"][sampled]) / alike] if "squares" in totals else []
    return np.array([totals["code"][sampled][first], trials / alike, rewards / alike, alike, *squares])


def credit_earlier_views(trials: Floats, rewards: Floats, names: list[str]) -> None:
    """In a log of events, a click can fall in a later period than its view."""
    for arm in np.flatnonzero((rewards > trials * (1 + 1e-9)).any(axis=0)):
        if rewards[:, arm].sum() > trials[:, arm].sum():
            raise ValueError(
                f"{names[arm]!r} has more rewards than views: name other events with --trials and --reward"
            )
        excess = 0.0
        for period in [*reversed(range(len(trials))), *range(len(trials))]:
            earned = rewards[period, arm] + excess
            rewards[period, arm] = min(earned, trials[period, arm])
            excess = earned - rewards[period, arm]
