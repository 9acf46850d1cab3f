"""How much more the rows of a log differ than chance would make them."""

import numpy as np

from bayes_batch.formulas.arithmetic import Floats
from bayes_batch.formulas.intervals import Limits, z_score


def pearson(events: Floats, trials: Floats, squares: Floats) -> Floats:
    """Return Pearson's statistic of some rows around their own rate, from their sums.

    `squares` is the sum of events² / trials. Divided by its degrees of freedom, this is the dispersion.

    >>> pearson(np.array([40.0]), np.array([100.0]), np.array([10**2 / 50 + 30**2 / 50])).round(3).item()
    16.667
    """
    rate = events / trials
    return np.where((rate > 0) & (rate < 1), (squares - events * rate).clip(0) / (rate * (1 - rate)), 0)


def divisor(dispersion: Floats, freedom: Floats, level: float) -> Floats:
    """Return what to divide counts by, so that limits for chance alone allow for the dispersion and its own error."""
    if not (freedom > 0).any():
        return np.ones(len(freedom))
    from scipy.special import stdtrit

    distinct, indexes = np.unique(freedom, return_inverse=True)
    t = stdtrit(distinct, (1 + level) / 2)[indexes]
    return np.fmax(1, dispersion * (t / z_score(level)) ** 2)


def laney_limits(rate: Floats, size: Floats, mean_moving_range: Floats) -> Limits:
    """Return the limits of a p' chart (Laney 2002), from the mean step between the z-scores of its periods."""
    margin = 3 * np.fmax(mean_moving_range / 1.128, 1) * np.sqrt(rate * (1 - rate) / size)
    return (rate - margin).clip(0, 1), (rate + margin).clip(0, 1)


def trend(events: Floats, trials: Floats) -> float:
    """Return the one-sided p of a rate that rises over four or more periods, allowing for their scatter about the line.

    This is Cochran and Armitage's statistic over the root of the residual dispersion, which is then Student's t.
    """
    from scipy.special import stdtr

    time = np.arange(len(events), dtype=float)
    rate = events.sum() / trials.sum()
    if len(events) < 4 or not 0 < rate < 1:
        return np.nan
    time -= np.average(time, weights=trials)
    explained = (time @ events) / np.sqrt(rate * (1 - rate) * (trials @ time**2))
    scatter = (pearson(events.sum(), trials.sum(), (events**2 / trials).sum()) - explained**2) / (len(events) - 2)
    return float(stdtr(len(events) - 2, -explained / np.sqrt(max(float(scatter), 1))))
