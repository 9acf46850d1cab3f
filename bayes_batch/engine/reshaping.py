"""The verbs that a table goes through before it is analysed, in their order."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.cells import dates
from bayes_batch.problems import rules
from bayes_batch.reshape.cross import cross
from bayes_batch.reshape.fill_down import fill_down
from bayes_batch.reshape.join import Lookup, join, with_second_rows
from bayes_batch.reshape.rebatch import rebatch
from bayes_batch.reshape.repeat import repeat
from bayes_batch.reshape.respell import commonest_first, respelled
from bayes_batch.rows import totals
from bayes_batch.rows.layout import Layout
from bayes_batch.rows.summing_rows import flag_totals
from bayes_batch.tables import cells, coded, text
from bayes_batch.tables.arrays import to_mask
from bayes_batch.tables.block import Block
from bayes_batch.tables.table import BLOCK_ROWS, Table, TableColumn, distinct_names

_SAMPLE_ROWS = 10_000

Verb: TypeAlias = Callable[[Table], Table]


def _block_rows(layout: Layout) -> int:
    """Return how many rows to analyse at once: more where each takes so little that the interpreter would bound it."""
    if layout.request.of_records:  # of which only the few kinds are checked
        return 10 * BLOCK_ROWS
    return BLOCK_ROWS * (3 if layout.columns[0].origin.file and not layout.request.is_summed else 5)


def _worth_coding(layout: Layout, head: Block) -> tuple[int, ...]:
    """Return the columns of words and dates that have few distinct cells, in a table whose rows are summed."""
    left_alone = {each.index for each in layout.bindings.values() if each.column.kind.is_numeric}
    left_alone.update(chain(*layout.ids), layout.unread if layout.request.of_records else ())
    return tuple(
        index
        for index, column in enumerate(head[:_SAMPLE_ROWS].columns if layout.request.is_summed else ())
        if index not in left_alone
        and (column.type == text.TEXT or pa.types.is_timestamp(column.type) or pa.types.is_date(column.type))
        and 4 * len(pc.unique(column)) <= len(column)
    )


@dataclass(frozen=True)
class Reshaping:
    layout: Layout
    first: tuple[Verb, ...]  # those that give the table the columns that the layout has
    flag_later_headers: Callable[[Table, Layout], Table]
    second: Lookup | None
    to_code: tuple[int, ...]
    spellings: Mapping[int, pa.Array]  # of the names in each column, for --ignore-case

    @classmethod
    def of(
        cls,
        layout: Layout,
        first: tuple[Verb, ...],
        flag_later_headers: Callable[[Table, Layout], Table],
        second: Lookup | None,
        head: Block,
    ) -> "Reshaping":
        """Return the verbs, with a layout that has the column of --period, and knows what is left for after pooling."""
        named = {*layout.names, *layout.named.get("defect_type", ())} if layout.options.ignore_case else ()
        spellings = {at: commonest_first(head.cells(at)) for at in named if not layout.in_second_table(at)}
        to_code = _worth_coding(layout, head)
        if layout.request.period:
            index = len(layout.columns)
            header = distinct_names(["period"], [each.header for each in layout.columns])[0]
            columns = (*layout.columns, TableColumn(header, layout.columns[0].origin, is_added=True))
            layout = replace(
                layout, columns=columns, period=index, keys=(*layout.keys, index), labels=(index, *layout.labels)
            )
        if layout.request.pools_first and second and not layout.joined_on:
            layout = replace(
                layout, crossed=second, keys=tuple(index for index in layout.keys if not layout.in_second_table(index))
            )
        return cls(layout, first, flag_later_headers, second, to_code, spellings)

    @property
    def looks_back(self) -> bool:
        """Tell whether a row may take anything from those above it, but for the header that it is under."""
        layout = self.layout
        return bool(layout.filled_down or layout.keys or (layout.request.is_summed and not layout.request.of_records))

    def flagged(self, table: Table) -> Table:
        """Return the table after the verbs that look at the rows above."""
        layout = self.layout
        if self.first or self.second or not layout.request.is_summed:
            table = table.mapped(partial(map, Block.plain))
        for verb in self.first:
            table = verb(table)
        if self.to_code and not self.second:
            table = table.mapped(partial(map, self._coded))
        table = fill_down(table, [index for index in {*layout.filled_down, *layout.keys} if index < len(table.columns)])
        if not layout.request.of_records:
            table = flag_totals(rebatch(self.flag_later_headers(table, layout), _block_rows(layout)), layout)
        return table.mapped(partial(map, self._with_default_names)) if layout.default_names else table

    def _coded(self, block: Block) -> Block:
        columns = list(block.columns)
        for index in self.to_code:
            if not coded.is_coded(columns[index]) and cells.comparable(columns[index]) is columns[index]:
                columns[index] = coded.encode(columns[index])
        return replace(block, columns=tuple(columns))

    def _with_default_names(self, block: Block) -> Block:
        for index, name in self.layout.default_names.items():
            is_own = index not in self.layout.filled_down
            block = block.filling(
                index, totals.is_unwritten(block, index) if is_own else cells.is_empty(block.cells(index)), name
            )
        return block

    def apply(self, table: Table, is_last_part: bool = True, unpooled: bool = False) -> Table:
        """Return the table to analyse. With `unpooled`, its rows meet a second table now and not after pooling."""
        layout, second = self.layout, self.second
        table = rebatch(self.flagged(table), _block_rows(layout))
        if self.spellings:
            table = table.mapped(lambda blocks: (respelled(block, self.spellings) for block in blocks))
        if second and layout.crossed and not unpooled:
            empty = [None] * len(second.columns)
            table = table.mapped(
                lambda blocks: (block.rearranged([*range(len(block.columns)), *empty]) for block in blocks)
            )
        elif second:
            on = layout.joined_on
            table = (
                join(table, second, on, several_may_match=layout.counts_second_table) if on else cross(table, second)
            )
        if second and layout.counts_second_table and is_last_part:
            table = with_second_rows(table, second, layout.joined_on)
        if layout.period is not None:
            table = table.mapped(lambda blocks: map(self._with_period, blocks), layout.columns)
        return table if layout.request.pools_first else repeat(table, layout.request.copies)

    def _with_period(self, block: Block) -> Block:
        index, period = self.layout.input_columns["date"], self.layout.request.period or ""
        parsed, places = self.layout.distinct_days(block)
        too_rough = ~np.isnan(parsed.detail("last day")) & ~np.isnan(parsed.numbers)
        if too_rough.any():
            first, last = (dates.periods(each, period) for each in (parsed.numbers, parsed.detail("last day")))
            too_rough &= to_mask(pc.not_equal(first, last))
            block = block.flagging(rules.MONTH_ONLY, too_rough[places], index)
        names = coded.encode(dates.periods(np.where(too_rough, np.nan, parsed.numbers), period))
        codes = coded.codes(names).take(places)
        return block.with_column(
            coded.of(
                pa.array(codes, mask=codes == len(names.dictionary) if names.null_count else None), names.dictionary
            )
        )
