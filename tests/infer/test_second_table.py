import numpy as np
import pandas as pd
from pytest import approx

from tests.support import DRUG_PPV, command, frame, piped, sheet, write

TESTS = "test,sensitivity,specificity\nA,0.9,0.8\nB,1,0.8\n"


def test_every_row_meets_every_row_and_each_table_has_its_own_marks():
    write("regions.csv", "Rates tonight\nregion;Prävalenz (%)\nNord;5,0\nSüd;50\n")
    got = piped(TESTS, "run --with regions.csv").table
    assert list(got.test + got.region) == ["ANord", "ASüd", "BNord", "BSüd"]
    assert list(got.ppv) == approx([DRUG_PPV, 9 / 11, 5 / 24, 5 / 6])


def test_a_problem_in_the_second_table_names_its_file_and_a_row_with_no_input_is_an_error():
    write("regions.csv", "region,prevalence\nNorth,0.05\nSouth,\n")
    got = piped(TESTS, "run --with regions.csv").table
    assert list(got.status) == ["ok", "error"] * 2
    assert got.note[1].startswith("B3 of regions.csv (prevalence) has no value")


def test_a_row_needs_exactly_one_match():
    sheet("risks.xlsx", [["notes"]], Risks=[["Age", "prior"], [30, 0.2], [40, 0.1], [40, 0.3]])
    got = piped("age,lr\n30,4\n40,4\n50,4", "update --with risks.xlsx --with-sheet risks --on age").table
    assert list(got.columns[:3]) == ["age", "lr", "prior"]
    assert list(got.posterior) == approx([0.5, np.nan, np.nan], nan_ok=True)
    assert "which 2 rows of the second table" in got.note[1]
    assert 'A4 (age) holds "50", which 0 rows' in got.note[2]


def test_frames_join_as_files_do():
    tests, regions = frame(TESTS).set_axis(["x", "y"]), pd.DataFrame({"test": ["B", "A"], "prevalence": [0.5, 0.05]})
    matched = tests.bayes.diagnostic(with_=regions, on="test")
    assert matched.ppv.to_dict() == approx({"x": DRUG_PPV, "y": 5 / 6})
    crossed = tests.bayes.diagnostic(with_=regions)
    assert (list(crossed.index), list(crossed.test_2)) == (list("xxyy"), list("BABA"))


def test_a_join_past_the_limit_is_refused():
    write("many.csv", "prevalence\n" + "0.1\n" * 5000)
    run = piped("sens,spec\n" + "0.9,0.8\n" * 5000, "run --with many.csv")
    assert run.code == 4
    assert "20,000,000 rows made by --with" in run.err


def test_a_second_table_that_is_missing_is_named():
    write("in.csv", TESTS)
    run = command("run in.csv --with none.csv")
    assert run.code == 4
    assert "none.csv" in run.err
