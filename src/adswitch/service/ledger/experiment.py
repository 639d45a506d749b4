"""One experiment in memory: its settings, its policy and its counts."""

import random
from dataclasses import dataclass, field
from typing import Any

import adswitch
from adswitch.policies.registry import parse_spec
from adswitch.service.ledger.settings import Settings
from adswitch.service.refusal import Refusal

NEVER = 1e18
# A decision's serial is the experiment's id followed by this many bits of count, so that each
# experiment's decisions lie together and in order.
COUNT_BITS = 43
KEEP_HISTORY = ("adswitch-k", "sliding-window-klucb")


@dataclass
class Progress:
    """Serials from `kept` are in the ledger, those below `settled` are learned, and `next` is free."""

    kept: int
    settled: int
    next: int
    settle_at: float = NEVER
    prune_at: float = NEVER
    chosen: int = 0  # Decisions that the policy will learn from.
    # The stamp, `settled` and `chosen` of each commit since the policy was stored, that one included.
    commits: list[tuple[int, int, int]] = field(default_factory=list)
    decisions: list[int] = field(default_factory=list)
    reward: list[float] = field(default_factory=list)
    # For each holdout share used: settled decisions and reward of the policy, then of the holdout.
    groups: dict[float, list[float]] = field(default_factory=dict)
    period: int = 1  # of the totals
    first_time: float = NEVER
    last_time: float = -NEVER
    # The last change of the best arm that the policy reported: the decision's time, the old arm, the new.
    noticed: tuple[float, int, int] | None = None


def new_policy(settings: Settings) -> Any:
    """Its arms are the places in `settings.arms`."""
    try:
        name, _ = parse_spec(settings.policy)
        if name in KEEP_HISTORY:
            raise ValueError(
                f"{name} must keep a long history of rewards, too much to keep storing; use tracker"
            )
        seed = random.getrandbits(53)
        policy = adswitch.make(settings.policy, len(settings.arms), horizon=settings.horizon, seed=seed)
        policy.probabilities()  # Refuses a policy that cannot say how likely its choices are.
    except ValueError as error:
        raise Refusal(422, f"cannot serve {settings.policy!r}: {error}") from error
    return policy


def warm_up(settings: Settings) -> None:
    """Compile the policy before a transaction has to wait for that."""
    policy = new_policy(settings)
    policy.update(policy.choose(), 0.0)
    if hasattr(policy, "add_arm"):
        policy.probabilities(among=[0])
        policy.choose(among=[0])
        policy.add_arm(len(policy.arms))


class Experiment:
    def __init__(self, number: int, name: str, settings: Settings, progress: Progress, policy: Any) -> None:
        self.id, self.name, self.progress, self.policy = number, name, progress, policy
        self.stamp = self.revision = 0
        # What the open transaction has to store.
        self.changed = self.must_store_policy = False
        self._adopt(settings)

    @classmethod
    def start(cls, number: int, name: str, settings: Settings) -> "Experiment":
        first = number << COUNT_BITS
        experiment = cls(number, name, settings, Progress(first, first, first), new_policy(settings))
        experiment.change(settings)
        return experiment

    def _adopt(self, settings: Settings) -> None:
        self.settings = settings
        self.places = {arm.name: place for place, arm in enumerate(settings.arms)}
        self.active = [place for place, arm in enumerate(settings.arms) if arm.status == "active"]
        # Whether arms can come and go, and the policy learns from decisions that it did not make.
        self.adjustable = hasattr(self.policy, "add_arm")

    @property
    def started(self) -> bool:
        return any(self.progress.decisions)

    def change(self, settings: Settings) -> None:
        progress, old = self.progress, self.settings
        policy = self.policy
        if not self.started:
            policy, progress.decisions, progress.reward = new_policy(settings), [], []
        elif (parse_spec(settings.policy), settings.horizon) != (parse_spec(old.policy), old.horizon):
            raise Refusal(
                422,
                "the policy and horizon are fixed after the first decision: start a new experiment",
            )
        added = range(len(policy.arms), len(settings.arms))
        if not hasattr(policy, "add_arm") and (added or any(arm.status != "active" for arm in settings.arms)):
            raise Refusal(422, f"{settings.policy} cannot add, pause or retire arms; tracker can")
        for place in added:
            policy.add_arm(place)
        self.policy = policy
        self._adopt(settings)
        for counts in (progress.decisions, progress.reward):
            counts.extend([0] * (len(settings.arms) - len(counts)))
        progress.settle_at = progress.prune_at = 0.0  # The window or the retention may be shorter now.
        self.changed = self.must_store_policy = True

    def allowed(self, among: list[str] | None) -> list[int]:
        """The places of the arms that a request can get."""
        if among is None:
            return self.active
        try:
            wanted = {self.places[name] for name in among}
        except KeyError as error:
            raise Refusal(422, f"among names {error.args[0]!r}, which is no arm of {self.name}") from None
        allowed = [place for place in sorted(wanted) if self.settings.arms[place].status == "active"]
        if not allowed:
            raise Refusal(422, "every arm in among is paused or retired")
        if not self.adjustable and allowed != self.active:
            raise Refusal(422, f"{self.settings.policy} cannot limit a request to some arms; tracker can")
        return allowed

    def chances(self, allowed: list[int]) -> dict[int, float]:
        """Each allowed arm's chance of being the next decision, through the policy or the holdout."""
        policy, share = self.policy, self.settings.holdout
        limited = len(allowed) < len(policy.arms)
        own = policy.probabilities(among=allowed) if limited else policy.probabilities()
        return {place: (1 - share) * own[place] + share / len(allowed) for place in allowed}

    def choose(self, allowed: list[int]) -> tuple[int, float, int]:
        """An arm's place, its chance, and 1 if the decision is in the holdout."""
        policy, share = self.policy, self.settings.holdout
        if share and random.random() < share:
            if self.adjustable:
                # It will learn from this decision, and measures its lag as choices less updates.
                self.progress.chosen += 1
                policy.choose()
            place = random.choice(allowed)
            return place, self.chances(allowed)[place], 1
        self.progress.chosen += 1
        place = policy.choose(among=allowed) if len(allowed) < len(policy.arms) else policy.choose()
        return place, (1 - share) * policy.last_probability + share / len(allowed), 0
