"""The sheets that hold a row for each row of data: Results, Input and Problems."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.cells.numerals import all_plain
from bayes_batch.spec.results import ResultStyle
from bayes_batch.tables import cells, text
from bayes_batch.tables.arrays import Floats, Integers, Mask, to_floats
from bayes_batch.tables.cells import CellType
from bayes_batch.tables.text import Piece
from bayes_batch.workbook import cell_xml
from bayes_batch.workbook.cell_xml import CellRenderer, Ids, first_of
from bayes_batch.workbook.formats import (
    DECIMALS,
    DIGITS_FOR,
    FORMATS_BY_SIZE,
    LIVE,
    MARKED,
    WHOLE,
    WRITTEN,
    Format,
    format_id,
)
from bayes_batch.workbook.package import DeflatedXml

_NUMBER_WIDTH = 10  # characters, to which a column adds a margin
_WRITTEN_IDS = np.array([format_id(Format(WRITTEN[shown])) for shown in CellType])
_FINITE = r"^-?(\d{1,15}(\.\d{0,30})?|\.\d{1,30})([eE][+-]?\d\d?)?$"
_GENERAL = format_id(Format())


@dataclass(frozen=True)
class SheetColumn:
    """A column of a sheet."""

    header: str
    style: ResultStyle | None = None  # None for a column of the user's
    comment: str | None = None
    numeric: tuple[str, int] | None = None  # the pattern of the texts that become numbers, and their decimals
    figures: bool = False  # whether it holds numbers, so that its header belongs on the right
    widest: int = 44  # characters, past which text wraps
    link: bool = False
    hidden: bool = False


def own_field(header: str, sample: pa.Array, is_input: bool, decimal_point: bool) -> SheetColumn:
    """Return a user's column, whose text becomes numbers only where that changes nothing."""
    if sample.type != text.TEXT:
        return SheetColumn(header, figures=not np.isnan(cells.unpack(sample[:20])[1]).all())
    numeric = (_FINITE, 0) if is_input and decimal_point else cells.numeric_spelling(sample, decimal_point)
    figures = bool(numeric and text.matches(sample[:20], numeric[0]).any())
    return SheetColumn(header, numeric=numeric, figures=figures)


@dataclass(frozen=True)
class RowBatch:
    """Some rows to be rendered."""

    fields: Sequence[SheetColumn]
    columns: Sequence[Any]
    first: int  # the number of the first row on its sheet
    marked: Mapping[int, Mask] = field(default_factory=dict)  # by column, the cells at fault
    formulas: Mapping[int, pa.Array] = field(default_factory=dict)


@dataclass(frozen=True)
class Rendered:
    xml: DeflatedXml
    widths: Integers  # the characters that each column needs, or 0 where it is empty


@dataclass(frozen=True)
class _Column:
    pieces: list[Piece]
    width: int = _NUMBER_WIDTH
    lines: Integers | None = None  # that each cell takes, where text wraps


def render(rows: RowBatch) -> Rendered:
    numbers = cell_xml.row_numbers(rows.first, len(rows.columns[0]))
    columns = []
    for index, (each, column) in enumerate(zip(rows.fields, rows.columns, strict=True)):
        at = CellRenderer(index, numbers)
        if each.style and isinstance(column, np.ndarray):
            columns.append(_results(at, each.style, column, rows.formulas.get(index), editable=bool(rows.formulas)))
        else:
            columns.append(_written(at, each, column, rows.marked.get(index)))
    wrapped = [column.lines for column in columns if column.lines is not None]
    xml = cell_xml.rows_xml(numbers, [each.pieces for each in columns], np.max(wrapped, axis=0) if wrapped else None)
    return Rendered(DeflatedXml.of(xml), np.array([column.width for column in columns]))


def _results(
    at: CellRenderer, style: ResultStyle, numbers: Floats, formulas: pa.Array | None, editable: bool
) -> _Column:
    ids = FORMATS_BY_SIZE[style].ids(numbers)
    if editable:
        ids = np.broadcast_to(ids, len(numbers))
        ids = np.select([ids == literal for literal in DIGITS_FOR], list(DIGITS_FOR.values()), ids)
    choices = [at.numbers(numbers, ids)]
    if formulas is not None:
        usual = np.abs(numbers - 0.5) < 0.4999 if style is ResultStyle.PROBABILITY else numbers < 1e7
        live = np.where(usual, format_id(Format(LIVE[style])), ids) if style in LIVE else ids
        choices.insert(0, at.formulas(formulas, numbers, live))
    if np.isinf(numbers).any():
        choices.append(at.infinities(numbers))
    return _Column(first_of(*choices))


def _written(at: CellRenderer, each: SheetColumn, column: pa.Array, marked: Mask | None) -> _Column:
    """Render cells as their user wrote them: each a number if it is one, else text."""

    def mark(ids: Ids) -> Ids:
        return ids if marked is None else ids + MARKED * marked

    if pa.types.is_float64(column.type) and np.isfinite(numbers := to_floats(column)).all():
        return _Column(at.numbers(numbers, mark(_GENERAL)))
    choices, texts = [], column
    if column.type != text.TEXT:
        texts, numbers, shown = cells.unpack(column)
        if (boolean := shown == CellType.BOOLEAN).any():
            choices.append(at.numerals(text.where(boolean, text.digits(numbers), None), mark(_GENERAL), ' t="b"'))
        long = (np.abs(numbers) >= 1e11) & (numbers == np.rint(numbers))  # which General would show as 1.2E+12
        choices.append(at.numbers(numbers, mark(np.where(long, format_id(Format(WHOLE)), _WRITTEN_IDS[shown]))))
    elif each.numeric:
        pattern, decimals = each.numeric
        every = pattern == _FINITE and all_plain(texts)
        numerals = texts if every else text.where(text.matches(texts, pattern), texts, None)
        choices.append(at.numerals(numerals, mark(format_id(Format(DECIMALS[decimals])))))
    width, lines = _extent(texts, each.widest)
    if width:
        look = "link" if each.link else "text" if lines is None else "wrapped text"
        choices.append(at.texts(texts, mark(format_id(Format(look=look)))))
    if marked is not None:
        choices.append(at.blanks(_GENERAL + MARKED, marked))
    return _Column(first_of(*choices), width, lines)


def _extent(texts: pa.Array, widest: int) -> tuple[int, Integers | None]:
    """Return the width of the longest text, and the lines of each if any must wrap."""
    if texts.null_count == len(texts):
        return 0, None
    widths = np.diff(text.offsets(texts))
    if text.codes(texts).max(initial=0) > 127:  # a character of three bytes is about two digits wide
        widths = (widths + pc.utf8_length(texts).fill_null(0).to_numpy()) // 2
    longest = max(int(widths.max()), 1)
    broken = text.contains(texts, b"\n")
    if longest <= widest and not broken:
        return longest, None
    breaks = pc.count_substring(texts, "\n").fill_null(0).to_numpy() if broken else 0
    return longest, np.ceil(widths / widest).astype(int) + breaks
