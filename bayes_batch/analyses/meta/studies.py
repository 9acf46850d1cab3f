"""The studies of each group pooled into one accuracy."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayes_batch.analyses import accuracy
from bayes_batch.analyses.accuracy import Accuracy, Ratio
from bayes_batch.analyses.pooling.entries import Figures
from bayes_batch.analyses.proportions import Proportion
from bayes_batch.formulas import bivariate
from bayes_batch.formulas.intervals import z_score
from bayes_batch.formulas.mover import Term
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.rows.recorder import ProblemRecorder, figure
from bayes_batch.spec.results import Values
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Mask
from bayes_batch.tables.groups import Groups

_NO_SPREAD = 1e-4  # a tau below this is 0
_PERFECT = 1 - 1e-6  # a correlation beyond this is 1 or -1

COVARIANCE = ("variance of sensitivity", "covariance", "variance of specificity")  # of the pooled logits
ONE_STUDY = Rule(
    "one-study",
    "A group has a single study.",
    "{cell} has one study, so nothing is pooled: these are its own figures.",
    Status.WARNING,
)
FEW_STUDIES = Rule(
    "few-studies",
    "A group has two or three studies.",
    "{cell} has too few studies to tell how they vary. The correlation is fixed at 0, and the limits are rough.",
    Status.WARNING,
)
ON_THE_BOUNDARY = Rule(
    "on-the-boundary",
    "A tau is 0, or the correlation is 1 or -1. The row's status stays ok.",
    "{cell} has too few or too similar studies to tell well how they vary (the fit is on the boundary). "
    "The pooled figures stand.",
    Status.OK,
    listed=False,
)
IMPLAUSIBLE_TAU = 3  # a tau at which studies would run from under 1% to over 99%
TOO_UNEQUAL = Rule(
    "too-unequal",
    f"A tau is above {IMPLAUSIBLE_TAU}, so that the pooled figure describes no usual study.",
    "{cell} has studies that differ too much in their {side} for one pooled figure (tau {tau}). "
    "Their plain counts together are {counts}, or {value}.",
    Status.WARNING,
)
NO_ERRORS = Rule(
    "no-errors",
    "No study of a group has a false positive, or none a false negative.",
    "{cell} has a {side} of {value} in every study. That side is not modelled: its limits are Wilson's, on the sums.",
    Status.WARNING,
)
NO_FIT = Rule(
    "no-fit",
    "The model could not be fitted.",
    "{cell} has studies that the model cannot be fitted to. Look at each with diagnostic.",
)


def pooled(
    problems: ProblemRecorder, groups: Groups, figures: Figures, level: float, by_t: bool
) -> tuple[Accuracy, Values]:
    """Return each group's accuracy, and what else the fit tells.

    An array with two rows has one for each side: first the sensitivity's, then the specificity's.
    """
    from scipy.special import stdtrit

    hits = np.array([figures["tp"], figures["tn"]])
    totals = np.array([figures["ill"], figures["well"]])
    studies = groups.sums(np.ones(len(groups.codes)))
    right = np.array([groups.sums(side) for side in hits])
    tested = np.array([groups.sums(side) for side in totals])
    modelled = (right > 0) & (right < tested) & (studies > 1) & problems.sound
    fit = _snapped(_fit(groups, hits, totals, modelled, correlated=studies > 3), modelled)
    quantile = stdtrit(studies - 1, (1 + level) / 2) if by_t else np.array(z_score(level))
    squared_margins = quantile.reshape(-1, 1, 1) ** 2 * fit.covariance

    wrong = tested - right
    summed = accuracy.of_counts(tp=right[0], fn=wrong[0], fp=wrong[1], tn=right[1])
    sides = []
    for side, (name, own) in enumerate((("sensitivity", summed.sensitivity), ("specificity", summed.specificity))):
        fitted = _from_logit(fit.logits[side], np.sqrt(squared_margins[:, side, side]), level)
        sides.append(fitted.where(modelled[side], own.at(level)))
        never_varies = (studies > 1) & (tested[side] > 0) & ~modelled[side]
        problems.add(NO_ERRORS, never_varies, side=name, value=figure(own.value, percent=True))
        counts = text.join(text.digits(right[side]), " of ", text.digits(tested[side])).take
        value, tau = figure(own.value, percent=True), figure(fit.tau[side])
        problems.add(TOO_UNEQUAL, fit.tau[side] > IMPLAUSIBLE_TAU, side=name, tau=tau, value=value, counts=counts)
    problems.add(ONE_STUDY, studies == 1)
    problems.add(FEW_STUDIES, (studies == 2) | (studies == 3))
    problems.add(NO_FIT, (modelled[0] | modelled[1]) & ~fit.converged)
    is_on_the_boundary = (fit.tau == 0).any(axis=0) | (np.abs(fit.correlation) == 1)
    problems.add(ON_THE_BOUNDARY, is_on_the_boundary & ~(fit.tau > IMPLAUSIBLE_TAU).any(axis=0))

    sensitivity, specificity = sides
    ratios = _ratios(sensitivity, specificity, squared_margins, modelled, level)
    medians = pd.Series(figures["prevalence"]).groupby(groups.codes).median()
    prevalence = medians.reindex(range(groups.count)).to_numpy(float)
    test = Accuracy(_uncounted(sensitivity, level), _uncounted(specificity, level), prevalence, 1 - prevalence, ratios)
    return test, {
        "studies": studies,
        "participants": tested.sum(axis=0),
        "tau_sensitivity": fit.tau[0],
        "tau_specificity": fit.tau[1],
        "correlation": fit.correlation,
        **_of_a_new_study(fit, modelled, studies, level),
        "p_groups_differ": np.full(groups.count, _groups_differ(fit, modelled, studies)),
        **dict(
            zip(
                COVARIANCE,
                np.where(modelled.all(axis=0), fit.covariance.reshape(-1, 4).T[[0, 1, 3]], np.nan),
                strict=True,
            )
        ),
    }


def _of_a_new_study(fit: bivariate.Fit, modelled: Mask, studies: Floats, level: float) -> Values:
    """Return the limits within which a new study's true accuracy is expected (Higgins et al. 2009)."""
    from scipy.special import expit, stdtrit

    values: Values = {}
    for side, name in enumerate(("sensitivity", "specificity")):
        spread = np.sqrt(fit.covariance[:, side, side] + fit.tau[side] ** 2)
        margin = stdtrit(np.where(modelled[side] & (studies > 2), studies - 2, np.nan), (1 + level) / 2) * spread
        values |= {
            f"new_{name}_low": expit(fit.logits[side] - margin),
            f"new_{name}_high": expit(fit.logits[side] + margin),
        }
    return values


