"""Fill the HTML templates. Everything that goes in is escaped."""

from os import PathLike
from pathlib import Path

import jinja2

PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c6d31")
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("adswitch.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_page(path: str | PathLike[str], template: str, **values: object) -> None:
    Path(path).write_text(TEMPLATES.get_template(template).render(values), encoding="utf-8")
