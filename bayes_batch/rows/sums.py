"""The rows whose counts are the sums of other rows' counts. `counts` has a column of the table in each of its rows."""

from functools import reduce

import numpy as np
import pandas as pd

from bayes_batch.tables.arrays import Floats, Integers, Mask, rows_of
from bayes_batch.tables.groups import Groups

_SPREAD = 0x1E3779B97F4A7C15  # any large odd number, to fold a row's counts into one


def among(counts: Floats, asked: Mask, totals: Mask, sources: Integers | None = None, fewest: int = 2) -> Mask:
    """Return those of the asked rows that sum a run of rows right above or below them, or all the others.

    Known `totals` are in no sum. With `sources`, a row may also sum the last ones of its own source.
    """
    found = np.zeros(len(asked), bool)
    asked = asked & (counts > 0).any(axis=0)
    # A grand total leaves out the subtotals, so it is found once they have been.
    while (more := _sums(counts, asked & ~found, totals | found, sources, fewest)).any():
        found |= more
    return found


def _sums(counts: Floats, asked: Mask, left_out: Mask, sources: Integers | None, fewest: int) -> Mask:
    found, given = np.zeros(len(asked), bool), np.isfinite(counts)
    if not asked.any():
        return found
    thousandths = np.rint(np.where(given, counts, 0).clip(0, 1e15) * 1000).astype(np.int64)
    orders = [np.arange(len(asked)), np.arange(len(asked))[::-1]]
    orders += [] if sources is None else [np.argsort(sources, kind="stable")]
    for columns in np.unique(given[:, asked], axis=1).T:  # a total may leave some of its columns empty
        folded = reduce(lambda sums, column: sums * _SPREAD + column, thousandths[columns])
        alike = asked & (given == columns[:, np.newaxis]).all(axis=0)
        counted = np.where(left_out, 0, folded)
        found |= alike & (folded == counted.sum() - counted) & (np.count_nonzero(counted) - (counted != 0) >= fewest)
        for order in orders:
            found[order] |= alike[order] & _ends_a_run(folded[order], counted[order], fewest)
    return found


def _ends_a_run(values: Integers, counted: Integers, fewest: int) -> Mask:
    """Return where a value is the sum of some of the counted ones right before it."""
    before, rows_before = np.cumsum(counted) - counted, np.cumsum(counted != 0) - (counted != 0)
    beginnings = np.flatnonzero(~pd.Index(before).duplicated())
    found = pd.Index(before[beginnings]).get_indexer(pd.Index(before - values))
    return (found >= 0) & (rows_before - rows_before[beginnings[found]] >= fewest)


def are_large_enough(counts: Floats, totals: Mask) -> Mask:
    """Return the rows with two or more counts, none of which is less than the sum of two neighbours' on one side."""
    filled = np.sum(counts > 0, axis=0, dtype=np.int16)
    rows = rows_of(~totals & (filled > 0))
    below_those_above = below_those_below = np.False_
    for column in counts:
        own = column[rows]
        padded = np.fmax(np.pad(own, 2), 0)
        pairs = padded[:-1] + padded[1:]
        below_those_above |= own < pairs[:-3]
        below_those_below |= own < pairs[3:]
    found = np.zeros(len(totals), bool)
    found[rows] = ~(below_those_above & below_those_below)
    return found & (filled > 1)


def of_all_others(counts: Floats, groups: Groups) -> Mask:
    """Return the rows that have half of their group's sum in every column, beside two or more others."""
    halves = [(each > 0) & (2 * each == groups.total(each)) for each in np.nan_to_num(counts)]
    return np.logical_and.reduce(halves) & (groups.total(np.nansum(counts, axis=0) > 0) > 2)
