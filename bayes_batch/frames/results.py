"""An analysed table as a pandas frame."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.frames.tables import RECORD, header_of
from bayes_batch.parallel import in_order
from bayes_batch.problems.rules import STATUSES
from bayes_batch.problems.table import PROBLEM_COLUMNS, in_row_order
from bayes_batch.spec.options import chosen
from bayes_batch.spec.results import STATUS, Result, ResultStyle
from bayes_batch.tables import cells
from bayes_batch.tables.arrays import Floats
from bayes_batch.tables.block import Block, Index, concat

_LONG = 100_000  # rows, from which on copying is worth a thread
_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3
_TEXT_TYPE = "str" if _COPIES_ON_WRITE else "string[pyarrow_numpy]"
_STATUS_TYPE = pd.CategoricalDtype(list(STATUSES))


def problem_frame(problems: Sequence[pa.Table]) -> pd.DataFrame:
    return in_row_order(problems).select(PROBLEM_COLUMNS).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)


def gathered(
    table: AnalysedTable, parts: Iterable[AnalysedRows], frame: pd.DataFrame
) -> tuple[list[AnalysedRows], dict[str, Any]]:
    """Return the rows without their numbers, and those as whole columns.

    Each block's numbers are copied while they are still in the cache, into columns as long as the frame. A result
    that is the very same as a column of the frame is shared with it, where pandas copies on write.
    """
    names = [each.name for each in table.results if each.style is not ResultStyle.TEXT]
    own = {
        at: frame.iloc[:, each.position]
        for at, each in enumerate(table.columns)
        if _COPIES_ON_WRITE and each.holds_an_input and each.position is not None and not each.in_second_table
    }
    floats = {at: each.to_numpy() for at, each in own.items() if each.dtype == np.float64}
    whole = {name: np.empty(len(frame)) for name in names}
    further = defaultdict(list)
    shared: dict[str, list[tuple[slice, int]]] = defaultdict(list)
    done, length = [], 0

    def placed() -> Iterator[tuple[Floats, Floats]]:
        nonlocal length
        for rows in parts:
            values = dict(rows.values or {})
            span = slice(length, length := length + len(rows.block))
            for name in names:
                numbers = values.pop(name)
                if length > len(frame):
                    further[name].append(numbers)
                elif (
                    same := next((at for at, each in floats.items() if _is_same(numbers, each[span])), None)
                ) is not None:
                    shared[name].append((span, same))
                else:
                    yield whole[name][span], numbers
            done.append(
                replace(rows, values={each.name: values[each.name] for each in table.results if each.name in values})
            )

    deque(
        in_order(lambda pair: np.copyto(*pair), placed()) if len(frame) > _LONG else starmap(np.copyto, placed()),
        maxlen=0,
    )

    def column(name: str) -> Any:
        if (
            length == len(frame)
            and len(shared[name]) == len(done)
            and len(sources := {at for _, at in shared[name]}) == 1
        ):
            return own[sources.pop()]
        for span, at in shared[name]:
            whole[name][span] = floats[at][span]
        return (
            whole[name]
            if length == len(frame)
            else np.concatenate([whole[name][: length - sum(map(len, further[name]))], *further[name]])
        )

    return done, {name: column(name) for name in names}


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
        "notices": list(table.notices),
        "columns": [vars(column) for column in table.columns],
        "shape": table.shape,
        "details": None if details is None else details.to_json(orient="split", index=False),
        "results": [result.name for result in table.results],
        "inputs": [vars(each) for each in table.inputs],
        "keys": [headers[index] for index in table.keys],
        "source": None if table.source is None else headers[table.source],
        "read": {"hidden": [column.header for column in table.columns if column.hidden]},
    }


def _result_column(parts: Sequence[AnalysedRows], numbers: Any, result: Result, index: Index) -> Any:
    if result == STATUS:
        return pd.Categorical.from_codes(
            np.concatenate([rows.status.status for rows in parts]), dtype=_STATUS_TYPE, validate=False
        )
    if result.style is ResultStyle.TEXT:
        return pd.array(pa.chunked_array([rows.column(result) for rows in parts]), dtype=_TEXT_TYPE)
    if result.style is ResultStyle.WHOLE:
        numbers = np.asarray(numbers)
        return pd.arrays.IntegerArray(np.nan_to_num(numbers).astype(np.int64), np.isnan(numbers))
    return numbers.set_axis(index) if isinstance(numbers, pd.Series) else numbers


def _own_columns(
    table: AnalysedTable, parts: Sequence[AnalysedRows], frame: pd.DataFrame, second: pd.DataFrame | None
) -> pd.DataFrame:
    last = parts[-1]
    is_upright = all(column.position is None and not column.in_index for column in table.columns)
    if last.pooled or is_upright or last.block.lines.in_second_table.any() or len(last.block) > 0 == len(frame):
        return _rebuilt(table, concat(rows.block for rows in parts), frame, second, last.pooled or is_upright)
    own = frame
    shown = [column for column in table.columns if column.position is not None]
    if sum(len(rows.block) for rows in parts) != len(frame):
        own = frame.take(np.concatenate([rows.block.lines.rows for rows in parts]))
    if second is not None and (
        theirs := [at for at, column in enumerate(table.columns) if column.in_second_table and not column.in_index]
    ):
        added = second.take([table.columns[at].position or 0 for at in theirs], axis=1)
        rows = np.concatenate([each.block.addresses(theirs[0]).rows for each in parts])
        added = added.apply(_nullable) if (rows < 0).any() else added
        own = pd.concat([own, added.reset_index(drop=True).reindex(rows).set_axis(own.index)], axis=1)
    labels = [_relabelled(label, column.header) for label, column in zip(own.columns, shown, strict=True)]
    own = own if labels == list(own.columns) else own.set_axis(pd.Index(labels), axis=1)
    for at, column in enumerate(table.columns):
        if column.in_index and column.in_second_table:
            own = own.assign(
                **{column.header: cells.to_series(cells.concat([rows.block.columns[at] for rows in parts])).array}
            )
    return own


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
    return (
        tuple(header if level == header_of(label) else level for level in label) if isinstance(label, tuple) else header
    )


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
