"""Several columns of one input, multiplied or summed into one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayes_batch.spec.columns import Combination
from bayes_batch.tables.arrays import Floats, Mask


@dataclass(frozen=True)
class Combined:
    numbers: Floats
    absent: Mask  # where no piece is given
    lacking: list[Mask]  # for each piece, where it is needed and not given
    lost: Mask  # where sound pieces have no product


def combine(pieces: Sequence[Floats], absent: Sequence[Mask], how: Combination) -> Combined:
    none = np.logical_and.reduce(absent)
    gaps = np.array(absent) & ~none
    values = np.array(pieces)
    nowhere = np.zeros_like(none)
    if how is Combination.SUM:
        return Combined(np.where(absent, 0, values).sum(axis=0), nowhere, [nowhere] * len(pieces), nowhere)
    if how is Combination.PRODUCT_OF_GIVEN:
        values[gaps], gaps = 1, np.zeros_like(gaps)
    product = values.prod(axis=0)
    ordinary = ((values > 0) & np.isfinite(values)).all(axis=0)
    cancelled = np.isnan(product) & ~np.isnan(values).any(axis=0)
    lost = np.where(ordinary, (product < 1e-300) | (product > 1e300), cancelled)
    return Combined(np.where(lost, np.nan, product), none, list(gaps), lost)
