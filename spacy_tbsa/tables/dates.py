"""Converting a column of dates, as people write them, to periods."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

import pandas as pd
from dateutil import parser

from ..errors import TbsaError

PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
DATE_ORDERS = ("dmy", "mdy", "ymd")

# Without the time of day a date stays in its writer's time zone, and few distinct values remain.
_TIME_OF_DAY = (
    r"(?i)(?:T|\bat )?\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?"
    r" ?(?:[ap]m)? ?(?-i:Z|UTC|GMT|[A-Z]{1,3}T\b)? ?(?:[+-]\d\d(?::?\d\d)?)?"
)
# "Reviewed in Canada on March 3, 2026", "Date of stay: March 2026"
_PREAMBLE = r"^(.* on |\D*: )(?=.*\d)"
_EAST_ASIAN_DATE = r"^\D*(\d{4})年 ?(\d\d?)月 ?(\d\d?)日.*"
_NUMBER_WORDS = [
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
]
# What databases store for "no date".
_NULL_DATES = (date.min, date(1900, 1, 1), date(1970, 1, 1))
# Three fields whose order the text itself does not state.
_UNORDERED_DATE = re.compile(
    r"\D*(\d\d?)[-/., ]+(\d\d?)[-/., ]+(\d\d|\d{4})\b.*"
    r"|\D*(\d\d?)[-/., ]*([A-Za-z]{3})[A-Za-z]*[-/., ]*(\d\d)"
    r"|(?!(?:19|20)\d\d[01])(\d\d)(\d\d)((?:19|20)\d\d)"
)
_RELATIVE_DATE = re.compile(
    rf"(?i)\b(?:(an?|{'|'.join(_NUMBER_WORDS)}|\d{{1,4}})"
    r" (second|minute|hour|day|week|month|year)s? ago"
    r"|last (week|month|year)$|(yesterday)$|(?:today|just now)$)"
)
_COMPACT_DATE = re.compile(r"(19|20)\d\d[01]\d[0-3]\d(\d\d){0,3}")  # 202603141030
_MAX_DATE_CHARACTERS = 60  # Parsing a column of prose would be slow.
_EXCEL_EPOCH = date(1899, 12, 30)
# A date that falls in different periods with these two lacks a field that the period needs.
_DEFAULT_DATES = (datetime(2000, 1, 1), datetime(2001, 12, 28))


def parse_periods(
    values: pd.Series,
    period: str = "month",
    order: str | None = None,
    export_date: date | str | None = None,
) -> pd.Series:
    """Return the period of each of `values`, or NaT where it is not a date.

    Args:
        values: Dates, as text, numbers or date objects.
        period: A key of `PERIODS`.
        order: One of `DATE_ORDERS`. If None, the only order that fits every value.
        export_date: The day that a value such as "3 weeks ago" counts back from.
    """
    if period not in PERIODS:
        raise TbsaError(f"The period must be one of {', '.join(PERIODS)}, not {period!r}.")
    if order not in (None, *DATE_ORDERS):
        raise TbsaError(f"The date order must be one of {', '.join(DATE_ORDERS)}, not {order!r}.")
    reference = None if export_date is None else _parse_export_date(export_date)
    texts = values.astype(object).astype("string").fillna("")
    texts = texts.str.replace(_TIME_OF_DAY, " ", regex=True).str.replace(_PREAMBLE, "", regex=True)
    texts = texts.str.replace(_EAST_ASIAN_DATE, r"\1-\2-\3", regex=True)
    codes, distinct_texts = pd.factorize(texts.str.strip(" ,"))
    order = order or _infer_order(distinct_texts, str(values.name))
    periods = pd.PeriodIndex(
        [_parse_period(text, period, order, reference) for text in distinct_texts],
        freq=PERIODS[period],
    )
    if len(periods) and periods.isna().all():
        raise TbsaError(
            f"Column {values.name!r} has no dates that give a {period}: it holds values like "
            f"{max(distinct_texts)[:40]!r}. Choose another column with --date, or another --period."
        )
    # Of German dates, only those in months such as April would be read, and distort the trend.
    has_month_name = distinct_texts.str.contains(r"[^\W\d]{3}.*\d{4}")
    unread = distinct_texts[has_month_name & periods.isna()]
    if 2 * len(unread) > max(len(distinct_texts), 2):
        raise TbsaError(
            f"Most dates in column {values.name!r} give no {period}, such as {unread[0][:40]!r}. "
            "Month names must be English; otherwise write dates like 2026-03-14."
        )
    return pd.Series(periods.take(codes), index=values.index)


def _parse_export_date(value: date | str) -> date:
    try:
        return datetime.fromisoformat(str(value)).date()
    except ValueError:
        raise TbsaError(f"The export date must be like 2026-03-14, not {value!r}.") from None


def _infer_order(texts: Iterable[str], column: str) -> str:
    """Return the one order of day, month and year that fits every date in the column."""
    readings = {text: days for text in texts if (days := _parse_in_each_order(text))}
    orders = [order for order in DATE_ORDERS if all(order in days for days in readings.values())]
    if not orders:
        examples = {tuple(days): text for text, days in readings.items() if len(days) < 3}
        mixed = ", ".join(f"{text!r} is {' or '.join(fits)}" for fits, text in examples.items())
        raise TbsaError(
            f"Column {column!r} mixes date orders: {mixed}. Choose one with --date-order "
            "(date_order in Python); dates that do not fit it are counted as undated."
        )
    for text, days in readings.items():
        if len(choices := {days[order]: order for order in reversed(orders)}) > 1:
            listed = " or ".join(f"{day:%d %B %Y} ({o})" for day, o in reversed(choices.items()))
            raise TbsaError(
                f"The dates in column {column!r} are ambiguous: {text!r} could be {listed}. "
                f"Say which, as in --date-order {orders[0]} (date_order in Python)."
            )
    return orders[0]


def _parse_in_each_order(text: str) -> dict[str, date]:
    if not (match := _UNORDERED_DATE.fullmatch(text)):
        return {}
    fields = [field for field in match.groups() if field]
    has_month_name = fields[1].isalpha()
    days = {}
    for order in DATE_ORDERS:
        # Those who write 03/14/26 also write 14-Mar-26.
        parts = dict(
            zip("dmy" if has_month_name and order == "mdy" else order, fields, strict=True)
        )
        pattern = f"%d {'%b' if has_month_name else '%m'} {'%y' if len(parts['y']) == 2 else '%Y'}"
        with suppress(ValueError):
            days[order] = datetime.strptime("{d} {m} {y}".format(**parts), pattern).date()
    return days


def _parse_period(text: str, period: str, order: str, reference: date | None) -> pd.Period | None:
    if len(text) > _MAX_DATE_CHARACTERS:
        return None
    relative = _RELATIVE_DATE.search(text)
    if relative and reference is None:
        raise TbsaError(
            f"The date {text!r} is relative. Pass the day on which the reviews were exported, "
            "as in --export-date 2026-03-14 (export_date in Python)."
        )
    try:
        days = (
            _subtract_offset(reference, relative, period)
            if relative and reference
            else _parse_possible_days(text, order)
        )
        periods = {pd.Period(day, PERIODS[period]) for day in days if day not in _NULL_DATES}
    except ValueError, OverflowError, KeyError:
        return None
    return periods.pop() if len(periods) == 1 else None


def _subtract_offset(reference: date, match: re.Match[str], period: str) -> list[date]:
    amount, unit, last_unit, yesterday = match.groups("")
    unit = (unit or last_unit or "day").lower()
    if amount.lower() in _NUMBER_WORDS:
        amount = str(_NUMBER_WORDS.index(amount.lower()) + 1)
    count = int(amount) if amount.isdigit() else int(bool(amount or last_unit or yesterday))
    # "2 years ago" does not say in which month.
    if unit in PERIODS and list(PERIODS).index(unit) > list(PERIODS).index(period):
        return []
    end_of_day = datetime.combine(reference, datetime.max.time())
    return [(end_of_day - pd.DateOffset(**{f"{unit}s": count})).date()]


def _parse_possible_days(text: str, order: str) -> list[date]:
    if _UNORDERED_DATE.fullmatch(text):
        return [_parse_in_each_order(text)[order]]
    if match := re.fullmatch(r"(\d+)(\.\d+)?", text):
        digits = match[1]
        if _COMPACT_DATE.fullmatch(digits):
            return [date.fromisoformat(digits[:8])]
        if len(digits) == 5:
            return [_EXCEL_EPOCH + timedelta(days=int(digits))]
        if len(digits) in (9, 10, 13, 16, 19):  # Unix time, from seconds to nanoseconds
            return [datetime.fromtimestamp(int(digits[:10]), UTC).date()]
        if len(digits) != 4:
            return []
    return [parser.parse(text, default=default, ignoretz=True).date() for default in _DEFAULT_DATES]
