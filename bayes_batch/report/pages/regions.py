"""The totals of a test or a strategy over all its regions, where each row has its own number of people."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.overall import of_all_regions
from bayes_batch.report import wording
from bayes_batch.report.page import PageTable
from bayes_batch.report.sample import Sample
from bayes_batch.spec.options import several
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.text import counted


def totals(sample: Sample) -> tuple[Sample, list[str]] | None:
    """Return a row for each test, and its label."""
    if not _can_be_summed(sample):
        return None
    if (groups := _by_test(sample)) is None:
        return None
    labels, values = sample.labels(with_second_table=False)[1], of_all_regions(sample.results, groups)
    firsts = sample.take(groups.firsts)
    kept = {name: each for name, each in firsts.values.items() if name.startswith(("sensitivity", "specificity"))}
    return replace(firsts, values=kept | values, computed=groups.count), _labels(sample, groups, labels)


def _can_be_summed(sample: Sample) -> bool:
    return "people_tested" in sample and "expected_tn" in sample and sample.computed == len(sample)


def _by_test(sample: Sample) -> Groups | None:
    """Return the rows of each test, unless they are no regions whose people add up."""
    prevalences = several(getattr(sample.table.analysis, "prevalence", ()))
    labels = sample.labels(with_second_table=False)[1]
    has_regions = any(column.in_second_table for column in sample.table.columns)
    apart = [sample["sensitivity_used"], sample["specificity_used"]]
    apart = [labels] if has_regions and len(set(labels)) < len(labels) else apart
    apart += [sample["prevalence_used"]] if prevalences else []
    groups = Groups.of([pa.array(each).dictionary_encode() for each in (*apart, sample["cutoff"])], len(sample))
    if groups.count < len(sample):
        return groups
    if len(set(sample["people_tested"])) < 2 or prevalences[1:] or sample.table.names:
        return None
    return Groups(np.zeros(len(sample), int), 1)  # each region has a test of its own


def _labels(sample: Sample, groups: Groups, labels: Sequence[str]) -> list[str]:
    """Name each total by words that all its rows have."""
    for texts in (labels, *map(sample.texts, sample.table.labels)):
        if len(set(zip(groups.codes, texts, strict=True))) == groups.count and all(texts):
            return [texts[row] for row in groups.firsts]
    return ["All"] if groups.count == 1 else [f"Test {number}" for number in range(1, groups.count + 1)]


def counts(sample: Sample, cell: str) -> list[str]:
    return wording.amounts(*sample.limits(f"expected_{cell}"))


def table(sample: Sample, labels: Sequence[str]) -> PageTable:
    rows, chosen = sample.extremes(sample["ppv"], "PPV", noun="tests")
    shown = sample.take(rows)
    columns = {
        "In all": [labels[row] for row in rows],
        "People tested": wording.amounts(shown["people_tested"]),
        "Found": counts(shown, "tp"),
        "Missed": counts(shown, "fn"),
        "False alarms": counts(shown, "fp"),
        "PPV": shown.percents("ppv"),
    }
    return PageTable.of(columns, f"{chosen}Totals over {counted(int(shown['regions'][0]), 'row')}.")


def answer(sample: Sample, labels: Sequence[str]) -> list[str]:
    found, missed, alarms = (counts(sample, cell) for cell in ("tp", "fn", "fp"))
    return [
        f"Of {sample['people_tested'][row]:,.0f} people in all, "
        f"{'the test' if labels[row] == 'All' else labels[row]} would find "
        f"{found[row]} cases, miss {missed[row]} and raise {alarms[row]} false alarms."
        for row in range(min(len(sample), 2))
    ]
