"""A Parquet file read as blocks, with the columns that it stores as codes left so."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from bayes_batch.files import header_row
from bayes_batch.files.header_row import FoundTable, HeaderTest
from bayes_batch.tables import cells, coded
from bayes_batch.tables.block import Addresses, Block, CellFormats, Origin
from bayes_batch.tables.table import BLOCK_ROWS, rows_at_once

_MOST_ROWS = 4 * BLOCK_ROWS
_CODED_BYTES = 3  # for each row, past which a column's dictionary has few repeats, or was given up


def read(stream: BinaryIO, origin: Origin, test: HeaderTest) -> FoundTable:
    _register_pandas_types()
    metadata = pq.read_metadata(stream)
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    stored_as_codes = [at for at in range(metadata.num_columns) if all(_is_coded(each.column(at)) for each in groups)]
    source = pq.ParquetFile(
        stream, metadata=metadata, read_dictionary=stored_as_codes, buffer_size=2**20, pre_buffer=False
    )
    row_bytes = max((each.total_byte_size / max(each.num_rows, 1) for each in groups), default=1)

    def blocks() -> Iterator[Block]:
        line = 1
        for batch in source.iter_batches(rows_at_once(row_bytes, _MOST_ROWS), use_threads=False):
            lines = Addresses.of(pd.RangeIndex(line, line + len(batch)), origin)
            block = Block(tuple(map(cells.normalized, batch.columns)), lines)
            decoded_bytes = sum(map(cells.longest, filter(coded.is_coded, block.columns)))
            yield from block.split(rows_at_once(decoded_bytes, _MOST_ROWS))
            line += len(batch)

    found = header_row.find([source.schema_arrow.names], test)
    return header_row.table_under(found, replace(origin, formats=CellFormats.UNKNOWN), blocks(), columns=None)


def _is_coded(chunk: pq.ColumnChunkMetaData) -> bool:
    return (
        chunk.physical_type == "BYTE_ARRAY"
        and "." not in chunk.path_in_schema
        and chunk.has_dictionary_page
        and not any(each.startswith("DELTA") for each in chunk.encodings)
        and chunk.total_uncompressed_size < _CODED_BYTES * chunk.num_values
    )


@cache
def _register_pandas_types() -> None:
    """Make pandas tell Arrow of its periods and intervals, which would else be read as bare numbers."""
    pa.array(pd.PeriodIndex([], freq="D").array)
