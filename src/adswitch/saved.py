"""Open whatever was saved: a policy or an experiment."""

import time
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from adswitch.policies import registry, storage
lazy from adswitch.experiment.experiment import Experiment


def from_bytes(saved: bytes, clock: Callable[[], float] = time.time) -> Any:
    """Like `load`, without a file.

    Args:
        saved: What `to_bytes` returned.
        clock: For an experiment, any function that gives the time in seconds.
    """
    with storage.decoding(saved, "policy") as (description, _):
        is_experiment = "experiment" in description
    if not is_experiment:
        return registry.from_bytes(saved)

    return Experiment.from_bytes(saved, clock)


def load(path: str | PathLike[str], clock: Callable[[], float] = time.time) -> Any:
    """Read a policy or an experiment. It continues exactly as the saved one would.

    Args:
        path: A file that `save` wrote.
        clock: For an experiment, any function that gives the time in seconds.
    """
    try:
        return from_bytes(Path(path).read_bytes(), clock)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
