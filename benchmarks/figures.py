"""Write a benchmark's table into its place in the docs."""

import os
import platform
import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _parts(section, page):
    return re.split(f"<!-- /?{section} -->", (DOCS / page).read_text(encoding="utf-8"))


def published(section, page="figures.md"):
    return _parts(section, page)[1].strip()


def publish(section, text, page="figures.md"):
    """Put `text` between the page's two marks for `section`."""
    before, _, after = _parts(section, page)
    (DOCS / page).write_text(
        f"{before}<!-- {section} -->\n{text}\n<!-- /{section} -->{after}", encoding="utf-8"
    )


def hardware():
    details = Path("/proc/cpuinfo")
    model = details.exists() and re.search(r"model name\s*: (.*)", details.read_text())
    name = model[1] if model else platform.processor()
    return f"{name}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"
