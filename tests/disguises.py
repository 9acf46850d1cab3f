"""Invented tables with known answers, and the disguises in which they reach the program.

`python -m tests.disguises FIRST LAST` runs the tables of those seeds, and prints the tally.
"""

import csv
import os
import random
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tests.support import command

SYNONYMS = {
    "Machine": ["Press", "Line", "Maschine", "Supplier", "Work center"],
    "Output": ["Produced", "Total", "Gesamtmenge", "Output qty"],
    "Defects": ["Rejects", "Scrap", "Ausschuss", "NOK"],
    "Defect type": ["Scrap reason", "Reason", "Fehlerart"],
    "Date": ["Day", "Datum"],
    "Serial": ["Barcode", "Serial no"],
    "Specimen": ["Sample ID", "Accession", "Patient"],
    "Result": ["Test result", "Ergebnis"],
    "Reference": ["Gold standard", "Truth", "Culture"],
    "Score": ["y_score", "Concentration"],
    "Sensitivity": ["Sens", "TPR"],
    "Specificity": ["Spec", "TNR"],
    "Study": ["Author", "First author"],
    "Patient": ["MRN", "Subject"],
    "Prior": ["Pre-test probability"],
    "LR": ["Likelihood ratio"],
    "Events": ["Positives"],
    "Trials": ["Tested", "Samples"],
}
UNRELATED = {
    "Comment": lambda rng, row: rng.choice(["", "", "checked", "see log"]),
    "Customer": lambda rng, row: rng.choice(["Alder", "Birch"]),
    "Room": lambda rng, row: "R1",
    "Age": lambda rng, row: rng.randint(18, 90),
    "Weight (kg)": lambda rng, row: rng.randint(50, 99),
    "Temperature": lambda rng, row: rng.randint(180, 250) / 10,
    "N°": lambda rng, row: row + 1,
    "Number": lambda rng, row: 4000 + 7 * row,
    "Cost (EUR)": lambda rng, row: rng.randint(100, 9999) / 100,
    "Colour": lambda rng, row: rng.choice(["red", "blue"]),
    "Sex": lambda rng, row: rng.choice("FM"),
    "Signed": lambda rng, row: rng.choice(["AB", "CD"]),
    "Humidity %": lambda rng, row: rng.randint(30, 60),
    "Size": lambda rng, row: rng.choice(["S", "M", "L"]),
    "Quantity (ng)": lambda rng, row: rng.randint(1, 40),
}
_IDS = ("Serial", "Specimen", "Study")


@dataclass
class Case:
    line: str
    rows: list[dict]
    answer: dict  # each result's values, in any order
    summed: tuple = ()  # the columns that a total has the sums of
    disguises: list = field(default_factory=list)
    files: int = 1
    unread: list = field(default_factory=list)


def _shares(rows, amount):
    by_machine = Counter()
    for row in rows:
        by_machine[row["Machine"]] += amount(row)
    return {"posterior": [each / by_machine.total() for each in by_machine.values()]}


def _days_and_machines(rng):
    machines = ["M1", "M2", "M3", "M4"][: rng.randint(2, 4)]
    return [{"Date": f"2026-03-{day:02}", "Machine": each} for day in range(1, rng.randint(2, 5)) for each in machines]


def _log(rng):
    rows = [each | {"Output": rng.randint(200, 999), "Defects": rng.randint(1, 40)} for each in _days_and_machines(rng)]
    return Case("partition", rows, _shares(rows, lambda row: row["Defects"]), ("Output", "Defects"))


def _log_of_types(rng):
    days = [each | {"Output": rng.randint(200, 999)} for each in _days_and_machines(rng)]
    rows = [day | {"Defect type": kind, "Defects": rng.randint(1, 40)} for day in days for kind in ("Burr", "Dent")]
    outputs = [
        sum(day["Output"] for day in days if day["Machine"] == each) for each in {day["Machine"] for day in days}
    ]
    return Case("partition", rows, _shares(rows, lambda row: row["Defects"]) | {"output_total": outputs})


