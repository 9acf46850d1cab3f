"""The rows that stand for all groups or all periods together, worked out from the sums of their results."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses.analysis import Analysis
from bayes_batch.analyses.combine.strategies import against_the_first
from bayes_batch.analyses.diagnostic.analysis import Diagnostic
from bayes_batch.analyses.diagnostic.comparing import agreement
from bayes_batch.analyses.meta.studies import COVARIANCE
from bayes_batch.analyses.partition import worse
from bayes_batch.analyses.partition.analysis import Partition
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.formulas import bivariate, change
from bayes_batch.reshape.repeat import repeat
from bayes_batch.rows.layout import Binding, Layout
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.spec.request import FOUR_CELLS
from bayes_batch.spec.results import Values
from bayes_batch.tables import keys
from bayes_batch.tables.arrays import Floats, Integers
from bayes_batch.tables.block import Addresses, Block, Origin, concat, numbered
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Table, TableColumn


def _analysed(analysis: Analysis, columns: Mapping[str, pa.Array], names: int = 0) -> AnalysedRows:
    """Return the results of a small table of counts, each under its input's name. Its first columns may be names."""
    shapes = analysis.requests(ReadingOptions())
    request = next(each for each in shapes if not each.lacks({*columns, "source", *each.fixed}))
    origin = Origin()
    length = len(next(iter(columns.values())))
    block = Block(tuple(columns.values()), Addresses.of(pd.RangeIndex(length), origin))
    bindings = {
        name: Binding(request.columns[name], index)
        for index, name in enumerate(columns)
        if index >= names and name != "date"
    }
    for name, values in request.fixed.items():
        binding = Binding(request.columns[name])
        bindings[name] = replace(binding, constant=binding.constant_of(name, values))
    layout = Layout(
        tuple(TableColumn(header, origin) for header in columns),
        bindings,
        replace(request, options=ReadingOptions(count_all=True)),
        overruled=frozenset(
            form.names for each in request.inputs for form in each.forms if form.is_overruled(bindings)
        ),
        keys=tuple(range(names - 1)),
        source=names - 1 if names else None,
        named={"date": (len(columns) - 1,)} if "date" in columns else {},
    )
    table = repeat(Table.whole(layout.columns, block), request.copies)
    reducer = analysis.calculation(layout, table, False).reducer
    part, rows = reducer.accumulate(next(numbered([concat(table.blocks)])))
    found = reducer.finish(part) or rows
    assert found
    return found


def of_all_specimens(analysis: Diagnostic, counts: Values) -> tuple[Integers, Values]:
    """Return the results of all groups at each cut-off and prevalence, each with a row of `counts` at that cut-off."""
    groups = Groups.of([pa.array(counts["cutoff"]).dictionary_encode()], len(counts["cutoff"]))
    sums = {name: groups.sums(counts[name]) for name in (*FOUR_CELLS, "n_invalid")} | {
        "cutoff": counts["cutoff"][groups.firsts]
    }
    of_counts = replace(analysis, cutoff=(), by=(), period=None, per=1000, results=(), accept=(), miss_cost=None)
    rows = _analysed(of_counts, {name: pa.array(sums[name]) for name in FOUR_CELLS})
    origin = rows.block.lines.rows.to_numpy()
    sums |= agreement(sums, analysis.confidence) if "kappa" in counts else {}
    return groups.firsts[origin], (rows.values or {}) | {name: each[origin] for name, each in sums.items()}


def of_all_periods(
    analysis: Analysis, names: Sequence[pa.Array], types: int | None, periods: pa.Array, counts: Values
) -> AnalysedRows:
    """Return each source over all periods, which are taken as the rows of a log.

    `names` are the keys and then the source. `types` is the key that is the defect type, if one is.
    """
    columns = {f"name {number}": each for number, each in enumerate(names)} | {
        name: pa.array(each) for name, each in counts.items()
    }
    rows = _analysed(Partition(level=analysis.level, ungrouped=True), columns | {"date": periods}, len(names))
    values = rows.values or {}
    if "p_worse" not in values:
        return rows
    compared = [keys.encode(rows.block.cells(at)) for at in range(len(names) - 1) if at != types]
    verdicts = worse.verdicts(values["p_worse"], Groups.of(compared, len(rows.block)), analysis.confidence)
    return replace(rows, values=values | {"is_worse": verdicts})


