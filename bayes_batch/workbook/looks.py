"""The workbook's colours, fonts and text blocks."""

import textwrap
import unicodedata
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from openpyxl.cell.cell import Cell, MergedCell
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.worksheet.worksheet import Worksheet

from bayes_batch.tables import text
from bayes_batch.tables.table import column_letter
from bayes_batch.workbook.cell_xml import storable
from bayes_batch.workbook.formats import Format

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
SERIES = ("0072B2", "E69F00", "009E73", "CC79A7", "000000", "56B4E9", "D55E00")
NAVY, GREY, RED = "1F4E79", "595959", "9C0006"


def _fill(colour: str) -> PatternFill:
    return PatternFill("solid", start_color=f"FF{colour}", end_color=f"FF{colour}")


def _font(colour: str = "000000", size: int = 11, **weight: Any) -> Font:
    return Font(name="Calibri", size=size, color=f"FF{colour}", **weight)


TINTS = {"error": _fill("FADBD8"), "warning": _fill("FFF2CC"), "skipped": _fill("EDEDED")}
_TOP, _WRAPPED = Alignment(vertical="top"), Alignment(vertical="top", wrap_text=True)
_HEADING = Alignment(vertical="center", wrap_text=True)
_EDGE = Side("thin", color=f"FF{RED}")
_MARK = {"font": _font(RED, bold=True), "border": Border(_EDGE, _EDGE, _EDGE, _EDGE)}
_LOOKS: dict[str, dict[str, Any]] = {
    "plain": {"alignment": _TOP},
    "wrapped": {"alignment": _WRAPPED},
    "right": {"alignment": Alignment("right", "top")},
    "link": {"alignment": _TOP, "font": _font("0563C1", underline="single")},
    "header": {"alignment": _HEADING, "font": _font(bold=True), "fill": _fill("E7E6E6")},
    "result header": {"alignment": _HEADING, "font": _font("FFFFFF", bold=True), "fill": _fill(NAVY)},
    "figures header": {
        "alignment": Alignment("right", "center", wrap_text=True),
        "font": _font(bold=True),
        "fill": _fill("E7E6E6"),
    },
    "title": {"alignment": _WRAPPED, "font": _font(NAVY, 16, bold=True)},
    "heading": {"alignment": Alignment(vertical="bottom", wrap_text=True), "font": _font(NAVY, 13, bold=True)},
    "aside": {"alignment": _WRAPPED, "font": _font(GREY, italic=True)},
}
_LINE_HEIGHTS = {"title": 24, "heading": 20}
_LONGEST = 1500  # characters: a row cannot be high enough to show more


def apply(cell: Cell | MergedCell, wanted: Format) -> None:
    cell.number_format = wanted.number
    for name, value in (_LOOKS[wanted.look] | (_MARK if wanted.marked else {})).items():
        setattr(cell, name, value)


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
class Pen:
    """Writes a sheet of text and small tables from top to bottom."""

    sheet: Worksheet
    widths: tuple[int, ...]
    row: int = 1

    def __post_init__(self) -> None:
        self.sheet.sheet_view.showGridLines = False
        for place, each in enumerate(self.widths):
            self.sheet.column_dimensions[column_letter(place)].width = each

    def line(self, *values: str | tuple[float, str] | None, look: str = "wrapped", spread: bool = True) -> None:
        """Write a row of texts and of numbers with their formats. With `spread`, the last text takes the rest."""
        high = 1
        for place, value in enumerate(values):
            cell = self.sheet.cell(self.row, place + 1)
            if isinstance(value, tuple):
                cell.value = value[0]
                apply(cell, Format(value[1]))
            elif value is not None:
                words, room = shortened(value, _LONGEST), self.widths[place]
                cell.value = (
                    words
                    if words.isprintable() and "_x" not in words
                    else storable(pa.array([words], text.TEXT))[0].as_py()
                )
                cell.data_type = "s"  # whatever it begins with
                apply(cell, Format(look="figures header" if look == "header" and place and not spread else look))
                if spread and place == len(values) - 1 < len(self.widths) - 1:
                    self.sheet.merged_cells.add(f"{cell.coordinate}:{column_letter(len(self.widths) - 1)}{self.row}")
                    room = sum(self.widths[place:])
                high = max(high, lines(words, room * 15 / _LINE_HEIGHTS.get(look, 15) - 1))
        self.sheet.row_dimensions[self.row].height = min(high * _LINE_HEIGHTS.get(look, 15) + 2, 409)
        self.row += 1

    def heading(self, words: str) -> None:
        self.row += 1
        self.line(words, look="heading")
