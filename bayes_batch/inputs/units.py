"""Whether a column's bare numbers are percents or proportions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from bayes_batch.inputs.columns import Scale
from bayes_batch.tables.arrays import Floats, Mask
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Formats


@dataclass(frozen=True)
class Sample:
    """A column of probabilities in the head of a table."""

    scale: Scale
    bare: Floats  # NaN where the cell is empty, unreadable or shows its own unit
    signed: bool  # whether any cell shows a percent sign
    option: float | None  # the unit that --unit gives
    header: float | None  # the unit that the header gives
    doubt: str | None = None  # a sign of some other unit


@dataclass(frozen=True)
class Unit:
    per: float
    assumed: bool = False  # whether only the numbers told, so that the user gets a notice


@dataclass(frozen=True)
class Question:
    """The cells whose unit only the user can settle."""

    rows: Mask
    reason: str


def settle(samples: Mapping[str, Sample], formats: Formats, groups: Callable[[], Groups]) -> dict[str, Unit | Question]:
    """Return each column's unit. Sensitivity and specificity come first, since the others lean on them."""
    units: dict[str, Unit | Question] = {}
    beside: set[float] = set()  # the units of bare sensitivities and specificities
    signed = any(sample.signed for sample in samples.values())
    for name, sample in sorted(samples.items(), key=lambda item: item[1].scale is not Scale.ACCURACY):
        units[name] = unit = _unit(sample, beside, signed, formats, groups)
        if sample.scale is Scale.ACCURACY and isinstance(unit, Unit) and (sample.bare > 0).any():
            beside.add(unit.per)
    return units


def _unit(
    sample: Sample, beside: set[float], signed: bool, formats: Formats, groups: Callable[[], Groups]
) -> Unit | Question:
    bare, accuracy = sample.bare, sample.scale is Scale.ACCURACY
    positive, above_one = bare > 0, bare > 1
    count = np.count_nonzero(bare >= 0)

    if sample.option or not positive.any():
        return Unit(sample.option or sample.header or 1)
    if sample.doubt and not sample.header:
        return Question(positive, sample.doubt)
    if sample.header:
        doubtful = sample.header == 100 and not above_one.any()
        if doubtful and (accuracy or formats is Formats.UNREADABLE):
            return Question(positive, "the header says percent, but no number is above 1")
        return Unit(sample.header, assumed=doubtful and formats is Formats.LOST)
    if accuracy:
        return Unit(100, assumed=True) if np.count_nonzero((bare > 2) & (bare < np.inf)) > count / 2 else Unit(1)
    if sample.scale is Scale.SHARE and _sum_to_hundreds(bare, groups()):
        return Unit(100)
    if not above_one.any():
        if 100 in beside:
            return Question(positive, "it stands beside percents, but no number is above 1")
        return Unit(1, assumed=signed)
    mostly_percents = np.count_nonzero((bare >= 1) & (bare <= 100)) > count / 2
    if 100 in beside or (sample.scale is Scale.RATE and mostly_percents):
        return Unit(100, assumed=True)
    if beside == {1} and np.count_nonzero(above_one) <= count / 2:
        return Unit(1)
    return Question(above_one, "a number above 1 may be a typo, a percent, per 1,000 or ppm")


def _sum_to_hundreds(shares: Floats, groups: Groups) -> bool:
    sums = groups.sums(np.nan_to_num(shares, posinf=0, neginf=0))
    hundreds = np.rint(sums[sums > 0] / 100)
    near = (hundreds > 0) & (np.abs(sums[sums > 0] - 100 * hundreds) <= 2 * hundreds)
    return bool(np.count_nonzero(near) > len(near) / 2)
