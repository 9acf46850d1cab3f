"""Every analysis and shape, by every way in, beside the obvious script."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import obvious
import pandas as pd
import tables
from timing import PRODUCT, call, process, race, script

import bayes_batch
from bayes_batch.spec.options import as_command

SMALL, LARGE, MOST_IN_A_SHEET = 200, 1_000_000, 20_000
WAYS = {
    "CSV": ("in.csv", "out.csv"),
    "Parquet": ("in.parquet", "out.parquet"),
    "Data set": ("in", "out.parquet"),
    "xlsx": ("in.xlsx", "out.xlsx"),
}


@dataclass(frozen=True)
class Case:
    name: str
    analysis: str
    make: Callable[[int], pd.DataFrame]
    script: Callable[[pd.DataFrame], pd.DataFrame]
    spoils: str  # the column that has the dirty cells
    answer: str | None  # the result on which the two must agree
    options: dict[str, Any] = field(default_factory=dict)

    def table(self, rows: int, is_dirty: bool) -> pd.DataFrame:
        return tables.spoiled(self.make(rows), self.spoils) if is_dirty else self.make(rows)

    def analyse(self, table: pd.DataFrame) -> pd.DataFrame:
        return getattr(bayes_batch, self.analysis)(table, errors="flag", **self.options)


AT_5 = {"prevalence": "5%"}
CASES = (
    Case("tests", "diagnostic", tables.tests, obvious.tests, "sensitivity", "ppv"),
    Case("2x2 tables", "diagnostic", tables.two_by_two, obvious.two_by_two, "tp", "ppv"),
    Case("likelihood ratios", "diagnostic", tables.ratios, obvious.ratios, "lr_positive", "ppv"),
    Case(
        "specimens by site", "diagnostic", tables.specimens, obvious.specimens, "result", "ppv", AT_5 | {"by": "site"}
    ),
    Case("every cut-off", "diagnostic", tables.scores, obvious.scores, "score", "ppv", AT_5 | {"cutoff": "all"}),
    Case("update", "update", tables.evidence, obvious.evidence, "lr", "posterior"),
    Case("chains", "update", tables.chains, obvious.chains, "lr", "posterior", {"prior": "10%", "by": "case"}),
    Case("log by plant", "partition", tables.log, obvious.log, "defects", "posterior", {"by": "plant"}),
    Case("log by week", "partition", tables.daily_log, obvious.daily_log, "defects", "posterior", {"period": "week"}),
    Case("parts by day", "partition", tables.dated_parts, obvious.parts, "outcome", "rate", {"period": "day"}),
    Case(
        "defect list", "partition", tables.defect_list, obvious.defect_list, "count", "posterior", {"by": "defect_type"}
    ),
    Case("rate", "rate", tables.rates, obvious.rates, "events", "posterior_mean"),
    Case(
        "combine", "combine", tables.strategies, obvious.strategies, "tp", "ppv", {"rule": "serial", "prevalence": "1%"}
    ),
    Case("meta", "meta", tables.studies, obvious.studies, "tp", None, AT_5 | {"by": "group"}),
    Case("measurement", "measurement", tables.readings, obvious.readings, "value", "posterior_mean"),
)


def in_a_frame(case: Case, table: pd.DataFrame, rounds: int) -> float:
    ours, theirs = partial(case.analyse, table), partial(case.script, table)
    costs = race(3 * rounds, ours=partial(call, ours), theirs=partial(call, theirs))
    return costs["theirs"].seconds / costs["ours"].seconds


def in_files(case: Case, source: str, output: str, rounds: int) -> float:
    options = " ".join(as_command(case.options))
    ours = f"{PRODUCT} {case.analysis} {source} {options} --no-explain -o {output}"
    theirs = f"{script('obvious.py')} {case.script.__name__} {source} {output}"
    costs = race(rounds, ours=partial(process, ours, output), theirs=partial(process, theirs, output))
    return costs["theirs"].seconds / costs["ours"].seconds


def check(case: Case) -> None:
    table = case.make(10_000)
    if case.answer:
        np.testing.assert_allclose(*(np.sort(each(table)[case.answer]) for each in (case.analyse, case.script)))


def lines(rows: int, rounds: int, names: list[str]) -> Iterator[str]:
    """Give for each cell the speed-up on a clean table, and on one with a bad cell in 1% of its rows."""
    yield f"| {rows:,} rows | {' | '.join(WAYS)} | Frame |\n|---|{'---|' * (len(WAYS) + 1)}"
    for case in (each for each in CASES if not names or each.name in names):
        check(case)
        cells: dict[str, list[float]] = {way: [] for way in (*WAYS, "Frame")}
        for is_dirty in (False, True):
            table = case.table(rows, is_dirty)
            for way, (source, output) in WAYS.items():
                own = case.table(min(rows, MOST_IN_A_SHEET), is_dirty) if way == "xlsx" else table
                cells[way].append(in_files(case, tables.save(own, source), output, rounds))
            cells["Frame"].append(in_a_frame(case, table, rounds))
        yield f"| {case.name} | " + " | ".join(f"{clean:.2f}/{dirty:.2f}" for clean, dirty in cells.values()) + " |"
