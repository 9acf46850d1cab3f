"""Whether one rate is above another."""

import numpy as np

from bayes_batch.formulas.arithmetic import Floats

_NODES = 48
_LONGEST_SERIES = 400  # terms, which serve a count with a standard deviation up to 50


def chance_above(events: Floats, trials: Floats, other_events: Floats, other_trials: Floats) -> Floats:
    """Return the chance that the first rate is the higher: 1 less the mid-p of Fisher's exact test.

    The counts need not be whole. Two Jeffreys priors would not do: they make 0 of 5 "96% worse" than 21 of 100,010.

    >>> chance_above(*np.array([[10.0], [200], [14], [800]])).round(6).item()
    0.992479
    """
    cells = np.array([events, trials - events, other_events, other_trials - other_events])
    found = np.full(len(events), np.nan)
    valid = (trials > 0) & (other_trials > 0) & (cells >= 0).all(axis=0)
    found[valid] = _by_series(*cells[:, valid])
    rest = np.flatnonzero(valid & np.isnan(found))
    for rows in np.array_split(rest, len(rest) // 10_000 + 1):
        a, b, c, d = cells[:, rows]
        found[rows] = _beta_above(a, b + 1, c + 1, d) + _point(a, b, c, d) / 2
    return found.clip(0, 1)


def _point(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """Return the hypergeometric chance of a 2x2 table."""
    from scipy.special import gammaln

    margins = sum(gammaln(each + 1) for each in (a + b, c + d, a + c, b + d))
    return np.exp(margins - sum(gammaln(each + 1) for each in (a, b, c, d, a + b + c + d)))


def _by_series(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """Sum the shorter tail term by term. It is NaN where that is slow, or a fraction of a count would be left over."""
    upward = a * d >= b * c
    a, b, c, d = np.where(upward, (a, b, c, d), (b, a, d, c))
    term = _point(a, b, c, d)
    tail = term / 2
    found = np.full(len(a), np.nan)
    rows = np.arange(len(a))
    for _ in range(_LONGEST_SERIES):
        done = (term <= 1e-12 * tail) | (np.minimum(b, c) == 0)
        found[rows[done]] = tail[done]
        going = ~done & (np.minimum(b, c) >= 1)
        if not going.any():
            break
        rows, term, tail, a, b, c, d = (each[going] for each in (rows, term, tail, a, b, c, d))
        term = term * b * c / ((a + 1) * (d + 1))
        tail, a, b, c, d = tail + term, a + 1, b - 1, c - 1, d + 1
    return np.where(upward, 1 - found, found)


def _beta_above(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """Return P[Beta(a, b) > Beta(c, d)], by quadrature over the log odds of the narrower one."""
    from scipy.special import betainc, expit

    impossible, swapped = (a == 0) | (d == 0), 1 / a + 1 / b > 1 / c + 1 / d
    a, b, c, d = (each[:, np.newaxis] for each in np.where(swapped, (c, d, a, b), (a, b, c, d)))
    steps = np.linspace(-3.2, 3.2, _NODES)  # spaced by sinh, to reach the long tail of a small count
    log_odds = np.log(a / b) + np.sqrt(1 / a + 1 / b) * 2 * np.sinh(steps)
    log_density = -a * np.logaddexp(0, -log_odds) - b * np.logaddexp(0, log_odds)
    weights = np.exp(log_density - log_density.max(axis=1, keepdims=True)) * np.cosh(steps)
    above = (weights * betainc(c, d, expit(log_odds))).sum(axis=1) / weights.sum(axis=1)
    return np.where(impossible, 0, np.where(swapped, 1 - above, above))
