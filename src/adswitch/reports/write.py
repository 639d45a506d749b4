"""One way in to every report."""

from os import PathLike

from adswitch.analysis.analyze import Analysis
from adswitch.analysis.replay import Replay
from adswitch.reports import analysis, replay, simulation
from adswitch.simulation.results import Results


def write_report(result: Results | Analysis | Replay, path: str | PathLike[str]) -> None:
    """Write one HTML file that opens offline.

    Args:
        result: That of `simulate`, `analyze` or `replay`.
        path: Where to write it.
    """
    if isinstance(result, Analysis):
        analysis.write_report(result, path)
    elif isinstance(result, Replay):
        replay.write_report(result, path)
    else:
        simulation.write_report(result, path)
