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
from bayes_batch.inputs.validation.recorder import ProblemRecorder, figure
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.spec.results import Values
from bayes_batch.tables.arrays import Floats, Mask
from bayes_batch.tables.groups import Groups

_NO_SPREAD = 1e-4  # a tau below this is 0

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
    """Return each group's accuracy, and what else the fit tells."""
    from scipy.special import expit, stdtrit

    hits, totals = (np.array([figures[name] for name in names]) for names in (("tp", "tn"), ("ill", "well")))
    studies = groups.sums(np.ones(len(groups.codes)))
    right, tested = (np.array(list(map(groups.sums, each))) for each in (hits, totals))
    modelled = (right > 0) & (right < tested) & (studies > 1) & problems.sound
    logits, covariance, tau, correlation, failed = _fitted(groups, hits, totals, modelled, studies > 3)
    quantile = stdtrit(studies - 1, (1 + level) / 2) if by_t else np.array(z_score(level))
    errors = quantile.reshape(-1, 1, 1) ** 2 * covariance  # squared margins

    summed = accuracy.of_counts(right[0], tested[0] - right[0], tested[1] - right[1], right[1])
    sides = []
    for side, (name, own) in enumerate((("sensitivity", summed.sensitivity), ("specificity", summed.specificity))):
        logit = logits[side]
        margin = np.sqrt(errors[:, side, side])
        unknown = np.full(groups.count, np.nan)
        fitted = Proportion(
            expit(logit),
            expit(-logit),
            unknown,
            unknown,
            expit(logit - margin),
            expit(logit + margin),
            np.full(groups.count, level),
        )
        sides.append(fitted.where(modelled[side], own.at(level)))
        problems.add(
            NO_ERRORS,
            (studies > 1) & (tested[side] > 0) & ~modelled[side],
            side=name,
            value=figure(own.value, percent=True),
        )
    problems.add(ONE_STUDY, studies == 1)
    problems.add(FEW_STUDIES, (studies == 2) | (studies == 3))
    problems.add(NO_FIT, failed)
    problems.add(ON_THE_BOUNDARY, (tau == 0).any(axis=0) | (np.abs(correlation) == 1))

    sensitivity, specificity = sides
    pairs = (sensitivity, specificity.flipped()), (sensitivity.flipped(), specificity)
    slopes = np.array([[sensitivity.opposite, specificity.value], [-sensitivity.value, -specificity.opposite]])
    ratios = []
    for (above, below), slope in zip(pairs, slopes, strict=True):
        squared = np.einsum("ig,gij,jg->g", slope, errors, slope)
        by_delta = Ratio.by(Term(np.log(above.value / below.value), squared, squared), "delta")
        ratios.append(
            by_delta.where(
                (modelled[0] & modelled[1]),
                Ratio.by(above.log - below.log, "mover").where(
                    (modelled[0] | modelled[1]), Ratio.of(above, below, level)
                ),
            )
        )
    median = (
        pd.Series(figures["prevalence"]).groupby(groups.codes).median().reindex(range(groups.count)).to_numpy(float)
    )
    values = {
        "studies": studies,
        "participants": tested.sum(axis=0),
        "tau_sensitivity": tau[0],
        "tau_specificity": tau[1],
        "correlation": correlation,
    }
    sensitivity, specificity = (
        replace(each, hits=each.hits * np.nan, total=each.total * np.nan, level=np.full(groups.count, level))
        for each in sides
    )
    return Accuracy(sensitivity, specificity, median, 1 - median, (ratios[0], ratios[1])), values


def _fitted(
    groups: Groups, hits: Floats, totals: Floats, modelled: Mask, correlated: Mask
) -> tuple[Floats, Floats, Floats, Floats, Mask]:
    """Return the logits, their covariance, the taus, the correlation, and where the fit failed."""
    count = groups.count
    at = np.flatnonzero(modelled[0] | modelled[1])
    logits, tau, covariance = np.full((2, count), np.nan), np.full((2, count), np.nan), np.full((count, 2, 2), np.nan)
    correlation = np.full(count, np.nan)
    failed = np.zeros(count, bool)
    if len(at):
        rows = np.lexsort((*hits, *totals, groups.codes))  # so that the order of the studies changes nothing
        rows = rows[(modelled[0] | modelled[1])[groups.codes[rows]]]
        counts = (each[:, rows] * modelled[:, groups.codes[rows]] for each in (hits, totals))
        free = np.array([*modelled, modelled[0], (modelled[0] & modelled[1]) & correlated, modelled[1]]).T[at]
        fit = bivariate.fit(np.searchsorted(at, groups.codes[rows]), next(counts), next(counts), free)
        logits[:, at] = fit.logits
        covariance[at] = fit.covariance
        tau[:, at] = fit.tau
        correlation[at] = fit.correlation
        failed[at] = ~fit.converged
    tau = np.where(modelled, np.where(tau < _NO_SPREAD, 0, tau), np.nan)
    correlation = np.where(np.abs(correlation) > 1 - 1e-6, np.sign(correlation), correlation + 0)
    return logits, covariance, tau, np.where((tau > 0).all(axis=0), correlation, np.nan), failed
