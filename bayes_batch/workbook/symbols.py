"""Spreadsheet formulas, got by passing symbols through the arithmetic that computes the numbers."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from bayes_batch.analyses.analysis import Analysis
from bayes_batch.formulas.arithmetic import finite, magnified

OPERATORS: dict[Any, str] = {np.add: "+", np.subtract: "-", np.multiply: "*", np.divide: "/", np.maximum: "MAX"}
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2}


@dataclass(frozen=True)
class Symbol(NDArrayOperatorsMixin):
    """A column's name, or an operator with its operands."""

    head: str
    operands: tuple["Symbol | float", ...] = ()

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any) -> "Symbol":
        if ufunc not in OPERATORS:
            raise TypeError(f"{ufunc.__name__} cannot be written as a spreadsheet formula.")
        rounded = tuple(each if isinstance(each, Symbol) else round(each, 15) for each in operands)
        return Symbol(OPERATORS[ufunc], rounded)


@magnified.register
@finite.register
def _unchanged(symbol: Symbol) -> Symbol:
    """Leave out the steps that only keep floats within their range, since people read these formulas."""
    return symbol


class Group:
    """Stands in for the groups of a table."""

    def total(self, values: Symbol) -> Symbol:
        return Symbol("SUM", (values,))

    def rank(self, values: Symbol) -> Symbol:
        return Symbol("RANK", (values,))


def estimates(analysis: Analysis, wanted: Collection[str]) -> dict[str, Symbol]:
    """Return the formulas of those results, as far as they have any."""
    every = analysis.estimates({name: Symbol(name) for name in analysis.operands}, Group())
    return {name: symbol for name, symbol in every.items() if name in wanted}


def written(
    symbol: Symbol | float,
    names: Mapping[Symbol, str],
    column: Callable[[str], str] = str,
    over_group: Callable[[Symbol], str] | None = None,
    binding: int = 0,
) -> str:
    """Write a formula out, using a result's column wherever a part of it is that result.

    `binding` is how tightly the operator around it binds, or 0 for a whole formula.

    >>> written(Symbol("a") / (1 - Symbol("b")), {})
    'a/(1-b)'
    """
    if not isinstance(symbol, Symbol):
        return f"{symbol:.15g}"
    if not symbol.operands or (binding and symbol in names):
        return column(names.get(symbol, symbol.head))
    if over_group and symbol.head in ("SUM", "RANK"):
        return over_group(symbol)
    if symbol.head not in _BINDING:
        arguments = ",".join(written(each, names, column, over_group, 1) for each in symbol.operands)
        return f"{symbol.head}({arguments})"
    own = _BINDING[symbol.head]
    left = written(symbol.operands[0], names, column, over_group, own)
    right = written(symbol.operands[1], names, column, over_group, own + 1)
    formula = f"{left}{symbol.head}{right}"
    return f"({formula})" if own < binding else formula
