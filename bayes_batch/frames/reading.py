"""A file read into a pandas frame, by the rules that the command reads it by."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.errors import UnusableInput
from bayes_batch.files import readers
from bayes_batch.frames import analysing
from bayes_batch.inputs import clues
from bayes_batch.inputs.clues import Clue, Clues
from bayes_batch.inputs.filling import Filling
from bayes_batch.plans.choice import Choice
from bayes_batch.tables import cells, table, text
from bayes_batch.tables.arrays import to_floats, to_mask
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
    names, origin = table.distinct_names(found.headers), found.origin
    rows = Filling((), range(len(names))).mark(rows)
    # Text becomes numbers only where the point is surely the decimal mark.
    shown = sum((clues.of_marks(column, rows.lines) for column in rows.columns), Clues())
    points = bool(shown[Clue.POINT] or origin.separator == ",") and not shown[Clue.COMMA]
    frame = pd.DataFrame({name: _series(rows.cells(place), points) for place, name in enumerate(names)})
    frame.attrs[analysing.RECORD] = {
        "origin": {
            "separator": origin.separator,
            "formats": origin.formats.value,
            "titles": list(origin.titles),
            "notices": list(origin.notices),
            "hidden": [names[place] for place in found.hidden],
            "format_units": {names[place]: unit for place, unit in found.format_units.items()},
        },
        "merges": [
            [mark.name, names[place], np.flatnonzero(to_mask(merged)).tolist()]
            for (mark, place), merged in rows.marks.items()
            if mark in (Mark.MERGED, Mark.MERGED_ACROSS)
        ],
    }
    return frame


def _series(column: pa.Array, decimal_point: bool) -> Any:
    if column.type == text.TEXT:
        # Nor does a column whose only points are those of 1.234 say which they are.
        grouped, decimals = (text.matches(column, each).any() for each in (r"^[1-9]\d{0,2}\.\d{3}$", r"^0\.|\.\d\d?$"))
        if cells.numeric_spelling(column, decimal_point and bool(decimals or not grouped)):
            column = pa.array(to_floats(text.where(cells.is_empty(column), None, column)))
    if pa.types.is_float64(column.type):
        column = cells.whole_if_possible(column)
    return cells.to_series(column) if column.type == cells.MIXED else column.to_pandas(date_as_object=False)
