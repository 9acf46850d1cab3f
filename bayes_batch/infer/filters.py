"""What the conditions of --where and --positive compare, and whether they have found what they name."""

from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.cells import dates
from bayes_batch.errors import UnusableInput, UsageError
from bayes_batch.infer.headers import anatomy, fitting
from bayes_batch.infer.headers.matching import find, require
from bayes_batch.infer.question import ReadAgain
from bayes_batch.infer.units import date_orders
from bayes_batch.messages import option, worded
from bayes_batch.rows.balance import Fate
from bayes_batch.rows.facts import Facts
from bayes_batch.rows.filters import Filter
from bayes_batch.rows.layout import Layout
from bayes_batch.spec import spans
from bayes_batch.spec.columns import Kind
from bayes_batch.spec.conditions import EMPTY, Condition
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.tables import cells, keys, text
from bayes_batch.tables.arrays import to_mask
from bayes_batch.tables.table import Table
from bayes_batch.tables.text import listed, quoted


def of(name: str, condition: Condition, table: Table, options: ReadingOptions, layout: Layout | None = None) -> Filter:
    """Return a condition as it is tried: on dates or numbers where both its sides are such, and else on names."""
    index = require(option(name), condition.subject, table.headers)
    written, values = table.head.cells(index), pa.array(condition.values, text.TEXT)
    found = Filter(condition, index, Kind.KEY, ignores_case=options.ignore_case)
    if layout and index in layout.keys and index not in (*layout.filled_down, *layout.default_names):
        found = replace(found, as_written=condition.values == (EMPTY,))
    is_a_name = to_mask(pc.is_in(values, keys.encode(written).dictionary)).any() or condition.is_literal
    other = None if is_a_name or condition.values[1:] else find(condition.values[0], table.headers)
    if other is not None:
        found, values = replace(found, other=other), table.head.cells(other)
    kind = _kind(written, values, condition.is_ordered)
    if kind is Kind.KEY or EMPTY in condition.values:
        if condition.is_ordered:
            raise UsageError(worded(option(**{name: condition.written}), " needs numbers or dates on both its sides."))
        return found
    if kind is Kind.DATE:
        order = date_orders.of_column(layout, table.head, index) if layout else options.dates
        has_times = not np.isnan(dates.seconds_of_the_day(values[:100])).all()
        found = replace(found, kind=kind, date_order=order, has_times=has_times)
    else:
        found = replace(found, kind=kind, per=_per(table.headers[index], index, layout) if other is None else 1)
    return found if other is not None else replace(found, bounds=_bounds(name, found, values, written))


def _kind(written: pa.Array, values: pa.Array, is_ordered: bool) -> Kind:
    if all(fitting.holds_values(each, Kind.DATE) for each in (written, values)) and not fitting.holds_values(
        values, Kind.NUMBER
    ):
        return Kind.DATE
    is_padded = text.matches(cells.to_text(values), r"^0\d").any()  # 007 is a name
    has_percents = any(text.matches(cells.to_text(each[:1000]), "%").any() for each in (written, values))
    kind = Kind.PROBABILITY if has_percents else Kind.NUMBER
    is_numeric = fitting.holds_numbers(values, kind) and (
        is_ordered or (fitting.holds_numbers(written, kind) and not is_padded)
    )
    return kind if is_numeric else Kind.KEY


def _per(header: str, index: int, layout: Layout | None) -> float:
    for name, own in layout.input_columns.items() if layout else ():
        if own == index and layout and layout.notations:
            return layout.notation(name).per
    return anatomy.read(header).per or 1


def _bounds(name: str, found: Filter, values: pa.Array, written: pa.Array) -> tuple[tuple[float, float], ...]:
    parsed = found.read(values, None if text.contains(values, b",") else ".")
    typed = option(**{name: found.condition.written})
    if np.isnan(parsed.numbers).any():
        raise UsageError(worded(typed, " has a value that is unclear. Write it like 1234.5 or 2026-03-31."))
    is_bare = np.isnan(parsed.detail("per")) & (parsed.numbers >= 1) & (found.kind is Kind.PROBABILITY)
    if is_bare.any() and text.matches(cells.to_text(written[:1000]), "%").any():
        raise UsageError(worded(typed, " compares percents with a bare number. Write it with %."))
    last = np.fmax(parsed.numbers, parsed.detail("last day"))
    return tuple(zip(parsed.numbers.tolist(), last.tolist(), strict=True))


def of_rows(layout: Layout, table: Table) -> tuple[Filter, ...]:
    """Return the filters of --where. Refuse one that would take defects away, and leave their output."""
    found = tuple(of("where", each, table, layout.options, layout) for each in layout.options.conditions("where"))
    for each in found:
        typed = option(where=each.condition.written)
        types = layout.named.get("defect_type", ())
        is_of_first = each.index not in (*layout.joined_on, *types) and not layout.in_second_table(each.index)
        if layout.counts_second_table and is_of_first:
            raise UsageError(
                worded(typed, " cannot divide the second table's output. Match the tables on that column too.")
            )
        if layout.crossed and layout.in_second_table(each.index):
            raise UsageError(
                worded(typed, " names a column of a second table that is not matched with ", option("on"), ".")
            )
        if layout.is_of_types(each) and "good" in layout.bindings:
            raise UsageError(
                worded(typed, " needs the defects and the output. Pass ", option(ignore=layout.header_of("good")), ".")
            )
    return found


def confirm(layout: Layout, facts: Facts) -> None:
    """Refuse a name that no row has, and filters that leave no row. Read again once the latest day is known."""
    options = layout.options
    for each in layout.filters:
        seen = sorted(name for index, name in facts.names if index == each.index)
        may_be_absent = each.condition.comparison == "!=" and (options.closed or "where" in options.from_a_file)
        for name in (name for name in each.names if each.spelled(name) not in seen and not may_be_absent):
            nearest = listed(list(map(quoted, get_close_matches(name, seen, 3, 0.4) or seen[:5])))
            fact = f"No row has {quoted(name)} in {quoted(layout.headers[each.index])}."
            raise UnusableInput(f"{fact} The nearest that it has: {nearest}." if seen else fact)
    if (span := options.span) and layout.known.since is None and np.isfinite(facts.latest):
        raise ReadAgain(
            "The latest day is not known yet.", replace(layout.known, since=spans.first_day(span, facts.latest))
        )
    fates = facts.balance.fates
    if fates[Fate.FILTERED] and not (fates[Fate.COUNTED] or fates[Fate.INVALID] or fates[Fate.ERROR]):
        given = {name: getattr(options, name) for name in ("where", "last") if getattr(options, name)}
        raise UnusableInput(worded("No row is left by ", option(**given), "."))
    if options.skip_errors and fates[Fate.ERROR] and not (fates[Fate.COUNTED] or fates[Fate.INVALID]):
        raise UnusableInput("Every row is an error, so nothing can be computed.")
