"""Conditions on a result that a job is to tell of."""

import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow.compute as pc

from bayes_batch.analyses.analysis import Analysis
from bayes_batch.cells.parsing import option_number
from bayes_batch.errors import UsageError
from bayes_batch.problems.rules import STATUSES
from bayes_batch.spec.columns import Kind
from bayes_batch.spec.results import STATUS, ResultStyle
from bayes_batch.tables.arrays import Mask, to_mask

_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_WORDS = {"<=": "at most", ">=": "at least", "==": "is", "!=": "is not", "<": "below", ">": "above", "=": "is"}
_SIGNS = str.maketrans({"≤": "<=", "≥": ">="})
_SPOKEN = {
    "likelihood_used": "rate",
    "control_high": "its control limit",
    "control_low": "its control limit",
    "ppv": "PPV",
    "npv": "NPV",
}
MOST_ROWS = 100


@dataclass(frozen=True)
class Alert:
    written: str
    result: str
    comparison: str
    value: float | str
    other: str | None = None  # a second result, which stands in the place of the value
    only_latest: bool = False  # whether it is about the latest period alone

    @classmethod
    def of(cls, written: str, analyses: Iterable[Analysis]) -> "Alert":
        """Parse a condition such as "ppv < 50%". Nothing in it is ever run."""
        found = re.fullmatch(rf"\s*(\w+)\s*({'|'.join(_COMPARISONS)})\s*(\S.*?)\s*", written.translate(_SIGNS))
        if not found:
            raise UsageError(
                f'--alert takes a result, a comparison and a value, as in "ppv < 50%", and not "{written}".'
            )
        name, comparison, value = found.groups()
        styles = {each.name: each.style for analysis in analyses for each in (*analysis.catalogue, STATUS)}
        if name not in styles:
            raise UsageError(f'--alert names "{name}", which is no result. Choose from: {", ".join(styles)}.')
        if styles[name] is ResultStyle.TEXT:
            words, choices = value.strip("\"'"), _CHOICES.get(name)
            if comparison not in ("=", "==", "!=") or (choices and words not in choices):
                raise UsageError(
                    f"--alert: {name} is text, which takes == or != and one of: {', '.join(choices or ['any text'])}."
                )
            return cls(written, name, comparison, words)
        if styles.get(value, ResultStyle.TEXT) is not ResultStyle.TEXT:
            return cls(written, name, comparison, np.nan, value)
        is_chance = styles[name] is ResultStyle.PROBABILITY and value != "1"
        return cls(
            written, name, comparison, option_number("--alert", value, Kind.PROBABILITY if is_chance else Kind.NUMBER)
        )

    @property
    def results(self) -> set[str]:
        return {self.result, self.other or self.result}

    @property
    def in_words(self) -> str:
        """Return the condition as a page has it: "PPV below 50%"."""
        value = _spoken(self.other) if self.other else self.written.translate(_SIGNS).partition(self.comparison)[2]
        return f"{_spoken(self.result)} {_WORDS[self.comparison]} {value.strip()}"

    def met(self, columns: Mapping[str, Any]) -> Mask:
        """Return the rows that meet it. An empty result meets none."""
        column = columns[self.result]
        if isinstance(self.value, str):
            return to_mask((pc.not_equal if self.comparison == "!=" else pc.equal)(column, self.value))
        value = columns[self.other] if self.other else self.value
        column = np.where(np.isclose(column, value, rtol=1e-12, atol=0), value, column)  # 0.1 + 0.2 is 0.3
        return _COMPARISONS[self.comparison](column, value) & ~np.isnan(column) & ~np.isnan(value)


def _spoken(result: str) -> str:
    return _SPOKEN.get(result, result.removesuffix("_used").replace("_", " "))


_CHOICES = {"status": STATUSES, "decision": ("rule out", "test", "treat"), "is_worse": ("yes", "no")}


@dataclass
class Raised:
    """The rows of one table that meet an alert."""

    alert: Alert
    count: int = 0
    has_values: bool = False  # whether any row has the result at all
    rows: list[dict[str, Any]] = field(default_factory=list)  # the first ones: each with its label and its value
