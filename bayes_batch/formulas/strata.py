"""One source's rate against the others', within the products that they share (Mantel and Haenszel 1959)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayes_batch.formulas.arithmetic import Floats


class RateRatio(NamedTuple):
    ratio: Floats
    low: Floats
    high: Floats
    chance_above_1: Floats


def rate_ratio(
    own: tuple[Floats, Floats],
    others: tuple[Floats, Floats],
    dispersion: Floats,
    freedom: Floats,
    summed: Callable[[Floats], Floats],
    level: float,
) -> RateRatio:
    """Return the ratio with the limits of Greenland and Robins (1985), widened by each product's dispersion.

    The defects and parts, the dispersion and its degrees of freedom are given for each source and product.
    `summed` adds a figure up over each source's products.
    """
    from scipy.special import stdtr, stdtrit

    (a, n), (c, m) = own, others
    parts, defects = n + m, a + c

    def total(values: Floats) -> Floats:
        return summed(np.where((n > 0) & (m > 0), np.nan_to_num(values), 0))

    above, below = total(a * m / parts), total(c * n / parts)
    degrees = np.where(total(freedom) > 0, total(freedom), np.inf)
    error = np.sqrt(total(dispersion * (n * m * defects - a * c * parts) / parts**2) / (above * below))
    margin = np.where(above * below > 0, stdtrit(degrees, (1 + level) / 2) * error, np.nan)
    variance = total(dispersion * n * m * defects * (parts - defects) / (parts**2 * (parts - 1)))
    score = np.nan_to_num(total(a - n * defects / parts) / np.sqrt(variance))
    ratio = above / below
    return RateRatio(ratio, ratio * np.exp(-margin), ratio * np.exp(margin), stdtr(degrees, score))
