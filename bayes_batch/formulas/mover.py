"""The limits of a sum from those of its independent terms: MOVER (Zou and Donner 2008)."""

from dataclasses import dataclass

import numpy as np

from bayes_batch.formulas.arithmetic import Floats
from bayes_batch.formulas.intervals import Limits


@dataclass(frozen=True)
class Term:
    """An estimate on a scale where estimates add up, such as log odds. An exact one has no width.

    >>> first, second = (Term.between(*np.array(each)) for each in ([[-2], [1], [2]], [[-4], [0], [0]]))
    >>> total = first + second
    >>> [limit.item() for limit in total.limits]
    [-4.0, 2.0]
    """

    centre: Floats
    below: Floats  # the square of the distance to the lower limit
    above: Floats

    @classmethod
    def between(cls, low: Floats, centre: Floats, high: Floats) -> "Term":
        centre = np.minimum(np.maximum(centre, low), high)
        below, above = (centre - low) ** 2, (high - centre) ** 2
        exact = low == high  # also where both are infinite
        below[exact] = above[exact] = 0
        return cls(centre, below, above)

    @classmethod
    def of_log(cls, low: Floats, centre: Floats, high: Floats) -> "Term":
        return cls.between(np.log(low), np.log(centre), np.log(high))

    def __add__(self, other: "Term") -> "Term":
        return Term(self.centre + other.centre, self.below + other.below, self.above + other.above)

    def __getitem__(self, rows: slice | np.ndarray) -> "Term":
        return Term(self.centre[rows], self.below[rows], self.above[rows])

    def __neg__(self) -> "Term":
        return Term(-self.centre, self.above, self.below)

    def __sub__(self, other: "Term") -> "Term":
        return self + -other

    def repeated(self, earlier: np.ndarray | int) -> "Term":
        """Return the term as it adds to a sum that has it `earlier` times already.

        Repeats share one error, so m of them have m² times its square, of which the last adds 2m - 1.
        """
        weight = 2 * earlier + 1
        return Term(self.centre, self.below * weight, self.above * weight)

    def where(self, rows: np.ndarray, otherwise: "Term") -> "Term":
        return Term(*(np.where(rows, getattr(self, name), getattr(otherwise, name)) for name in vars(self)))

    @property
    def is_exact(self) -> np.ndarray:
        return self.below + self.above == 0

    @property
    def limits(self) -> Limits:
        """Return the limits. An exact 0 or infinity among the factors stays, however wide the others are."""
        certain = np.isinf(self.centre)
        low, high = self.centre - np.sqrt(self.below), self.centre + np.sqrt(self.above)
        low[certain] = high[certain] = self.centre[certain]
        return low, high

    @property
    def as_ratio(self) -> Limits:
        low, high = self.limits
        return np.exp(low), np.exp(high)

    @property
    def as_probability(self) -> Limits:
        """Return the limits of log odds as probabilities."""
        low, high = self.limits
        return 1 / (1 + np.exp(-low)), 1 / (1 + np.exp(-high))
