"""Columns of cells, whose types may differ from row to row as a spreadsheet's do.

A column of one type is the Arrow array of that type. Any other is `MIXED`: each cell's text, the
number that a spreadsheet stores for it, and how that number is shown.
"""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.tables import coded, text
from bayes_batch.tables.arrays import Floats, Integers, Mask, divided, one_piece, to_floats, to_mask
from bayes_batch.tables.text import TEXT


class CellType(IntEnum):
    TEXT = 0
    NUMBER = 1
    PERCENT = 2
    BOOLEAN = 3
    DATE = 4
    DATETIME = 5
    TIME = 6


MIXED = pa.struct({"text": TEXT, "number": pa.float64(), "shown": pa.int8()})
_NATIVE = (str, float, int, bool, np.number, np.bool_, dt.date, dt.time, dt.timedelta)
SERIAL_OF_1970 = 25_569
_FIRST_SOUND_SERIAL = 61  # spreadsheets disagree about the days before 1 March 1900


def mixed(texts: pa.Array, numbers: Floats, shown: Integers | CellType) -> pa.Array:
    kinds = np.where(np.isnan(numbers), CellType.TEXT, shown).astype(np.int8)
    return pa.StructArray.from_arrays([texts, pa.array(numbers), pa.array(kinds)], fields=list(MIXED))


def unpack(column: pa.Array) -> tuple[pa.Array, Floats, Integers]:
    """Return any column's texts, numbers (NaN for text) and the `CellType` of each cell."""
    texts, numbers, shown = to_mixed(column).flatten()
    return texts, to_floats(numbers), pc.fill_null(shown, 0).to_numpy()


def is_number(column: pa.Array) -> bool:
    return bool(pa.types.is_float64(column.type) or pa.types.is_integer(column.type))


def holds_text(column: pa.Array) -> bool:
    """Tell whether any cell of a column could be text."""
    return coded.type_of(column) in (TEXT, MIXED)


def comparable(column: pa.Array) -> pa.Array:
    """Return a column in a type that Arrow can hash and compare: its own, or else its text."""
    kind = column.type
    is_ready = coded.is_coded(column) or is_number(column) or pa.types.is_timestamp(kind) or pa.types.is_date(kind)
    return column if is_ready else to_text(column)


def with_codes(column: pa.Array) -> pa.DictionaryArray:
    """Return any column coded. One that already is stays as it is, even with cells that no row has."""
    return column if coded.is_coded(column) else coded.encode(comparable(column))


