"""Prior odds x likelihood ratio = posterior odds."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses import accuracy, proportions, words
from bayes_batch.analyses.analysis import (
    GROUP,
    PREVIOUS,
    Chart,
    Estimating,
    Grouping,
    Result,
    Setup,
    Style,
    Values,
    columns_of,
)
from bayes_batch.analyses.chains import STEP, Chains, would_chain
from bayes_batch.analyses.update_intervals import posterior_limits
from bayes_batch.formulas import normal, to_odds, to_probability
from bayes_batch.formulas.arithmetic import complement
from bayes_batch.formulas.intervals import around
from bayes_batch.inputs.columns import Column, Constraint, Form, Kind, Need, Numbers, Several
from bayes_batch.inputs.findings import figure
from bayes_batch.inputs.forms import meet, times_evidence
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.parsing import option_number
from bayes_batch.inputs.request import Grouped
from bayes_batch.inputs.rows import Rows
from bayes_batch.inputs.rules import Rule
from bayes_batch.options import Option, Value
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Integers, Mask
from bayes_batch.tables.table import Block

CASE = Column("case", Kind.KEY, "Whose results these are. Its rows form a chain.")
PRIOR = Column(
    "prior",
    Kind.PROBABILITY,
    "The probability before the evidence.",
    also=("prevalence",),
    published=True,
    if_missing="If the row continues a chain, name the column of its case with --by HEADER.",
)
PRIOR_ODDS = Column("prior_odds", Kind.ODDS, "The odds in favour before the evidence.", published=True)
LR = Column(
    "lr", Kind.RATIO, "The likelihood ratio of what was seen.", several=Several.PRODUCT_OF_GIVEN, published=True
)
FURTHER = Column(
    "further evidence",
    Kind.RATIO,
    "The columns that --evidence names: the likelihood ratio of each finding.",
    several=Several.PRODUCT_OF_GIVEN,
    published=True,
    mistaken_for_flags=True,
)
RESULT = Column("result", Kind.RESULT, "The test's result: positive or negative.")
SENSITIVITY, SPECIFICITY = accuracy.SENSITIVITY, accuracy.SPECIFICITY
LR_POSITIVE = Column("lr_positive", Kind.RATIO, "The ratio of a positive result.", published=True)
LR_NEGATIVE = Column("lr_negative", Kind.RATIO, "The ratio of a negative result.", published=True)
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

LR_SIGN = Rule(
    "lr-sign",
    "A ratio above 1 stands beside a negative result.",
    "{cell} holds {value}, which would raise the odds, but {other} is negative. "
    "Give the ratio of a negative result, which is at most 1.",
)
EVIDENCE_RANGE = Rule(
    "evidence-range",
    "P(B) is less than prior x likelihood, or more than the prior leaves room for.",
    "{cell} holds {value}, but with this prior and likelihood it must lie from {least} to {most}.",
)
EVIDENCE_IN_CHAIN = Rule(
    "evidence-in-chain",
    "A later step of a chain gives P(B), which depends on the steps before it.",
    "{cell} gives the overall chance of the evidence, which serves only in a chain's first step. "
    "Give likelihood_if_not.",
)
IMPOSSIBLE = Rule(
    "impossible",
    "The evidence cannot happen under the prior.",
    "{cell} gives evidence that cannot happen: at a prior of {prior} its chance is 0. Check the row.",
)


def _by_result(given: Numbers) -> Numbers:
    sensitivity, specificity = given["sensitivity"], given["specificity"]
    positive, negative = sensitivity / complement(specificity), complement(sensitivity) / specificity
    return {"lr": np.where(given["result"] == 1, positive, negative)}


def _by_total(given: Numbers) -> Numbers:
    prior, likelihood, evidence = given["belief"], given["likelihood"], given["evidence"]
    joint = prior * likelihood
    if_not = np.where(np.isclose(evidence, joint, rtol=1e-12, atol=0), 0, evidence - joint) / (1 - prior)
    # A prior of 1 leaves the likelihood of its opposite open; a ratio of 1 keeps that prior.
    lr = np.where((prior == 1) & (evidence > 0), 1, likelihood / if_not)
    return {"lr": lr, "joint": joint, "evidence": evidence}


def _exp(logarithm: Floats) -> Floats:
    """Return e to that power, kept from 0 and infinity unless it truly is one of them."""
    power = np.exp(logarithm)
    return np.where(np.isfinite(logarithm), power.clip(5e-324, 1e308), power)


def _by_density(given: Numbers) -> Numbers:
    log_lr = normal.log_density_ratio(*(given[column.name] for column in DENSITIES))
    return {"lr": _exp(log_lr), "log_lr": log_lr}


DENSITIES = (VALUE, MEAN, SD, MEAN_IF_NOT, SD_IF_NOT)
BELIEF = Need(
    "prior",
    (
        Form((PRIOR,), lambda n: {"prior": n["prior"], "odds": n["prior"] / complement(n["prior"])}),
        Form((PRIOR_ODDS,), lambda n: {"prior": to_probability(n["prior_odds"]), "odds": n["prior_odds"]}),
    ),
    Kind.PROBABILITY,
)
FINDING = Need(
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
    ),
    Kind.RATIO,
    multiplied=True,
)


POSTERIOR = Result("posterior", Style.PROBABILITY, "The probability after this evidence.")
LIMITS = POSTERIOR.limits("posterior", "MOVER, on the log odds of the prior and the log of each ratio")


@dataclass(frozen=True, kw_only=True)
class Update(Estimating, Grouped):
    """Prior odds x likelihood ratio = posterior odds, for one result or a chain of them."""

    name = "update"
    needs = (BELIEF, FINDING, STEP)
    grouping = CASE
    further_evidence = FURTHER
    example = """\
