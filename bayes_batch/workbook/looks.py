"""The workbook's colours and fonts."""

from typing import Any

from openpyxl.cell.cell import Cell, MergedCell
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side

from bayes_batch.workbook.formats import Format

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
SERIES = ("0072B2", "E69F00", "009E73", "CC79A7", "000000")
NAVY, GREY, RED, QUIET = "1F4E79", "595959", "9C0006", "D0D0D0"


def _fill(colour: str) -> PatternFill:
    return PatternFill("solid", start_color=f"FF{colour}", end_color=f"FF{colour}")


def _font(colour: str = "000000", size: int = 11, **weight: Any) -> Font:
    return Font(name="Calibri", size=size, color=f"FF{colour}", **weight)


TINTS = {"error": _fill("FADBD8"), "warning": _fill("FFF2CC"), "skipped": _fill("EDEDED")}
_WRAPPED = Alignment(vertical="top", wrap_text=True)
_EDGE = Side("thin", color=f"FF{RED}")
_MARK = {"font": _font(RED, bold=True), "border": Border(_EDGE, _EDGE, _EDGE, _EDGE)}
_OWN, _RESULT = (
    {"font": _font(bold=True), "fill": _fill("E7E6E6")},
    {"font": _font("FFFFFF", bold=True), "fill": _fill(NAVY)},
)
_OVER_TEXT = Alignment("left", "center", wrap_text=True, indent=1)
_OVER_FIGURES = Alignment("right", "center", wrap_text=True, indent=2)  # clear of the filter's button
_LOOKS: dict[str, dict[str, Any]] = {
    "plain": {"alignment": Alignment(vertical="top")},
    "right": {"alignment": Alignment("right", "top")},
    "text": {"alignment": Alignment("left", "top", indent=1)},
    "wrapped text": {"alignment": Alignment("left", "top", wrap_text=True, indent=1)},
    "link": {"alignment": Alignment("left", "top", indent=1), "font": _font("0563C1", underline="single")},
    "own header": _OWN | {"alignment": _OVER_TEXT},
    "own figures header": _OWN | {"alignment": _OVER_FIGURES},
    "result header": _RESULT | {"alignment": _OVER_TEXT},
    "result figures header": _RESULT | {"alignment": _OVER_FIGURES},
    "wrapped": {"alignment": _WRAPPED},
    "header": _OWN | {"alignment": Alignment(vertical="center", wrap_text=True)},
    "figures header": _OWN | {"alignment": Alignment("right", "center", wrap_text=True)},
    "title": {"alignment": _WRAPPED, "font": _font(NAVY, 16, bold=True)},
    "heading": {"alignment": Alignment(vertical="bottom", wrap_text=True), "font": _font(NAVY, 13, bold=True)},
    "aside": {"alignment": _WRAPPED, "font": _font(GREY, italic=True)},
}


def apply(cell: Cell | MergedCell, wanted: Format) -> None:
    cell.number_format = wanted.number
    for name, value in (_LOOKS[wanted.look] | (_MARK if wanted.marked else {})).items():
        setattr(cell, name, value)
