"""How well scores tell those with a condition from those without, for many groups at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayes_batch.formulas.arithmetic import Floats
from bayes_batch.formulas.intervals import Limits, z_score


@dataclass(frozen=True)
class Roc:
    """Each group's distinct scores, lowest first, with how many had each. A high score speaks for the condition."""

    group: NDArray[np.intp]
    score: Floats
    ill: Floats
    well: Floats
    groups: int

    @classmethod
    def of(cls, group: NDArray[Any], groups: int, score: Floats, ill: Floats, well: Floats) -> "Roc":
        order = np.argsort(score)
        if groups > 1:
            order = order[np.argsort(group[order].astype(np.min_scalar_type(groups)), kind="stable")]
        group, score = group[order], score[order]
        is_new = np.ones(len(order), bool)
        is_new[1:] = (group[1:] != group[:-1]) | (score[1:] != score[:-1])
        starts = np.flatnonzero(is_new)
        return cls(
            group[starts],
            score[starts],
            np.add.reduceat(ill[order], starts),
            np.add.reduceat(well[order], starts),
            groups,
        )

    def total(self, values: Floats) -> Floats:
        """Return one sum for each group."""
        if self.groups == 1:
            return values.sum(dtype=float, keepdims=True)
        return np.bincount(self.group, values, self.groups).astype(float)

    @cached_property
    def ill_total(self) -> Floats:
        return self.total(self.ill)

    @cached_property
    def well_total(self) -> Floats:
        return self.total(self.well)

    def at_least(self, counts: Floats) -> Floats:
        """Return for each score how many of its group had that or a higher one."""
        return np.cumsum(self.total(counts))[self.group] - np.cumsum(counts) + counts

    def area(self, level: float) -> tuple[Floats, Limits]:
        """Return the AUC, with DeLong's limits on the logit scale (DeLong et al. 1988; Qin and Hotilovac 2008).

        The AUC is the chance that someone with the condition scores above someone without, with ties as halves.

        >>> roc = Roc.of(np.zeros(4, int), 1, np.arange(4.0), np.array([0.0, 1, 0, 1]), np.array([1.0, 0, 1, 0]))
        >>> roc.area(0.95)[0].item()
        0.75
        """
        ill, well = self.ill_total, self.well_total
        of_ill = 1 - (self.at_least(self.well) - self.well / 2) / well[self.group]
        of_well = (self.at_least(self.ill) - self.ill / 2) / ill[self.group]
        auc = self.total(self.ill * of_ill) / ill
        variance = sum(
            self.total(counts * (placed - auc[self.group]) ** 2) / (total * (total - 1))
            for counts, placed, total in ((self.ill, of_ill, ill), (self.well, of_well, well))
        )
        margin = z_score(level) * np.sqrt(np.where(variance > 1e-24, variance, np.nan)) / (auc * (1 - auc))
        low, high = (1 / (1 + (1 - auc) / auc * np.exp(sign * margin)) for sign in (1, -1))
        return auc, (low, high)