def _parts(rng):
    outcomes = ["FAIL", "PASS", *rng.choices(["PASS", "FAIL"], [3, 1], k=rng.randint(6, 30))]
    rows = [{"Serial": f"S{n}x", "Machine": f"M{n % 3}", "Result": each} for n, each in enumerate(outcomes)]
    return Case("partition", rows, _shares(rows, lambda row: row["Result"] == "FAIL"))


def _defects(rng):
    rows = [{"Machine": f"M{n % 2}", "Defect type": rng.choice(["Burr", "Dent"])} for n in range(rng.randint(5, 20))]
    return Case("partition", rows, _shares(rows, lambda row: 1))


def _two_by_two(line, rows, is_positive):
    cells = Counter((is_positive(row), row["Reference"] == "positive") for row in rows)
    names = {"tp": (True, True), "fp": (True, False), "fn": (False, True), "tn": (False, False)}
    return Case(line, rows, {name: [cells[each]] for name, each in names.items()})


def _panel(rng):
    classes = rng.choice([["positive", "negative"]] * 4 + [["positive"], ["negative"]])
    return [{"Specimen": f"S{n}x", "Reference": rng.choice(classes)} for n in range(rng.randint(6, 30))]


def _specimens(rng):
    rows = [each | {"Result": rng.choice(["positive", "negative"])} for each in _panel(rng)]
    return _two_by_two("diagnostic", rows, lambda row: row["Result"] == "positive")


def _scores(rng):
    rows = [each | {"Score": rng.randint(1, 999) / 100} for each in _panel(rng)]
    return _two_by_two("diagnostic --cutoff 5", rows, lambda row: row["Score"] >= 5)


def _tests(rng):
    pairs = [(rng.randint(60, 99), rng.randint(60, 99)) for _ in range(rng.randint(1, 5))]
    rows = [{"Kit": f"K{n}", "Sensitivity": f"{se}%", "Specificity": f"{sp}%"} for n, (se, sp) in enumerate(pairs)]
    return Case("diagnostic --prevalence 10%", rows, {"ppv": [se / (se + 9 * (100 - sp)) for se, sp in pairs]})


def _studies(rng):
    sizes = {"TP": (30, 99), "FP": (2, 20), "FN": (2, 20), "TN": (100, 300)}
    rows = [{"Study": name} | {cell: rng.randint(*size) for cell, size in sizes.items()} for name in "ABCD"]
    people = sum(row[cell] for row in rows for cell in sizes)
    return Case("meta --prevalence 5%", rows, {"studies": [4], "participants": [people]}, tuple(sizes))


def _chains(rng):
    rows, posteriors = [], []
    for patient in range(rng.randint(1, 4)):
        odds = 1 / 9
        for step in range(rng.randint(1, 3)):
            odds *= (ratio := rng.choice([0.2, 0.5, 2.5, 4, 9]))
            rows.append({"Patient": f"P{patient}", "Prior": "" if step else "10%", "LR": ratio})
            posteriors.append(odds / (1 + odds))
    return Case("update", rows, {"posterior": posteriors})


def _rates(rng):
    rows = [{"Ward": f"W{n % 2}", "Events": rng.randint(1, 30), "Trials": rng.randint(50, 999)} for n in range(6)]
    totals = {name: [sum(row[name] for row in rows[start::2]) for start in (0, 1)] for name in ("Events", "Trials")}
    answer = {"events_total": totals["Events"], "trials_total": totals["Trials"]}
    return Case("rate --by Ward", rows, answer, ("Events", "Trials"))


def _renamed(case, names):
    case.rows = [{names.get(header, header): cell for header, cell in row.items()} for row in case.rows]


def _with_a_sum(case, rng):
    if case.summed:
        name = next(header for header in ("Machine", "Study", "Ward") if header in case.rows[0])
        total = dict.fromkeys(case.rows[0], "") | {each: sum(row[each] for row in case.rows) for each in case.summed}
        total[name] = rng.choice(["Total", "Grand total", "Summe", "Plant", "Combined", "All", ""])
        case.rows.insert(rng.choice([0, len(case.rows), len(case.rows)]), total)


