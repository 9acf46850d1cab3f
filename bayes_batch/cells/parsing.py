"""A column of cells read as numbers, by the quickest way that is right."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.cells import dates, meanings, numerals, remarks
from bayes_batch.cells.meanings import Codes
from bayes_batch.cells.parsed import ParsedCells
from bayes_batch.errors import UsageError
from bayes_batch.messages import worded
from bayes_batch.problems import rules
from bayes_batch.spec.columns import Kind
from bayes_batch.tables import cells, coded, text
from bayes_batch.tables.arrays import Mask, to_floats
from bayes_batch.tables.cells import CellType


def parse(
    column: pa.Array,
    kind: Kind,
    decimal: str | None,
    codes: Mapping[str, float] = {},
    date_order: str | None = None,
    from_1904: bool = False,
) -> ParsedCells:
    """Read a column. `codes` are what its own words mean."""
    if kind is Kind.DATE:
        return dates.of_a_log(dates.read(column, date_order, from_1904))
    if coded.is_coded(column):
        return by_distinct(column, lambda distinct: parse(distinct, kind, decimal, codes, date_order))
    if kind is Kind.SCORE:
        return _scores(column, decimal, codes)
    if kind is Kind.STEP and date_order:
        parsed = parse(column, kind, decimal)
        if (doubtful := parsed.problems.pop(rules.AMBIGUOUS_DATE, None)) is not None:
            days = dates.read(column.filter(doubtful), date_order)
            parsed.put(np.flatnonzero(doubtful), replace(days, numbers=days.numbers + cells.SERIAL_OF_1970))
        return parsed
    if not kind.is_numeric and kind is not Kind.STEP:
        return by_distinct(column, lambda distinct: meanings.read(cells.to_text(distinct), kind, codes))
    if cells.is_number(column):
        return ParsedCells(to_floats(column))
    if column.type == text.TEXT:
        return _parse_text(column, kind, decimal)
    texts, numbers, shown = cells.unpack(column)
    stored = (shown == CellType.NUMBER) | (shown == CellType.PERCENT)
    if kind is Kind.STEP:
        stored |= shown == CellType.TIME
    parsed = ParsedCells(numbers.copy())
    written = np.flatnonzero(~stored)
    parsed.put(written, _parse_text(texts.take(written), kind, decimal))
    if (percent := shown == CellType.PERCENT).any():
        parsed.note("per", percent, 100)
        if kind in (Kind.COUNT, Kind.ODDS, Kind.RATIO):
            parsed.refuse(rules.WRONG_KIND, np.flatnonzero(percent))
    return parsed


def by_distinct(column: pa.Array, read: Callable[[pa.Array], ParsedCells]) -> ParsedCells:
    distinct, places = coded.split(cells.comparable(column))
    with np.errstate(all="ignore"):
        return read(distinct).take(places)


def _parse_text(texts: pa.Array, kind: Kind, decimal: str | None) -> ParsedCells:
    # A cast would take the 1.000 of a table with decimal commas for 1.
    castable = decimal == "." or not text.contains(texts, b".")
    if castable and (numbers := numerals.cast(texts)) is not None:
        return ParsedCells(numbers)
    if castable and kind is Kind.PROBABILITY and pc.all(pc.ends_with(texts, "%")).as_py():
        numbers = numerals.cast(pc.binary_replace_slice(texts, -1, 2**62, "e-2"))
        if numbers is not None:
            return ParsedCells(numbers, {"per": np.where(np.isnan(numbers), np.nan, 100)})

    def read(distinct: pa.Array) -> ParsedCells:
        plain = text.matches(distinct, numerals.PLAIN) & castable
        parsed = ParsedCells(to_floats(text.where(plain, distinct, None)).copy())
        rest = np.flatnonzero(~plain)
        parsed.put(rest, (_steps if kind is Kind.STEP else remarks.read)(distinct.take(rest), kind, decimal))
        return parsed

    return by_distinct(texts, read)


def holds_no_number(parsed: ParsedCells) -> Mask:
    return np.isnan(parsed.numbers) & ~parsed.problems.get(rules.AMBIGUOUS, np.False_)


def _scores(column: pa.Array, decimal: str | None, codes: Codes) -> ParsedCells:
    """Read numbers, among which a word may call a specimen positive or negative at any cut-off: the detail `called`."""
    parsed = parse(column, Kind.NUMBER, decimal)
    explained = [float(word) for word in codes if re.fullmatch(r"-?\d+(\.\d+)?", word)]
    worded = holds_no_number(parsed) | np.isin(parsed.numbers, explained)
    if not worded.any():
        return parsed
    words = by_distinct(cells.to_text(column.filter(worded)), partial(meanings.read, kind=Kind.SCORE, codes=codes))
    parsed = ParsedCells(parsed.numbers.copy(), {}, {rule: rows & ~worded for rule, rows in parsed.problems.items()})
    parsed.put(
        np.flatnonzero(worded),
        ParsedCells(np.full(len(words.numbers), np.nan), {"called": words.numbers}, words.problems),
    )
    return parsed


def _steps(texts: pa.Array, kind: Kind, decimal: str | None) -> ParsedCells:
    """Read numbers, and dates whose order of day and month is beyond doubt."""
    iso = pc.replace_substring_regex(pc.utf8_trim_whitespace(texts), r"^(\d\d?)\.(\d\d?)\.(\d{4})", r"\3-\2-\1")
    dated = text.where(text.matches(iso, r"^\d{4}[-/]\d\d?[-/]\d"), iso, None)
    dates = pd.to_datetime(dated.to_pandas(), format="ISO8601", errors="coerce", utc=True)
    parsed = ParsedCells(cells.unpack(pa.array(dates.dt.tz_localize(None)))[1].copy())
    either_order = text.matches(iso, r"^\d\d?[-/]\d\d?[-/]\d")
    parsed.refuse(rules.AMBIGUOUS_DATE, np.flatnonzero(either_order))
    rest = np.flatnonzero(np.isnan(parsed.numbers) & ~either_order)
    parsed.put(rest, remarks.read(texts.take(rest), kind, decimal))
    return parsed


@lru_cache(maxsize=256)
def parse_option(option: str, written: str, kind: Kind) -> ParsedCells:
    """Read an option's value as a cell is read, but refuse a bare probability that may be a percent."""
    parsed = parse(pa.array([written], text.TEXT), kind, ".")
    number = parsed.numbers[0]
    if kind is Kind.PROBABILITY and number >= 1 and np.isnan(parsed.detail("per")[0]):
        raise UsageError(worded(option, f" {written} is ambiguous. Write {written}%, or a proportion below 1."))
    if not kind.least <= np.fmin(number, parsed.detail("called")[0]) <= kind.greatest or (
        kind is Kind.COUNT and number % 1
    ):
        raise UsageError(worded(option, f' cannot be "{written}". {kind.advice}'))
    return parsed


def option_number(option: str, value: float | str, kind: Kind = Kind.PROBABILITY) -> float:
    return float(parse_option(option, str(value), kind).numbers[0])
