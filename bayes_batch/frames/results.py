"""An analysed table as a pandas frame."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.frames.tables import RECORD, header_of
from bayes_batch.messages import fact_of
from bayes_batch.parallel import in_order
from bayes_batch.problems.rules import STATUSES
from bayes_batch.problems.table import PROBLEM_COLUMNS, RowStatus, in_row_order
from bayes_batch.spec.options import chosen
from bayes_batch.spec.results import STATUS, Result, ResultStyle, Values
from bayes_batch.tables import cells
from bayes_batch.tables.arrays import Floats
from bayes_batch.tables.block import Block, Index, concat

_MOST_NOTES = 2000
_LONG = 100_000  # rows, from which on copying is worth a thread
_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3
_TEXT_TYPE = "str" if _COPIES_ON_WRITE else "string[pyarrow_numpy]"
_STATUS_TYPE = pd.CategoricalDtype(list(STATUSES))


def problem_frame(problems: Sequence[pa.Table]) -> pd.DataFrame:
    return in_row_order(problems).select(PROBLEM_COLUMNS).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)


def problems_by_note(analysed: Iterable[RowStatus]) -> str:
    """Return the first notes, each with the problems behind it, as text, which pandas need not copy at every step."""
    found: dict[str, list[dict[str, Any]]] = {}
    for status in (each for each in analysed if len(each.problems) and len(found) < _MOST_NOTES):
        listed = status.problems[:_MOST_NOTES].select(
            ["position", "column", "value", "code", "message", "subject", "remark"]
        )
        for _, same_row in groupby(listed.to_pylist(), itemgetter("position")):
            problems = list(same_row)
            found.setdefault(" ".join(each["message"] for each in problems), problems)
    return json.dumps(found)


def gathered(
    table: AnalysedTable, parts: Iterable[AnalysedRows], frame: pd.DataFrame
) -> tuple[list[AnalysedRows], dict[str, Any]]:
    """Return the rows without their numbers, and those numbers as whole columns."""
    columns = _NumberColumns(table, frame)
    texts = [each.name for each in table.results if each.style is ResultStyle.TEXT]
    done = []

    def copies() -> Iterator[tuple[Floats, Floats]]:
        for rows in parts:
            values = rows.values or {}
            yield from columns.place(values, len(rows.block), rows.pooled)
            done.append(replace(rows, values={name: values[name] for name in texts if name in values}))

    each_of = in_order if len(frame) > _LONG else map
    for _ in each_of(lambda pair: np.copyto(*pair), copies()):
        pass
    return done, {name: columns.whole(name) for name in columns.names}


class _NumberColumns:
    """The numeric results, gathered block by block into columns as long as the frame.

    Each block's numbers are copied while they are still in the cache. A result that is the very same as a column of
    the frame is shared with it, where pandas copies on write.
    """

    def __init__(self, table: AnalysedTable, frame: pd.DataFrame) -> None:
        self.names = [each.name for each in table.results if each.style is not ResultStyle.TEXT]
        self._inputs = {
            at: frame.iloc[:, each.position]
            for at, each in enumerate(table.columns)
            if _COPIES_ON_WRITE and each.holds_an_input and each.position is not None and not each.in_second_table
        }
        self._floats = {at: each.to_numpy() for at, each in self._inputs.items() if each.dtype == np.float64}
        self._capacity = len(frame)
        self._columns = {name: np.empty(len(frame)) for name in self.names}
        self._overflow: dict[str, list[Floats]] = defaultdict(list)  # the blocks that end past the frame's length
        self._shared: dict[str, list[tuple[slice, int]]] = defaultdict(list)  # rows, and the input that holds them
        self._given_away: set[int] = set()
        self._rows = self._blocks = 0

    def place(self, values: Values, count: int, are_all: bool) -> Iterator[tuple[Floats, Floats]]:
        """Take the next block's results, and yield the target and the source of each copy that is to be made."""
        span = slice(self._rows, self._rows + count)
        self._rows += count
        self._blocks += 1
        for name in self.names:
            numbers = values[name]
            if are_all or self._rows > self._capacity:
                self._overflow[name].append(numbers)
                continue
            same = next((at for at, each in self._floats.items() if _is_same(numbers, each[span])), None)
            if same is None:
                yield self._columns[name][span], numbers
            else:
                self._shared[name].append((span, same))

    def whole(self, name: str) -> Any:
        """Return a result's column, once all the copies are made."""
        column, shared, overflow = self._columns[name], self._shared[name], self._overflow[name]
        if overflow and self._blocks == 1:
            is_its_own = overflow[0].flags.owndata and id(overflow[0]) not in self._given_away
            self._given_away.add(id(overflow[0]))
            return overflow[0].astype(float, copy=not is_its_own)
        is_full = self._rows == self._capacity
        sources = {at for _, at in shared}
        if is_full and len(shared) == self._blocks and len(sources) == 1:
            return self._inputs[sources.pop()]
        for span, at in shared:
            column[span] = self._floats[at][span]
        if is_full:
            return column
        return np.concatenate([column[: self._rows - sum(map(len, overflow))], *overflow])