def normalized(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return a column in one piece, with one type for all text."""
    column = one_piece(column)
    if coded.is_coded(column):
        distinct = normalized(column.dictionary)
        if distinct.type == TEXT and not distinct.null_count:
            return coded.of(column.indices, distinct)
        return distinct.take(column.indices)
    if pa.types.is_string(column.type) or pa.types.is_string_view(column.type):
        return column.cast(TEXT)
    return pa.nulls(len(column), TEXT) if pa.types.is_null(column.type) else column


def from_objects(values: Sequence[Any]) -> pa.Array:
    """Return Python objects as a column. Arrow alone would take True for 1.0 beside a float."""
    types = set(map(type, values)) - {type(None)}
    if len(types) <= 1:
        return _of_one_type(values, next(iter(types), str))
    objects = np.fromiter(values, object, len(values))
    codes, distinct = pd.factorize(np.fromiter(map(type, values), object, len(values)))
    parts = [to_mixed(_of_one_type(objects[codes == code], kind)) for code, kind in enumerate(distinct)]
    return pa.concat_arrays(parts).take(np.argsort(np.argsort(codes, kind="stable")))


def _of_one_type(values: Any, kind: type) -> pa.Array:
    if issubclass(kind, _NATIVE):
        try:
            return normalized(pa.array(values, from_pandas=True))
        except (OverflowError, UnicodeError, pa.ArrowException):
            pass  # such as an integer of 20 digits, which is kept as its text
    series = pd.Series(values, dtype=object)
    written = series.map(lambda value: str(value).encode(errors="replace"), na_action="ignore")
    return pa.array(written.astype(object), TEXT, from_pandas=True)


def from_series(series: "pd.Series[Any]") -> pa.Array:
    if series.dtype == np.float64:
        return pa.array(series.to_numpy())  # NaN stays NaN, which spares a copy
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes = series.cat.codes.to_numpy()
        return normalized(coded.of(pa.array(codes, mask=codes < 0), from_series(series.cat.categories.to_series())))
    if isinstance(series.dtype, pd.StringDtype | pd.ArrowDtype) or series.dtype.kind in "biufmM":
        sparse = isinstance(series.dtype, pd.SparseDtype)
        return normalized(pa.array(series.to_numpy() if sparse else series, from_pandas=True))
    objects = series.to_numpy(object, copy=True)
    objects[series.isna().to_numpy()] = None
    return from_objects(objects.tolist())


def to_text(column: pa.Array) -> pa.Array:
    """Return each cell as its reader sees it, with null for an empty one."""
    kind = column.type
    if kind == TEXT:
        return column
    if coded.is_coded(column):
        return to_text(column.dictionary).take(column.indices)
    if kind == MIXED:
        return column.flatten()[0]
    if pa.types.is_float64(kind):
        numbers = to_floats(column)
        whole = (np.abs(numbers) < 1e15) & (numbers == np.rint(numbers))  # an id must not become 1e+10
        return text.where(whole, text.digits(np.where(whole, numbers, 0).astype(int)), text.digits(numbers))
    if isinstance(kind, pa.BaseExtensionType):  # such as pandas' periods, whose stored number means nothing
        return _of_one_type(column.to_pandas().astype(object).where(to_mask(column.is_valid()), None), object)
    if pa.types.is_float16(kind):
        numbers = column.to_numpy(zero_copy_only=False)
        return pa.array(numbers.astype(str), TEXT, mask=np.isnan(numbers))
    if pa.types.is_boolean(kind):
        return pc.utf8_upper(column.cast(TEXT))
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        return pc.replace_substring_regex(column.cast(TEXT), r"\.0+($|[Z+-])", r"\1")
    if (pa.types.is_primitive(kind) and not pa.types.is_duration(kind)) or pa.types.is_decimal(kind):
        return column.cast(TEXT)
    return _of_one_type(column.to_pylist(), object)


def to_mixed(column: pa.Array) -> pa.Array:
    column = coded.plain(column)
    kind = column.type
    if kind == MIXED:
        return column
    texts = to_text(column)
    if pa.types.is_boolean(kind):
        return mixed(texts, to_floats(column), CellType.BOOLEAN)
    if pa.types.is_floating(kind):
        return mixed(texts, to_floats(column if is_number(column) else texts), CellType.NUMBER)
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        fits = ~text.matches(texts, r"[1-9](\.?\d){14,}[1-9]|^-?\d{16}")  # a spreadsheet keeps 15 digits
        return mixed(texts, np.where(fits, to_floats(texts), np.nan), CellType.NUMBER)
    if pa.types.is_time(kind) or pa.types.is_duration(kind):
        ticks = column.cast(pa.time64("us") if pa.types.is_time(kind) else pa.duration("us"), safe=False)
        days = _days(ticks)
        return mixed(texts, np.where(days >= 0, days, np.nan), CellType.TIME)
    if pa.types.is_date(kind) or (pa.types.is_timestamp(kind) and kind.tz is None):
        serials = _days(column.cast(pa.timestamp("us"), safe=False)) + SERIAL_OF_1970
        shown = np.where(serials == np.rint(serials), CellType.DATE, CellType.DATETIME)
        return mixed(texts, np.where(serials >= _FIRST_SOUND_SERIAL, serials, np.nan), shown)
    return mixed(texts, np.full(len(column), np.nan), CellType.TEXT)


def _days(microseconds: pa.Array) -> Floats:
    return to_floats(microseconds.cast(pa.int64())) / 86_400e6


@dataclass(frozen=True)
class NumberLook:
    """A number format that says more than the number: 5%, 5‰, 1 in 25, 007."""

    before: str = ""
    after: str = ""
    digits: int = 0
    percent: bool = False
    unit: str = ""  # any other text beside the number, which is not understood


def as_shown(column: pa.Array, rows: Integers, showing: NumberLook) -> pa.Array:
    """Make the numbers in those rows what their reader saw: percentages, or else text."""
    texts, numbers, shown = unpack(column)
    chosen = np.zeros(len(column), bool)
    chosen[rows] = shown[rows] == CellType.NUMBER
    if showing.percent:
        written = text.join(text.digits(divided(numbers * 1e4, 100).round(13)), "%")
        return mixed(text.where(chosen, written, texts), numbers, np.where(chosen, CellType.PERCENT, shown))
    written = text.join(showing.before, pc.utf8_lpad(texts, showing.digits, "0"), showing.after)
    chosen &= ~to_mask(pc.equal(written, texts)) & (numbers >= 0)
    return mixed(text.where(chosen, written, texts), np.where(chosen, np.nan, numbers), shown)


def count_filled(columns: Sequence[pa.Array]) -> Integers:
    """Return how many cells of each row are not empty."""
    return np.sum([~is_empty(column) for column in columns], axis=0)


def is_empty(column: pa.Array) -> Mask:
    """Return which cells hold nothing, or only spaces."""
    if coded.is_coded(column):
        return coded.rows_with(column, is_empty(column.dictionary), or_empty=True)
    if pa.types.is_float64(column.type):
        return np.isnan(to_floats(column))
    if column.type not in (TEXT, MIXED, pa.float16()):
        if not column.null_count and not pa.types.is_floating(column.type):
            return np.zeros(len(column), bool)
        return to_mask(column.is_null(nan_is_null=True))
    texts = to_text(column)
    firsts = text.first_bytes(texts)
    empty = (firsts <= ord(" ")) | (firsts > ord("~"))
    if empty.any():
        empty[empty] = ~text.matches(texts.filter(empty), r"[^\s\p{Z}]")
    return empty


def concat(columns: Sequence[pa.Array]) -> pa.Array:
    for unify in (coded.plain, to_mixed):
        if len({column.type for column in columns}) > 1:
            columns = list(map(unify, columns))
    return pa.concat_arrays(columns)


def numeric_spelling(texts: pa.Array, decimal_point: bool) -> tuple[str, int] | None:
    """Return the pattern of a text column's cells if they can be numbers unchanged, else None.

    The second item is the count of decimals where all cells have the same, else 0.
    """
    texts = texts.filter(~is_empty(texts))
    if not len(texts) or pc.max(pc.binary_length(texts)).as_py() > 17:
        return None
    whole = r"-?[1-9]\d{0,10}|0"
    spellings = [(rf"^({whole})$", 0)]
    if decimal_point:
        decimals = len(texts[0].as_py().partition(".")[2])
        spellings.append((rf"^({whole}|-?\d\.\d{{0,13}}[1-9]|-?[1-9]\d{{0,6}}\.\d{{0,7}}[1-9])$", 0))
        if 0 < decimals <= 6:
            spellings.append((rf"^-?(0|[1-9]\d{{0,8}})\.\d{{{decimals}}}$", decimals))
    return next((spelling for spelling in spellings if text.matches(texts, spelling[0]).all()), None)


def whole_if_possible(numbers: pa.Array) -> pa.Array:
    """Return floats as integers if all are whole. A spreadsheet has only the one kind of number."""
    try:
        return numbers.cast(pa.int64())
    except pa.ArrowInvalid:
        return numbers


def to_series(column: pa.Array) -> "pd.Series[Any]":
    column = coded.plain(column)
    if column.type != MIXED:
        has_gaps = pa.types.is_integer(column.type) and column.null_count  # NumPy would make floats of these
        exact = {column.type: pd.ArrowDtype(column.type)} if has_gaps else {}
        return column.to_pandas(date_as_object=False, types_mapper=exact.get)
    texts, numbers, shown = unpack(column)
    if ((shown == CellType.DATE) | (shown == CellType.DATETIME) | is_empty(column)).all():
        return pd.to_datetime(texts.to_pandas(), format="ISO8601")
    return texts.to_pandas().astype(object).mask(shown == CellType.NUMBER, numbers)


def longest(column: pa.Array) -> int:
    """Return how many bytes a column's largest cell takes."""
    column = column.dictionary if coded.is_coded(column) else column
    if column.type in (TEXT, MIXED):
        return 8 + int(np.diff(text.offsets(to_text(column))).max(initial=0))
    return column.nbytes // max(len(column), 1)
