"""The HTML report of a replay."""

from os import PathLike
from pathlib import Path

import numpy as np

from adswitch.analysis.replay import Replay
from adswitch.pages.charts import GREY, chart, colour, series
from adswitch.reports import replay_text as text
from adswitch.reports.page import write_page


def write_report(result: Replay, path: str | PathLike[str]) -> None:
    """Write one self-contained HTML file."""
    specs, percent = text.ranked(result), not result.provenance.amounts
    named = list(zip([*specs, "the log itself"], [*map(colour, range(len(specs))), GREY], strict=True))
    rates = [*(result[spec].snips for spec in specs), result.logged]
    curves = np.array([*(result[spec].curve for spec in specs), result.logged_curve])
    values = (
        series(*named[at], [at], [rate.rate or 0], [[rate.low], [rate.high]]) for at, rate in enumerate(rates)
    )
    along = (series(*each, result.curve_rows, curve) for each, curve in zip(named, curves, strict=True))
    top = 1.2 * curves[:, curves.shape[1] // 10 :].max()  # The first few rows swing widely.
    write_page(
        path,
        "replay.html",
        title="Replay of " + ", ".join(Path(source).name for source in result.provenance.sources[:3]),
        setting=f"{result.provenance.rows:,} decisions among {len(result.arms)} arms, seed {result.seed}",
        answer=text.answer(result),
        caveats=text.caveats(result),
        header=text.HEADER,
        rows=text.rows(result),
        plots={
            "values": chart(
                "dots", "Reward per decision", values, percent=percent, ticks=[name for name, _ in named]
            ),
            "curves": chart(
                "lines", "Reward per decision so far", along, percent=percent, top=top, x_title="decisions"
            ),
        },
        notes=result.provenance.notes(),
    )