def _with_a_repeat(case, rng):
    if any(header in case.rows[0] for header in _IDS):
        case.rows.append(dict(rng.choice(case.rows)))


def _with_an_idle_source(case, rng):
    if case.summed == ("Output", "Defects"):
        case.rows.append(case.rows[-1] | {"Date": "2026-03-09", "Machine": "M9", "Output": 0, "Defects": 0})
        case.answer["posterior"].append(0)


def _with_unrelated_columns(case, rng):
    case.unread = rng.sample(sorted(UNRELATED), rng.randint(1, 3))
    for header in case.unread:
        cells = [{header: UNRELATED[header](rng, number)} for number in range(len(case.rows))]
        is_first = rng.random() < 0.3
        case.rows = [cell | row if is_first else row | cell for row, cell in zip(case.rows, cells, strict=True)]


def _with_an_unknown_header(case, rng):
    # Nothing can tell that a column with no known name holds the ids of repeated rows.
    headers = [each for each in case.rows[0] if each in SYNONYMS and each not in _IDS]
    if headers:
        _renamed(case, {rng.choice(headers): rng.choice(["Xq", "Feld 7", "col_b"])})


def _with_synonyms(case, rng):
    _renamed(
        case, {each: rng.choice(SYNONYMS[each]) for each in case.rows[0] if each in SYNONYMS and rng.random() < 0.5}
    )


def _in_several_files(case, rng):
    case.files = min(rng.randint(2, 3), len(case.rows))


SHAPES = (_log, _log_of_types, _parts, _defects, _specimens, _scores, _tests, _studies, _chains, _rates)
DISGUISES = (
    _with_an_idle_source,
    _with_a_sum,
    _with_a_repeat,
    _with_unrelated_columns,
    _with_an_unknown_header,
    _with_synonyms,
    _in_several_files,
)


def case_of(seed):
    """A table in some disguises. Every fourth has only unrelated columns added."""
    rng = random.Random(seed)
    case = rng.choice(SHAPES)(rng)
    chosen = [each for each in DISGUISES if rng.random() < 0.3] if seed % 4 else [_with_unrelated_columns]
    for disguise in chosen:
        disguise(case, rng)
    case.disguises = [each.__name__ for each in chosen]
    return case


def saved(case):
    """Write the case's files, and return the command that reads them."""
    shutil.rmtree("tables", ignore_errors=True)
    Path("tables").mkdir()
    for number, rows in enumerate(np.array_split(case.rows, case.files)):
        with Path(f"tables/{number}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([list(case.rows[0]), *(row.values() for row in rows)])
    return f"{case.line} {'tables --stack' if case.files > 1 else 'tables/0.csv'} -o -"


def verdict(case):
    """Return "right", "asked" or "wrong". A row that is an error, and has no result, is not wrong."""
    run = command(saved(case))
    if run.code == 4:
        return "asked"
    table = run.table[run.table.status != "skipped"] if run.code in (0, 3) else {}
    for name, wanted in case.answer.items():
        got = sorted(table[name].dropna()) if name in table else [np.nan]
        if run.code == 3 and all(np.isclose(each, wanted).any() for each in got):
            return "asked"
        if len(got) != len(wanted) or not np.allclose(got, sorted(wanted)):
            return "wrong"
    if case.unread:  # and no number changes with the name of a column that is not read
        _renamed(case, {header: f"Extra {letter}" for header, letter in zip(case.unread, "XYZ", strict=False)})
        again = command(saved(case))
        if again.code != 4 and not again.table[list(case.answer)].equals(run.table[list(case.answer)]):
            return "wrong"
    return "right"


if __name__ == "__main__":
    tally = Counter()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for seed in range(int(sys.argv[1]), int(sys.argv[2])):
            found = verdict(case := case_of(seed))
            tally["only unrelated columns" if seed % 4 == 0 else "disguised", found] += 1
            if found == "wrong":
                print(seed, case.line, case.disguises, list(case.rows[0]), flush=True)
    print(dict(sorted(tally.items())))
