"""Rows grouped by their keys."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.tables import coded
from bayes_batch.tables.arrays import Floats, Integers, Mask, latest


@dataclass(frozen=True)
class Groups:
    """Each row's group, numbered from 0 in order of first appearance."""

    codes: Integers
    count: int

    @classmethod
    def of(cls, keys: Sequence[pa.DictionaryArray], length: int, alone: Mask | None = None) -> "Groups":
        """Group by all the keys. Each row in `alone` is a group of its own."""
        if len(keys) == 1 and not keys[0].null_count and (alone is None or not alone.any()) and length:
            ready = cls(keys[0].indices.to_numpy().astype(np.intp), len(keys[0].dictionary))
            if len(ready.firsts) == ready.count:  # Arrow too numbers names as they first appear
                return ready
        codes, span = combined([(coded.codes(key), len(key.dictionary) + 1) for key in keys], length)
        if alone is not None and alone.any():
            codes = np.where(alone, -1 - np.arange(length), codes)
        codes, distinct = pd.factorize(codes, size_hint=min(span, length))
        return cls(codes, len(distinct))

    @cached_property
    def firsts(self) -> Integers:
        """Return each group's first row."""
        return np.flatnonzero(_rises(np.maximum.accumulate(self.codes)))

    def first_where(self, mask: Mask) -> Integers:
        """Return each group's first row in the mask, or -1."""
        rows = np.flatnonzero(mask)
        first = np.full(self.count, len(mask))
        np.minimum.at(first, self.codes[rows], rows)
        return np.where(first < len(mask), first, -1)

    def sums(self, values: Floats | Mask) -> Floats:
        """Return one sum for each group."""
        if values.dtype == bool and not values.any():
            return np.zeros(self.count)
        return np.bincount(self.codes, values, self.count).astype(float, copy=False)

    def total(self, values: Floats | Mask) -> Floats:
        """Return for each row its group's sum."""
        return self.sums(values)[self.codes]

    def any(self, mask: Mask) -> Mask:
        """Return for each row whether any row of its group is in the mask."""
        return self.total(mask) > 0 if mask.any() else mask

    def running_sum(self, values: Floats) -> Floats:
        """Return each row's sum with the rows above it in its group. pandas compensates for rounding."""
        return np.asarray(self.grouped(values).cumsum())

    def grouped(self, values: Floats) -> Any:
        """Return some values grouped by pandas, which need not look for the groups again."""
        groups = pd.CategoricalIndex(pd.Categorical.from_codes(self.codes, pd.RangeIndex(self.count), validate=False))
        return pd.Series(values, copy=False).groupby(groups, observed=False)

    def order(self, by: Floats | None = None, stable: bool = False) -> tuple[Integers, Mask]:
        """Return the rows sorted by group, then `by` or else position, and where each group starts."""
        rows = np.arange(len(self.codes)) if by is None else np.argsort(by, stable=stable)
        if by is None and (self.codes[1:] >= self.codes[:-1]).all():
            return rows, _rises(self.codes)
        # Sorting group and rank packed into one integer is several times faster than a stable argsort.
        packed = np.sort(self.codes[rows].astype(np.int64) << 32 | np.arange(len(rows)))
        return rows[packed & 0xFFFFFFFF], _rises(packed >> 32)

    def rank(self, values: Floats) -> Floats:
        """Return each row's rank in its group, largest first. Ties to 12 digits share the better one."""
        order, starts = self.order(-np.nan_to_num(values, nan=-1))
        ordered = values[order]
        falls = starts | (ordered < np.roll(ordered, 1) * (1 - 1e-12))
        ranks = np.empty(len(values))
        ranks[order] = latest(falls) - latest(starts) + 1
        return np.where(np.isnan(values), np.nan, ranks)


def combined(columns: Iterable[tuple[Integers | Mask, int]], length: int) -> tuple[Integers, int]:
    """Return one code for each combination of codes, and a bound on it, given each column's codes and their bound."""
    codes: Integers = np.zeros(length, np.int32)
    span = 1
    for column, size in columns:
        codes = np.multiply(codes, size, dtype=np.int32 if span * size < 2**31 else np.int64)
        codes += column
        if (span := span * size) > max(length, 2**16):
            codes, distinct = pd.factorize(codes)
            span = len(distinct)
    return codes, span


def _rises(codes: Integers) -> Mask:
    """Return where a code is above the one before it, as the first is."""
    return np.append(np.ones(len(codes[:1]), bool), codes[1:] > codes[:-1])
