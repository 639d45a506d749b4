"""Open whatever was saved: a policy or an experiment."""

import time
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from adswitch.policies import registry, storage


def from_bytes(saved: bytes, clock: Callable[[], float] = time.time) -> Any:
    """The policy or experiment that `to_bytes` described. Only an experiment uses the `clock`."""
    with storage.decoding(saved, "policy") as (description, _):
        is_experiment = "experiment" in description
    if not is_experiment:
        return registry.from_bytes(saved)
    from adswitch.experiment.experiment import Experiment

    return Experiment.from_bytes(saved, clock)


def load(path: str | PathLike[str], clock: Callable[[], float] = time.time) -> Any:
    """The policy or experiment that `save` wrote. It continues exactly as the saved one would."""
    try:
        return from_bytes(Path(path).read_bytes(), clock)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
