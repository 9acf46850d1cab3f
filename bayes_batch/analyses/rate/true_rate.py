"""The rate once an imperfect test is allowed for."""

import numpy as np

from bayes_batch.analyses import accuracy
from bayes_batch.analyses.rate.inputs import TEST
from bayes_batch.formulas.beta import Beta
from bayes_batch.formulas.intervals import Limits, around, z_score
from bayes_batch.formulas.rates import lang_reiczigel, rogan_gladen
from bayes_batch.problems import rules
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.recorder import figure
from bayes_batch.spec.results import Values

OUT_OF_REACH = Rule(
    "out-of-reach",
    "The observed rate is one that the test could not give on average, so the true rate is kept at 0 or 1.",
    "{cell} has an observed rate outside the {least} to {most} that this test gives on average. "
    "The true rate is kept within 0% to 100%.",
    Status.WARNING,
)


def corrected(
    rows: CheckedRows, counts: Limits, posterior: Beta, values: Values, level: float, limit: float | None
) -> Values:
    sensitivity, specificity = (accuracy.read(rows, need)[0] for need in TEST)
    best, fpr = sensitivity.value, specificity.opposite
    for name, own, other in (("sensitivity", best, fpr), ("specificity", fpr, best)):
        advice = f"The true rate needs a {name} too."
        rows.add(rules.MISSING, rows.sound & np.isnan(own) & ~np.isnan(other), rows.column_of(name), advice=advice)
    useless = best <= fpr
    reason = "its sensitivity and specificity sum to 100% or less"
    rows.add(rules.UNDEFINED, rows.sound & useless, result="true_rate", reason=reason)
    rate = np.where(useless, np.nan, rogan_gladen(values["observed"], best, fpr))
    outside = rows.sound & (np.abs(rate - 0.5) > 0.5 + 1e-12)
    rows.add(OUT_OF_REACH, outside, least=figure(fpr, percent=True), most=figure(best, percent=True))

    exact = sensitivity.is_exact & specificity.is_exact
    z = z_score(level)
    centre, error = lang_reiczigel(*counts, best, sensitivity.size, specificity.value, specificity.size, level)
    low = np.where(exact, rogan_gladen(values["posterior_low"], best, fpr), centre - z * error)
    high = np.where(exact, rogan_gladen(values["posterior_high"], best, fpr), centre + z * error)
    # An estimate beyond 0 or 1 is moved there with its interval, which would else shrink to nothing.
    lost = ~exact & ((high <= 0) | (low >= 1))
    moved = np.where(lost, centre.clip(0, 1) - centre, rate.clip(0, 1) - rate)
    low, high = around(
        rate.clip(0, 1), ((low + np.minimum(moved, 0)).clip(0, 1), (high + np.maximum(moved, 0)).clip(0, 1))
    )
    found = {
        "true_rate": rate.clip(0, 1),
        "true_rate_low": np.where((counts[0] == 0) & (rate <= 0), 0, low),
        "true_rate_high": high,
    }
    if limit is not None:
        from scipy.special import ndtr

        above = np.where(
            exact, posterior.above(fpr + (limit - moved) * (best - fpr)), ndtr((centre + moved - limit) / error)
        )
        found["p_above_limit"] = np.select([np.isnan(best), useless], [values["p_above_limit"], np.nan], above)
    return found
