"""What criteria add to a page: a verdict for each, and lines to sign."""

from collections.abc import Iterator
from dataclasses import replace

from bayes_batch.report import labelling, wording
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.pages import diagnostic, specimens
from bayes_batch.report.sample import MOST_LISTED, Sample
from bayes_batch.spec.results import ResultStyle

_SIGNED = PageTable(
    ["Signed", "Name", "Signature", "Date"], [["Done by", "", "", ""], ["Approved by", "", "", ""]], on_paper_only=True
)


def added_to(page: Page, sample: Sample) -> Page:
    sample = labelling.labelled(sample)
    if "cutoff" in sample or len(set(sample.labels)) < len(sample):
        sample = sample.relabelled(specimens.with_cutoffs).relabelled(diagnostic.at_prevalences)
    rows = range(min(len(sample), MOST_LISTED))
    by_criterion = [
        (each.in_words, _figures(sample, each.result), each.met(sample.results))
        for each in sample.table.analysis.criteria
    ]
    lines = [
        [sample.labels[row], words, figures[row], "Met" if met[row] else "Not met"]
        for row in rows
        for words, figures, met in by_criterion
    ]
    headers = [sample.heading, "Criterion", "Figure", "Verdict"]
    table = PageTable.of(dict(zip(headers, zip(*lines, strict=True), strict=True)))
    answer = [_verdict(sample), *_needed(sample), *page.answer]
    return replace(page, answer=answer, tables=[table, *page.tables, _SIGNED])


def _verdict(sample: Sample) -> str:
    if refused := sample.where(sample["accepted"] == "no").subjects:
        return f"Not accepted: {wording.some(refused)}." if any(refused) else "Not accepted."
    return "Every criterion is met." if sample.is_whole else "The column accepted gives each row's verdict."


def _figures(sample: Sample, name: str) -> list[str]:
    style = next(each.style for each in sample.table.analysis.catalogue if each.name == name)
    if style is ResultStyle.TEXT:
        return [each or "" for each in sample[name]]
    if style is ResultStyle.PROBABILITY:
        return wording.percents(sample[name])
    return [f"{each:.4g}" for each in sample[name]]


def _needed(sample: Sample) -> Iterator[str]:
    for who, side in (("positives", "sensitivity"), ("negatives", "specificity")):
        short = sample.where(sample[f"{who}_needed"] > 0).first(3)
        for subject, count in zip(short.subjects, short[f"{who}_needed"], strict=True):
            whose = f" of {subject}" if subject else ""
            yield (
                f"The {side}{whose} passes, but its lower limit would need {count:,.0f} {who}, "
                "with no further wrong result."
            )
