"""A column of cells read as numbers, by the quickest way that is right."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch import vocabulary
from bayes_batch.errors import UsageError
from bayes_batch.inputs import numerals, remarks, rules, spellings
from bayes_batch.inputs.columns import Kind
from bayes_batch.inputs.reading import Reading
from bayes_batch.tables import cells, text
from bayes_batch.tables.arrays import to_floats, to_mask
from bayes_batch.tables.cells import Shown


def parse(column: pa.Array, kind: Kind, decimal: str | None, reactive: bool = False) -> Reading:
    """Read a column. In one whose results are `reactive` (R), NR is a negative one."""
    if kind is Kind.RESULT:
        return by_distinct(cells.to_text(column), partial(_results, reactive=reactive))
    if cells.is_number(column):
        return Reading(to_floats(column))
    if column.type == text.TEXT:
        return _parse_text(column, kind, decimal)
    texts, numbers, shown = cells.unpack(column)
    stored = (shown == Shown.NUMBER) | (shown == Shown.PERCENT)
    if kind is Kind.STEP:
        stored |= shown == Shown.TIME
    reading = Reading(numbers.copy())
    written = np.flatnonzero(~stored)
    reading.put(written, _parse_text(texts.take(written), kind, decimal))
    if (percent := shown == Shown.PERCENT).any():
        reading.note("per", percent, 100)
        if kind in (Kind.COUNT, Kind.ODDS, Kind.RATIO):
            reading.fault(rules.WRONG_KIND, np.flatnonzero(percent))
    return reading


def by_distinct(texts: pa.Array, read: Callable[[pa.Array], Reading]) -> Reading:
    encoded = pc.dictionary_encode(texts, null_encoding="encode")
    with np.errstate(all="ignore"):
        return read(encoded.dictionary).take(encoded.indices.to_numpy())


def _parse_text(texts: pa.Array, kind: Kind, decimal: str | None) -> Reading:
    # A cast would take the 1.000 of a table with decimal commas for 1.
    castable = decimal == "." or not text.contains(texts, b".")
    if castable and (numbers := numerals.cast(texts)) is not None:
        return Reading(numbers)
    if castable and kind is Kind.PROBABILITY and pc.all(pc.ends_with(texts, "%")).as_py():
        numbers = numerals.cast(pc.binary_replace_slice(texts, -1, 2**62, "e-2"))
        if numbers is not None:
            return Reading(numbers, {"per": np.where(np.isnan(numbers), np.nan, 100)})

    def read(distinct: pa.Array) -> Reading:
        plain = text.matches(distinct, numerals.PLAIN) & castable
        reading = Reading(to_floats(text.where(plain, distinct, None)).copy())
        rest = np.flatnonzero(~plain)
        reading.put(rest, (_steps if kind is Kind.STEP else remarks.read)(distinct.take(rest), kind, decimal))
        return reading

    return by_distinct(texts, read)


def _results(texts: pa.Array, reactive: bool) -> Reading:
    words = pc.utf8_rtrim(spellings.tidy(texts), ".")
    reading = Reading.empty(len(texts))
    negative = vocabulary.CELLS["negative"] + (vocabulary.CELLS["non_reactive"] if reactive else ())
    for value, known in enumerate((negative, vocabulary.CELLS["positive"])):
        reading.numbers[to_mask(pc.is_in(words, spellings.tidied(known)))] = value
    unread = np.isnan(reading.numbers) & ~spellings.is_missing(words)
    excel_error = text.matches(words, "^#")
    reading.fault(rules.EXCEL_ERROR, np.flatnonzero(excel_error))
    reading.fault(rules.UNREADABLE, np.flatnonzero(unread & ~excel_error))
    return reading


def _steps(texts: pa.Array, kind: Kind, decimal: str | None) -> Reading:
    """Read numbers, and dates whose order of day and month is beyond doubt."""
    iso = pc.replace_substring_regex(pc.utf8_trim_whitespace(texts), r"^(\d\d?)\.(\d\d?)\.(\d{4})", r"\3-\2-\1")
    dated = text.where(text.matches(iso, r"^\d{4}[-/]\d\d?[-/]\d"), iso, None)
    dates = pd.to_datetime(dated.to_pandas(), format="ISO8601", errors="coerce", utc=True)
    reading = Reading(cells.unpack(pa.array(dates.dt.tz_localize(None)))[1].copy())
    either_order = text.matches(iso, r"^\d\d?[-/]\d\d?[-/]\d")
    reading.fault(rules.AMBIGUOUS_DATE, np.flatnonzero(either_order))
    rest = np.flatnonzero(np.isnan(reading.numbers) & ~either_order)
    reading.put(rest, remarks.read(texts.take(rest), kind, decimal))
    return reading


@lru_cache(maxsize=256)
def option_reading(option: str, written: str, kind: Kind) -> Reading:
    """Read an option's value as a cell is read, but refuse a bare probability that may be a percent."""
    reading = parse(pa.array([written], text.TEXT), kind, ".")
    number = reading.numbers[0]
    if kind is Kind.PROBABILITY and number >= 1 and np.isnan(reading.detail("per")[0]):
        raise UsageError(f"{option} {written} is ambiguous. Write {written}%, or a proportion below 1.")
    if not kind.least <= number <= kind.greatest or (kind is Kind.COUNT and number % 1):
        raise UsageError(f'{option} cannot be "{written}". {kind.advice}')
    return reading


def option_number(option: str, value: float | str, kind: Kind = Kind.PROBABILITY) -> float:
    return float(option_reading(option, str(value), kind).numbers[0])
