"""The limits of a test's results, from those of its accuracy and of the prevalence."""

from itertools import product

import numpy as np
import pyarrow as pa

from bayes_batch.analyses import accuracy
from bayes_batch.analyses.accuracy import Accuracy, Ratio
from bayes_batch.analyses.proportions import METHODS, Proportion
from bayes_batch.formulas.intervals import Limits, around
from bayes_batch.formulas.mover import Term
from bayes_batch.spec.results import Values
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Integers, Mask


def diagnostic_intervals(
    test: Accuracy,
    prevalence: Proportion,
    values: Values,
    study: Mask,
    per: Floats | float,
    methods: tuple[str, str],
    level: float,
) -> Values:
    """Return the limits of the estimates in `values`. `study` marks the rows at their own prevalence."""
    method, proportion_method = methods
    sensitivity, specificity, prevalence = (
        each.at(level, proportion_method) for each in (test.sensitivity, test.specificity, prevalence)
    )
    missed, false_alarm, healthy = sensitivity.flipped(), specificity.flipped(), prevalence.flipped()
    positive, negative = test.ratios or (
        Ratio.of(sensitivity, false_alarm, level, method),
        Ratio.of(missed, specificity, level, method),
    )
    odds, ill, well = prevalence.logit, prevalence.log, healthy.log
    exact = sensitivity.is_exact & specificity.is_exact

    def expected(share: Term, side: Proportion) -> Limits:
        low, high = _empty_where(side.is_exact & prevalence.is_exact, share.as_ratio)
        return per * low, per * high

    found = {
        "sensitivity": sensitivity.limits,
        "specificity": specificity.limits,
        "ppv": _empty_where(exact & prevalence.is_exact, (odds + positive.log).as_probability),
        "npv": _empty_where(exact & prevalence.is_exact, (-odds - negative.log).as_probability),
        "lr_positive": _empty_where(exact, positive.log.as_ratio),
        "lr_negative": _empty_where(exact, negative.log.as_ratio),
        "expected_tp": expected(ill + sensitivity.log, sensitivity),
        "expected_fp": expected(well + false_alarm.log, specificity),
        "expected_fn": expected(ill + missed.log, sensitivity),
        "expected_tn": expected(well + specificity.log, specificity),
    }
    if (own := study & (sensitivity.total + specificity.total > 0)).any():
        for name, (low, high) in _as_proportions(sensitivity, specificity, per, proportion_method, level).items():
            found[name] = np.where(own, low, found[name][0]), np.where(own, high, found[name][1])

    by_mover = ~prevalence.is_exact & ~np.isnan(found["ppv"][0])
    ratio_method = np.minimum(positive.method, negative.method)
    limits: Values = {"interval_method": _method_names(ratio_method, by_mover, own, proportion_method)}
    for stem, pair in found.items():
        estimate = values[stem if stem in values else f"{stem}_used"]
        limits[f"{stem}_low"], limits[f"{stem}_high"] = np.where(np.isnan(estimate), pair, around(estimate, pair))
    return limits


def _method_names(ratio_method: Integers, by_mover: Mask, own: Mask, proportion_method: str) -> pa.Array:
    """Name the method of each row's ratios, and then that of its PPV and NPV if it is another: "score + mover"."""
    further = (None, "mover", proportion_method)
    names = [" + ".join(filter(None, pair)) or None for pair in product(accuracy.METHODS, further)]
    return text.pick(names, len(further) * ratio_method + np.where(own, 2, by_mover))


def _as_proportions(
    sensitivity: Proportion, specificity: Proportion, per: Floats | float, method: str, level: float
) -> Values:
    """Return the limits at a study's own prevalence, where each result is a plain proportion of its counts."""
    tp, tn = sensitivity.hits, specificity.hits
    fn, fp = sensitivity.total - tp, specificity.total - tn
    limits: Values = {"ppv": METHODS[method](tp, tp + fp, level), "npv": METHODS[method](tn, tn + fn, level)}
    for name, count in (("tp", tp), ("fp", fp), ("fn", fn), ("tn", tn)):
        limits[f"expected_{name}"] = per * np.array(METHODS[method](count, tp + fp + fn + tn, level))
    return limits


def _empty_where(exact: Mask, limits: Limits) -> Limits:
    return (np.where(exact, np.nan, limits[0]), np.where(exact, np.nan, limits[1])) if exact.any() else limits
