"""A part of a sheet, as --range names it."""

import re
from dataclasses import dataclass
from functools import reduce

from bayes_batch.errors import UsageError
from bayes_batch.messages import option, worded

_RANGE = re.compile(r"([A-Z]{1,3})?([1-9]\d*)?:([A-Z]{1,3})?([1-9]\d*)?")


@dataclass(frozen=True)
class CellRange:
    """Rows are numbered from 1, as in a sheet, and columns from 0. None leaves a side open.

    >>> CellRange.of("D2:E")
    CellRange(top=2, bottom=None, left=3, right=4)
    """

    top: int | None = None  # the header's row
    bottom: int | None = None
    left: int = 0
    right: int | None = None

    @classmethod
    def of(cls, written: str | None) -> "CellRange":
        if written is None:
            return cls()
        if found := _RANGE.fullmatch(written.upper().replace("$", "").strip()):
            top, bottom = (int(each) if each else None for each in found.group(2, 4))
            left, right = (_column_number(each) if each else None for each in found.group(1, 3))
            if (bottom is None or bottom > (top or 0)) and (right is None or right >= (left or 0)):
                return cls(top, bottom, left or 0, right)
        raise UsageError(
            worded(
                option("range"), f' takes a header and its rows, such as A5:F120, D2:E or 5:120, and not "{written}".'
            )
        )

    @property
    def columns(self) -> slice:
        return slice(self.left, None if self.right is None else self.right + 1)


def _column_number(letters: str) -> int:
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters, 0) - 1
