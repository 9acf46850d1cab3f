"""A pandas frame as a table."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.errors import UsageError
from bayes_batch.infer.headers import anatomy, naming
from bayes_batch.infer.layouts.sideways import LONGEST
from bayes_batch.problems import rules
from bayes_batch.tables import cells, keys, table, text
from bayes_batch.tables.block import Addresses, Block, CellFormats, Index, Origin
from bayes_batch.tables.table import Table, TableColumn

RECORD = "bayes_batch"  # the key in a frame's `attrs` under which it says how it was read or made
_MERGE_RULES = {rule.code: rule for rule in (rules.MERGED, rules.MERGED_ACROSS)}


def to_table(frame: pd.DataFrame, is_second: bool = False) -> Table:
    if not isinstance(frame, pd.DataFrame):
        raise UsageError(_advice_on(type(frame)))
    read = frame.attrs.get(RECORD, {}).get("read", {})
    origin = Origin(
        is_second=is_second,
        name="the second table" if is_second else None,
        separator=read.get("separator"),
        formats=CellFormats(read.get("formats", CellFormats.UNKNOWN.value)),
        titles=(*read.get("titles", ()), *(str(name) for name in frame.columns.names if name is not None)),
    )
    hidden = read.get("hidden", ())
    units = read.get("format_units", {})
    levels = [] if is_second and not any(frame.index.names) else _index_columns(frame)
    columns = [TableColumn(str(level.name or ""), origin, in_index=True) for level in levels]
    columns += [
        TableColumn(header, origin, hidden=header in hidden, format_unit=units.get(header), position=index)
        for index, header in enumerate(map(header_of, frame.columns))
    ]
    headers = [column.header for column in columns]
    series = [*(level.to_series() for level in levels), *(each for _, each in frame.items())]
    whole = Block(tuple(map(cells.from_series, series)), Addresses.of(frame.index, origin))
    for code, header, labels in read.get("merges", ()):
        if header in headers:
            whole = whole.flagging(_MERGE_RULES[code], frame.index.isin(labels), headers.index(header))
    if "stack" in read:
        whole = _by_file(whole, headers, json.loads(read["stack"]))
    blocks = list(whole.split(5 * table.BLOCK_ROWS))
    first = [whole[: table.HEAD_ROWS]]
    return Table(tuple(columns), blocks, first, notices=tuple(read.get("notices", ())))


def _advice_on(kind: type) -> str:
    """Return what to tell a caller who passed something other than a pandas frame."""
    library = kind.__module__.partition(".")[0]
    if library in ("polars", "pyarrow"):
        collect = ".collect()" if kind.__name__ == "LazyFrame" else ""
        return f"This is a {library} {kind.__name__}. Convert it with: frame{collect}.to_pandas()"
    return f"Pass a DataFrame, not a {kind.__name__}. bayes_batch.read(path) reads a file."


def _index_columns(frame: pd.DataFrame) -> list[Index]:
    """Return the levels of the index that count as columns: the named ones, and the labels of a short table."""
    index = frame.index
    if index.nlevels == 1 and index.name is None:
        is_grid = len(index) == 2 and list(index) == list(frame.columns)
        return [index] if is_grid or (0 < len(index) <= LONGEST and index.inferred_type == "string") else []
    return [
        index.get_level_values(at)
        for at, name in enumerate(index.names)
        if name is not None and name not in frame.columns
    ]


def _by_file(block: Block, headers: list[str], stack: Mapping[str, Any]) -> Block:
    """Give the rows of a stack their files again, since each may write its numbers in its own way."""
    if not set(stack["named by"]) <= set(headers):
        raise UsageError(
            f"The frame's files differ in how they write numbers, so it must keep its column {stack['named by'][0]}."
        )
    first = block.lines.origins[0]
    origins = [
        replace(
            first,
            sheet=name,
            separator=each["separator"],
            formats=CellFormats(each["formats"]),
            columns={headers.index(key): (own, None) for key, own in each["headers"].items() if key in headers},
        )
        for name, each in stack["parts"].items()
    ]
    names = keys.names(block, [headers.index(header) for header in stack["named by"]])
    which = pc.index_in(names, pa.array(list(stack["parts"]), text.TEXT)).fill_null(len(origins)).to_numpy()
    return replace(block, lines=replace(block.lines, origins=(*origins, first), which=which))


def header_of(label: Any) -> str:
    """Return a column's label as a header. Of several levels, the last that names anything counts."""
    if not isinstance(label, tuple):
        return str(label)
    levels = [str(level) for level in label if level != "" and not str(level).startswith("Unnamed: ")] or [""]
    last = levels[-1]
    qualifies = naming.is_estimate(last) or naming.interval_part(anatomy.read(last), None)
    if qualifies and len(levels) > 1 and naming.is_known(anatomy.read(levels[-2])):
        return f"{levels[-2]} ({last})"
    return last
