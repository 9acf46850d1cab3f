"""A file read into a pandas frame, by the rules that the command reads it by."""

import os
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from bayes_batch.errors import UnusableInput
from bayes_batch.files import readers
from bayes_batch.frames import analysing
from bayes_batch.inputs.filling import Filling
from bayes_batch.plans.choice import Choice
from bayes_batch.tables import cells, table, text
from bayes_batch.tables.arrays import to_floats, to_mask
from bayes_batch.tables.cells import Shown
from bayes_batch.tables.table import Mark


def read(
    path: str | os.PathLike[str], *, sheet: str | None = None, encoding: str | None = None, **options: Any
) -> pd.DataFrame:
    """Return the table in a CSV, Excel or Parquet file, found below any titles.

    Text becomes numbers only where that changes nothing, so `007` and `91,40` stay as written; a cell that
    Excel shows as a percentage becomes `5%`. `options`, such as `map=`, help to recognise the header.
    """
    found = readers.one_table(Path(path), Choice.of(None, options), sheet, encoding)
    rows = table.concat(list(found.blocks))
    for (mark, _), counts in rows.marks.items():  # a frame cannot carry these, and its numbers would be wrong
        if mark in (Mark.FIELDS, Mark.SWALLOWED) and counts.null_count < len(counts):
            lines = [str(line) for line in rows.lines[to_mask(counts.is_valid())][:5]]
            raise UnusableInput(
                f"The fields of row {text.listed(lines)} do not fit the header. Check separators and quotes."
            )
    uncounted = [place for place, column in enumerate(rows.columns) if not pa.types.is_integer(column.type)]
    rows = Filling((), uncounted).apply(rows, {})[0]  # a merged cell holds for its rows, unless it may be a count
    # Where the separator is a semicolon, 1.234 may be a thousand and more.
    columns = [_series(rows.cells(place), found.origin.separator != ";") for place in range(len(rows.columns))]
    frame = pd.DataFrame(dict(zip(table.distinct_names(found.headers), columns, strict=True)))
    frame.attrs[analysing.RECORD] = {"formats": found.origin.formats.value, "titles": list(found.origin.titles)}
    return frame


def _series(column: pa.Array, decimal_point: bool) -> Any:
    if column.type == cells.MIXED:
        texts, numbers, shown = cells.unpack(column)
        if ((shown == Shown.DATE) | (shown == Shown.DATETIME) | cells.is_empty(column)).all():
            return pd.to_datetime(texts.to_pandas(), format="ISO8601")
        return texts.to_pandas().astype(object).mask(shown == Shown.NUMBER, numbers)
    if column.type == text.TEXT:
        # Nor does a column whose only points are those of 1.234 say which they are.
        grouped, decimals = (text.matches(column, each).any() for each in (r"^[1-9]\d{0,2}\.\d{3}$", r"^0\.|\.\d\d?$"))
        if cells.numeric_spelling(column, decimal_point and bool(decimals or not grouped)):
            column = pa.array(to_floats(text.where(cells.is_empty(column), None, column)))
    if pa.types.is_float64(column.type):
        column = cells.whole_if_possible(column)
    return column.to_pandas(date_as_object=False)
