"""The true rate behind the results of an imperfect test."""

import numpy as np

from bayes_batch.formulas.arithmetic import Floats
from bayes_batch.formulas.intervals import z_score


def rogan_gladen(apparent: Floats, sensitivity: Floats, fpr: Floats) -> Floats:
    """Return the true rate behind an imperfect test (Rogan and Gladen 1978). It can leave 0 to 1."""
    return (apparent - fpr) / (sensitivity - fpr)


def lang_reiczigel(
    events: Floats,
    trials: Floats,
    sensitivity: Floats,
    diseased: Floats,
    specificity: Floats,
    healthy: Floats,
    level: float,
) -> tuple[Floats, Floats]:
    """Return the centre and the standard error of the true rate's limits (Lang and Reiczigel 2014).

    The sensitivity was found among `diseased`, which is infinite where it is exact; the specificity likewise.
    """
    z = z_score(level)

    def adjusted(proportion: Floats, total: Floats, added: float) -> tuple[Floats, Floats]:
        moved = (proportion + added / total) / (1 + 2 * added / total)
        return moved, moved * (1 - moved) / (total + 2 * added)

    apparent, apparent_variance = adjusted(events / trials, trials, z**2 / 2)
    sensitivity, sensitivity_variance = adjusted(sensitivity, diseased, 1)
    specificity, specificity_variance = adjusted(specificity, healthy, 1)
    rate = rogan_gladen(apparent, sensitivity, 1 - specificity)
    centre = rate + 2 * z**2 * (rate * sensitivity_variance - (1 - rate) * specificity_variance)
    variance = apparent_variance + rate**2 * sensitivity_variance + (1 - rate) ** 2 * specificity_variance
    youden = sensitivity + specificity - 1
    return np.where(youden > 0, centre, 0.5), np.where(youden > 0, np.sqrt(variance) / youden, np.inf)
