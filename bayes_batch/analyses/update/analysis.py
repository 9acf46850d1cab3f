"""The declaration of update, and its calculation."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pyarrow as pa

from bayes_batch.analyses import accuracy, proportions, words
from bayes_batch.analyses.analysis import Analysis, Calculation, Evidence, Grouping, Ungrouped, grouped_by
from bayes_batch.analyses.pooling.records import ID
from bayes_batch.analyses.reducers import EachRow, WholeGroups
from bayes_batch.analyses.update.chains import STEP, Chains, would_chain
from bayes_batch.analyses.update.inputs import (
    BELIEF,
    CASE,
    FINDING,
    FURTHER,
    IF_NOT,
    LIKELIHOOD,
    LR,
    MEAN_IF_NOT,
    RESULT,
    TRAINED_AT,
    VALUE,
    bounded_exp,
)
from bayes_batch.analyses.update.intervals import posterior_limits
from bayes_batch.cells.parsing import option_number
from bayes_batch.errors import UsageError
from bayes_batch.formulas import to_odds, to_probability
from bayes_batch.formulas.intervals import around
from bayes_batch.messages import advised, option, worded
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.forms import resolve_input, times_evidence
from bayes_batch.rows.layout import Layout
from bayes_batch.rows.recorder import figure
from bayes_batch.spec.columns import Input, NamedNumbers
from bayes_batch.spec.options import Option, Texts, Value, several
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.spec.request import Request
from bayes_batch.spec.results import Result, ResultStyle, Values
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Mask
from bayes_batch.tables.table import Table
from bayes_batch.tables.text import quoted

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
POSTERIOR = Result("posterior", ResultStyle.PROBABILITY, "The probability after this evidence.")
LIMITS = POSTERIOR.limits("posterior", "MOVER, on the log odds of the prior and the log of each ratio")
USUAL = (
    Result(
        "prior_used", ResultStyle.PROBABILITY, "The probability before this evidence. In a chain, the last posterior."
    ),
    Result("prior_odds_used", ResultStyle.RATIO, "The prior as odds in favour."),
    Result("lr_used", ResultStyle.RATIO, "The likelihood ratio: what this evidence multiplies the odds by."),
    Result("posterior_odds", ResultStyle.RATIO, "The odds in favour after this evidence."),
    POSTERIOR,
)
STEP_NUMBER = Result("step_number", ResultStyle.WHOLE, "The row's place in its chain, from 1.")
DECISION = Result(
    "decision", ResultStyle.TEXT, "rule out below --test-threshold, treat from --treat-threshold on, and else test."
)
UNSETTLED = Rule(
    "unsettled",
    "The posterior's interval crosses a threshold. The row's status stays ok.",
    "{cell} has an interval that crosses the {name} threshold of {threshold}, so its decision is not sure.",
    Status.OK,
    listed=False,
)
EXAMPLE = """\
case;step;prior;result;sensitivity;specificity
Case 1;1;1 in 25;positive;90%;91%
Case 1;2;;positive;90%;91%
Case 2;1;1 in 25;positive;90%;91%
Case 2;2;;negative;90%;91%"""


@dataclass(frozen=True, kw_only=True)
class Update(Analysis):
    """Prior odds x likelihood ratio = posterior odds, for one result or a chain of them."""

    name = "update"
    asks = "How likely is it, after this evidence?"
    usual_options = ("prior", "by")
    catalogue = (*USUAL, *LIMITS, DECISION, STEP_NUMBER)
    answer = ("posterior", "decision")
    worded = tuple(result.name for result in USUAL)
    editable = ("prior_used", "lr_used")
    assumptions = (
        "Ratios that are multiplied, in a row or along a chain, are taken as independent evidence, both when "
        "the hypothesis holds and when it does not. A repeat of the same test seldom is.",
        "An input with counts or an interval passes its error to the posterior, and a bare number is taken as exact.",
        "Steps that repeat one test's figures share its error, which adds up and does not average out.",
    )

    by: Annotated[Texts, Option("The column that names a case, whose rows then form one chain.", "HEADER")] = ()
    ungrouped: Ungrouped = False
    evidence: Evidence = ()
    prior: Annotated[Value | None, Option("The prior for every row or chain.", "VALUE")] = None
    trained_at: Annotated[Value | None, Option("The share of positives that a classifier learnt from.", "VALUE")] = None
    test_threshold: Annotated[Value | None, Option("Below this probability, the decision is `rule out`.", "VALUE")] = (
        None
    )
    treat_threshold: Annotated[Value | None, Option("From this probability on, the decision is `treat`.", "VALUE")] = (
        None
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.prior is not None:
            option_number(option("prior"), self.prior)
        if self.thresholds.get("test", 0) > self.thresholds.get("treat", 1):
            raise UsageError(worded(option("test_threshold"), " must not be above ", option("treat_threshold"), "."))

    @property
    def thresholds(self) -> dict[str, float]:
        given = {"test": self.test_threshold, "treat": self.treat_threshold}
        return {name: option_number(f"--{name}-threshold", value) for name, value in given.items() if value is not None}

    def requests(self, options: ReadingOptions) -> list[Request]:
        usual = Request(
            self.name,
            (BELIEF, FINDING, STEP, Input.of(ID, optional=True)),
            EXAMPLE,
            options,
            grouping=CASE,
            by=grouped_by(self.by, self.ungrouped),
            further_evidence=FURTHER,
            evidence=several(self.evidence),
            values={"prior": several(self.prior), "trained_at": several(self.trained_at)},
        )
        return [usual]

    def claims(self, inputs: Collection[str]) -> bool:
        return not self.evidence and any(
            column.name in inputs for column in (RESULT, LR, IF_NOT, MEAN_IF_NOT, TRAINED_AT)
        )

    def calculation(self, layout: Layout, table: Table, explain: bool) -> Calculation:
        results = (
            *USUAL,
            *(LIMITS if layout.has_intervals else ()),
            *([DECISION] if self.thresholds else []),
            *([STEP_NUMBER] if layout.keys else []),
        )
        if not layout.keys:
            return Calculation(results, EachRow(layout, self._compute))
        header = quoted(layout.columns[layout.keys[0]].header)
        notice = advised(
            f"The rows of each {header} form a chain.", "To compute each alone, pass ", option(ungrouped=True), "."
        )
        return Calculation(
            results,
            WholeGroups(layout, self._compute, layout.keys),
            (notice,) if would_chain(layout, table.head) else (),
        )

    def _compute(self, rows: CheckedRows) -> Values:
        chains = Chains.of(rows)
        later = chains.later if chains else np.zeros(len(rows), bool)
        belief = resolve_input(rows, BELIEF, excused=later)
        prior, odds = belief["prior"], belief["odds"]
        finding = times_evidence(rows, FINDING, "lr", FURTHER)
        lr = finding["lr"]
        if "evidence" in finding:
            self._check_total(rows, finding, prior, later)
        log_lr = np.where(np.isnan(finding["log_lr"]), np.log(lr), finding["log_lr"])
        numbering: Values = {}
        if chains:
            chains.check_priors(prior)
            log_before, log_after = chains.accumulate(np.log(odds), log_lr)
            numbering = {STEP_NUMBER.name: chains.step_numbers()}
        else:
            log_before = np.log(odds)
            log_after = log_before + log_lr

        # The plain product is exact more often; the logarithms serve where it leaves the range of floats.
        values = _step(odds, lr)
        by_logs = later | ~((values["posterior_odds"] > 0) & (values["posterior_odds"] < np.inf))
        if by_logs.any():
            after = np.where(by_logs, bounded_exp(log_after), values["posterior_odds"])
            values = {"posterior_odds": after, "posterior": to_probability(after)}
        if chains:
            odds = np.where(later, values["posterior_odds"][chains.previous], odds)
            prior = np.where(later, values["posterior"][chains.previous], prior)

        if rows.layout.has_intervals:
            limits = posterior_limits(rows, belief, finding, log_lr, chains, self.confidence)
            values["posterior_low"], values["posterior_high"] = around(values["posterior"], limits)
            proportions.warn_of_other_levels(rows, self.confidence)
        if (certain := np.isinf(log_after) & np.isfinite(log_before) & finding.taken_from("sensitivity")).any():
            _warn_if_overconfident(rows, certain)

        impossible = np.isnan(log_after) & ~np.isnan(log_before) & rows.sound
        if impossible.any():
            self._blame_evidence(rows, impossible & ~chains.after_failure() if chains else impossible, prior)
        if chains:
            chains.void()
        if self.thresholds:
            values[DECISION.name] = self._decisions(rows, values)
        return {"prior_used": prior, "prior_odds_used": odds, "lr_used": lr, **values, **numbering}

    def _decisions(self, rows: CheckedRows, values: Values) -> pa.Array:
        def reaches(name: str, threshold: float) -> Mask:
            return values[name if name in values else "posterior"] >= threshold * (1 - 1e-12)

        for name, threshold in self.thresholds.items():
            crosses = rows.sound & reaches("posterior_high", threshold) & ~reaches("posterior_low", threshold)
            rows.add(UNSETTLED, crosses, name=name, threshold=f"{threshold * 100:g}%")
        not_ruled_out = reaches("posterior", self.thresholds.get("test", 0))
        treated = reaches("posterior", self.thresholds.get("treat", np.inf))
        return text.pick(["rule out", "test", "treat"], not_ruled_out.astype(int) + treated)

    def _check_total(self, rows: CheckedRows, finding: NamedNumbers, prior: Floats, later: Mask) -> None:
        evidence, least = finding["evidence"], finding["joint"]
        most = least + (1 - prior)
        index = rows.column_of("evidence")
        outside = ~later & ((evidence < least * (1 - 1e-12)) | (evidence > most * (1 + 1e-12)))
        rows.add(EVIDENCE_RANGE, outside, index, least=figure(least, True), most=figure(most, True))
        rows.add(EVIDENCE_IN_CHAIN, later & ~np.isnan(evidence), index)

    def _blame_evidence(self, rows: CheckedRows, impossible: Mask, prior: Floats) -> None:
        for column in (LR, RESULT, LIKELIHOOD, VALUE, TRAINED_AT, FURTHER):
            if column.name in rows.numbers:
                here = impossible & ~np.isnan(rows.numbers[column.name])
                rows.add(IMPOSSIBLE, here, rows.column_of(column.name), prior=figure(prior, percent=True))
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


def _warn_if_overconfident(rows: CheckedRows, certain: Mask) -> None:
    """Warn where a bare accuracy of 100% is what made a posterior certain."""
    for name, result, claim in (("specificity", 1, "100%"), ("sensitivity", 0, "0%")):
        test = proportions.in_column(rows, name)
        bare = certain & (rows.numbers["result"] == result) & (test.value == 1) & test.is_exact
        rows.add(accuracy.OVERCONFIDENT, bare, rows.column_of(name), name=name, claim=f"a posterior of {claim}")


def _step(prior_odds: Floats, likelihood_ratio: Floats) -> Values:
    posterior_odds = prior_odds * likelihood_ratio
    return {"posterior_odds": posterior_odds, "posterior": to_probability(posterior_odds)}
