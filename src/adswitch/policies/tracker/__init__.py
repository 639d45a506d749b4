"""The default policy. docs/tracker.md explains the method."""

from adswitch.policies.tracker.policy import Tracker

__all__ = ["Tracker"]
