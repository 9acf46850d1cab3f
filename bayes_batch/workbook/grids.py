"""The sheets that hold a row for each row of data: Results, Input and Problems."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.analyses.analysis import Style
from bayes_batch.inputs.numerals import PLAIN, all_plain
from bayes_batch.tables import cells, text
from bayes_batch.tables.arrays import Floats, Integers, Mask, to_floats
from bayes_batch.tables.cells import Shown
from bayes_batch.tables.text import Piece
from bayes_batch.workbook import cell_xml
from bayes_batch.workbook.cell_xml import Cells, Ids, first_of
from bayes_batch.workbook.formats import DECIMALS, LADDERS, LIVE, MARKED, WRITTEN, Format, format_id
from bayes_batch.workbook.package import Deflated

WIDEST = 48  # characters, past which text wraps
_WRITTEN_IDS = np.array([format_id(Format(WRITTEN[shown])) for shown in Shown])


@dataclass(frozen=True)
class Field:
    """A column of a sheet."""

    header: str
    style: Style | None = None  # None for a column of the user's
    comment: str | None = None
    numeric: tuple[str, int] | None = None  # the pattern of the texts that become numbers, and their decimals
    widest: int = WIDEST
    link: bool = False
    hidden: bool = False


def own_field(header: str, sample: pa.Array, is_input: bool, decimal_point: bool) -> Field:
    """Return a user's column, whose text becomes numbers only where that changes nothing."""
    if sample.type != text.TEXT:
        return Field(header)
    return Field(
        header, numeric=(PLAIN, 0) if is_input and decimal_point else cells.numeric_spelling(sample, decimal_point)
    )


@dataclass(frozen=True)
class Rows:
    """Some rows to be rendered."""

    fields: Sequence[Field]
    columns: Sequence[Any]
    first: int  # the sheet's number of the first
    marked: Mapping[int, Mask] = field(default_factory=dict)  # by column, the cells at fault
    formulas: Mapping[int, pa.Array] = field(default_factory=dict)


@dataclass(frozen=True)
class Rendered:
    xml: Deflated
    widths: Integers  # the characters that each column needs, or 0 where it is empty


def render(rows: Rows) -> Rendered:
    numbers = cell_xml.row_numbers(rows.first, len(rows.columns[0]))
    columns, widths = [], []
    for place, (each, column) in enumerate(zip(rows.fields, rows.columns, strict=True)):
        at = Cells(place, numbers)
        if isinstance(column, np.ndarray):
            pieces, width = _results(at, each.style or Style.NUMBER, column, rows.formulas.get(place)), 13
        else:
            pieces, width = _written(at, each, column, rows.marked.get(place))
        columns.append(pieces)
        widths.append(width)
    return Rendered(Deflated.of(cell_xml.rows_xml(numbers, columns)), np.array(widths))


def _results(at: Cells, style: Style, numbers: Floats, formulas: pa.Array | None) -> list[Piece]:
    ladder = LADDERS[style]
    ids = ladder.ids(numbers)
    choices = [at.numbers(numbers, ids)]
    if formulas is not None:
        usual = (np.abs(numbers - 0.5) < 0.4999) if style is Style.PROBABILITY else numbers < 1e7
        live = np.where(usual, format_id(Format(LIVE[style])), ids) if style in LIVE else ids
        choices.insert(0, at.formulas(formulas, numbers, live))
    if np.isinf(numbers).any():
        choices.append(at.infinities(numbers))
    return first_of(*choices)


def _written(at: Cells, each: Field, column: pa.Array, marked: Mask | None) -> tuple[list[Piece], int]:
    def mark(ids: Ids) -> Ids:
        return ids if marked is None else ids + MARKED * marked

    choices, width, texts = [], 0, column
    if pa.types.is_float64(column.type) and np.isfinite(numbers := to_floats(column)).all():
        return at.numbers(numbers, mark(format_id(Format()))), 12
    if column.type != text.TEXT:
        texts, numbers, shown = cells.unpack(column)
        if (boolean := shown == Shown.BOOLEAN).any():
            choices.append(
                at.numerals(text.where(boolean, text.digits(numbers), None), mark(format_id(Format())), ' t="b"')
            )
        choices.append(at.numbers(numbers, mark(_WRITTEN_IDS[shown])))
    elif each.numeric:
        pattern, decimals = each.numeric
        numerals = (
            texts if pattern == PLAIN and all_plain(texts) else text.where(text.matches(texts, pattern), texts, None)
        )
        choices.append(at.numerals(numerals, mark(format_id(Format(DECIMALS[decimals])))))
        width = 12 * (pattern == PLAIN)
    if texts.null_count < len(texts):
        longest = int(np.diff(text.offsets(texts)).max())
        if longest > each.widest or np.frombuffer(text.utf8(texts), np.uint8).max(initial=0) > 127:
            # A wide character has three bytes, and takes two places.
            longest = pc.max(pc.add(pc.utf8_length(texts), pc.binary_length(texts))).as_py() // 2
        width = max(width, longest, 1)
        look = "link" if each.link else "wrapped" if longest > each.widest or text.contains(texts, b"\n") else "plain"
        choices.append(at.texts(texts, mark(format_id(Format(look=look)))))
    if marked is not None:
        choices.append(at.blanks(np.full(len(marked), format_id(Format(marked=True))), marked))
    return first_of(*choices), width
