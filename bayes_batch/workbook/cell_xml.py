"""The XML of a sheet's cells, rendered a column at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.files import floats
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Integers, Mask, to_mask
from bayes_batch.tables.table import column_letter
from bayes_batch.tables.text import Piece
from bayes_batch.workbook.formats import FORMATS, Format, format_id

INFINITY = "∞"
LINE_HEIGHT = 15  # points
LONGEST_TEXT = 32_767
_CUT = " [cut: the text is longer than a cell can hold]"
_FORBIDDEN = [chr(code) for code in (*range(32), 0xFFFE, 0xFFFF) if chr(code) not in "\t\n\r"]
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_HEIGHTS = ['">'] * 2 + [f'" ht="{LINE_HEIGHT * lines}" customHeight="1">' for lines in range(2, 28)]
_ESCAPING = str.maketrans(_ENTITIES)
_TEXT_START = ' t="inlineStr"><is><t xml:space="preserve">'
_TEXT_END = "</t></is></c>"
_RIGHT_ALIGNED = format_id(Format(look="right"))

Ids = Integers | int  # of formats: one for each row, or one for all


def storable(texts: pa.Array) -> pa.Array:
    """Return texts as a cell can hold them: not too long, and with control characters in Excel's escapes."""
    data = text.codes(texts)
    if not len(data):
        return texts
    if text.contains(texts, b"_") and text.contains(texts, b"_x"):
        texts = pc.replace_substring_regex(texts, "_(x[0-9A-Fa-f]{4})", r"_x005F_\1")
    if data.min() < ord(" ") or data.max() >= 0xEF:
        for character in text.occurring(texts, "".join(_FORBIDDEN)):
            texts = pc.replace_substring(texts, character, f"_x{ord(character):04X}_")
    if (long := np.diff(text.offsets(texts)) > LONGEST_TEXT).any():
        long &= to_mask(texts.is_valid())
        texts = pc.replace_with_mask(texts, long, pa.array(map(_cut, texts.filter(long).to_pylist()), text.TEXT))
    return texts


def _cut(value: str) -> str:
    units = value.encode("utf-16-le")  # which is how Excel counts
    if len(units) <= 2 * LONGEST_TEXT:
        return value
    return units[: 2 * (LONGEST_TEXT - len(_CUT))].decode("utf-16-le", "ignore") + _CUT


def escaped(texts: pa.Array) -> pa.Array:
    for character in text.occurring(texts, "".join(_ENTITIES)):
        texts = pc.replace_substring(texts, character, _ENTITIES[character])
    return texts


@cache
def _after_address(ending: str) -> pa.Array:
    return pa.array([f'" s="{number}"{ending}' for number in range(len(FORMATS) + 1)], text.TEXT)


@dataclass(frozen=True)
class CellRenderer:
    """Renders the cells of one column. Each method gives pieces to be joined, null where it has no cell."""

    index: int
    rows: pa.Array  # their numbers, as text

    def _start(self, ids: Ids, ending: str) -> list[Piece]:
        rest = f'" s="{ids}"{ending}' if isinstance(ids, int) else _after_address(ending).take(ids)
        return [f'<c r="{column_letter(self.index)}', self.rows, rest]

    def numbers(self, numbers: Floats, ids: Ids) -> list[Piece]:
        return [*self._start(ids, "><v>"), _finite(numbers), "/v></c>"]

    def numerals(self, texts: pa.Array, ids: Ids, kind: str = "") -> list[Piece]:
        return [*self._start(ids, f"{kind}><v>"), texts, "</v></c>"]

    def texts(self, texts: pa.Array, ids: Ids) -> list[Piece]:
        return [*self._start(ids, _TEXT_START), escaped(storable(texts)), _TEXT_END]

    def infinities(self, numbers: Floats) -> list[Piece]:
        signs = np.where(np.isinf(numbers), np.sign(numbers), 0).astype(int)
        return self.texts(text.pick([f"-{INFINITY}", None, INFINITY], signs + 1), _RIGHT_ALIGNED)

    def formulas(self, formulas: pa.Array, stored: Floats, ids: Ids) -> list[Piece]:
        """Render formulas, already escaped, with their values: a number, ∞, or the empty text."""
        finite = np.isfinite(stored)
        as_number = text.join(*self._start(ids, ">"))
        as_text = text.join(*self._start(_RIGHT_ALIGNED, ' t="str">'))
        start = text.where(finite, as_number, as_text)
        value = text.where(finite, _finite(stored), text.pick(["<", f"{INFINITY}<"], np.isinf(stored)))
        return [start, "<f>", formulas, "</f><v>", value, "/v></c>"]

    def blanks(self, ids: Ids, where: Mask) -> list[Piece]:
        return [*self._start(ids, "/>"), text.pick([None, ""], where)]


def _finite(numbers: Floats) -> pa.Array:
    """Return each finite number's text followed by "<", and null for the others."""
    written = floats.each_before(numbers, "<")
    finite = np.isfinite(numbers)
    if finite.all():
        return written
    return pa.Array.from_buffers(text.TEXT, len(written), [pa.array(finite).buffers()[1], *written.buffers()[1:]])


def first_of(*choices: list[Piece]) -> list[Piece]:
    """Return for each row the first choice that has a cell there, or nothing."""
    joined: list[pa.Array] = []
    for pieces in choices:
        columns = [piece for piece in pieces if isinstance(piece, pa.Array)]
        gaps = max(column.null_count for column in columns)
        if not gaps and not joined:
            return pieces
        if gaps < len(columns[0]):
            joined.append(text.join(*pieces))
    return [pc.coalesce(*joined, text.literal(""))] if joined else []


def row_numbers(first: int, count: int) -> pa.Array:
    return text.digits(np.arange(first, first + count))


def rows_xml(rows: pa.Array, columns: list[list[Piece]], lines: Integers | None) -> pa.Buffer:
    """Render rows. Those of several lines get their height, which not every program works out by itself."""
    heights = '">' if lines is None else text.pick(_HEIGHTS, lines.clip(0, len(_HEIGHTS) - 1))
    return text.end_to_end(['<row r="', rows, heights, *chain.from_iterable(columns), "</row>"], len(rows))


def one_row(number: int, cells: Sequence[tuple[str | None, int]], height: float) -> str:
    """Render a single row from each cell's value and format."""
    xml = []
    for index, (value, format_) in enumerate(cells):
        start = f'<c r="{column_letter(index)}{number}" s="{format_}"' if format_ else ""
        if isinstance(value, str):
            if not value.isprintable() or len(value) > 1000 or "_x" in value:
                value = storable(pa.array([value], text.TEXT))[0].as_py()
            xml.append(f"{start}{_TEXT_START}{value.translate(_ESCAPING)}{_TEXT_END}")
        elif format_:
            xml.append(f"{start}/>")
    return f'<row r="{number}" ht="{height}" customHeight="1">{"".join(xml)}</row>'