def _groups_differ(fit: bivariate.Fit, modelled: Mask, studies: Floats) -> float:
    at = np.flatnonzero(modelled[0] & modelled[1] & fit.converged)
    return (
        bivariate.p_of_a_difference(fit.logits[:, at], fit.covariance[at], (studies[at] - 1).sum())
        if len(at) > 1
        else np.nan
    )


def _fit(groups: Groups, hits: Floats, totals: Floats, modelled: Mask, correlated: Mask) -> bivariate.Fit:
    """Fit the model to the groups that have a side to be modelled. The figures of the others are NaN."""
    fit = bivariate.Fit(
        logits=np.full((2, groups.count), np.nan),
        covariance=np.full((groups.count, 2, 2), np.nan),
        tau=np.full((2, groups.count), np.nan),
        correlation=np.full(groups.count, np.nan),
        converged=np.zeros(groups.count, bool),
    )
    is_fitted = modelled[0] | modelled[1]
    at = np.flatnonzero(is_fitted)
    if not len(at):
        return fit
    rows = np.lexsort((*hits, *totals, groups.codes))  # so that the order of the studies changes nothing
    rows = rows[is_fitted[groups.codes[rows]]]
    group = groups.codes[rows]
    used = modelled[:, group]
    first, second = modelled
    free = np.array([first, second, first, first & second & correlated, second]).T  # two means, l11, l21 and l22
    found = bivariate.fit(np.searchsorted(at, group), hits[:, rows] * used, totals[:, rows] * used, free[at])
    fit.logits[:, at] = found.logits
    fit.covariance[at] = found.covariance
    fit.tau[:, at] = found.tau
    fit.correlation[at] = found.correlation
    fit.converged[at] = found.converged
    return fit


def _snapped(fit: bivariate.Fit, modelled: Mask) -> bivariate.Fit:
    """Put a fit that is all but on the boundary exactly there. A correlation needs both sides to vary."""
    tau = np.where(fit.tau < _NO_SPREAD, 0, fit.tau)
    tau = np.where(modelled, tau, np.nan)
    correlation = fit.correlation + 0  # which turns -0 into 0
    correlation = np.where(np.abs(correlation) > _PERFECT, np.sign(correlation), correlation)
    return replace(fit, tau=tau, correlation=np.where((tau > 0).all(axis=0), correlation, np.nan))


def _from_logit(logit: Floats, margin: Floats, level: float) -> Proportion:
    from scipy.special import expit

    unknown = np.full(len(logit), np.nan)
    low, high = expit(logit - margin), expit(logit + margin)
    return Proportion(expit(logit), expit(-logit), unknown, unknown, low, high, np.full(len(logit), level))


def _uncounted(side: Proportion, level: float) -> Proportion:
    """Drop the counts, so that the limits count as published and are not worked out again."""
    unknown = np.full(len(side.value), np.nan)
    return replace(side, hits=unknown, total=unknown, level=np.full(len(unknown), level))


def _ratios(
    sensitivity: Proportion, specificity: Proportion, squared_margins: Floats, modelled: Mask, level: float
) -> tuple[Ratio, Ratio]:
    """Return both likelihood ratios: by the delta method if both sides are modelled, by MOVER if one, else by score."""

    def ratio(above: Proportion, below: Proportion, slopes: Floats) -> Ratio:
        """`slopes` are those of the ratio's log against the two logits."""
        squared = np.einsum("ig,gij,jg->g", slopes, squared_margins, slopes)
        by_delta = Ratio.by(Term(np.log(above.value / below.value), squared, squared), "delta")
        by_mover = Ratio.by(above.log - below.log, "mover")
        by_score = Ratio.of(above, below, level)
        return by_delta.where(modelled[0] & modelled[1], by_mover.where(modelled[0] | modelled[1], by_score))

    positive = ratio(sensitivity, specificity.flipped(), np.array([sensitivity.opposite, specificity.value]))
    negative = ratio(sensitivity.flipped(), specificity, -np.array([sensitivity.value, specificity.opposite]))
    return positive, negative
