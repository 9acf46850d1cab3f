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
    "combine": ("ppv", 9 / 207),
    "meta": ("participants", 315 + 772 + 227 + 253 + 417),
}
RELEASED = ROOT / "tests" / "released"


def copy(release):
    shutil.copytree(RELEASED / release, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("template_*"))


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*/template_*")), ids=lambda path: path.parent.name + path.stem)
def test_a_filled_template_runs(path):
    openpyxl.load_workbook(path).save("filled.xlsx")
    analysis = path.stem.removeprefix("template_")
    column, answer = FIRST_ANSWERS[analysis]
    name = "meta" if analysis == "meta" else "run"
    assert command(f"{name} filled.xlsx --strict -o -").table[column][0] == approx(answer)


def test_a_config_file_of_1_0_runs():
    copy("1.0")
    assert command("diagnostic --config job.toml").code == 0
    assert list(pd.read_csv("out/assays.results.csv").ppv[:2]) == approx([DRUG_PPV, 9 / 11])


def test_a_config_file_of_2_0_runs_and_replaces_its_own_result():
    copy("2.0")
    shares = [10 / 19, 9 / 19, 2 / 8, 6 / 8]
    assert list(bayes_batch.read("machines.parquet").posterior) == approx(shares)
    assert command("run --config job.toml").code == 0
    assert list(pd.read_parquet("machines.parquet").posterior) == approx(shares)


@pytest.mark.parametrize("release", ["1.0", "2.0"])
@pytest.mark.parametrize("name", ["released.xlsx", "released.csv"])
def test_a_result_opens_whole_and_is_known_as_our_own(release, name):
    copy(release)
    assert list(bayes_batch.read(name, sheet="Results").expected_tp.astype(float)) == approx([45, 1450 / 30])
    assert command(f"diagnostic assays.csv --prevalence 1% -o {name}").code == 0
