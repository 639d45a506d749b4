import datetime

import pytest

from tests.logs.samples import HEADER, ROWS, assert_clean, table


def log_of(*times, header="time"):
    return f"{header},arm,reward\n" + "".join(f"{time},A,1\n" for time in times)


@pytest.mark.parametrize(
    "date",
    [
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%y/%m/%d", "%Y/%m/%d", "%Y%m%d", "%Y%m%d09"),
        *(
            "%d %B %Y",
            "%b %d, %Y",
            "%d-%b-%y",
            "%A, %B %d, %Y",
            "%d. Mai %Y",
            "%d de mayo de %Y",
            "%Y年%m月%d日",
        ),
        *("%m/%d/%Y 1:05 PM", "%d.%m.%Y 23:59:59,5", "%Y-%m-%d 3:00 am", "%a, %d %b %Y 09:00:00 +0200"),
        *(
            "%Y-%m-%dT12:00:00.123456789Z",
            "%Y-%m-%d 12:00:00 UTC",
            "%Y-%m-%d 02:00:00 CEST",
            "%Y-%m-%dT12:00",
        ),
        *(
            " %Y-%m-%d ",
            "%Y-%m-%dT00:00:00+02:00",
            "%Y%m%dT120000Z",
            "%a %b %d %Y 12:00:00 GMT+0200 (Central European Summer Time)",
        ),
    ],
)
def test_ways_to_write_a_date(date, read):
    assert_clean(read(table("\t", date)))


@pytest.mark.parametrize(("day", "origin"), [(1, 25_569), (86_400, 0), (86_400_000, 0), (86_400 * 10**9, 0)])
def test_spreadsheet_serials_and_unix_times(day, origin, read):
    rows = [((date - datetime.date(1970, 1, 1)).days * day + origin, *rest) for date, *rest in ROWS]
    assert_clean(read(table(date="", rows=rows)))


@pytest.mark.parametrize(
    ("header", "date", "options"),
    [
        ("Year,Month,Day", "%Y,%m,%d", {}),
        ("day,month,year", "%d,%B,%y", {"time": "day, month, year"}),
        ("day,month", "%d,%m", {"year": 2024}),
        ("date,time", "%d/%m/%Y,09:30", {}),
        ("date,time", "%Y-%m-%d,%Y-%m-%d 09:30:00", {}),
        ("date,hour", "%Y-%m-%d,7", {"time": "date,hour"}),
    ],
)
def test_a_time_over_several_columns(header, date, options, read):
    assert_clean(read(table(date=date, header=(header, *HEADER[1:])), **options))


def test_ordinals_and_odd_abbreviations(read):
    log = read(log_of("31st Aug 2024", "1st Sept 2024", "2nd September 2024", "3rd sep. 2024"))
    assert log.labels == ["2024-08-31", "2024-09-01", "2024-09-02", "2024-09-03"]


def test_an_order_that_the_file_leaves_open_is_a_question(read):
    content = log_of("01/02/2024", "02/02/2024", "03/02/2024")
    with pytest.raises(ValueError, match=r"'01/02/2024' is ambiguous.*--date-order dmy"):
        read(content)
    assert read(content, date_order="dmy").labels == ["2024-02-01", "2024-02-02", "2024-02-03"]
    assert read(content, date_order="mdy").labels == ["2024-01-01", "2024-02-01", "2024-03-01"]


def test_the_last_row_can_settle_the_order(read):
    assert read(log_of(*["02/01/2024"] * 3000, "02/13/2024")).labels[0] == "2024-02-01"


def test_both_orders_in_one_file_are_refused(read):
    with pytest.raises(ValueError, match="day first"):
        read(log_of("13/02/2024", "14/02/2024", "02/15/2024", "01/02/2024"))


def test_another_spelling_late_in_an_iso_file(read):
    log = read(log_of(*["2024-05-01"] * 3000, "14 May 2024", "15/05/2024"))
    assert (log.labels[-1], log.set_aside) == ("2024-05-15", ())


