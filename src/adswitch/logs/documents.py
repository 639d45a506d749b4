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


def open_json(engine: Engine, name: str, text: TextFile, options: Mapping[str, Any]) -> Table:
    path = text.as_utf8(engine)
    first = engine.run(f"FROM read_json_objects({_arguments(path)}) LIMIT 2")["json"]
    if len(first) == 1 and (records := _records(json.loads(first[0]), options)):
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
            return [dict(zip(names, row, strict=False)) for row in rows]
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    objects = {key: value for key, value in document.items() if isinstance(value, dict)}
    if match(list(lists), options)["reward"]:
        return [dict(zip(lists, row, strict=True)) for row in zip_longest(*lists.values())]
    if match(list(objects), options)["reward"]:
        labels = dict.fromkeys(label for column in objects.values() for label in column)
        return [{"index": label} | {key: objects[key].get(label) for key in objects} for label in labels]
    if match(list(document), options)["reward"]:
        return []
    tables = [rows for rows in lists.values() if all(isinstance(row, dict) for row in rows)]
    by_label = [row for row in objects.values() if match(list(row), options)["arm"]]
    return max([*tables, by_label * (len(by_label) > 1)], key=len)
