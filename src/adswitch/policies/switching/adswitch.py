"""AdSwitch for two arms (Auer, Gajane and Ortner, EWRL 2018).

Each episode k = 0, 1, … starts with no data:

1. Estimate. Alternate the arms until, over some window of the last w rounds, their means differ by more than
   √(c1 ln T / w). Freeze the leader and that gap.
2. Exploit. Play the leader. For each d = 1/2, 1/4, … that is at least the gap, start a check at scale d with
   probability d √((k + 1) / T) per round.
3. Check. Alternate for 2⌈c2 ln T / d²⌉ rounds. If the gap in these differs from the frozen one by more than d
   / 4, report a change and start a new episode.

Where the paper leaves a choice:

- A gap above 1/2 has no scale, so it would never be checked. It gets the single scale d = 1.
- The windows are those of whole pairs. The test is convex, so the vertices of the path's hull decide it
  exactly, in logarithmic time and memory. The longest window that fires and starts at a vertex gives the gap.
- Far past the horizon the probabilities sum to more than 1, and are then divided by their sum.
- Until a check's late rewards are in, it plays the leader and starts no other check. Rewards of an ended
  episode are ignored.
"""

import math

from adswitch import checks
from adswitch.arms import Arms
from adswitch.compiled import kernel, outlined
from adswitch.policies.policy import Policy
from adswitch.policies.state import NO_ARM, PolicyState
from adswitch.stats.hull import Hulls

NO_CHECK = -1
DEFAULT_C1, DEFAULT_C2 = 16.0, 4.0  # measured by benchmarks/adswitch_constants.py


@kernel
def check_length(scale: int, c2: float, log_horizon: float) -> int:
    return 2 * math.ceil(min(c2 * log_horizon * 4.0**scale, 1e18))


