"""Beta posteriors: one for each row, or a weighted mixture of several."""

from dataclasses import dataclass

import numpy as np

from bayes_batch.formulas.arithmetic import Floats
from bayes_batch.formulas.intervals import beta_quantile

_HALVINGS = 42  # of the range of log odds, which leaves ten digits


@dataclass(frozen=True)
class Beta:
    alpha: Floats  # by component, then by row
    beta: Floats
    weight: Floats  # of each component

    @classmethod
    def single(cls, alpha: Floats, beta: Floats) -> "Beta":
        return cls(alpha[np.newaxis], beta[np.newaxis], np.ones(1))

    @property
    def mean(self) -> Floats:
        return self.weight @ (self.alpha / (self.alpha + self.beta))

    def above(self, limit: Floats | float) -> Floats:
        """Return the chance of a value above the limit, from the upper tail so that a small one keeps its digits."""
        from scipy.special import betainc

        return self.weight @ betainc(self.beta, self.alpha, np.clip(1 - limit, 0, 1))

    def quantile(self, probability: float) -> Floats:
        from scipy.special import betainc, expit

        if len(self.weight) == 1:
            return beta_quantile(self.alpha[0], self.beta[0], probability)
        log_odds, step = 0 * self.mean, 50.0
        for _ in range(_HALVINGS):
            too_low = self.weight @ betainc(self.alpha, self.beta, expit(log_odds)) < probability
            log_odds, step = log_odds + np.where(too_low, step, -step), step / 2
        return expit(log_odds)
