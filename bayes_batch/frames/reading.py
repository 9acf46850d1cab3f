"""A file read into a pandas frame, by the rules that the command reads it by."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.engine.selector import AnalysisSelector
from bayes_batch.errors import UnusableInput
from bayes_batch.files import readers
from bayes_batch.frames.tables import RECORD
from bayes_batch.inputs.units import clues
from bayes_batch.inputs.units.clues import Clue, Clues
from bayes_batch.problems import rules
from bayes_batch.tables import cells, text
from bayes_batch.tables.arrays import to_floats
from bayes_batch.tables.block import concat
from bayes_batch.tables.table import distinct_names


def read(
    path: str | os.PathLike[str], *, sheet: str | None = None, encoding: str | None = None, **options: Any
) -> pd.DataFrame:
    """Return the table in a CSV, Excel or Parquet file, found below any titles.

    Text becomes numbers only where that changes nothing, so `007` and `91,40` stay as written; a cell that
    Excel shows as a percentage becomes `5%`. `options`, such as `map=`, help to recognise the header.
    """
    found, _ = readers.one_table(Path(path), AnalysisSelector.of(None, options), sheet, encoding)
    rows, names, origin = concat(found.blocks), distinct_names(found.headers), found.origin
    for rule, index in rows.flags:
        if rule in (rules.RAGGED, rules.SWALLOWED):  # a frame cannot carry these, and its numbers would be wrong
            lines = [str(line) for line in rows.lines.labels[rows.flagged(rule, index)][:5]]
            raise UnusableInput(
                f"The fields of row {text.listed(lines)} do not fit the header. Check separators and quotes."
            )
    # Text becomes numbers only where the point is surely the decimal mark.
    shown = sum((clues.of_marks(column, rows.lines.labels) for column in rows.columns), Clues())
    points = bool(shown[Clue.POINT] or origin.separator == ",") and not shown[Clue.COMMA]
    frame = pd.DataFrame({name: _series(rows.cells(index), points) for index, name in enumerate(names)})
    columns = dict(zip(names, found.columns, strict=True))
    read = {
        "separator": origin.separator,
        "formats": origin.formats.value,
        "titles": list(origin.titles),
        "notices": list(found.notices),
        "hidden": [name for name, column in columns.items() if column.hidden],
        "format_units": {name: column.format_unit for name, column in columns.items() if column.format_unit},
        "merges": [
            [rule.code, names[index or 0], np.flatnonzero(rows.flagged(rule, index)).tolist()]
            for rule, index in rows.flags
        ],
    }
    frame.attrs[RECORD] = {"read": read}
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
