"""The cells that name a row, as one text."""

from collections.abc import Iterable

from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.report import wording
from bayes_batch.tables import cells
from bayes_batch.tables.block import Block


def texts(block: Block, index: int) -> list[str]:
    return [" ".join((each or "")[:200].split()) for each in cells.to_text(block.cells(index)).to_pylist()]


def joined(table: AnalysedTable, block: Block, indexes: Iterable[int], in_a_sentence: bool = False) -> list[str]:
    """Return each row's cells in those columns. In a sentence, a bare number has its header before it."""
    columns = []
    for index in filter(table.may_name, indexes):
        own = texts(block, index)
        columns.append(wording.subjects(own, table.headers[index]) if in_a_sentence else own)
    return [", ".join(filter(None, words)) for words in zip(*columns, strict=True)] if columns else [""] * len(block)
