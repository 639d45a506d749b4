"""One small log, and ways to write it."""

import datetime

HEADER = ("date", "arm", "impressions", "clicks")
ROWS = [
    (datetime.date(2024, 5, 8) + datetime.timedelta(day), arm, 20_000 + 7 * day, clicks + day)
    for day in range(8)
    for arm, clicks in (("Café", 1600), ("Größe L", 400))
]


def table(separator=",", date="%Y-%m-%d", number=str, header=HEADER, rows=ROWS):
    body = ((format(day, date), arm, number(trials), number(clicks)) for day, arm, trials, clicks in rows)
    return "".join(separator.join(cells) + "\n" for cells in [header, *body])


def assert_clean(log):
    """The log holds just what ROWS do."""
    assert log.arms == ("Café", "Größe L")
    assert log.labels == [str(row[0]) for row in ROWS[::2]]
    assert log.trials.ravel().tolist() == [row[2] for row in ROWS]
    assert log.rewards.ravel().tolist() == [row[3] for row in ROWS]
