"""Dates in their usual spellings, read as days since 1970, and the periods that they fall in."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.cells import spellings
from bayes_batch.cells.parsed import ParsedCells
from bayes_batch.problems import rules
from bayes_batch.spec import vocabulary
from bayes_batch.tables import cells, text
from bayes_batch.tables.arrays import Floats, Mask, to_floats

_TIME = r"(?i)[t ,]+\d\d?[:h]\d\d.*$"
_EITHER_ORDER = r"^(?P<day>\d\d?)[-/](?P<month>\d\d?)[-/](?P<year>\d{4}|\d\d)$"
_WEEKDAY, _NAME, _DAY = r"^(?:\pL+\.?,? )?", r"(?P<month>\pL{3,})\.?", r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_SPELLINGS = (
    r"^(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)$",
    r"^(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)$",
    rf"{_WEEKDAY}(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{{4}}|\d\d)$",
    rf"{_WEEKDAY}{_DAY}(?: de | of |[-/ ])?{_NAME}(?: de |, |[-/ ])?(?P<year>\d{{4}}|\d\d)$",
    rf"{_WEEKDAY}{_NAME}[- ]{_DAY}(?:, ?|[- ])(?P<year>\d{{4}})$",
    r"^(?P<year>\d{4})[-/](?P<month>\d\d)(?P<day>)$",
    r"^(?P<day>)(?P<month>\pL{3,}|\d\d?)\.?[-/ ](?P<year>\d{4})$",
)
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
    encoded = pc.dictionary_encode(without_times(column), null_encoding="encode")
    days = pc.replace_substring_regex(spellings.tidy(cells.to_text(encoded.dictionary)), _TIME, "")
    return pa.DictionaryArray.from_arrays(encoded.indices, days, safe=False)


def orders(texts: pa.Array) -> tuple[Mask, Mask, Mask]:
    """Of the dates like 03/04/2026, return those with the day first, with the month first, and with either."""
    first, second, _ = _numbers(texts, _EITHER_ORDER)[::-1]
    return (
        (first > 12) & (second <= 12),
        (second > 12) & (first <= 12),
        (np.fmax(first, second) <= 12) & (first != second),
    )


def read(column: pa.Array, day_first: bool | None) -> ParsedCells:
    """Read dates. One that names only a month is that month's first day, and has the detail `month only`."""
    encoded = distinct_days(column)
    texts = encoded.dictionary
    _, month_first, doubtful = orders(texts)
    year, month, day = _numbers(texts, _EITHER_ORDER)
    month, day = np.where(month_first if day_first is None else not day_first, (day, month), (month, day))
    for pattern in _SPELLINGS:
        if np.isnan(year[~spellings.is_missing(texts)]).any():
            year, month, day = np.where(np.isnan(year), _numbers(texts, pattern), (year, month, day))
    parts = {
        "year": np.where(year < 100, year + np.where(year < 70, 2000, 1900), year),
        "month": month,
        "day": np.nan_to_num(day, nan=1),
    }
    dates = pd.to_datetime(pd.DataFrame(parts).where(lambda each: each["day"] < 32), errors="coerce")
    serials = to_floats(text.where(text.matches(texts, r"^\d{5}(\.\d+)?$"), texts, None)) // 1
    serials = np.where((serials > _SERIALS[0]) & (serials < _SERIALS[1]), serials - cells.SERIAL_OF_1970, np.nan)
    parsed = ParsedCells(np.fmax(((dates - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy(float), serials))
    parsed.refuse(rules.UNREADABLE, np.flatnonzero(np.isnan(parsed.numbers) & ~spellings.is_missing(texts)))
    parsed.refuse(rules.AMBIGUOUS_DATE, np.flatnonzero(doubtful & (day_first is None)))
    if (month_only := np.isnan(day) & ~np.isnan(month)).any():
        parsed.note("month only", month_only, 1)
    return parsed.take(encoded.indices.to_numpy())


def _numbers(texts: pa.Array, pattern: str) -> Floats:
    """Return the year, the month and the day that a pattern finds in each text."""
    found = pc.extract_regex(texts, pattern)
    parts = dict(zip(found.type.names, found.flatten(), strict=True))
    for number, names in vocabulary.MONTHS.items() if "pL{3" in pattern else ():
        parts["month"] = pc.replace_substring_regex(parts["month"], f"^({'|'.join(names)}).*", number)
    return np.array(
        [
            to_floats(text.where(text.matches(parts[name], r"^\d+$"), parts[name], None))
            for name in ("year", "month", "day")
        ]
    )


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
