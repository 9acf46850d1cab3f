"""The cut-off that serves a purpose."""

import numpy as np
import pyarrow as pa

from bayes_batch.spec.results import Values
from bayes_batch.tables import text
from bayes_batch.tables.groups import Groups


def chosen(values: Values, groups: Groups, target_ppv: float | None, miss_cost: float | None) -> pa.Array:
    """Pick in each group the cheapest cut-off, or else the most sensitive, among those that reach any target.

    Of two that tie, the one with fewer false alarms is picked. None is, if it is cheapest to call nobody positive.
    """
    sensitivity, false_alarms, prevalence = (
        values["sensitivity_used"],
        1 - values["specificity_used"],
        values["prevalence_used"],
    )
    loss = 1 - sensitivity
    will_do = np.ones(len(loss), bool) if target_ppv is None else values["ppv"] >= target_ppv * (1 - 1e-12)
    if miss_cost is not None:
        loss = prevalence * loss * miss_cost + (1 - prevalence) * false_alarms
        will_do &= loss < prevalence * miss_cost * (1 - 1e-12)
    order = np.lexsort((false_alarms, np.where(will_do, loss.round(14), np.inf), groups.codes))
    is_best = np.zeros(len(loss), bool)
    is_best[order] = np.diff(groups.codes[order], prepend=-1) > 0
    return text.pick(["no", "yes"], is_best & will_do)