def test_offsets_are_honoured_and_a_zone_moves_the_days(read):
    content = log_of("2024-05-01 23:30:00", "2024-05-02T00:30:00+02:00", "2024-05-01T18:00:00-05:00")
    assert read(content, period="day").labels == ["2024-05-01"]
    assert read(content, period="day", timezone="Europe/Berlin").trials.ravel().tolist() == [1, 2]
    assert read(content, period="hour", timezone="europe/berlin").labels[0] == "2024-05-01T23:00:00+02:00"


def test_dates_without_a_year_run_over_new_year(read):
    content = log_of("Dec 31", "Jan 1", "Dec 30")
    assert read(content).labels == ["--12-30", "--12-31", "--01-01"]
    assert read(content, year=2023).labels == ["2023-12-30", "2023-12-31", "2024-01-01"]


def test_a_leap_day_without_a_year(read):
    assert read(log_of("Feb 28", "Mar 1")).labels == ["--02-28", "--03-01"]
    assert read(log_of("Feb 28", "Feb 29", "Mar 1")).labels == ["--02-28", "--02-29", "--03-01"]
    with pytest.raises(ValueError, match="29 February"):
        read(log_of("Feb 29"), year=2023)


@pytest.mark.parametrize(
    ("step", "count", "period", "periods"),
    [
        (0.5, 100, "second", 50),
        (7, 600, "minute", 70),
        (900, 20, "15 minutes", 20),
        (600, 288, "hour", 48),
        (3600, 240, "day", 10),
        (86_400, 2, "day", 2),
        (86_400, 1, "day", 1),
        (7 * 86_400, 9, "week", 9),
    ],
)
def test_the_period_suits_the_log(step, count, period, periods, read):
    start = datetime.datetime(2024, 5, 1)
    log = read(log_of(*(start + datetime.timedelta(seconds=step * n) for n in reversed(range(count)))))
    assert (log.period, len(log.labels), log.trials.sum()) == (period, periods, count)


@pytest.mark.parametrize(
    ("period", "labels"),
    [
        ("week", ["2024-04-29"]),
        ("monthly", ["2024-04-01", "2024-05-01"]),
        ("6h", ["2024-04-30T18:00:00Z", "2024-05-01T00:00:00Z", "2024-05-01T06:00:00Z"]),
    ],
)
def test_the_period_can_be_given(period, labels, read):
    assert read(log_of("2024-04-30 23:00:00", "2024-05-01 07:00:00"), period=period).labels == labels


def test_plain_numbers_as_times(read):
    assert read(log_of(1, 2, 4, header="day")).labels == ["1", "2", "3", "4"]
    assert read(log_of("Week 9", "week 10", header="week")).labels == ["9", "10"]
    assert read(log_of(*range(5000), header="round")).period == "10 steps"
    assert read(log_of(*range(100_000), header="round"), period=50_000).labels == ["0", "50000"]


def test_a_count_of_rounds_is_no_spreadsheet_date(read):
    assert read(log_of(*range(45_000, 46_000), header="round")).kind == "numbered"
    assert read(log_of(*range(100, 100_000, 100), header="visit"), time="visit").kind == "numbered"


@pytest.mark.parametrize("zone", ["", " +0530"])
def test_minutes_are_kept_where_they_matter(zone, read):
    content = log_of(*(f"14/05/2024 {hour}:{minute}{zone}" for hour in (9, 10) for minute in ("05", 45)))
    first = "2024-05-14T03:30:00Z" if zone else "2024-05-14T09:00:00Z"
    assert read(content, period="15min").labels[0] == first
    assert read(content).trials[[0, -1], 0].tolist() == [1, 1]


def test_weeks_as_ranges(read):
    log = read(log_of('"May 6 - 12, 2024"', '"May 13 - 19, 2024"', '"May 20 - 26, 2024"'), year=2024)
    assert log.labels == ["2024-05-06", "2024-05-13", "2024-05-20"]
