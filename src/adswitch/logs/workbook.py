"""Spreadsheets: xlsx, xls and ods."""

import datetime
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

from adswitch.logs.engine import Engine
from adswitch.logs.header import HEADER_SEARCH, HeaderError, find_header
from adswitch.logs.options import Options
from adswitch.logs.table import Table
from adswitch.logs.text import delimited_table, write_rows


def open_workbook(engine: Engine, name: str, path: Path, options: Options) -> Table:
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if options.sheet is not None and options.sheet not in book.sheet_names:
            raise ValueError(
                f"it has no sheet {options.sheet!r}, only {', '.join(map(repr, book.sheet_names))}"
            )
        titles = book.sheet_names if options.sheet is None else [options.sheet]
        sheets = {title: _cells(book, title) for title in titles}
    except CalamineError as error:
        raise ValueError(f"it cannot be read as a workbook ({error})") from error

    found, errors = {}, []
    for title, rows in sheets.items():
        try:
            found[title] = find_header((list(map(_text, row)) for row in rows[:HEADER_SEARCH]), options)
        except HeaderError as error:
            errors.append((len(rows), f"sheet {title!r}: {error}"))
    if not found:
        raise HeaderError(max(errors)[1] if errors else "it is empty")
    if len(found) > 1:
        raise ValueError(f"the sheets {', '.join(map(repr, found))} each hold a log: choose one with --sheet")
    [(title, (skip, layout))] = found.items()
    numbers = {layout.reward, layout.trials, layout.probability}
    rows_as_text = (
        [_text(cell, at in numbers) for at, cell in enumerate(row)] for row in sheets[title][skip:]
    )
    copy = write_rows(engine, rows_as_text, len(layout.names))
    return delimited_table(engine, name, layout, copy, ",", skip + 1, True)


def _cells(book: CalamineWorkbook, title: str) -> list[list[object]]:
    """All cells from A1 on. A cell merged downwards, such as one date beside several arms, fills its rows."""
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
    except MergedCellsNotSupported:  # ods
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    rows: list[list[object]] = [list(row) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and isinstance(rows[top][left], str | datetime.date):
                row[left] = rows[top][left]
    return rows


def _text(cell: object, is_number: bool = False) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, float) and is_number:
        return f"{cell:.16e}"  # With an exponent, the point cannot be taken for a thousands separator.
    return str(cell).removesuffix(" 00:00:00")
