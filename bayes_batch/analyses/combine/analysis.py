"""The declaration of combine, and the way from its tests to its rows of results."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from functools import reduce
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses import accuracy, proportions
from bayes_batch.analyses.accuracy import ACCURACY
from bayes_batch.analyses.analysis import Calculation, Ungrouped, grouped_by
from bayes_batch.analyses.combine.strategies import Strategies, against_the_first
from bayes_batch.analyses.diagnostic.prediction import DEFAULT_METHODS, LATER, Prediction
from bayes_batch.analyses.diagnostic.results import FURTHER, INTERVALS, TARGETS, TESTED, USUAL
from bayes_batch.analyses.pooling.entries import EntryReader, Figures
from bayes_batch.analyses.pooling.groups import LaterInputs, group_recorder, named_rows, own_labels
from bayes_batch.analyses.pooling.reducers import Gathering
from bayes_batch.analyses.pooling.rows import Keys, PooledRows
from bayes_batch.analyses.proportions import Proportion
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.cells.parsing import option_number
from bayes_batch.errors import UsageError
from bayes_batch.formulas import posterior
from bayes_batch.messages import advised, option, worded
from bayes_batch.problems import rules
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.rows import skipped_rows
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.forms import resolve_input
from bayes_batch.rows.layout import Layout
from bayes_batch.rows.recorder import ProblemRecorder
from bayes_batch.spec.columns import Column, Input, Kind
from bayes_batch.spec.options import Option, Value, several
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.spec.request import FOUR_CELLS, Request
from bayes_batch.spec.results import ACCEPTED, Result, ResultStyle, Values
from bayes_batch.tables import hashes, keys
from bayes_batch.tables.arrays import Integers, Mask
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Table

STRATEGY = Column("strategy", Kind.KEY, "The strategy that the test is a part of.")
RULE = Input.of(Column("rule", Kind.RULE, "serial: all tests must be positive. parallel: one positive is enough."))
STEP = Input.of(Column("step", Kind.STEP, "The order in which a strategy's tests are done."), optional=True)
COST = Input.of(Column("cost", Kind.COST, "What one test costs."), optional=True)

SOME_DEPENDENCE = 0.1
EFFORT = (
    Result(
        "tests_per_person",
        ResultStyle.RATIO,
        "How many tests a person gets on average. Testing stops once the verdict is settled.",
    ),
    Result("p_discordant", ResultStyle.PROBABILITY, "The chance that a person's tests disagree."),
    Result(
        "ppv_if_dependent",
        ResultStyle.PROBABILITY,
        "The PPV at a dependence of 0.1, or at --dependence if that is greater.",
    ),
    Result("expected_fn_if_dependent", ResultStyle.AMOUNT, "The missed cases at that dependence."),
)
AGAINST_THE_FIRST = (
    Result("extra_cases", ResultStyle.AMOUNT, "How many more cases it finds than the first strategy."),
    Result("extra_false_diagnoses", ResultStyle.AMOUNT, "How many more false diagnoses it gives than that one."),
)
COSTS = (
    Result("cost_per_person", ResultStyle.AMOUNT, "What a person's tests cost on average."),
    Result("cost_per_case", ResultStyle.AMOUNT, "What the tests cost for each true positive that they find."),
    Result("extra_cost", ResultStyle.AMOUNT, "How much more it costs than the first strategy, for all who are tested."),
    Result("cost_per_extra_case", ResultStyle.AMOUNT, "That cost for each further case. Empty where it finds no more."),
)
NO_ONE_RULE = Rule(
    "no-one-rule",
    "The tests of a strategy have no rule, or different ones.",
    advised("{cell} needs one rule for all its tests.", "Write serial or parallel, or pass ", option("rule"), "."),
)
NO_STUDY = Rule(
    "no-study",
    "A test's counts hold nobody with the condition, or nobody without.",
    "{cell} has no accuracy, as one side of its counts is empty.",
)
NO_ORDER = Rule(
    "no-order",
    "Two tests of a strategy have the same step.",
    "{cell} has two tests with the same step, so they count in the order of their rows.",
    Status.WARNING,
)
EXAMPLE = """\
strategy;test;rule;sensitivity;specificity;cost;prevalence
Screen only;Rapid test;serial;90%;80%;2;1%
Screen and confirm;Rapid test;serial;90%;80%;2;1%
Screen and confirm;Lab test;serial;95%;85%;10;1%"""
_MOST_SHOWN = 10_000  # tests, among which the page finds those that it lists
_FIELDS = [each.name for each in fields(Proportion)]


@dataclass(frozen=True, kw_only=True)
class Combine(Prediction):
    """Tests in series or in parallel: what a testing strategy finds, misses and costs."""

    name = "combine"
    asks = "How good are several tests, done together?"
    usual_options = ("prevalence", "rule")
    catalogue = (*USUAL, *FURTHER, *TARGETS, *INTERVALS, *EFFORT, *AGAINST_THE_FIRST, *COSTS, ACCEPTED, TESTED)
    assumptions = (
        "The tests err independently, in those with the condition and in those without, unless a dependence is given.",
        "In series, a person is positive only if every test is. In parallel, one positive test is enough.",
        "Testing stops once the verdict is settled.",
        "An input with counts or an interval passes its error to the results, and a bare number is taken as exact.",
    )

    rule: Annotated[
        Literal["serial", "parallel"] | None, Option("All tests must be positive (serial), or one (parallel).")
    ] = None
    dependence: Annotated[Value, Option("How far the tests err together, from 0 to 1.", "D")] = 0
    ungrouped: Ungrouped = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.together <= 1:
            raise UsageError(worded(option("dependence"), " must lie from 0 to 1."))

    @property
    def together(self) -> float:
        """Return --dependence as a number."""
        kind = Kind.PROBABILITY if "%" in str(self.dependence) else Kind.NUMBER
        return option_number(option("dependence"), self.dependence, kind)

    def requests(self, options: ReadingOptions) -> list[Request]:
        request = self._request(options, (*ACCURACY, RULE, STEP, COST), EXAMPLE, lambda _: False)
        request = replace(request, values={**request.values, "rule": several(self.rule)})
        by = grouped_by(self.by, self.ungrouped)
        return [replace(request, grouping=STRATEGY, by=by, by_adds=not self.ungrouped, pools_first=True)]

    def claims(self, inputs: Collection[str]) -> bool:
        return True

    def calculation(self, layout: Layout, table: Table, explain: bool) -> Calculation:
        has_limits = layout.has_intervals or any(each.column.kind is Kind.COUNT for each in layout.bindings.values())
        has_costs = "cost" in layout.bindings
        results = self._results(has_limits, last=EFFORT + AGAINST_THE_FIRST + (COSTS if has_costs else ()))
        methods = DEFAULT_METHODS if has_limits or any(each in INTERVALS for each in results) else None
        later = LaterInputs(layout, LATER)

        def conclude(pool: PooledRows, groups: Groups, figures: Figures) -> AnalysedRows:
            problems = group_recorder(pool, layout)
            strategies = _strategies(problems, groups, figures)
            combined = later.read(pool.with_problems(problems))
            rows, origin = combined.rows, combined.origin
            test = strategies.accuracy(self.together, self.confidence)[origin]
            values = self.predict(rows, test, results, methods)
            prevalence = values["prevalence_used"]
            ill, well = strategies.effort(self.together)
            values |= {name: prevalence * ill[name][origin] + (1 - prevalence) * well[name][origin] for name in ill}
            values["cost_per_case"] = values["cost_per_person"] / (prevalence * test.sensitivity.value)
            values |= self._if_dependent(strategies, origin, values)
            values |= _against_the_first(values, combined.pool, layout, rows.sound)
            if has_costs:
                uncosted = np.isnan(ill["cost_per_person"][origin])
                rows.add(rules.UNDEFINED, rows.sound & uncosted, result="cost", reason="one of its tests has none")
            shown = {
                "test": "name",
                "sensitivity": "sensitivity value",
                "specificity": "specificity value",
                "cost": "cost",
            }
            details = pd.DataFrame({name: figures[own][:_MOST_SHOWN] for name, own in shown.items()}).drop_duplicates()
            return replace(combined.analysed(values), details=details)

        entries = EntryReader(later.earlier, self._read_tests, later.shared)
        return Calculation(results, Gathering(entries, conclude), shown=later.shown)

    def _if_dependent(self, strategies: Strategies, origin: Integers, values: Values) -> Values:
        sensitivity, missed, fpr = (each[origin] for each in strategies.rates(max(self.together, SOME_DEPENDENCE)))
        return {
            "ppv_if_dependent": posterior(values["prevalence_used"], sensitivity, fpr),
            "expected_fn_if_dependent": (values["expected_tp"] + values["expected_fn"]) * missed,
        }

    def _read_tests(self, rows: CheckedRows) -> tuple[Figures, Keys]:
        """Return each test's rule, step, cost, accuracy and name, and the keys of its strategy."""
        skipped_rows.skip_totals(rows)
        names = named_rows(rows)
        test = accuracy.of_rows(rows)
        accuracy.warn_if_overconfident(rows, test)
        proportions.warn_of_other_levels(rows, self.confidence)
        rows.add(NO_STUDY, rows.sound & np.isnan(test.sensitivity.value + test.specificity.value))
        every_row = np.ones(len(rows), bool)
        figures: Figures = {
            each.name: resolve_input(rows, each, excused=every_row)[each.name] for each in (RULE, STEP, COST)
        }
        figures |= _flattened("sensitivity", test.sensitivity.at(self.confidence))
        figures |= _flattened("specificity", test.specificity.at(self.confidence))
        label = own_labels(rows.layout)[:1]
        figures["which"] = hashes.of_rows(list(map(rows.key, label)), len(rows))
        figures["name"] = np.full(len(rows), "", object)
        figures["name"][:_MOST_SHOWN] = keys.names(rows.block[:_MOST_SHOWN], label).to_numpy(zero_copy_only=False)
        return figures, {"name": names}


