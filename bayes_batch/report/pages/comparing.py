"""What several tests on the same specimens add to their page."""

from collections.abc import Mapping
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
    later = sample.take(np.flatnonzero(np.isfinite([sample[f"{name}_difference"] for name in compared]).any(axis=0)))
    later = later.first_of_each(later.names, later["cutoff"] if compared != ["auc"] else np.zeros(len(later)))
    labels = specimens.with_cutoffs(later, later.names) if compared != ["auc"] else later.names
    cells = {name: _differences(later, name) for name in compared}
    table = PageTable.of(
        {
            f"Against {first}": labels,
            **{_SIDES[name][0].upper() + _SIDES[name][1:]: each for name, each in cells.items()},
        },
        "Each difference is on the specimens that have both results, and in points of percent but for the AUC's.",
    )
    told = [_verdict(later, row, labels[row], first, cells) for row in range(min(len(later), 3))]
    tables = [table, *page.tables]
    if names := summary.discordant:
        which = (
            f"The first {len(names)} of the {summary.discordant_count:,}"
            if summary.discordant_count > len(names)
            else f"The {len(names)}"
        )
        rows = [[*names[at : at + 5], "", "", "", ""][:5] for at in range(0, len(names), 5)]
        tables.append(
            PageTable(
                ["Discordant", *[" "] * 4],
                rows,
                f"{which} rows in which the tests disagree.",
                on_paper_only=len(names) > 20,
            )
        )
    return replace(page, answer=[*told, *page.answer], tables=tables)


def _differences(sample: Sample, name: str) -> list[str]:
    scale, decimals = (1, 3) if name == "auc" else (100, 1)
    found, low, high = sample.limits(f"{name}_difference")
    return wording.amounts(scale * found, scale * low, scale * high, decimals=decimals)


def _verdict(sample: Sample, row: int, label: str, first: str, cells: Mapping[str, list[str]]) -> str:
    """Say where a test is better or worse. An interval around 0 does not show that they are equal."""
    clauses = []
    for name, own in cells.items():
        _, low, high = (each[row] for each in sample.limits(f"{name}_difference"))
        verdict = "is higher" if low > 0 else "is lower" if high < 0 else "is not shown to differ"
        clauses += (
            [f"its {_SIDES[name]} {verdict}, at {own[row]}{'' if name == 'auc' else ' points'}"] if own[row] else []
        )
    return f"{label} against {first}: {'; '.join(clauses)}."
