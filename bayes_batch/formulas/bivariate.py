"""The bivariate binomial-normal model of a test's accuracy (Chu and Cole 2006), fitted to many groups at once.

Each study has its own logits of sensitivity and specificity, which are normal around the group's. The likelihood is
Laplace's approximation. The parameters are the two mean logits, and a Cholesky factor (l11, l21, l22) of the
covariance, which is unbounded so that a fit on the boundary is an ordinary maximum.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bayes_batch.formulas.arithmetic import Floats

_MOST_STEPS = 200
_NUDGE = 1e-5  # for the Hessian, which is the difference of two gradients
_NUDGES = np.concatenate([np.zeros((1, 5)), _NUDGE * np.eye(5), -_NUDGE * np.eye(5)]).T[:, :, np.newaxis]


@dataclass(frozen=True)
class Fit:
    logits: Floats  # by side, then by group
    covariance: Floats  # of those: by group, 2 x 2
    tau: Floats  # by side, then by group
    correlation: Floats
    converged: NDArray[np.bool_]


def fit(group: NDArray[np.intp], hits: Floats, totals: Floats, free: NDArray[np.bool_]) -> Fit:
    """Fit each group by Newton's method. The studies are sorted by group, and no group is without one.

    `hits` and `totals` are by side, then by study. `free` tells for each group which parameters are estimated.
    """
    sums = [np.array([np.bincount(group, side) for side in each]) for each in (hits, totals - hits)]
    best = np.concatenate([np.log((sums[0] + 0.5) / (sums[1] + 0.5)), np.array([[0.7], [0], [0.7]]) * free.T[2:]])
    count, modes = len(free), np.zeros_like(hits)
    height = np.full(count, -np.inf)
    step = np.zeros_like(best)
    hessians = np.zeros((count, 5, 5))
    going, converged = np.ones(count, bool), np.zeros(count, bool)
    for _ in range(_MOST_STEPS):
        at, studies = np.flatnonzero(going), going[group]
        if not len(at):
            break
        tried = (best + step)[:, at]
        own = np.searchsorted(at, group[studies])
        heights, gradients, found = _laplace(
            tried[:, np.newaxis] + _NUDGES, own, hits[:, studies], totals[:, studies], modes[:, studies]
        )
        modes[:, studies] = found
        better = heights[0] >= height[at] - 1e-9
        step[:, at[~better]] /= 3
        at, gradients = at[better], gradients[:, :, better] * free[at[better]].T[:, np.newaxis]
        best[:, at], height[at] = tried[:, better], heights[0, better]
        hessian = ((gradients[:, 6:] - gradients[:, 1:6]) / (2 * _NUDGE)).T * free[at][:, :, np.newaxis]
        hessians[at] = (hessian + hessian.swapaxes(1, 2)) / 2
        newton = np.einsum("gij,jg->ig", _inverse(hessians[at]), gradients[:, 0])
        step[:, at] = newton / np.maximum(np.abs(newton).max(axis=0), 1)
        converged[at] = (newton * gradients[:, 0]).sum(axis=0) < 1e-13
        going &= ~converged & (np.abs(best).max(axis=0) < 30)
    tau = np.array([np.abs(best[2]), np.hypot(best[3], best[4])])
    return Fit(
        best[:2],
        _inverse(hessians)[:, :2, :2],
        tau,
        best[2] * best[3] / tau.prod(axis=0),
        converged & (tau.max(axis=0) < 15),
    )


def p_of_a_difference(logits: Floats, covariance: Floats, freedom: float) -> float:
    """Test whether independent groups have the same pair of logits: Wald's statistic, read as F for few studies."""
    from scipy.special import fdtrc

    weights = np.linalg.pinv(covariance)
    mean = np.linalg.solve(weights.sum(axis=0), np.einsum("gij,jg->i", weights, logits))
    apart, compared = logits.T - mean, 2 * (len(weights) - 1)
    return float(fdtrc(compared, freedom, np.einsum("gi,gij,gj->", apart, weights, apart) / compared))


