from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.errors import InvalidInputError
from sentinel.imports.options import ImportOptions
from sentinel.text.dates import parse_date
from tests.support.imports import mapping_of, memories_in, read_path, write


def log_of(tmp_path, *written):
    rows = "".join(f'Outage {at},"{day}"\n' for at, day in enumerate(written))
    return write(tmp_path / "log.csv", f"Title,Date\n{rows}")


@pytest.mark.parametrize(
    "written",
    [
        *("2026-03-14T21:30:00Z", "2026-03-15T03:00:00.000+0530", "2026/3/14 21:30"),
        *("14/Mar/26 9:30 PM", "March 14th, 2026 at 9:30pm", "3/14/26 9:30 PM", "14.03.2026 21:30"),
        *("Sat, 14 Mar 2026 23:30:00 GMT+2", "2026-03-14 14:30 PDT", "2026-03-14 21:30:00 UTC"),
        *("14 mars 2026 21:30", "14. März 2026 21:30", "14 de marzo de 2026 21:30"),
        *("1773523800", "1773523800000", "46095.8958333333"),
    ],
)
def test_a_time_is_read_however_it_is_written(tmp_path, written):
    [memory] = memories_in(log_of(tmp_path, written))

    assert memory.occurred_at == datetime(2026, 3, 14, 21, 30, tzinfo=UTC)


@pytest.mark.parametrize("written", ["01/02/2026", "1.2.26", "24-03-14"])
def test_an_ambiguous_order_is_asked_for_before_any_record(tmp_path, written):
    with pytest.raises(InvalidInputError, match=rf"line 2: '{written}' is ambiguous.*day-first"):
        next(read_path(log_of(tmp_path, written), ImportOptions()))


def test_the_order_can_be_given(tmp_path):
    [memory] = memories_in(log_of(tmp_path, "01/02/2026"), date_order="day-first")

    assert memory.occurred_at.date() == date(2026, 2, 1)


def test_one_late_row_settles_the_order(tmp_path):
    memories = memories_in(log_of(tmp_path, *["01/02/2026"] * 600, "02/13/2026"))

    assert memories[0].occurred_at.date() == date(2026, 1, 2)


def test_another_column_settles_the_order(tmp_path):
    path = write(tmp_path / "log.csv", "Title,Opened,Closed\nOutage,01/02/2026,13/02/2026\n")

    assert memories_in(path)[0].occurred_at.date() == date(2026, 2, 1)


def test_mixed_orders_are_refused(tmp_path):
    with pytest.raises(InvalidInputError, match=r"line 3: The date '02/13/2026'.*line 2"):
        memories_in(log_of(tmp_path, "13/02/2026", "02/13/2026"))


@pytest.mark.parametrize("written", ["TBD", "14 March", "31/02/2026", "0001-01-01T00:00:00Z"])
def test_what_is_no_date_stays_in_the_text_and_is_counted(tmp_path, written):
    path = log_of(tmp_path, "2026-03-14", written)

    memory = memories_in(path)[1]

    assert (memory.occurred_at, written in memory.text) == (None, True)
    assert "undated: 1" in mapping_of(path).notes[0]


def test_a_date_column_that_cannot_be_read_is_refused(tmp_path):
    with pytest.raises(InvalidInputError, match="'14 elokuuta 2026' can't be read as a date"):
        memories_in(log_of(tmp_path, "14 elokuuta 2026"))


@settings(derandomize=True)
@given(st.dates(date(1970, 1, 1), date(2068, 1, 1)))
def test_any_day_reads_back_in_its_order(day):
    for form, order in [("%d/%m/%y", "day-first"), ("%m-%d-%Y", "month-first"), ("%d/%b/%Y", None)]:
        assert parse_date(day.strftime(form), order).date() == day


@pytest.mark.parametrize(
    "written",
    ["2026-03-14 (approx)", "14/03/2026 - 16/03/2026", "March 2026", "2026-03-14 9:00 IST"],
)
def test_a_cell_that_says_more_or_less_than_a_date_is_kept_as_written(tmp_path, written):
    [memory] = memories_in(log_of(tmp_path, written))

    assert (memory.occurred_at.month, f"(written {written})" in memory.text) == (3, True)
