"""The limits of each source's rate and posterior, widened by how much its rows differ."""

import numpy as np

from bayes_batch.analyses.logs.spread import spread_of
from bayes_batch.analyses.logs.sums import is_counted
from bayes_batch.formulas.intervals import Limits, around, wilson
from bayes_batch.rows.recorder import ProblemRecorder
from bayes_batch.spec.results import Values
from bayes_batch.tables.arrays import Floats
from bayes_batch.tables.groups import Groups

_EXACT = 1e15  # a count so large that it has no error


def limits(sums: dict[str, Floats], values: Values, groups: Groups, problems: ProblemRecorder, level: float) -> Values:
    prior, rate = values["prior_used"], values["likelihood_used"]
    counted = is_counted(sums) & problems.layout.is_counted
    spread, divisor = spread_of(sums, counted, problems, level)

    size = np.where(counted, sums["size"] / divisor, _size(sums, "rate"))
    # What one count adds to the joint. The other sources' defects are taken as given, so a rate's misses add nothing.
    per_count = prior * np.where(counted, 1, 1 - rate.clip(max=1 - 0.5 / size)) / size + rate / _size(sums, "share")
    posterior = posterior_limits(np.nan_to_num(values["joint"]), np.where(prior > 0, per_count, 0), groups, level)
    found = {"dispersion": spread}
    rate_limits = wilson(rate * size, np.where(size < np.inf, size, np.nan), level)
    found["rate_low"], found["rate_high"] = around(rate, rate_limits)
    found["posterior_low"], found["posterior_high"] = around(values["posterior"], posterior)
    is_lone = groups.total(prior > 0) < 2  # whose share is all, whatever its counts
    return found | {name: np.where(is_lone, np.nan, found[name]) for name in ("posterior_low", "posterior_high")}


def _size(sums: dict[str, Floats], name: str) -> Floats:
    """Return the total that a source's rate or share is as good as, from its cells' own counts or limits."""
    if f"{name} error" not in sums:
        return np.full(len(sums["active"]), np.inf)
    size = np.where(sums[f"{name} error"] > 0, sums[f"{name} weight"] ** 2 / sums[f"{name} error"], np.inf)
    return np.where(size > 0, size, np.nan)


def posterior_limits(joint: Floats, per_count: Floats, groups: Groups, level: float) -> Limits:
    """Return Wilson's limits of a source's part of the defects, where a defect counts for more in some sources.

    If all count alike, as they do without sampling, these are the limits of x among all the defects.
    """
    nothing_uncertain = groups.total(per_count) == 0
    per_count = np.maximum(per_count, joint / _EXACT)
    smoothed = joint + per_count / 2
    others, others_smoothed, others_variance = (
        groups.total(each) - each for each in (joint, smoothed, per_count * smoothed)
    )
    per_other = np.where(others_smoothed > 0, np.maximum(others_variance / others_smoothed, others / _EXACT), per_count)
    own, rest = joint / per_count, others.clip(0) / per_other
    low, high = (
        each * per_count / (each * per_count + (1 - each) * per_other) for each in wilson(own, own + rest, level)
    )
    return np.where(nothing_uncertain, np.nan, low), np.where(nothing_uncertain, np.nan, high)
