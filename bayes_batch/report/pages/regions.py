"""The totals of a test or a strategy over all its regions, where each row has its own number of people."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.overall import of_all_regions
from bayes_batch.report import labelling
from bayes_batch.report.page import PageTable
from bayes_batch.report.sample import Sample
from bayes_batch.spec.options import several
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.text import counted


def totals(sample: Sample) -> Sample | None:
    """Return a labelled row for each test."""
    if not ("people_tested" in sample and "expected_tn" in sample and sample.is_whole):
        return None
    sample = labelling.labelled(sample, with_second_table=False)
    if (groups := _by_test(sample)) is None:
        return None
    firsts = _firsts(sample, groups)
    kept = {name: each for name, each in firsts.values.items() if name.startswith(("sensitivity", "specificity"))}
    return replace(firsts, values=kept | of_all_regions(sample.results, groups), computed=groups.count)


def _by_test(sample: Sample) -> Groups | None:
    """Return the rows of each test, unless they are no regions whose people add up."""
    prevalences = several(getattr(sample.table.analysis, "prevalence", ()))
    has_regions = any(column.in_second_table for column in sample.table.columns)
    apart = [sample["sensitivity_used"], sample["specificity_used"]]
    apart = [sample.labels] if has_regions and len(set(sample.labels)) < len(sample) else apart
    apart += [sample["prevalence_used"]] if prevalences else []
    groups = Groups.of([pa.array(each).dictionary_encode() for each in (*apart, sample["cutoff"])], len(sample))
    if groups.count < len(sample):
        return groups
    if len(set(sample["people_tested"])) < 2 or prevalences[1:] or sample.table.names:
        return None
    return Groups(np.zeros(len(sample), int), 1)  # each region has a test of its own


def _firsts(sample: Sample, groups: Groups) -> Sample:
    """Return the first row of each test, labelled by words that all its rows have."""
    for each in (sample, *(sample.labelled_by([index]) for index in sample.table.labels)):
        if len(set(zip(groups.codes, each.labels, strict=True))) == groups.count and all(each.labels):
            return each.take(groups.firsts)
    names = ["All"] if groups.count == 1 else [f"Test {number}" for number in range(1, groups.count + 1)]
    return replace(sample.take(groups.firsts), labels=names, subjects=names)


def table(sample: Sample) -> PageTable:
    rows, chosen = sample.extremes(sample["ppv"], "PPV", noun="tests")
    shown = sample.take(rows)
    columns = {
        "In all": shown.labels,
        "People tested": shown.amounts("people_tested"),
        "Found": shown.amounts("expected_tp"),
        "Missed": shown.amounts("expected_fn"),
        "False alarms": shown.amounts("expected_fp"),
        "PPV": shown.percents("ppv"),
    }
    return PageTable.of(columns, f"{chosen}Totals over {counted(int(shown['regions'][0]), 'row')}.")


def answer(sample: Sample) -> list[str]:
    found, missed, alarms = (sample.amounts(f"expected_{cell}") for cell in ("tp", "fn", "fp"))
    return [
        f"Of {sample['people_tested'][row]:,.0f} people in all, {'the test' if name == 'All' else name} would find "
        f"{found[row]} cases, miss {missed[row]} and raise {alarms[row]} false alarms."
        for row, name in enumerate(sample.subjects[:2])
    ]
