"""The pandera schemas that decide which numbers are valid."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from math import isfinite
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_batch.inputs.columns import Column, Constraint, Kind, Numbers
from bayes_batch.tables.arrays import Mask

if TYPE_CHECKING:  # pandera takes half as long to import as pandas, and `--help` does without it
    import pandera.pandas as pandera

TOO_LOW, TOO_HIGH, NOT_WHOLE = "greater_than_or_equal_to", "less_than_or_equal_to", "whole"


def column_schema(column: Column, **settings: Any) -> "pandera.Column":
    """Return the type and range of a column whose cells have been read as numbers."""
    import pandera.pandas as pandera

    kind = column.kind
    bounds = ((pandera.Check.ge, kind.least), (pandera.Check.le, kind.greatest))
    checks = [check(bound, **settings) for check, bound in bounds if isfinite(bound)]
    return pandera.Column(float, checks, nullable=True, description=column.help)


@lru_cache(maxsize=128)
def _schema(columns: tuple[tuple[str, Column], ...], constraints: tuple[Constraint, ...]) -> Any:
    import pandera.pandas as pandera

    schemas = {name: column_schema(column, n_failure_cases=1) for name, column in columns}
    for name, column in columns:
        if column.kind is Kind.COUNT:
            schemas[name].checks.append(pandera.Check(lambda c: c == c.round(), name=NOT_WHOLE, n_failure_cases=1))
    checks = [
        pandera.Check(lambda frame, each=each: not each.breached(_arrays(frame)).any(), name=str(number))
        for number, each in enumerate(constraints)
    ]
    return pandera.DataFrameSchema(schemas, checks)


def _arrays(frame: pd.DataFrame) -> Numbers:
    return {name: frame[name].to_numpy() for name in frame.columns}


def _errors(schema: Any, numbers: Numbers) -> list[Any]:
    from pandera.config import ValidationDepth, config_context
    from pandera.errors import SchemaErrors

    # pandera's environment variables can switch validation off, and must not do so here.
    with config_context(validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA):
        try:
            schema.validate(pd.DataFrame(numbers, copy=False), lazy=True, inplace=True)
        except SchemaErrors as errors:
            return errors.schema_errors
    return []


def failures(columns: Mapping[str, Column], numbers: Numbers) -> Iterator[tuple[str, str, Mask]]:
    """Yield each column that fails a check, the check's name, and the rows that fail it."""
    for error in _errors(_schema(tuple(columns.items()), ()), numbers):
        name = error.schema.name
        failed = np.zeros(len(numbers[name]), bool)
        failed[error.check_output.index[~error.check_output.to_numpy(bool)]] = True
        yield name, error.check.name, failed & ~np.isnan(numbers[name])


def breaches(constraints: tuple[Constraint, ...], numbers: Numbers) -> Iterator[tuple[Constraint, Mask]]:
    """Yield each constraint that some rows breach, and those rows."""
    for error in _errors(_schema((), constraints), numbers) if constraints else ():
        constraint = constraints[int(error.check.name)]
        yield constraint, constraint.breached(numbers)
