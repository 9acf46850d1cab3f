"""The cell formats of streamed rows. A format's id is its place in `FORMATS`, in every workbook."""

from bisect import bisect
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from bayes_batch.spec.results import ResultStyle
from bayes_batch.tables.arrays import Floats, Integers
from bayes_batch.tables.cells import CellType
from bayes_batch.workbook.looks import LOOKS


@dataclass(frozen=True)
class Format:
    number: str = "General"
    look: str = "plain"  # one of those in looks.py
    marked: bool = False


@dataclass(frozen=True)
class FormatBySize:
    """Number formats by size: `formats[i]` serves from `bounds[i - 1]` to below `bounds[i]`."""

    bounds: tuple[float, ...]
    formats: tuple[str, ...]

    def of(self, number: float) -> str:
        return self.formats[bisect(self.bounds, abs(number))]

    def ids(self, numbers: Floats) -> Integers | int:
        ids = np.array([format_id(Format(number)) for number in self.formats])
        sizes = np.abs(numbers)
        least, most = np.searchsorted(self.bounds, (np.fmin.reduce(sizes), np.fmax.reduce(sizes)), "right")
        if least == most:
            return int(ids[least])
        places = np.full(len(sizes), least, np.int8)
        for bound in self.bounds[least:most]:
            places += sizes >= bound
        return ids[places]


_ABOVE_ZERO = 5e-324
_NEARING = ("0.0000000%", "0.00000%", "0.000%")
FORMATS_BY_SIZE = {
    # However near it comes, only 0 shows as 0% and only 1 as 100%.
    ResultStyle.PROBABILITY: FormatBySize(
        (_ABOVE_ZERO, 1e-9, 1e-6, 1e-4, 0.01, 0.99 + 1e-9, 1 - 1e-4, 1 - 1e-6, 1 - 1e-9, 1),
        ("0%", '"<0.0000001%"', *_NEARING, "0.0%", *_NEARING[::-1], '">99.9999999%"', "0%"),
    ),
    ResultStyle.RATIO: FormatBySize(
        (_ABOVE_ZERO, 0.001, 0.1, 1000, 1e9), ("0", "0.0E+00", "0.0000", "0.00", "#,##0", "0.0E+00")
    ),
    ResultStyle.AMOUNT: FormatBySize((_ABOVE_ZERO, 0.001, 0.1, 1e7), ("0", "0.0E+00", "0.0000", "#,##0.0", "0.0E+00")),
    ResultStyle.WHOLE: FormatBySize((1e11,), ("#,##0", "0.0E+00")),
    ResultStyle.NUMBER: FormatBySize(
        (_ABOVE_ZERO, 0.001, 1e5, 1e9), ("0", "0.00000E+00", "0.0#####", "0.0#", "0.00000E+00")
    ),
}
# A formula's value changes under its format, so the format itself must adapt.
LIVE = {
    ResultStyle.PROBABILITY: "[<0.001]0.00000%;[>0.999]0.00000%;0.0%",
    ResultStyle.RATIO: "[=0]0;[<0.1]0.0E+00;0.00",
    ResultStyle.AMOUNT: "[=0]0;[<0.1]0.0E+00;#,##0.0",
}
_WITHOUT_LITERALS = {'"<0.0000001%"': "0.0E+00", '">99.9999999%"': "0.0000000000000%"}
WRITTEN = {  # the user's own cells
    CellType.TEXT: "General",
    CellType.NUMBER: "General",
    CellType.PERCENT: "0.0######%",
    CellType.BOOLEAN: "General",
    CellType.DATE: "yyyy-mm-dd",
    CellType.DATETIME: "yyyy-mm-dd hh:mm:ss",
    CellType.TIME: "[h]:mm:ss",
}
WHOLE = "0"
DECIMALS = ("General", *(f"0.{'0' * decimals}" for decimals in range(1, 7)))

COLUMN_HEADERS = {  # by whether the column is a result, and whether it holds figures
    (False, False): "own header",
    (False, True): "own figures header",
    (True, False): "result header",
    (True, True): "result figures header",
}

_OWN = [*map(Format, (*WRITTEN.values(), WHOLE, *DECIMALS)), Format(look="text"), Format(look="wrapped text")]
FORMATS = tuple(
    dict.fromkeys(
        [
            *_OWN,
            *(replace(each, marked=True) for each in _OWN),
            *(Format(number) for by_size in FORMATS_BY_SIZE.values() for number in by_size.formats),
            *map(Format, (*LIVE.values(), *_WITHOUT_LITERALS.values())),
            *(Format(look=look) for look in LOOKS),
        ]
    )
)
MARKED = len(set(_OWN))  # added to the id of a user's cell, it gives the id of that cell at fault


@cache
def format_id(wanted: Format) -> int:
    return FORMATS.index(wanted) + 1  # 0 is the default


# A format such as "<0.0000001%" would go on showing after an edit. This maps its id to one that shows digits.
DIGITS_FOR = {format_id(Format(literal)): format_id(Format(digits)) for literal, digits in _WITHOUT_LITERALS.items()}
