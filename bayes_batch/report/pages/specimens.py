"""The page of specimens or predictions that were counted against a reference."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bayes_batch.analyses import overall
from bayes_batch.analyses.diagnostic.analysis import Diagnostic
from bayes_batch.formulas.theorem import ppv
from bayes_batch.report import labelling, wording
from bayes_batch.report.figures import COLOURS, GREY, Axis, Figure, Series
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.pages import diagnostic, regions
from bayes_batch.report.sample import MOST_ROWS, Sample, as_arrays
from bayes_batch.spec.options import several
from bayes_batch.spec.request import FOUR_CELLS
from bayes_batch.tables.arrays import Floats, Mask
from bayes_batch.tables.block import concat
from bayes_batch.tables.text import counted, listed, natural_sort_key

_CELLS = (*FOUR_CELLS, "n_invalid")
_ALL = "All"


def page(every: Sample) -> Page:
    analysis, is_agreement = every.table.analysis, bool(every.header("comparator"))
    assumed = ["The comparator may be wrong too." if is_agreement else "The reference is taken as right."]
    every = every.labelled_by(every.table.names)
    order = list(map(natural_sort_key, every.labels))
    sample = every.take(sorted(range(len(every)), key=order.__getitem__))
    is_free = isinstance(analysis, Diagnostic) and "all" in several(analysis.cutoff)
    if is_free:
        sample = _at_the_best_cutoffs(sample)
        assumed.append("Accuracy at a cut-off that was chosen from the same data is optimistic.")
    once = sample.first_of_each(sample.labels, sample["cutoff"])  # and not at each prevalence
    rows, chosen = once.extremes(once["sensitivity_used"], "sensitivity", noun="groups")
    shown = once.take(rows)
    whole = shown if len(set(sample.labels)) == 1 else None
    predicted = sample
    can_be_summed = (
        every.is_whole and not (is_free or every.groups_overlap) and any(once[cell].any() for cell in FOUR_CELLS)
    )
    if whole is None and can_be_summed and isinstance(analysis, Diagnostic):
        of_all = _overall(once, analysis)
        whole = of_all.first_of_each(of_all["cutoff"])
        shown = _appended(shown, whole)
        has_one_prevalence = several(analysis.prevalence) or not _has_a_prevalence(sample)
        if has_one_prevalence and not sample.header("prevalence"):
            predicted = of_all

    tables = [_grid(whole)] if whole and len(whole) == 1 else []
    tables.append(replace(_accuracy(shown, chosen), stressed=range(len(rows), len(shown))))
    if _is_predictive(sample):
        tables.append(_predictive_values(sample, None if predicted is sample else predicted))
    if totals := regions.totals(sample):
        tables.append(regions.table(totals))
    told = _range(shown.relabelled(with_cutoffs)) if whole is None else _answer(whole)
    if is_free and told:
        told[0] = f"{told[0][:-1]}, but the cut-off was chosen from these data, so expect less of new ones."
    if is_free and isinstance(analysis, Diagnostic):
        told.insert(0, _about_the_choice(sample, analysis))
    if _has_a_prevalence(sample) and len(predicted) <= MOST_ROWS:
        told += diagnostic.answer(predicted.relabelled(with_cutoffs))[:1]
    invalid = once.first_of_each(once.labels)["n_invalid"].sum()
    left_out = [f"{counted(int(invalid), 'specimen')} without a valid result cannot be judged."] if invalid > 0 else []
    figures = list(_figures(sample.first(MOST_ROWS), once, shown))
    return Page(
        f"Agreement with the {'comparator' if is_agreement else 'reference'}", told, tables, figures, assumed, left_out
    )


def _has_a_prevalence(sample: Sample) -> bool:
    """Tell whether the PPV is at a prevalence that the user gave."""
    return "ppv" in sample and sample.has_input("prevalence")


def _is_predictive(sample: Sample) -> bool:
    """Tell whether the PPV is worth showing. Against a comparator, it is only at a given prevalence."""
    return "ppv" in sample and (sample.has_input("prevalence") or not sample.header("comparator"))


def _at_the_best_cutoffs(sample: Sample) -> Sample:
    is_chosen = (sample["chosen"] == "yes") & _at_the_first_prevalence(sample)
    youden = pd.Series(sample["sensitivity_used"] + sample["specificity_used"]).fillna(0) + 2 * is_chosen
    best = youden.groupby(list(sample.labels)).transform("idxmax").to_numpy(int)
    return sample.where((sample["cutoff"] == sample["cutoff"][best]) | (best == np.arange(len(sample))))


def _at_the_first_prevalence(sample: Sample) -> Mask:
    prevalence = pd.Series(sample["prevalence_used"])
    return (prevalence == prevalence.groupby(list(sample.labels)).transform("first")).to_numpy()


def _about_the_choice(sample: Sample, analysis: Diagnostic) -> str:
    """Say what the cut-off was chosen for, or that none serves."""
    usual = "has the highest sum of sensitivity and specificity"
    if not analysis.has_a_purpose:
        return f"The cut-off that is shown {usual}."
    first, at = sample.where(_at_the_first_prevalence(sample)), "In this panel"
    if _has_a_prevalence(sample):
        at = f"At a prevalence of {wording.prevalence(first['prevalence_used'][0])}"
    aims = [f"reaches a PPV of {wording.prevalence(analysis.target)}"] if analysis.target else []
    if cost := analysis.cost_of_a_miss:
        aims.append(f"costs less than calling nobody positive, with a miss at {cost:g} false alarms")
    if lacking := first.where(first["chosen"] != "yes").subjects:
        whose = f" of {wording.some(lacking)}" if any(lacking) else ""
        return f"{at}, no cut-off{whose} {listed(aims)}. The one that is shown {usual}."
    which = f"{first['cutoff'][0]:g} is" if len(first) == 1 else "the one that is shown is"
    return f"{at}, {which} the {'cheapest' if cost else 'most sensitive'} cut-off that {listed(aims)}."


def _sides(sample: Sample) -> tuple[str, str]:
    is_agreement = sample.header("comparator")
    return ("positive agreement", "negative agreement") if is_agreement else ("sensitivity", "specificity")


def _accuracy(shown: Sample, chosen: str) -> PageTable:
    columns = {shown.heading: shown.labels, "Cut-off": wording.as_given(shown["cutoff"])}
    if len(shown) > 1:  # a single row has its counts in the 2x2 table
        headers = ("TP", "FN", "FP", "TN", "Invalid")
        columns |= {header: wording.amounts(shown[cell]) for header, cell in zip(headers, _CELLS, strict=True)}
        chosen += "TP and FP are true and false positives, and FN and TN false and true negatives. "
    columns |= {
        _sides(shown)[0].capitalize(): shown.percents("sensitivity_used"),
        _sides(shown)[1].capitalize(): shown.percents("specificity_used"),
        "Overall agreement": wording.percents(shown["overall_agreement"]),
        "Kappa": shown.amounts("kappa", decimals=2),
        "AUC": shown.amounts("auc", decimals=3),
    }
    return PageTable.of(columns, chosen + shown.about_limits("sensitivity_low"))


def _figures(first: Sample, once: Sample, shown: Sample) -> Iterator[Figure]:
    if len(shown) > 1:
        forests = diagnostic.accuracy_forests(shown.relabelled(with_cutoffs), np.array(shown.labels) == _ALL)
        yield from (
            replace(each, title=title.capitalize()) for each, title in zip(forests, _sides(shown), strict=False)
        )
    if first.details is not None:
        yield _roc(once)
        if _has_a_prevalence(first):
            yield _precision_and_recall(once)
    elif _is_predictive(first) and len(shown) == 1:
        yield from diagnostic.people(labelling.labelled(first).relabelled(diagnostic.at_prevalences))
    if _is_predictive(first) and len(set(once.labels)) == 1:
        yield diagnostic.curves(first.relabelled(with_cutoffs))


def with_cutoffs(sample: Sample, labels: Sequence[str]) -> list[str]:
    """Return the labels, with each row's cut-off where there are several."""
    several_cutoffs = len(set(sample["cutoff"])) > 1 and "cutoff" in sample
    return [
        ", ".join(filter(None, [label, f"cut-off {cutoff:g}" if several_cutoffs else ""])) or _ALL
        for label, cutoff in zip(labels, sample["cutoff"], strict=True)
    ]


