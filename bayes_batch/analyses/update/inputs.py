"""The columns that update takes, and the likelihood ratio that each form of evidence gives."""

import numpy as np

from bayes_batch.analyses import accuracy
from bayes_batch.analyses.accuracy import LR_NEGATIVE, LR_POSITIVE
from bayes_batch.formulas import normal
from bayes_batch.formulas.arithmetic import complement
from bayes_batch.formulas.theorem import to_probability
from bayes_batch.messages import HEADER, option, worded
from bayes_batch.problems.rules import Rule
from bayes_batch.spec.columns import Column, Combination, Constraint, Form, Input, Kind, NamedNumbers
from bayes_batch.tables.arrays import Floats

CASE = Column("case", Kind.KEY, "Whose results these are. Its rows form a chain.")
PRIOR = Column(
    "prior",
    Kind.PROBABILITY,
    "The probability before the evidence.",
    also=("prevalence",),
    published=True,
    if_missing=worded("If the row continues a chain, name the column of its case with ", option(by=HEADER), "."),
)
PRIOR_ODDS = Column("prior_odds", Kind.ODDS, "The odds in favour before the evidence.", published=True)
LR = Column(
    "lr", Kind.RATIO, "The likelihood ratio of what was seen.", several=Combination.PRODUCT_OF_GIVEN, published=True
)
FURTHER = Column(
    "further evidence",
    Kind.RATIO,
    "The columns that --evidence names: the likelihood ratio of each finding.",
    several=Combination.PRODUCT_OF_GIVEN,
    published=True,
    mistaken_for_flags=True,
)
RESULT = Column("result", Kind.RESULT, "The test's result: positive or negative.")
SENSITIVITY, SPECIFICITY = accuracy.SENSITIVITY, accuracy.SPECIFICITY
LIKELIHOOD = Column(
    "likelihood", Kind.PROBABILITY, "The chance of what was seen, if the hypothesis holds.", published=True
)
IF_NOT = Column("likelihood_if_not", Kind.PROBABILITY, "The chance of what was seen, if it does not.", published=True)
EVIDENCE = Column("evidence", Kind.PROBABILITY, "The overall chance of what was seen, P(B).")
VALUE = Column("value", Kind.NUMBER, "A measured value.")
MEAN = Column("mean", Kind.NUMBER, "The value's mean if the hypothesis holds.")
SD = Column("sd", Kind.SPREAD, "Its standard deviation then.")
MEAN_IF_NOT = Column("mean_if_not", Kind.NUMBER, "The value's mean if the hypothesis does not hold.")
SD_IF_NOT = Column("sd_if_not", Kind.SPREAD, "Its standard deviation then.")
SCORE = Column("score", Kind.PROBABILITY, "A classifier's probability, at the prevalence that it was trained at.")
TRAINED_AT = Column("trained_at", Kind.PROBABILITY, "The share of positives in the classifier's training data.")

LR_SIGN = Rule(
    "lr-sign",
    "A ratio above 1 stands beside a negative result.",
    "{cell} holds {value}, which would raise the odds, but {other} is negative. "
    "Give the ratio of a negative result, which is at most 1.",
)


def _by_result(given: NamedNumbers) -> NamedNumbers:
    sensitivity, specificity = given["sensitivity"], given["specificity"]
    positive, negative = sensitivity / complement(specificity), complement(sensitivity) / specificity
    return {"lr": np.where(given["result"] == 1, positive, negative)}


def _by_total(given: NamedNumbers) -> NamedNumbers:
    prior = np.where(np.isnan(given["prior"]), to_probability(given["prior_odds"]), given["prior"])
    likelihood, evidence = given["likelihood"], given["evidence"]
    joint = prior * likelihood
    if_not = np.where(np.isclose(evidence, joint, rtol=1e-12, atol=0), 0, evidence - joint) / (1 - prior)
    # A prior of 1 leaves the likelihood of its opposite open; a ratio of 1 keeps that prior.
    lr = np.where((prior == 1) & (evidence > 0), 1, likelihood / if_not)
    return {"lr": lr, "joint": joint, "evidence": evidence}


def _by_score(given: NamedNumbers) -> NamedNumbers:
    """Return the ratio by which a calibrated classifier moves the odds that it was trained at (Elkan 2001)."""
    score, trained_at = given["score"], given["trained_at"]
    return {
        "lr": np.where(trained_at % 1 > 0, score * complement(trained_at) / (complement(score) * trained_at), np.nan)
    }


def bounded_exp(logarithm: Floats) -> Floats:
    """Return e to that power, kept from 0 and infinity unless it truly is one of them."""
    power = np.exp(logarithm)
    return np.where(np.isfinite(logarithm), power.clip(5e-324, 1e308), power)


def _by_density(given: NamedNumbers) -> NamedNumbers:
    log_lr = normal.log_density_ratio(*(given[column.name] for column in DENSITIES))
    return {"lr": bounded_exp(log_lr), "log_lr": log_lr}


DENSITIES = (VALUE, MEAN, SD, MEAN_IF_NOT, SD_IF_NOT)
BELIEF = Input(
    "prior",
    (
        Form((PRIOR,), lambda n: {"prior": n["prior"], "odds": n["prior"] / complement(n["prior"])}),
        Form((PRIOR_ODDS,), lambda n: {"prior": to_probability(n["prior_odds"]), "odds": n["prior_odds"]}),
    ),
    Kind.PROBABILITY,
)
FINDING = Input(
    "likelihood ratio",
    (
        Form(
            (LR,),
            constraints=(Constraint(LR, RESULT, LR_SIGN, lambda lr, result: (lr > 1) & (result == 0)),),
            consults=(RESULT,),
        ),
        Form((SENSITIVITY, SPECIFICITY, RESULT), _by_result),
        Form(
            (LR_POSITIVE, RESULT), lambda n: {"lr": n["lr_positive"]}, unless=lambda n: n["result"] == 0, pair="ratios"
        ),
        Form(
            (LR_NEGATIVE, RESULT), lambda n: {"lr": n["lr_negative"]}, unless=lambda n: n["result"] == 1, pair="ratios"
        ),
        Form((IF_NOT, LIKELIHOOD), lambda n: {"lr": n["likelihood"] / n["likelihood_if_not"]}),
        Form((EVIDENCE, LIKELIHOOD), _by_total),
        Form(DENSITIES, _by_density),
        Form((TRAINED_AT, SCORE), _by_score),
    ),
    Kind.RATIO,
    multiplied=True,
)