class AdSwitchState(PolicyState):
    horizon: int
    c1: float
    c2: float
    log_horizon: float
    episode: int
    episode_start: int
    # The sum of arm 0's rewards less arm 1's, in the estimation or the check under way.
    difference: float
    path: Hulls  # of (pairs, difference) during the estimation
    slack: float
    scanned_difference: float
    safe_until: float
    leader: int  # NO_ARM during the estimation
    gap: float
    first_scale: int
    last_scale: int
    check_rate: float  # A check at scale i starts with probability check_rate / 2^i,
    check_chance: float  # and one at any scale with this.
    check_scale: int  # NO_CHECK unless a check is being played or awaits rewards
    check_start: int
    check_end: int

    def __init__(self, horizon: int, c1: float, c2: float) -> None:
        self.horizon, self.c1, self.c2, self.log_horizon = horizon, c1, c2, math.log(horizon)
        self.path = Hulls(1)
        self.leader, self.check_scale = NO_ARM, NO_CHECK

    def choose(self) -> int:
        if self._free():
            draw = self.random.uniform()
            arm = self.leader if draw >= self.check_chance else 0
            self.probability = self.chance(arm)
            if draw < self.check_chance:
                self._start_check(draw)
            return arm
        self.probability = 1.0
        return self._scheduled(self.choices)

    def chance(self, arm: int) -> float:
        if self._free():
            return (1 - self.check_chance) * (arm == self.leader) + self.check_chance * (arm == 0)
        return 1.0 * (arm == self._scheduled(self.choices))

    def expects(self, arm: int) -> bool:
        return self.updates < self.choices and (not self._counts() or arm == self._scheduled(self.updates))

    def update(self, arm: int, reward: float) -> None:
        if not self._counts():
            return
        self.difference += -reward if arm else reward
        if self.leader != NO_ARM:
            if self.updates + 1 == self.check_end:
                self._end_check()
        elif arm == 1:
            self._estimate((self.updates + 1 - self.episode_start) >> 1)

    def make_room(self) -> None:
        self.path.make_room()

    def _free(self) -> bool:
        return self.leader != NO_ARM and self.check_scale == NO_CHECK

    def _scheduled(self, choice: int) -> int:
        if self.leader == NO_ARM:
            return (choice - self.episode_start) & 1
        return (choice - self.check_start) & 1 if choice < self.check_end else self.leader

    def _counts(self) -> bool:
        """Whether the next reward belongs to the estimation or the check under way."""
        if self.leader == NO_ARM:
            return self.updates >= self.episode_start
        return self.check_scale != NO_CHECK and self.updates >= self.check_start

    def _estimate(self, pairs: int) -> None:
        if pairs > self.safe_until or abs(self.difference - self.scanned_difference) >= self.slack:
            self._scan(pairs)
        self.path.append(0, pairs, self.difference)
        if self.path.crowded:
            self.ask_for_room()

    @outlined
    def _scan(self, pairs: int) -> None:
        level, vertices = self.c1 * self.log_horizon / 2, self.path.vertices
        longest, lead, slack = 0.0, 0.0, math.inf
        for chain in range(2):
            for position in range(self.path.sizes[chain]):
                window = pairs - vertices[chain, position, 0]
                rise = self.difference - vertices[chain, position, 1]
                margin = math.sqrt(level * window) - abs(rise)
                slack = min(slack, margin)
                if margin < 0 and window > longest:
                    longest, lead = window, rise
        # No old window can fire until the path strays by the slack, and no new one until it is `level` long.
        self.slack, self.scanned_difference, self.safe_until = slack, self.difference, pairs + level
        if longest > 0:
            self._exploit(0 if lead > 0 else 1, abs(lead) / longest)

    @outlined
    def _exploit(self, leader: int, gap: float) -> None:
        self.leader, self.gap, self.last_scale = leader, gap, 0
        while 0.5 ** (self.last_scale + 1) >= gap:
            self.last_scale += 1
        # The published scales start at 1, so a gap above 1/2 would never be checked again.
        self.first_scale = min(1, self.last_scale)
        widths = 2 * 0.5**self.first_scale - 0.5**self.last_scale
        self.check_rate = min(math.sqrt((self.episode + 1) / self.horizon), 1 / widths)
        self.check_chance = min(self.check_rate * widths, 1.0)

    @outlined
    def _start_check(self, draw: float) -> None:
        scale = self.first_scale
        while scale < self.last_scale and draw >= self.check_rate * 0.5**scale:
            draw -= self.check_rate * 0.5**scale
            scale += 1
        self.check_scale, self.check_start, self.difference = scale, self.choices, 0.0
        self.check_end = self.choices + check_length(scale, self.c2, self.log_horizon)

    def _end_check(self) -> None:
        lead = 2 * self.difference / (self.check_end - self.check_start)
        if abs((-lead if self.leader else lead) - self.gap) > 0.5**self.check_scale / 4:
            self.report_change(self.leader, NO_ARM)
            self.episode, self.episode_start = self.episode + 1, self.choices
            self.leader, self.difference = NO_ARM, 0.0
            self.path.reset(0)
        self.check_scale = NO_CHECK


class AdSwitch(Policy):
    """Alternates two arms until one leads, then plays it and checks at random whether the gap has moved.

    Each restart is an entry of `changes`. The default constants come from `benchmarks.adswitch_constants`.
    They carry no proof, and some restarts are false. `c1=384, c2=128` rules those out, but explores for too
    long to be of use.

    Args:
        arms: Two names.
        horizon: T, the number of rounds that you expect.
        seed: Makes the choices repeatable.
        c1: How much evidence a lead needs. It gains little beyond 16, and each doubling doubles the time
            before a small gap is exploited.
        c2: How long a check is. 4 is the best compromise between short and long horizons.

    >>> policy = AdSwitch(["red", "blue"], horizon=10_000, seed=1)
    >>> for round in range(10_000):
    ...     arm = policy.choose()
    ...     policy.update(arm, arm == ("red" if round < 5000 else "blue"))
    >>> [(change.previous, 5000 < change.round < 5500) for change in policy.changes]
    [('red', True)]
    """

    name = "adswitch"

    def __init__(
        self,
        arms: Arms = 2,
        *,
        horizon: int | None = None,
        seed: int | None = None,
        c1: float = DEFAULT_C1,
        c2: float = DEFAULT_C2,
    ) -> None:
        super().__init__(arms, horizon, seed, c1=c1, c2=c2)
        if len(self.arms) != 2:
            raise ValueError(
                f"adswitch takes exactly two arms, not {len(self.arms)}: use adswitch-k or tracker"
            )
        self._start(
            AdSwitchState(self._needed_horizon(), checks.positive("c1", c1), checks.positive("c2", c2))
        )
