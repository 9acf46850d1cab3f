"""The rows of a block that go on to be analysed, with what was seen of them all."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.problems import rules
from bayes_batch.rows import finding_clues, ids
from bayes_batch.rows.balance import Balance, Fate
from bayes_batch.rows.facts import Facts, Matter, raise_doubt
from bayes_batch.rows.layout import Layout
from bayes_batch.tables import cells, text
from bayes_batch.tables.arrays import Integers, Mask
from bayes_batch.tables.block import Block, Mark
from bayes_batch.tables.groups import Groups

_DOUBTFUL = {
    Mark.LOOKS_SUMMED: Matter.LOOKS_SUMMED,
    Mark.SAYS_TOTAL: Matter.SAYS_TOTAL,
    Mark.BELOW_TOTAL: Matter.BELOW_TOTAL,
}
_NO_DATA = (rules.TOTAL_ROW, rules.UNLABELLED_TOTAL, rules.NO_INPUT, rules.OTHER_HEADER, rules.RAGGED, rules.SWALLOWED)
_MOST_NAMES = 200  # of one block's, among which the nearest to a misspelled one is looked for


def sifted(layout: Layout, block: Block, keeps_earlier_rows: bool = False) -> tuple[Block, Facts]:
    facts = Facts(names=frozenset(_names(layout, block)))
    block, fates = filtered(layout, block)
    if layout.options.last:
        facts += Facts(latest=_latest_day(layout, block, fates == Fate.COUNTED))
        block, is_earlier = _before_the_span(layout, block)
        if keeps_earlier_rows and layout.known.since is not None and layout.period is not None:
            block = _as_a_baseline(block, is_earlier, layout.period)
        else:
            fates[is_earlier] = Fate.FILTERED
    if layout.known.repeats is not None:
        fates[np.isin(block.positions, layout.known.repeats)] = Fate.REPEAT
    if fates.any():
        originals = Groups(block.lines.original_rows, len(block))
        gone = np.flatnonzero(~originals.any(fates == Fate.COUNTED))
        marks = finding_clues.of_marks(layout, block[gone]) if layout.clues else {}
        facts += Facts(marks, Balance.of(block[gone], fates[gone]))
        block = block[np.flatnonzero(fates == Fate.COUNTED)]
    for mark, matter in _DOUBTFUL.items():
        if (mark, None) in block.flags and not layout.options.count_all:
            raise_doubt(matter, block, block.flagged(mark))
    return block, facts + ids.seen(layout, block)


def filtered(layout: Layout, block: Block) -> tuple[Block, Integers]:
    """Return the block, with a flag where a filter cannot tell, and the fate of the rows that are left out."""
    fates = np.zeros(len(block), np.int8)
    if (Mark.UNFILLED, None) in block.flags:
        has_output = layout.shared_output and layout.shared_output.by_original_row and "defect_type" in layout.named
        if has_output:
            block = _without_defects(layout, block, block.flagged(Mark.UNFILLED))
        else:
            fates[block.flagged(Mark.UNFILLED)] = Fate.EMPTY
    for each in layout.filters:
        met, unknown = each.tried(block, layout.decimal_mark)
        is_data = _are_data(block)
        if each.index not in layout.joined_on and not layout.in_second_table(each.index):
            is_data &= ~block.lines.in_second_table
        block = block.flagging(rules.NOT_COMPARED, unknown & is_data, each.index, each.condition.written)
        fails = is_data & ~met & ~unknown
        if layout.is_of_types(each):
            block = _without_defects(layout, block, fails & ~cells.is_empty(block.cells(each.index)))
        else:
            fates[fails] = Fate.FILTERED
    return block, fates


def kept(layout: Layout, block: Block) -> Block:
    """Return the rows that --where keeps, which alone have a say in what the cells mean."""
    block, fates = filtered(layout, block)
    return block[np.flatnonzero(fates == Fate.COUNTED)] if fates.any() else block


def _are_data(block: Block) -> Mask:
    """Return the rows whose cells are what their headers say."""
    return ~np.logical_or.reduce([block.flagged(rule) for rule in _NO_DATA])


def _without_defects(layout: Layout, block: Block, rows: Mask) -> Block:
    """Read those rows as having only their output."""
    for name, index in layout.input_columns.items():
        if layout.bindings[name].column.name in ("defects", "events", "defect_rate", "outcome"):
            block = block.filling(index, rows, "good" if name == "outcome" else "0")
    if layout.request.of_records:
        block = reduce(lambda each, index: each.filling(index, rows, None), layout.named["defect_type"], block)
    return block


def _names(layout: Layout, block: Block) -> Iterator[tuple[int, str]]:
    for each in (each for each in layout.filters if each.names):
        found = each.names_in(block, each.index).dictionary
        wanted = found.filter(pc.is_in(found, pa.array(list(map(each.spelled, each.names)), text.TEXT)))
        yield from ((each.index, name) for name in (*wanted.to_pylist(), *found[:_MOST_NAMES].to_pylist()))


def _latest_day(layout: Layout, block: Block, rows: Mask) -> float:
    """Return the latest day of those rows that have output."""
    if amounts := [name for name in ("output", "inspected", "trials", "good") if name in layout.input_columns]:
        rows = rows & np.logical_or.reduce([layout.parse(name, block).numbers > 0 for name in amounts])
    return float(np.fmax.reduce(layout.parse("date", block).numbers[rows & _are_data(block)], initial=-np.inf))


def _before_the_span(layout: Layout, block: Block) -> tuple[Block, Mask]:
    """Return the rows that are too early for --last. Until the latest day is known, that is all of them."""
    if layout.known.since is None:
        return block, np.ones(len(block), bool)
    parsed, is_data = layout.parse("date", block), _are_data(block)
    unknown = np.isnan(parsed.numbers) & is_data & ~parsed.problems.get(rules.FUTURE_DATE, np.False_)
    block = block.flagging(rules.NOT_COMPARED, unknown, layout.input_columns["date"], f"the last {layout.options.last}")
    return block, is_data & (parsed.numbers < layout.known.since)


def _as_a_baseline(block: Block, rows: Mask, period: int) -> Block:
    """Mark those rows, and give them periods of their own, whose names sort before all others."""
    columns = list(block.columns)
    names = cells.to_text(columns[period])
    columns[period] = text.where(rows, text.join("(earlier) ", names), names)
    return replace(block, columns=tuple(columns)).flagging(Mark.EARLIER, rows)
