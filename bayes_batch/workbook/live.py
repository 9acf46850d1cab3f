"""The point estimates as formulas over the `_used` columns."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.analysis import GROUP, PREVIOUS, Style, Values
from bayes_batch.plans.plan import Plan
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Mask
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import column_letter
from bayes_batch.workbook import symbols
from bayes_batch.workbook.cell_xml import INFINITY
from bayes_batch.workbook.symbols import Symbol

LONGEST_GROUP = 10_000  # each row sums over its group, so a spreadsheet's work grows with the square of this
_UFUNCS = {operator: ufunc for ufunc, operator in symbols.OPERATORS.items()}


def formulas(plan: Plan, values: Values, sound: Mask, start: int, capacity: int) -> dict[str, pa.Array]:
    """Return each result's formulas, for rows that are written from index `start` on sheets of `capacity`.

    A cell gets no formula where a spreadsheet would not reach the stored value: beside an ∞, for instance.
    """
    letters = {result.name: column_letter(place) for place, result in enumerate(plan.results, len(plan.headers))}
    letters[GROUP] = column_letter(len(plan.headers) + len(plan.results))
    styles = {result.name: result.style for result in plan.results}
    shown = {name: symbol for name, symbol in symbols.estimates(plan.analysis).items() if name in styles}
    names = {symbol: name for name, symbol in shown.items()}
    sheets, rows = np.divmod(start + np.arange(len(sound)), capacity)
    fields = {"row": text.digits(rows + 2)}
    live = sound & np.isfinite([values[name] for name in plan.analysis.live]).all(axis=0)
    found = {}
    groups = None
    if PREVIOUS in values:
        previous = np.nan_to_num(values[PREVIOUS]).astype(int)
        follows = ~np.isnan(values[PREVIOUS]) & (sheets[previous] == sheets)
        found["prior_used"] = text.where(follows, text.join(letters["posterior"], fields["row"].take(previous)), None)
    elif GROUP in values:
        groups = Groups.of([pa.array(np.nan_to_num(values[GROUP], nan=-1)).dictionary_encode()], len(sound))
        first, last = groups.firsts[groups.codes], np.zeros(groups.count, int)
        last[groups.codes] = np.arange(len(sound))
        last = last[groups.codes]
        fields |= {"first": fields["row"].take(first), "last": fields["row"].take(last)}
        live &= (sheets[first] == sheets[last]) & (last - first < LONGEST_GROUP)

    for name, symbol in shown.items():
        may_be_infinite = symbol.head == "/" and styles[name] is not Style.PROBABILITY
        value = _evaluated(symbol, values, groups, may_be_infinite)
        agrees = np.isclose(value, values[name], rtol=1e-9, atol=0, equal_nan=True)
        formula = text.fill(_template(symbol, names, letters, may_be_infinite), **fields)
        found[name] = text.where(live & agrees, formula, None)
    return found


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