def region(logits: Floats, covariance: Floats, studies: float, level: float) -> Floats:
    """Return the sensitivities and the specificities around an ellipse on the logit scale (Harbord et al. 2007)."""
    from scipy.special import expit, fdtri

    angles = np.linspace(0, 2 * np.pi, 61)
    spread, axes = np.linalg.eigh(covariance)
    radii = np.sqrt(2 * fdtri(2, studies - 2, level) * spread.clip(0))
    return expit(logits[:, np.newaxis] + axes * radii @ np.array([np.cos(angles), np.sin(angles)]))


def _inverse(hessians: Floats) -> Floats:
    """Invert as if every curvature were positive. A direction with none, as on the boundary, is left out."""
    values, vectors = np.linalg.eigh(np.nan_to_num(hessians))
    inverted = np.where(np.abs(values) > 1e-6, 1 / np.abs(values), 0)
    return np.einsum("gik,gk,gjk->gij", vectors, inverted, vectors)


def _laplace(
    parameters: Floats, group: NDArray[np.intp], hits: Floats, totals: Floats, start: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return the log likelihood and its gradient, by trial and group, and the studies' modes at the first trial."""
    mean1, mean2, l11, l21, l22 = parameters[:, :, group]
    y1, y2 = hits
    n1, n2 = totals
    u1, u2 = start[:, np.newaxis] + 0 * l11
    for _ in range(100):
        logit1, logit2 = mean1 + l11 * u1, mean2 + l21 * u1 + l22 * u2
        p1, p2 = 1 / (1 + np.exp(-logit1)), 1 / (1 + np.exp(-logit2))
        r1, r2, w1, w2 = y1 - n1 * p1, y2 - n2 * p2, n1 * p1 * (1 - p1), n2 * p2 * (1 - p2)
        m11, m12, m22 = 1 + w1 * l11**2 + w2 * l21**2, w2 * l21 * l22, 1 + w2 * l22**2
        g1, g2, determinant = l11 * r1 + l21 * r2 - u1, l22 * r2 - u2, m11 * m22 - m12**2
        d1, d2 = (m22 * g1 - m12 * g2) / determinant, (m11 * g2 - m12 * g1) / determinant
        if not (np.abs(d1) + np.abs(d2) > 1e-11).any():
            break
        damping = 1 + np.maximum(np.abs(l11 * d1), np.abs(l21 * d1 + l22 * d2))
        u1, u2 = u1 + d1 / damping, u2 + d2 / damping
    binomial = y1 * logit1 - n1 * np.logaddexp(0, logit1) + y2 * logit2 - n2 * np.logaddexp(0, logit2)
    height = binomial - (u1**2 + u2**2 + np.log(determinant)) / 2

    # s is the covariance of a study's logits given its counts, and v what the determinant adds by moving the mode.
    s11, s12 = l11**2 * m22 / determinant, l11 * (l21 * m22 - l22 * m12) / determinant
    s22 = (l21**2 * m22 - 2 * l21 * l22 * m12 + l22**2 * m11) / determinant
    t1, t2 = -s11 * w1 * (0.5 - p1), -s22 * w2 * (0.5 - p2)
    v1, v2 = t1 - w1 * (s11 * t1 + s12 * t2), t2 - w2 * (s12 * t1 + s22 * t2)
    c11, c22 = r1**2 + 2 * v1 * r1 - w1 + w1**2 * s11, r2**2 + 2 * v2 * r2 - w2 + w2**2 * s22
    c12 = r1 * r2 + v1 * r2 + v2 * r1 + w1 * w2 * s12
    gradient = np.array([r1 + v1, r2 + v2, c11 * l11 + c12 * l21, c12 * l11 + c22 * l21, c22 * l22])
    starts = np.flatnonzero(np.diff(group, prepend=-1))
    return (
        np.add.reduceat(height, starts, axis=-1),
        np.add.reduceat(gradient, starts, axis=-1),
        np.array([u1[0], u2[0]]),
    )
