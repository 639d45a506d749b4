"""What the baselines share that are tuned to an expected number of changes."""

from adswitch import checks

DEFAULT_CHANGES = 5  # The published benchmarks have four to six.
MOST_REMEMBERED = 10**8  # rewards in the windows of one policy


def checked_changes(changes: float) -> float:
    return checks.number("changes", changes, 1, checks.MOST_ROUNDS)
