"""Estimates of the true rate behind counts."""

from collections.abc import Callable

import numpy as np

from bayes_batch.formulas.arithmetic import Floats
from bayes_batch.formulas.intervals import Limits, z_score


def rogan_gladen(apparent: Floats, sensitivity: Floats, fpr: Floats) -> Floats:
    """Return the true rate behind an imperfect test (Rogan and Gladen 1978). It can leave 0 to 1."""
    return (apparent - fpr) / (sensitivity - fpr)


def lang_reiczigel(
    events: Floats, trials: Floats, tp: Floats, diseased: Floats, tn: Floats, healthy: Floats, level: float
) -> Limits:
    """Return limits of the true rate when the test's accuracy is estimated too (Lang and Reiczigel 2014)."""
    z = z_score(level)

    def adjusted(hits: Floats, total: Floats, added: float) -> tuple[Floats, Floats]:
        proportion = (hits + added) / (total + 2 * added)
        return proportion, proportion * (1 - proportion) / (total + 2 * added)

    apparent, apparent_variance = adjusted(events, trials, z**2 / 2)
    sensitivity, sensitivity_variance = adjusted(tp, diseased, 1)
    specificity, specificity_variance = adjusted(tn, healthy, 1)
    rate = rogan_gladen(apparent, sensitivity, 1 - specificity)
    centre = rate + 2 * z**2 * (rate * sensitivity_variance - (1 - rate) * specificity_variance)
    variance = apparent_variance + rate**2 * sensitivity_variance + (1 - rate) ** 2 * specificity_variance
    youden = sensitivity + specificity - 1
    margin = z * np.sqrt(variance) / youden
    return (
        np.where(youden <= 0, 0, (centre - margin).clip(0, 1)),
        np.where(youden <= 0, 1, (centre + margin).clip(0, 1)),
    )


def fit_beta_prior(events: Floats, trials: Floats) -> tuple[float, float]:
    """Return the alpha and beta under which the counts are most likely (beta-binomial).

    alpha + beta is at most the sum of the trials, since it diverges on rows that agree.
    """
    from scipy.optimize import brentq
    from scipy.special import digamma, gammaln

    # The likelihood is a sum over each of these apart, so only their distinct values matter.
    tallies = [np.unique(counts, return_counts=True) for counts in (events, trials - events, trials)]
    most = float(trials.sum())

    def terms(function: Callable[[Floats | float], Floats], mean: float, size: float) -> list[float]:
        shapes = (mean * size, (1 - mean) * size, size)
        return [
            float((weights * (function(counts + shape) - function(shape))).sum())
            for (counts, weights), shape in zip(tallies, shapes, strict=True)
        ]

    def peak(slope: Callable[[float], float], low: float, high: float) -> float:
        if slope(high) >= 0:
            return high
        return low if slope(low) <= 0 else brentq(slope, low, high, xtol=1e-300, rtol=1e-12, disp=False)

    def best_mean(size: float) -> float:
        least = 0.5 / (most + 1)  # Jeffreys' estimate for a table without one event
        return peak(lambda mean: float(np.dot(terms(digamma, mean, size), (1, -1, 0))), least, 1 - least)

    def log_likelihood(size: float) -> float:
        return float(np.dot(terms(gammaln, best_mean(size), size), (1, 1, -1)))

    def size_slope(size: float) -> float:
        mean = best_mean(size)
        return float(np.dot(terms(digamma, mean, size), (mean, 1 - mean, -1)))

    size = most
    # Rows of one trial each, or all alike at an extreme, say nothing about how much rows differ.
    if 0 < events.sum() < most and trials.max() > 1:
        sizes = np.geomspace(0.01, most, 24)
        best = int(np.argmax([log_likelihood(size) for size in sizes]))
        size = peak(size_slope, float(sizes[max(best - 1, 0)]), float(sizes[min(best + 1, len(sizes) - 1)]))
    mean = best_mean(size)
    return mean * size, (1 - mean) * size
