"""Spreadsheets: xlsx, xls and ods."""

import datetime
import re
import zipfile
from contextlib import suppress
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, CellError, MergedCellsNotSupported

from adswitch.logs.engine import Engine
from adswitch.logs.header import HEADER_SEARCH, find_header
from adswitch.logs.table import Table
from adswitch.logs.text import tabulated


def open_workbook(engine: Engine, name: str, path: Path) -> Table:
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if (wanted := engine.options.get("sheet")) is not None and wanted not in book.sheet_names:
            raise ValueError(f"it has no sheet {wanted!r}, only {', '.join(map(repr, book.sheet_names))}")
        sheets = {title: _cells(book, title) for title in (book.sheet_names if wanted is None else [wanted])}
    except CalamineError as error:
        raise ValueError(
            f"it cannot be read as a workbook ({error}); if it is an archive, unpack it"
        ) from error
    headers = {
        title: find_header((list(map(_text, row)) for row in rows[:HEADER_SEARCH]), engine.options)
        for title, rows in sheets.items()
    }
    if not (top := max((header.merit for header in headers.values() if header.names), default=None)):
        raise ValueError("it is empty")
    title, *others = (title for title, header in headers.items() if header.merit == top)
    if others:
        raise ValueError(
            f"the sheets {', '.join(map(repr, [title, *others]))} each hold a log: choose one with --sheet"
        )
    _, skip, names = headers[title]
    table = tabulated(engine, name, names, (map(_text, row) for row in sheets[title][skip + 1 :]), skip)
    table.decimal = "."
    with suppress(KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as parts:  # Old Macs count from 1904.
        table.serial_1970 -= 1462 * bool(re.search(rb'date1904="(1|true)"', parts.read("xl/workbook.xml")))
    return table


def _cells(book: CalamineWorkbook, title: str) -> list[list[object]]:
    """All cells from A1 on. A cell merged downwards, such as one date beside several arms, fills its rows."""
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
    except MergedCellsNotSupported:  # ods
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    rows: list[list[object]] = [
        list(row) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and isinstance(rows[top][left], str | datetime.date):
                row[left] = rows[top][left]
    return rows


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "#N/A" if isinstance(cell, CellError) else str(cell).removesuffix(" 00:00:00").replace("\n", " ")
