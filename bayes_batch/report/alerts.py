"""Conditions on a result that a job is to tell of."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from bayes_batch.analyses.criteria import Criterion
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.spec.request import FOUR_CELLS
from bayes_batch.tables.arrays import Mask

MOST_ROWS = 100


@dataclass
class Raised:
    """The rows of one table that meet an alert."""

    alert: Criterion
    count: int = 0
    has_values: bool = False  # whether any row has the result at all
    rows: list[dict[str, Any]] = field(default_factory=list)  # the first ones: each with its label and its value
    subjects: list[str] = field(default_factory=list)  # their labels, as a sentence has them


def latest_rows(table: AnalysedTable, rows: AnalysedRows) -> Mask:
    """Return the rows of the latest period with output, and of the one before it for a source that is short there."""
    assert table.period is not None
    values = rows.values or {}
    amounts = [values[name] for name in ("output_total", "trials_total", "defects_total") if name in values][:1]
    output = np.nansum(amounts or [values[cell] for cell in FOUR_CELLS], axis=0)
    period = pd.Series(rows.block.cells(table.period).to_pylist(), dtype=object)
    *_, before, last = None, None, *sorted(set(period[output > 0].dropna()))
    series = rows.groups([index for index in table.names if index != table.period])
    is_latest = (period == last).to_numpy()
    usual = pd.Series(np.where(~is_latest & (output > 0), output, np.nan)).groupby(series.codes).transform("median")
    return is_latest | ((period == before).to_numpy() & (2 * series.total(output * is_latest) < usual.to_numpy()))
