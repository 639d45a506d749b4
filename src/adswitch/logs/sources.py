"""Open each source by what it holds, whatever it is called."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zlib import error as ZlibError

import duckdb

from adswitch.logs.documents import open_json
from adswitch.logs.engine import Engine, file_literal
from adswitch.logs.table import Table, open_typed
from adswitch.logs.text import TextFile, open_delimited
lazy from adswitch.logs.workbook import open_workbook

# A path, a DataFrame (pandas, Polars or Arrow), or a list of them.
type Sources = Any


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Make every fault of a source a ValueError that begins with its name."""
    try:
        yield
    except (ValueError, EOFError, ZlibError, duckdb.Error) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"{name}: {cause}") from error


def open_sources(engine: Engine, sources: Sources) -> list[Table]:
    several = isinstance(sources, list | tuple | Iterator) and not hasattr(sources, "read")
    listed = list(sources) if several else [sources]
    if not listed:
        raise ValueError("no log was given")
    tables, seen = [], set()
    for source in listed:
        if not isinstance(source, str | os.PathLike):
            with blamed_on("DataFrame"):
                tables.append(_open_frame(engine, source))
            continue
        path = Path(source)
        if path.resolve() in seen:
            raise ValueError(f"{path} is given twice, which would count its rows twice")
        seen.add(path.resolve())
        with blamed_on(str(path)):
            tables.append(_open_file(engine, path))
    return tables


def _open_file(engine: Engine, path: Path) -> Table:
    name = str(path)
    if not path.is_file():  # A pipe can be read only once.
        copy = engine.scratch_file()
        with sys.stdin.buffer if name == "-" else path.open("rb") as pipe, copy.open("wb") as target:
            shutil.copyfileobj(pipe, target)
        path = copy
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return open_typed(engine, name, f"read_parquet({file_literal(path)}, hive_partitioning = false)")
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return open_workbook(engine, name, path)
    text = TextFile.open(path, magic.startswith(b"\x1f\x8b"), engine.options.get("encoding"))
    if re.match(r"\ufeff?\s*(\[\s*)?\{", "".join(text.head)):
        return open_json(engine, name, text)
    return open_delimited(engine, name, text)


def _open_frame(engine: Engine, frame: Any) -> Table:
    if hasattr(frame, "reset_index"):  # pandas keeps a time or an arm in its index.
        frame = frame.to_frame() if frame.ndim == 1 else frame
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        elif str(frame.index.dtype).startswith(("datetime", "period")) and "time" not in frame.columns:
            frame = frame.reset_index(names="time")
        frame = frame.copy(deep=False)
        if frame.columns.nlevels > 1:
            frame.columns = [" ".join(map(str, levels)) for levels in frame.columns]
        for at, (_, column) in enumerate(frame.items()):  # DuckDB takes no periods or intervals.
            if str(column.dtype).startswith("period"):
                frame.isetitem(at, column.dt.start_time)
            elif "interval" in repr(column.dtype):
                frame.isetitem(at, column.astype(str))
    view = engine.new_name()
    try:
        engine.connection.register(view, frame)
    except duckdb.InvalidInputException, TypeError:
        raise ValueError(
            f"a log must be a path or a DataFrame with columns, not this {type(frame).__name__}"
        ) from None
    return open_typed(engine, "DataFrame", view)
