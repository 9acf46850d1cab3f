"""Conditions on a result that a job is to tell of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.analyses.analysis import Analysis
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.cells.parsing import option_number
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.errors import UsageError
from bayes_batch.messages import option, worded
from bayes_batch.problems.rules import STATUSES
from bayes_batch.spec.columns import Kind
from bayes_batch.spec.conditions import EMPTY, Condition
from bayes_batch.spec.request import FOUR_CELLS
from bayes_batch.spec.results import STATUS, ResultStyle
from bayes_batch.tables.arrays import Mask, to_mask
from bayes_batch.tables.text import listed

_WORDS = {"<=": "at most", ">=": "at least", "!=": "is not", "<": "below", ">": "above", "=": "is"}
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
    condition: Condition
    numbers: tuple[float, ...] = ()  # its values, where the result is a number
    other: str | None = None  # a second result, which stands in the place of the value
    only_latest: bool = False  # whether it is about the latest period alone

    @classmethod
    def of(cls, written: str, analyses: Iterable[Analysis], name: str = "alert") -> "Alert":
        """Parse a condition such as "ppv < 50%", as the option of that name gives it."""
        condition = Condition.of(name, written)
        result, values = condition.subject, condition.values
        styles = {each.name: each.style for analysis in analyses for each in (*analysis.catalogue, STATUS)}
        if result not in styles:
            raise UsageError(
                worded(option(name), f' names "{result}", which is no result. Choose from: {", ".join(styles)}.')
            )
        if values == (EMPTY,) and not condition.is_ordered:
            return cls(condition)
        if styles[result] is ResultStyle.TEXT:
            choices = _CHOICES.get(result)
            if condition.is_ordered or (choices and not set(values) <= set(choices)):
                allowed = ", ".join(choices or ["any text"])
                raise UsageError(
                    worded(option(name), f": {result} is text, which takes = or != and one of: {allowed}.")
                )
            return cls(condition)
        if styles.get(values[0], ResultStyle.TEXT) is not ResultStyle.TEXT:
            return cls(condition, other=values[0])
        kinds = (
            Kind.PROBABILITY if styles[result] is ResultStyle.PROBABILITY and each != "1" else Kind.NUMBER
            for each in values
        )
        return cls(
            condition, tuple(option_number(option(name), each, kind) for each, kind in zip(values, kinds, strict=True))
        )

    @property
    def written(self) -> str:
        return self.condition.written

    @property
    def result(self) -> str:
        return self.condition.subject

    @property
    def results(self) -> set[str]:
        return {self.result, self.other or self.result}

    @property
    def in_words(self) -> str:
        """Return the condition as a page has it: "PPV below 50%"."""
        value = _spoken(self.other) if self.other else listed(self.condition.values, "or")
        return f"{_spoken(self.result)} {_WORDS[self.condition.comparison]} {value}"

    def met(self, columns: Mapping[str, Any]) -> Mask:
        """Return the rows that meet it. An empty result meets only `= empty`."""
        column, condition = columns[self.result], self.condition
        if self.other or self.numbers:
            return condition.met(column, [(each, each) for each in self.numbers or [columns[self.other or ""]]])
        written = pa.array(column, from_pandas=True)
        is_empty = to_mask(written.is_null())
        is_equal = (
            is_empty
            if condition.values == (EMPTY,)
            else to_mask(pc.is_in(written, pa.array(condition.values, written.type)))
        )
        return is_equal if condition.comparison == "=" else ~is_equal & ~is_empty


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


def latest_rows(table: AnalysedTable, rows: AnalysedRows) -> Mask:
    """Return the rows of the latest period with output, and of the one before it for a source that is short there."""
    assert table.period is not None
    values = rows.values or {}
    amounts = [values[name] for name in ("output_total", "trials_total", "defects_total") if name in values][:1]
    output = np.nansum(amounts or [values[cell] for cell in FOUR_CELLS], axis=0)
    period = pd.Series(rows.block.cells(table.period).to_pylist(), dtype=object)
    *_, before, last = None, None, *sorted(set(period[output > 0].dropna()))
    series = rows.groups([index for index in table.names if index != table.period])
    is_latest = (period == last).to_numpy()
    usual = pd.Series(np.where(~is_latest & (output > 0), output, np.nan)).groupby(series.codes).transform("median")
    return is_latest | ((period == before).to_numpy() & (2 * series.total(output * is_latest) < usual.to_numpy()))
