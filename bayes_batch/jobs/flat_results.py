"""An analysed table as CSV, TSV, JSON Lines or Parquet."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, BinaryIO

import pyarrow as pa

from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.files import flat
from bayes_batch.spec.results import Result, ResultStyle
from bayes_batch.tables import cells, text


def write(stream: BinaryIO, kind: str, raw_text: bool, bom: bool, table: AnalysedTable) -> None:
    computed = (rows for rows in table.rows if rows.values is not None)
    first = list(islice(computed, 1))
    shown: Sequence[int] = range(len(table.columns))
    is_typed = kind == "parquet" and bool(first) and first[0].pooled
    if is_typed:  # Pooled rows come all at once, so it is known which columns they have emptied.
        shown = [at for at in shown if at in table.names or not cells.is_empty(first[0].block.columns[at]).all()]

    def columns(rows: AnalysedRows) -> flat.Columns:
        own = [rows.block.columns[index] for index in shown]
        return [*(map(_with_real_dates, own) if is_typed else own), *(_stored(rows, each) for each in table.results)]

    names = [*(table.headers[index] for index in shown), *(result.name for result in table.results)]
    flat.write(stream, kind, names, map(columns, chain(first, computed)), raw_text, bom)


def _stored(rows: AnalysedRows, result: Result) -> Any:
    column = rows.column(result)
    return (
        pa.array(column, from_pandas=True).cast(pa.int64(), safe=False) if result.style is ResultStyle.WHOLE else column
    )


def _with_real_dates(column: pa.Array) -> pa.Array:
    """Return a column of days such as 2026-03-31 as dates."""
    if column.type in (text.TEXT, cells.MIXED) and column.null_count < len(column):
        with suppress(pa.ArrowInvalid):
            return cells.to_text(column).cast(pa.date32())
    return column
