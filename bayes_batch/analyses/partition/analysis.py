"""The declaration of partition, and the way from a log to its rows of results."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.analyses import words
from bayes_batch.analyses.analysis import (
    Analysis,
    By,
    Calculation,
    Evidence,
    Grouping,
    OutputPer,
    Period,
    Ungrouped,
    dated,
    grouped_by,
)
from bayes_batch.analyses.logs.inputs import DAY, PRODUCT, TYPE, of_parts
from bayes_batch.analyses.logs.log import Log
from bayes_batch.analyses.logs.spread import ROWS_POOLED
from bayes_batch.analyses.partition import control, inputs, posteriors, results, summands
from bayes_batch.analyses.pooling.entries import EntryReader
from bayes_batch.analyses.pooling.reducers import Pooling
from bayes_batch.analyses.pooling.rows import PooledRows
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.cells import dates
from bayes_batch.errors import UsageError
from bayes_batch.messages import HEADER, advised, option, worded
from bayes_batch.rows.facts import Facts
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Kind, UsualSize
from bayes_batch.spec.options import Option, several
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.spec.request import Request
from bayes_batch.spec.results import Result, ResultStyle, Values
from bayes_batch.spec.shape import Shape
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Mask, to_mask
from bayes_batch.tables.block import Block, Mark
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Table
from bayes_batch.tables.text import listed, quoted

EXAMPLE = """\
machine;output;defects
A;200;10
B;300;9
C;500;5"""
_MOST_NAMED = 8
_AS_ONE = ("For one answer over them all, pass ", option(ungrouped=True), ".")
_NO_OUTPUT = advised(
    "The table gives no output, so it tells each source's part of the defects, and not whose rate is high.",
    "If a column holds the output, pass ",
    option(map={"output": HEADER}),
    ".",
)


@dataclass(frozen=True, kw_only=True)
class Partition(Analysis):
    """Which source it came from: the posterior of each machine, supplier or hypothesis."""

    name = "partition"
    asks = "Which machine are the defects from, or which hypothesis is true?"
    usual_options = ("by", "period")
    catalogue = (
        *results.USUAL,
        *results.COUNTED,
        results.INSPECTED,
        *results.LIMITS,
        *results.WORSE,
        *results.WITHIN_PRODUCTS,
        *results.CONTROL,
        results.RATE,
        ROWS_POOLED,
    )
    answer = ("posterior",)
    worded = ("prior_used", "posterior")
    editable = ("prior_used", "likelihood_used")
    assumptions = (
        "The names in a group exclude each other, and none is left out.",
        "The rows of one name are pooled: counts are summed, and rates are weighted by output or share.",
        "Several pieces of evidence in a row are taken as independent, given what the row names.",
        "A name's limits are widened by how much its rows differ. With one row, or with two or three that agree, "
        "they allow for chance alone.",
    )

    by: By = ()
    ungrouped: Ungrouped = False
    evidence: Evidence = ()
    output_per: OutputPer = ()
    period: Period = None
    baseline: Annotated[
        str | None, Option("The dates that control limits are from. Default: the first 20 periods.", "FIRST..LAST")
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.baseline and not (control.days_of(self.baseline) and self.period):
            raise UsageError(worded(option("baseline"), " needs ", option("period"), "."))

    def requests(self, options: ReadingOptions) -> list[Request]:
        usual = Request(
            self.name,
            (inputs.PRIOR, inputs.LIKELIHOOD, TYPE, PRODUCT, *(dated(self.period) or [DAY])),
            EXAMPLE,
            options,
            source=inputs.SOURCE,
            grouping=inputs.GROUP,
            by=grouped_by(self.by, self.ungrouped),
            further_evidence=inputs.EVIDENCE,
            evidence=several(self.evidence),
            counted_once="output",
            is_summed=True,
            period=self.period,
            output_per=several(self.output_per),
        )
        other = replace(usual, further_evidence=None, counted_once=None)
        parts = replace(
            other,
            inputs=(*of_parts(self.period, options), PRODUCT),
            example="part;machine;outcome\nP1;A;OK",
            shape=Shape.PARTS,
        )
        defects = replace(other, inputs=(inputs.LISTED, TYPE, *dated(self.period)), shape=Shape.DEFECTS)
        return [usual] if self.evidence else [usual, parts, defects]

    def claims(self, inputs: Collection[str]) -> bool:
        return True

    def calculation(self, layout: Layout, table: Table, explain: bool) -> Calculation:
        notices = tuple(
            advised(f"Each {quoted(layout.headers[index])} is a partition of its own.", *_AS_ONE)
            for index in layout.rival_keys
        )
        is_a_list = layout.request.shape is Shape.DEFECTS
        if is_a_list and "defects" not in layout.options.map:
            notices += (_NO_OUTPUT,)
        log = Log.of(layout, summands.of_listed_defects if is_a_list else summands.of_rows)
        given = _results(layout, "product" in layout.named and log.can_divide)
        hint = posteriors.hint_for_shares(layout, table)
        of_records = layout.request.of_records
        shown = None
        if of_records:
            shown = log.shown(layout.names)
        elif layout.by_type:
            shown = log.shown(range(len(layout.columns)))

        def conclude(entries: PooledRows) -> AnalysedRows:
            pool, told, balance, divided = log.sources(entries)
            problems, wanted = pool.recorder(layout), {each.name for each in given}
            values = posteriors.posteriors(pool, problems, wanted, hint, self.confidence, divided)
            facts = Facts(balance=balance)
            if "control_low" in wanted:
                limits, baseline = self._control_limits(pool, layout, problems.sound)
                values, facts = values | limits, replace(facts, baseline=baseline)
            block, over = _shared_cells(pool, layout)
            pooled = bool((pool.rows > 1).any() or shown or layout.period)
            rows = replace(pool.with_problems(problems), block=block).analysed(layout, values, (*told, *over), pooled)
            if (is_earlier := block.flagged(Mark.EARLIER)).any():
                rows = rows[np.flatnonzero(~is_earlier)]
            over_all = self._within_products(entries, log, wanted) if layout.period and "rate_ratio" in wanted else None
            return replace(rows, facts=facts, details=over_all)

        compared = set(range(0 if of_records else len(layout.columns))) - {*layout.names, *_summed_columns(layout)}
        reducer = Pooling(EntryReader(layout, log.read_rows, tuple(compared), gaps_agree=False), conclude)
        return Calculation(
            given, reducer, notices, shown, log.added_keys, needs_earlier_rows=results.CONTROL[0] in given
        )

    def _control_limits(self, pool: PooledRows, layout: Layout, is_sound: Mask) -> tuple[Values, str | None]:
        """Return each period's limits, and the dates of a baseline that is ready to be pinned."""
        names, period = pool.keys["name"], self.period or ""
        series = Groups.of([*names[:-2], names[-1]], len(pool), pool.alone)
        days, may_serve = layout.parse("date", pool.block).numbers, None
        if self.baseline:
            first, last = dates.periods(np.array(control.days_of(self.baseline)), period).to_pylist()
            own = dates.periods(days, period)
            may_serve = to_mask(pc.and_(pc.greater_equal(own, first), pc.less_equal(own, last)))
        limits = control.limits(pool.sums | {"size": np.where(is_sound, pool.sums["size"], 0)}, series, may_serve)
        return limits, self.baseline or control.to_pin(days, limits["baseline_periods"], period)

    def _within_products(self, entries: PooledRows, log: Log, wanted: Collection[str]) -> pd.DataFrame:
        """Return each source's verdict over all the periods, which their own results cannot give."""
        layout = replace(log.layout, keys=tuple(log.layout.id_groups), period=None)
        entries = entries[np.flatnonzero(~entries.block.flagged(Mark.EARLIER))]
        *others, _, source = entries.keys["name"]
        pool, _, _, divided = replace(log, layout=layout).sources(
            replace(entries, keys={**entries.keys, "name": [*others, source]})
        )
        layout = replace(
            layout, request=replace(layout.request, options=replace(layout.options, count_all=True, skip_sums=False))
        )
        values = posteriors.posteriors(pool, pool.recorder(layout), wanted, "", self.confidence, divided)
        names = text.join(*(each.dictionary_decode().fill_null("") for each in pool.keys["name"]), separator=", ")
        kept = ("p_worse", "is_worse", *(each.name for each in results.WITHIN_PRODUCTS))
        return pd.DataFrame({name: np.asarray(values[name]) for name in kept}).assign(group=names.to_pylist())

    def estimates(self, used: Values, groups: Grouping) -> Values:
        return posteriors.theorem(used["prior_used"], used["likelihood_used"], 1 - used["likelihood_used"], groups)

    def sentence(self, values: Values) -> pa.Array:
        if "output_total" in values:
            template = "This source makes {prior} of the output and {posterior} of the defects{interval}.{worse}"
        elif "defects_total" in values:
            template = "This source has {posterior} of the defects{interval}."
        else:
            template = "Given the evidence, its probability goes from {prior} to {posterior}{interval}."
        within = ", allowing for the products where that can be done," if "rate_ratio" in values else ""
        is_worse = np.zeros(len(values["posterior"]), bool)
        if "is_worse" in values:
            is_worse = to_mask(pc.equal(values["is_worse"], "yes"))
        return text.fill(
            template,
            interval=words.interval(values, "posterior", f" ({self.percent} interval ", ")"),
            prior=words.chance(values["prior_used"]),
            posterior=words.chance(values["posterior"]),
            worse=text.pick(["", f" Its defect rate{within} is above the others' beyond chance."], is_worse),
        )


