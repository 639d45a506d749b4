"""What a chart shows. `static/charts.js` draws it with Plotly."""

from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

type Chart = dict[str, Any]
type Series = dict[str, Any]

STATIC = Path(__file__).with_name("static")
# Distinguishable with the common kinds of colour blindness. No chart has more series than colours.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c6d31")
GREY = "#8a9099"
MOST_MARKS = 60


def plotly_script() -> Path:
    """Found without importing Plotly, which is slow to load."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).with_name("package_data") / "plotly.min.js"


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def _listed(values: ArrayLike) -> list[Any]:
    """For JSON, in which a gap is null."""
    cells: list[Any] = np.asarray(values).tolist()
    return [(float(f"{x:.14g}") if x == x else None) if isinstance(x, float) else x for x in cells]


def series(name: object, shade: str, x: ArrayLike, y: ArrayLike, band: Sequence[ArrayLike] = ()) -> Series:
    """A `band` is the low and the high end of each value's interval."""
    y, *band = (_listed(np.asarray(each, np.float32).astype(str).astype(float)) for each in (y, *band))
    return {"name": str(name), "colour": shade, "x": _listed(x), "y": y, "band": band}


def chart(
    kind: Literal["lines", "steps", "stack", "bars", "dots"],
    title: str,
    drawn: Iterable[Series],
    *,
    percent: bool = False,
    marks: Sequence[Any] = (),
    **more: Any,
) -> Chart:
    """With "steps" and "stack", a value holds until the next x. `marks` are the x of dotted lines.

    Args:
        more: `x_title`; `clock` for x in milliseconds since 1970; `ticks` to name x = 0, 1, and so on;
            `top` for the largest y to show; `log`; `height`; `plain` for no y axis.
    """
    return {
        "kind": kind,
        "title": title,
        "series": list(drawn),
        "percent": percent,
        "marks": _listed(marks[-MOST_MARKS:]),
    } | more
