"""The true rate behind counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses import words
from bayes_batch.analyses.accuracy import ACCURACY, DISEASED, HEALTHY, Proportion
from bayes_batch.analyses.analysis import Chart, Estimating, Result, Setup, Style, Values, columns_of
from bayes_batch.analyses.production import GOOD
from bayes_batch.errors import UnusableInput, UsageError
from bayes_batch.formulas.intervals import Limits, around, beta_quantile
from bayes_batch.formulas.rates import fit_beta_prior, lang_reiczigel, rogan_gladen
from bayes_batch.inputs import asides, rules
from bayes_batch.inputs.columns import Column, Form, Kind, Need, Several, at_most
from bayes_batch.inputs.findings import figure
from bayes_batch.inputs.forms import meet
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.parsing import option_number
from bayes_batch.inputs.rows import Rows
from bayes_batch.inputs.rules import Rule, Status
from bayes_batch.options import Option, Value, several
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats
from bayes_batch.tables.table import Block

EVENTS = Column(
    "events",
    Kind.COUNT,
    "How many were positive or defective.",
    also=("defects",),
    several=Several.SUM,
    if_missing="If an empty cell means none, pass --default events=0.",
)
TRIALS = Column("trials", Kind.COUNT, "How many were tested or made.", also=("inspected",), lesser_entries=("output",))
COUNTS = Need(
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
    replace(need, forms=tuple(f for f in need.forms if not {DISEASED, HEALTHY} & set(f.columns)), optional=True)
    for need in ACCURACY
)

MEAN = Result(
    "posterior_mean",
    Style.PROBABILITY,
    "The best estimate of the rate: the mean of its Beta posterior.",
    "(A + events) / (A + B + trials), for a Beta(A, B) prior",
)
TRUE_RATE = Result(
    "true_rate",
    Style.PROBABILITY,
    "The rate once the test's errors are allowed for (Rogan-Gladen).",
    "(observed + specificity - 1) / (sensitivity + specificity - 1), within 0 to 1",
)
USUAL = (
    Result("observed", Style.PROBABILITY, "The rate that was seen.", "events / trials"),
    MEAN,
    *MEAN.limits("posterior", "An equal-tailed quantile of Beta(A + events, B + trials - events)"),
)
ABOVE = Result(
    "p_above_limit",
    Style.PROBABILITY,
    "The chance that the rate is above the limit.",
    "The upper tail of the Beta posterior",
)
CORRECTED = (
    TRUE_RATE,
    *TRUE_RATE.limits(
        "true_rate", "Lang-Reiczigel where the test's counts are known, else the posterior's limit corrected likewise"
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


@dataclass(frozen=True, kw_only=True)
class Rate(Estimating):
    """The true rate behind counts: a Beta posterior, corrected for an imperfect test if there is one."""

    name = "rate"
    needs = (COUNTS, *TEST)
    example = """\
