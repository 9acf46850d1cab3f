"""The true value behind a reading."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bayes_batch.analyses import words
from bayes_batch.analyses.analysis import Analysis, Calculation
from bayes_batch.analyses.reducers import EachRow
from bayes_batch.formulas import normal
from bayes_batch.formulas.intervals import z_score
from bayes_batch.problems import rules
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.forms import resolve_input
from bayes_batch.rows.layout import Layout
from bayes_batch.rows.recorder import figure
from bayes_batch.spec.columns import Column, Input, Kind
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.spec.request import Request
from bayes_batch.spec.results import Result, ResultStyle, Values
from bayes_batch.tables import text
from bayes_batch.tables.table import Table

READING = Input.of(
    Column("value", Kind.NUMBER, "The reading."),
    Column("uncertainty", Kind.SPREAD, "Its standard uncertainty: one standard deviation, in the reading's unit."),
)
PRIOR = Input.of(
    Column("prior_mean", Kind.NUMBER, "The mean of a normal prior. Without one the prior is flat."),
    Column("prior_sd", Kind.SPREAD, "The standard deviation of that prior."),
    optional=True,
)
LIMITS = (
    Input.of(Column("lower_limit", Kind.NUMBER, "The least acceptable value."), optional=True),
    Input.of(Column("upper_limit", Kind.NUMBER, "The greatest acceptable value."), optional=True),
)
SURPRISING = Rule(
    "surprising",
    "A reading is more than three combined standard deviations from its prior's mean.",
    "{cell} holds {value}, which is {distance} combined standard deviations from the prior's mean. "
    "The prior may not hold for this part, and the result leans on it.",
    Status.WARNING,
)
MEAN = Result(
    "posterior_mean",
    ResultStyle.NUMBER,
    "The best estimate of the true value.",
    "posterior_sd² * (value / uncertainty² + prior_mean / prior_sd²)",
)
EXAMPLE = """\
part;value;uncertainty;prior_mean;prior_sd;lower_limit;upper_limit
Part 1;13;1;10;2;8;14
Part 2;9.5;0.5;10;2;8;14
Part 3;13.8;0.2;;;8;14"""


@dataclass(frozen=True, kw_only=True)
class Measurement(Analysis):
    """The true value behind a reading, and the chance that it lies within limits."""

    name = "measurement"
    asks = "Is each measured value within its limits?"
    catalogue = (
        MEAN,
        Result(
            "posterior_sd",
            ResultStyle.NUMBER,
            "The standard deviation of the true value, given the reading.",
            "1 / √(1 / uncertainty² + 1 / prior_sd²)",
        ),
        *MEAN.limits("posterior", "posterior_mean ∓ z * posterior_sd"),
        Result(
            "p_within_limits",
            ResultStyle.PROBABILITY,
            "The chance that the true value lies within the limits.",
            "The area of the normal posterior between the limits",
        ),
    )
    answer = ("posterior_mean",)
    worded = tuple(result.name for result in catalogue)
    assumptions = (
        "The reading's error is normal and unbiased, with the standard uncertainty as its standard deviation.",
        "The prior is normal where the row gives one, and otherwise flat.",
    )

    def requests(self, options: ReadingOptions) -> list[Request]:
        return [Request(self.name, (READING, PRIOR, *LIMITS), EXAMPLE, options)]

    def calculation(self, layout: Layout, table: Table, explain: bool) -> Calculation:
        return Calculation(self.catalogue, EachRow(layout, self._compute))

    def _compute(self, rows: CheckedRows) -> Values:
        reading, prior = resolve_input(rows, READING), resolve_input(rows, PRIOR)
        lower, upper = (resolve_input(rows, need)[need.name] for need in LIMITS)
        if (crossed := lower > upper).any():
            rows.add(
                rules.EXCEEDS,
                crossed,
                rows.column_of("lower_limit"),
                value=rows.shown("lower_limit"),
                other=rows.cell(rows.column_of("upper_limit")),
                other_value=rows.shown("upper_limit"),
            )

        mean, sd = reading["value"], reading["uncertainty"]
        if prior:
            distance = np.abs(mean - prior["prior_mean"]) / np.hypot(sd, prior["prior_sd"])
            far = rows.sound & (distance > 3)
            rows.add(SURPRISING, far, rows.column_of("value"), value=rows.shown("value"), distance=figure(distance))
            combined = normal.combine(prior["prior_mean"], prior["prior_sd"], mean, sd)
            mean, sd = np.where(np.isnan(prior["prior_sd"]), (mean, sd), combined)
        within = np.fmin(lower, upper)
        if not np.isnan(within).all():
            bounds = np.nan_to_num(lower, nan=-np.inf), np.nan_to_num(upper, nan=np.inf)
            within = np.where(np.isnan(within), np.nan, normal.chance_between(*bounds, mean, sd))
        margin = z_score(self.confidence) * sd
        return {
            "posterior_mean": mean,
            "posterior_sd": sd,
            "posterior_low": mean - margin,
            "posterior_high": mean + margin,
            "p_within_limits": within,
        }

    def sentence(self, values: Values) -> pa.Array:
        mean, low, high = (
            words.measured(values[f"posterior_{part}"], values["posterior_sd"]) for part in ("mean", "low", "high")
        )
        within = values["p_within_limits"]
        return text.fill(
            "The true value is about {mean}, and {level} likely to lie from {low} to {high}.{within}",
            mean=mean,
            level=self.percent,
            low=low,
            high=high,
            within=words.optional(within, " The chance that it is within limits is ", words.uncertain(within), "."),
        )
