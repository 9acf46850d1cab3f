import json
from math import inf
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from tests.support import DRUG_PPV, command, piped, write

THREE = 'test,sens,spec,prev\n"a ""b""\t\\",0.9,0.8,0.05\nB,0.9,1,0.05\nC,x,1,0.05\n'
READERS = {
    "csv": pd.read_csv,
    "tsv": lambda path: pd.read_csv(path, sep="\t"),
    "parquet": pd.read_parquet,
    "jsonl": lambda path: pd.DataFrame(
        map(json.loads, Path(path).read_text().replace('"Infinity"', "1e999").splitlines())
    ),
}


@pytest.mark.parametrize("kind", READERS)
def test_each_format_holds_text_numbers_infinity_and_gaps_and_may_be_replaced(kind):
    write("in.csv", THREE)
    assert [command(f"run in.csv -o out.{kind}").code for _ in range(2)] == [3, 3]
    got = READERS[kind](f"out.{kind}")
    assert (got.test[0], got.ppv[0], got.lr_positive[1]) == ('a "b"\t\\', approx(DRUG_PPV, rel=1e-14), inf)
    assert (list(got.ppv.isna()), list(got.note.isna())) == ([False, False, True], [True, False, False])
    assert "meaning" not in got


def test_parquet_columns_keep_their_types():
    table = pd.DataFrame(
        {"day": pd.to_datetime(["2025-01-25"]), "tags": [["a"]], "n": [7], "prior": [0.2], "lr": [4.0]}
    )
    table.to_parquet("in.parquet")
    assert command("run in.parquet -o out.parquet").code == command("run in.parquet").code == 0
    got = pd.read_parquet("out.parquet")
    pd.testing.assert_frame_equal(got[table.columns], pd.read_parquet("in.parquet"))
    assert got.posterior[0] == 0.5


def test_text_that_a_spreadsheet_would_run_gets_an_apostrophe():
    labels = ["=1+1", "+x", "-2+3", "@a", "\tb", "-5", "+1.5e3", "-", "+", "a=b"]
    content = "=head,prior,lr\n" + "".join(f"{label},0.5,1\n" for label in labels)
    assert list(piped(content).text["'=head"]) == [f"'{label}" for label in labels[:5]] + labels[5:]
    assert list(piped(content, "run --raw-text").text["=head"]) == labels
