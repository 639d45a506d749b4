"""From views that are weighted by the inverse of their probability, to plain trials that tell as much.

Arrays are [group, period, arm]. Where probabilities are personal, an arm meets some kinds of visitors
seldom, and those views weigh much. A short period usually has none of them, so the arm would seem to be
measured very well there, on the visitors that suit it. Such periods are judged together.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from adswitch.stats.noise import Floats

# A period is telling if an arm's weights fall this many standard errors short of its visitors. Sudden moves
# of the traffic make up to a dozen such periods, so it takes more unless there are other signs.
TELLING_GAP, TELLING_PERIODS, IF_EXPECTED = 5.0, 20, 3
BLOCK = 600  # decisions per arm, among which each arm meets the others' visitors a few times
NEIGHBOURS = 3  # blocks on each side
CAUTION = 2.0  # The visitors that an arm seldom meets may earn more than the rest, and so scatter more.


def by_period(weights: Floats, squares: Floats, rewards: Floats) -> tuple[Floats, Floats]:
    """Trials and rewards, from the sums of the weights, of their `squares` and of the weighted `rewards`."""
    scale = weights / np.maximum(squares, 1)
    return scale * weights, scale * rewards


def plain_counts(
    views: Floats,
    weights: Floats,
    squares: Floats,
    rewards: Floats,
    starts: NDArray[Any],
    maturity: Floats,
    personal: bool,
) -> tuple[Floats, Floats]:
    """`by_period`, but with periods judged together where they must be.

    `starts` has each period's first decision, and `maturity` is [period, arm]. `personal` says that
    personal probabilities are to be expected.
    """
    trials, earned = by_period(weights, squares, rewards)
    visitors = views.sum(axis=2, keepdims=True)
    lacking = (
        (views >= 5)
        & (weights > 0)
        & (visitors - weights > TELLING_GAP * np.sqrt(np.abs(squares - weights) + 1))
    )
    telling = lacking.sum(axis=1).max(axis=1, initial=0)
    for group in np.flatnonzero(telling >= (IF_EXPECTED if personal else TELLING_PERIODS)):
        sums = visitors[group], weights[group], squares[group], rewards[group]
        trials[group], earned[group] = _in_blocks(*sums, starts, maturity)
    return trials, earned


def _in_blocks(
    visitors: Floats,
    weights: Floats,
    squares: Floats,
    rewards: Floats,
    starts: NDArray[Any],
    maturity: Floats,
) -> tuple[Floats, Floats]:
    """Each block's rate, spread over its periods. Its trials must not depend on whom the arm met."""
    young = (maturity < 1).any(axis=1)  # They are kept apart, so that final periods stay final.
    marks = 2 * (starts // (BLOCK * weights.shape[1])) + young
    _, firsts, block = np.unique(marks, return_index=True, return_inverse=True)
    weights, squares, rewards, shown, due = (
        np.add.reduceat(x, firsts) for x in (weights, squares, rewards, visitors, visitors * maturity)
    )
    near = np.abs(np.subtract.outer(range(len(firsts)), range(len(firsts)))) <= NEIGHBOURS
    met, squared = (near @ (x / np.maximum(shown, 1)) for x in (weights, squares))
    worth = (weights > 0) * met / np.maximum(squared, 1e-9)
    trials = worth[block] * visitors / CAUTION
    rates = rewards / np.maximum(weights, 1) * shown / np.maximum(due, 1e-9)
    return trials, trials * rates[block] * maturity
