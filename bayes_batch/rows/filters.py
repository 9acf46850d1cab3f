"""A condition on a column, tried on a block's rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.cells import dates
from bayes_batch.cells.parsed import ParsedCells
from bayes_batch.cells.parsing import parse
from bayes_batch.problems import rules
from bayes_batch.spec.columns import Kind
from bayes_batch.spec.conditions import EMPTY, Condition
from bayes_batch.tables import cells, keys, text
from bayes_batch.tables.arrays import Floats, Mask, select, to_mask
from bayes_batch.tables.block import Block, Origin
from bayes_batch.tables.table import Table


@dataclass(frozen=True)
class Filter:
    condition: Condition
    index: int
    kind: Kind  # DATE, NUMBER or PROBABILITY, or KEY where the cells are compared as names
    bounds: tuple[tuple[float, float], ...] = ()  # the least and the greatest of each value
    other: int | None = None  # the column that stands in the place of a value
    per: float = 1  # how many of the column's bare numbers make 100%
    date_order: str | None = None
    has_times: bool = False  # whether the time of day is compared too
    ignores_case: bool = False
    as_written: bool = False  # whether an empty cell stays so, although its column is filled down to find totals

    def tried(self, block: Block, decimal: Callable[[Origin], str | None]) -> tuple[Mask, Mask]:
        """Return the rows that meet the condition, and those of which that cannot be told."""
        condition = self.condition
        if self.kind is Kind.KEY:
            is_equal = self._equal_names(block)
            return is_equal if condition.comparison == "=" else ~is_equal, np.zeros(len(block), bool)
        own = self.numbers(block, self.index, decimal)
        unknown, bounds = np.isnan(own), self.bounds
        if self.other is not None:
            other = self.numbers(block, self.other, decimal)
            unknown |= np.isnan(other)
            return condition.met(own, [(other, other)]), unknown
        if condition.is_ordered:
            return condition.met(own, bounds), unknown
        # An empty cell plainly differs from any value, and so does a name such as A7 from the number 7.
        differs = cells.is_empty(block.cells(self.index)) if self.kind is Kind.DATE else unknown
        return condition.met(own, bounds) | (differs & (condition.comparison == "!=")), unknown & ~differs

    def numbers(self, block: Block, index: int, decimal: Callable[[Origin], str | None]) -> Floats:
        found = np.empty(len(block))
        for origin, rows in block.addresses(index).writers().by_origin():
            found[rows] = self.read(select(block.cells(index), rows), decimal(origin), origin.from_1904).numbers
        return found

    def read(self, written: pa.Array, decimal: str | None, from_1904: bool = False) -> ParsedCells:
        if self.kind is Kind.DATE:
            parsed = dates.read(written, self.date_order, from_1904)
            clock = np.nan_to_num(dates.seconds_of_the_day(written)) / 86_400 if self.has_times else 0
            return replace(parsed, numbers=parsed.numbers + clock)
        parsed = parse(written, self.kind, decimal)
        return replace(
            parsed, numbers=np.where(np.isnan(parsed.detail("per")), parsed.numbers / self.per, parsed.numbers)
        )

    @property
    def names(self) -> list[str]:
        """Return the names that it looks for."""
        if self.kind is not Kind.KEY or self.other is not None:
            return []
        return [each for each in self.condition.values if each != EMPTY or self.condition.is_literal]

    def names_in(self, block: Block, index: int) -> pa.DictionaryArray:
        found = keys.encode(block.columns[index] if self.as_written else block.cells(index))
        if self.as_written and (rules.MERGED, index) in block.flags:
            found = keys.encode(
                text.where(
                    block.flagged(rules.MERGED, index), *map(cells.to_text, (block.cells(index), block.columns[index]))
                )
            )
        return keys.encode(pc.utf8_lower(found.dictionary)).take(found.indices) if self.ignores_case else found

    def spelled(self, name: str) -> str:
        return str(keys.encode(pa.array([name.lower() if self.ignores_case else name], text.TEXT))[0].as_py())

    def _equal_names(self, block: Block) -> Mask:
        own = self.names_in(block, self.index)
        if self.other is not None:
            both = (each.dictionary_decode().fill_null("") for each in (own, self.names_in(block, self.other)))
            return to_mask(pc.equal(*both))
        wanted = pc.is_in(own.dictionary, pa.array(list(map(self.spelled, self.names)), text.TEXT))
        return to_mask(wanted.take(own.indices).fill_null(len(self.names) < len(self.condition.values)))


def as_results(table: Table, positive: Filter, decimal: str | None, spares_zero: bool) -> Table:
    """Read a column's numbers as positive or negative. With `spares_zero`, 0 is no number, as for a Ct."""

    def mark(origin: Origin) -> str:
        return decimal or ("," if origin.separator == ";" else ".")

    def called(block: Block) -> Block:
        numbers = positive.numbers(block, positive.index, mark)
        results = text.pick(["negative", "positive"], positive.condition.met(numbers, positive.bounds))
        return block.filling(positive.index, ~np.isnan(numbers) & ~(spares_zero & (numbers == 0)), results)

    return table.mapped(partial(map, called))
