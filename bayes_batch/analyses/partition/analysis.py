"""The declaration of partition, and the way from a log to its rows of results."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pyarrow as pa

from bayes_batch.analyses import words
from bayes_batch.analyses.analysis import Analysis, By, Calculation, Evidence, Grouping, Ungrouped, grouped_by
from bayes_batch.analyses.partition import inputs, posteriors, results, summands
from bayes_batch.analyses.partition.runs import runs_of
from bayes_batch.analyses.pooled_rows import Keys, PooledRows, Pooling
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.errors import Question
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.validation.checked import CheckedRows
from bayes_batch.spec.columns import Kind, UsualSize
from bayes_batch.spec.options import Option, Texts, several
from bayes_batch.spec.reading import ReadingOptions
from bayes_batch.spec.request import Request
from bayes_batch.spec.results import ResultStyle, Values
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats
from bayes_batch.tables.block import Block
from bayes_batch.tables.text import listed, quoted

EXAMPLE = """\
machine;output;defects
A;200;10
B;300;9
C;500;5"""
_MOST_NAMED = 8


@dataclass(frozen=True, kw_only=True)
class Partition(Analysis):
    """Which source it came from: the posterior of each machine, supplier or hypothesis."""

    name = "partition"
    catalogue = (*results.USUAL, *results.COUNTED, *results.LIMITS, results.ROWS_POOLED)
    headline = ("posterior", "posterior_low", "posterior_high", "prior_used", "likelihood_used")
    worded = ("prior_used", "posterior")
    editable = ("prior_used", "likelihood_used")
    assumptions = (
        "The sources of a group exclude each other, and none is left out.",
        "The rows of one source are pooled: counts are summed, and rates are weighted by output or share.",
        "Several pieces of evidence in a row are taken as independent, given the source.",
        "Limits are widened by how much the rows of each source differ. With one row for each source, they allow "
        "for chance alone.",
    )

    by: By = ()
    ungrouped: Ungrouped = False
    evidence: Evidence = ()
    output_per: Annotated[
        Texts, Option("Rows that agree in this column share one output; `row` gives each row its own.", "HEADER")
    ] = ()

    def request(self, reading: ReadingOptions) -> Request:
        return Request(
            self.name,
            (inputs.PRIOR, inputs.LIKELIHOOD, inputs.TYPE),
            EXAMPLE,
            reading,
            source=inputs.SOURCE,
            grouping=inputs.GROUP,
            by=grouped_by(self.by, self.ungrouped),
            further_evidence=inputs.EVIDENCE,
            evidence=several(self.evidence),
            counted_once="output",
        )

    def claims(self, inputs: Collection[str]) -> bool:
        return True

    def calculation(self, layout: Layout, head: Block, explain: bool) -> Calculation:
        rivals = [layout.columns[index].header for index in layout.rival_keys]
        if len(rivals) > 1:
            message = f"{listed(list(map(quoted, rivals)))} could each name a group. Pass --by HEADER or --ungrouped."
            raise Question(message, *({"by": [header]} for header in rivals), {"ungrouped": True})
        notices = tuple(
            f"Each {each} is a partition of its own. --by {each} or --ungrouped settles it."
            for each in map(quoted, rivals)
        )
        counted = results.COUNTED if "defects" in layout.bindings or "good" in layout.bindings else ()
        limits = results.LIMITS if counted or layout.has_intervals else ()
        given = [*results.USUAL, *counted, *limits, results.ROWS_POOLED]
        if not layout.is_counted:  # kilograms may have fractions
            given = [replace(each, style=ResultStyle.AMOUNT) if each in counted else each for each in given]
        runs, hint = runs_of(layout, several(self.output_per)), posteriors.hint_for_shares(layout, head)

        def of_rows(rows: CheckedRows) -> tuple[dict[str, Floats], Keys]:
            keys = {"name": [rows.key(index) for index in layout.names], **(runs.keys(rows) if runs else {})}
            return summands.of_rows(rows), keys

        def conclude(pool: PooledRows) -> AnalysedRows:
            pool = runs.closed(pool, layout).merged("name") if runs else pool
            problems = pool.recorder(layout)
            values = posteriors.posteriors(pool, problems, {each.name for each in given}, hint, self.confidence)
            block, notices = _shared_cells(pool, layout)
            return pool.noting(problems).analysed(block, values, notices)

        return Calculation(tuple(given), Pooling(layout, of_rows, conclude), notices)

    def estimates(self, used: Values, groups: Grouping) -> Values:
        return posteriors.theorem(used["prior_used"], used["likelihood_used"], 1 - used["likelihood_used"], groups)

    def sentence(self, values: Values) -> pa.Array:
        counted = "this source makes {prior} of the output and {posterior} of the defects{interval}."
        stated = "given the evidence, the chance that this is the source goes from {prior} to {posterior}{interval}."
        return text.fill(
            (counted if "output_total" in values else stated).capitalize(),
            interval=words.interval(values, "posterior", f" ({self.percent} interval ", ")"),
            prior=words.chance(values["prior_used"]),
            posterior=words.chance(values["posterior"]),
        )


def _shared_cells(pool: PooledRows, layout: Layout) -> tuple[Block, tuple[str, ...]]:
    """Return each source's row with the cells that hold for all its rows, and a notice of the other columns."""
    inputs = {each.index: each.column for each in layout.bindings.values()}
    columns, over = list(pool.block.columns), []
    for index, differs in enumerate(pool.differs):
        is_summed = index in inputs and (
            inputs[index].kind is Kind.COUNT or inputs[index].usual_size is UsualSize.SHARE
        )
        if index in layout.names:
            columns[index] = pool.block.cells(index) if pool.pooled else columns[index]
        elif (lost := pool.rows > 1 if is_summed else differs).any():
            columns[index] = columns[index].take(pa.array(np.arange(len(pool)), mask=lost))
            if index not in inputs:
                over.append(quoted(layout.columns[index].header))
    if len(over) > _MOST_NAMED:
        over[_MOST_NAMED:] = [f"{len(over) - _MOST_NAMED} more"]
    notice = f"The rows of each source are pooled over {listed(over)}. --by HEADER keeps rows apart."
    return replace(pool.block, columns=tuple(columns)), (notice,) if over else ()
