"""Whether one rate is above another."""

import numpy as np

from bayes_batch.formulas.arithmetic import Floats

_NODES = 48
_LONGEST_SERIES = 2048  # terms, which serve a count with a standard deviation up to 250
_TERMS_AT_ONCE = 32


def chance_above(events: Floats, trials: Floats, other_events: Floats, other_trials: Floats) -> Floats:
    """Return the chance that the first rate is the higher: 1 less the mid-p of Fisher's exact test.

    The counts need not be whole. Two Jeffreys priors would not do: they make 0 of 5 "96% worse" than 21 of 100,010.

    >>> chance_above(*np.array([[10.0], [200], [14], [800]])).round(6).item()
    0.992479
    """
    cells = np.array([events, trials - events, other_events, other_trials - other_events])
    found = np.full(len(events), np.nan)
    valid = (trials > 0) & (other_trials > 0) & (cells >= 0).all(axis=0)
    for rows in np.array_split(np.flatnonzero(valid), len(valid) // 2000 + 1):
        found[rows] = _by_series(*cells[:, rows])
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
    steps = np.arange(_TERMS_AT_ONCE)[:, np.newaxis]
    for _ in range(_LONGEST_SERIES // _TERMS_AT_ONCE):
        room = np.minimum(b, c) - steps
        terms = term * np.cumprod((b - steps) * (c - steps) * (room >= 1) / ((a + 1 + steps) * (d + 1 + steps)), axis=0)
        tail = tail + terms.sum(axis=0)
        last = np.vstack([term, terms])[(room >= 1).sum(axis=0), np.arange(len(rows))]
        done = (last <= 1e-12 * tail) | (room == 0).any(axis=0)
        found[rows[done]] = tail[done]
        if not (going := ~done & (room[-1] >= 1)).any():
            break
        rows, term, tail, a, b, c, d = (each[going] for each in (rows, terms[-1], tail, a, b, c, d))
        a, b, c, d = a + _TERMS_AT_ONCE, b - _TERMS_AT_ONCE, c - _TERMS_AT_ONCE, d + _TERMS_AT_ONCE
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
