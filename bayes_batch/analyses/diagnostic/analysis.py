"""The declaration of diagnostic, and its calculation."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa

from bayes_batch.analyses import accuracy, proportions, words
from bayes_batch.analyses.accuracy import ACCURACY, OVERCONFIDENT, SWAPPED
from bayes_batch.analyses.analysis import Analysis, Calculation, Grouping
from bayes_batch.analyses.diagnostic.intervals import diagnostic_intervals
from bayes_batch.analyses.diagnostic.results import (
    FURTHER,
    INTERVALS,
    OF_THE_TEST,
    TARGETS,
    UNDEFINED_BECAUSE,
    USED,
    USUAL,
)
from bayes_batch.analyses.proportions import Proportion
from bayes_batch.analyses.reducers import EachRow
from bayes_batch.errors import UsageError
from bayes_batch.formulas import posterior
from bayes_batch.formulas.arithmetic import Numeric, complement, divide
from bayes_batch.inputs.binding import FROM_THE_ROW
from bayes_batch.inputs.cells.parsing import option_number
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.rows import totals
from bayes_batch.inputs.validation.checked import CheckedRows
from bayes_batch.inputs.validation.forms import resolve_input
from bayes_batch.problems import rules
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.spec.columns import Column, Fractions, Input, Kind
from bayes_batch.spec.options import Option, Texts, Value, several
from bayes_batch.spec.reading import ReadingOptions
from bayes_batch.spec.request import Request
from bayes_batch.spec.results import Result, Values
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Mask
from bayes_batch.tables.block import Block

PREVALENCE = Input.of(
    Column(
        "prevalence",
        Kind.PROBABILITY,
        "The share of those tested who have the condition.",
        published=True,
        fractions=Fractions.BY_SIZE,
    )
)

SUMMED = Rule(
    "summed-studies",
    "A total row sums the counts of other rows.",
    "{cell} is a total. Summing the 2x2 tables of several studies is no meta-analysis, and its limits are too narrow.",
    Status.WARNING,
)
NO_COUNTS = Rule(
    "no-counts",
    "The study's own prevalence is asked for, and the row has no counts.",
    "{cell} has no counts to take the study's prevalence from. Give them, or pass --prevalence VALUE.",
)


class _Chances(NamedTuple):
    """Each probability beside its complement, so that neither loses digits to a subtraction."""

    sensitivity: Numeric
    fnr: Numeric
    specificity: Numeric
    fpr: Numeric
    prevalence: Numeric
    healthy: Numeric


EXAMPLE = """\
test;sensitivity;specificity;prevalence
Drug test;90%;80%;5%
Antibody test;96.7% (29/30);98.8% (79/80);2%
Screening test;99%;99.9%;1 in 10000"""


@dataclass(frozen=True, kw_only=True)
class Diagnostic(Analysis):
    """What a test result means: predictive values and likelihood ratios."""

    name = "diagnostic"
    catalogue = (*USUAL, *FURTHER, *TARGETS, *INTERVALS)
    headline = ("ppv", "ppv_low", "ppv_high", "npv", "prevalence_used")
    worded = ("expected_tp", "expected_fp", "ppv", "p_positive")
    editable = tuple(result.name for result in USED)
    assumptions = (
        "Sensitivity and specificity are the same in the people tested as in the study that measured them.",
        "An input with counts or an interval passes its error to the results, and a bare number is taken as exact.",
        "The prevalence was found in other people than the test's accuracy was, unless it is the study's own.",
        "No correction is added to a zero cell.",
    )

    prevalence: Annotated[
        Sequence[Value] | Value,
        Option("The prevalence for every row, or `study` for the counts' own. Repeat it for several.", "VALUE"),
    ] = ()
    per: Annotated[Value, Option("How many people the expected counts are for.", "COUNT")] = 1000
    results: Annotated[Texts, Option("The result columns to give, separated by commas, or `all`.", "NAMES")] = ()
    target_ppv: Annotated[Value | None, Option("Add what it takes to reach this PPV.", "VALUE")] = None
    interval: Annotated[
        Literal["score", "logit", "limits", "none"], Option("The interval of the ratios, PPV and NPV.")
    ] = "score"
    proportion_interval: Annotated[Literal["wilson", "exact"], Option("The interval of a proportion.")] = "wilson"

    def __post_init__(self) -> None:
        super().__post_init__()
        for value in set(several(self.prevalence)) - {FROM_THE_ROW}:
            if re.search(r"%\s*[,;]|\.\d+[,;]", value):
                raise UsageError("--prevalence takes one value. Repeat the option for several.")
            option_number("--prevalence", value)
        if self.population < 1:
            raise UsageError("--per must be 1 or more.")
        if self.target is not None and not 0 < self.target < 1:
            raise UsageError("--target-ppv must lie between 0% and 100%.")
        known = [result.name for result in self.catalogue if self.target or result not in TARGETS]
        if unknown := [name for name in self.picked if name not in ("all", *known)]:
            raise UsageError(f'--results names "{unknown[0]}". Choose from: all, {", ".join(known)}.')

    @property
    def population(self) -> float:
        return option_number("--per", self.per, Kind.COUNT)

    @property
    def target(self) -> float | None:
        return None if self.target_ppv is None else option_number("--target-ppv", self.target_ppv)

    @property
    def picked(self) -> list[str]:
        return [name.strip() for names in several(self.results) for name in names.split(",")]

    def request(self, reading: ReadingOptions) -> Request:
        inputs = (*ACCURACY, replace(PREVALENCE, needless=_has_counts))
        return Request(self.name, inputs, EXAMPLE, reading, options={"prevalence": several(self.prevalence)})

    def calculation(self, layout: Layout, head: Block, explain: bool) -> Calculation:
        intervals = INTERVALS if self._has_limits(layout) and self.interval != "none" else ()
        results = (*USUAL, *(FURTHER if "all" in self.picked else ()), *intervals)
        if self.picked and "all" not in self.picked:
            by_name = {result.name: result for result in self.catalogue}
            results = tuple(by_name[name] for name in self.picked)
        notice = (
            "No prevalence is given, so each study's own is used. A case-control study's is not the "
            "population's. Pass --prevalence VALUE, or --prevalence study."
        )
        results = tuple(dict.fromkeys((*results, *(TARGETS if self.target else ()))))
        reducer = EachRow(layout, partial(self._compute, frozenset(results), explain))
        return Calculation(results, reducer, () if "prevalence" in layout.bindings else (notice,))

    def _compute(self, results: frozenset[Result], explain: bool, rows: CheckedRows) -> Values:
        (sensitivity, ill), (specificity, well) = (accuracy.read(rows, need) for need in ACCURACY)
        prevalence, study = self._prevalence(rows, ill, well)
        values = {
            "sensitivity_used": sensitivity.value,
            "specificity_used": specificity.value,
            "prevalence_used": prevalence.value,
        }
        rates = sensitivity.value, sensitivity.opposite, specificity.value, specificity.opposite
        chances = _Chances(*rates, prevalence.value, prevalence.opposite)
        values |= self._theorem(chances, further=not results.isdisjoint(FURTHER))
        nobody = (ill == 0) | (well == 0)
        if nobody.any():
            values |= self._without_a_rate(rows, chances)
        if self.target:
            values["prevalence_needed"][sensitivity.value == 0] = np.nan
            values["specificity_needed"][sensitivity.value * prevalence.value == 0] = np.nan
        wanted = not results.isdisjoint(INTERVALS)
        if wanted or (explain and self._has_limits(rows.layout)):
            method = "score" if self.interval == "none" else self.interval
            options: dict[str, Any] = {
                "per": self.population,
                "method": method,
                "proportion_method": self.proportion_interval,
            }
            values |= diagnostic_intervals(
                sensitivity, specificity, prevalence, values, study, level=self.confidence, **options
            )
            proportions.warn_of_other_levels(rows, self.confidence)
            if self.interval == "none" and not wanted:  # the sentence still needs them for a PPV of 0 or 1
                values["ppv_low"] = np.where(values["ppv"] % 1 == 0, values["ppv_low"], np.nan)

        sound = rows.sound & ~nobody
        rows.add(SWAPPED, sound & (sensitivity.value < specificity.opposite))
        if (perfect := sound & (specificity.opposite == 0)).any():
            bare = perfect & ~specificity.is_counted & ~(specificity.level > 0)
            rows.add(OVERCONFIDENT, bare, rows.column_of("specificity"), name="specificity", claim="a PPV of 100%")
        if (counts := sound & sensitivity.is_counted & specificity.is_counted).any():
            rows.add(SUMMED, counts & totals.by_label(rows.block, rows.layout.labels) & (rows.block.lines.rows > 0))
        for name, reason in UNDEFINED_BECAUSE.items():
            if name in values:
                rows.add(rules.UNDEFINED, sound & np.isnan(values[name]), result=name, reason=reason)
        return values

    @staticmethod
    def _has_limits(layout: Layout) -> bool:
        counted = any(each.column.kind is Kind.COUNT or not each.counted for each in layout.bindings.values())
        return counted or layout.has_intervals

    def _prevalence(self, rows: CheckedRows, ill: Floats, well: Floats) -> tuple[Proportion, Mask]:
        """Return each row's prevalence, and where that is its study's own."""
        study = np.full(len(rows), "prevalence" not in rows.numbers)
        if several(self.prevalence):
            study = rows.absent["prevalence"]
        resolve_input(rows, PREVALENCE, excused=study)
        given = proportions.in_column(rows, "prevalence")
        if not study.any():
            return given, study
        own = ill / (ill + well)
        if not rows.layout.is_counted:  # shares tell the prevalence only if they are of all who were tested
            own[np.abs(ill + well - 1) > 0.03] = np.nan
        rows.add(NO_COUNTS, study & np.isnan(own) & rows.sound)
        value = np.where(study, own, given.value)
        return replace(given, value=value, opposite=complement(value)), study

    def _without_a_rate(self, rows: CheckedRows, chances: _Chances) -> Values:
        """Return the results that stand although a study had nobody with the condition, or nobody without."""
        weighted = chances._asdict()
        for rate, opposite, weight, who in (
            ("sensitivity", "fnr", chances.prevalence, "has"),
            ("specificity", "fpr", chances.healthy, "is free of"),
        ):
            reason = f"nobody in its counts {who} the condition"
            rows.add(rules.UNDEFINED, rows.sound & np.isnan(weighted[rate]), result=rate, reason=reason)
            weighted |= {name: np.where(weight == 0, 0, weighted[name]) for name in (rate, opposite)}
        found = self._theorem(_Chances(**weighted), further=True)
        return {name: values for name, values in found.items() if name not in OF_THE_TEST}

    def estimates(self, used: Values, groups: Grouping) -> Values:
        sensitivity, specificity, prevalence = (used[name] for name in self.editable)
        chances = _Chances(sensitivity, 1 - sensitivity, specificity, 1 - specificity, prevalence, 1 - prevalence)
        return self._theorem(chances, further=True)

    def _theorem(self, chances: _Chances, further: bool) -> Values:
        sensitivity, fnr, specificity, fpr, prevalence, healthy = chances
        tp = prevalence * sensitivity
        per = self.population
        values = {
            "ppv": posterior(prevalence, sensitivity, fpr, prior_if_not=healthy),
            "npv": posterior(healthy, specificity, fnr, prior_if_not=prevalence),
            "lr_positive": divide(sensitivity, fpr),
            "lr_negative": divide(fnr, specificity),
            "p_positive": tp + healthy * fpr,
            "risk_if_negative": posterior(prevalence, fnr, specificity, prior_if_not=healthy),
            "expected_tp": per * prevalence * sensitivity,
            "expected_fp": per * healthy * fpr,
            "expected_fn": per * prevalence * fnr,
            "expected_tn": per * healthy * specificity,
        }
        if further:
            values |= {
                "accuracy": tp + healthy * specificity,
                "diagnostic_odds_ratio": divide(sensitivity * specificity, fnr * fpr),
                "youden_j": sensitivity - fpr,
                "false_discovery_rate": posterior(healthy, fpr, sensitivity, prior_if_not=prevalence),
                "tests_per_case": divide(1, tp),
            }
        if target := self.target:
            values |= {
                "prevalence_needed": posterior(target, fpr, sensitivity),
                "specificity_needed": np.maximum(1 - divide(tp * (1 - target), healthy * target), 0),
            }
        return values

    def sentence(self, values: Values) -> pa.Array:
        tested, positive, found = _natural_frequencies(values["expected_tp"], values["expected_fp"], self.population)
        interval = words.interval(values, "ppv", f"; {self.percent} interval ")
        sentence = text.fill(
            "Of {tested} people tested, {positive} {test} positive, "
            "and {found} of those {have} the condition ({ppv}{interval}).",
            tested=words.whole(tested),
            positive=words.whole(positive),
            test=words.either(positive == 1, "tests", "test"),
            found=words.whole(found),
            have=words.either(found == 1, "has", "have"),
            ppv=words.chance(values["ppv"]),
            interval=interval,
        )
        nobody = values["p_positive"] == 0
        if not nobody.any():
            return sentence
        uncertain = (
            np.nan_to_num(values.get("expected_fp_high", 0)) + np.nan_to_num(values.get("expected_tp_high", 0)) > 0
        )
        options = ["Nobody is expected to test positive.", "The counts hold no positive result, so the PPV is unknown."]
        return text.where(nobody, text.pick(options, nobody & uncertain), sentence)


def _has_counts(columns: Collection[str]) -> bool:
    """Tell whether both sides of a table are counts, which give the study's own prevalence."""
    return all(
        any(form.is_given(columns) and form.columns[0].kind is Kind.COUNT for form in each.forms) for each in ACCURACY
    )


def _natural_frequencies(tp: Floats, fp: Floats, per: float) -> tuple[Floats, Floats, Floats]:
    """Return whole numbers of people tested, testing positive, and rightly so, from the counts to expect of `per`.

    The number tested grows tenfold until each kind of positive happens at least once, and once more if the whole
    numbers would still give another PPV than the true one.
    """
    rarest = np.fmin(np.where(tp > 0, tp, np.nan), np.where(fp > 0, fp, np.nan))
    scale = 10 ** np.ceil(-np.log10(np.fmin(rarest, 1)) - 1e-9)
    found, share = np.rint(tp * scale), tp / (tp + fp)
    rough = np.abs(found / (found + np.rint(fp * scale)) - share) > np.minimum(0.01, 0.05 * share)
    scale = np.minimum(np.where(rough, 10 * scale, scale), max(1e12 // per, 1))
    found = np.rint(tp * scale)
    return per * scale, np.minimum(found + np.rint(fp * scale), per * scale), found
