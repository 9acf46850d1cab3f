"""A file read into a pandas frame, by the rules that the command reads it by."""

import json
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.errors import UnusableInput
from bayes_batch.files import readers
from bayes_batch.frames.tables import RECORD
from bayes_batch.infer.selector import AnalysisSelector
from bayes_batch.jobs import stacks
from bayes_batch.jobs.inputs import expand
from bayes_batch.jobs.options import FileOptions
from bayes_batch.messages import advised, option
from bayes_batch.problems import rules
from bayes_batch.problems.rules import Rule
from bayes_batch.rows import clues
from bayes_batch.rows.clues import Clue, Clues
from bayes_batch.spec.keywords import in_keywords
from bayes_batch.spec.options import Texts
from bayes_batch.tables import cells, keys, text
from bayes_batch.tables.arrays import select, to_floats
from bayes_batch.tables.block import Block, concat
from bayes_batch.tables.table import Table, distinct_names


@in_keywords()
def read(
    path: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    stack: bool = False,
    without: Texts = (),
    **options: Any,
) -> pd.DataFrame:
    """Return the table in a CSV, Excel or Parquet file, found below any titles, or in a data set's folder.

    Text becomes numbers only where that changes nothing, so `007` and `91,40` stay as written; a cell that
    Excel shows as a percentage becomes `5%`. With `stack`, several files or sheets become one table.
    `options`, such as `map=`, help to recognise the header.
    """
    files = FileOptions(sheet=sheet, encoding=encoding, separator=separator, stack=stack, without=without)
    selector = AnalysisSelector.of(None, options)
    paths = [path] if isinstance(path, str | os.PathLike) else path
    given, *others = expand([os.fspath(each) for each in paths], files)[0]
    if others or given.error:
        raise UnusableInput(
            given.error or advised("That is several files.", "Pass ", option(stack=True), " to make one table of them.")
        )
    if given.members:
        (found,) = stacks.read(given.members, selector, files).tables
    else:
        found, _ = readers.one_table(given.path, selector.header_test, files.of_text, sheet)
    rows = concat(found.blocks).plain()
    _refuse_misfit_rows(rows)
    names = distinct_names(found.headers)
    decimal_point = _has_decimal_point(rows, found.origin.separator)
    frame = pd.DataFrame({name: _series(rows.cells(index), decimal_point) for index, name in enumerate(names)})
    record = _record(found, rows, names)
    if stack and _files_differ(rows):
        record["stack"] = _stack_record(found, rows, names)
    frame.attrs[RECORD] = {"read": record}
    is_sideways = not any(found.headers)
    return frame.set_axis([""] * len(names), axis=1) if is_sideways else frame


def _refuse_misfit_rows(rows: Block) -> None:
    """Refuse rows whose fields are out of place. A frame cannot flag them, and its numbers would be wrong."""
    for rule, index in rows.flags:
        if rule in (rules.RAGGED, rules.SWALLOWED):
            lines = text.listed([str(line) for line in rows.lines.labels[rows.flagged(rule, index)][:5]])
            raise UnusableInput(f"The fields of row {lines} do not fit the header. Check separators and quotes.")


def _has_decimal_point(rows: Block, separator: str | None) -> bool:
    """Tell whether the point is surely the decimal mark."""
    shown = sum((clues.of_marks(column, rows.lines.name) for column in rows.columns), Clues())
    return bool(shown[Clue.POINT] or separator == ",") and not shown[Clue.COMMA]


def _record(table: Table, rows: Block, names: Sequence[str]) -> dict[str, Any]:
    """Return what an analysis needs to know of the file, and a frame's cells cannot say."""
    origin = table.origin
    columns = dict(zip(names, table.columns, strict=True))
    return {
        "separator": origin.separator,
        "formats": origin.formats.value,
        "titles": list(origin.titles),
        "notices": list(table.notices),
        "hidden": [name for name, column in columns.items() if column.hidden],
        "format_units": {name: column.format_unit for name, column in columns.items() if column.format_unit},
        "merges": [
            [rule.code, names[index or 0], np.flatnonzero(rows.flagged(rule, index)).tolist()]
            for rule, index in rows.flags
            if isinstance(rule, Rule)
        ],
    }


def _files_differ(rows: Block) -> bool:
    """Tell whether the files of a stack differ in their separators or their headers."""
    layouts = {(each.separator, *(header for header, _ in each.columns.values())) for each in rows.lines.origins}
    return len(layouts) > 1


def _stack_record(table: Table, rows: Block, names: Sequence[str]) -> str:
    """Return how each file of a stack writes its numbers, as text, which pandas need not copy at every step."""
    added = [index for index, column in enumerate(table.columns) if column.is_added]
    labels = keys.names(rows, added)
    parts = {
        select(labels, at)[0].as_py(): {
            "separator": origin.separator,
            "formats": origin.formats.value,
            "headers": {names[index]: header for index, (header, _) in origin.columns.items()},
        }
        for origin, at in rows.lines.by_origin()
    }
    return json.dumps({"named by": [names[index] for index in added], "parts": parts})


def _series(column: pa.Array, decimal_point: bool) -> Any:
    if column.type == text.TEXT:
        # In a column whose only points are like that of 1.234, they may as well group thousands.
        grouped = text.matches(column, r"^[1-9]\d{0,2}\.\d{3}$").any()
        decimals = text.matches(column, r"^0\.|\.\d\d?$").any()
        if cells.numeric_spelling(column, decimal_point and bool(decimals or not grouped)):
            column = pa.array(to_floats(text.where(cells.is_empty(column), None, column)))
    if pa.types.is_float64(column.type):
        column = cells.whole_if_possible(column)
    return cells.to_series(column) if column.type == cells.MIXED else column.to_pandas(date_as_object=False)
