"""Several pieces of evidence in a row, multiplied into one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayes_batch.inputs.columns import Factors
from bayes_batch.tables.arrays import Floats, Mask


@dataclass(frozen=True)
class Product:
    numbers: Floats
    absent: Mask  # where no piece is given
    lacking: list[Mask]  # for each piece, where it is needed and not given
    lost: Mask  # where sound pieces have no product


def multiply(pieces: Sequence[Floats], absent: Sequence[Mask], factors: Factors) -> Product:
    none = np.logical_and.reduce(absent)
    gaps, values = np.array(absent) & ~none, np.array(pieces)
    if factors is Factors.ANY:
        values[gaps], gaps = 1, np.zeros_like(gaps)
    product = values.prod(axis=0)
    ordinary = ((values > 0) & np.isfinite(values)).all(axis=0)
    cancelled = np.isnan(product) & ~np.isnan(values).any(axis=0)
    lost = np.where(ordinary, (product < 1e-300) | (product > 1e300), cancelled)
    return Product(np.where(lost, np.nan, product), none, list(gaps), lost)
