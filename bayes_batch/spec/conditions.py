"""The conditions of --where, --positive and --alert. They are parsed, and never run as code."""

import csv
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayes_batch.errors import UsageError
from bayes_batch.messages import option, worded
from bayes_batch.tables.arrays import Floats, Mask

EMPTY = "empty"
COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "==": "=", "<>": "!=", "in": "="}
_SUBJECT = r'\s*(?:"(?P<quoted>[^"]+)"|(?P<bare>\S.*?))'
_PATTERNS = (
    rf"{_SUBJECT}\s*(?P<sign><=|>=|!=|==|<>|[<>=≤≥≠])\s*(?P<value>\S.*?)\s*",
    rf"{_SUBJECT}\s+(?P<sign>in)\s+(?P<value>\S.*?)\s*",
)


@dataclass(frozen=True)
class Condition:
    """A subject, compared with a value or with each of several.

    >>> Condition.of("where", "Machine in A, C").values, Condition.of("where", "Ct ≤ 35").comparison
    (('A', 'C'), '<=')
    """

    written: str
    subject: str
    comparison: str
    values: tuple[str, ...]
    is_literal: bool = False  # whether the value is in quotes, and so is neither `empty` nor a column

    @classmethod
    def of(cls, name: str, written: str) -> "Condition":
        """Parse the value of an option of that name."""
        found = next(filter(None, (re.fullmatch(each, written, re.DOTALL) for each in _PATTERNS)), None)
        if not found:
            fact = f' takes a column, one of = != < <= > >= in, and a value, as in "ppv < 50%", and not "{written}".'
            raise UsageError(worded(option(name), fact))
        value = found["value"]
        is_literal = bool(re.fullmatch(r"""(["']).*\1""", value))
        values = [value[1:-1] if is_literal else value]
        if found["sign"] == "in":
            values = [each.strip() for each in next(csv.reader([" ".join(value.split())], skipinitialspace=True))]
        comparison = _SPELLINGS.get(found["sign"], found["sign"])
        return cls(written, found["quoted"] or found["bare"], comparison, tuple(values), is_literal)

    @property
    def is_ordered(self) -> bool:
        return self.comparison not in ("=", "!=")

    def met(self, numbers: Floats, bounds: Sequence[tuple[Any, Any]]) -> Mask:
        """Compare numbers with each value, given as its least and its greatest, as a month's are. NaN meets nothing."""
        (low, high), *_ = bounds
        if self.is_ordered:
            bound = low if self.comparison in ("<", ">=") else high
            rounded = np.where(np.isclose(numbers, bound, rtol=1e-12, atol=0), bound, numbers)  # 0.1 + 0.2 is 0.3
            return COMPARISONS[self.comparison](rounded, bound)
        within = [((numbers >= low) & (numbers <= high)) | np.isclose(numbers, low, 1e-12, 0) for low, high in bounds]
        is_equal = np.logical_or.reduce(within)
        return is_equal if self.comparison == "=" else ~is_equal & ~np.isnan(numbers) & ~np.isnan(low)
