"""The declaration of diagnostic, and the way from each shape of table to a test's accuracy."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Literal

import numpy as np
import pyarrow as pa

from bayes_batch.analyses import accuracy
from bayes_batch.analyses.accuracy import ACCURACY, Accuracy
from bayes_batch.analyses.analysis import Calculation, Period, dated
from bayes_batch.analyses.diagnostic import choosing, comparing, scores, specimens
from bayes_batch.analyses.diagnostic.comparing import Tests
from bayes_batch.analyses.diagnostic.prediction import LATER, Prediction, about_the_prevalence
from bayes_batch.analyses.diagnostic.results import (
    AGREEMENT,
    AREA,
    CELLS,
    CHOSEN,
    CUTOFF,
    DIFFERENCES,
    FURTHER,
    INTERVALS,
    NEEDED,
    TARGETS,
    TESTED,
    USUAL,
)
from bayes_batch.analyses.logs.inputs import DAY
from bayes_batch.analyses.pooling import records
from bayes_batch.analyses.pooling.entries import EntryReader, Figures
from bayes_batch.analyses.pooling.groups import LaterInputs, ResultRows, group_recorder, speaking_of_groups
from bayes_batch.analyses.pooling.reducers import Gathering, Pooling
from bayes_batch.analyses.pooling.rows import PooledRows
from bayes_batch.analyses.reducers import AnalysedRows, EachRow
from bayes_batch.cells.parsing import option_number
from bayes_batch.errors import UsageError
from bayes_batch.formulas.intervals import clopper_pearson, size_needed, wilson
from bayes_batch.messages import not_for_a_page, option, worded
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.rows import totals
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Column, Input, Kind
from bayes_batch.spec.options import Option, Value, several
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.spec.request import FOUR_CELLS, Request
from bayes_batch.spec.results import ACCEPTED, Result, Values
from bayes_batch.spec.shape import Shape
from bayes_batch.tables import keys
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Table

SUMMED = Rule(
    "summed-studies",
    "A total row sums the counts of other rows.",
    "{cell} is a total. Summing the 2x2 tables of several studies is no meta-analysis, and its limits are too narrow. "
    "The command meta pools studies.",
    Status.WARNING,
)
EXAMPLE = """\
test;sensitivity;specificity;prevalence
Drug test;90%;80%;5%
Antibody test;96.7% (29/30);98.8% (79/80);2%
Screening test;99%;99.9%;1 in 10000"""
_PANELS = {"sensitivity": "positives", "specificity": "negatives"}
_RATIOS_EXAMPLE = "test;lr_positive;lr_negative;prevalence\nA;11;0.88;30%"
_SPECIMENS_EXAMPLE = "specimen;result;reference\nS1;positive;positive"
_SCORES_EXAMPLE = "specimen;score;reference\nS1;0.93;positive"
_OWN_PREVALENCE = about_the_prevalence(
    "No prevalence is given, so each study's own is used. A case-control study's is not the population's."
)
_PANEL_PREVALENCE = about_the_prevalence(
    "No prevalence is given, so PPV and NPV hold only where positives are as common as in this table."
)


@dataclass(frozen=True, kw_only=True)
class Diagnostic(Prediction):
    """What a test result means: predictive values and likelihood ratios."""

    name = "diagnostic"
    asks = "How good is this test, and what does its result mean?"
    usual_options = ("prevalence", "by", "cutoff")
    catalogue = (
        CUTOFF,
        *CELLS,
        *USUAL,
        *FURTHER,
        *TARGETS,
        *INTERVALS,
        *AREA,
        *DIFFERENCES,
        *AGREEMENT,
        *NEEDED,
        CHOSEN,
        ACCEPTED,
        TESTED,
    )
    assumptions = (
        "Sensitivity and specificity are the same in the people tested as in the study that measured them.",
        "An input with counts or an interval passes its error to the results, and a bare number is taken as exact.",
        "The prevalence was found in other people than the test's accuracy was, unless it is the study's own.",
        "No correction is added to a zero cell.",
    )

    interval: Annotated[
        Literal["score", "logit", "limits", "none"], Option("The interval of the ratios, PPV and NPV.")
    ] = "score"
    proportion_interval: Annotated[Literal["wilson", "exact"], Option("The interval of a proportion.")] = "wilson"
    cutoff: Annotated[
        Sequence[Value] | Value,
        Option("A score at or above this is positive. Repeat it for several, or give `all`.", "VALUE"),
    ] = ()
    low_is_positive: Annotated[bool, Option("A score at or below the cut-off is positive, as a Ct value is.")] = False
    high_is_positive: Annotated[bool, Option("Read a column of Ct values upwards, as any other score.")] = False
    miss_cost: Annotated[
        Value | None, Option("With --cutoff all, pick the cheapest, where a miss costs so many false alarms.", "VALUE")
    ] = None
    period: Period = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.low_is_positive and self.high_is_positive:
            raise UsageError(
                worded("Pass ", option(low_is_positive=True), " or ", option(high_is_positive=True), ", not both.")
            )
        self._cutoffs()
        if self.cost_of_a_miss is not None and scores.EVERY_CUTOFF not in several(self.cutoff):
            raise UsageError(worded(option("miss_cost"), " needs ", option(cutoff=scores.EVERY_CUTOFF), "."))

    @property
    def cost_of_a_miss(self) -> float | None:
        return None if self.miss_cost is None else option_number(option("miss_cost"), self.miss_cost, Kind.SPREAD)

    @property
    def has_a_purpose(self) -> bool:
        """Tell whether a cut-off is picked by a target or a cost."""
        return bool(self.cost_of_a_miss or (self.target and scores.EVERY_CUTOFF in several(self.cutoff)))

    @property
    def _goals(self) -> dict[str, float]:
        """Return what --accept asks of the lower limit of each side."""
        lower = [each for each in self.criteria if each.condition.comparison in (">", ">=") and each.numbers]
        return {side: each.numbers[0] for each in lower for side in _PANELS if each.result == f"{side}_low"}

    def _cutoffs(self) -> scores.Cutoffs:
        given = several(self.cutoff)
        numbers = [option_number(option("cutoff"), each, Kind.NUMBER) for each in given if each != scores.EVERY_CUTOFF]
        distinct = () if scores.EVERY_CUTOFF in given else tuple(dict.fromkeys(numbers))
        return scores.Cutoffs(distinct, self.low_is_positive, self.confidence)

    def requests(self, options: ReadingOptions) -> list[Request]:
        of_scores = self._request_for_records(options, Shape.SCORES, scores.SCORE, _SCORES_EXAMPLE)
        if several(self.cutoff):
            return [of_scores]
        return [
            self._request(options, ACCURACY, EXAMPLE, _has_counts),
            replace(self._request(options, [accuracy.RATIOS], _RATIOS_EXAMPLE, lambda _: False), shape=Shape.RATIOS),
            self._request_for_records(options, Shape.SPECIMENS, specimens.RESULT, _SPECIMENS_EXAMPLE),
            of_scores,
        ]

    def _request_for_records(self, options: ReadingOptions, shape: Shape, result: Column, example: str) -> Request:
        inputs = (
            Input.of(result),
            specimens.TRUTH,
            replace(records.COUNTED, optional=True),
            Input.of(specimens.VALIDITY, optional=True),
            *(dated(self.period) or ([DAY] if options.keep else [])),
            *records.identified(options),
        )
        return replace(
            self._request(options, inputs, example, lambda _: True),
            shape=shape,
            by=several(self.by),
            period=self.period,
            cutoffs=self._cutoffs().values,
            low_is_positive=self.low_is_positive or (False if self.high_is_positive else None),
            is_summed=True,
            pools_first=True,
        )

    def calculation(self, layout: Layout, table: Table, explain: bool) -> Calculation:
        notices: tuple[str, ...] = ()
        if layout.bindings.keys().isdisjoint(("prevalence", "comparator")) and self.needs_a_prevalence:
            notices = (_PANEL_PREVALENCE if layout.request.of_records else _OWN_PREVALENCE,)
        if layout.request.shape is Shape.SPECIMENS:
            return self._of_specimens(layout, explain, notices)
        if layout.request.shape is Shape.SCORES:
            return self._of_scores(layout, explain, notices)
        return self._of_tests(layout, explain, notices)

    def _of_tests(self, layout: Layout, explain: bool, notices: tuple[str, ...]) -> Calculation:
        """Return the calculation for a table with a test's accuracy in each row."""
        counted = any(each.column.kind is Kind.COUNT or not each.counted for each in layout.bindings.values())
        has_limits = counted or layout.has_intervals
        results = self._results(has_limits and self.interval != "none", last=self._further(layout))
        if several(self.by) or self.period:
            notices += (
                not_for_a_page(
                    option("by"),
                    " and ",
                    option("period"),
                    " group specimens. Each row of this table is a test by itself.",
                ),
            )

        def compute(rows: CheckedRows) -> Values:
            is_ratios = layout.request.shape is Shape.RATIOS
            test = accuracy.of_ratios(rows, self.confidence) if is_ratios else accuracy.of_rows(rows)
            values = self._predicted(rows, test, results, explain and has_limits)
            accuracy.warn_if_overconfident(rows, test)
            _warn_of_totals(rows, test)
            return values

        return Calculation(results, EachRow(layout, compute), notices)

    def _of_specimens(self, layout: Layout, explain: bool, notices: tuple[str, ...]) -> Calculation:
        """Return the calculation that sums specimens into a 2x2 table for each group."""
        later, tests = LaterInputs(layout, LATER), Tests(layout, "result")
        results = self._results(
            self.interval != "none", CELLS, (*(DIFFERENCES[:6] if tests.are_several else ()), *self._further(layout))
        )

        def conclude(entries: PooledRows) -> AnalysedRows:
            pool, is_first = tests.for_each(entries.with_problems(group_recorder(entries, layout)))
            counts = tests.one_under_another(entries.sums)
            if tests.are_several:
                counts = counts | comparing.differences(counts, is_first, self.confidence)
            tables = later.read(pool)
            return tables.analysed(
                self._from_counts(tables, counts, results, explain), specimens.left_out(layout, entries.sums)
            )

        reader = EntryReader(later.earlier, partial(specimens.read_rows, tests), later.shared)
        return tests.calculation(results, Pooling(reader, conclude), notices, later.shown)

    def _further(self, layout: Layout) -> tuple[Result, ...]:
        """Return the results that a comparator, the criteria and a cut-off's purpose add."""
        needed = (each for each, side in zip(NEEDED, _PANELS, strict=True) if side in self._goals)
        return (
            *(AGREEMENT if "comparator" in layout.bindings else ()),
            *needed,
            *([CHOSEN] if self.has_a_purpose else []),
        )

    def _of_scores(self, layout: Layout, explain: bool, notices: tuple[str, ...]) -> Calculation:
        """Return the calculation that gathers each group's scores, and counts a 2x2 table at each cut-off."""
        cutoffs = self._cutoffs()
        later, tests = LaterInputs(layout, LATER), Tests(layout, "score")
        compared = DIFFERENCES[0 if cutoffs.values else 6 :] if tests.are_several else ()
        results = self._results(self.interval != "none", (CUTOFF, *CELLS), (*AREA, *compared, *self._further(layout)))

        def conclude(entries: PooledRows, of_entries: Groups, gathered: Figures) -> AnalysedRows:
            pool, _ = tests.for_each(entries.with_problems(group_recorder(entries, layout)))
            count, figures = len(tests.pieces), tests.one_under_another(gathered)
            groups = Groups((of_entries.codes[:, np.newaxis] * count + np.arange(count)).ravel(), len(pool))
            problems = speaking_of_groups(pool, layout)
            counted = cutoffs.count(problems, groups, figures)
            counts = counted.values | (cutoffs.against_the_first(counted, groups, figures, count) if compared else {})
            pool = pool.with_problems(problems)
            tables = later.read(pool, among=counted.group)
            values = self._from_counts(tables, counts, results, explain, is_chosen=bool(cutoffs.values))
            if self.has_a_purpose:
                settings = (counted.group[tables.origin], values["prevalence_used"])
                alike = Groups.of([pa.array(each).dictionary_encode() for each in settings], len(tables.origin))
                values[CHOSEN.name] = choosing.chosen(values, alike, self.target, self.cost_of_a_miss)
            analysed = tables.analysed(values, specimens.left_out(layout, gathered))
            named_by = [*layout.names, *([len(layout.columns)] if compared else [])]
            names = keys.names(pool.block, named_by).to_numpy(zero_copy_only=False)
            return replace(analysed, details=counted.curves.assign(group=names[counted.curves["group"]]))

        reader = EntryReader(later.earlier, partial(cutoffs.read_rows, tests), later.shared)
        return tests.calculation(results, Gathering(reader, conclude), notices, later.shown)

    def _from_counts(
        self, tables: ResultRows, counts: Values, wanted: Sequence[Result], for_sentence: bool, is_chosen: bool = True
    ) -> Values:
        """Return each row's 2x2 table, with the results that follow from it."""
        counts = {name: values[tables.origin] for name, values in counts.items()}
        test = replace(accuracy.of_counts(*(counts[name] for name in FOUR_CELLS)), is_chosen=is_chosen)
        if AGREEMENT[0] in wanted:
            counts |= comparing.agreement(counts, self.confidence)
        return counts | self._predicted(tables.rows, test, wanted, for_sentence)

    def _predicted(self, rows: CheckedRows, test: Accuracy, wanted: Sequence[Result], for_sentence: bool) -> Values:
        wants_limits = any(each in INTERVALS for each in wanted)
        methods = ("score" if self.interval == "none" else self.interval, self.proportion_interval)
        values = self.predict(rows, test, wanted, methods if wants_limits or for_sentence else None)
        for side, goal in self._goals.items():
            own, limits = getattr(test, side), wilson if self.proportion_interval == "wilson" else clopper_pearson
            falls_short = (own.value > goal) & (limits(own.hits, own.total, self.confidence)[0] < goal)
            needed = size_needed(np.where(falls_short, own.total - own.hits, 0), goal, limits, self.confidence)
            values[f"{_PANELS[side]}_needed"] = np.where(falls_short, needed, np.nan)
        if for_sentence and self.interval == "none" and not wants_limits:
            # A PPV of 0 or 1 keeps its limits even so, or the sentence would claim certainty.
            values["ppv_low"] = np.where(values["ppv"] % 1 == 0, values["ppv_low"], np.nan)
        return values


def _warn_of_totals(rows: CheckedRows, test: Accuracy) -> None:
    counted = rows.sound & test.sensitivity.is_counted & test.specificity.is_counted
    if counted.any():
        rows.add(SUMMED, counted & totals.by_label(rows.block, rows.layout.labels) & (rows.block.lines.rows > 0))


def _has_counts(columns: Collection[str]) -> bool:
    """Tell whether both sides of a table are counts, which give the study's own prevalence."""
    return all(
        any(form.is_given(columns) and form.columns[0].kind is Kind.COUNT for form in each.forms) for each in ACCURACY
    )
