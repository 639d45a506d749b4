"""An experiment in a program."""

import secrets
import struct
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from decimal import Decimal
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, Self

import numpy as np

from adswitch import forks
from adswitch.arms import Arm, Arms
from adswitch.experiment import settings as setting
from adswitch.experiment.core import Core, RewardStatus
from adswitch.experiment.counters import Counters, News
from adswitch.experiment.knowledge import Knowledge
from adswitch.experiment.learners import learner_for
from adswitch.experiment.memory import Memory
from adswitch.experiment.results import Snapshot
from adswitch.policies import registry, storage
from adswitch.policies.attributes.codebook import Context
from adswitch.policies.policy import checked_seed
from adswitch.stats.betting import run_bets
from adswitch.stats.contrast import randomised_contrast

VERSION = 1
LONGEST_ID = 512  # characters
ARM_BITS = 10
ID = struct.Struct(">Qq")  # the masked number and arm, then the token
_pack_id = ID.pack
_new = tuple.__new__  # A named tuple's own constructor costs a tenth of a decision.

type Clock = Callable[[], float]
type CallerId = str | int


class Decision(NamedTuple):
    """`id` is None for a preview. `probability` is the chance that the request had of getting `arm`."""

    id: str | None
    arm: Any
    probability: float
    payload: Any


