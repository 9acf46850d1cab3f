"""The page of testing strategies, side by side."""

from collections.abc import Mapping, Sequence

import numpy as np

from bayes_batch.analyses.combine.analysis import SOME_DEPENDENCE
from bayes_batch.report import wording
from bayes_batch.report.figures import GREY, Axis, Figure, Series
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.pages import diagnostic, regions
from bayes_batch.report.sample import MOST_LISTED, Sample
from bayes_batch.spec.request import FOUR_CELLS
from bayes_batch.tables.arrays import Floats

_SIDE_BY_SIDE = 5


def page(sample: Sample) -> Page:
    heading, labels = sample.labels()
    further = [] if sample.details is None else [_tests(sample)]
    if totals := regions.totals(sample):
        further.insert(0, _regions(sample, heading, labels))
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
        [_table(shown, {heading or "Strategy": names}, chosen, together), *further],
        [*diagnostic.people(shown, names), *_effort(shown, names)],
        [f"{assumed}, on a scale from 0 to 1.", "Testing stops once the verdict is settled."],
    )


def _people(sample: Sample) -> Floats:
    return np.rint(sum(sample[f"expected_{cell}"] for cell in FOUR_CELLS))


def _table(shown: Sample, names: Mapping[str, list[str]], chosen: str, together: float) -> PageTable:
    """Return a few strategies side by side with all their figures, or many in rows with the main ones."""
    is_few = len(shown) <= _SIDE_BY_SIDE
    people = _people(shown)
    unit = _money(shown)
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
        "Missed cases if they do": wording.amounts(shown["expected_fn_if_dependent"])
        if together < SOME_DEPENDENCE
        else None,
        "Tests done": wording.amounts(shown["tests_per_person"] * people),
        f"Cost in all{money}": wording.amounts(shown["cost_per_person"] * people) if is_few else None,
        f"Cost per case found{money}": wording.amounts(shown["cost_per_case"]),
        "More cases than the first": wording.amounts(shown["extra_cases"]) if is_few else None,
        "More false diagnoses": wording.amounts(shown["extra_false_diagnoses"]) if is_few else None,
        f"More cost{money}": wording.amounts(shown["extra_cost"]) if is_few else None,
        f"Cost per further case{money}": wording.amounts(shown["cost_per_extra_case"]),
    }
    caption = f"{chosen}PPV is the chance that a diagnosis is right. {shown.about_limits('ppv_low')}"
    table = PageTable.of(columns, caption)
    return table.on_its_side() if is_few else table


def _regions(sample: Sample, heading: str, labels: Sequence[str]) -> PageTable:
    rows, chosen = sample.highest(sample["people_tested"], "most people")
    shown = sample.take(np.sort(rows))
    columns = {
        heading: [labels[row] for row in np.sort(rows)],
        "People tested": wording.amounts(shown["people_tested"]),
        "Missed cases": regions.counts(shown, "fn"),
        "False diagnoses": regions.counts(shown, "fp"),
        "Tests done": wording.amounts(shown["tests_per_person"] * shown["people_tested"]),
        "Cost": wording.amounts(shown["cost_per_person"] * shown["people_tested"]),
    }
    return PageTable.of(columns, f"{chosen}Each region by itself.")


def _tests(sample: Sample) -> PageTable:
    assert sample.details is not None
    tests = sample.details[:MOST_LISTED]
    columns = {
        "Test": tests["test"].fillna("").tolist(),
        "Sensitivity": wording.percents(tests["sensitivity"].to_numpy(float)),
        "Specificity": wording.percents(tests["specificity"].to_numpy(float)),
        "Price": wording.amounts(tests["cost"].to_numpy(float), decimals=2),
    }
    return PageTable.of(columns, "The tests that the strategies are made of.")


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


def _winner(sample: Sample, cell: str) -> int | None:
    """Return the strategy that has less of an error than every other, beyond their limits."""
    value, low, high = sample.limits(f"expected_{cell}")
    best = int(np.nanargmin(value))
    others = np.delete(np.fmin(low, value), best)
    return best if (np.fmax(high[best], value[best]) < others * (1 - 1e-9)).all() else None


def _price(sample: Sample, names: Sequence[str], row: int) -> str:
    """Return what a strategy costs beyond the cheapest."""
    cost = sample["cost_per_person"] * _people(sample)
    if np.isnan(cost).any() or np.isclose(cost[row], cost.min()):
        return ""
    more = f"{wording.amount(cost[row] - cost.min())} {_money(sample)}".strip()
    return f", and cost {more} more than {names[int(cost.argmin())]}"


def _money(sample: Sample) -> str:
    return next((each.unit or "" for each in sample.table.inputs if each.name == "cost"), "")


def _comparison(sample: Sample, labels: Sequence[str], scope: str) -> list[str]:
    missed, false = regions.counts(sample, "fn"), regions.counts(sample, "fp")
    names = [wording.shortened(each, 50) for each in labels]
    row, safest = int(np.nanargmin(sample["expected_fn"])), _winner(sample, "fp")
    name, price = names[row], _price(sample, names, row)
    if _winner(sample, "fn") is None:
        first = f"no strategy is shown to miss fewer cases than all others: {name} would miss {missed[row]}"
    elif row == safest:
        best = ", the fewest of both" if len(sample) > 1 else ""
        return [f"{scope}, {name} would miss {missed[row]} cases and give {false[row]} false diagnoses{best}{price}."]
    else:
        first = f"{name} would miss the fewest cases, {missed[row]}, with {false[row]} false diagnoses"
    second = "None is shown to give fewer false diagnoses than all others."
    if safest is not None:
        its = f"{false[safest]}, and miss {missed[safest]} cases"
        second = f"{names[safest]} would give the fewest false diagnoses, {its}."
    return [f"{scope}, {first}{price}.", second]
