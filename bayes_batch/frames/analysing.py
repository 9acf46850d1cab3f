"""A pandas frame taken through an analysis."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses.analysis import Analysis, Result, Style
from bayes_batch.errors import InvalidRows, Notice, UsageError
from bayes_batch.inputs.binding import added_places
from bayes_batch.inputs.findings import PROBLEM_COLUMNS, in_row_order
from bayes_batch.inputs.rules import STATUSES, Status
from bayes_batch.inputs.settling import ByInput, ReadAgain
from bayes_batch.options import chosen, several
from bayes_batch.parallel import in_order
from bayes_batch.plans.choice import Choice
from bayes_batch.plans.plan import STATUS, Outcome, Plan
from bayes_batch.tables import cells, table
from bayes_batch.tables.table import BLOCK_ROWS, Block, Formats, Mark, Origin, Table

RECORD = "bayes_batch"  # the key in a result's `attrs` under which it says how it was made
_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3
_TEXT_TYPE = "str" if _COPIES_ON_WRITE else "string[pyarrow_numpy]"
_STATUS_TYPE = pd.CategoricalDtype(list(STATUSES))


def to_block(frame: pd.DataFrame) -> Block:
    columns = tuple(cells.from_series(series) for _, series in frame.items())
    headers, marks = list(map(header_of, frame.columns)), {}
    for mark, header, labels in frame.attrs.get(RECORD, {}).get("merges", ()):
        if header in headers:
            place, merged = headers.index(header), frame.index.isin(labels)
            marks[Mark[mark], place] = pa.array(merged)
    return Block(columns, frame.index, pd.RangeIndex(len(frame)), marks)


def to_table(frame: pd.DataFrame) -> Table:
    """Return a frame as a table of one block."""
    if not isinstance(frame, pd.DataFrame):
        raise UsageError(f"Pass a DataFrame, not a {type(frame).__name__}. bayes_batch.read(path) reads a file.")
    whole = to_block(frame)
    headers = tuple(map(header_of, frame.columns))
    read = frame.attrs.get(RECORD, {}).get("origin", {})
    told: dict[str, Any] = {name: tuple(read.get(name, ())) for name in ("titles", "notices")}
    origin = Origin(separator=read.get("separator"), formats=Formats(read.get("formats", Formats.LOST.value)), **told)
    units = {headers.index(header): unit for header, unit in read.get("format_units", {}).items() if header in headers}
    hidden = frozenset(place for place, header in enumerate(headers) if header in read.get("hidden", ()))
    head = next(whole.split(table.HEAD_ROWS))
    return Table(origin, headers, None, head, [whole], len(frame) < table.HEAD_ROWS, hidden, units)


def plan_for(frame: pd.DataFrame, choice: Choice, clues: ByInput | None = None) -> tuple[Plan, Iterable[Block]]:
    second = choice.analyses[0].with_
    first = to_table(frame)
    plan = (choice if second is None else choice.beside(to_table(second))).plan(first, clues)
    (whole,) = first.blocks
    # Rows that belong together are quickest in one piece.
    return plan, [whole] if plan.layout.names else whole.split(2 * BLOCK_ROWS)


def _finished(
    frame: pd.DataFrame, choice: Choice, finish: Callable[[Plan, Iterator[Outcome]], pd.DataFrame]
) -> pd.DataFrame:
    clues = None
    while True:
        plan, blocks = plan_for(frame, choice, clues)
        plan, outcomes = plan.run(blocks)
        try:
            result = finish(plan, outcomes)
        except ReadAgain as again:
            clues = again.clues
        else:
            announce(plan.notices)
            return result


def analyse(frame: pd.DataFrame, analysis: Analysis) -> pd.DataFrame:
    return _finished(frame, Choice([analysis], {}), lambda plan, outcomes: assemble(plan, frame, outcomes))


def check(frame: pd.DataFrame, choice: Choice) -> pd.DataFrame:
    return _finished(frame, choice, lambda _, outcomes: problem_frame([each.verdict.problems for each in outcomes]))


def announce(notices: Iterable[str]) -> None:
    for notice in notices:
        warnings.warn(notice, Notice, stacklevel=5)


def problem_frame(problems: Sequence[pa.Table]) -> pd.DataFrame:
    found = in_row_order(problems).select(PROBLEM_COLUMNS)
    return found.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)


def assemble(plan: Plan, frame: pd.DataFrame, outcomes: Iterable[Outcome], whole: bool = False) -> pd.DataFrame:
    """Return the frame's rows with their results. The outcomes' origins are positions in the frame."""
    problems: list[pa.Table] = []
    kept: list[Outcome] = []

    def watched() -> Iterator[Outcome]:
        for outcome in outcomes:
            problems.append(outcome.verdict.problems)
            announce(outcome.notices)
            if not outcome.is_log:
                kept.append(replace(outcome, values={}))
                yield outcome

    extra = len(partner.rows) if (partner := plan.layout.partner) and partner.counts_once else 0
    if whole:
        outcomes = list(outcomes)
        extra = len(outcomes[0].block)
    results = _gathered(plan, watched(), len(frame) * plan.layout.multiplier + extra)
    if plan.analysis.errors == "raise" and any((o.verdict.status == Status.ERROR).any() for o in kept):
        raise InvalidRows(problem_frame(problems))
    own = _own_columns(plan, frame, kept, whole)
    added = pd.DataFrame(results, own.index, copy=False)
    if (levels := own.columns.nlevels) > 1:
        added.columns = pd.MultiIndex.from_tuples([(name, *[""] * (levels - 1)) for name in added.columns])
    result = pd.concat([own, added], axis=1)
    bindings = plan.layout.bindings.items()
    record = {
        "analysis": plan.analysis.name,
        "options": chosen(plan.analysis),
        "notices": plan.notices,
        "origin": {
            "hidden": [header for header, place in zip(plan.headers, plan.layout.places, strict=True) if place.hidden]
        },
        "results": list(results),
        "inputs": {name: [plan.headers[each.place], each.per] for name, each in bindings if each.place is not None},
        "names": [plan.headers[place] for place in plan.layout.names],
    }
    result.attrs = {**frame.attrs, RECORD: record}
    return result


def _gathered(plan: Plan, outcomes: Iterable[Outcome], most: int) -> dict[str, Any]:
    """Return the results as whole columns, of at most so many rows, without holding every block's until the end."""
    numeric = [result for result in plan.results if result.style is not Style.TEXT]
    numbers = {result: np.empty(most) for result in numeric}
    others: dict[Result, list[Any]] = {result: [] for result in plan.results if result not in numbers}
    length = 0

    def placed() -> Iterator[tuple[int, Outcome]]:
        nonlocal length
        for outcome in outcomes:
            for result, parts in others.items():
                parts.append(outcome.verdict.status if result == STATUS else outcome.column(result))
            yield length, outcome
            length += len(outcome.block)

    def copy(item: tuple[int, Outcome]) -> None:
        start, outcome = item
        for result, whole in numbers.items():
            whole[start : start + len(outcome.block)] = outcome.column(result)

    deque(in_order(copy, placed()), maxlen=0)

    def column(result: Result) -> Any:
        if result == STATUS:
            return pd.Categorical.from_codes(np.concatenate(others[result]), dtype=_STATUS_TYPE, validate=False)
        if result in others:
            return pd.array(pa.chunked_array(others[result]), dtype=_TEXT_TYPE)
        values = numbers[result] if length == most else numbers[result][:length].copy()
        if result.style is Style.WHOLE:
            return pd.arrays.IntegerArray(np.nan_to_num(values).astype(np.int64), np.isnan(values))
        return values

    return {result.name: column(result) for result in plan.results}


