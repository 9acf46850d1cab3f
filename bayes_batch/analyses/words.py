"""Numbers put into words, a column at a time."""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Mask

_RARE = 0.001  # below this, a chance reads better as "1 in 1,200"


def chance(probability: Floats, if_not: Floats | None = None) -> pa.Array:
    """Word probabilities so that only 0 reads as 0% and only 1 as 100%.

    `if_not` is 1 - probability, where the caller has it to more digits.

    >>> chance(np.array([0.1915, 0.024, 1 / 12_345, 0.9951, 1 - 1e-6, 0, 1])).to_pylist()
    ['19%', '2.4%', '1 in 12,000', '99.51%', 'all but 1 in 1,000,000', '0%', '100%']
    """
    high = probability > 0.5
    tail = np.where(high, 1 - probability if if_not is None else if_not, probability)
    rare = (tail < _RARE) & (tail > 0)
    rounded = _two_digits(np.where(rare, 1 / np.maximum(tail, 1e-300), tail))
    return _by_distinct(np.where(high, -rounded, rounded), _chance)


def uncertain(probability: Floats) -> pa.Array:
    """Word probabilities that are never truly 0 or 1, even where a float cannot tell."""
    return chance(probability.clip(1e-300, 1 - 1e-16))


@cache
def _chance(key: float, high: bool) -> str:
    if key > 1:
        rare = "1 in more than a trillion" if key > 1e12 else f"1 in {key:,.0f}"
        return f"all but {rare}" if high else rare
    return f"{100 * (1 - key if high else key):.4g}%"


def ratio(values: Floats) -> pa.Array:
    """Word ratios to two digits: 0.12, 4.5, 1,200."""
    return _by_distinct(_two_digits(values), _ratio)


def _ratio(key: float, _: bool) -> str:
    if key == np.inf:
        return "infinity"
    return "more than a trillion" if key > 1e12 else f"{key:,.13g}"


def _two_digits(values: Floats) -> Floats:
    unit = 10 ** (np.floor(np.log10(values.clip(1e-300, 1e300))) - 1)
    return np.where(values < 1e-300, values, np.rint(values / unit) * unit)


def _by_distinct(keys: Floats, word: Callable[[float, bool], str]) -> pa.Array:
    """Word each distinct key by its size and sign. Rounding to two digits leaves few of them."""
    encoded = pc.dictionary_encode(pa.array(keys, from_pandas=True))
    distinct = encoded.dictionary.to_numpy()
    words = map(word, np.abs(distinct).tolist(), np.signbit(distinct).tolist())
    return pa.array(list(words), text.TEXT).take(encoded.indices)


@cache
def _thousands() -> pa.Array:
    return pa.array([f"{n}" for n in range(1000)] + [f",{n:03}" for n in range(1000)] + [""], text.TEXT)


def whole(counts: Floats) -> pa.Array:
    """Word whole numbers with commas between thousands.

    >>> whole(np.array([0.0, 45, 1000, 1234567])).to_pylist()
    ['0', '45', '1,000', '1,234,567']
    """
    rest = np.nan_to_num(counts, posinf=0).astype(np.int64).clip(0)
    groups: list[pa.Array] = []
    while not groups or rest.any():
        rest, digits = np.divmod(rest, 1000)
        lead = np.where((digits == 0) & bool(groups), 2000, digits)
        groups.insert(0, _thousands().take(np.where(rest > 0, digits + 1000, lead)))
    return text.join(*groups) if len(groups) > 1 else groups[0]


def measured(values: Floats, spread: Floats) -> pa.Array:
    """Word measurements to the second digit of their spread."""
    decimals = 1 - np.floor(np.log10(spread))
    unit = 10 ** np.abs(decimals)
    return text.digits(np.where(decimals > 0, np.rint(values * unit) / unit, np.rint(values / unit) * unit) + 0)


def either(singular: Mask, one: str, many: str) -> pa.Array:
    return text.pick([many, one], singular)


def optional(values: Floats, *pieces: text.Piece) -> pa.Array:
    """Return a clause for the rows where those values are known, and nothing for the others."""
    return text.where(np.isnan(values), "", text.join(*pieces))


def interval(values: Mapping[str, Floats], stem: str, before: str, after: str = "") -> text.Piece:
    """Return a clause with a probability's limits, for the rows that have them."""
    if f"{stem}_low" not in values or f"{stem}_high" not in values:
        return ""
    return optional(
        values[f"{stem}_low"], before, chance(values[f"{stem}_low"]), " to ", chance(values[f"{stem}_high"]), after
    )
