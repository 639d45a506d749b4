"""An experiment's settings, and how an edit changes them."""

from dataclasses import dataclass, field, replace

from pydantic import JsonValue

from adswitch.service.bodies import DAY, MAX_ARMS, ArmEdit, ArmStatus, ExperimentEdit
from adswitch.service.refusal import Refusal


@dataclass(frozen=True)
class Arm:
    name: str
    payload: JsonValue = None
    status: ArmStatus = "active"

    def edited(self, edit: ArmEdit) -> "Arm":
        paused = edit.get("paused", self.status == "paused")
        return Arm(self.name, edit.get("payload", self.payload), "paused" if paused else "active")


@dataclass(frozen=True)
class Settings:
    # The ledger names an arm by its place in this list, so the list only grows.
    arms: list[Arm] = field(default_factory=list)
    policy: str = "tracker"
    horizon: int | None = None
    reward_window_seconds: float = 3600.0
    sticky_seconds: float = 3600.0
    retention_seconds: float = 30.0 * DAY
    holdout: float = 0.0
    origins: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if len(self.arms) > MAX_ARMS:
            raise Refusal(422, f"an experiment may have at most {MAX_ARMS} arms, retired ones included")
        if self.arms and not any(arm.status == "active" for arm in self.arms):
            raise Refusal(422, "at least one arm must stay active")

    def edited(self, edit: ExperimentEdit, *, started: bool = False) -> "Settings":
        """Arms that the edit leaves out are retired, or just dropped before the first decision."""
        listed = {entry["name"]: entry for entry in edit["arms"]}
        known = {arm.name: arm for arm in self.arms if started or arm.name in listed}
        arms = [
            known.get(name, Arm(name)).edited(listed[name])
            if name in listed
            else replace(known[name], status="retired")
            for name in known | listed
        ]
        return replace(self, **{**edit, "arms": arms})  # type: ignore[arg-type]

    def with_arm_edited(self, name: str, edit: ArmEdit) -> "Settings":
        if not any(arm.name == name and arm.status != "retired" for arm in self.arms):
            raise Refusal(404, f"the experiment has no arm named {name!r}")
        return replace(self, arms=[arm.edited(edit) if arm.name == name else arm for arm in self.arms])


def allows(origins: list[str], origin: str | None) -> bool:
    """Whether a page from `origin` may call. None stands for a caller that is no page of another site."""
    return origin is None or origin in origins or "*" in origins