def of_all_regions(results: Values, groups: Groups) -> Values:
    """Return what each test or strategy finds in all regions. Its error is the same in each, so limits add up."""
    people = results["people_tested"]
    sums, ends = dict[str, Floats](), dict[str, Floats]()
    for cell in (f"expected_{each}" for each in FOUR_CELLS):
        sums[cell] = groups.sums(results[cell])
        for end in (f"{cell}_low", f"{cell}_high"):  # a cell without limits is exact, and adds itself to the others'
            ends[end] = groups.sums(np.nan_to_num(results[end], nan=results[cell]))
            sums[end] = np.where(groups.sums(np.isfinite(results[end])) > 0, ends[end], np.nan)
    tested, tp, fp, found = groups.sums(people), sums["expected_tp"], sums["expected_fp"], results["expected_tp"]
    per_person = ("tests_per_person", "cost_per_person", "p_discordant", "prevalence_used")
    sums |= {name: groups.sums(results[name] * people) / tested for name in per_person}
    unsure = np.where(np.isnan(sums["expected_tp_low"]) & np.isnan(sums["expected_fp_low"]), np.nan, 0)
    sums["expected_fn_if_dependent"] = groups.sums(results["expected_fn_if_dependent"])
    extras = against_the_first(
        sums, tested, Groups.of([pa.array(sums["prevalence_used"].round(12)).dictionary_encode()], groups.count)
    )
    return (
        sums
        | extras
        | {
            "people_tested": tested,
            "regions": groups.sums(np.ones(len(people))),
            "ppv": tp / (tp + fp),
            "ppv_low": unsure + ends["expected_tp_low"] / (ends["expected_tp_low"] + ends["expected_fp_high"]),
            "ppv_high": unsure + ends["expected_tp_high"] / (ends["expected_tp_high"] + ends["expected_fp_low"]),
            "ppv_if_dependent": tp / groups.sums(np.where(found > 0, found / results["ppv_if_dependent"], 0)),
            "cost_per_case": sums["cost_per_person"] * tested / tp,
        }
    )


class Course(NamedTuple):
    """How a rate has moved over its periods."""

    direction: int  # 1 if it is rising beyond chance, -1 if it is falling, and else 0
    since: int | None  # the period at about which it changed
    could_show: bool  # whether a doubling would most likely have been found


def course_of(defects: Floats, sizes: Floats, spreads: Floats, level: float, among: int) -> Course:
    """Judge one of so many series. `spreads` are the dispersions of each period's own rows."""
    from scipy.special import stdtrit

    least = float(np.nan_to_num(pd.Series(spreads).mean()))
    line, step = change.trend(defects, sizes, least), change.step(defects, sizes, least)
    # Each test has half of the level, and counts in either direction.
    threshold = (1 - level) / among / (1 if np.isnan(step.p) else 2)
    found = [each for each in (step, line) if each.p < threshold]
    needed = stdtrit(max(len(defects) - 2, 1), [1 - threshold / 2, 0.8]).sum() * line.error
    return Course(int(np.sign(found[0].size)) if found else 0, step.since if found else None, bool(needed < np.log(2)))


def regions_in_roc_space(pooled: Values, studies: pd.DataFrame, level: float) -> list[Floats]:
    """Return one group's confidence region and prediction region, if it has four studies and both sides vary."""
    from scipy.special import logit

    first, both, second = studies.reindex(columns=COVARIANCE).to_numpy(float)[0] if len(studies) > 3 else [np.nan] * 3
    tau = np.array([pooled["tau_sensitivity"][0], pooled["tau_specificity"][0]])
    correlation = np.nan_to_num(pooled["correlation"][0])
    within, between = (
        np.array([[first, both], [both, second]]),
        np.outer(tau, tau) * [[1, correlation], [correlation, 1]],
    )
    logits = logit([pooled["sensitivity_used"][0], pooled["specificity_used"][0]])
    if not np.isfinite([*(within + between).ravel(), *logits]).all():
        return []
    return [bivariate.region(logits, each, len(studies), level) for each in (within, within + between)]
