"""Spreadsheet formulas, got by passing symbols through the arithmetic that computes the numbers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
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
    operands: tuple["Symbol | float", ...] = field(default=())

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any) -> "Symbol":
        if ufunc not in OPERATORS:
            raise TypeError(f"{ufunc.__name__} cannot be written as a spreadsheet formula.")
        return Symbol(
            OPERATORS[ufunc], tuple(each if isinstance(each, Symbol) else round(each, 15) for each in operands)
        )


@magnified.register
@finite.register
def _unchanged(symbol: Symbol) -> Symbol:
    """What only keeps floats within their range has no place in a formula that people read."""
    return symbol


class Group:
    """Stands in for the groups of a table."""

    def total(self, values: Symbol) -> Symbol:
        return Symbol("SUM", (values,))

    def rank(self, values: Symbol) -> Symbol:
        return Symbol("RANK", (values,))


def estimates(analysis: Analysis) -> dict[str, Symbol]:
    return analysis.estimates({name: Symbol(name) for name in analysis.operands}, Group())


def written(
    symbol: Symbol | float,
    names: Mapping[Symbol, str],
    column: Callable[[str], str] = str,
    over_group: Callable[[Symbol], str] | None = None,
    binding: int = 0,
) -> str:
    """Write a formula out, using a result's column wherever a part of it is that result.

    >>> written(Symbol("a") / (1 - Symbol("b")), {})
    'a/(1-b)'
    """
    if not isinstance(symbol, Symbol):
        return f"{symbol:.15g}"
    if not symbol.operands or (binding and symbol in names):
        return column(names.get(symbol, symbol.head))
    if over_group and symbol.head in ("SUM", "RANK"):
        return over_group(symbol)
    if not (own := _BINDING.get(symbol.head, 0)):
        return f"{symbol.head}({','.join(written(each, names, column, over_group, 1) for each in symbol.operands)})"
    left, right = symbol.operands
    inner = written(left, names, column, over_group, own), written(right, names, column, over_group, own + 1)
    return ("({}{}{})" if own < binding else "{}{}{}").format(inner[0], symbol.head, inner[1])
