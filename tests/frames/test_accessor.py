import inspect
import pickle

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandera.config import config_context
from pytest import approx

import bayes_batch
from tests.support import DRUG_PPV, DRUG_TEST, frame, piped, records, words_on, write

INDEXES = [
    pd.Index([7, 7]),
    pd.MultiIndex.from_tuples([("a", 1), ("a", 1)]),
    pd.to_datetime(["2025-01-01", "2024-01-01"]),
]


@pytest.mark.parametrize("index", INDEXES)
def test_a_result_has_the_callers_index_and_dtypes_and_shares_nothing(index):
    table = pd.DataFrame(
        {
            "kind": pd.Categorical(["x", "y"]),
            0: [{"a": 1}, None],
            "sensitivity": np.array([0.9, 0.9], "float32"),
            "specificity": pd.array([0.8, None], "Float64"),
            "prevalence": [0.05, 0.05],
        }
    ).set_axis(index)
    before = table.copy()
    got = table.bayes.diagnostic(errors="flag")
    pd.testing.assert_frame_equal(got.iloc[:, :5], before)
    assert (got.ppv.iloc[0], list(got.status)) == (approx(DRUG_PPV, rel=1e-14), ["ok", "error"])
    got.iloc[0, [4, 7]] = 0.5
    pd.testing.assert_frame_equal(table, before)
    assert not table.attrs


def test_bad_rows_raise_with_all_the_problems():
    table = frame(DRUG_TEST + "B,1.2,0.8,0.05\nC,0.9,1,0.05").set_axis([10, 20, 30])
    with pytest.raises(bayes_batch.InvalidRows, match=r"Row 20 \(sensitivity\) holds 1.2") as raised:
        bayes_batch.diagnostic(table)
    problems = pickle.loads(pickle.dumps(raised.value)).problems
    assert " ".join(problems.columns) == "file sheet cell row column value severity code message"
    assert problems[["row", "code"]].to_numpy().tolist() == [[20, "too-high"], [30, "overconfident"]]
    pd.testing.assert_frame_equal(table.bayes.check(), problems)


def test_panderas_switch_does_not_turn_validation_off():
    with config_context(validation_enabled=False, validation_depth="SCHEMA_ONLY"):
        assert list(frame("prior,lr\n0.5,-1").bayes.check().code) == ["too-low"]


@pytest.mark.parametrize(
    ("analysis", "columns"),
    [
        ("diagnostic", "tp fp fn tn"),
        ("update", "case prior lr"),
        ("partition", "source output defects"),
        ("rate", "events trials"),
        ("measurement", "value uncertainty"),
    ],
)
def test_a_frame_without_rows_gives_one_without_rows(analysis, columns):
    got = getattr(pd.DataFrame(columns=columns.split()).bayes, analysis)(explain=True)
    assert (len(got), list(got.columns[-2:])) == (0, ["status", "note"])


def test_a_notice_points_at_the_caller():
    with pytest.warns(bayes_batch.Notice) as caught:
        frame("sens,spec,prev\n90,80,5").bayes.diagnostic()
    assert {each.filename for each in caught} == {__file__}


def test_a_frame_in_many_blocks_gives_what_the_command_does(monkeypatch):
    content = "sens,spec,prev\n" + "".join(f"0.{n:03},0.95,{'x' if n % 7 == 0 else 0.1}\n" for n in range(100, 400))
    monkeypatch.setattr("bayes_batch.engine.reshaping.BLOCK_ROWS", 16)
    got = frame(content).bayes.diagnostic(errors="flag")
    columns = slice("sensitivity_used", "expected_tn")
    pd.testing.assert_frame_equal(got.loc[:, columns], piped(content).table.loc[:, columns], check_exact=True)


def test_the_functions_show_their_options():
    assert "target_ppv" in inspect.signature(bayes_batch.diagnostic).parameters
    with pytest.raises(TypeError, match="prevalance"):
        frame(DRUG_TEST).bayes.diagnostic(prevalance=0.1)


def test_a_result_is_written_as_it_stands():
    table = frame(DRUG_TEST + "B,1.2,0.8,0.05\nC,1,0.8,0.05").set_index("test")
    result = table.bayes.diagnostic(errors="flag")
    result.to_parquet("result.parquet")
    pd.read_parquet("result.parquet").drop(index="C", columns="npv").assign(mine=1).bayes.to_workbook("out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    first, second = records(book["Results"])
    assert (first["test"].value, first["mine"].value, first["ppv"].value) == ("A", 1, approx(DRUG_PPV))
    assert first["meaning"].value.startswith("Of 1,000")
    assert second["status"].value == "error"
    assert "holds 1.2" in words_on(book["Problems"])


def test_to_workbook_takes_only_a_result_and_spares_a_strangers_file():
    with pytest.raises(bayes_batch.UsageError):
        frame(DRUG_TEST).bayes.to_workbook("out.xlsx")
    write("out.xlsx", "someone's work")
    with pytest.raises(bayes_batch.UnwritableOutput):
        frame(DRUG_TEST).bayes.diagnostic().bayes.to_workbook("out.xlsx")


def test_read_turns_text_into_numbers_only_where_nothing_changes():
    write("in.csv", "id;n;machine;output;defect_rate\n007;3;A;1.000;0,5\n008;;B;3.000;0,5")
    table = bayes_batch.read("in.csv")
    assert (list(table.id), table.n[0]) == (["007", "008"], 3)
    assert list(table.bayes.partition().prior_used) == [0.25, 0.75]


def test_to_workbook_leaves_the_users_columns_theirs():
    frame(DRUG_TEST).assign(accuracy="high", meaning="mine").bayes.diagnostic().bayes.to_workbook("out.xlsx")
    (cells,) = records(openpyxl.load_workbook("out.xlsx")["Results"])
    assert (cells["accuracy"].value, cells["meaning_input"].value) == ("high", "mine")


def test_columns_with_several_levels_or_numbers_for_labels():
    table = pd.DataFrame(
        [[0.2, 4, "x"]], columns=pd.MultiIndex.from_tuples([("a", "prior"), ("a", "lr"), ("status", "")])
    )
    got = table.bayes.update()
    assert (got["posterior"][0], got["status_input"][0]) == (0.5, "x")
    got.bayes.to_workbook("out.xlsx")
    assert pd.DataFrame([[0.2, 4]]).bayes.update(map={"prior": 0, "lr": 1}).posterior[0] == 0.5


def test_a_series_is_no_option():
    with pytest.raises(bayes_batch.UsageError, match="as a column"):
        frame(DRUG_TEST).bayes.diagnostic(prevalence=pd.Series([0.1]))


def test_read_refuses_a_ragged_row_whose_numbers_would_be_wrong():
    write("in.csv", "sens,spec,prev\n0.9,0.8,0.05\n0.9,0.8,0,05")
    with pytest.raises(bayes_batch.UnusableInput, match="row 3"):
        bayes_batch.read("in.csv")
