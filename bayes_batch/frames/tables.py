"""A pandas frame as a table."""

from typing import Any

import pandas as pd

from bayes_batch.errors import UsageError
from bayes_batch.problems import rules
from bayes_batch.tables import cells, table
from bayes_batch.tables.block import Addresses, Block, CellFormats, Origin
from bayes_batch.tables.table import Table, TableColumn

RECORD = "bayes_batch"  # the key in a frame's `attrs` under which it says how it was read or made
MERGES = {rule.code: rule for rule in (rules.MERGED, rules.MERGED_ACROSS)}


def to_table(frame: pd.DataFrame, is_second: bool = False) -> Table:
    if not isinstance(frame, pd.DataFrame):
        raise UsageError(f"Pass a DataFrame, not a {type(frame).__name__}. bayes_batch.read(path) reads a file.")
    read = frame.attrs.get(RECORD, {}).get("read", {})
    origin = Origin(
        is_second=is_second,
        name="the second table" if is_second else None,
        separator=read.get("separator"),
        formats=CellFormats(read.get("formats", CellFormats.UNKNOWN.value)),
        titles=tuple(read.get("titles", ())),
    )
    headers, hidden, units = list(map(header_of, frame.columns)), read.get("hidden", ()), read.get("format_units", {})
    columns = [
        TableColumn(header, origin, None, header in hidden, units.get(header), index)
        for index, header in enumerate(headers)
    ]
    whole = Block(tuple(cells.from_series(series) for _, series in frame.items()), Addresses.of(frame.index, origin))
    for code, header, labels in read.get("merges", ()):
        if header in headers:
            whole = whole.flagging(MERGES[code], frame.index.isin(labels), headers.index(header))
    blocks = list(whole.split(2 * table.BLOCK_ROWS))
    return Table(tuple(columns), blocks, blocks, notices=tuple(read.get("notices", ())))


def header_of(label: Any) -> str:
    """Return a column's label as a header. Of several levels, the last that says anything counts."""
    return str(next((level for level in reversed(label) if level != ""), "") if isinstance(label, tuple) else label)
