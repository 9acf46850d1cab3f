"""Floating-point steps that keep a probability's digits."""

from functools import singledispatch
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
# A float, an array, a Series or a spreadsheet symbol: whatever NumPy's ufuncs take, they give back.
Numeric: TypeAlias = Any


def divide(numerator: Numeric, denominator: Numeric) -> Numeric:
    """Divide quietly: x/0 is infinite and 0/0 is NaN."""
    with np.errstate(all="ignore"):
        quotient = np.divide(numerator, denominator)
    return float(quotient) if isinstance(quotient, np.floating) else quotient


@singledispatch
def magnified(probability: Numeric) -> Numeric:
    """Scale up exactly, so that a product of two tiny probabilities does not vanish."""
    return probability * 2.0**1000


@singledispatch
def finite(odds: Numeric) -> Numeric:
    """Put a very large number in the place of infinity."""
    return np.minimum(odds, 1e300)


def complement(probability: Floats) -> Floats:
    """Return 1 - p as it is on paper, where p was written in decimals.

    >>> complement(np.array([0.8, 0.999999999999])).tolist()
    [0.2, 1e-12]
    """
    digits = np.rint(probability * 1e15)
    decimal, exact = (1e15 - digits) / 1e15, digits / 1e15 == probability
    return decimal if exact.all() else np.where(exact, decimal, 1 - probability)