def _own_columns(plan: Plan, frame: pd.DataFrame, outcomes: list[Outcome], whole: bool) -> pd.DataFrame:
    layout, second, last = plan.layout, plan.analysis.with_, outcomes[-1]
    own, added = frame, second
    if second is not None:
        added = second.iloc[:, added_places(list(map(header_of, second.columns)), several(plan.analysis.on))]
    if last.pooled or whole or (layout.partner and layout.partner.counts_once):
        like = frame[:0] if added is None else pd.concat([frame[:0], added[:0]], axis=1)
        columns = zip(last.block.columns, like.dtypes, strict=True)
        own = pd.concat([_like(column, dtype) for column, dtype in columns], axis=1).set_axis(like.columns, axis=1)
        own = own if last.pooled else own.set_axis(last.block.lines)
    else:
        if layout.multiplier > 1:
            own = frame.take(np.concatenate([outcome.block.origins for outcome in outcomes]))
        if added is not None:
            theirs = pa.concat_arrays([outcome.block.marks[Mark.PARTNER, None] for outcome in outcomes])
            if theirs.null_count:
                added = added.apply(_nullable)
            added = added.reset_index(drop=True).reindex(theirs.fill_null(-1).to_numpy())
            own = pd.concat([own, added.set_axis(own.index)], axis=1)
    labels = [
        label if header == place.header and (not place.in_partner or label not in frame) else _relabelled(label, header)
        for label, header, place in zip(own.columns, plan.headers, layout.places, strict=True)
    ]
    return own if labels == list(own.columns) else own.set_axis(pd.Index(labels), axis=1)


def header_of(label: Any) -> str:
    """Return a column's label as a header. Of several levels, the last that says anything counts."""
    return str(next((level for level in reversed(label) if level != ""), "") if isinstance(label, tuple) else label)


def _relabelled(label: Any, header: str) -> Any:
    if not isinstance(label, tuple):
        return header
    return tuple(header if level == header_of(label) else level for level in label)


def _nullable(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return a column that can have gaps without turning its integers into floats."""
    return column.convert_dtypes() if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biu" else column


def _like(column: pa.Array, dtype: Any) -> "pd.Series[Any]":
    """Return cells as a column of the type that they came from, where that can hold them."""
    series = cells.to_series(column)
    if isinstance(dtype, np.dtype) and dtype.kind in "biu" and series.hasnans:
        dtype = _nullable(pd.Series([], dtype=dtype)).dtype
    try:
        typed = series.astype(dtype)
    except (TypeError, ValueError):  # a second table's key may be of another type
        return series
    return typed if typed.count() == series.count() else series
