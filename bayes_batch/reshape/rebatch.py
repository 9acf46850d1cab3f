"""Blocks of a good length: each costs a millisecond however few its rows, and a long one misses the cache."""

from collections.abc import Iterable, Iterator

from bayes_batch.tables.block import Block, concat
from bayes_batch.tables.table import BLOCK_BYTES, Table


def rebatch(table: Table, most_rows: int) -> Table:
    short = most_rows // 2

    def rebatched(blocks: Iterable[Block]) -> Iterator[Block]:
        held: list[Block] = []
        rows = size = 0
        for block in blocks:
            if held and len(block) >= short:
                yield concat(held)
                held, rows, size = [], 0, 0
            held.append(block)
            rows, size = rows + len(block), size + block.size
            if rows >= short or size >= BLOCK_BYTES / 2:
                yield from concat(held).split(most_rows)
                held, rows, size = [], 0, 0
        if held:
            yield concat(held)

    return table.mapped(rebatched)
