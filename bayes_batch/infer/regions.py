"""The rows that are totals in a table of regions, whose people and cases are added up."""

from dataclasses import replace

import numpy as np

from bayes_batch.infer.question import COUNT_ALL, SKIP_SUMS, Question
from bayes_batch.rows import sums, totals
from bayes_batch.rows.layout import Layout
from bayes_batch.tables.arrays import Floats, Mask
from bayes_batch.tables.block import Block

_CASES_AGREE_WITHIN = 0.05  # since a total's prevalence is rounded


def with_totals(layout: Layout, head: Block) -> Layout:
    """Return the layout with the totals among the regions. Ask about one that is a sum, and does not say so."""
    if (index := layout.input_columns.get("per")) is None or (layout.request.is_summed and not layout.crossed):
        return layout
    numbers, firsts = np.unique(head.addresses(index).rows, return_index=True)
    rows = head[firsts]
    labels = [each for each in layout.labels if layout.in_second_table(each) == layout.in_second_table(index)]
    words = totals.Words.of(rows, next(iter(labels), None), labels[1:], [], counted=False)
    people = np.nan_to_num(layout.parse("per", rows).numbers)
    is_total = words.in_place_of_a_name
    is_total = is_total | sums.among(people[np.newaxis], words.elsewhere, is_total)
    if "prevalence" in layout.input_columns and not layout.options.count_all:
        cases = people * np.nan_to_num(layout.parse("prevalence", rows).numbers)
        while (unlabelled := _sums(people * ~is_total, cases * ~is_total)).any():
            if not layout.options.skip_sums:
                where = rows.addresses(index).name(int(unlabelled.argmax()))
                raise Question(f"{where} has the people and the cases of other regions together.", SKIP_SUMS, COUNT_ALL)
            is_total |= unlabelled
    return replace(layout, region_totals=numbers[is_total]) if is_total.any() else layout


def _sums(people: Floats, cases: Floats) -> Mask:
    """Return the rows that have the people and about the cases of a run of rows beside them, or of all the others."""

    def agree(others: Floats, own: Floats) -> Mask:
        return np.isclose(others, own, _CASES_AGREE_WITHIN, 0)

    found = (2 * people == people.sum()) & agree(cases.sum() - cases, cases) & (np.count_nonzero(people) > 2)
    for step in (1, -1):
        own, ill = people[::step], cases[::step]
        before, ill_before, rows_before = (np.cumsum(each) - each for each in (own, ill, 1.0 * (own > 0)))
        start = np.searchsorted(before, before - own).clip(max=len(own) - 1)
        is_run = (before - before[start] == own) & (rows_before - rows_before[start] > 1)
        found |= (is_run & agree(ill_before - ill_before[start], ill))[::step]
    return found & (people > 0)
