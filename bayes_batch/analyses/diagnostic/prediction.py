"""From a test's accuracy to what its results mean. Diagnostic, combine and meta all end here."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, ClassVar

import numpy as np
import pyarrow as pa

from bayes_batch.analyses import proportions, words
from bayes_batch.analyses.accuracy import SWAPPED, Accuracy
from bayes_batch.analyses.analysis import Analysis, By, Grouping
from bayes_batch.analyses.criteria import Criterion
from bayes_batch.analyses.diagnostic.intervals import diagnostic_intervals
from bayes_batch.analyses.diagnostic.results import (
    CUTOFF,
    FURTHER,
    INTERVALS,
    OF_THE_TEST,
    TARGETS,
    TESTED,
    UNDEFINED_BECAUSE,
    USED,
    USUAL,
)
from bayes_batch.analyses.proportions import Proportion
from bayes_batch.cells.parsing import option_number
from bayes_batch.errors import UsageError
from bayes_batch.formulas.arithmetic import complement
from bayes_batch.formulas.two_by_two import Chances, natural_frequencies, theorem
from bayes_batch.messages import VALUE, advised, option, worded
from bayes_batch.problems import rules
from bayes_batch.problems.rules import Rule
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.forms import resolve_input
from bayes_batch.spec.columns import Column, Fractions, Input, Kind
from bayes_batch.spec.options import Option, Texts, Value, several
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.spec.request import FROM_THE_ROW, Request
from bayes_batch.spec.results import Result, Values
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Mask

PREVALENCE = Input.of(
    Column(
        "prevalence",
        Kind.PROBABILITY,
        "The share of those tested who have the condition.",
        published=True,
        fractions=Fractions.BY_SIZE,
    )
)
PEOPLE = Input.of(
    Column("per", Kind.PEOPLE, "How many are tested. Only --per HEADER names this column."), optional=True
)
LATER = ("prevalence", "per")  # the inputs that a group of pooled rows has once
DEFAULT_METHODS = ("score", "wilson")  # of the limits of ratios, and of proportions
NO_COUNTS = Rule(
    "no-counts",
    "The study's own prevalence is asked for, and the row has no counts.",
    advised(
        "{cell} has no counts to take the study's prevalence from.",
        "Give them, or pass ",
        option(prevalence=VALUE),
        ".",
    ),
)


@dataclass(frozen=True, kw_only=True)
class Prediction(Analysis):
    """The options and the calculation of every analysis that gives a PPV."""

    answer: ClassVar[tuple[str, ...]] = ("ppv", "npv", "prevalence_used")
    worded = ("expected_tp", "expected_fp", "ppv", "p_positive")
    editable = tuple(result.name for result in USED)

    prevalence: Annotated[
        Sequence[Value] | Value,
        Option("The prevalence for every row, or `study` for the counts' own. Repeat it for several.", "VALUE"),
    ] = ()
    per: Annotated[
        Value, Option("How many people the expected counts are for: a number, or a column's header.", "COUNT|HEADER")
    ] = 1000
    results: Annotated[Texts, Option("The result columns to give, separated by commas, or `all`.", "NAMES")] = ()
    target_ppv: Annotated[Value | None, Option("Add what it takes to reach this PPV.", "VALUE")] = None
    accept: Annotated[
        Texts, Option('A criterion that each row must meet, as in "sensitivity_low >= 90%".', "CONDITION")
    ] = ()
    by: By = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        for value in set(several(self.prevalence)) - {FROM_THE_ROW}:
            if re.search(r"%\s*[,;]|\.\d+[,;]", value):
                raise UsageError(worded(option("prevalence"), " takes one value. Repeat the option for several."))
            option_number(option("prevalence"), value)
        if self.population is not None and self.population < 1:
            raise UsageError(worded(option("per"), " must be 1 or more."))
        if self.target is not None and not 0 < self.target < 1:
            raise UsageError(worded(option("target_ppv"), " must lie between 0% and 100%."))
        known = [result.name for result in self.catalogue if self.target or result not in TARGETS]
        if unknown := [name for name in self.picked if name not in ("all", *known)]:
            raise UsageError(
                worded(option("results"), f''' names "{unknown[0]}". Choose from: all, {", ".join(known)}.''')
            )

    @property
    def criteria(self) -> list[Criterion]:
        return [Criterion.of(each, self.catalogue, "accept") for each in several(self.accept)]

    @cached_property
    def population(self) -> float | None:
        """Return the number of people that --per gives, unless it names a column."""
        is_number = re.fullmatch(r"[-+\d.,' ]+(e\d+)?%?", str(self.per))
        return option_number(option("per"), self.per, Kind.COUNT) if is_number else None

    @cached_property
    def target(self) -> float | None:
        return None if self.target_ppv is None else option_number(option("target_ppv"), self.target_ppv)

    @property
    def picked(self) -> list[str]:
        return [name.strip() for names in several(self.results) for name in names.split(",")]

    @property
    def needs_a_prevalence(self) -> bool:
        """Tell whether any result that is wanted depends on the prevalence."""
        independent = {*OF_THE_TEST, "sensitivity", "specificity"} - {"specificity_needed"}
        predicted = {each.name for each in (*USUAL, *FURTHER, *TARGETS, *INTERVALS)} | {"all"}
        stems = {re.sub("_(used|low|high)$", "", name) for name in self.picked if name in predicted}
        return not self.picked or not stems <= independent

    def _request(
        self, options: ReadingOptions, inputs: Sequence[Input], example: str, has_own: Callable[[Collection[str]], bool]
    ) -> Request:
        """Return a request with the prevalence added. `has_own` tells whether a table with some columns has its own."""
        prevalence = replace(PREVALENCE, needless=lambda columns: has_own(columns) or not self.needs_a_prevalence)
        values = {"prevalence": several(self.prevalence)}
        request = Request(self.name, (*inputs, prevalence), example, options, values=values)
        if self.population:
            return request
        return replace(request, inputs=(*request.inputs, PEOPLE), chosen_columns={"per": str(self.per)})

    def _results(
        self, has_limits: bool, first: Sequence[Result] = (), last: Sequence[Result] = ()
    ) -> tuple[Result, ...]:
        """Return the results that --results names, or else the usual ones between `first` and `last`."""
        if self.picked and "all" not in self.picked:
            by_name = {result.name: result for result in self.catalogue}
            results = [by_name[name] for name in self.picked]
            if CUTOFF in (*first, *results):  # it tells the rows of a group apart, so it always leads
                results.insert(0, CUTOFF)
        else:
            further = FURTHER if "all" in self.picked else ()
            limits = INTERVALS if has_limits else ()
            results = [*first, *USUAL, *further, *limits, *last]
        if self.target:
            results += TARGETS
        if not self.population:
            results.append(TESTED)
        return tuple(dict.fromkeys(results))

    def predict(
        self, rows: CheckedRows, test: Accuracy, wanted: Collection[Result], methods: tuple[str, str] | None
    ) -> Values:
        """Return each row's results. `methods` give the intervals of ratios and of proportions, if any is wanted."""
        sensitivity, specificity = test.sensitivity, test.specificity
        prevalence, is_own = self._prevalence(rows, test)
        per = self.population or resolve_input(rows, replace(PEOPLE, optional=False))["per"]
        values: Values = {
            "sensitivity_used": sensitivity.value,
            "specificity_used": specificity.value,
            "prevalence_used": prevalence.value,
        }
        if not self.population:
            values[TESTED.name] = per
        chances = Chances(
            sensitivity.value,
            sensitivity.opposite,
            specificity.value,
            specificity.opposite,
            prevalence.value,
            prevalence.opposite,
        )
        values |= theorem(chances, per, self.target, further=any(each in FURTHER for each in wanted))
        nobody = (test.ill == 0) | (test.well == 0)
        if nobody.any():
            values |= self._without_a_rate(rows, chances, per)
        if self.target:
            values["prevalence_needed"][sensitivity.value == 0] = np.nan
            values["specificity_needed"][sensitivity.value * prevalence.value == 0] = np.nan
        if methods:
            values |= diagnostic_intervals(test, prevalence, values, is_own, per, methods, self.confidence)
            proportions.warn_of_other_levels(rows, self.confidence)

        sound = rows.sound & ~nobody
        rows.add(SWAPPED, sound & (sensitivity.value < specificity.opposite) & test.is_chosen)
        for name, reason in UNDEFINED_BECAUSE.items():
            if name in values and (name in OF_THE_TEST or self.needs_a_prevalence):
                rows.add(rules.UNDEFINED, sound & np.isnan(values[name]) & test.is_chosen, result=name, reason=reason)
        return values

    def _prevalence(self, rows: CheckedRows, test: Accuracy) -> tuple[Proportion, Mask]:
        """Return each row's prevalence, and where that is its study's own."""
        is_own = np.full(len(rows), "prevalence" not in rows.numbers)
        if several(self.prevalence):
            is_own = rows.absent["prevalence"]
        resolve_input(rows, PREVALENCE, excused=is_own | (not self.needs_a_prevalence))
        given = proportions.in_column(rows, "prevalence")
        if not is_own.any():
            return given, is_own
        own = test.ill / (test.ill + test.well)
        if not rows.layout.is_counted:  # shares tell the prevalence only if they are of all who were tested
            own[np.abs(test.ill + test.well - 1) > 0.03] = np.nan
        rows.add(NO_COUNTS, is_own & np.isnan(own) & rows.sound & self.needs_a_prevalence)
        value = np.where(is_own, own, given.value)
        return replace(given, value=value, opposite=complement(value)), is_own

    def _without_a_rate(self, rows: CheckedRows, chances: Chances, per: Floats | float) -> Values:
        """Return the results that stand although a study had nobody with the condition, or nobody without."""
        weighted = chances._asdict()
        for rate, opposite, weight, who in (
            ("sensitivity", "fnr", chances.prevalence, "has"),
            ("specificity", "fpr", chances.healthy, "is free of"),
        ):
            reason = f"nobody in its counts {who} the condition"
            rows.add(rules.UNDEFINED, rows.sound & np.isnan(weighted[rate]), result=rate, reason=reason)
            weighted |= {name: np.where(weight == 0, 0, weighted[name]) for name in (rate, opposite)}
        found = theorem(Chances(**weighted), per, self.target, further=True)
        return {name: values for name, values in found.items() if name not in OF_THE_TEST}

    @property
    def operands(self) -> tuple[str, ...]:
        return self.editable if self.population else (*self.editable, TESTED.name)

    def estimates(self, used: Values, groups: Grouping) -> Values:
        sensitivity, specificity, prevalence = (used[name] for name in self.editable)
        chances = Chances(sensitivity, 1 - sensitivity, specificity, 1 - specificity, prevalence, 1 - prevalence)
        return theorem(chances, self.population or used[TESTED.name], self.target, further=True)

    def sentence(self, values: Values) -> pa.Array:
        per = self.population or values.get(TESTED.name, np.nan)
        tested, positive, found = natural_frequencies(
            values["expected_tp"], values["expected_fp"], per, may_grow=bool(self.population)
        )
        sentence = text.fill(
            "Of {tested} people tested, {positive} {test} positive, "
            "and {found} of those {have} the condition ({ppv}{interval}).",
            tested=words.whole(tested),
            positive=words.whole(positive),
            test=words.either(positive == 1, "tests", "test"),
            found=words.whole(found),
            have=words.either(found == 1, "has", "have"),
            ppv=words.chance(values["ppv"]),
            interval=words.interval(values, "ppv", f"; {self.percent} interval "),
        )
        nobody = values["p_positive"] == 0
        if not nobody.any():
            return sentence
        most_positives = sum(np.nan_to_num(values.get(name, 0)) for name in ("expected_fp_high", "expected_tp_high"))
        options = ["Nobody is expected to test positive.", "The counts hold no positive result, so the PPV is unknown."]
        return text.where(nobody, text.pick(options, nobody & (most_positives > 0)), sentence)


def about_the_prevalence(fact: str) -> str:
    """Return the notice of a prevalence that nobody gave, with the ways to give one."""
    return advised(fact, "Pass ", option(prevalence=VALUE), ", or ", option(prevalence="study"), ".")
