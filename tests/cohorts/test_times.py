from datetime import datetime, time, timedelta

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ictal import IctalError
from ictal.cohorts.tables import read_numbered, tidy
from ictal.cohorts.times import Clock, spans

NIGHT = Clock(pd.Timestamp("2024-03-01 22:30"), 7200)
DAYS = Clock(pd.Timestamp("2024-03-01 22:30"), 3 * 86_400)
UNDATED = Clock(None, 7200)


def placed(text, clock):
    header, *rows = (row.split(";") for row in text.split(" | "))
    table = tidy(pd.DataFrame(rows, columns=header), "t")
    return list(spans(table, "t", dict.fromkeys(table.index, clock)).values())


@pytest.mark.parametrize(
    ("text", "clock", "expected"),
    [
        ("onset;end | 23:10:00;23:12:00 | 23:59:30;00:01:00", NIGHT, [(2400, 2520), (5370, 5460)]),
        ("Start time;Stop time | 23.10.00;23.12.00", NIGHT, [(2400, 2520)]),
        ("onset;end | 11:10 PM;12:05 a.m.", NIGHT, [(2400, 5700)]),
        ("onset;duration | 23h10;1 min 30 s", NIGHT, [(2400, 2490)]),
        ("onset (clock);end | 23:10;23:12", NIGHT, [(2400, 2520)]),
        ("onset (elapsed);end | 23:10;23:12", NIGHT, [(1390, 1392)]),
        ("onset;end | 23:10;23:12", NIGHT._replace(start=pd.Timestamp("2024-03-01 23:00"), end_s=1200), [(600, 720)]),
        ("onset;end | 23:58;00:02", NIGHT, [(5280, 5520)]),
        ("onset;duration | 23:10;5 | 45:00;5", NIGHT, [(1390, 1395), (2700, 2705)]),
        ("onset;end | 01:10:00;01:11:30", NIGHT, [(4200, 4290)]),
        ("onset;duration | 00:10:00;0:30 | 01:10:00,5;2m", UNDATED, [(600, 630), (4200.5, 4320.5)]),
        ("onset;duration | 2:30;5 | 2:30.5;5", UNDATED._replace(end_s=600), [(150, 155), (150.5, 155.5)]),
        ("onset;end | 2024-03-02 00:10:00;2024-03-02T00:11:30", NIGHT, [(6000, 6090)]),
        ("onset;end | 02/03/2024 00:10;00:12", NIGHT, [(6000, 6120)]),
        ("onset;end | 3/2/24 12:10 AM;3/2/24 12:12 AM", NIGHT, [(6000, 6120)]),
        ("date;onset;duration | 03.03.2024;22:30:10;5", DAYS, [(172_810, 172_815)]),
        ("onset;duration | 30:00:00;5", DAYS, [(108_000, 108_005)]),
        ("Onset (min);duration_ms | 2.5;500", NIGHT, [(150, 150.5)]),
        ("onset;duration;end | 10;5; | 20;;30 | ;;", NIGHT, [(10, 15), (20, 30)]),
    ],
)
def test_times_are_placed_by_the_recordings_start_and_span(text, clock, expected):
    assert placed(text, clock) == expected


@pytest.mark.parametrize(
    ("text", "clock", "message"),
    [
        ("onset;end | 23:10;23:12", NIGHT, r"row 1: 23:10 could be .*a time of day.*onset \(clock\)"),
        ("start_time;stop_time | 00:10:00;00:11:30", NIGHT, "could be .*a time of day"),
        ("onset;duration | 23:10;5 | 23:40;5 | 21:15;5", NIGHT, "could be .*a time of day"),
        ("onset;end | 23:10;23:12", UNDATED, "could be .*a time of day"),
        ("onset;duration | 23:10:00;5", UNDATED, "no known start"),
        ("onset (clock);duration | 23:10:00;5", DAYS, "lasts over a day"),
        ("onset;duration | 23:10:00;5 | 15:00:00;5", NIGHT, "row 2: '15:00:00' lies outside.*22:30:00 and lasts 7200"),
        ("onset;end | 23:10:00;23:09:00", NIGHT, "end that does not follow"),
        ("onset;duration | 2024-03-02;5", NIGHT, "not a date and time"),
        ("onset;duration | 2024-03-02 00:10;5", UNDATED, "start is not known"),
        ("onset;duration | soon;5", NIGHT, "'soon'"),
        ("onset;duration | 1;-5", NIGHT, "row 1.*duration -5"),
        ("onset;duration;onset 2;duration 2 | 1;5;9;5", NIGHT, "both onset and onset 2"),
        ("onset;end | 45364.98611;45364.98681", DAYS, "a spreadsheet's numbers for dates"),
        ("a;b | 1;2", NIGHT, "needs the columns"),
    ],
)
def test_a_time_that_could_be_two_or_none_is_refused(text, clock, message):
    with pytest.raises(IctalError, match=message):
        placed(text, clock)


def test_a_workbooks_own_times_and_dates_are_placed(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["onset", "duration"])
    book.active.append([time(23, 10), timedelta(seconds=90)])
    book.active.append([datetime(2024, 3, 2, 0, 1), time(0, 0, 5)])
    book.save(tmp_path / "t.xlsx")
    found = spans(read_numbered(tmp_path / "t.xlsx"), "t", {2: NIGHT, 3: NIGHT})
    assert found == {2: (2400, 2490), 3: (5460, 5465)}


FORMATS = ["%H:%M:%S", "%H:%M", "%H.%M.%S", "%I:%M:%S %p", "%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p"]


@settings(max_examples=150)
@given(
    st.integers(0, 10**6),
    st.integers(2, 4000),
    st.lists(st.floats(0, 1), min_size=1, max_size=3),
    st.sampled_from([*FORMATS, "elapsed"]),
)
def test_a_time_is_read_right_or_refused(start_min, length_min, shares, form):
    start = pd.Timestamp("2020-01-01") + pd.Timedelta(minutes=start_min)
    truth = [(60 * int(share * length_min), 60 * int(share * length_min) + 120) for share in shares]

    def written(second):
        if form == "elapsed":
            return f"{second // 3600:02}:{second // 60 % 60:02}:00"
        return (start + pd.Timedelta(seconds=second)).strftime(form)

    text = " | ".join(["onset;end", *(f"{written(a)};{written(b)}" for a, b in truth)])
    try:
        assert placed(text, Clock(start, 60 * length_min)) == truth
    except IctalError:
        assert "%d" not in form  # a date always settles it here


@settings(max_examples=150)
@given(
    st.lists(st.text("0123456789:.,/- hmsapT+e", max_size=20), min_size=2, max_size=2),
    st.sampled_from([NIGHT, UNDATED]),
)
def test_any_cells_give_an_ordered_span_or_an_error(cells, clock):
    try:
        assert all(start <= end for start, end in placed(f"onset;end | {';'.join(cells)}", clock))
    except IctalError as error:
        assert "row 1" in str(error)
