"""Short blocks made into long ones, as each block costs a millisecond however few its rows."""

from collections.abc import Iterable, Iterator

from bayes_batch.tables.block import Block, concat
from bayes_batch.tables.table import BLOCK_BYTES, Table

_SHORT = 5000


def coalesce(table: Table) -> Table:
    def coalesced(blocks: Iterable[Block]) -> Iterator[Block]:
        held: list[Block] = []
        rows = size = 0
        for block in blocks:
            held.append(block)
            rows, size = rows + len(block), size + block.size
            if rows >= _SHORT or size >= BLOCK_BYTES / 2:
                yield concat(held)
                held, rows, size = [], 0, 0
        if held:
            yield concat(held)

    return table.mapped(coalesced)
