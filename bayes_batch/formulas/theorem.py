"""The forms of Bayes' theorem."""

import numpy as np

from bayes_batch.formulas.arithmetic import Numeric, divide, finite, magnified


def posterior(
    prior: Numeric, likelihood: Numeric, likelihood_if_not: Numeric, *, prior_if_not: Numeric = None
) -> Numeric:
    """Return the chance of A once B is seen: P(A) P(B|A) / [P(A) P(B|A) + P(not A) P(B|not A)].

    `prior_if_not` is 1 - prior, for callers who know it to more digits than a subtraction gives.

    >>> round(posterior(0.001, 0.98, 0.05), 4)
    0.0192
    """
    joint = magnified(prior) * likelihood
    joint_if_not = magnified(1 - prior if prior_if_not is None else prior_if_not) * likelihood_if_not
    return divide(joint, joint + joint_if_not)


def ppv(sensitivity: Numeric, specificity: Numeric, prevalence: Numeric) -> Numeric:
    """Return the chance that a positive result is right: P(condition | positive).

    >>> round(ppv(0.90, 0.80, 0.05), 3)
    0.191
    """
    return posterior(prior=prevalence, likelihood=sensitivity, likelihood_if_not=1 - specificity)


def npv(sensitivity: Numeric, specificity: Numeric, prevalence: Numeric) -> Numeric:
    """Return the chance that a negative result is right: P(no condition | negative).

    >>> round(npv(0.90, 0.80, 0.05), 3)
    0.993
    """
    return posterior(1 - prevalence, specificity, 1 - sensitivity, prior_if_not=prevalence)


def to_odds(probability: Numeric) -> Numeric:
    """Return the odds in favour, p / (1 - p), from 0 to infinity.

    >>> to_odds(0.75), to_odds(1)
    (3.0, inf)
    """
    return divide(probability, 1 - probability)


def to_probability(odds: Numeric) -> Numeric:
    """Return the probability of those odds in favour, odds / (1 + odds), from 0 to 1.

    >>> to_probability(3), to_probability(float("inf"))
    (0.75, 1.0)
    """
    odds = finite(odds)
    return divide(odds, 1 + odds)


def update(prior: Numeric, likelihood_ratio: Numeric) -> Numeric:
    """Return the probability after the evidence: prior odds x likelihood ratio = posterior odds.

    >>> update(0.2, 4)
    0.5
    """
    with np.errstate(all="ignore"):
        return to_probability(to_odds(prior) * likelihood_ratio)
