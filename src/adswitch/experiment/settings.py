"""An experiment's settings, and how an edit changes them."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from adswitch import checks
from adswitch.arms import arm_names
from adswitch.policies.attributes.codebook import (
    MOST_ATTRIBUTES,
    Context,
    Value,
    checked_context,
    checked_name,
    plain,
)
from adswitch.stats.amounts import LARGEST_AMOUNT, Rewards, checked_rewards

MOST_ARMS = 1000
DAY = 86_400
LONGEST_SECONDS = 3660 * DAY
WEB_ADDRESS = r"https?://[A-Za-z0-9._:\[\]-]+([/?][!-~]{0,2000})?"

type ArmStatus = Literal["active", "paused", "retired"]


@dataclass(frozen=True)
class Arm:
    name: Any
    payload: Any = None
    status: ArmStatus = "active"

    def edited(self, edit: Mapping[str, Any]) -> Arm:
        for key in edit:
            checks.one_of("field of an arm", key, ("name", "payload", "paused"))
        paused, payload = edit.get("paused", self.status == "paused"), edit.get("payload", self.payload)
        try:
            if payload is not None:
                json.dumps(payload)
        except TypeError as error:
            raise ValueError(f"the payload of arm {self.name!r} must be JSON: {error}") from None
        return Arm(self.name, payload, "paused" if paused else "active")


@dataclass(frozen=True)
class Settings:
    # A decision names its arm by the place in this list, so the list only grows.
    arms: list[Arm] = field(default_factory=list)
    policy: str = "tracker"
    horizon: int | None = None
    reward_window_seconds: float = 3600.0
    sticky_seconds: float = 3600.0
    retention_seconds: float = 30.0 * DAY
    holdout: float = 0.0
    confirm: bool = True
    rewards: Rewards = "click"
    page_amounts: bool = False
    attributes: list[str] = field(default_factory=list)
    control: Any = None
    winner: Any = None
    webhook: str | None = None
    origins: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if len(self.arms) > MOST_ARMS:
            raise ValueError(f"an experiment may have at most {MOST_ARMS} arms, retired ones included")
        if self.arms and not any(arm.status == "active" for arm in self.arms):
            raise ValueError("at least one arm must stay active")
        checks.positive("reward_window_seconds", self.reward_window_seconds, LONGEST_SECONDS)
        checks.number("sticky_seconds", self.sticky_seconds, 0, LONGEST_SECONDS)
        checks.number("retention_seconds", self.retention_seconds, 0, LONGEST_SECONDS)
        checks.number("holdout", self.holdout, 0, 1)
        checked_rewards(self.rewards)
        if self.control not in (None, *(arm.name for arm in self.arms if arm.status != "retired")):
            raise ValueError(f"control: {self.control!r} must be one of the arms, and not a retired one")
        if self.winner not in (None, *(arm.name for arm in self.arms if arm.status == "active")):
            raise ValueError(f"winner: {self.winner!r} must be one of the arms, and not paused or retired")
        if self.webhook is not None and not re.fullmatch(WEB_ADDRESS, str(self.webhook)):
            raise ValueError(
                "webhook: give an address that begins with https:// or http://, with no user name"
            )
        if isinstance(self.attributes, str) or not isinstance(self.attributes, Iterable | None):
            raise ValueError(f"attributes must be a list of names, not {self.attributes!r}")
        object.__setattr__(self, "attributes", list(dict.fromkeys(map(checked_name, self.attributes or ()))))
        if len(self.attributes) > MOST_ATTRIBUTES:
            raise ValueError(f"an experiment may have at most {MOST_ATTRIBUTES} attributes")
        for name in ("confirm", "page_amounts"):
            if not isinstance(value := getattr(self, name), bool):
                raise ValueError(f"{name} must be true or false, not {value!r}")

    def kept_of(self, context: Context | None) -> dict[str, Value] | None:
        """The listed attributes that a visitor has, or None if none are listed."""
        context = {} if context is None else context if type(context) is dict else checked_context(context)
        if not self.attributes:
            return None
        get = context.get
        return {name: value for name in self.attributes if (value := plain(name, get(name))) is not None}

    def check_reward(self, value: float, has_event: bool) -> None:
        if self.rewards == "click" and not 0 <= value <= 1:
            raise ValueError(
                f"a reward must be a number between 0 and 1, not {value!r}; "
                "for money, make an experiment whose rewards are 'amount'"
            )
        if not abs(value) <= LARGEST_AMOUNT:
            raise ValueError(f"an amount must be a finite number up to {LARGEST_AMOUNT:g}, not {value!r}")
        if value < 0 and not has_event:
            raise ValueError(f"{value!r} is a refund, which needs an event_id so that it counts once")

    def edited(self, edit: Mapping[str, Any], *, started: bool = False) -> Settings:
        """Arms that the edit leaves out are retired, or just dropped before the first decision."""
        for key in edit:
            checks.one_of("setting", key, (each.name for each in fields(self)))
        if "arms" not in edit:
            return replace(self, **edit)
        listed = _by_name(edit["arms"])
        known = {arm.name: arm for arm in self.arms if started or arm.name in listed}
        arms = [
            known.get(name, Arm(name)).edited(listed[name])
            if name in listed
            else replace(known[name], status="retired")
            for name in known | listed
        ]
        return replace(self, **{**edit, "arms": arms})

    def with_arm(self, edit: Mapping[str, Any]) -> Settings | None:
        """With the arm that the edit names changed. None if there is no such arm, or it is retired."""
        for place, arm in enumerate(self.arms):
            if arm.name == edit["name"] and arm.status != "retired":
                return replace(self, arms=[*self.arms[:place], arm.edited(edit), *self.arms[place + 1 :]])
        return None


def _by_name(arms: Any) -> dict[Any, Mapping[str, Any]]:
    """From a count, or from a list of names or of mappings that hold one."""
    if isinstance(arms, str) or not isinstance(arms, Iterable):
        arms = arm_names(arms)
    entries = [entry if isinstance(entry, Mapping) else {"name": entry} for entry in arms]
    names: list[Any] = [entry.get("name") for entry in entries]
    return dict(zip(arm_names(names), entries, strict=True))
