"""How much the rows of each source differ, which widens its limits."""

import numpy as np

from bayes_batch.formulas import dispersion
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.rows.recorder import ProblemRecorder, figure
from bayes_batch.spec.results import Result, ResultStyle
from bayes_batch.tables.arrays import Floats, Mask

FEWEST_DEGREES = 5
_DEGREES_TO_TELL = 3  # with fewer, rows are taken as alike unless they differ beyond chance
BY_CHANCE_ALONE = Rule(
    "by-chance-alone",
    "A source has two or three rows, which do not differ beyond chance. The row's status stays ok.",
    "The limits allow for chance alone, as {rows} rows are too few to show any more variation.",
    Status.OK,
    listed=False,
)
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
    "How much the source's rows vary, where chance alone gives 1. Empty for a single row.",
    "Pearson's statistic over its degrees of freedom",
)
ROWS_POOLED = Result("rows_pooled", ResultStyle.WHOLE, "How many rows of the input make up this one.")


def scatter_of(sums: dict[str, Floats], counted: Mask) -> tuple[Floats, Floats]:
    """Return Pearson's statistic of each source's rows around their own rate, and its degrees of freedom."""
    statistic = dispersion.pearson(sums["defects"], sums["size"], sums["squares"])
    freedom = np.where(counted, sums["samples"] - 1, 0).clip(0)
    return np.where(freedom > 0, statistic, 0), freedom


def shows_variation(statistic: Floats, freedom: Floats) -> Mask:
    """Tell where the rows are enough to show how they vary, or plainly vary by more than chance."""
    if not ((freedom > 0) & (freedom < _DEGREES_TO_TELL)).any():
        return freedom > 0
    return (freedom >= _DEGREES_TO_TELL) | ((freedom > 0) & (dispersion.is_beyond_chance(statistic, freedom) > 0))


def spread_of(sums: dict[str, Floats], counted: Mask, problems: ProblemRecorder, level: float) -> tuple[Floats, Floats]:
    """Return the dispersion of each source's own rows, and what to divide its counts by."""
    statistic, freedom = scatter_of(sums, counted)
    spread, is_shown = np.where(freedom > 0, statistic / freedom, np.nan), shows_variation(statistic, freedom)
    divisor = dispersion.divisor(spread, np.where(is_shown, freedom, 0), level)
    problems.add(FEW_ROWS, (freedom < FEWEST_DEGREES) & (divisor > 1), freedom=figure(freedom))
    problems.add(BY_CHANCE_ALONE, (freedom > 0) & ~is_shown, rows=figure(freedom + 1))
    return spread, divisor
