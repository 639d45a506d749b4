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

from adswitch.logs.engine import Engine, identifier, literal
from adswitch.logs.header import find_header
from adswitch.logs.options import Options
from adswitch.logs.table import Table
from adswitch.logs.text import TextFile, file_literal, open_delimited

# A path, a DataFrame (pandas, Polars or Arrow), or a list of them.
Sources = Any


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Make every fault of a source a ValueError that begins with its name."""
    try:
        yield
    except (ValueError, EOFError, ZlibError, duckdb.Error) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"{name}: {cause}") from error


def open_sources(engine: Engine, sources: Sources, options: Options) -> list[Table]:
    several = isinstance(sources, list | tuple | Iterator) and not hasattr(sources, "read")
    listed = list(sources) if several else [sources]
    if not listed:
        raise ValueError("no log was given")
    tables, seen = [], set()
    for source in listed:
        if not isinstance(source, str | os.PathLike):
            with blamed_on("DataFrame"):
                tables.append(_open_frame(engine, source, options))
            continue
        path = Path(source)
        if path.resolve() in seen:
            raise ValueError(f"{path} is given twice, which would count its rows twice")
        seen.add(path.resolve())
        with blamed_on(str(path)):
            tables.append(_open_file(engine, path, options))
    return tables


def _open_file(engine: Engine, path: Path, options: Options) -> Table:
    name = str(path)
    if not path.is_file():  # A pipe can be read only once.
        copy = engine.scratch_file()
        with sys.stdin.buffer if name == "-" else path.open("rb") as pipe, copy.open("wb") as target:
            shutil.copyfileobj(pipe, target)
        path = copy
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return _open_typed(engine, name, f"read_parquet({file_literal(path)})", options)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from adswitch.logs.workbook import open_workbook

        return open_workbook(engine, name, path, options)
    text = TextFile.open(path, magic.startswith(b"\x1f\x8b"), options.encoding)
    if re.match(r"\ufeff?\s*(\[\s*)?\{", "".join(text.head)):
        return _open_json(engine, name, text, options)
    return open_delimited(engine, name, text, options)


def _open_json(engine: Engine, name: str, text: TextFile, options: Options) -> Table:
    reader = f"read_json({file_literal(text.as_utf8(engine))}, compression = 'uncompressed', records = true"
    keys = list(engine.run(f"DESCRIBE FROM {reader}, maximum_depth = 1)")["column_name"])
    # As text, so that one odd value sets its row aside and does not stop the reading.
    columns = ", ".join(f"{literal(key)}: 'VARCHAR'" for key in keys)
    table = _open_typed(engine, name, f"{reader}, format = 'auto', columns = {{{columns}}})", options)
    table.encoding, table.decimal, table.unit = text.encoding, ".", "record"
    return table


def _open_frame(engine: Engine, frame: Any, options: Options) -> Table:
    if hasattr(frame, "reset_index"):  # pandas keeps a time or an arm in its index.
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        elif frame.index.dtype.kind == "M" and "time" not in frame.columns:
            frame = frame.reset_index(names="time")
    view = engine.new_name()
    try:
        engine.connection.register(view, frame)
    except (duckdb.InvalidInputException, TypeError):
        raise ValueError(
            f"a log must be a path or a DataFrame with columns, not this {type(frame).__name__}"
        ) from None
    return _open_typed(engine, "DataFrame", view, options)


def _open_typed(engine: Engine, name: str, reader: str, options: Options) -> Table:
    described = engine.run(f"DESCRIBE FROM {reader}")
    names = list(described["column_name"])
    columns = ", ".join(f"{identifier(column)} AS c{at}" for at, column in enumerate(names))
    relation = f"SELECT {columns}, NULL::VARCHAR AS spare FROM {reader}"
    return Table(engine, name, find_header([names], options)[1], relation, list(described["column_type"]))
