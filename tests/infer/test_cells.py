import datetime as dt
from decimal import Decimal
from math import inf

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from bayes_batch.cells.parsing import parse
from bayes_batch.spec.columns import Kind
from tests.support import piped, row


def sensitivity(cell, **options):
    return row("diagnostic", {"prevalence": 0.05} | options, sensitivity=cell, specificity="79/80")


def codes(**cells):
    return list(pd.DataFrame([cells]).bayes.check().code)


@pytest.mark.parametrize(
    "cell",
    [
        "0.95",
        ".95",
        "9.5e-1",
        " 0.95\u00a0",
        "０．９５",
        "95%",
        "95 %",
        "95%*",
        "0,95",
        "95·0%",
        "95.0% (not provided)",
        "95 (%)",
        "19 of 20",
        "95%¹",
        Decimal("0.95"),
        np.float32(0.95),
    ],
)
def test_spellings_of_ninety_five_percent(cell):
    got = sensitivity(cell)
    assert (got.sensitivity_used, got.status) == (0.95, "ok")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1 in 1,000", 0.001),
        ("50 per 100,000", 0.0005),
        ("50 per 100 000", 0.0005),
        ("120 ppm", 0.00012),
        ("5‰", 0.005),
        ("1 in a million", 1e-6),
        ("1:1521", 1 / 1522),
    ],
)
def test_spellings_of_a_small_probability(cell, value):
    got = row("update", prior=cell, lr=1)
    assert (got.prior_used, got.status) == (value, "ok")


@pytest.mark.parametrize(
    "cell", ["18/30", "60.0% (18/30)", "18/30 (60.0%)", "60 (18/30)", "60% (18/30; 95% CI 42-75)", "18/30 (60%, 42-75)"]
)
def test_counts_in_a_cell_are_used_and_give_an_interval(cell):
    got = row("diagnostic", sensitivity=cell, specificity="98.8% (79/80)", prevalence="5%")
    assert (got.ppv, got.interval_method, got.status) == (approx(0.716, abs=5e-4), "score", "ok")


@pytest.mark.parametrize("cell", ["70% (18/30)", "18/30 (70%)"])
def test_a_percent_that_disagrees_with_its_counts_is_a_warning(cell):
    got = sensitivity(cell)
    assert (got.sensitivity_used, got.status) == (0.6, "warning")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("96.7% (95% CI 91.8-99.1)", (0.967, 0.918, 0.991)),
        ("0.95 (0.91 to 0.97)", (0.95, 0.91, 0.97)),
        ("44.2 (38.4−50.2)", (0.442, 0.384, 0.502)),
        ("96.7% [91.8*; 99.1*]", (0.967, 0.918, 0.991)),
        ("91,4 (85,5 - 95,5)", (0.914, 0.855, 0.955)),
        ("96.7%, 95% CI 91.8-99.1", (0.967, 0.918, 0.991)),
    ],
)
def test_an_estimate_with_its_interval(cell, expected):
    got = sensitivity(cell)
    assert (got.sensitivity_used, got.sensitivity_low, got.sensitivity_high) == expected


@pytest.mark.parametrize(
    "cell", ["78.1% (77.4-72.2)", "78.1% (78.1-78.1)", "78.1% (80-90)", "78.1% (70--)", "78.1% (70-120)"]
)
def test_a_bad_interval_is_dropped_with_a_warning(cell):
    got = sensitivity(cell)
    assert (got.sensitivity_used, np.isnan(got.sensitivity_low)) == (0.781, True)
    assert "The interval is not used" in got.note


def test_odds():
    assert row("update", prior_odds="1:10", lr=1).prior_odds_used == 0.1
    assert codes(prior_odds="9%", lr=1) == codes(prior_odds="1 in 11", lr=1) == ["wrong-kind"]
    got = row("update", prior="1:10", lr=1)
    assert got.prior_used == 1 / 11
    assert "read as odds: 9.091%. If it means 10%" in got.note


@pytest.mark.parametrize(
    ("cell", "value"), [("10.8×", 10.8), ("3.1x", 3.1), ("inf", inf), ("∞", inf), ("1.5× (0.8-3.0)", 1.5)]
)
def test_ratios(cell, value):
    got = row("update", prior=0.5, lr=cell)
    assert (got.lr_used, got.status) == (value, "ok")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("209 (98.6, 95.9–99.7)", 209),
        ("1 234", 1234),
        ("1'234", 1234),
        ("1,234,567", 1234567),
        ("1.234.567", 1234567),
        ("12.0", 12),
    ],
)
def test_counts(cell, value):
    assert row("rate", events=cell, trials=10**7).observed == value / 10**7


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("86 (100, 95.8–100)", "count-first"),
        ("86 (95%)", "count-first"),
        ("31–91", "range"),
        ("1.1-1.7", "range"),
        *((cell, "inexact") for cell in (">99%", "<0.1", "about 0.9")),
        *((cell, "missing") for cell in ("NA", "n/a", "NR", "NS", "-", "not provided", " ", None)),
        ("#DIV/0!", "excel-error"),
        ("#N/A", "excel-error"),
        (True, "boolean"),
        *((cell, "date") for cell in (dt.date(2025, 1, 25), dt.time(1, 10), "25-Jan", "1/25/2025")),
        *((cell, "unreadable") for cell in ("0.9 0.8", "0.9²", "0.9.", "0..9", "0/0", "high", [0.9])),
        ("31/30", "too-high"),
        (-0.1, "too-low"),
        (inf, "too-high"),
    ],
)
def test_what_is_no_probability_is_an_error_that_says_why(cell, code):
    assert codes(sensitivity=cell, specificity=0.9, prevalence=0.1) == [code]


