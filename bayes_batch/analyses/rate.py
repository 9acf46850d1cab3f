"""The true rate behind counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np
import pyarrow as pa

from bayes_batch.analyses import accuracy, words
from bayes_batch.analyses.accuracy import ACCURACY, DISEASED, HEALTHY
from bayes_batch.analyses.analysis import Analysis, Calculation
from bayes_batch.analyses.production import GOOD
from bayes_batch.analyses.reducers import EachRow, WholeGroups
from bayes_batch.errors import UnusableInput, UsageError
from bayes_batch.formulas.beta import Beta
from bayes_batch.formulas.empirical_prior import EmpiricalPrior
from bayes_batch.formulas.intervals import Limits, around, z_score
from bayes_batch.formulas.rates import lang_reiczigel, rogan_gladen
from bayes_batch.inputs.cells.parsing import option_number
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.rows import totals
from bayes_batch.inputs.validation.checked import CheckedRows
from bayes_batch.inputs.validation.forms import resolve_input
from bayes_batch.inputs.validation.recorder import figure
from bayes_batch.problems import rules
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.spec.columns import Column, Combination, Form, Input, Kind, at_most
from bayes_batch.spec.options import Option, Value, several
from bayes_batch.spec.reading import ReadingOptions
from bayes_batch.spec.request import Request
from bayes_batch.spec.results import Result, ResultStyle, Values
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats
from bayes_batch.tables.block import Block

EVENTS = Column(
    "events",
    Kind.COUNT,
    "How many were positive or defective.",
    also=("defects",),
    several=Combination.SUM,
    if_missing="If an empty cell means none, pass --default events=0.",
)
TRIALS = Column("trials", Kind.COUNT, "How many were tested or made.", also=("inspected",), lesser_entries=("output",))
COUNTS = Input(
    "events",
    (
        Form((EVENTS, TRIALS), constraints=(at_most(EVENTS, TRIALS),)),
        Form(
            (GOOD, TRIALS),
            lambda n: {"events": n["trials"] - n["good"], "trials": n["trials"]},
            (at_most(GOOD, TRIALS),),
        ),
    ),
    Kind.COUNT,
)
TEST = tuple(
    replace(
        need,
        forms=tuple(replace(f, consults=()) for f in need.forms if not {DISEASED, HEALTHY} & set(f.columns)),
        optional=True,
    )
    for need in ACCURACY
)

MEAN = Result(
    "posterior_mean",
    ResultStyle.PROBABILITY,
    "The best estimate of the rate: the mean of its Beta posterior.",
    "(A + events) / (A + B + trials), for a Beta(A, B) prior",
)
TRUE_RATE = Result(
    "true_rate",
    ResultStyle.PROBABILITY,
    "The rate once the test's errors are allowed for (Rogan-Gladen).",
    "(observed + specificity - 1) / (sensitivity + specificity - 1), within 0 to 1",
)
USUAL = (
    Result("observed", ResultStyle.PROBABILITY, "The rate that was seen.", "events / trials"),
    MEAN,
    *MEAN.limits("posterior", "An equal-tailed quantile of Beta(A + events, B + trials - events)"),
)
ABOVE = Result(
    "p_above_limit",
    ResultStyle.PROBABILITY,
    "The chance that the rate is above the limit: the true rate, where the test's accuracy is given.",
    "The upper tail of the Beta posterior, or of the normal distribution behind the true rate's limits",
)
CORRECTED = (
    TRUE_RATE,
    *TRUE_RATE.limits(
        "true_rate",
        "Lang-Reiczigel where the test has counts or intervals, else the posterior's limit corrected likewise",
    ),
)
PRIORS = {"jeffreys": (0.5, 0.5), "uniform": (1.0, 1.0)}
FEWEST_ROWS = 5

OUT_OF_REACH = Rule(
    "out-of-reach",
    "The observed rate is one that the test could not give on average, so the true rate is kept at 0 or 1.",
    "{cell} has an observed rate outside the {least} to {most} that this test gives on average. "
    "The true rate is kept within 0% to 100%.",
    Status.WARNING,
)
EXAMPLE = """\
site;events;trials
North;1;5
South;12;600
West;0;40"""


@dataclass(frozen=True, kw_only=True)
class Rate(Analysis):
    """The true rate behind counts: a Beta posterior, corrected for an imperfect test if there is one."""

    name = "rate"
    catalogue = (*USUAL, ABOVE, *CORRECTED)
    headline = ("posterior_mean", "posterior_low", "posterior_high", "true_rate")
    worded = ("observed",)
    assumptions = (
        "The trials of a row are independent, and share one rate.",
        "The rate has a Beta prior: Jeffreys' unless the options say otherwise.",
        "The posterior is of the rate that the test shows. The true rate, and then the chance of being above a "
        "limit, allow for the test's errors.",
    )

    beta_prior: Annotated[
        str | Sequence[float], Option("jeffreys, uniform, A,B, or empirical to fit it to the table.", "PRIOR")
    ] = "jeffreys"
    limit: Annotated[Value | None, Option("Add the chance that the rate is above this.", "VALUE")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.limit is not None:
            option_number("--limit", self.limit)
        if not self.is_empirical and len(self.shapes) != 2:
            raise UsageError("--beta-prior takes jeffreys, uniform, empirical, or two numbers above 0 such as 2,50.")

    @property
    def shapes(self) -> tuple[float, ...]:
        written = ",".join(several(self.beta_prior))
        if written in PRIORS or "," not in written:
            return PRIORS.get(written, ())
        return tuple(option_number("--beta-prior", shape, Kind.SPREAD) for shape in written.split(","))

    @property
    def is_empirical(self) -> bool:
        return several(self.beta_prior) == ("empirical",)

    def request(self, reading: ReadingOptions) -> Request:
        return Request(self.name, (COUNTS, *TEST), EXAMPLE, reading)

    def calculation(self, layout: Layout, head: Block, explain: bool) -> Calculation:
        if not layout.bindings["trials"].counted:
            notice = "The amounts are no counts of things, so only the observed rate is given."
            return Calculation(USUAL[:1], EachRow(layout, _observed), (notice,))
        tested = any(name in layout.bindings for each in TEST for form in each.forms for name in form.names)
        results = (*USUAL, *([] if self.limit is None else [ABOVE]), *(CORRECTED if tested else ()))
        reducer = WholeGroups if self.is_empirical else EachRow
        return Calculation(results, reducer(layout, partial(self._compute, tested)))

    def _posterior(self, rows: CheckedRows, events: Floats, trials: Floats) -> Beta:
        if not self.is_empirical:
            return Beta.single(self.shapes[0] + events, self.shapes[1] + (trials - events))
        fitted = rows.sound & (trials > 0) & ~totals.by_label(rows.block, rows.layout.labels)
        if fitted.sum() < FEWEST_ROWS:
            raise UnusableInput(
                f"--beta-prior empirical takes {FEWEST_ROWS} or more valid rows, and the table has {fitted.sum()}. "
                "Use jeffreys, uniform or A,B."
            )
        return EmpiricalPrior.fit(events[fitted], trials[fitted]).posterior(events, trials)

    def _compute(self, tested: bool, rows: CheckedRows) -> Values:
        counts = resolve_input(rows, COUNTS)
        events, trials = counts["events"], counts["trials"]
        posterior = self._posterior(rows, events, trials)
        tail = (1 - self.confidence) / 2
        values = {
            "observed": events / trials,
            "posterior_mean": posterior.mean,
            "posterior_low": np.where(events == 0, 0, posterior.quantile(tail)),
            "posterior_high": np.where(events == trials, 1, posterior.quantile(1 - tail)),
        }
        if self.limit is not None:
            values["p_above_limit"] = posterior.above(option_number("--limit", self.limit))
        if tested:
            values |= self._corrected(rows, (events, trials), posterior, values)
        reason = "it has no trials, so its posterior is the prior"
        rows.add(rules.UNDEFINED, rows.sound & (trials == 0), result="observed rate", reason=reason)
        return values

    def _corrected(self, rows: CheckedRows, counts: Limits, posterior: Beta, values: Values) -> Values:
        sensitivity, specificity = (accuracy.read(rows, need)[0] for need in TEST)
        best, fpr = sensitivity.value, specificity.opposite
        for name, own, other in (("sensitivity", best, fpr), ("specificity", fpr, best)):
            advice = f"The true rate needs a {name} too."
            rows.add(rules.MISSING, rows.sound & np.isnan(own) & ~np.isnan(other), rows.column_of(name), advice=advice)
        useless = best <= fpr
        reason = "its sensitivity and specificity sum to 100% or less"
        rows.add(rules.UNDEFINED, rows.sound & useless, result="true_rate", reason=reason)
        rate = np.where(useless, np.nan, rogan_gladen(values["observed"], best, fpr))
        outside = rows.sound & (np.abs(rate - 0.5) > 0.5 + 1e-12)
        rows.add(OUT_OF_REACH, outside, least=figure(fpr, percent=True), most=figure(best, percent=True))

        exact, z = sensitivity.is_exact & specificity.is_exact, z_score(self.confidence)
        centre, error = lang_reiczigel(
            *counts, best, sensitivity.size, specificity.value, specificity.size, self.confidence
        )
        low = np.where(exact, rogan_gladen(values["posterior_low"], best, fpr), centre - z * error)
        high = np.where(exact, rogan_gladen(values["posterior_high"], best, fpr), centre + z * error)
        # An estimate beyond 0 or 1 is moved there with its interval, which would else shrink to nothing.
        lost = ~exact & ((high <= 0) | (low >= 1))
        moved = np.where(lost, centre.clip(0, 1) - centre, rate.clip(0, 1) - rate)
        low, high = around(
            rate.clip(0, 1), ((low + np.minimum(moved, 0)).clip(0, 1), (high + np.maximum(moved, 0)).clip(0, 1))
        )
        found = {
            "true_rate": rate.clip(0, 1),
            "true_rate_low": np.where((counts[0] == 0) & (rate <= 0), 0, low),
            "true_rate_high": high,
        }
        if self.limit is not None:
            from scipy.special import ndtr

            limit = option_number("--limit", self.limit)
            above = np.where(
                exact, posterior.above(fpr + (limit - moved) * (best - fpr)), ndtr((centre + moved - limit) / error)
            )
            found["p_above_limit"] = np.select([np.isnan(best), useless], [values["p_above_limit"], np.nan], above)
        return found

    def sentence(self, values: Values) -> pa.Array:
        def worded(*names: str) -> list[pa.Array]:
            return [words.chance(values[name]) for name in names]

        if not values.keys() >= {"posterior_mean", "posterior_low", "posterior_high"}:
            return text.join("The rate is ", *worded("observed"), ".")
        mean, low, high = worded("posterior_mean", "posterior_low", "posterior_high")
        pieces = ["The rate is about ", mean, f", and {self.percent} likely to lie from ", low, " to ", high, "."]
        if "p_above_limit" in values:
            above = words.uncertain(values["p_above_limit"])
            pieces += [" The chance that it is above the limit is ", above, "."]
        if values.keys() >= {each.name for each in CORRECTED}:
            rate, low, high = worded("true_rate", "true_rate_low", "true_rate_high")
            clause = " Allowing for the test's errors, it is about ", rate, " (", low, " to ", high, ")."
            pieces.append(words.optional(values["true_rate"], *clause))
        return text.join(*pieces)


def _observed(rows: CheckedRows) -> Values:
    counts = resolve_input(rows, COUNTS)
    return {"observed": counts["events"] / counts["trials"]}
