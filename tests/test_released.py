"""What users stored with a release works unchanged."""

import shutil

import openpyxl
import pandas as pd
import pytest
from pytest import approx

import bayes_batch
from tests.support import DRUG_PPV, ROOT, command

FIRST_ANSWERS = {
    "diagnostic": ("ppv", DRUG_PPV),
    "update": ("posterior", 10 / 34),
    "partition": ("posterior", 10 / 24),
    "rate": ("posterior_mean", 1.5 / 6),
    "measurement": ("posterior_mean", 12.4),
}


@pytest.fixture(autouse=True)
def released(in_own_folder):
    shutil.copytree(ROOT / "tests" / "released", ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("template_*"))


@pytest.mark.parametrize("analysis", FIRST_ANSWERS)
def test_a_filled_template_runs(analysis):
    openpyxl.load_workbook(ROOT / "tests" / "released" / f"template_{analysis}.xlsx").save("filled.xlsx")
    column, answer = FIRST_ANSWERS[analysis]
    assert command("run filled.xlsx --strict -o -").table[column][0] == approx(answer)


def test_a_config_file_runs():
    assert command("diagnostic --config job.toml").code == 0
    assert list(pd.read_csv("out/assays.results.csv").ppv[:2]) == approx([DRUG_PPV, 9 / 11])


@pytest.mark.parametrize("name", ["released.xlsx", "released.csv"])
def test_a_result_opens_whole_and_is_known_as_our_own(name):
    assert list(bayes_batch.read(name, sheet="Results").expected_tp.astype(float)) == approx([45, 1450 / 30])
    assert command(f"diagnostic assays.csv --prevalence 1% -o {name}").code == 0
