"""The page of testing strategies, side by side."""

from collections.abc import Mapping, Sequence

import numpy as np

from bayes_batch.analyses.combine.analysis import SOME_DEPENDENCE
from bayes_batch.report import wording
from bayes_batch.report.figures import GREY, Axis, Figure, Series
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.pages import diagnostic, regions
from bayes_batch.report.sample import Sample
from bayes_batch.spec.request import FOUR_CELLS
from bayes_batch.tables.arrays import Floats

_SIDE_BY_SIDE = 5


def page(sample: Sample) -> Page:
    heading, labels = sample.labels()
    if totals := regions.totals(sample):
        heading = sample.heading(sample.table.keys[-1:])
        sample, labels = totals
    labels = diagnostic.at_prevalences(sample, ["The strategy" if each in ("", "All") else each for each in labels])
    rows, chosen = sample.extremes(sample["expected_fn"], "number of missed cases")
    shown, names = sample.take(rows), [labels[row] for row in rows]
    together = getattr(sample.table.analysis, "together", 0)
    assumed = f"The tests of a strategy err independently. Erring together means a dependence of {SOME_DEPENDENCE}"
    if together:
        assumed = f"The tests of a strategy err together in part: their dependence is {together:g}"
    return Page(
        "Testing strategies compared",
        _answer(sample, labels),
        [_table(shown, {heading or "Strategy": names}, chosen, together)],
        [*diagnostic.people(shown, names), *_effort(shown, names)],
        [f"{assumed}, on a scale from 0 to 1.", "Testing stops once the verdict is settled."],
    )


def _people(sample: Sample) -> Floats:
    return np.rint(sum(sample[f"expected_{cell}"] for cell in FOUR_CELLS))


def _table(shown: Sample, names: Mapping[str, list[str]], chosen: str, together: float) -> PageTable:
    """Return a few strategies side by side with all their figures, or many in rows with the main ones."""
    is_few = len(shown) <= _SIDE_BY_SIDE
    people = _people(shown)
    unit = next((each.unit for each in shown.table.inputs if each.name == "cost"), None)
    money = f" ({unit})" if unit else ""
    if_dependent = wording.percents(shown["ppv_if_dependent"])
    columns = {
        **names,
        "People tested": wording.amounts(people) if is_few else None,
        "Prevalence": wording.prevalences(shown["prevalence_used"]),
        "Sensitivity": shown.percents("sensitivity_used") if is_few else None,
        "Specificity": shown.percents("specificity_used") if is_few else None,
        "Cases found": regions.counts(shown, "tp") if is_few else None,
        "Missed cases": regions.counts(shown, "fn"),
        "False diagnoses": regions.counts(shown, "fp"),
        "PPV": shown.percents("ppv"),
        "PPV if tests err together": if_dependent if together < SOME_DEPENDENCE else None,
        "Tests done": wording.amounts(shown["tests_per_person"] * people),
        f"Cost in all{money}": wording.amounts(shown["cost_per_person"] * people) if is_few else None,
        f"Cost per case found{money}": wording.amounts(shown["cost_per_case"]),
    }
    caption = f"{chosen}PPV is the chance that a diagnosis is right. {shown.about_limits('ppv_low')}"
    table = PageTable.of(columns, caption)
    return table.on_its_side() if is_few else table


def _effort(shown: Sample, names: Sequence[str]) -> list[Figure]:
    for result, title in (("cost_per_person", "Cost per person"), ("tests_per_person", "Tests per person")):
        if result in shown:
            bars = Series(title, "bars", shown[result], GREY, texts=wording.amounts(shown[result], decimals=2))
            return [Figure("cost", title, Axis.around("", shown[result] * 1.15), [bars], rows=names)]
    return []


def _answer(sample: Sample, labels: Sequence[str]) -> list[str]:
    """Compare the strategies in one setting, since a rarer condition alone makes for fewer missed cases."""
    if "regions" in sample:
        return _comparison(sample, labels, f"In all {sample['regions'][0]:,.0f} regions together")
    prevalence, people = sample["prevalence_used"], _people(sample)
    middle = np.argsort(prevalence, kind="stable")[(len(sample) - 1) // 2]
    rows = np.flatnonzero((prevalence == prevalence[middle]) & (people == people[middle]))
    at = f" at a prevalence of {wording.prevalences(prevalence[rows])[0]}" if len(rows) < len(sample) else ""
    names = [labels[row] for row in rows.tolist()]
    return _comparison(sample.take(rows), names, f"Of {people[middle]:,.0f} people{at}")


def _comparison(sample: Sample, labels: Sequence[str], scope: str) -> list[str]:
    missed, false = regions.counts(sample, "fn"), regions.counts(sample, "fp")
    surest, safest = (int(np.nanargmin(sample[f"expected_{cell}"])) for cell in ("fn", "fp"))
    first, second = (wording.shortened(labels[row], 50) for row in (surest, safest))
    if surest == safest:
        best = ", the fewest of both" if len(sample) > 1 else ""
        return [f"{scope}, {first} would miss {missed[surest]} cases and give {false[surest]} false diagnoses{best}."]
    return [
        f"{scope}, {first} would miss the fewest cases, {missed[surest]}, with {false[surest]} false diagnoses.",
        f"{second} would give the fewest false diagnoses, {false[safest]}, and miss {missed[safest]} cases.",
    ]
