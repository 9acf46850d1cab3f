"""Confidence limits for proportions and their ratios."""

from collections.abc import Callable
from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from bayes_batch.formulas.arithmetic import Floats

Limits: TypeAlias = tuple[Floats, Floats]


def z_score(level: float) -> float:
    """Return the normal quantile that leaves `level` between -z and z."""
    return -NormalDist().inv_cdf((1 - level) / 2)


def around(estimate: Floats, limits: Limits) -> Limits:
    """Stretch limits to the estimate, which an approximation or a rounding error can leave outside."""
    return np.minimum(limits[0], estimate), np.maximum(limits[1], estimate)


def wilson(hits: Floats, total: Floats, level: float) -> Limits:
    """Return the score limits of a proportion (Wilson 1927)."""
    z = z_score(level)
    far = hits + z**2 / 2 + z * np.sqrt(hits * (total - hits) / total + z**2 / 4)
    # The product of the two roots gives the lower one without a subtraction.
    return hits**2 / (total * far), np.where((hits == total) & (total > 0), 1, far / (total + z**2))


def size_needed(wrong: Floats, goal: float, limits: Callable[[Floats, Floats, float], Limits], level: float) -> Floats:
    """Return the fewest specimens among which so many wrong results leave the lower limit at a goal.

    >>> size_needed(np.array([0.0, 1, 2]), 0.9, wilson, 0.95).tolist()
    [35.0, 53.0, 69.0]
    """
    too_few, enough = wrong, wrong + 2.0**30
    for _ in range(30):
        middle = (too_few + enough) / 2
        is_met = limits(middle - wrong, middle, level)[0] >= goal
        too_few, enough = np.where(is_met, too_few, middle), np.where(is_met, middle, enough)
    return enough


def size_behind(low: Floats, high: Floats, level: Floats) -> Floats:
    """Return the total that would give those limits by Wilson's method, or NaN at a level of 0.

    >>> size_behind(*wilson(np.array([27.0]), np.array([30.0]), 0.95), np.array([0.95])).round(9).item()
    30.0
    """
    levels, indexes = np.unique(level, return_inverse=True)
    z = np.array([z_score(each) if each > 0 else np.nan for each in levels])[indexes]
    return z**2 / ((np.sqrt(low * high) + np.sqrt((1 - low) * (1 - high))) ** -2 - 1)


def clopper_pearson(hits: Floats, total: Floats, level: float) -> Limits:
    """Return the exact limits of a proportion (Clopper and Pearson 1934)."""
    misses = total - hits
    low = beta_quantile(hits, misses + 1, (1 - level) / 2)
    high = beta_quantile(hits + 1, misses, (1 + level) / 2)
    return np.where(hits == 0, 0, low), np.where(misses == 0, 1, high)


def beta_quantile(alpha: Floats, beta: Floats, probability: float) -> Floats:
    """Return a quantile of Beta(alpha, beta). It is costly, so each distinct pair is solved once."""
    from scipy.special import betaincinv

    pairs, indexes = np.unique(alpha + 1j * beta, return_inverse=True)
    return betaincinv(pairs.real, pairs.imag, probability)[indexes]


def log_ratio(x1: Floats, n1: Floats, x2: Floats, n2: Floats, level: float) -> Limits:
    """Return the limits of (x1/n1) / (x2/n2) by the log method (Simel 1991), NaN at a zero cell."""
    variance = (n1 - x1) / (x1 * n1) + (n2 - x2) / (x2 * n2)
    usable = (x1 > 0) & (x2 > 0) & (variance > 0)
    factor = np.exp(z_score(level) * np.sqrt(np.where(usable, variance, np.nan)))
    ratio = (x1 / n1) / (x2 / n2)
    return ratio / factor, ratio * factor


def koopman(x1: Floats, n1: Floats, x2: Floats, n2: Floats, level: float) -> Limits:
    """Return the score limits of (x1/n1) / (x2/n2) (Koopman 1984), which hold at zero cells."""
    z2 = z_score(level) ** 2
    return _koopman_low(x1, n1, x2, n2, z2), 1 / _koopman_low(x2, n2, x1, n1, z2)


def _koopman_low(x1: Floats, n1: Floats, x2: Floats, n2: Floats, z2: float) -> Floats:
    """Solve for the lower limit through the Lagrange multiplier m of the constrained fit.

    The fitted proportions are (x1 - m)/(n1 - m) and (x2 + m)/(n2 + m), and the score statistic is
    m² [q1/(x1 - m) + q2/(x2 + m)], with q the observed share of misses. That is convex and rising
    in m, so Newton's method falls to the root from where either term alone reaches z².
    """
    q1, q2 = (n1 - x1) / n1, (n2 - x2) / n2
    m = np.minimum(2 * x1 / (1 + np.sqrt(1 + 4 * q1 * x1 / z2)), z2 * (1 + np.sqrt(1 + 4 * q2 * x2 / z2)) / (2 * q2))
    no_misses = q1 == 0
    pole = np.where(no_misses, np.inf, x1)
    for _ in range(6):  # the start is within a factor of 2, and each step doubles the digits
        left, right = m / (pole - m), m / (x2 + m)
        first, second = q1 * left, q2 * right
        both = first + second
        m = np.minimum(m - (m * both - z2) / (2 * both + first * left - second * right), x1)
    # Without misses the first proportion stays at 1 until m reaches x1; then the statistic gives it.
    p1 = np.where(no_misses & (m == x1), 1 / (1 + z2 / n1 - n1 * q2 / (x2 + m)), (x1 - m) / (n1 - m))
    return np.where((x1 == 0) & (n1 > 0) & (n2 > 0), 0, p1 * (n2 + m) / (x2 + m))
