"""How much more the rows of a log differ than chance would make them."""

import numpy as np

from bayes_batch.formulas.arithmetic import Floats
from bayes_batch.formulas.intervals import Limits, wilson, z_score

FEWEST_PERIODS = 3  # from which a limit can be predicted
_THREE_SIGMA = 0.99865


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


def is_beyond_chance(statistic: Floats, freedom: Floats) -> Floats:
    """Tell whether Pearson's statistic is larger than chance makes it in 19 logs of 20."""
    from scipy.special import chdtrc

    return chdtrc(freedom, statistic) < 0.05


def persistence(products: Floats, squares: Floats) -> Floats:
    """Return how closely neighbouring residuals hang together, from the sums of their products and their squares."""
    return np.nan_to_num(products / squares).clip(0, 0.9)


def prediction_limits(events: Floats, trials: Floats, statistic: Floats, periods: Floats, size: Floats) -> Limits:
    """Return the limits of a new period's rate, from the sums and the Pearson statistic of three or more earlier ones.

    They leave out as much as three standard deviations do, by Student's t, and never more than the binomial would.
    A baseline without an event stands in with the upper limit of its rate.

    >>> prediction_limits(*np.array([[400.0], [20_000], [19], [20], [1000]]))[1].round(4).item()
    0.0356
    """
    from scipy.special import bdtrik, betainc, stdtrit

    rate = np.where(events > 0, events / trials, wilson(events, trials, 0.95)[1])
    freedom = np.where(periods >= FEWEST_PERIODS, periods - 1, np.nan)
    variance = np.fmax(statistic / freedom, 1) * rate * (1 - rate) * (1 / size + 1 / trials)
    distinct, indexes = np.unique(freedom, return_inverse=True)
    margin = stdtrit(distinct, _THREE_SIGMA)[indexes] * np.sqrt(variance)
    high = rate + margin
    most = np.floor(high * size)
    too_low = betainc(most + 1, np.ceil(size) - most, rate) > 1 - _THREE_SIGMA  # the binomial's upper tail
    high[too_low] = np.ceil(bdtrik(_THREE_SIGMA, np.ceil(size[too_low]), rate[too_low])) / size[too_low]
    return np.where(events > 0, rate - margin, 0 * margin).clip(0, 1), high.clip(0, 1)