def _flattened(side: str, proportion: Proportion) -> Figures:
    return {f"{side} {name}": getattr(proportion, name) for name in _FIELDS}


def _unflattened(side: str, tests: Figures) -> Proportion:
    return Proportion(*(tests[f"{side} {name}"] for name in _FIELDS))


def _strategies(problems: ProblemRecorder, groups: Groups, figures: Figures) -> Strategies:
    """Put the tests in their order, and check that each strategy has one order and one rule."""
    steps = figures["step"]
    order, _ = groups.order(None if np.isnan(steps).all() else steps, stable=True)
    tests = {name: each.take(order) for name, each in figures.items() if name != "name"}
    groups = Groups(groups.codes[order], groups.count)
    rule = tests["rule"]
    serial, parallel = groups.sums(rule == 1) > 0, groups.sums(rule == 0) > 0
    has_several = groups.sums(np.ones(len(order))) > 1
    problems.add(NO_ONE_RULE, (serial == parallel) & has_several)
    same_step = np.diff(tests["step"], prepend=np.nan) == 0
    same_strategy = np.diff(groups.codes, prepend=-1) == 0
    problems.add(NO_ORDER, groups.sums(same_step & same_strategy) > 0)

    sensitivity, specificity = _unflattened("sensitivity", tests), _unflattened("specificity", tests)
    alike = reduce(
        hashes.mixed,
        (each.view(np.uint64) for each in (tests["which"], sensitivity.low + 0, specificity.low + 0, groups.codes)),
    )
    same = Groups(pd.factorize(alike)[0], len(order))
    in_series = serial[groups.codes]
    return Strategies(
        groups=groups,
        is_serial=serial,
        open_if_ill=sensitivity.where(in_series, sensitivity.flipped()),
        open_if_well=specificity.flipped().where(in_series, specificity),
        repeats=np.where(tests["which"] != 0, same.running_sum(np.ones(len(order))) - 1, 0).astype(int),
        costs=tests["cost"],
    )


def _against_the_first(values: Values, pool: PooledRows, layout: Layout, is_sound: Mask) -> Values:
    """Set each strategy against the first one that is for the same people."""
    people = np.sum([values[f"expected_{cell}"] for cell in FOUR_CELLS], axis=0)
    settings = [pa.array(each).dictionary_encode() for each in (values["prevalence_used"], np.rint(people))]
    strategy = layout.grouped_by if layout.grouped_by is not None else next(iter(layout.keys[-1:]), None)
    settings += [keys.encode(pool.block.cells(index)) for index in layout.keys if index != strategy]
    if layout.crossed:
        settings.append(pa.array(pool.block.addresses(len(layout.columns) - 1).rows.to_numpy()).dictionary_encode())
    groups = Groups.of(settings, len(people), ~is_sound)
    return against_the_first(values, people, groups)
