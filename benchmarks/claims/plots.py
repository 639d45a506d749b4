"""The look of the plots on the page of claims."""

import matplotlib

from adswitch.pages.charts import GREY, colour

__all__ = ["GREY", "colour", "styled"]


def styled():
    return matplotlib.rc_context(
        {
            "text.parse_math": False,
            "font.size": 10,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.edgecolor": GREY,
            "axes.grid": True,
            "axes.axisbelow": True,
            "grid.color": "#e8eaed",
            "legend.frameon": False,
        }
    )
