"""The workbook's colours and fonts, as XlsxWriter's properties."""

from typing import Any

_NAVY, _GREY, _RED = "#1F4E79", "#595959", "#9C0006"
TINTS = {"error": "#FADBD8", "warning": "#FFF2CC", "skipped": "#EDEDED"}
_TOP = {"valign": "top"}
_WRAPPED = _TOP | {"text_wrap": True}
_TEXT = _TOP | {"align": "left", "indent": 1}
_MARK = {"font_color": _RED, "bold": True, "border": 1, "border_color": _RED}
_OWN = {"bold": True, "bg_color": "#E7E6E6", "valign": "vcenter", "text_wrap": True}
_RESULT = _OWN | {"font_color": "#FFFFFF", "bg_color": _NAVY}
_OVER_TEXT = {"align": "left", "indent": 1}
_OVER_FIGURES = {"align": "right", "indent": 2}  # clear of the filter's button
_RULED = {"valign": "vcenter", "text_wrap": True, "bottom": 1, "bottom_color": "#D0D0D0"}
_OF_TABLES = {"header": _OWN, "ruled": _RULED, "stressed": _RULED | {"bold": True}}
LOOKS: dict[str, dict[str, Any]] = {
    "plain": _TOP,
    "right": _TOP | {"align": "right"},
    "text": _TEXT,
    "wrapped text": _TEXT | _WRAPPED,
    "link": _TEXT | {"font_color": "#0563C1", "underline": 1},
    "own header": _OWN | _OVER_TEXT,
    "own figures header": _OWN | _OVER_FIGURES,
    "result header": _RESULT | _OVER_TEXT,
    "result figures header": _RESULT | _OVER_FIGURES,
    "wrapped": _WRAPPED,
    **_OF_TABLES,
    **{f"figures {name}": look | {"align": "right"} for name, look in _OF_TABLES.items()},
    "title": _WRAPPED | {"font_color": _NAVY, "font_size": 16, "bold": True},
    "heading": {"text_wrap": True, "font_color": _NAVY, "font_size": 13, "bold": True},
    "small heading": {"font_color": _NAVY, "font_size": 10, "bold": True},
    "answer": _WRAPPED | {"font_size": 12, "bold": True},
    "aside": _WRAPPED | {"font_color": _GREY, "font_size": 9},
}


def properties(number: str, look: str, marked: bool = False) -> dict[str, Any]:
    return {"num_format": number, **LOOKS[look], **(_MARK if marked else {})}
