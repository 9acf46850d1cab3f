"""Dates in their usual spellings, read as days since 1970, and the periods that they fall in."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.cells import spellings
from bayes_batch.cells.parsed import ParsedCells
from bayes_batch.problems import rules
from bayes_batch.spec import vocabulary
from bayes_batch.tables import cells, coded, text
from bayes_batch.tables.arrays import Floats, Mask, to_floats

_TIME = r"(?i)[t ,]+\d\d?[:h]\d\d.*$"
_CLOCK = r"(?i)(?:^|[t ,])(?P<hours>\d\d?)[:h](?P<minutes>\d\d)(?::(?P<seconds>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
_ANY_ORDER = r"^(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.](?P<year>\d{4}|\d\d)$"
_WEEKDAY, _NAME, _DAY = r"^(?:\pL+\.?,? )?", r"(?P<month>\pL{3,})\.?", r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_SPELLINGS = (
    r"^(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)$",
    r"^(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)$",
    rf"{_WEEKDAY}(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{{4}}|\d\d)$",
    rf"{_WEEKDAY}{_DAY}(?: de | of |[-/ ])?{_NAME}(?: de |, |[-/ ])?(?P<year>\d{{4}}|\d\d)$",
    rf"{_WEEKDAY}{_NAME}[- ]{_DAY}(?:, ?|[- ])(?P<year>\d{{4}})$",
    r"^(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)(?P<day>)$",
    r"^(?P<day>)(?P<month>\pL{3,}|\d\d?)\.?[-/ ](?P<year>(?:19|20)\d\d)$",
)
_PERIOD = re.compile(r"((?:19|20)\d\d)(?:-?w(\d\d?)|-?q([1-4]))|(\d{4}-\d\d-\d\d)/(\d{4}-\d\d-\d\d)")
_EARLIEST = -25_567  # the first of January 1900, after which logs begin
_AMONG_WORDS = re.compile(
    r"(?<!\d)((?:19|20)\d\d(?:[01]\d[0-3]\d|([-/._])\d\d?\2\d\d?)|\d\d?([-/._])\d\d?\3(?:19|20)\d\d"
    r"|\d\d?\.? (?:de )?[^\W\d]{3,}\.? (?:de )?\d{4}|[^\W\d]{3,}\.? \d\d?, \d{4})(?!\d)"
)
_MONTH_AMONG_WORDS = re.compile(r"(?<!\d)((?:19|20)\d\d[-/_](?:0[1-9]|1[0-2]))(?!\d)")
_SERIALS = (20_000, 80_000)  # the years 1954 to 2119, as a spreadsheet numbers their days


def among_words(texts: Sequence[str]) -> str | None:
    """Return the first date in some names or titles, or failing that the first month.

    >>> among_words(["Scrap 2026-07.xlsx", "Report of 1 July 2026"]), among_words(["log_01_07_2026.csv"])
    ('1 July 2026', '01-07-2026')
    """
    found = (pattern.search(each) for pattern in (_AMONG_WORDS, _MONTH_AMONG_WORDS) for each in texts)
    return next((each[0].replace("_", "-") for each in found if each), None)


def without_times(column: pa.Array) -> pa.Array:
    """Return a column that is the same throughout each day, if that can be had quickly."""
    if coded.is_coded(column) or pa.types.is_date(column.type):
        return column
    if pa.types.is_timestamp(column.type):
        return (pc.local_timestamp(column) if column.type.tz else column).cast(pa.date32(), safe=False)
    texts = cells.to_text(column)
    bounds, data = text.offsets(texts), text.codes(texts)
    if len(texts) and np.diff(bounds).min() > 10:
        starts = bounds[:-1] - bounds[0]
        if (data[starts + 4] == ord("-")).all() and np.isin(data[starts + 10], list(b"T ")).all():
            return pc.utf8_slice_codeunits(texts, 0, 10)
    return texts


def distinct_days(column: pa.Array) -> pa.DictionaryArray:
    distinct, places = coded.split(without_times(column))
    days = cells.to_text(without_times(distinct))
    if _in_iso(days) is None:
        days = pc.replace_substring_regex(spellings.tidy(days), _TIME, "")
    return coded.of(places, days)


def _in_iso(texts: pa.Array) -> Floats | None:
    """Return the days, if all are written as 2026-03-31 is."""
    try:
        return to_floats(texts.cast(pa.date32()).cast(pa.int32())).copy()
    except pa.ArrowInvalid:
        return None


def seconds_of_the_day(column: pa.Array) -> Floats:
    """Return the time of day in each cell that has one.

    >>> seconds_of_the_day(pa.array(["2026-03-01 00:01", "1:00 PM", "2026-03-01"])).tolist()
    [60.0, 46800.0, nan]
    """
    *figures, half = pc.extract_regex(cells.to_text(column), _CLOCK).flatten()
    hours, minutes, seconds = (to_floats(text.where(text.matches(each, r"^\d"), each, None)) for each in figures)
    hours = np.where(text.matches(half, "."), hours % 12 + 12 * text.matches(half, "(?i)p"), hours)
    return np.asarray(3600 * hours + 60 * minutes + np.nan_to_num(seconds))


def readings(texts: pa.Array) -> dict[str, Floats]:
    """Return the day that each text like 03/04/26 is in each order, where that order fits it."""
    if _in_iso(texts) is not None:
        return dict.fromkeys(("dmy", "mdy", "ymd"), np.full(len(texts), np.nan))
    year, middle, first = _numbers(texts, _ANY_ORDER)
    is_short = text.matches(texts, r"^\d\d?\D\d\d?\D\d\d$")
    found = {
        "dmy": _days(year, middle, first),
        "mdy": np.where(text.matches(texts, r"\."), np.nan, _days(year, first, middle)),
        "ymd": np.where(is_short & text.matches(texts, r"^\d\d"), _days(_in_full(first), middle, year % 100), np.nan),
    }
    is_past = np.logical_or.reduce([days <= today() + 1 for days in found.values()])
    return {order: np.where(is_short & is_past & (days > today() + 1), np.nan, days) for order, days in found.items()}


def are_doubtful(by_order: Mapping[str, Floats]) -> Mask:
    return np.asarray(np.fmin.reduce(list(by_order.values())) < np.fmax.reduce(list(by_order.values())))


def read(column: pa.Array, order: str | None, from_1904: bool = False) -> ParsedCells:
    """Read dates. A week, a month or a quarter is its first day, and has the detail `last day`."""
    encoded = distinct_days(column)
    texts = encoded.dictionary
    if (iso := _in_iso(texts)) is not None:
        return ParsedCells(iso.take(encoded.indices.to_numpy()))
    by_order = readings(texts)
    days = by_order[order].copy() if order else np.fmax.reduce(list(by_order.values()))
    last = np.full(len(days), np.nan)
    unread = ~spellings.is_missing(texts) & np.isnan(days)
    for pattern in _SPELLINGS:
        if (wanted := unread & np.isnan(days)).any():
            year, month, day = _numbers(texts, pattern)
            days = np.where(wanted, _days(year, month, np.nan_to_num(day, nan=1)), days)
            last = np.where(
                wanted & np.isnan(day), _days(year + month // 12, month % 12 + 1, np.ones(len(day))) - 1, last
            )
    serials = to_floats(text.where(text.matches(texts, r"^\d{5}(\.\d+)?$"), texts, None)) // 1 + 1462 * from_1904
    days = np.where((serials > _SERIALS[0]) & (serials < _SERIALS[1]), serials - cells.SERIAL_OF_1970, days)
    for at in np.flatnonzero(np.isnan(days) & text.matches(texts, f"^({_PERIOD.pattern})$")):
        days[at], last[at] = _span(texts[at].as_py())
    parsed = ParsedCells(days)
    parsed.refuse(rules.UNREADABLE, np.flatnonzero(unread & np.isnan(days)))
    parsed.refuse(rules.AMBIGUOUS_DATE, np.flatnonzero(are_doubtful(by_order) & (order is None)))
    if (is_a_span := ~np.isnan(last)).any():
        parsed.note("last day", is_a_span, last[is_a_span])
    return parsed.take(encoded.indices.to_numpy())


def of_a_log(parsed: ParsedCells) -> ParsedCells:
    """Refuse the dates that no log could have."""
    parsed.refuse(rules.IMPOSSIBLE_DATE, np.flatnonzero(parsed.numbers <= _EARLIEST))
    parsed.refuse(rules.FUTURE_DATE, np.flatnonzero(parsed.numbers > today() + 1))
    return parsed


def today() -> int:
    return (date.today() - date(1970, 1, 1)).days


def _days(year: Floats, month: Floats, day: Floats) -> Floats:
    """Return the days since 1970, or NaN where the calendar has no such day."""
    months = np.nan_to_num(12 * (year - 1970) + month - 1)
    first, following = (
        (months + later).astype(np.int64).astype("M8[M]").astype("M8[D]").astype(float) for later in (0, 1)
    )
    exists = (year >= 0) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return np.where(exists, first + day - 1, np.nan)


def _span(period: str) -> tuple[float, float]:
    """Return the first and the last day of a period as pandas or this program writes it."""
    year, week, quarter, start, end = _PERIOD.findall(period)[0]
    try:
        if week:
            start, end = (date.fromisocalendar(int(year), int(week), day) for day in (1, 7))
        elif year:
            whole = pd.Period(f"{year}Q{quarter}")
            start, end = whole.start_time, whole.end_time
        first, last = np.array([start, end], "M8[D]").astype(float)
    except ValueError:
        return np.nan, np.nan
    return first, last


def _numbers(texts: pa.Array, pattern: str) -> Floats:
    """Return the year, the month and the day that a pattern finds in each text."""
    found = pc.extract_regex(texts, pattern)
    parts = dict(zip(found.type.names, found.flatten(), strict=True))
    for number, names in vocabulary.MONTHS.items() if "pL{3" in pattern else ():
        parts["month"] = pc.replace_substring_regex(parts["month"], f"^({'|'.join(names)}).*", number)
    year, month, day = (
        to_floats(text.where(text.matches(parts[name], r"^\d+$"), parts[name], None))
        for name in ("year", "month", "day")
    )
    return np.array([np.where(text.matches(parts["year"], r"^\d\d$"), _in_full(year), year), month, day])


def _in_full(year: Floats) -> Floats:
    return year + np.where(year < 70, 2000, 1900)


def periods(days: Floats, period: str) -> pa.Array:
    """Name the period of each day, so that the names sort in time.

    >>> [periods(np.array([20_728.0]), each)[0].as_py() for each in ("day", "week", "month", "quarter", "year")]
    ['2026-10-02', '2026-W40', '2026-10', '2026-Q4', '2026']
    """
    encoded = pc.dictionary_encode(pa.array(days, from_pandas=True))
    spelling = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "quarter": "%Y-Q", "year": "%Y"}[period]
    dates = [date(1970, 1, 1) + timedelta(day) for day in encoded.dictionary.to_pylist()]
    names = [each.strftime(spelling) + (str((each.month + 2) // 3) if period == "quarter" else "") for each in dates]
    return pa.array(names, text.TEXT).take(encoded.indices)
