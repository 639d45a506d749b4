"""Write a benchmark's table into its place in docs/figures.md."""

import os
import platform
import re
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "figures.md"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def publish(section, text):
    """Put `text` between the page's two marks for `section`."""
    before, _, after = re.split(f"<!-- /?{section} -->", PAGE.read_text(encoding="utf-8"))
    PAGE.write_text(f"{before}<!-- {section} -->\n{text}\n<!-- /{section} -->{after}", encoding="utf-8")


def hardware():
    details = Path("/proc/cpuinfo")
    model = details.exists() and re.search(r"model name\s*: (.*)", details.read_text())
    name = model[1] if model else platform.processor()
    return f"{name}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"
