"""Sheets of prose and small tables, written from top to bottom."""

import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from bayes_batch.report.wording import shortened
from bayes_batch.tables.table import column_letter
from bayes_batch.workbook import cell_xml
from bayes_batch.workbook.cell_xml import LINE_HEIGHT
from bayes_batch.workbook.formats import Format, format_id

_HEIGHTS = {"title": 24, "heading": 20, "answer": 17.5, "small heading": 18, "aside": 13}  # of a line, in points
_SIZES = {"title": 1.5, "heading": 1.2, "answer": 1.16, "aside": 0.84, "header": 1.03}  # relative to plain text
_LETTERS_PER_DIGIT = 1.08  # columns are measured in digits, which are wider than the average letter
_PADDING = 5 / 7  # digits, which Excel adds to the width of each column
_HIGHEST_ROW = 409  # points
_LONGEST = 1500  # characters: no row can be high enough to show more


def width(words: str) -> float:
    """Estimate the width of a text, in the digits that columns are measured in."""
    if words.isascii():
        return len(words) + 0.25 * sum(map(str.isupper, words))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1.1 for each in words)


def lines(words: str, room: float) -> int:
    if (needed := width(words)) <= room + 0.01 and "\n" not in words:
        return 1
    fitting = max(int(room * len(words) / needed), 1)
    return sum(len(textwrap.wrap(line, fitting)) or 1 for line in words.splitlines())


@dataclass
class TextSheet:
    sheet: Any
    widths: tuple[float, ...]
    rows: list[str] = field(default_factory=list)  # as XML
    merged: list[str] = field(default_factory=list)
    height: float = 0  # of all the rows, in points

    def __post_init__(self) -> None:
        self.sheet.hide_gridlines(2)
        for index, each in enumerate(self.widths):
            self.sheet.set_column(index, index, each)

    @property
    def pixels(self) -> float:
        return self.height * 4 / 3

    @property
    def row(self) -> int:
        """Return the number of the row to be written next."""
        return len(self.rows) + 1

    def cells(self, texts: Sequence[str], spans: Sequence[int], look: str) -> None:
        """Write a row of a table, whose cells each take so many columns. All but the first hold figures."""
        self._write(texts, spans, [look, *[f"figures {look}"] * (len(texts) - 1)])

    def line(self, *texts: str | None, look: str = "wrapped") -> None:
        """Write a row of texts, the last of which takes the rest of the row."""
        self._write(texts, [*[1] * (len(texts) - 1), len(self.widths) - len(texts) + 1], [look] * len(texts))

    def skip(self, rows: int = 1, height: float = LINE_HEIGHT) -> None:
        for _ in range(rows):
            self._add([], height)

    def heading(self, words: str) -> None:
        self.skip()
        self.line(words, look="heading")

    def _write(self, texts: Sequence[str | None], spans: Sequence[int], looks: Sequence[str]) -> None:
        cells: list[tuple[str | None, int]] = []
        height = 0.0
        for entry, span, look in zip(texts, spans, looks, strict=True):
            words = shortened(entry or "", _LONGEST)
            start = len(cells)
            kind = look.removeprefix("figures ")
            digits = sum(each + _PADDING for each in self.widths[start : start + span]) - _PADDING
            room = digits * _LETTERS_PER_DIGIT / _SIZES.get(kind, 1) - 1
            height = max(height, _HEIGHTS.get(kind, LINE_HEIGHT) * lines(words, room))
            is_boxed = kind in ("header", "ruled", "stressed")  # a border or a fill must be on each merged cell
            own = format_id(Format(look=look))
            cells += [(words or None, own), *[(None, own if is_boxed else 0)] * (span - 1)]
            if span > 1:
                self.merged.append(f"{column_letter(start)}{self.row}:{column_letter(start + span - 1)}{self.row}")
        self._add(cells, min(height + 2, _HIGHEST_ROW))

    def _add(self, cells: Sequence[tuple[str | None, int]], height: float) -> None:
        self.sheet.set_row(self.row - 1, height)  # XlsxWriter needs the heights to place a chart
        self.rows.append(cell_xml.one_row(self.row, cells, height))
        self.height += height
