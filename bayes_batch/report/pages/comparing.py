"""What several tests on the same specimens add to their page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from bayes_batch.report import wording
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.pages import specimens
from bayes_batch.report.sample import Sample
from bayes_batch.report.summary import TableSummary

_SIDES = {"sensitivity": "sensitivity", "specificity": "specificity", "auc": "AUC"}


def added_to(page: Page, sample: Sample, summary: TableSummary) -> Page:
    compared = [name for name in _SIDES if f"{name}_difference" in sample]
    if not compared:
        return page
    first = sample.header("result") or sample.header("score") or ""
    later = sample.where(np.isfinite([sample[f"{name}_difference"] for name in compared]).any(axis=0))
    later = later.labelled_by(sample.table.names)
    if compared != ["auc"]:  # which is the same at every cut-off
        later = later.relabelled(specimens.with_cutoffs)
    later = later.first_of_each(later.labels)
    cells = {name: _differences(later, name) for name in compared}
    table = PageTable.of(
        {
            f"Against {first}": later.labels,
            **{_SIDES[name][0].upper() + _SIDES[name][1:]: each for name, each in cells.items()},
        },
        "Each difference is on the specimens that have both results, and in points of percent but for the AUC's.",
    )
    told = [_verdict(later, row, first, cells) for row in range(min(len(later), 3))]
    tables = [table, *page.tables]
    if summary.discordant:
        tables.append(_discordant(summary.discordant, summary.discordant_count))
    return replace(page, answer=[*told, *page.answer], tables=tables)


def _discordant(names: Sequence[str], count: int) -> PageTable:
    which = f"The first {len(names)} of the {count:,}" if count > len(names) else f"The {len(names)}"
    rows = [[*names[at : at + 5], "", "", "", ""][:5] for at in range(0, len(names), 5)]
    caption = f"{which} rows in which the tests disagree."
    return PageTable(["Discordant", *[" "] * 4], rows, caption, on_paper_only=len(names) > 20)


def _differences(sample: Sample, name: str) -> list[str]:
    scale, decimals = (1, 3) if name == "auc" else (100, 1)
    found, low, high = sample.limits(f"{name}_difference")
    return wording.amounts(scale * found, scale * low, scale * high, decimals=decimals)


def _verdict(sample: Sample, row: int, first: str, cells: Mapping[str, list[str]]) -> str:
    """Say where a test is better or worse. An interval around 0 does not show that they are equal."""
    clauses = []
    for name, own in cells.items():
        _, low, high = (each[row] for each in sample.limits(f"{name}_difference"))
        verdict = "is higher" if low > 0 else "is lower" if high < 0 else "is not shown to differ"
        if own[row]:
            clauses.append(f"its {_SIDES[name]} {verdict}, at {own[row]}{'' if name == 'auc' else ' points'}")
    return f"{sample.subjects[row]} against {first}: {'; '.join(clauses)}."
