"""Files as people save them give the clean file's totals, or a message that names the cause."""

import datetime
import gzip
import io
import json
import os
import re
from operator import methodcaller

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adswitch.logs import read_log, text
from adswitch.logs.engine import open_engine
from tests.logs.samples import HEADER, ROWS, assert_clean, table

CLEAN = table()
LINES = CLEAN.splitlines(keepends=True)


def grouped(mark):
    return lambda number: f"{number:,}".replace(",", mark)


FORMS = {
    "clean": CLEAN,
    "tabs": table("\t"),
    "semicolons": table(";"),
    "bars": table("|"),
    "spaces": table(" ").replace("Größe L", '"Größe L"'),
    "runs of spaces": "May\n " + table("   ").replace("Größe L", '"Größe L"'),
    "spaces after commas": table(", "),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 5),
    "no last line end": CLEAN.strip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "title rows": 'Report for "May, 5" banners\n\nAccount:,42\n' + CLEAN,
    "details of the export": "Metric,Sales\nPeriod,May\nAd,All\n" + CLEAN,
    "separator line": "sep=;\n" + table(";"),
    "total row": CLEAN + 'Total,,"320,392",16056\n',
    "daily subtotal": CLEAN + "2024-05-08,Total,40000,2000\n",
    "footer": CLEAN + "\nExported on 06/01/2024\n",
    "blank rows": "".join([*LINES[:3], "\n", ",,,\n", "  \n", *LINES[3:], "\n\n"]),
    "repeated header": "".join([*LINES[:5], LINES[0], *LINES[5:]]),
    "rows out of order": table(rows=ROWS[::-1]),
    "header case and spaces": table(header=(" DATE ", "Variant Name", "Impr.", "Clicks (all)")),
    "trailing separators": LINES[0] + "".join(LINES[1:]).replace("\n", ",,,\n"),
    "line break in another cell": "".join(line.strip() + ',"a\nb"\n' for line in LINES),
    "other headers": table(header=("Ad_Date", "Ad name", "# of Impressions", "# of Website Clicks")),
    "a time by its cells": table(header=("reporting_start", *HEADER[1:])),
    "another case": CLEAN.replace("Café", "CAFÉ", 2),
    "padded arm": CLEAN.replace("Größe L", " Größe\u00a0L ", 3).replace("Café", "Cafe\u0301", 2),
    "thousands commas": table(number=lambda n: f'"{n:,}"'),
    "thousands points": table(";", number=grouped(".")),
    "thousands spaces": table(";", number=grouped("\u202f")),
    "thousands apostrophes": table(";", number=grouped("'")),
    "decimal commas": table(";", number=lambda n: f"{n},00"),
    "both marks": table(";", number=lambda n: grouped(".")(n) + ",0"),
    "decimal points": table(number=lambda n: f"{n}.0"),
    "exponents": table(number=lambda n: f"{n:.5E}"),
    "cp1252": CLEAN.encode("cp1252"),
    "UTF-16": table("\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_a_text_file(form, read):
    assert_clean(read(FORMS[form]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "cp1252"])
def test_a_file_longer_than_the_part_whose_encoding_is_guessed(encoding, read, monkeypatch):
    monkeypatch.setattr(text, "HEAD_BYTES", 201)
    log = read(CLEAN.encode(encoding))
    assert_clean(log)
    assert log.encoding == encoding


@pytest.mark.parametrize(
    "name",
    [
        "Deë Märô-Buçrâdî",
        "Duva 👨‍🎨 ✅",
        "赤いボタン",
        "Guë Bîvô-Daçméné",
        "Тане Нопити",
        "böbö",
        "äööö",
        "ббд",
    ],
)
def test_utf8_is_never_taken_for_another_encoding(name, read):
    assert name in read(CLEAN.replace("Café", name)).arms


def test_the_encoding_can_be_given(read):
    assert "Żółty" in read(CLEAN.replace("Café", "Żółty").encode("cp1250"), encoding="cp1250").arms


def test_a_late_byte_of_another_encoding_names_the_option(read, monkeypatch):
    monkeypatch.setattr(text, "HEAD_BYTES", 30)
    with pytest.raises(ValueError, match="--encoding"):
        read(CLEAN.replace("Café", "A").replace("Größe L", "B").encode() + b"2024-05-16,Caf\xe9,5,1\n")


@pytest.fixture
def frame():
    return pd.DataFrame(ROWS, columns=HEADER).astype({"date": "datetime64[ns]"})


WRITERS = {
    "log.parquet": lambda frame, path: frame.to_parquet(path),
    "log.xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    "merged.xlsx": lambda frame, path: frame.set_index(["date", "arm"]).to_excel(path),
    "log.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, date_format="iso"),
    "log.json": lambda frame, path: frame.to_json(path, orient="records", date_format="iso", indent=2),
    "log [1] it's *.txt": lambda frame, path: frame.to_csv(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_formats(name, frame, tmp_path):
    WRITERS[name](frame, tmp_path / name)
    assert_clean(read_log(tmp_path / name))


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame,
        lambda frame: frame.set_index("date"),
        lambda frame: frame.set_index("date").rename_axis(None),
        lambda frame: frame.astype(str),
        lambda frame: frame.astype({"arm": "category", "clicks": "Float64"}),
        lambda frame: frame.assign(date=frame.date.dt.tz_localize("UTC").dt.tz_convert("America/Denver")),
        lambda frame: [frame[:5], frame[5:]],
        lambda frame: frame.assign(date=frame.date.dt.to_period("D"), size=pd.cut(frame.clicks, 2)),
        lambda frame: frame.assign(size=pd.interval_range(0, len(frame))),
        pa.Table.from_pandas,
    ],
)
def test_data_frames(change, frame):
    assert_clean(read_log(change(frame)))


def test_several_files_of_different_forms(save, frame, tmp_path):
    ambiguous = save(table(";", "%d/%m/%Y", rows=ROWS[:4]), "a", "cp1252")
    frame[10:12].to_parquet(tmp_path / "c")
    assert_clean(
        read_log([ambiguous, save(table(date="%d/%m/%Y", rows=ROWS[4:10] + ROWS[12:])), tmp_path / "c"])
    )


def test_exports_that_overlap_count_once(save):
    partial = [(*row[:2], 500, 9) for row in ROWS[10:12]]  # The first export ends in the middle of a day.
    log = read_log([save(table(rows=ROWS[:10] + partial), "a"), save(table(rows=ROWS[4:]), "b")])
    assert_clean(log)
    assert "overlap: 8 rows" in log.notes[-1]


def test_files_for_different_devices_are_added_up(save):
    other = [(*row[:3], row[3] + 1) for row in ROWS]
    assert read_log([save(CLEAN, "a"), save(table(rows=other), "b")]).trials[0].tolist() == [40_000] * 2


def test_a_folder_is_no_column(frame, tmp_path):
    (folder := tmp_path / "date=2024-06-01").mkdir()
    for name in ("log.parquet", "log.jsonl", "log [1] it's *.txt"):
        WRITERS[name](frame, folder / name)
        assert_clean(read_log(folder / name))


def test_json_with_many_keys_rare_keys_and_a_byte_order_mark(save):
    records = [dict(zip(HEADER, (str(row[0]), *row[1:]), strict=True)) for row in ROWS]
    for extra in (
        lambda at: dict.fromkeys(map(str, range(250)), 1),
        lambda at: {f"{at} {n}": 1 for n in range(30)},
    ):
        lines = "".join(json.dumps(record | extra(at)) + "\n" for at, record in enumerate(records))
        assert_clean(read_log(save("\ufeff" + lines)))


@pytest.mark.parametrize(
    "document",
    [
        *(methodcaller("to_json", orient=orient) for orient in ("columns", "index", "split", "table")),
        lambda frame: json.dumps(frame.to_dict("list")),
        lambda frame: json.dumps({"errors": [], "data": frame.to_dict("records"), "paging": {"next": 2}}),
        lambda frame: frame.set_index("date").to_json(orient="split"),
        lambda frame: json.dumps({"success": True, "results": frame.to_dict("records")}),
        lambda frame: json.dumps([{"": 1} | record for record in frame.to_dict("records")]),
    ],
)
def test_json_that_holds_all_rows_in_one_value(document, frame, read):
    assert_clean(read(document(frame.astype({"date": str}))))


def test_a_lone_record_is_a_row_even_if_it_holds_a_list(read):
    assert read('{"arm": "A", "reward": 1, "items": [{"arm": "B", "reward": 0}]}').arms == ("A",)


def test_a_machine_with_many_cores_stays_within_the_memory_limit(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    with open_engine({}, None) as engine:
        assert engine.run("SELECT current_setting('threads') AS n")["n"][0] <= 8


def test_an_error_cell_is_no_zero(tmp_path):
    book = openpyxl.Workbook()
    for row in [HEADER, *((day, arm, 50, 2) for day, arm, *_ in ROWS), (ROWS[0][0], "Café", 50, "#N/A")]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    log = read_log(tmp_path / "book.xlsx")
    assert (log.trials.sum(), [group.lines for group in log.set_aside]) == (800, [(18,)])


def test_serial_dates_of_a_workbook_that_counts_from_1904(tmp_path):
    book = openpyxl.Workbook()
    book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    for row in [HEADER, *(((day - datetime.date(1904, 1, 1)).days, *rest) for day, *rest in ROWS)]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert_clean(read_log(tmp_path / "book.xlsx"))


@pytest.mark.parametrize("source", [None, 5, io.StringIO(CLEAN)])
def test_what_is_no_source_is_named(source):
    with pytest.raises(ValueError, match="must be a path or a DataFrame"):
        read_log(source)


def test_a_file_given_twice_is_refused(save):
    with pytest.raises(ValueError, match="given twice"):
        read_log([save(CLEAN)] * 2)


def test_the_sheet_with_the_log_is_found_and_two_are_a_question(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["Notes"])
    sheet = book.create_sheet("May")
    for row in [HEADER, *ROWS]:
        sheet.append(row)
    book.save(path)
    assert_clean(read_log(path))
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(ValueError, match="--sheet"):
        read_log(path)
    assert_clean(read_log(path, sheet="May"))


def test_a_workbooks_numbers_are_never_ambiguous(frame, tmp_path):
    frame.assign(clicks=1.125).to_excel(tmp_path / "book.xlsx")
    assert read_log(tmp_path / "book.xlsx").rewards.sum() == 18


def test_a_number_that_can_be_read_two_ways_is_a_question(read):
    content = "date;arm;trials;reward\n2024-05-01;A;20000;1.234\n2024-05-01;B;20000;2.500\n"
    with pytest.raises(ValueError, match=r"'1\.234' is ambiguous.*--decimal"):
        read(content)
    assert read(content, decimal=",").rewards.tolist() == [[1234, 2500]]
    assert read(content, decimal=".").rewards.tolist() == [[1.234, 2.5]]
    assert read(content + "2024-05-01;B;10;0,5\n" * 2).rewards.tolist() == [[1234, 2501]]


def test_thousands_that_begin_after_many_plain_rows(read):
    log = read("date;arm;trials;reward\n" + "2024-05-01;A;900;9\n" * 1500 + "2024-05-02;A;2.000;20\n" * 2)
    assert log.trials.ravel().tolist() == [1_350_000, 4000]


def test_rewards_as_words(read):
    log = read(
        "time,arm,clicked\n" + "".join(f"2024-05-01,A,{word}\n" for word in ["TRUE", "no", " yes", "false"])
    )
    assert (log.trials.sum(), log.rewards.sum()) == (4, 2)


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        (LINES[0], {}, "no rows"),
        ("".join(LINES[1:]), {}, "no header"),
        (CLEAN, {"reward": "sales"}, "no column is named 'sales'.*'impressions', 'clicks'"),
        (table(header=("date", "what", "impressions", "clicks")), {}, "--arm"),
        (CLEAN, {"timezone": "PST", "period": "hour"}, "unknown --timezone"),
        (CLEAN + '2024-05-16,"Café,5,1\n', {}, "quotation mark"),
        (table(header=("date", "arm", "seen", "clicks")), {}, "look like totals.*--trials 'seen'"),
        (table(header=("date", "arm", "clicks", "clicks")), {}, "two columns are named 'clicks'"),
        (CLEAN, {"reward": "clicks", "trials": "clicks"}, "two options"),
        (CLEAN.replace("Café,20007", '"Café,20007'), {}, "line 4 has a quotation mark"),
        (table(number=lambda n: "0"), {}, "no traffic"),
        (CLEAN, {"arms": "Café,Tea"}, "no arm 'Tea'"),
        (CLEAN, {"encoding": "klingon"}, "unknown --encoding"),
        (CLEAN, {"timezone": "Mars"}, "unknown --timezone"),
        (CLEAN, {"period": "fortnight"}, "--period must be"),
        (CLEAN + "2124-05-08,Café,5,1\n", {"period": "second"}, "to 2124.*longer --period"),
        ("time,arm,reward\n" + "".join(f"1,{n},0\n" for n in range(2001)), {}, "2,000 arms"),
        ("time,arm,reward\n" + "".join(f"1,{n},0\n" for n in range(5000)), {}, "it has more than 2,000 arms"),
        (b"PK\x03\x04 cut short", {}, "workbook"),
        (b"PAR1 cut short", {}, "log.csv"),
        (gzip.compress(CLEAN.encode())[:-30], {}, "log.csv.*ended"),
        ('{"time": 1, "arm": "A", "reward": 1}\n{"time": 2, "ar', {}, "Malformed JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) and 0 < len(value) < 40 else "",
)
def test_what_cannot_be_read_is_named(content, options, cause, read):
    with pytest.raises(ValueError, match=cause):
        read(content, **options)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, len(CLEAN.encode())), st.binary(max_size=3)), max_size=4))
def test_a_damaged_file_is_read_soundly_or_refused(tmp_path_factory, damage):
    content = bytearray(CLEAN.encode())
    for at, replacement in damage:
        content[at : at + 2] = replacement
    path = tmp_path_factory.mktemp("damaged") / "log.csv"
    path.write_bytes(content)
    try:
        log = read_log(path)
    except ValueError as error:
        assert "log.csv" in str(error)
    else:
        assert ((log.rewards >= 0) & (log.rewards <= log.trials)).all()
        assert log.provenance.rows + sum(group.rows for group in log.set_aside) >= len(ROWS) - len(damage)
