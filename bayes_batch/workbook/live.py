"""The point estimates as formulas over the `_used` columns."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.problems.rules import Status
from bayes_batch.spec.results import ResultStyle, Values
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Integers
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import column_letter
from bayes_batch.workbook import symbols
from bayes_batch.workbook.cell_xml import INFINITY
from bayes_batch.workbook.symbols import Symbol

GROUP = "group_number"
LONGEST_GROUP = 10_000  # each row sums over its group, so a spreadsheet's work grows with the square of this
_UFUNCS = {operator: ufunc for ufunc, operator in symbols.OPERATORS.items()}


def formulas(
    table: AnalysedTable, rows: AnalysedRows, groups: Groups | None, start: int, capacity: int
) -> dict[str, pa.Array]:
    """Return each result's formulas, for rows that are written from index `start` on sheets of `capacity`.

    A cell gets no formula where a spreadsheet would not reach the stored value: beside an ∞, for instance.
    """
    values = rows.values or {}
    headers = [*table.headers, *(result.name for result in table.results), GROUP]
    letters = {name: column_letter(index) for index, name in enumerate(headers)}
    styles = {result.name: result.style for result in table.results}
    shown = symbols.estimates(table.analysis, styles)
    names = {symbol: name for name, symbol in shown.items()}
    sheets, numbers = np.divmod(start + np.arange(len(rows.block)), capacity)
    fields = {"row": text.digits(numbers + 2)}
    operands = [values[name] for name in table.analysis.operands]
    live = (rows.status.status < Status.ERROR) & np.isfinite(operands).all(axis=0)
    found = {}
    if values.keys() >= {"step_number", "posterior"} and table.keys:
        previous = _previous_steps(rows.groups(table.keys), values["step_number"])
        follows = (previous >= 0) & (sheets[previous] == sheets)
        posterior_before = text.join(letters["posterior"], fields["row"].take(previous.clip(0)))
        found["prior_used"] = text.where(follows, posterior_before, None)
    if groups:
        first, last = _ends(groups)
        fields |= {"first": fields["row"].take(first), "last": fields["row"].take(last)}
        live &= (sheets[first] == sheets[last]) & (last - first < LONGEST_GROUP)

    for name, symbol in shown.items():
        may_be_infinite = symbol.head == "/" and styles[name] is not ResultStyle.PROBABILITY
        value = _evaluated(symbol, values, groups, may_be_infinite)
        agrees = np.isclose(value, values[name], rtol=1e-9, atol=0, equal_nan=True)
        formula = text.fill(_template(symbol, names, letters, may_be_infinite), **fields)
        found[name] = text.where(live & agrees, formula, None)
    return found


def _ends(groups: Groups) -> tuple[Integers, Integers]:
    """Return for each row the first and the last row of its group."""
    lasts = np.zeros(groups.count, int)
    lasts[groups.codes] = np.arange(len(groups.codes))
    return groups.firsts[groups.codes], lasts[groups.codes]


def _previous_steps(cases: Groups, steps: Floats) -> Integers:
    """Return the row that each row follows in its chain, or -1. A chain must have each step once."""
    order, starts = cases.order(steps, stable=True)
    previous = np.full(len(steps), -1)
    rises = np.diff(steps[order], prepend=0)
    in_doubt = Groups(cases.codes[order], cases.count).any(~starts & (rises == 0))
    follows = ~starts & (rises == 1) & ~in_doubt
    previous[order[follows]] = np.roll(order, 1)[follows]
    return previous


def _template(symbol: Symbol, names: Mapping[Symbol, str], letters: Mapping[str, str], may_be_infinite: bool) -> str:
    def cell(name: str) -> str:
        return f"{letters[name]}{{row}}"

    def span(name: str) -> str:
        return f"{letters[name]}${{first}}:{letters[name]}${{last}}"

    def over_group(part: Symbol) -> str:
        (operand,) = part.operands
        if part.head == "SUM":
            return f"SUMPRODUCT(({span(GROUP)}={cell(GROUP)})*{symbols.written(operand, {}, span, binding=2)})"
        ranked = names[operand]  # type: ignore[index]
        return f'1+COUNTIFS({span(GROUP)},{cell(GROUP)},{span(ranked)},"&gt;"&amp;{cell(ranked)}*(1+1E-12))'

    formula = symbols.written(symbol, names, cell, over_group)
    if may_be_infinite:
        above, below = (symbols.written(each, names, cell, over_group, 1) for each in symbol.operands)
        formula = f'IF(AND({below}=0,{above}&gt;0),"{INFINITY}",{formula})'
    return f'IFERROR({formula},"")' if "/" in formula or "COUNTIFS" in formula else formula


@np.errstate(all="ignore")
def _evaluated(symbol: Symbol | float, values: Values, groups: Groups | None, may_be_infinite: bool = False) -> Floats:
    """Return what a spreadsheet makes of a formula, where a division by 0 is an error that spreads."""
    if not isinstance(symbol, Symbol):
        return np.array(symbol, float)
    if not symbol.operands:
        return values[symbol.head]
    operands = [_evaluated(each, values, groups) for each in symbol.operands]
    if groups and symbol.head in ("SUM", "RANK"):
        return groups.total(np.nan_to_num(operands[0])) if symbol.head == "SUM" else groups.rank(operands[0])
    value = _UFUNCS[symbol.head](*operands)
    return value if may_be_infinite else np.where(np.isinf(value), np.nan, value)
