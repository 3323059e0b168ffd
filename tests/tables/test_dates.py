"""Converting dates to periods."""

import datetime

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_tbsa.errors import TbsaError
from spacy_tbsa.tables.dates import parse_periods


def format_periods(*dates, period="day", **options):
    return [*map(str, parse_periods(pd.Series(dates, dtype=object), period, **options))]


def test_date_formats():
    values = [
        "2026-03-14",
        "2026/3/14",
        "2026-03-14T23:30:00-08:00",
        "2026-03-14 00:10:00.123Z",
        "2026-03-14 10:00 EST",
        "14.03.2026",
        "Sat, 14/03/2026 9:05 PM",
        "14-Mar-2026",
        "Mar 14, 26",
        "14032026",
        "2026031410",
        "202603141030",
        "20260314103059",
        "March 14th, 2026 at 9:05 pm",
        "Sat Mar 14 18:05:21 +0000 2026",
        "Reviewed in Canada on March 14, 2026",
        20260314,
        46095,
        46095.5,
        1773489600,
        "1773489600000",
        datetime.date(2026, 3, 14),
        pd.Timestamp("2026-03-14 23:30", tz="America/Los_Angeles"),
    ]
    assert format_periods(*values) == ["2026-03-14"] * len(values)


def test_what_is_not_a_date_is_never_guessed():
    others = ["", None, "n/a", "March 14", "5", "5. Dezember 2026", "31/02/2026"]
    assert format_periods("2026-03-14", *others, period="month") == ["2026-03"] + ["NaT"] * len(
        others
    )


def test_a_partial_date_counts_only_where_it_settles_the_period():
    dates = ["2026-03-14", "March 2026", "2026"]
    assert format_periods(*dates) == ["2026-03-14", "NaT", "NaT"]
    assert format_periods(*dates, period="quarter") == ["2026Q1", "2026Q1", "NaT"]
    assert format_periods(*dates, period="year") == ["2026"] * 3


def test_one_clear_date_settles_the_order_of_the_column():
    assert format_periods("03/04/2026", "25/04/2026")[0] == "2026-04-03"
    assert format_periods("03/04/26", "04/25/26")[0] == "2026-03-04"


def test_an_ambiguous_column_names_the_readings_and_the_option():
    with pytest.raises(TbsaError, match=r"03 April 2026 .* 04 March 2026 .*--date-order"):
        format_periods("01/01/2026", "03/04/2026")
    assert format_periods("03/04/2026", order="mdy") == ["2026-03-04"]


def test_mixed_orders_are_refused_until_one_is_chosen():
    with pytest.raises(TbsaError, match=r"mixes .*'25/04/2026' is dmy.*--date-order"):
        format_periods("25/04/2026", "04/25/2026")
    assert format_periods("25/04/2026", "04/25/2026", order="dmy") == ["2026-04-25", "NaT"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "no dates.*'Aria'"), ({"period": "age"}, "'age'"), ({"order": "uk"}, "'uk'")],
)
def test_bad_date_settings(options, message):
    with pytest.raises(TbsaError, match=message):
        format_periods("Aria", **options)


@settings(max_examples=100)
@given(
    st.lists(
        st.dates(datetime.date(1990, 1, 1), datetime.date(2040, 1, 1)), min_size=1, max_size=4
    ),
    st.sampled_from(
        [
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%y",
            "%m-%d-%y",
            "%y/%m/%d",
            "%b %d, %Y",
            "%d-%b-%y",
            "%y-%b-%d",
        ]
    ),
)
def test_dates_are_read_correctly_or_refused(dates, pattern):
    try:
        assert format_periods(*(f"{date:{pattern}}" for date in dates)) == list(map(str, dates))
    except TbsaError as error:
        assert "ambiguous" in str(error)


def test_a_month_name_between_two_short_numbers_is_ambiguous():
    with pytest.raises(TbsaError, match=r"26 March 2014 .* 14 March 2026 .*--date-order"):
        format_periods("26-Mar-14")
    assert format_periods("26-Mar-14", order="ymd") == ["2026-03-14"]
    assert format_periods("26-Mar-14", "03/25/2014") == ["2014-03-26", "2014-03-25"]


def test_relative_dates_count_from_the_export_date():
    dates = ["2 hours ago", "Yesterday", "3 weeks ago", "Edited a month ago", "2 years ago"]
    with pytest.raises(TbsaError, match=r"'2 hours ago' is relative.*--export-date"):
        format_periods(*dates)
    months = format_periods(*dates, period="month", export_date="2026-03-01")
    assert months == ["2026-03", "2026-02", "2026-02", "2026-02", "NaT"]
    years = format_periods(*dates, period="year", export_date=datetime.date(2026, 3, 1))
    assert years[-1] == "2024"


def test_a_date_past_2262_is_kept():
    assert format_periods(datetime.datetime(9999, 12, 31), period="year") == ["9999"]


@pytest.mark.parametrize(
    "text", ["2026年3月14日", "Date of stay: March 2026", "Three weeks ago", "ten days ago"]
)
def test_other_spellings_of_a_date_in_march(text):
    periods = parse_periods(pd.Series([text]), export_date="2026-04-05")
    assert str(periods[0]) == "2026-03"


def test_placeholders_for_no_date_are_undated():
    values = pd.Series(["0001-01-01", "1970-01-01T00:00:00Z", "1900-01-01", "2026-03-14"])
    assert parse_periods(values).isna().tolist() == [True, True, True, False]


def test_foreign_month_names_are_not_read_in_part():
    with pytest.raises(TbsaError, match=r"März.*must be English"):
        parse_periods(pd.Series(["14. März 2026", "3. April 2026", "2. Mai 2026"]))
