"""Bayes' theorem with normal densities."""

import numpy as np

from bayes_batch.formulas.arithmetic import Floats


def log_density_ratio(value: Floats, mean: Floats, sd: Floats, mean_if_not: Floats, sd_if_not: Floats) -> Floats:
    """Return the log likelihood ratio of a measured value, which is finite where the densities vanish."""
    z, z_if_not = (value - mean) / sd, (value - mean_if_not) / sd_if_not
    return np.log(sd_if_not / sd) + (z_if_not - z) * (z_if_not + z) / 2


def combine(prior_mean: Floats, prior_sd: Floats, value: Floats, uncertainty: Floats) -> tuple[Floats, Floats]:
    """Return the posterior mean and standard deviation: prior and reading, weighted by their precision."""
    spread = np.hypot(prior_sd, uncertainty)
    mean = (prior_sd / spread) ** 2 * value + (uncertainty / spread) ** 2 * prior_mean
    return mean, uncertainty * (prior_sd / spread)


def chance_between(low: Floats, high: Floats, mean: Floats, sd: Floats) -> Floats:
    """Return P(low <= X <= high), taken from the nearer tail so that a small chance keeps its digits."""
    from scipy.special import ndtr

    z_low, z_high = (low - mean) / sd, (high - mean) / sd
    side = np.where(z_low > 0, -1, 1)
    return np.abs(ndtr(side * z_high) - ndtr(side * z_low))
