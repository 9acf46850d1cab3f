"""The limits of each source's rate and posterior, widened by how much its rows differ."""

import numpy as np

from bayes_batch.formulas import dispersion
from bayes_batch.formulas.intervals import Limits, around, wilson
from bayes_batch.inputs.validation.recorder import ProblemRecorder, figure
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.spec.results import Values
from bayes_batch.tables.arrays import Floats
from bayes_batch.tables.groups import Groups

FEWEST_DEGREES = 5
FEW_ROWS = Rule(
    "few-rows",
    "The dispersion rests on under five degrees of freedom, which widens the limits. The row's status stays ok.",
    "The limits of {cell} are wide, as too few rows show how much a source varies (degrees of freedom: {freedom}).",
    Status.OK,
    listed=False,
)
_EXACT = 1e15  # a count so large that it has no error


def limits(sums: dict[str, Floats], values: Values, groups: Groups, problems: ProblemRecorder, level: float) -> Values:
    prior, rate = values["prior_used"], values["likelihood_used"]
    counted = (sums["no defects"] == 0) & (sums["size"] > 0) & problems.layout.is_counted
    freedom = groups.total(np.where(counted, sums["samples"] - 1, 0))
    spread = groups.total(np.where(counted, dispersion.pearson(sums["defects"], sums["size"], sums["squares"]), 0))
    divisor = dispersion.divisor(spread / freedom, freedom, level)
    problems.add(FEW_ROWS, (freedom < FEWEST_DEGREES) & (divisor > 1), freedom=figure(freedom))

    size = np.where(counted, sums["size"] / divisor, _size(sums, "rate"))
    # What one count adds to the joint. The other sources' defects are taken as given, so a rate's misses add nothing.
    per_count = prior * np.where(counted, 1, 1 - rate.clip(max=1 - 0.5 / size)) / size + rate / _size(sums, "share")
    posterior = _posterior_limits(np.nan_to_num(values["joint"]), np.where(prior > 0, per_count, 0), groups, level)
    found = {"dispersion": spread / freedom}
    found["rate_low"], found["rate_high"] = around(
        rate, wilson(rate * size, np.where(size < np.inf, size, np.nan), level)
    )
    found["posterior_low"], found["posterior_high"] = around(values["posterior"], posterior)
    return found


def _size(sums: dict[str, Floats], name: str) -> Floats:
    """Return the total that a source's rate or share is as good as, from its cells' own counts or limits."""
    if f"{name} error" not in sums:
        return np.full(len(sums["active"]), np.inf)
    size = np.where(sums[f"{name} error"] > 0, sums[f"{name} weight"] ** 2 / sums[f"{name} error"], np.inf)
    return np.where(size > 0, size, np.nan)


def _posterior_limits(joint: Floats, per_count: Floats, groups: Groups, level: float) -> Limits:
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
