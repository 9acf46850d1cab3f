"""Whether a rate has changed over its periods, and since when."""

from typing import NamedTuple

import numpy as np

from bayes_batch.formulas.arithmetic import Floats
from bayes_batch.formulas.dispersion import persistence

FEWEST_FOR_A_TREND, FEWEST_FOR_A_STEP = 4, 8


class Change(NamedTuple):
    size: float  # on the logit scale, from the first period to the last
    p: float  # two-sided
    error: float = np.nan  # of the size
    since: int | None = None  # the first period after a step


def trend(events: Floats, trials: Floats, least_dispersion: float = 1) -> Change:
    """Fit a line to the logit of the rate, and judge it against the scatter around it (quasi-binomial regression).

    >>> trend(np.array([50.0, 120, 300, 700]), np.full(4, 10_000.0)).p < 0.01
    True
    """
    from scipy.special import expit, fdtrc, logit

    rate, periods = events.sum() / trials.sum(), len(events)
    if periods < FEWEST_FOR_A_TREND or not 0 < rate < 1:
        return Change(np.nan, np.nan)
    design = np.column_stack([np.ones(periods), np.linspace(-0.5, 0.5, periods)])
    line = np.array([logit(rate), 0])
    for _ in range(25):  # Newton's method, in steps that cannot run away where a rate begins at 0
        fitted = expit(design @ line).clip(1e-12, 1 - 1e-12)
        covariance = np.linalg.pinv(design.T * (trials * fitted * (1 - fitted)) @ design)
        line += (covariance @ design.T @ (events - trials * fitted)).clip(-1, 1)
    scatter = _scatter(events, trials, fitted, least_dispersion)
    gain = _deviance(events, trials, rate).sum() - _deviance(events, trials, fitted).sum()
    return Change(
        line[1], float(fdtrc(1, periods - 2, max(gain, 0) / scatter)), float(np.sqrt(covariance[1, 1] * scatter))
    )


def step(events: Floats, trials: Floats, least_dispersion: float = 1) -> Change:
    """Find the split that two rates fit best (Hinkley and Hinkley 1970). Its p allows for the splits that are tried."""
    from scipy.special import fdtrc, logit

    rate, periods = events.sum() / trials.sum(), len(events)
    if periods < FEWEST_FOR_A_STEP or not 0 < rate < 1:
        return Change(np.nan, np.nan)
    early = np.array([events.cumsum(), trials.cumsum()])[:, 2:-2]
    late = np.array([[events.sum()], [trials.sum()]]) - early
    gains = _deviance(early[0], early[1], rate) + _deviance(late[0], late[1], rate)
    best = int(gains.argmax())
    before, after = (each[0, best] / each[1, best] for each in (early, late))
    fitted = np.where(np.arange(periods) < best + 3, before, after)
    p = (periods - 4) * fdtrc(1, periods - 2, gains[best] / _scatter(events, trials, fitted, least_dispersion))
    return Change(float(logit(after) - logit(before)), min(float(p), 1), since=best + 3)


def _deviance(events: Floats, trials: Floats, rate: Floats | float) -> Floats:
    from scipy.special import rel_entr

    return 2 * (rel_entr(events, trials * rate) + rel_entr(trials - events, trials * (1 - rate)))


def _scatter(events: Floats, trials: Floats, fitted: Floats, least: float) -> float:
    """Return the dispersion around a fit of two figures, raised where neighbouring periods hang together."""
    residuals = np.nan_to_num((events - trials * fitted) / np.sqrt(trials * fitted * (1 - fitted)))
    squares = residuals @ residuals
    together = persistence(residuals[1:] @ residuals[:-1], squares)
    return float(max(least, 1, float(squares) / (len(events) - 2)) * (1 + together) / (1 - together))
