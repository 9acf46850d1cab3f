"""The declaration of rate, and its calculation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np
import pyarrow as pa

from bayes_batch.analyses import words
from bayes_batch.analyses.analysis import Analysis, By, Calculation, OutputPer, Period, dated
from bayes_batch.analyses.logs import defect_types
from bayes_batch.analyses.logs.inputs import TYPE, of_parts
from bayes_batch.analyses.logs.log import Log
from bayes_batch.analyses.logs.spread import DISPERSION, ROWS_POOLED, spread_of
from bayes_batch.analyses.logs.sums import counted, summands
from bayes_batch.analyses.pooling.entries import EntryReader
from bayes_batch.analyses.pooling.groups import LaterInputs, group_recorder
from bayes_batch.analyses.pooling.reducers import Pooling
from bayes_batch.analyses.pooling.rows import PooledRows
from bayes_batch.analyses.rate.inputs import COUNTS, RATE_AND_SIZE, TEST
from bayes_batch.analyses.rate.results import ABOVE, CORRECTED, TOTALS, USUAL
from bayes_batch.analyses.rate.true_rate import corrected
from bayes_batch.analyses.reducers import AnalysedRows, EachRow, WholeGroups
from bayes_batch.cells.parsing import option_number
from bayes_batch.errors import UnusableInput, UsageError
from bayes_batch.formulas.beta import Beta
from bayes_batch.formulas.empirical_prior import EmpiricalPrior
from bayes_batch.messages import option, worded
from bayes_batch.problems import rules
from bayes_batch.rows import totals
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.forms import resolve_input
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Kind
from bayes_batch.spec.options import Option, Value, several
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.spec.request import Request
from bayes_batch.spec.results import Result, Values
from bayes_batch.spec.shape import Shape
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Mask
from bayes_batch.tables.table import Table

PRIORS = {"jeffreys": (0.5, 0.5), "uniform": (1.0, 1.0)}
FEWEST_ROWS = 5

EXAMPLE = """\
site;events;trials
North;1;5
South;12;600
West;0;40"""


@dataclass(frozen=True, kw_only=True)
class Rate(Analysis):
    """The true rate behind counts: a Beta posterior, corrected for an imperfect test if there is one."""

    name = "rate"
    asks = "How high is each rate, and how sure is it?"
    usual_options = ("limit", "by")
    catalogue = (*USUAL, ABOVE, *CORRECTED, *TOTALS, DISPERSION, ROWS_POOLED)
    answer = ("true_rate", "posterior_mean")
    worded = ("observed",)
    assumptions = (
        "The trials of a row are independent, and share one rate. Where rows are pooled, the limits are widened "
        "by how much those of each group differ.",
        "The rate has a Beta prior: Jeffreys' unless the options say otherwise.",
        "The posterior is of the rate that the test shows. The true rate, and then the chance of being above a "
        "limit, allow for the test's errors.",
    )

    beta_prior: Annotated[
        str | Sequence[float], Option("jeffreys, uniform, A,B, or empirical to fit it to the table.", "PRIOR")
    ] = "jeffreys"
    limit: Annotated[Value | None, Option("Add the chance that the rate is above this.", "VALUE")] = None
    by: By = ()
    period: Period = None
    output_per: OutputPer = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.limit is not None:
            option_number(option("limit"), self.limit)
        if not self.is_empirical and len(self.shapes) != 2:
            raise UsageError(
                worded(
                    option("beta_prior"), " takes jeffreys, uniform, empirical, or two numbers above 0 such as 2,50."
                )
            )

    @property
    def shapes(self) -> tuple[float, ...]:
        written = ",".join(several(self.beta_prior))
        if written in PRIORS or "," not in written:
            return PRIORS.get(written, ())
        return tuple(option_number(option("beta_prior"), shape, Kind.SPREAD) for shape in written.split(","))

    @property
    def is_empirical(self) -> bool:
        return several(self.beta_prior) == ("empirical",)

    def requests(self, options: ReadingOptions) -> list[Request]:
        usual = Request(self.name, (COUNTS, *TEST), EXAMPLE, options)
        pooling = replace(
            usual,
            by=several(self.by),
            period=self.period,
            output_per=several(self.output_per),
            is_summed=True,
            pools_first=True,
        )
        if several(self.by) or self.period:
            usual = replace(pooling, inputs=(*usual.inputs, TYPE, *dated(self.period)))
        return [
            usual,
            replace(usual, inputs=(RATE_AND_SIZE, *usual.inputs[1:]), shape=Shape.RATES),
            replace(
                pooling,
                inputs=(*of_parts(self.period, options), *TEST),
                example="part;outcome\nP1;OK",
                shape=Shape.PARTS,
            ),
        ]

    def calculation(self, layout: Layout, table: Table, explain: bool) -> Calculation:
        of_the_test = tuple(name for each in TEST for form in each.forms for name in form.names)
        tested = any(name in layout.bindings for name in of_the_test)
        notices: tuple[str, ...] = ()
        results: tuple[Result, ...] = USUAL
        if self.limit is not None:
            results += (ABOVE,)
        if tested:
            results += CORRECTED
        if not layout.is_counted:
            results = USUAL[:1]
            notices = ("The amounts are no counts of things, so only the observed rate is given.",)
        if not layout.request.is_summed:
            reducer = WholeGroups if self.is_empirical else EachRow
            return Calculation(
                results, reducer(layout, lambda rows: self._compute(rows, *_counts(rows), tested)), notices
            )
        results += (*TOTALS, DISPERSION, ROWS_POOLED) if layout.is_counted else (*TOTALS, ROWS_POOLED)
        later = LaterInputs(layout, of_the_test)
        log = Log.of(later.earlier, _summands)
        pooling = Pooling(
            EntryReader(later.earlier, log.read_rows, later.shared), partial(self._of_log, log, later, tested)
        )
        return Calculation(results, pooling, notices, log.shown(later.shown), log.added_keys)

    def _of_log(self, log: Log, later: LaterInputs, tested: bool, entries: PooledRows) -> AnalysedRows:
        """Return the results of each group's summed counts, with limits that allow for how much its rows differ."""
        layout = later.layout
        sources, notices, balance, _ = log.sources(entries)
        summed = later.read(sources.with_problems(group_recorder(sources, layout)))
        pool, rows = summed.pool, summed.rows
        events, trials = pool.sums["defects"], pool.sums["size"]
        has_counts = rows.sound & (trials > 0) & layout.is_counted
        spread, divisor = spread_of(pool.sums, has_counts, rows, self.confidence)
        values = self._compute(rows, events, trials, tested, divisor)
        values |= {"events_total": events, "trials_total": trials, "dispersion": spread, "rows_pooled": pool.rows}
        return summed.analysed(values, notices, balance)

    def _posterior(self, rows: CheckedRows, events: Floats, trials: Floats) -> Beta:
        if not self.is_empirical:
            return Beta.single(self.shapes[0] + events, self.shapes[1] + (trials - events))
        fitted = rows.sound & (trials > 0) & ~totals.by_label(rows.block, rows.layout.labels)
        if fitted.sum() < FEWEST_ROWS:
            raise UnusableInput(
                worded(
                    option(beta_prior="empirical"),
                    f" takes {FEWEST_ROWS} or more valid rows, and the table has {fitted.sum()}. "
                    "Use jeffreys, uniform or A,B.",
                )
            )
        return EmpiricalPrior.fit(events[fitted], trials[fitted]).posterior(events, trials)

    def _compute(
        self, rows: CheckedRows, events: Floats, trials: Floats, tested: bool, divisor: Floats | None = None
    ) -> Values:
        """Return the results of some counts, whose limits are those of the counts over the `divisor`."""
        if not rows.layout.is_counted:
            return {"observed": events / trials}
        posterior = self._posterior(rows, events, trials)
        mean = posterior.mean
        limit = None if self.limit is None else option_number(option("limit"), self.limit)
        if divisor is not None and (divisor > 1).any():
            events, trials = events / divisor, trials / divisor
            posterior = self._posterior(rows, events, trials)
        tail = (1 - self.confidence) / 2
        values = {
            "observed": events / trials,
            "posterior_mean": mean,
            "posterior_low": np.where(events == 0, 0, posterior.quantile(tail)),
            "posterior_high": np.where(events == trials, 1, posterior.quantile(1 - tail)),
        }
        if limit is not None:
            values["p_above_limit"] = posterior.above(limit)
        if tested:
            values |= corrected(rows, (events, trials), posterior, values, self.confidence, limit)
        reason = "it has no trials, so its posterior is the prior"
        rows.add(rules.UNDEFINED, rows.sound & (trials == 0), result="observed rate", reason=reason)
        return values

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


def _counts(rows: CheckedRows, excused: Mask | None = None) -> tuple[Floats, Floats]:
    counts = resolve_input(rows, rows.layout.request.inputs[0], excused)
    return counts["events"], counts["trials"]


def _summands(rows: CheckedRows) -> dict[str, Floats]:
    """Return what each row adds to its group. One with no trials and no events adds nothing."""
    given = [name for name in ("events", "good", "trials") if name in rows.numbers]
    idle = np.all([rows.absent[name] | (rows.numbers[name] == 0) for name in given], axis=0)
    events, trials = _counts(rows, excused=idle & rows.absent.get("rate", np.True_))
    active = rows.sound & (trials > 0)
    figures = summands({"output": trials, **counted(events, trials)}, active)
    return figures | defect_types.in_columns(rows, "events", trials, active)
