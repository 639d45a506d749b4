"""The source keeps to the table in docs/architecture.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "adswitch"
TABLE = (ROOT / "docs" / "architecture.md").read_text("utf-8").partition("\n## ")[0]
LEVELS = {
    name: level
    for level, cell in enumerate(re.findall(r"^\| (`.*?) \|", TABLE, re.MULTILINE))
    for name in re.findall(r"`(\w+)", cell)
}
TREES = {
    path.relative_to(PACKAGE): ast.parse(path.read_text("utf-8"))
    for path in PACKAGE.rglob("*.py")
    if path.parent != PACKAGE or not path.name.startswith("__")
}


def part_of(path):
    return path.parts[0].removesuffix(".py")


def imported_parts(tree):
    """Also those that a function imports when it runs."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), "write imports in full"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                # A public name of the root may come from any level, so it counts as the edge.
                package, part, *_ = *f"{prefix}{alias.name}".split("."), "cli"
                if package == "adswitch":
                    yield part if part in LEVELS else "cli"


def test_the_table_lists_every_part():
    assert set(LEVELS) == set(map(part_of, TREES))


def test_imports_point_up_the_table():
    wrong = {
        f"{path.as_posix()} imports {part}"
        for path, tree in TREES.items()
        for part in imported_parts(tree)
        if part != part_of(path) and LEVELS[part] >= LEVELS[part_of(path)]
    }
    assert wrong == {"logs/__init__.py imports analysis"}  # lazily, for a public name