def _results(layout: Layout, has_products: bool) -> tuple[Result, ...]:
    if layout.request.shape is Shape.DEFECTS:
        found = [*results.USUAL, results.COUNTED[1], *(results.LIMITS[:2] if layout.is_counted else ())]
    elif not {"defects", "good", "outcome"}.isdisjoint(layout.bindings):
        sampled = [results.INSPECTED] if "inspected" in layout.bindings else []
        found = [*results.USUAL, *results.COUNTED, *sampled, results.RATE, *results.LIMITS]
        if layout.is_counted:
            found += [
                *results.WORSE,
                *(results.WITHIN_PRODUCTS if has_products else ()),
                *(results.CONTROL if layout.period else ()),
            ]
    else:
        found = [*results.USUAL, *(results.LIMITS if layout.has_intervals else ())]
    if not layout.is_counted:  # kilograms may have fractions
        amounts = (*results.COUNTED, results.INSPECTED)
        found = [replace(each, style=ResultStyle.AMOUNT) if each in amounts else each for each in found]
    return (*found, ROWS_POOLED)


def _summed_columns(layout: Layout) -> set[int | None]:
    return {
        each.index
        for each in layout.bindings.values()
        if each.column.kind is Kind.COUNT or each.column.usual_size is UsualSize.SHARE
    }


def _shared_cells(pool: PooledRows, layout: Layout) -> tuple[Block, tuple[str, ...]]:
    """Return each source's row with the cells that hold for all its rows, and a notice of the other columns."""
    inputs = {each.index for each in layout.bindings.values()}
    expected = {*inputs, *layout.ignored, *(layout.named.get("defect_type", ()) if layout.by_type else ())}
    columns = list(pool.block.columns)
    over = []
    for index in range(0 if layout.request.of_records else len(layout.columns)):
        lost = pool.differs.get(index, (pool.rows > 1) | bool(layout.by_type))
        if index not in layout.names and lost.any():
            columns[index] = columns[index].take(pa.array(np.arange(len(pool)), mask=lost))
            if index not in expected and not layout.columns[index].is_added:
                over.append(quoted(layout.columns[index].header))
    if len(over) > _MOST_NAMED:
        over[_MOST_NAMED:] = [f"{len(over) - _MOST_NAMED} more"]
    notice = advised(
        f"The rows of each source are added up over {listed(over)}.",
        "For an answer for each, pass ",
        option(by=HEADER),
        ".",
    )
    return replace(pool.block, columns=tuple(columns)), (notice,) if over and layout.request.by is None else ()
