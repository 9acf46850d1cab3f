"""Two tests compared on the same specimens."""

import numpy as np

from bayes_batch.formulas.arithmetic import Floats
from bayes_batch.formulas.intervals import Limits, z_score


def difference(only_own: Floats, only_other: Floats, total: Floats, level: float) -> tuple[Floats, Limits]:
    """Return how much more often one test is right than the other, with the score limits of Tango (1998).

    The counts are of the specimens that only the one, and only the other, gets right.

    >>> found, (low, high) = difference(np.array([80.0]), np.array([30.0]), np.array([605.0]), 0.95)
    >>> [each.round(4).item() for each in (found, low, high)]
    [0.0826, 0.0496, 0.117]
    """
    b, c, n = only_own, only_other, np.where(total > 0, total, np.nan)
    found = (b - c) / n

    def limit(end: float) -> Floats:
        inside, outside = found, np.full(len(found), end)
        for _ in range(50):
            d = (inside + outside) / 2
            slope = (2 * n - b + c) * d - b - c
            q = (np.sqrt((slope**2 + 8 * n * c * d * (1 - d)).clip(0)) - slope) / (4 * n)
            is_inside = (b - c - n * d) ** 2 <= z_score(level) ** 2 * n * (2 * q + d * (1 - d))
            inside, outside = np.where(is_inside, d, inside), np.where(is_inside, outside, d)
        return inside

    return found, (limit(-1), limit(1))


def area_difference(own: Floats, other: Floats, ill: Floats, well: Floats, level: float) -> tuple[float, float, float]:
    """Return how much larger one score's AUC is, with the limits of DeLong et al. (1988).

    `ill` and `well` are how many specimens of each class have that pair of scores.
    """
    of_ill = _outranked(own, well) - _outranked(other, well)
    of_well = _outranked(other, ill) - _outranked(own, ill)
    found = ill @ of_ill / ill.sum()
    variance = sum(
        each @ (placed - found) ** 2 / (each.sum() * (each.sum() - 1))
        for each, placed in ((ill, of_ill), (well, of_well))
    )
    margin = z_score(level) * np.sqrt(variance) if 1e-24 < variance < np.inf else np.nan
    return float(found), float(np.clip(found - margin, -1, 1)), float(np.clip(found + margin, -1, 1))


def _outranked(scores: Floats, counts: Floats) -> Floats:
    """Return for each score the share of the counts that lie below it, with ties as halves."""
    _, places = np.unique(scores, return_inverse=True)
    sums = np.bincount(places, counts)
    return (sums.cumsum() - sums / 2)[places] / counts.sum()


def kappa(both: Floats, only_own: Floats, only_other: Floats, neither: Floats, level: float) -> tuple[Floats, Limits]:
    """Return Cohen's kappa of two tests, with the limits of Fleiss, Cohen and Everitt (1969)."""
    total = both + only_own + only_other + neither
    shares = np.array([[both, only_own], [only_other, neither]]) / total
    rows, columns = shares.sum(axis=1), shares.sum(axis=0)
    by_chance = (rows * columns).sum(axis=0)
    found = (shares[0, 0] + shares[1, 1] - by_chance) / np.where(by_chance < 1, 1 - by_chance, np.nan)
    terms = np.eye(2)[..., np.newaxis] - (columns[:, np.newaxis] + rows) * (1 - found)
    variance = (shares * terms**2).sum(axis=(0, 1)) - (found - by_chance * (1 - found)) ** 2
    margin = z_score(level) * np.sqrt(np.where(only_own + only_other > 0, variance, np.nan) / total) / (1 - by_chance)
    return found, ((found - margin).clip(-1, 1), (found + margin).clip(-1, 1))
