"""The page of testing strategies, side by side."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayes_batch.analyses.combine.analysis import SOME_DEPENDENCE
from bayes_batch.report import labelling, wording
from bayes_batch.report.figures import GREY, Axis, Figure, Series
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.pages import diagnostic, regions
from bayes_batch.report.sample import MOST_LISTED, Sample
from bayes_batch.spec.request import FOUR_CELLS
from bayes_batch.tables.arrays import Floats

_SIDE_BY_SIDE = 5


def page(sample: Sample) -> Page:
    sample = labelling.labelled(sample)
    further = [] if sample.details is None else [_tests(sample)]
    if totals := regions.totals(sample):
        further.insert(0, _regions(sample))
        sample = replace(totals, heading=sample.heading_of(sample.table.keys[-1:]))
    sample = sample.relabelled(_as_strategies)
    rows, chosen = sample.extremes(sample["expected_fn"], "number of missed cases")
    shown = sample.take(rows)
    together = getattr(sample.table.analysis, "together", 0)
    assumed = f"The tests of a strategy err independently. Erring together means a dependence of {SOME_DEPENDENCE}"
    if together:
        assumed = f"The tests of a strategy err together in part: their dependence is {together:g}"
    return Page(
        "Testing strategies compared",
        _answer(sample),
        [_table(shown, chosen, together), *further],
        [*diagnostic.people(shown), *_effort(shown)],
        [f"{assumed}, on a scale from 0 to 1.", "Testing stops once the verdict is settled."],
    )


def _as_strategies(sample: Sample, labels: Sequence[str]) -> list[str]:
    return diagnostic.at_prevalences(sample, ["The strategy" if each in ("", "All") else each for each in labels])


def _people(sample: Sample) -> Floats:
    return np.rint(sum(sample[f"expected_{cell}"] for cell in FOUR_CELLS))


def _table(shown: Sample, chosen: str, together: float) -> PageTable:
    """Return a few strategies side by side with all their figures, or many in rows with the main ones."""
    is_few = len(shown) <= _SIDE_BY_SIDE
    people = _people(shown)
    unit = _money(shown)
    money = f" ({unit})" if unit else ""
    err_apart = together < SOME_DEPENDENCE
    columns = {
        shown.heading or "Strategy": shown.labels,
        "People tested": wording.amounts(people) if is_few else None,
        "Prevalence": wording.prevalences(shown["prevalence_used"]),
        "Sensitivity": shown.percents("sensitivity_used") if is_few else None,
        "Specificity": shown.percents("specificity_used") if is_few else None,
        "Cases found": shown.amounts("expected_tp") if is_few else None,
        "Missed cases": shown.amounts("expected_fn"),
        "False diagnoses": shown.amounts("expected_fp"),
        "PPV": shown.percents("ppv"),
        "PPV if tests err together": shown.percents("ppv_if_dependent") if err_apart else None,
        "Missed cases if they do": shown.amounts("expected_fn_if_dependent") if err_apart else None,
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


def _regions(sample: Sample) -> PageTable:
    rows, chosen = sample.highest(sample["people_tested"], "most people")
    shown = sample.take(np.sort(rows))
    columns = {
        shown.heading: shown.labels,
        "People tested": wording.amounts(shown["people_tested"]),
        "Missed cases": shown.amounts("expected_fn"),
        "False diagnoses": shown.amounts("expected_fp"),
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


def _effort(shown: Sample) -> list[Figure]:
    for result, title in (("cost_per_person", "Cost per person"), ("tests_per_person", "Tests per person")):
        if result in shown:
            bars = Series(title, "bars", shown[result], GREY, texts=wording.amounts(shown[result], decimals=2))
            return [Figure("cost", title, Axis.around("", shown[result] * 1.15), [bars], rows=shown.labels)]
    return []


def _answer(sample: Sample) -> list[str]:
    """Compare the strategies in one setting, since a rarer condition alone makes for fewer missed cases."""
    if "regions" in sample:
        return _comparison(sample, f"In all {sample['regions'][0]:,.0f} regions together")
    prevalence, people = sample["prevalence_used"], _people(sample)
    middle = np.argsort(prevalence, kind="stable")[(len(sample) - 1) // 2]
    alike = sample.where((prevalence == prevalence[middle]) & (people == people[middle]))
    at = f" at a prevalence of {wording.prevalence(prevalence[middle])}" if len(alike) < len(sample) else ""
    return _comparison(alike, f"Of {people[middle]:,.0f} people{at}")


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
    more = f"{wording.amounts([cost[row] - cost.min()])[0]} {_money(sample)}".strip()
    return f", and cost {more} more than {names[int(cost.argmin())]}"


def _money(sample: Sample) -> str:
    return next((each.unit or "" for each in sample.table.inputs if each.name == "cost"), "")


def _comparison(sample: Sample, scope: str) -> list[str]:
    missed, false = sample.amounts("expected_fn"), sample.amounts("expected_fp")
    names = [wording.shortened(each, 50) for each in sample.subjects]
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
