"""A Beta prior that is learned from a table's own rows, with the uncertainty of that fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayes_batch.formulas.arithmetic import Floats
from bayes_batch.formulas.beta import Beta

_NEGLIGIBLE = 12  # how far below its peak a log density is left out
_COARSE = 9  # points on each side of a grid while it is narrowed
_FEW_ROWS = 300  # up to which the grid is fine, and a posterior is a mixture over the sizes A + B
_BINS = 2000  # counts up to this are told apart, and larger ones to one part in so many


@dataclass(frozen=True)
class EmpiricalPrior:
    """Beta(A, B) priors on a grid, each weighted by how well it explains all the rows."""

    alpha: Floats
    beta: Floats
    weight: Floats

    @classmethod
    def fit(cls, events: Floats, trials: Floats) -> "EmpiricalPrior":
        """Weigh the beta-binomial likelihood by the hyperprior (A + B)^(-5/2)."""
        from scipy.special import expit, gammaln, logsumexp

        # The likelihood is a sum over each of these apart, so only their distinct values matter.
        tallies = [_tally(counts) for counts in (events, trials - events, trials)]

        def rising(side: int, shape: Floats) -> Floats:
            counts, rows = tallies[side]
            return (gammaln(counts + shape[..., np.newaxis]) - gammaln(shape)[..., np.newaxis]) @ rows

        def shapes(log_size: Floats, logit: Floats) -> tuple[Floats, Floats]:
            return np.exp(log_size) * expit(logit), np.exp(log_size) * expit(-logit)

        def grid(log_sizes: Floats, points: int) -> tuple[Floats, Floats, Floats]:
            """Return for each size A + B the likely A and B, and the log of the posterior mass around each."""
            log_size = log_sizes.reshape(-1, 1)

            def density(logits: Floats) -> Floats:
                alpha, beta = shapes(log_size, logits)
                return rising(0, alpha) + rising(1, beta) + np.log(alpha * beta)

            logits = _likely(density, np.full(len(log_size), -30.0), np.full(len(log_size), 30.0), points)
            of_size = np.log(logits[:, 1:2] - logits[:, :1]) - rising(2, np.exp(log_size)) - 2.5 * log_size
            return *shapes(log_size, logits), density(logits) + of_size

        few = len(trials) <= _FEW_ROWS
        points = 40 if few else 12  # a large table's posterior is narrow and simple
        least, most = np.log([[0.1], [min(1000 * trials.sum(), 1e8)]])
        sizes = _likely(
            lambda log_sizes: logsumexp(grid(log_sizes, _COARSE)[2], axis=1)[np.newaxis], least, most, points
        )
        alpha, beta, log_mass = (each if few else each.reshape(1, -1) for each in grid(sizes, points))
        weight = np.exp(log_mass - logsumexp(log_mass))
        kept = weight.sum(axis=1) > 1e-9
        return cls(alpha[kept], beta[kept], weight[kept] / weight[kept].sum())

    def posterior(self, events: Floats, trials: Floats) -> Beta:
        """Return each row's posterior. Those under one line of the grid are made one, with their mean and variance."""
        pairs, indexes = np.unique(events + 1j * trials, return_inverse=True)
        lines = self.weight.sum(axis=1, keepdims=True)
        mean, square = np.zeros((2, len(lines), len(pairs)))
        for alpha, beta, weight in zip(
            *(each.T[..., np.newaxis] for each in (self.alpha, self.beta, self.weight)), strict=True
        ):
            hits, size = alpha + pairs.real, alpha + beta + pairs.imag
            mean += (part := weight / lines * hits / size)
            square += part * (hits + 1) / (size + 1)
        size = (mean - square) / (square - mean**2)
        return Beta((mean * size)[:, indexes], ((1 - mean) * size)[:, indexes], lines.ravel())


def _tally(counts: Floats) -> tuple[Floats, Floats]:
    """Return the distinct counts, and how many rows have each."""
    bins = np.rint(np.log1p(counts) * _BINS).astype(int)
    rows = np.bincount(bins)
    return np.bincount(bins, counts)[rows > 0] / rows[rows > 0], rows[rows > 0].astype(float)


def _likely(log_density: Callable[[Floats], Floats], low: Floats, high: Floats, points: int) -> Floats:
    """Return for each of several densities an even grid over the range in which it is not negligible."""
    each = np.arange(len(low))
    while True:
        grid = np.linspace(low, high, _COARSE, axis=1)
        densities = log_density(grid)
        likely = densities > densities.max(axis=1, keepdims=True) - _NEGLIGIBLE
        first = (likely.argmax(axis=1) - 1).clip(0)
        last = (_COARSE - likely[:, ::-1].argmax(axis=1)).clip(max=_COARSE - 1)
        low, high = grid[each, first], grid[each, last]
        if ((last - first > _COARSE // 2) | (high - low < 1e-6)).all():
            return np.linspace(low, high, points, axis=1)