def _is_same(first: Floats, second: Floats) -> bool:
    return bool(len(first)) and first.ctypes.data == second.ctypes.data and first.strides == second.strides


def to_frame(
    table: AnalysedTable,
    parts: Sequence[AnalysedRows],
    numbers: Mapping[str, Any],
    frame: pd.DataFrame,
    second: pd.DataFrame | None,
) -> pd.DataFrame:
    """Return the results beside the user's own columns, which keep the types that they have in the two frames."""
    own = _own_columns(table, parts, frame, second)
    columns = {
        result.name: _result_column(parts, numbers.get(result.name), result, own.index) for result in table.results
    }
    added = pd.DataFrame(columns, own.index, copy=False)
    if (levels := own.columns.nlevels) > 1:
        added.columns = pd.MultiIndex.from_tuples([(name, *[""] * (levels - 1)) for name in added.columns])
    result = pd.concat([own, added], axis=1)
    result.attrs = {**frame.attrs, RECORD: _record(table, parts[-1].details)}
    return result


def _record(table: AnalysedTable, details: pd.DataFrame | None) -> dict[str, Any]:
    """Return what `to_workbook` needs to know of a result, as plain data that Parquet can store."""
    headers = table.headers
    return {
        "analysis": table.analysis.name,
        "analysis options": chosen(table.analysis),
        "options": list(table.options),
        "notices": list(map(fact_of, table.notices)),
        "columns": [vars(column) for column in table.columns],
        "shape": str(table.shape),
        "not read": list(table.not_read),
        "of hypotheses": table.of_hypotheses,
        "has codes": table.has_codes,
        "skips errors": table.skips_errors,
        "details": None if details is None else details.to_json(orient="split", index=False),
        "results": [result.name for result in table.results],
        "inputs": [vars(each) for each in table.inputs],
        "keys": [headers[index] for index in table.keys],
        "source": None if table.source is None else headers[table.source],
        "read": {"hidden": [column.header for column in table.columns if column.hidden]},
    }


def _result_column(parts: Sequence[AnalysedRows], numbers: Any, result: Result, index: Index) -> Any:
    if result == STATUS:
        codes = np.concatenate([rows.status.status for rows in parts])
        return pd.Categorical.from_codes(codes, dtype=_STATUS_TYPE, validate=False)
    if result.style is ResultStyle.TEXT:
        return pd.array(pa.chunked_array([rows.column(result) for rows in parts]), dtype=_TEXT_TYPE)
    if result.style is ResultStyle.WHOLE:
        numbers = np.asarray(numbers)
        return pd.arrays.IntegerArray(np.where(gaps := np.isnan(numbers), 0, numbers).astype(np.int64), gaps)
    return numbers.set_axis(index) if isinstance(numbers, pd.Series) else numbers


