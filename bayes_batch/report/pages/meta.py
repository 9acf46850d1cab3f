"""The page of pooled studies: a summary of findings as GRADE has it, forest plots, and ROC space."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bayes_batch.analyses import overall
from bayes_batch.analyses.meta.studies import IMPLAUSIBLE_TAU
from bayes_batch.report import wording
from bayes_batch.report.figures import BLACK, COLOURS, Axis, Figure, Series
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.pages import forests
from bayes_batch.report.sample import MOST_LISTED, Sample
from bayes_batch.spec.request import FOUR_CELLS

_FINDINGS = {"tp": "True positives", "fn": "False negatives", "tn": "True negatives", "fp": "False positives"}
_SIDES = ("sensitivity", "specificity")
_MOST_IN_FULL = 3  # groups, each with a summary of findings of its own
_MOST_DRAWN, _MOST_PREVALENCES = 5, 4


def page(sample: Sample) -> Page:
    sample = sample.labelled_by(sample.table.names)
    groups = replace(sample.first_of_each(sample.labels), computed=len(set(sample.labels)))
    rows, chosen = groups.highest(groups["studies"], "most studies", "groups")
    if len(groups) > _MOST_DRAWN:
        groups = groups.take(rows)
    featured = groups.first(_MOST_DRAWN)
    columns = {
        groups.heading: groups.labels,
        "Studies": wording.amounts(groups["studies"]),
        "Participants": wording.amounts(groups["participants"]),
        "Sensitivity": groups.percents("sensitivity_used"),
        "Specificity": groups.percents("specificity_used"),
        "Sensitivity of a new study": _of_a_new_study(groups, "sensitivity"),
        "Its specificity": _of_a_new_study(groups, "specificity"),
    }
    tables = [PageTable.of(columns, chosen + groups.about_limits("sensitivity_low"))] if len(groups) > 1 else []
    if "expected_tp" in sample:
        tables.append(_findings(sample, groups) if len(groups) <= _MOST_IN_FULL else _in_brief(sample, groups))
    figures, left_out = list[Figure](), []
    if len(groups) > len(featured):
        left_out.append(f"ROC space shows only the {len(featured)} groups with the most studies.")
    if sample.details is not None:
        own = [sample.details[sample.details["group"] == name] for name in groups.group_names]
        figures = [*forests.coupled(groups, own), _roc_space(featured, own[:_MOST_DRAWN])]
        if sum(map(len, own)) > MOST_LISTED:
            left_out.append(f"The forest plot shows only the largest studies. All {sum(map(len, own))} are pooled.")
    assumed = [
        "The studies are pooled by the bivariate binomial model. The intervals are those of the pooled accuracy: "
        "a single new study may lie well outside them."
    ]
    if getattr(sample.table.analysis, "interval", "") == "t":
        assumed.append("The intervals allow for the number of studies (Student's t).")
    told = [*_answer(groups), *_cautions(groups)]
    return Page("Accuracy pooled across studies", told, tables, figures, assumed, left_out)


def _answer(groups: Sample) -> list[str]:
    if len(groups) > _MOST_IN_FULL:
        return [_range(groups, side) for side in _SIDES]
    sensitivity, specificity = groups.percents("sensitivity_used"), groups.percents("specificity_used")
    return [
        f"{f'{name}: in' if name else 'In'} {count:,.0f} {'study' if count == 1 else 'studies'}, "
        f"the sensitivity is {sensitivity[row]} and the specificity {specificity[row]}."
        for row, (name, count) in enumerate(zip(groups.subjects, groups["studies"], strict=True))
    ]


def _of_a_new_study(groups: Sample, side: str) -> list[str]:
    ends = (wording.percents(groups[f"new_{side}_{end}"]) for end in ("low", "high"))
    return [f"{low} to {high}" if low else "" for low, high in zip(*ends, strict=True)]


def _cautions(groups: Sample) -> Iterator[str]:
    expected = [f"a {side} of {each}" for side in _SIDES if (each := _of_a_new_study(groups, side)[0])]
    if len(groups) == 1 and expected:
        yield f"A new study may be expected to have {' and '.join(expected)}."
    if "p_groups_differ" in groups:
        p = groups["p_groups_differ"][0]
        verdict = "differ beyond chance" if p < 1 - groups.table.analysis.confidence else "are not shown to differ"
        yield f"Taken as independent, the groups {verdict} (p {'< 0.001' if p < 0.001 else f'= {p:.2g}'})."
    for side in _SIDES:
        if names := groups.where(groups[f"tau_{side}"] > IMPLAUSIBLE_TAU).subjects:
            which = f" for {wording.some(names)}" if names[0] else ""
            yield f"The studies differ too much for the pooled {side}{which} to be relied on."


def _range(groups: Sample, side: str) -> str:
    values, cells = groups[f"{side}_used"], groups.percents(f"{side}_used")
    low, high = int(np.argmin(values)), int(np.argmax(values))
    return f"The {side} runs from {cells[low]} for {groups.subjects[low]} to {cells[high]} for {groups.subjects[high]}."


def _findings(sample: Sample, groups: Sample) -> PageTable:
    rows: list[Sequence[str]] = []
    for name in groups.labels:
        own = sample.where(np.array(sample.labels) == name).first(_MOST_PREVALENCES)
        rows.append([name, *(f"At a prevalence of {each}" for each in wording.prevalences(own["prevalence_used"]))])
        rows += [[title, *cells] for title, cells in _expected(own, sample).items()]
    width = max(map(len, rows))
    header, *rest = ([*row, *[""] * (width - len(row))] for row in rows)
    return PageTable(header, rest, _caption(sample), range(4, len(rest), 5))


def _in_brief(sample: Sample, groups: Sample) -> PageTable:
    """Return the findings of many groups, with a row for each at as many of its prevalences as fit."""
    names, each = np.array(sample.labels), min(MOST_LISTED // len(groups), _MOST_PREVALENCES)
    shown = sample.take(np.concatenate([np.flatnonzero(names == name)[:each] for name in groups.labels]))
    columns = {shown.heading: shown.labels, "Prevalence": wording.prevalences(shown["prevalence_used"])}
    return PageTable.of(columns | _expected(shown, sample), _caption(sample))


def _expected(shown: Sample, every: Sample) -> dict[str, list[str]]:
    decimals = 0 if np.nanmin(every["expected_tp"] + every["expected_fn"], initial=np.inf) >= 20 else 1
    return {title: shown.amounts(f"expected_{cell}", decimals) for cell, title in _FINDINGS.items()}


def _caption(sample: Sample) -> str:
    per = getattr(sample.table.analysis, "population", None)
    among = f"per {per:,.0f} people tested" if per else "in the people tested"
    return f"Summary of findings: the results to expect {among}. {sample.about_limits('expected_tp_low')}"


def _roc_space(groups: Sample, studies: Sequence[pd.DataFrame]) -> Figure:
    series = [each for row, own in enumerate(studies) for each in _in_roc_space(groups, row, own)]
    across = Axis.around("1 - specificity", *(each.positions for each in series), is_percent=True)
    heights = [*(each.values for each in series), groups["sensitivity_low"], [0.9, 1]]
    up = Axis.around("Sensitivity", *heights, is_percent=True, from_zero=False)
    return Figure("roc", "The studies and the pooled point", up, series, across)


def _in_roc_space(groups: Sample, row: int, studies: pd.DataFrame) -> Iterator[Series]:
    """Yield one group's studies, its pooled point, and the regions or else the interval around that."""
    group, name, is_alone = groups.take([row]), groups.labels[row], len(groups) == 1
    of_studies, colour = (COLOURS[-1], BLACK) if is_alone else (COLOURS[row], COLOURS[row])
    tp, fn, fp, tn = studies[list(FOUR_CELLS)].to_numpy(float).T
    yield Series(name or "Studies", "points", tp / (tp + fn), of_studies, fp / (fp + tn), style=2 + row % 3)
    (y, low, high), (x, right, left) = (group.limits(f"{side}_used") for side in _SIDES)
    pooled = "Pooled" if is_alone else f"Pooled: {name}"
    yield Series(pooled, "points", y, colour, 1 - x, low, high, style=1, in_legend=is_alone)
    if regions := overall.regions_in_roc_space(group.results, studies, group.table.analysis.confidence):
        for style, (kind, (ys, xs)) in enumerate(zip(("Confidence", "Prediction"), regions, strict=True)):
            yield Series(f"{kind} region", "line", ys, colour, 1 - xs, style=style, in_legend=row == 0)
    else:
        ends = [1 - left[0], 1 - right[0]]
        yield Series(f"{name} interval".strip(), "line", [y[0], y[0]], colour, ends, in_legend=False)
