"""Text files: CSV with any usual separator, and JSON Lines."""

import codecs
import csv
import glob
import gzip
import io
import mmap
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

import charset_normalizer
import duckdb

from adswitch.logs.engine import Columns, Engine, literal
from adswitch.logs.header import HEADER_SEARCH, HeaderError, Layout, find_header
from adswitch.logs.options import Options
from adswitch.logs.table import Table

SEPARATORS = ",;\t|"
HEAD_BYTES = 1 << 20
# What spreadsheets and ad platforms save in, commonest first.
ENCODINGS = [
    "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1250", "cp1251", "cp932", "gb18030",
    "cp949", "cp1253", "cp1255", "cp1256",
]  # fmt: skip


def file_literal(path: Path) -> str:
    """DuckDB takes a path for a pattern, and one that is not absolute perhaps for a URL."""
    return literal(glob.escape(str(path.absolute())))


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    zipped: bool
    # The first lines, decoded.
    head: list[str]

    @classmethod
    def open(cls, path: Path, zipped: bool, encoding: str | None) -> "TextFile":
        with gzip.open(path) if zipped else path.open("rb") as file:
            head = file.read(HEAD_BYTES) + file.readline(HEAD_BYTES)
            if len(head) % 2 and file.read(1) == b"\0":  # the second half of a line end in UTF-16
                head += b"\0"
        encoding = encoding or _guess_encoding(head)
        try:
            text = io.TextIOWrapper(io.BytesIO(head), encoding)
        except LookupError:
            raise ValueError(f"unknown --encoding {encoding!r}: give one such as utf-8 or cp1252") from None
        with _decoding(encoding):
            return cls(path, codecs.lookup(encoding).name, zipped, list(islice(text, HEADER_SEARCH)))

    def as_utf8(self, engine: Engine, skip: int = 0) -> Path:
        """The file from line `skip` + 1 on as plain UTF-8: itself if it is that already."""
        if self.encoding == "utf-8" and not self.zipped and not skip:
            return self.path
        copy = engine.scratch_file()
        with (
            _decoding(self.encoding),
            (gzip.open if self.zipped else open)(self.path, "rt", encoding=self.encoding) as source,
            copy.open("w", encoding="utf-8", newline="") as target,
        ):
            for _ in range(skip):
                source.readline()
            shutil.copyfileobj(source, target)
        return copy


def _guess_encoding(head: bytes) -> str:
    """A log has too few words to tell its language by. So UTF-8 wins where it fits, and order breaks ties."""
    guesses = [
        (name != "utf_8", match.chaos, ENCODINGS.index(name), name)
        for match in charset_normalizer.from_bytes(head, threshold=1, cp_isolation=ENCODINGS)
        for name in match.could_be_from_charset
    ]
    if not guesses:
        raise ValueError("it is not text, xlsx or Parquet; if it is text, give its --encoding")
    return min(guesses)[-1]


@contextmanager
def _decoding(encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise ValueError(f"it is not {encoding} text throughout: give its --encoding ({error})") from None


@dataclass(kw_only=True)
class Delimited(Table):
    """UTF-8 text whose first line is the header, which was line `header_line` of the source."""

    path: Path
    separator: str
    header_line: int
    tidied: bool

    def select(self, query: str) -> Columns:
        width = len(self.layout.names)
        columns = ", ".join(f"c{at}: 'VARCHAR'" for at in range(width))
        self.relation = (
            f"FROM read_csv({file_literal(self.path)}, columns = {{{columns}, spare: 'VARCHAR'}}, "
            f"delim = {literal(self.separator)}, quote = '\"', escape = '\"', header = true, "
            "auto_detect = false, null_padding = true, compression = 'none', hive_partitioning = false)"
        )
        try:
            return super().select(query)
        except duckdb.Error as error:
            if self.tidied or isinstance(error, duckdb.OutOfMemoryException):
                raise
        # DuckDB's fast reader takes no mixed line ends, line breaks in cells or rows far too long.
        with _decoding("utf-8"), self.path.open(encoding="utf-8") as file:
            self.path = write_rows(self.engine, self._rows(file), width)
        self.separator, self.tidied = ",", True
        return self.select(query)

    def _rows(self, file: IO[str]) -> Iterator[list[str]]:
        """One row per line of the file: a row that took several lines is followed by empty ones."""
        reader = csv.reader(file, delimiter=self.separator, skipinitialspace=True, strict=True)
        done = 0
        try:
            for row in reader:
                yield row
                yield from [[]] * (reader.line_num - done - 1)
                done = reader.line_num
        except csv.Error as error:
            line = self.header_line + done
            raise ValueError(
                f"line {line} has a quotation mark that is not closed properly ({error})"
            ) from None

    def places(self, rows: Sequence[int]) -> list[int]:
        """The queries never meet empty lines, so those are counted back in."""
        lines = [row + 1 for row in rows]
        with self.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
            end = b"\n" if text.find(b"\n") >= 0 else b"\r"
            line, counted = 1, 0
            for empty in re.finditer(end + rb"(?=\r?" + end + b")", text):
                for start in range(counted, empty.end(), HEAD_BYTES):
                    line += text[start : min(start + HEAD_BYTES, empty.end())].count(end)
                counted = empty.end()
                if line > max(lines, default=0):
                    break
                lines = [place + (place >= line) for place in lines]
        return [place + self.header_line - 1 for place in lines]


def write_rows(engine: Engine, rows: Iterable[Sequence[str]], width: int) -> Path:
    """Write plain CSV, a line per row, with whatever lies past `width` cells in one more."""
    path = engine.scratch_file()
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        for row in rows:
            cells = [*row[:width], "".join(row[width:])] if any(row) else []
            writer.writerow([cell.replace("\n", " ").replace("\r", " ") for cell in cells])
    return path


def delimited_table(
    engine: Engine, name: str, layout: Layout, path: Path, separator: str, header_line: int, tidied: bool
) -> Delimited:
    types = ["VARCHAR"] * len(layout.names)
    return Delimited(
        engine,
        name,
        layout,
        "",
        types,
        path=path,
        separator=separator,
        header_line=header_line,
        tidied=tidied,
    )


def open_delimited(engine: Engine, name: str, text: TextFile, options: Options) -> Table:
    def cells(line: str, separator: str) -> list[str]:
        line = line.lstrip("\ufeff")[: csv.field_size_limit()]
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])

    try:
        index, layout = find_header((cells(line, mark) for line in text.head for mark in SEPARATORS), options)
    except HeaderError as error:
        raise HeaderError(f"{error} (read as {text.encoding})") from None
    skip, mark = divmod(index, len(SEPARATORS))
    table = delimited_table(
        engine, name, layout, text.as_utf8(engine, skip), SEPARATORS[mark], skip + 1, False
    )
    table.encoding, table.unit = text.encoding, "line"
    return table
