"""The workbook's colours and fonts."""

from typing import Any

from openpyxl.cell.cell import Cell, MergedCell
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side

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


def apply(cell: Cell | MergedCell, wanted: Format) -> None:
    cell.number_format = wanted.number
    for name, value in (_LOOKS[wanted.look] | (_MARK if wanted.marked else {})).items():
        setattr(cell, name, value)