def _overall(sample: Sample, analysis: Diagnostic) -> Sample:
    """Return the results of all the groups together, at each cut-off and each prevalence."""
    rows, values = overall.of_all_specimens(analysis, sample.results)
    names = [_ALL] * len(rows)
    return replace(sample.take(rows), values=as_arrays(values), labels=names, subjects=names)


def _appended(first: Sample, second: Sample) -> Sample:
    values = {name: np.concatenate([each, second[name]]) for name, each in first.values.items()}
    labels, subjects = [*first.labels, *second.labels], [*first.subjects, *second.subjects]
    return replace(first, block=concat([first.block, second.block]), values=values, labels=labels, subjects=subjects)


def _grid(whole: Sample) -> PageTable:
    test = wording.plain(whole.header("result") or whole.header("score"), "Test")
    reference = wording.plain(whole.header("reference") or whole.header("comparator"), "Reference")
    tp, fn, fp, tn, invalid = (np.nan_to_num(whole[name][0]) for name in _CELLS)
    counts = {
        f"{test} positive": (tp, fp, tp + fp),
        f"{test} negative": (fn, tn, fn + tn),
        "Total": (tp + fn, fp + tn, tp + fn + fp + tn),
    }
    rows = [(name, *wording.amounts(each)) for name, each in counts.items()]
    return PageTable(
        ("", f"{reference} positive", f"{reference} negative", "Total"),
        [*rows, ("Invalid or missing", "", "", f"{invalid:,.0f}")],
        stressed=[2],
    )


