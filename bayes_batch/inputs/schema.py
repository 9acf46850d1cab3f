"""The pandera schemas that decide which numbers are valid.

Every check of a schema is run on every block. They are called one by one: `validate` would run the same checks,
but an environment variable can switch it off, and it spends ten times as long on wording errors that go unread.
"""

from functools import cache
from math import isfinite
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_batch.inputs.columns import Column, Constraint, Kind, Numbers
from bayes_batch.tables.arrays import Floats, Mask

if TYPE_CHECKING:  # pandera takes half as long to import as pandas, and `--help` does without it
    import pandera.pandas as pandera


def column_schema(column: Column) -> "pandera.Column":
    """Return the type and range of a column whose cells have been read as numbers."""
    import pandera.pandas as pandera

    least, greatest = column.kind.least, column.kind.greatest
    checks = [pandera.Check.in_range(least, greatest) if isfinite(greatest) else pandera.Check.ge(least)]
    return pandera.Column(float, checks, nullable=True, description=column.help)


def _custom(holds: Any, name: str) -> "pandera.Check":
    import pandera.pandas as pandera

    pandera.DataFrameSchema.register_default_backends(pd.DataFrame)
    return pandera.Check(holds, name=name)


@cache
def _checks(column: Column) -> list["pandera.Check"]:
    whole = _custom(lambda counts: counts == np.rint(counts), "whole")
    return [*column_schema(column).checks, *[whole] * (column.kind is Kind.COUNT and column.whole)]


def _failing(check: "pandera.Check", numbers: "pd.Series[float]") -> Mask | None:
    result = check(numbers)
    if result.check_passed:
        return None
    failing = np.zeros(len(numbers), bool)
    failing[result.failure_cases.index] = True
    return failing


def failures(column: Column, numbers: Floats) -> Mask | None:
    """Return the rows whose numbers fail a check of their column, if any do."""
    series = pd.Series(numbers, copy=False)
    found = [failing for check in _checks(column) if (failing := _failing(check, series)) is not None]
    return np.logical_or.reduce(found) if found else None


def breaches(constraint: Constraint, numbers: Numbers) -> Mask | None:
    """Return the rows that breach a constraint between two columns, if any do."""
    other = numbers[constraint.other.name]

    def holds(own: Any) -> Any:  # pandera leaves out the rows without a number
        return ~constraint.breached(own, other if len(own) == len(other) else other[own.index])

    check = _custom(holds, constraint.rule.code)
    return _failing(check, pd.Series(numbers[constraint.column.name], copy=False))
