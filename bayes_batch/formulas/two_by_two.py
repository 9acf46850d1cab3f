"""All that follows from a sensitivity, a specificity and a prevalence."""

from typing import NamedTuple

import numpy as np

from bayes_batch.formulas.arithmetic import Floats, Numeric, divide
from bayes_batch.formulas.theorem import posterior


class Chances(NamedTuple):
    """Each probability beside its complement, so that neither loses digits to a subtraction."""

    sensitivity: Numeric
    fnr: Numeric
    specificity: Numeric
    fpr: Numeric
    prevalence: Numeric
    healthy: Numeric


def theorem(chances: Chances, per: Numeric, target: float | None, further: bool) -> dict[str, Numeric]:
    """Return the results for `per` people. `target` is a PPV to be reached, and `further` adds the rarer results."""
    sensitivity, fnr, specificity, fpr, prevalence, healthy = chances
    tp = prevalence * sensitivity
    values = {
        "ppv": posterior(prevalence, sensitivity, fpr, prior_if_not=healthy),
        "npv": posterior(healthy, specificity, fnr, prior_if_not=prevalence),
        "lr_positive": divide(sensitivity, fpr),
        "lr_negative": divide(fnr, specificity),
        "p_positive": tp + healthy * fpr,
        "risk_if_negative": posterior(prevalence, fnr, specificity, prior_if_not=healthy),
        "expected_tp": per * prevalence * sensitivity,
        "expected_fp": per * healthy * fpr,
        "expected_fn": per * prevalence * fnr,
        "expected_tn": per * healthy * specificity,
    }
    if further:
        values |= {
            "accuracy": tp + healthy * specificity,
            "diagnostic_odds_ratio": divide(sensitivity * specificity, fnr * fpr),
            "youden_j": sensitivity - fpr,
            "false_discovery_rate": posterior(healthy, fpr, sensitivity, prior_if_not=prevalence),
            "tests_per_case": divide(1, tp),
        }
    if target:
        values |= {
            "prevalence_needed": posterior(target, fpr, sensitivity),
            "specificity_needed": np.maximum(1 - divide(tp * (1 - target), healthy * target), 0),
        }
    return values


def natural_frequencies(tp: Floats, fp: Floats, per: Numeric, may_grow: bool) -> tuple[Floats, Floats, Floats]:
    """Return whole numbers of people tested, testing positive, and rightly so, from the counts to expect of `per`.

    The number tested may grow tenfold until each kind of positive happens at least once, and once more if the whole
    numbers would still give another PPV than the true one.
    """
    rarest = np.fmin(np.where(tp > 0, tp, np.nan), np.where(fp > 0, fp, np.nan))
    scale = 10 ** np.ceil(-np.log10(np.fmin(rarest, 1)) - 1e-9)
    found, share = np.rint(tp * scale), tp / (tp + fp)
    rough = np.abs(found / (found + np.rint(fp * scale)) - share) > np.minimum(0.01, 0.05 * share)
    scale = np.minimum(np.where(rough, 10 * scale, scale), max(1e12 // per, 1) if may_grow else 1)
    found = np.rint(tp * scale)
    return per * scale, np.minimum(found + np.rint(fp * scale), per * scale), found