def _predictive_values(every: Sample, overall: Sample | None) -> PageTable:
    """Return the PPV and NPV of the first groups, and below them those of all together."""
    sample = labelling.labelled(every.first(MOST_ROWS // 2))
    first = f"These are the first {len(sample)} of {len(every):,} rows. " if len(every) > len(sample) else ""
    if overall is not None:
        sample = _appended(sample, overall.first(MOST_ROWS // 3))
    cutoffs = wording.as_given(sample["cutoff"])
    columns = {sample.heading: sample.labels, "Cut-off": cutoffs if len(set(cutoffs)) > 1 else None}
    return PageTable.of(columns | diagnostic.predictive_values(sample), first + diagnostic.PREDICTIVE_VALUES)


def _range(shown: Sample) -> list[str]:
    """Return the answer for groups that cannot be added up."""
    if "auc" in shown:
        what, values, cells = "AUC", shown["auc"], shown.amounts("auc", decimals=3)
    else:
        what, values, cells = _sides(shown)[0], shown["sensitivity_used"], shown.percents("sensitivity_used")
    worst, best, names = np.nan_to_num(values).argmin(), np.nan_to_num(values).argmax(), shown.subjects
    return [f"The {what} runs from {cells[worst]} for {names[worst]} to {cells[best]} for {names[best]}."]


def _answer(whole: Sample) -> list[str]:
    row = int(np.argmax(np.nan_to_num(whole["sensitivity_used"] + whole["specificity_used"])))
    tp, fn, fp, tn = (whole[name][row] for name in FOUR_CELLS)
    analysis = whole.table.analysis
    test = wording.plain(whole.header("result") or whole.header("score"), "The test")
    if not np.isnan(cutoff := whole["cutoff"][row]):
        test += f" at or {'below' if getattr(analysis, 'low_is_positive', False) else 'above'} {cutoff:g}"
    sides = [
        f"{verb} {right:,.0f} of {right + wrong:,.0f} {who}, a {name} of {whole.percents(f'{name}_used')[row]}"
        for verb, right, wrong, who, name in (
            ("finds", tp, fn, "positives", "sensitivity"),
            ("clears", tn, fp, "negatives", "specificity"),
        )
        if right + wrong
    ]
    found = [f"{test} {', and '.join(sides)}."] if sides else []
    if comparator := whole.header("comparator"):
        positive, negative = (
            whole.percents(f"{name}_used")[row] or "unknown" for name in ("sensitivity", "specificity")
        )
        overall_agreement = wording.percent(whole["overall_agreement"][row])
        kappa = whole.amounts("kappa", decimals=2)[row]
        found = [
            f"{test} has a positive agreement with {wording.plain(comparator)} of {positive}, "
            f"and a negative one of {negative}.",
            f"Overall they agree on {overall_agreement}" + (f", with a kappa of {kappa}." if kappa else "."),
        ]
    if "auc" in whole:
        found.append(
            "Over all cut-offs the area under the ROC curve is "
            f"{whole.amounts('auc', decimals=3)[row]}, where 0.5 is chance and 1 is perfect."
        )
    return found


def _curves(chosen: Sample) -> Iterator[tuple[Sample, Floats, Floats]]:
    """Yield each group that has a colour: its rows, and its true and false positive rates at every cut-off."""
    assert chosen.details is not None
    names = chosen.group_names
    for name in list(dict.fromkeys(names))[: len(COLOURS)]:
        tp, fn, fp, tn = chosen.details.loc[chosen.details["group"] == name, list(FOUR_CELLS)].to_numpy(float).T
        yield chosen.where(np.array(names) == name).or_called("All cut-offs"), tp / (tp + fn), fp / (fp + tn)


def _roc(chosen: Sample) -> Figure:
    series = [Series("Chance", "line", [0, 1], GREY, [0, 1], style=2, in_legend=False)]
    for number, (own, tpr, fpr) in enumerate(_curves(chosen)):
        label, colour, is_alone = own.labels[0], COLOURS[number], len(own) == len(chosen)
        point = f"Cut-off {listed(wording.as_given(own['cutoff'][:4]))}" if is_alone else f"{label}, at the cut-off"
        series += [
            Series(label, "line", [1, *tpr, 0], colour, [1, *fpr, 0], style=number),
            Series(point, "points", own["sensitivity_used"], colour, 1 - own["specificity_used"], in_legend=is_alone),
        ]
    return Figure("roc", "ROC curve", Axis.of_percents("Sensitivity"), series, Axis.of_percents("1 - specificity"))


def _precision_and_recall(chosen: Sample) -> Figure:
    series = []
    for number, (own, recall, fpr) in enumerate(_curves(chosen)):
        precision, colour = ppv(recall, 1 - fpr, own["prevalence_used"][0]), COLOURS[number]
        series += [
            Series(own.labels[0], "line", precision, colour, recall, style=number),
            Series("", "points", own["ppv"][:1], colour, own["sensitivity_used"][:1], in_legend=False),
        ]
    title = f"Precision and recall, at {wording.prevalence(chosen['prevalence_used'][0])}"
    up, across = Axis.of_percents("Precision (PPV)"), Axis.of_percents("Recall (sensitivity)")
    return Figure("precision", title, up, series, across)