def _own_columns(
    table: AnalysedTable, parts: Sequence[AnalysedRows], frame: pd.DataFrame, second: pd.DataFrame | None
) -> pd.DataFrame:
    last = parts[-1]
    is_upright = all(column.position is None and not column.in_index for column in table.columns)
    is_new = last.pooled or is_upright
    is_from_elsewhere = last.block.lines.in_second_table.any() or (len(last.block) > 0 and len(frame) == 0)
    if is_new or is_from_elsewhere:
        return _rebuilt(table, concat(rows.block for rows in parts), frame, second, is_new)
    own = frame
    if sum(len(rows.block) for rows in parts) != len(frame):
        own = frame.take(np.concatenate([rows.block.lines.rows for rows in parts]))
    if second is not None:
        own = _with_joined_columns(own, table, parts, second)
    shown = [column for column in table.columns if column.position is not None]
    labels = [_relabelled(label, column.header) for label, column in zip(own.columns, shown, strict=True)]
    if labels != list(own.columns):
        own = own.set_axis(pd.Index(labels), axis=1)
    for at, column in enumerate(table.columns):
        if column.in_index and column.in_second_table:
            level = cells.to_series(cells.concat([rows.block.columns[at] for rows in parts]))
            own = own.assign(**{column.header: level.array})
    return own


def _with_joined_columns(
    own: pd.DataFrame, table: AnalysedTable, parts: Sequence[AnalysedRows], second: pd.DataFrame
) -> pd.DataFrame:
    """Add the second frame's columns, from the rows that were joined to these."""
    joined = [at for at, column in enumerate(table.columns) if column.in_second_table and not column.in_index]
    if not joined:
        return own
    added = second.take([table.columns[at].position or 0 for at in joined], axis=1)
    rows = np.concatenate([each.block.addresses(joined[0]).rows for each in parts])
    if (rows < 0).any():
        added = added.apply(_nullable)
    return pd.concat([own, added.reset_index(drop=True).reindex(rows).set_axis(own.index)], axis=1)


def _rebuilt(
    table: AnalysedTable, block: Block, frame: pd.DataFrame, second: pd.DataFrame | None, is_new: bool
) -> pd.DataFrame:
    """Return rows that are not the frame's own, in its types. New rows have a new index, and names as columns."""
    labels, series = [], []
    for at, (column, written) in enumerate(zip(table.columns, block.columns, strict=True)):
        source = second if column.in_second_table else frame
        if source is not None and column.position is not None:
            labels.append(_relabelled(source.columns[column.position], column.header))
            series.append(_like(written, source.dtypes.iloc[column.position]))
        elif not column.in_index or column.in_second_table or (is_new and at in table.names):
            labels.append(column.header)
            series.append(cells.to_series(written))
    own = pd.concat(series, axis=1) if series else pd.DataFrame(index=pd.RangeIndex(len(block)))
    if len({isinstance(label, tuple) for label in labels}) > 1:
        labels = list(map(header_of, labels))
    own = own.set_axis(pd.Index(labels, dtype=None if labels else object), axis=1)
    return own if is_new else own.set_axis(block.lines.labels)


def _relabelled(label: Any, header: str) -> Any:
    """Return a column's label, with another header where that one was taken."""
    if header == header_of(label):
        return label
    if isinstance(label, tuple):
        return tuple(header if level == header_of(label) else level for level in label)
    return header


def _nullable(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return a column that can have gaps without turning its integers into floats."""
    return column.convert_dtypes() if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biu" else column


def _like(column: pa.Array, dtype: Any) -> "pd.Series[Any]":
    """Return cells as a column of the type that they came from, where that can hold them."""
    series = cells.to_series(column)
    if series.hasnans:
        dtype = _nullable(pd.Series([], dtype=dtype)).dtype
    try:
        typed = series.astype(dtype)
    except (TypeError, ValueError):  # a second table's key may be of another type
        return series
    return typed if typed.count() == series.count() else series
