"""How much the rows of each source differ, which widens its limits."""

import numpy as np

from bayes_batch.formulas import dispersion
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.rows.recorder import ProblemRecorder, figure
from bayes_batch.spec.results import Result, ResultStyle
from bayes_batch.tables.arrays import Floats, Mask
from bayes_batch.tables.groups import Groups

FEWEST_DEGREES = 5
FEW_ROWS = Rule(
    "few-rows",
    "The dispersion rests on under five degrees of freedom, which widens the limits. The row's status stays ok.",
    "Limits are wide where too few rows show how much a source varies (degrees of freedom: {freedom}).",
    Status.OK,
    listed=False,
)
DISPERSION = Result(
    "dispersion",
    ResultStyle.RATIO,
    "How much the rows of each source vary, where chance alone gives 1. Empty with one row for each source.",
    "Pearson's statistic over its degrees of freedom",
)
ROWS_POOLED = Result("rows_pooled", ResultStyle.WHOLE, "How many rows of the input make up this one.")


def spread_of(
    sums: dict[str, Floats], counted: Mask, groups: Groups, problems: ProblemRecorder, level: float
) -> tuple[Floats, Floats]:
    """Return the dispersion of each source's group, and what to divide its counts by."""
    freedom = groups.total(np.where(counted, sums["samples"] - 1, 0))
    pearson = dispersion.pearson(sums["defects"], sums["size"], sums["squares"])
    spread = groups.total(np.where(counted, pearson, 0)) / freedom
    divisor = dispersion.divisor(spread, freedom, level)
    problems.add(FEW_ROWS, (freedom < FEWEST_DEGREES) & (divisor > 1), freedom=figure(freedom))
    return spread, divisor
