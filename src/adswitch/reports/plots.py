"""The look that all plots share."""

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, PercentFormatter, ScalarFormatter

# Distinguishable with the common kinds of colour blindness.
from adswitch.reports.page import PALETTE

GREY = "#8a9099"


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save inside this block. It also keeps a `$` in a user's label from starting a formula."""
    with (
        matplotlib.rc_context(
            {
                "text.parse_math": False,
                "svg.fonttype": "none",
                "svg.hashsalt": "adswitch",
                "font.size": 10,
                "axes.spines.top": False,
                "axes.spines.right": False,
                "axes.edgecolor": GREY,
                "axes.grid": True,
                "axes.axisbelow": True,
                "axes.titlelocation": "left",
                "axes.titlesize": 11,
                "grid.color": "#e8eaed",
                "legend.frameon": False,
            }
        ),
        warnings.catch_warnings(),
    ):
        # The browser draws the text with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def new_plot(height: float = 3.2) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(9, height), layout="constrained")
    return figure, figure.add_subplot()


def legend(figure: Figure, handles: Sequence[Artist], names: Sequence[object]) -> None:
    labels = [str(name) if len(str(name)) <= 40 else f"{str(name)[:39]}…" for name in names]
    columns = max(1, 100 // (max(map(len, labels)) + 8))
    figure.legend(handles, labels, loc="outside upper left", ncols=columns)


def image_source(figure: Figure) -> str:
    """The figure as a data URL for an `<img>`, inside which nothing can run."""
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def rate_ticks(amounts: bool) -> Formatter:
    return ScalarFormatter() if amounts else PercentFormatter(1)
