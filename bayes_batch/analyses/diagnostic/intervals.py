"""The limits of a test's results, from those of its accuracy and of the prevalence."""

from itertools import product

import numpy as np

from bayes_batch.analyses import accuracy
from bayes_batch.analyses.accuracy import Accuracy, Ratio
from bayes_batch.analyses.proportions import METHODS, Proportion, empty_where
from bayes_batch.formulas.intervals import Limits, around
from bayes_batch.parallel import in_pieces
from bayes_batch.spec.results import Values
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Mask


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

    def of_some(rows: slice) -> Values:
        estimates = {name: each[rows] for name, each in values.items()}
        people = per[rows] if isinstance(per, np.ndarray) else per
        return _limits(test[rows], prevalence[rows], estimates, study[rows], people, methods, level)

    limits = in_pieces(of_some, len(study))
    names = [" + ".join(filter(None, pair)) or None for pair in product(accuracy.METHODS, (None, "mover", methods[1]))]
    return limits | {"interval_method": text.pick(names, limits["interval_method"])}


def _limits(
    test: Accuracy,
    prevalence: Proportion,
    values: Values,
    study: Mask,
    per: Floats | float,
    methods: tuple[str, str],
    level: float,
) -> Values:
    method, proportion_method = methods
    sensitivity, specificity, prevalence = (
        each.at(level, proportion_method) for each in (test.sensitivity, test.specificity, prevalence)
    )
    missed, false_alarm, healthy = sensitivity.flipped(), specificity.flipped(), prevalence.flipped()
    positive, negative = test.ratios or (
        Ratio.of(sensitivity, false_alarm, level, method),
        Ratio.of(missed, specificity, level, method),
    )
    exact = sensitivity.is_exact & specificity.is_exact
    found = {
        "sensitivity": sensitivity.limits,
        "specificity": specificity.limits,
        "lr_positive": empty_where(exact, positive.log.as_ratio),
        "lr_negative": empty_where(exact, negative.log.as_ratio),
    }

    def expected(share: Proportion, side: Proportion) -> Limits:
        is_scaled = share.is_exact.all()  # so that the side's own limits serve
        both = (share.value * side.low, share.value * side.high) if is_scaled else (share.log + side.log).as_ratio
        low, high = empty_where(side.is_exact & share.is_exact, both)
        return per * low, per * high

    own = study & (sensitivity.total + specificity.total > 0)
    if not own.all() or not len(own):
        odds = prevalence.logit
        found |= {
            "ppv": empty_where(exact & prevalence.is_exact, (odds + positive.log).as_probability),
            "npv": empty_where(exact & prevalence.is_exact, (-odds - negative.log).as_probability),
            "expected_tp": expected(prevalence, sensitivity),
            "expected_fp": expected(healthy, false_alarm),
            "expected_fn": expected(prevalence, missed),
            "expected_tn": expected(healthy, specificity),
        }
    if own.any():
        for name, pair in _as_proportions(sensitivity, specificity, per, proportion_method, level).items():
            found[name] = tuple(np.where(own, pair, found[name])) if name in found else pair
    # The method of the ratios, and then that of the PPV and NPV if it is another, as in "score + mover".
    further = np.where(own, 2, ~prevalence.is_exact & ~np.isnan(found["ppv"][0]))
    limits: Values = {"interval_method": 3 * np.minimum(positive.method, negative.method) + further}
    for stem, pair in found.items():
        estimate = values[stem if stem in values else f"{stem}_used"]
        stretched, unknown = around(estimate, pair), np.isnan(estimate)
        limits[f"{stem}_low"], limits[f"{stem}_high"] = (
            np.where(unknown, pair, stretched) if unknown.any() else stretched
        )
    return limits


def _as_proportions(
    sensitivity: Proportion, specificity: Proportion, per: Floats | float, method: str, level: float
) -> Values:
    """Return the limits at a study's own prevalence, where each result is a plain proportion of its counts."""
    tp, tn = sensitivity.hits, specificity.hits
    fn, fp = sensitivity.total - tp, specificity.total - tn
    everyone = tp + fp + fn + tn
    limits: Values = {"ppv": METHODS[method](tp, tp + fp, level), "npv": METHODS[method](tn, tn + fn, level)}
    for name, count in (("tp", tp), ("fp", fp), ("fn", fn), ("tn", tn)):
        limits[f"expected_{name}"] = tuple(per * each for each in METHODS[method](count, everyone, level))
    return limits
