"""The intervals of a diagnostic test, by the method that each row's data allow."""

import numpy as np

from bayes_batch.analyses.accuracy import Proportion
from bayes_batch.analyses.analysis import Values
from bayes_batch.formulas import intervals, update
from bayes_batch.formulas.intervals import Limits, around
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Mask

PROPORTION_METHODS = {"wilson": intervals.wilson, "exact": intervals.clopper_pearson}
METHODS = (None, "limits", "score", "logit")


def diagnostic_intervals(
    sensitivity: Proportion,
    specificity: Proportion,
    values: Values,
    study: Mask,
    *,
    method: str,
    proportion_method: str,
    level: float,
) -> Values:
    """Return the limits of the estimates in `values`. `study` marks the rows at their own prevalence."""
    of_proportion = PROPORTION_METHODS[proportion_method]
    tp, diseased, tn, healthy = sensitivity.hits, sensitivity.total, specificity.hits, specificity.total
    fn, fp = diseased - tp, healthy - tn

    def own(proportion: Proportion) -> Limits:
        published = np.isclose(proportion.level, level) & np.isnan(proportion.total)
        return _either(
            published, (proportion.low, proportion.high), of_proportion(proportion.hits, proportion.total, level)
        )

    (sens_low, sens_high), (spec_low, spec_high) = sens, spec = own(sensitivity), own(specificity)
    positive = sens_low / (1 - spec_low), sens_high / (1 - spec_high)
    negative = (1 - sens_high) / spec_high, (1 - sens_low) / spec_low
    used = np.where(np.isnan(sens_low + spec_low), 0, METHODS.index("limits"))

    counted = (diseased > 0) & (healthy > 0)
    ratios = {"score": intervals.koopman, "logit": intervals.log_ratio}
    for name in {"score": ["score"], "logit": ["score", "logit"]}.get(method, []) if counted.any() else []:
        up, down = (ratios[name](x1, diseased, x2, healthy, level) for x1, x2 in ((tp, fp), (fn, tn)))
        positive, negative = (_either(~np.isnan(up[0]), up, positive), _either(~np.isnan(down[0]), down, negative))
        used[~np.isnan(up[0] + down[0])] = METHODS.index(name)

    prevalence = values["prevalence_used"]
    ppv = update(prevalence, positive[0]), update(prevalence, positive[1])
    npv = update(1 - prevalence, 1 / negative[1]), update(1 - prevalence, 1 / negative[0])
    # A prevalence of 0 or 1 stays, even against a limit of 0 or infinity.
    certain = ((prevalence == 0) | (prevalence == 1)) & (used > 0)
    ppv, npv = _either(certain, (prevalence,) * 2, ppv), _either(certain, (1 - prevalence,) * 2, npv)
    if study.any():
        ppv = _either(study, of_proportion(tp, tp + fp, level), ppv)
        npv = _either(study, of_proportion(tn, tn + fn, level), npv)

    limits: Values = {"interval_method": text.pick(METHODS, used)}
    found = {"sensitivity": sens, "specificity": spec, "ppv": ppv, "npv": npv}
    for stem, pair in (found | {"lr_positive": positive, "lr_negative": negative}).items():
        estimate = values[stem if stem in values else f"{stem}_used"]
        limits[f"{stem}_low"], limits[f"{stem}_high"] = _either(np.isnan(estimate), pair, around(estimate, pair))
    return limits


def _either(condition: Mask, then: tuple[Floats, ...], otherwise: Limits) -> Limits:
    return np.where(condition, then[0], otherwise[0]), np.where(condition, then[1], otherwise[1])
