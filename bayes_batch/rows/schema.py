"""The pandera schemas that decide which numbers are valid.

pandera takes half as long to import as pandas, so this module is imported only when there is a block to check.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, lru_cache, partial
from math import isfinite
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pandera
from pandera.backends.pandas import builtin_checks  # noqa: F401 (which registers them)
from pandera.backends.pandas.checks import PandasCheckBackend
from pandera.backends.pandas.components import ColumnBackend
from pandera.backends.pandas.container import DataFrameSchemaBackend
from pandera.config import ValidationDepth, get_config_context, reset_config_context
from pandera.errors import SchemaErrors

from bayes_batch.problems import rules
from bayes_batch.problems.rules import Rule
from bayes_batch.spec.columns import Column, Constraint, Kind, NamedNumbers
from bayes_batch.tables.arrays import Floats, Mask

_ONE_AT_A_TIME = Lock()  # older releases of pandera keep their settings in a global
_RULES = {"greater_than_or_equal_to": rules.TOO_LOW, "less_than_or_equal_to": rules.TOO_HIGH, "whole": rules.NOT_WHOLE}


# An environment variable can give pandera other backends, which do not tell each failing row. These name their own.
class _Schema(pandera.DataFrameSchema):
    @classmethod
    def get_backend(cls, *_: Any, **__: Any) -> Any:
        return DataFrameSchemaBackend()


class _Column(pandera.Column):
    @classmethod
    def get_backend(cls, *_: Any, **__: Any) -> Any:
        return ColumnBackend()


class _Check(pandera.Check):
    @classmethod
    def get_backend(cls, *_: Any, **__: Any) -> Any:
        return PandasCheckBackend


def range_checks(
    column: Column, check: type[pandera.Check] = pandera.Check, per: float = 1, **settings: Any
) -> list[pandera.Check]:
    """Return the checks of the least and the greatest number that a column may hold, where `per` make 100%."""
    bounds = ((check.ge, column.kind.least), (check.le, column.kind.greatest))
    return [make(bound if per == 1 else bound * per, **settings) for make, bound in bounds if isfinite(bound)]


def checks_of(
    column: Column, check: type[pandera.Check] = pandera.Check, per: float = 1, **settings: Any
) -> list[pandera.Check]:
    found = range_checks(column, check, per, **settings)
    if column.kind is Kind.COUNT and column.whole:
        found.append(check(lambda counts: counts == np.rint(counts), name="whole", **settings))
    return found


@cache
def _of_columns(columns: tuple[tuple[str, Column], ...]) -> _Schema:
    return _Schema(
        {name: _Column(checks=checks_of(column, _Check, n_failure_cases=1), nullable=True) for name, column in columns}
    )


@cache
def _of_constraints(constraints: tuple[Constraint, ...]) -> _Schema:
    def holds(constraint: Constraint, frame: pd.DataFrame) -> Any:
        return ~constraint.breached(frame[constraint.column.name], frame[constraint.other.name])  # type: ignore[arg-type]

    checks = [
        _Check(partial(holds, each), name=str(number), n_failure_cases=1, ignore_na=False)
        for number, each in enumerate(constraints)
    ]
    return _Schema(checks=checks)


def _failing(schema: _Schema, numbers: NamedNumbers) -> Iterator[tuple[Any, Mask]]:
    """Validate, whatever pandera's settings say, and yield each error with its rows."""
    frame, errors = pd.DataFrame(dict(numbers), copy=False), []
    with _ONE_AT_A_TIME:
        settings = get_config_context(validation_depth_default=None)
        reset_config_context(
            replace(settings, validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA)
        )
        try:
            schema.validate(frame, lazy=True, inplace=True)
        except SchemaErrors as found:
            errors = found.schema_errors
        finally:
            reset_config_context(settings)
    for error in errors:
        rows = np.zeros(len(frame), bool)
        rows[error.check_output.index[~error.check_output.to_numpy()]] = True
        yield error, rows


def failures(columns: Mapping[str, Column], numbers: NamedNumbers) -> Iterator[tuple[str, Rule, Mask]]:
    """Yield each input that has invalid numbers, with the rule that they break and their rows."""
    if suspects := {name: each for name, each in columns.items() if not _passes(each, _extremes(each, numbers[name]))}:
        for error, rows in _failing(_of_columns(tuple(suspects.items())), {name: numbers[name] for name in suspects}):
            yield error.schema.name, _RULES[error.check.name], rows


def _extremes(column: Column, numbers: Floats) -> tuple[float, ...]:
    """Return a few numbers that are valid only if all are. Rounded outwards, they serve many blocks."""
    least, greatest = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
    if least > greatest:
        return ()
    has_fractions = column.kind is Kind.COUNT and (np.rint(numbers) != numbers)[~np.isnan(numbers)].any()
    return -_power_of_two_above(-least), _power_of_two_above(greatest), *([0.5] if has_fractions else [])


def _power_of_two_above(number: float) -> float:
    fraction, exponent = np.frexp(number)
    return float(np.ldexp(1 if fraction > 0.5 else -0.5, exponent) if 0.5 < abs(fraction) < 1 else number)


@lru_cache(maxsize=4096)
def _passes(column: Column, numbers: tuple[float, ...]) -> bool:
    return not list(_failing(_of_columns((("extremes", column),)), {"extremes": np.array(numbers, float)}))


def breaches(constraints: tuple[Constraint, ...], numbers: NamedNumbers) -> dict[Constraint, Mask]:
    """Return the rows that breach each constraint between two columns, for those that any row does."""
    names = {column.name: numbers[column.name] for each in constraints for column in (each.column, each.other)}
    if not any(each.breached(names[each.column.name], names[each.other.name]).any() for each in constraints):
        return {}
    found = _failing(_of_constraints(constraints), names)
    return {constraints[int(error.check.name)]: rows for error, rows in found}
