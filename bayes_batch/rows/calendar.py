"""The days on which a table has output."""

import numpy as np
import pandas as pd

from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.facts import Facts
from bayes_batch.tables import coded
from bayes_batch.tables.arrays import rows_of
from bayes_batch.tables.block import Mark


def seen(rows: CheckedRows) -> Facts:
    """Return the days of a block's sound rows that have output, and each source's latest."""
    if "date" not in rows.numbers:
        return Facts(rows.clues)
    has_output = rows.sound & ~np.isnan(rows.numbers["date"]) & ~rows.block.flagged(Mark.EARLIER)
    if amounts := [rows.numbers[name] for name in ("output", "inspected", "trials", "good") if name in rows.numbers]:
        has_output &= np.logical_or.reduce([each > 0 for each in amounts])
    counted = rows_of(has_output)
    days, latest = rows.numbers["date"][counted], {}
    if rows.layout.source is not None:
        source = rows.key(rows.layout.source)
        by_code = np.full(len(source.dictionary) + 1, -np.inf)
        np.maximum.at(by_code, coded.codes(source)[counted], days)
        named = zip(source.dictionary.to_pylist(), by_code.tolist(), strict=False)
        latest = {name: day for name, day in named if day > -np.inf}
    return Facts(
        rows.clues,
        days=frozenset(pd.unique(days[np.diff(days, prepend=np.nan) != 0]).tolist()),
        latest_of_sources=latest,
    )
