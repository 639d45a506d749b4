"""Fill the HTML templates. Everything that goes in is escaped."""

from base64 import b64encode
from hashlib import sha256
from os import PathLike
from pathlib import Path

import jinja2

from adswitch.pages.charts import STATIC, plotly_script

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("adswitch.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_page(path: str | PathLike[str], template: str, **values: object) -> None:
    style, *scripts = (
        file.read_text(encoding="utf-8")
        for file in (STATIC / "page.css", plotly_script(), STATIC / "charts.js")
    )
    # Only these two scripts may run, whatever the page holds.
    digests = " ".join(
        f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'" for script in scripts
    )
    page = TEMPLATES.get_template(template).render(values, style=style, scripts=scripts, digests=digests)
    Path(path).write_text(page, encoding="utf-8", newline="")
