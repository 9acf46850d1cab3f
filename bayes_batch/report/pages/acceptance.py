"""What criteria add to a page: a verdict for each, and lines to sign."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bayes_batch.report import wording
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.pages import diagnostic, specimens
from bayes_batch.report.sample import MOST_LISTED, Sample
from bayes_batch.spec.results import ResultStyle

_SIGNED = PageTable(
    ["Signed", "Name", "Signature", "Date"], [["Done by", "", "", ""], ["Approved by", "", "", ""]], on_paper_only=True
)


def added_to(page: Page, sample: Sample) -> Page:
    heading, labels = sample.labels()
    if "cutoff" in sample or len(set(labels)) < len(labels):
        labels = diagnostic.at_prevalences(sample, specimens.with_cutoffs(sample, labels))
    rows = range(min(len(sample), MOST_LISTED))
    by_criterion = [
        (each.in_words, _figures(sample, each.result), each.met(sample.results))
        for each in sample.table.analysis.criteria
    ]
    lines = [
        [labels[row], words, figures[row], "Met" if met[row] else "Not met"]
        for row in rows
        for words, figures, met in by_criterion
    ]
    table = PageTable.of(dict(zip([heading, "Criterion", "Figure", "Verdict"], zip(*lines, strict=True), strict=True)))
    refused = [label for label, verdict in zip(labels, sample["accepted"], strict=True) if verdict == "no"]
    verdict = (
        "Every criterion is met."
        if not refused
        else "Not accepted" + (f": {wording.some(refused)}." if any(refused) else ".")
    )
    if not refused and not sample.is_whole:
        verdict = "The column accepted gives each row's verdict."
    return replace(
        page, answer=[verdict, *_needed(sample, labels), *page.answer], tables=[table, *page.tables, _SIGNED]
    )


def _figures(sample: Sample, name: str) -> list[str]:
    style = next(each.style for each in sample.table.analysis.catalogue if each.name == name)
    if style is ResultStyle.TEXT:
        return [each or "" for each in sample[name]]
    return (
        wording.percents(sample[name]) if style is ResultStyle.PROBABILITY else [f"{each:.4g}" for each in sample[name]]
    )


def _needed(sample: Sample, labels: Sequence[str]) -> Iterator[str]:
    for who, side in (("positives", "sensitivity"), ("negatives", "specificity")):
        for row in np.flatnonzero(sample[f"{who}_needed"] > 0).tolist()[:3]:
            whose = f" of {labels[row]}" if labels[row] else ""
            count = sample[f"{who}_needed"][row]
            yield (
                f"The {side}{whose} passes, but its lower limit would need {count:,.0f} {who}, "
                "with no further wrong result."
            )