class Experiment:
    """Chooses an arm for each view, learns from rewards as they come, and says which arm is best.

    It is safe to share between threads.

    Args:
        arms: Names, a count, or mappings with a `name` and perhaps a `payload` and `paused`.
        seed: Makes the choices repeatable.
        clock: Any function that gives the time in seconds.
        name: Repeated in the results.
        settings: The service's settings, such as `reward_window_seconds`. docs/experiment.md lists them.

    >>> experiment = Experiment(["calm", "bold"], seed=1)
    >>> for visitor in range(300):
    ...     decision = experiment.decide(visitor=visitor)
    ...     if decision.arm == "bold" and visitor % 2:
    ...         status = experiment.reward(decision.id, 1.0)
    >>> experiment.results()["leader"]
    'bold'
    """

    def __init__(
        self,
        arms: Arms | Iterable[Arm | Mapping[str, Any]],
        *,
        seed: int | None = None,
        clock: Clock = time.time,
        name: str = "experiment",
        **settings: Any,
    ) -> None:
        chosen, dice = setting.Settings().edited({"arms": arms, **settings}), Random(checked_seed(seed))
        memory = Memory()
        self._start(
            name, clock, Core(chosen, Counters(), Core.new_learner(chosen, dice), memory, dice), memory
        )
        if seed is None:
            forks.unseeded.add(self)

    def reseed(self) -> None:
        self._lock = threading.Lock()  # Another thread may have held it at the fork.
        self._core.dice.seed()
        self._memory.reseed()

    def _start(self, name: str, clock: Clock, core: Core, memory: Memory, mask: int | None = None) -> None:
        if not callable(clock):
            raise ValueError(f"clock must be a function that gives seconds, such as time.time, not {clock!r}")
        self.name, self.clock, self._core, self._memory = name, clock, core, memory
        self._mask = secrets.randbits(64) | 1 << 63 if mask is None else mask  # hides the count in an id
        self._lock = threading.Lock()

    def decide(
        self,
        visitor: CallerId | None = None,
        *,
        request_id: CallerId | None = None,
        among: Iterable[Arm] | None = None,
        preview: bool = False,
        context: Context | None = None,
    ) -> Decision:
        """Choose an arm for one view.

        Args:
            visitor: Who is looking. They keep their decision for `sticky_seconds`.
            request_id: A request that is repeated with the same id gets the same decision.
            among: The arms that this view may get.
            preview: Record nothing.
            context: The visitor's attributes. Only those listed in `attributes` are used and kept.
        """
        visitor_key = None if visitor is None else _key("v", visitor, "visitor")
        request_key = None if request_id is None else _key("r", request_id, "request_id")
        core = self._core
        with self._lock:
            places = core.active if among is None else core.allowed(among)
            if context is not None or core.settings.attributes:
                context = core.settings.kept_of(context)
            if preview:
                place, probability = core.preview(self.clock(), places, visitor_key, context)
                decision_id = None
            else:
                number, token, place, probability = core.decide(
                    self.clock(), places, visitor_key, request_key, context
                )
                decision_id = _pack_id((number << ARM_BITS | place) ^ self._mask, token).hex()
            arm = core.settings.arms[place]
        return _new(Decision, (decision_id, arm.name, probability, arm.payload))

    def reward(
        self,
        decision: Decision | str | None = None,
        value: float = 1.0,
        *,
        visitor: CallerId | None = None,
        event_id: CallerId | None = None,
    ) -> RewardStatus:
        """Report what a decision earned. A miss need not be sent.

        Args:
            decision: The decision or its id.
            value: From 0 to 1, or an amount if the experiment's `rewards` say so. A negative one is a refund.
            visitor: In place of `decision`, for that visitor's latest one.
            event_id: A reward that is sent again with the same id counts once. A further amount adds
                to the first only if it has an id.

        Returns:
            "accepted", "duplicate", "late" or "unknown".
        """
        if not isinstance(value, (float, int, Real, Decimal, np.bool_)):
            raise ValueError(f"a reward must be a number, not {value!r}")
        if not 0 <= (value := float(value)) <= 1:
            self._core.settings.check_reward(value, event_id is not None)
        if decision is not None and visitor is not None:
            raise ValueError("give either the decision or the visitor, not both")
        event = None if event_id is None else _key("e", event_id, "event_id")
        core, memory = self._core, self._memory
        with self._lock:
            if visitor is not None:
                record = memory.claimed(_key("v", visitor, "visitor"))
            else:
                number, place, token = self._read_id(
                    decision.id if isinstance(decision, Decision) else decision
                )
                record = memory.get(number)
                if record and record.token != token:
                    return "unknown"
                # The id tells enough of a decision that only the bound on memory has removed.
                if number < min(memory.first, core.counters.next - memory.most_retained) and place < len(
                    core.places
                ):
                    core.counters.late[place] += value > 0
                    return "late"
            return core.reward(self.clock(), record, value, event)

    def _read_id(self, decision_id: object) -> tuple[int, int, int]:
        """The number, arm and token. What is no id gives a number that no decision has."""
        if not isinstance(decision_id, str | None):
            raise ValueError(f"a reward needs a decision or its id, not {decision_id!r}")
        try:
            code, token = ID.unpack(bytes.fromhex(decision_id or ""))
        except ValueError, struct.error:
            code = token = 0
        return *divmod(code ^ self._mask, 1 << ARM_BITS), token

    def results(self) -> dict[str, Any]:
        """The answers and counts so far, as the service gives them. Looking changes no decision."""
        with self._lock:
            self._core.settle(now := self.clock())
            snapshot = Snapshot.of(self._core, now)
        return snapshot.results(self.name)

    def edit(self, **settings: Any) -> None:
        """Change settings and keep the evidence. Of `arms`, new ones join and those left out are retired."""
        with self._lock:
            core = self._core
            core.change(core.settings.edited(settings, started=core.counters.next > 0), self.clock())

    def to_bytes(self) -> bytes:
        """Everything that `from_bytes` needs to continue exactly, visitors' ids included."""
        with self._lock:
            core = self._core
            description = {
                "version": VERSION,
                "experiment": self.name,
                "mask": self._mask,
                "settings": asdict(core.settings),
                "progress": asdict(core.counters),
                "dice": core.dice.getstate(),
                "contexts": list(self._memory.described.items()),
                "claims": list(self._memory.claims.items()),
            }
            parts = {
                "records": bytes(self._memory.rows),
                "policy": core.learner.policy.to_bytes(),
                "knowledge": core.learner.knowledge.to_bytes(),
            }
        return storage.encode(
            description, **{name: np.frombuffer(part, np.uint8) for name, part in parts.items()}
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file for `load`. A crash leaves the old file or the new one, never a part."""
        storage.replace_file(path, self.to_bytes())

    @classmethod
    def from_bytes(cls, saved: bytes, clock: Clock = time.time) -> Self:
        with storage.decoding(saved, "experiment") as (description, arrays):
            name = description["experiment"]
            storage.check_version(description, VERSION, "experiment")
            arms = [setting.Arm(**arm) for arm in description["settings"]["arms"]]
            settings = setting.Settings(**description["settings"] | {"arms": arms})
            counters = Counters(**description["progress"])
            counters.groups = {float(share): group for share, group in counters.groups.items()}
            counters.news = [News(*each) for each in counters.news]
            memory, dice = Memory(counters.kept, arrays["records"].tobytes()), Random()
            memory.claims.update(description["claims"])
            memory.described.update(description["contexts"])
            kind, words, spare = description["dice"]
            dice.setstate((kind, tuple(words), spare))
            policy = registry.from_bytes(arrays["policy"].tobytes())
            learner = learner_for(policy, Knowledge.from_bytes(arrays["knowledge"].tobytes()))
            experiment = cls.__new__(cls)
            experiment._start(
                name, clock, Core(settings, counters, learner, memory, dice), memory, description["mask"]
            )
        return experiment

    @classmethod
    def load(cls, path: str | PathLike[str], clock: Clock = time.time) -> Self:
        """The experiment that `save` wrote."""
        try:
            return cls.from_bytes(Path(path).read_bytes(), clock)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self.to_bytes(), self.clock)

    def __repr__(self) -> str:
        core = self._core
        return f"<Experiment {self.name!r}: {len(core.places)} arms, {core.counters.next:,} decisions>"


def warm_up(policy: str, attributes: bool = False) -> None:
    """Compile what an experiment with this policy runs, so that no decision has to wait for that."""
    rewards = registry.parse_spec(policy)[1].get("rewards", "click")
    experiment = Experiment(
        2,
        policy=policy,
        rewards=rewards,
        attributes=["any"] * attributes,
        horizon=1000,
        reward_window_seconds=1e-9,
    )
    for _ in range(100):
        experiment.decide()
    if experiment.results()["adjustable"]:
        experiment.edit(arms=3)
        experiment.decide(among=[0, 1])
    run_bets(randomised_contrast(np.ones((1, 1, 2)), np.ones((1, 1, 2)), 0, [1]), 1.0)


def _key(kind: str, caller_id: object, name: str) -> str:
    """The number 7 and the text "7" are the same visitor, as they are in the service."""
    if isinstance(caller_id, str):
        if 0 < len(caller_id) <= LONGEST_ID:
            return kind + caller_id
    elif isinstance(caller_id, (int, Integral)):
        return f"{kind}{caller_id}"
    raise ValueError(f"{name} must be a whole number or 1 to {LONGEST_ID} characters, not {caller_id!r:.60}")