case;step;prior;result;sensitivity;specificity
Case 1;1;1 in 25;positive;90%;91%
Case 1;2;;positive;90%;91%
Case 2;1;1 in 25;positive;90%;91%
Case 2;2;;negative;90%;91%"""
    catalogue = (
        Result(
            "prior_used", Style.PROBABILITY, "The probability before this evidence. In a chain, the last posterior."
        ),
        Result("prior_odds_used", Style.RATIO, "The prior as odds in favour."),
        Result("lr_used", Style.RATIO, "The likelihood ratio: what this evidence multiplies the odds by."),
        Result("posterior_odds", Style.RATIO, "The odds in favour after this evidence."),
        POSTERIOR,
        *LIMITS,
    )
    headline = ("posterior", "posterior_low", "posterior_high", "prior_used", "lr_used")
    live = ("prior_used", "lr_used")
    assumptions = (
        "Ratios that are multiplied, in a row or along a chain, are taken as independent evidence, both when "
        "the hypothesis holds and when it does not. A repeat of the same test seldom is.",
        "An input with counts or an interval passes its error to the posterior, and a bare number is taken as exact.",
        "Steps that repeat one test's figures share its error, which adds up and does not average out.",
    )

    prior: Annotated[Value | None, Option("The prior for every row or chain.", "VALUE")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.prior is not None:
            option_number("--prior", self.prior)

    def fixed(self) -> Mapping[str, tuple[str, ...]]:
        return {} if self.prior is None else {"prior": (str(self.prior),)}

    def claims(self, inputs: Collection[str]) -> bool:
        return not self.evidence and any(column.name in inputs for column in (RESULT, LR, IF_NOT, MEAN_IF_NOT))

    def spans_rows(self, layout: Layout) -> bool:
        return bool(layout.keys)

    def setup(self, layout: Layout, head: Block) -> Setup:
        results = tuple(each for each in self.catalogue if layout.has_intervals or each not in LIMITS)
        if not would_chain(layout, head):
            return Setup(results)
        header = layout.places[layout.keys[0]].header
        notice = f'The rows of each "{header}" form a chain. --by "{header}" or --ungrouped settles it.'
        return Setup(results, (notice,))

    def compute(self, rows: Rows, setup: Setup) -> Values:
        chains = Chains.of(rows)
        later = chains.later if chains else np.zeros(len(rows), bool)
        belief = meet(rows, BELIEF, excused=later)
        prior, odds = belief["prior"], belief["odds"]
        rows.numbers["belief"] = np.where(later, np.nan, prior)
        finding = times_evidence(rows, FINDING, "lr", FURTHER)
        lr = finding["lr"]
        if "evidence" in finding:
            self._check_total(rows, finding, prior, later)
        log_lr = np.where(np.isnan(finding["log_lr"]), np.log(lr), finding["log_lr"])
        ties: Values = {}
        if chains:
            chains.check_priors(prior)
            log_before, log_after = chains.accumulate(np.log(odds), log_lr)
            ties = {GROUP: chains.groups.codes.astype(float), PREVIOUS: np.where(later, chains.previous, np.nan)}
        else:
            log_before = np.log(odds)
            log_after = log_before + log_lr

        # The plain product is exact more often; the logarithms serve where it leaves the range of floats.
        values = _step(odds, lr)
        by_logs = later | ~((values["posterior_odds"] > 0) & (values["posterior_odds"] < np.inf))
        if by_logs.any():
            after = np.where(by_logs, _exp(log_after), values["posterior_odds"])
            values = {"posterior_odds": after, "posterior": to_probability(after)}
        if chains:
            odds = np.where(later, values["posterior_odds"][chains.previous], odds)
            prior = np.where(later, values["posterior"][chains.previous], prior)

        if setup.wants("posterior_low"):
            limits = posterior_limits(rows, belief, finding, log_lr, chains, self.confidence)
            values["posterior_low"], values["posterior_high"] = around(values["posterior"], limits)
            proportions.warn_of_other_levels(rows, self.confidence)
        if (certain := np.isinf(log_after) & np.isfinite(log_before) & finding.taken_from("sensitivity")).any():
            for name, result, claim in (("specificity", 1, "100%"), ("sensitivity", 0, "0%")):
                test = proportions.in_column(rows, name)
                bare = certain & (rows.numbers["result"] == result) & (test.value == 1) & test.is_exact
                rows.add(accuracy.OVERCONFIDENT, bare, rows.place(name), name=name, claim=f"a posterior of {claim}")

        impossible = np.isnan(log_after) & ~np.isnan(log_before) & rows.sound
        if impossible.any():
            self._blame_evidence(rows, impossible & ~chains.after_failure() if chains else impossible, prior)
        if chains:
            chains.void()
        return {"prior_used": prior, "prior_odds_used": odds, "lr_used": lr, **values, **ties}

    def _check_total(self, rows: Rows, finding: Numbers, prior: Floats, later: Mask) -> None:
        evidence, least = finding["evidence"], finding["joint"]
        most = least + (1 - prior)
        place = rows.place("evidence")
        outside = (evidence < least * (1 - 1e-12)) | (evidence > most * (1 + 1e-12))
        rows.add(EVIDENCE_RANGE, outside, place, least=figure(least, True), most=figure(most, True))
        rows.add(EVIDENCE_IN_CHAIN, later & ~np.isnan(evidence), place)

    def _blame_evidence(self, rows: Rows, impossible: Mask, prior: Floats) -> None:
        for column in (LR, RESULT, LIKELIHOOD, VALUE, FURTHER):
            if column.name in rows.numbers:
                here = impossible & ~np.isnan(rows.numbers[column.name])
                rows.add(IMPOSSIBLE, here, rows.place(column.name), prior=figure(prior, percent=True))
                impossible = impossible & ~here

    def estimates(self, used: Values, groups: Grouping) -> Values:
        odds = to_odds(used["prior_used"])
        return {"prior_odds_used": odds, **_step(odds, used["lr_used"])}

    def sentence(self, values: Values) -> pa.Array:
        return text.fill(
            "This evidence multiplies the odds by {lr}, so the probability goes from {prior} to {posterior}{interval}.",
            interval=words.interval(values, "posterior", f" ({self.percent} interval ", ")"),
            lr=words.ratio(values["lr_used"]),
            prior=words.chance(values["prior_used"], to_probability(1 / values["prior_odds_used"])),
            posterior=words.chance(values["posterior"], to_probability(1 / values["posterior_odds"])),
        )

    def featured(self, values: Values, computed: Integers) -> Integers:
        if GROUP not in values:
            return computed
        groups = values[GROUP][computed]
        rows = computed[np.isin(groups, pd.unique(groups)[:5])]
        following = dict(zip(values[PREVIOUS][rows].tolist(), rows.tolist(), strict=True))
        ordered = []
        for row in rows[np.isnan(values[PREVIOUS][rows])].tolist():
            for _ in range(20):
                ordered.append(row)
                if (row := following.get(row)) is None:
                    break
        return np.array(ordered, int)

    def charts(self, sample: pd.DataFrame) -> list[Chart]:
        if PREVIOUS not in sample or sample[PREVIOUS].isna().all():
            data = columns_of(sample, {"prior_used": "Prior", "posterior": "Posterior"})
            return [Chart("bars", "Probability before and after the evidence", data, "Probability")]
        paths = [
            pd.Series([steps["prior_used"].iloc[0], *steps["posterior"]], name=steps.index[0])
            for _, steps in sample.groupby(GROUP, sort=False)
        ]
        data = pd.concat(paths, axis=1).rename(index=lambda step: f"Step {step}" if step else "Prior")
        return [Chart("steps", "Probability by step", data.rename_axis("Step"), "Probability")]


def _step(prior_odds: Floats, likelihood_ratio: Floats) -> Values:
    posterior_odds = prior_odds * likelihood_ratio
    return {"posterior_odds": posterior_odds, "posterior": to_probability(posterior_odds)}
