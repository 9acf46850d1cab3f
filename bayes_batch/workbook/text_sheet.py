"""Sheets of prose and small tables, written from top to bottom."""

import textwrap
import unicodedata
from dataclasses import dataclass, field
from typing import TypeAlias

from openpyxl.worksheet.worksheet import Worksheet

from bayes_batch.tables.table import column_letter
from bayes_batch.workbook import cell_xml
from bayes_batch.workbook.cell_xml import LINE_HEIGHT
from bayes_batch.workbook.formats import Format, format_id

_HEIGHTS = {"title": 24, "heading": 20}
_NARROWER = 1.08  # than digits, which words are on the whole
_LONGEST = 1500  # characters: no row can be high enough to show more

Entry: TypeAlias = str | tuple[float, str] | None  # a text, a number with its format, or nothing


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


def shortened(words: str, most: int) -> str:
    """Cut a text in its middle, since labels often differ at their ends."""
    return words if len(words) <= most else f"{words[: most * 2 // 3]}…{words[most * 2 // 3 + 1 - most :]}"


@dataclass
class TextSheet:
    sheet: Worksheet
    widths: tuple[int, ...]
    rows: list[str] = field(default_factory=list)  # as XML

    def __post_init__(self) -> None:
        self.sheet.sheet_view.showGridLines = False
        for index, each in enumerate(self.widths):
            self.sheet.column_dimensions[column_letter(index)].width = each

    @property
    def row(self) -> int:
        """Return the number of the row to be written next."""
        return len(self.rows) + 1

    def cells(self, *entries: Entry, look: str = "wrapped") -> None:
        """Write a row of a table."""
        looks = [look] + [f"figures {look}" if look == "header" else look] * (len(entries) - 1)
        self._write(entries, looks, self.widths)

    def line(self, *texts: str | None, look: str = "wrapped") -> None:
        """Write a row of texts, the last of which takes the rest of the row."""
        last = len(texts) - 1
        if last < len(self.widths) - 1:
            ends = (column_letter(index) for index in (last, len(self.widths) - 1))
            self.sheet.merged_cells.add(":".join(f"{letter}{self.row}" for letter in ends))
        self._write(texts, [look] * len(texts), (*self.widths[:last], sum(self.widths[last:])))

    def skip(self, rows: int = 1) -> None:
        for _ in range(rows):
            self.rows.append(cell_xml.one_row(self.row, [], LINE_HEIGHT))

    def heading(self, words: str) -> None:
        self.skip()
        self.line(words, look="heading")

    def _write(self, entries: tuple[Entry, ...], looks: list[str], rooms: tuple[int, ...]) -> None:
        cells: list[tuple[float | str | None, int]] = []
        height = LINE_HEIGHT
        for entry, look, room in zip(entries, looks, rooms, strict=False):
            if isinstance(entry, tuple):
                cells.append((entry[0], format_id(Format(entry[1]))))
                continue
            words, tall = shortened(entry or "", _LONGEST), _HEIGHTS.get(look, LINE_HEIGHT)
            cells.append((words or None, format_id(Format(look=look))))
            height = max(height, tall * lines(words, room * LINE_HEIGHT / tall * _NARROWER - 1))
        self.rows.append(cell_xml.one_row(self.row, cells, min(height + 2, 409)))
