"""AdSwitch for any number of arms (Auer, Gajane and Ortner, COLT 2019). See docs/adswitch-k.md."""

from adswitch.policies.switching.adswitch_k.policy import AdSwitchK

__all__ = ["AdSwitchK"]