def test_a_default_fills_what_is_missing_but_never_an_error():
    table = pd.DataFrame({"sensitivity": 0.9, "specificity": 0.8, "prevalence": [0.2, None, "NR", "#DIV/0!", True]})
    got = table.bayes.diagnostic(default={"prevalence": "5%"}, errors="flag")
    assert list(got.prevalence_used) == approx([0.2, 0.05, 0.05, np.nan, np.nan], nan_ok=True)


def test_every_problem_is_found_in_one_run():
    run = piped("Test,Sensitivity,Specificity,Prevalence\nA,1.2,x,\nB,0.9,0.8,0.05\nC,text,1.5,0.1")
    assert list(run.table.status) == ["error", "ok", "error"]
    assert run.table.note[0].startswith("B2 (Sensitivity) holds 1.2, which is above 1. Write 0.95 or 95%. C2")
    assert "D2 (Prevalence) has no value" in run.table.note[0]
    assert "C4 (Specificity) holds 1.5" in run.table.note[2]


@pytest.mark.parametrize(
    ("content", "option", "trials"),
    [
        ('events,trials\n1,"1,234"', "", 1234),
        ("events;trials;sensitivity;specificity\n1;1.234;0,9;0,99", "", 1234),
        ("events;trials;sensitivity;specificity\n1;1,000;0.9;0.99", "", 1000),
        ("events,trials\n1,1.200E+03", "", 1200),
        ("events;trials\n1;1.000", "--decimal ,", 1000),
        ("events;trials\n1;1.000", "--decimal .", 1),
    ],
)
def test_a_mark_in_a_count_is_read_as_the_table_says(content, option, trials):
    assert piped(content, f"rate {option}").table.observed[0] == 1 / trials


@pytest.mark.parametrize("content", ["events;trials\n1;1.000", "events;trials\n1;1,000", "events\ttrials\n1\t1,234"])
def test_a_mark_in_a_count_is_asked_about_where_nothing_tells(content):
    run = piped(content, "rate")
    assert run.code == 4
    assert "B2 (trials)" in run.err
    assert "--decimal" in run.err


SPELLERS = [
    lambda n: f"{n / 10_000}",
    lambda n: f"{n / 10_000:.4f}".replace(".", ","),
    lambda n: f"{n / 100}%",
    lambda n: f" {n / 100:.2f}\u00a0%".replace(".", ","),
    lambda n: f"{n}/10000",
    lambda n: f"{n / 100:.0f}% ({n}/10000)",
    lambda n: f"{n} per 10 000",
    lambda n: f"{n}e-4",
    lambda n: f"{n * 100} ppm",
    lambda n: n / 10_000,
]


@given(st.lists(st.tuples(st.integers(0, 10_000), st.sampled_from(SPELLERS)), min_size=1))
def test_any_value_in_any_spelling_reads_back_exactly(cells):
    got = pd.DataFrame({"prior": [spell(n) for n, spell in cells], "lr": 1}).bayes.update()
    assert list(got.prior_used) == [n / 10_000 for n, _ in cells]


@given(
    st.lists(st.text() | st.text("0123456789.,%/:()-e in"), min_size=20),
    st.sampled_from(Kind),
    st.sampled_from([".", ",", None]),
)
def test_any_text_gives_a_number_or_a_fault_or_is_missing(texts, kind, decimal):
    parsed = parse(pa.array(texts, pa.large_string()), kind, decimal)
    assert not (parsed.refused & ~np.isnan(parsed.numbers)).any()
    unexplained = np.array(texts)[np.isnan(parsed.numbers) & ~parsed.refused]
    assert not any(character in "0123456789" for text in unexplained for character in text)


@pytest.mark.parametrize("cell", ["1" * 100_000 + "x", "1," * 50_000, "(" * 100_000, "1 (" + "1-" * 50_000])
def test_a_huge_cell_is_a_problem_with_a_short_message(cell):
    assert len(row("update", prior=0.5, lr=cell + "/").note) < 300


@pytest.mark.parametrize(
    "cell",
    [
        "0.5 (0.4%-0.6%)",
        "0.5 (0.4-0.6%)",
        "0.5 (0.4-0.6) %",
        "5 (4-6)‰",
        "5 (4-6) per 1000",
        "0.5 [%]",
        "0.5 (percent)",
        "5 (per 1000 births)",
        "0.5 (1 in 200)",
        "1 in 200 (0.5%)",
        "0.005 (0.5%)",
        "0.005 (0.4%-0.6%)",
        "0.5% (n=30)",
    ],
)
def test_a_unit_in_or_after_brackets_counts(cell):
    got = row("update", prior=cell, lr=1)
    assert (got.prior_used, got.status) == (0.005, "ok")


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("5% (1 in 200)", "inconsistent"),
        ("0.5*2", "unreadable"),
        ("(0.5)", "unreadable"),
        ("0.5 (0.4‰-0.6‰)", "unreadable"),
    ],
)
def test_a_cell_that_says_two_things_is_a_problem(cell, code):
    assert codes(prior=cell, lr=1) == [code]
