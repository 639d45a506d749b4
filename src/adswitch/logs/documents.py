"""JSON files: a record on each line, an array of them, or one object that holds them all."""

import json
from collections.abc import Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

from adswitch.logs.engine import Engine, file_literal, literal
from adswitch.logs.header import match
from adswitch.logs.table import Table, open_typed
from adswitch.logs.text import TextFile


def open_json(engine: Engine, name: str, text: TextFile) -> Table:
    path = text.as_utf8(engine)
    first = engine.run(f"FROM read_json_objects({_arguments(path)}) LIMIT 2")["json"]
    if len(first) == 1 and (records := _records(json.loads(first[0]), engine.options)):
        (path := engine.scratch_file()).write_text("\n".join(map(json.dumps, records)))
    sample = f"FROM read_json_objects({_arguments(path)}) LIMIT 20000"
    keys = dict.fromkeys(engine.run(f"SELECT unnest(json_keys(json)) AS key FROM ({sample})")["key"])
    # As text, so that one odd value sets its row aside and does not stop the reading.
    columns = ", ".join(f"{literal(key)}: 'VARCHAR'" for key in [*filter(None, keys)][:5000])
    reader = f"read_json({_arguments(path)}, records = true, columns = {{{columns}}})"
    table = open_typed(engine, name, reader, rough_rows=path.stat().st_size // 80)
    table.encoding, table.decimal, table.unit = text.encoding, ".", "record"
    return table


def _arguments(path: Path) -> str:
    return f"{file_literal(path)}, format = 'auto', compression = 'uncompressed', hive_partitioning = false"


def _records(document: dict[str, Any], options: Mapping[str, Any]) -> list[Any]:
    """The rows in one object, as an API wraps them or as pandas writes them. A lone record has none."""
    match document:
        case {"columns": [str(), *_] as names, "data": [list(), *_] as rows}:
            labelled = zip(document.get("index") or range(len(rows)), rows, strict=True)
            return [{"index": label} | dict(zip(names, row, strict=False)) for label, row in labelled]
    tables = {key: x for key, x in document.items() if isinstance(x, list) and x and isinstance(x[0], dict)}
    if (len(tables) == 1 or "data" in tables) and not match(list(document), options)["arm"]:
        return tables.get("data") or tables.popitem()[1]
    if all(isinstance(column, list) for column in document.values()) and not tables:
        return [dict(zip(document, row, strict=True)) for row in zip_longest(*document.values())]
    if document and all(isinstance(each, dict) for each in document.values()):
        labels = dict.fromkeys(label for each in document.values() for label in each)
        if match(list(labels), options)["arm"]:
            return [{"index": label} | row for label, row in document.items()]
        if any(match(list(document), options).values()):
            return [{"index": x} | {key: column.get(x) for key, column in document.items()} for x in labels]
    return []
