"""The examples in sample_data give their exact answers, through the command and through pandas."""

from math import e, sqrt

import pandas as pd
import pytest
from pytest import approx

import bayes_batch
from bayes_batch.spec.options import as_command
from tests.support import SAMPLES, command

BOWEL = {"map": {"source": "fetus"}, "evidence": ["echogenic"]}
SCREENED = {"map": {"source": "fetus"}, "evidence": ["echogenic", "father screens negative"]}
MACHINES = {"posterior": [10 / 24, 9 / 24, 5 / 24], "evidence": [0.024] * 3, "rank": [1, 2, 3]}
COUNTS = {"expected_tp": [45], "expected_fp": [190], "expected_fn": [5], "expected_tn": [760]}
EXAMPLES = [
    ("drug_test", "diagnostic", {}, {"ppv": [9 / 47, 5 / 24, 18 / 37], **COUNTS}),
    ("rare_cancer", "diagnostic", {}, {"ppv": [1 / 11]}),
    ("three_machines", "partition", {}, MACHINES),
    ("three_machines_counts", "partition", {}, MACHINES),
    ("machine_c", "update", {}, {"posterior": [5 / 24]}),
    ("patterned_beetle", "update", {}, {"posterior": [98 / 5093]}),
    ("testing_twice", "update", {}, {"posterior": [1 / 2, 10 / 11, 1 / 2, 10 / 101], "lr_used": [10, 10, 10, 10 / 91]}),
    ("carrier_risks", "partition", {}, {"posterior": [1 / 17, 16 / 17, 1 / 6, 5 / 6, 1, 0], "joint": [1 / 32, 1 / 2]}),
    ("carrier_risks", "partition", {}, {"evidence": [17 / 32, 17 / 32, 0.4, 0.4, 1 / 144]}),
    ("puzzles", "partition", {}, {"posterior": [1 / 3, 2 / 3, 0, 1 / 3, 2 / 3, 0, 1 / 3, 1 / 3, 1 / 3, 0]}),
    ("pooling_after_multiplying", "partition", {}, {"posterior": [41 / 66, 25 / 66], "rows_pooled": [2, 1]}),
    ("echogenic_bowel", "partition", BOWEL, {"posterior": [2200 / 3433]}),
    ("echogenic_bowel", "partition", SCREENED, {"posterior": [11000 / 70733]}),
    ("bayes_own_problem", "rate", {"beta_prior": "uniform"}, {"posterior_mean": [1 / 3]}),
    ("noisy_reading", "measurement", {}, {"posterior_mean": [12.4], "posterior_sd": [sqrt(0.8)]}),
    ("measured_marker", "update", {}, {"lr_used": [e**2], "posterior": [e**2 / (9 + e**2)]}),
]


@pytest.mark.parametrize("face", ["command", "function", "method"])
@pytest.mark.parametrize(("name", "analysis", "options", "answers"), EXAMPLES)
def test_example(face, name, analysis, options, answers):
    path = SAMPLES / f"{name}.csv"
    if face == "command":
        result = command(f"run '{path}' -o - {' '.join(as_command(options))}").table
    elif face == "function":
        result = getattr(bayes_batch, analysis)(bayes_batch.read(path), **options)
    else:
        result = getattr(bayes_batch.read(path).bayes, analysis)(**options)
    assert set(result.status) == {"ok"}
    for column, expected in answers.items():
        assert list(result[column][: len(expected)]) == approx(expected, rel=1e-12, abs=0)


def test_the_sample_workbook_has_a_sheet_for_each_analysis():
    run = command(f"run '{SAMPLES / 'examples.xlsx'}' -o out.xlsx --json")
    assert run.code == 0
    analyses = [table["analysis"] for table in run.json["files"][0]["tables"]]
    assert analyses == [
        "diagnostic",
        "update",
        "partition",
        "rate",
        "measurement",
        "diagnostic",
        "combine",
        "partition",
        "partition",
    ]
    sheets = pd.read_excel("out.xlsx", None, engine="openpyxl")
    assert sheets["Specimens"][["tp", "fn", "fp", "tn", "n_invalid"]].to_numpy().tolist() == [[27, 3, 2, 66, 2]]
    assert list(sheets["Two strategies"].sensitivity_used) == approx([0.94, 0.94 * 0.99])
    assert list(sheets["Bayes table"].posterior) == approx([1 / 17, 16 / 17])
    assert list(sheets["Parts"].sort_values("machine").posterior) == approx(MACHINES["posterior"])