site;events;trials
North;1;5
South;12;600
West;0;40"""
    catalogue = (*USUAL, ABOVE, *CORRECTED)
    headline = ("posterior_mean", "posterior_low", "posterior_high", "true_rate")
    assumptions = (
        "The trials of a row are independent, and share one rate.",
        "The rate has a Beta prior: Jeffreys' unless the options say otherwise.",
        "The posterior, and the chance of being above a limit, are of the rate that the test shows. "
        "Only true_rate allows for the test's errors.",
    )

    beta_prior: Annotated[
        str | Sequence[float], Option("jeffreys, uniform, A,B, or empirical to fit it to the table.", "PRIOR")
    ] = "jeffreys"
    limit: Annotated[Value | None, Option("Add the chance that the rate is above this.", "VALUE")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.limit is not None:
            option_number("--limit", self.limit)
        if not self.surveys and len(self.shapes) != 2:
            raise UsageError("--beta-prior takes jeffreys, uniform, empirical, or two numbers above 0 such as 2,50.")

    @property
    def shapes(self) -> tuple[float, ...]:
        written = ",".join(several(self.beta_prior))
        if written in PRIORS or "," not in written:
            return PRIORS.get(written, ())
        return tuple(option_number("--beta-prior", shape, Kind.SPREAD) for shape in written.split(","))

    @property
    def surveys(self) -> bool:
        return several(self.beta_prior) == ("empirical",)

    def setup(self, layout: Layout, head: Block) -> Setup:
        if not layout.bindings["trials"].counted:
            return Setup(USUAL[:1], ("The amounts are no counts of things, so only the observed rate is given.",))
        tested = any(name in layout.bindings for need in TEST for form in need.forms for name in form.names)
        return Setup((*USUAL, *([] if self.limit is None else [ABOVE]), *(CORRECTED if tested else ())))

    def survey(self, rows: Rows) -> Floats:
        asides.skip_totals(rows)
        counts = meet(rows, COUNTS)
        return np.array([counts["events"], counts["trials"]])[:, rows.sound & (counts["trials"] > 0)]

    def informed(self, surveyed: Sequence[Floats]) -> tuple[Self, list[str]]:
        events, trials = np.concatenate(surveyed, axis=1)
        if len(trials) < FEWEST_ROWS:
            raise UnusableInput(
                f"--beta-prior empirical takes {FEWEST_ROWS} or more valid rows, and the table has {len(trials)}. "
                "Use jeffreys, uniform or A,B."
            )
        alpha, beta = fit_beta_prior(events, trials)
        notice = (
            "The rows agree as closely as chance allows, so the fitted prior is capped at the table's trials: "
            f"--beta-prior {alpha:.6g},{beta:.6g}."
        )
        return replace(self, beta_prior=(alpha, beta)), [notice] * bool(np.isclose(alpha + beta, trials.sum()))

    def compute(self, rows: Rows, setup: Setup) -> Values:
        counts = meet(rows, COUNTS)
        events, trials = counts["events"], counts["trials"]
        if not setup.wants("posterior_mean"):
            return {"observed": events / trials}
        alpha, beta = self.shapes[0] + events, self.shapes[1] + (trials - events)
        tail = (1 - self.confidence) / 2
        mean = alpha / (alpha + beta)
        limits = beta_quantile(alpha, beta, tail), beta_quantile(alpha, beta, 1 - tail)
        values = {"observed": events / trials, "posterior_mean": mean}
        values["posterior_low"], values["posterior_high"] = limits
        if self.limit is not None:
            from scipy.special import betainc

            values["p_above_limit"] = betainc(beta, alpha, 1 - option_number("--limit", self.limit))
        if setup.wants("true_rate"):
            values |= self._corrected(rows, events, trials, limits)
        reason = "it has no trials, so its posterior is the prior"
        rows.add(rules.UNDEFINED, rows.sound & (trials == 0), result="observed rate", reason=reason)
        return values

    def _corrected(self, rows: Rows, events: Floats, trials: Floats, limits: Limits) -> Values:
        sensitivity, specificity = (Proportion.of(rows, need) for need in TEST)
        best, fpr = sensitivity.right, specificity.wrong
        for name, own, other in (("sensitivity", best, fpr), ("specificity", fpr, best)):
            advice = f"The true rate needs a {name} too."
            rows.add(rules.MISSING, rows.sound & np.isnan(own) & ~np.isnan(other), rows.place(name), advice=advice)
        useless = best <= fpr
        reason = "its sensitivity and specificity sum to 100% or less"
        rows.add(rules.UNDEFINED, rows.sound & useless, result="true_rate", reason=reason)
        rate = np.where(useless, np.nan, rogan_gladen(events / trials, best, fpr))
        outside = rows.sound & (np.abs(rate - 0.5) > 0.5 + 1e-12)
        rows.add(OUT_OF_REACH, outside, least=figure(fpr, percent=True), most=figure(best, percent=True))

        counts = sensitivity.hits, sensitivity.total, specificity.hits, specificity.total
        low, high = (
            np.where(np.isnan(counted), rogan_gladen(apparent, best, fpr).clip(0, 1), counted)
            for counted, apparent in zip(lang_reiczigel(events, trials, *counts, self.confidence), limits, strict=True)
        )
        rate = rate.clip(0, 1)
        low, high = around(rate, (low, high))
        return {"true_rate": rate, "true_rate_low": low, "true_rate_high": high}

    def sentence(self, values: Values) -> pa.Array:
        def worded(*names: str) -> list[pa.Array]:
            return [words.chance(values[name]) for name in names]

        if "posterior_mean" not in values:
            return text.join("The rate is ", *worded("observed"), ".")
        mean, low, high = worded("posterior_mean", "posterior_low", "posterior_high")
        pieces = ["The rate is about ", mean, f", and {self.percent} likely to lie from ", low, " to ", high, "."]
        if "p_above_limit" in values:
            above = words.uncertain(values["p_above_limit"])
            pieces += [" The chance that it is above the limit is ", above, "."]
        if "true_rate" in values:
            rate, low, high = worded("true_rate", "true_rate_low", "true_rate_high")
            clause = " Allowing for the test's errors, it is about ", rate, " (", low, " to ", high, ")."
            pieces.append(words.optional(values["true_rate"], *clause))
        return text.join(*pieces)

    def charts(self, sample: pd.DataFrame) -> list[Chart]:
        level = f"{self.percent} intervals"
        return [
            Chart(
                "intervals",
                f"{title}, with {level}",
                columns_of(sample, {name: "Estimate", f"{stem}_low": "Low", f"{stem}_high": "High"}),
                "Rate",
            )
            for title, name, stem in (
                ("Estimated rates", "posterior_mean", "posterior"),
                ("True rates", "true_rate", "true_rate"),
            )
        ]
