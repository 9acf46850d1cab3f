import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx

from bayes_batch import UnusableInput
from tests.support import answered, frame, piped, reference, write

CELLS = ["tp", "fp", "fn", "tn", "n_invalid"]


def specimens(header, positive="Pos", negative="Neg", more=""):
    pairs = (
        [(positive, positive)] * 8
        + [(positive, negative)] * 3
        + [(negative, positive)] * 2
        + [(negative, negative)] * 27
    )
    return f"ID,{header}\n" + "".join(f"S{n},{said},{true}\n" for n, (said, true) in enumerate(pairs)) + more


def counts(run):
    return run.table[CELLS].to_numpy().tolist()


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("Index test,Reference standard", ("Positive", "Negative")),
        ("y_pred,y_true", ("1", "0")),
        ("Predicted,Actual", ("TRUE", "FALSE")),
        ("New test result,Gold standard result", ("+", "-")),
        ("Rapid test,PCR", ("Detected", "Not detected")),
        ("Ergebnis,Referenz", ("positiv", "negativ")),
    ],
)
def test_specimens_are_counted(header, words):
    assert counts(piped(specimens(header, *words))) == [[8, 3, 2, 27, 0]]


def test_invalid_and_empty_results_are_counted_apart_with_a_notice():
    run = piped(
        specimens(
            "Result,Reference", more="a,Invalid,Pos\nb,equivocal,Neg\nc,,Pos\nd,Pos,n/a\nTotal,,\nID,Result,Reference"
        )
    )
    assert (run.code, counts(run)) == (0, [[8, 3, 2, 27, 4]])
    assert "4 specimens have no valid result" in run.err


def test_a_new_word_is_asked_about_once_and_changes_no_other():
    content = specimens("Result,Reference", more=",weak pos,Pos\n" * 30)
    run = piped(content)
    assert (run.code, run.err.count("B42")) == (4, 1)
    assert counts(piped(content, "run --code 'Weak pos=positive'")) == [[38, 3, 2, 27, 0]]


def test_a_new_word_in_a_late_row_is_asked_about_too(monkeypatch, small_blocks):
    monkeypatch.setattr("bayes_batch.tables.table.HEAD_ROWS", 10)
    assert "--code odd=invalid" in piped(specimens("Result,Reference", more="a,Pos,Pos\n" * 90 + "z,odd,Pos")).err


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (("fraud", "fine"), "fraud=positive --code fine=negative"),
        (("2", "1"), "2=positive --code 1=negative"),
        (("R", "NR"), "NR=negative"),
        (("0", "1"), "0=positive"),
    ],
)
def test_only_yes_or_no_takes_its_meaning_from_its_partner(words, code):
    if "--code" in code:
        assert piped(specimens("estimate,truth", *words), f"diagnostic --code {code.split()[0]}").code == 4
    assert counts(piped(specimens("estimate,truth", *words), f"diagnostic --code {code}")) == [[8, 3, 2, 27, 0]]


def test_a_dash_among_words_is_asked_about():
    assert "--code" in piped(specimens("Result,Reference", more="a,-,Pos")).err


records = st.lists(st.tuples(st.sampled_from("AB"), st.booleans(), st.booleans()), min_size=1, max_size=60)


@given(records)
def test_records_give_what_their_cross_tabulated_counts_give(records):
    table = pd.DataFrame(records, columns=["lot", "result", "reference"])
    cells = {
        "tp": table.result & table.reference,
        "fp": table.result & ~table.reference,
        "fn": ~table.result & table.reference,
        "tn": ~table.result & ~table.reference,
    }
    expected = pd.DataFrame(cells).groupby(table.lot, sort=False).sum().bayes.diagnostic(prevalence=[0.01, 0.3])
    tallied = table.groupby(list(table), sort=False).size().reset_index(name="Count")
    for each in (table, tallied):
        got = each.bayes.diagnostic(by="lot", prevalence=[0.01, 0.3])
        assert (list(got.lot), list(got.status)) == (list(expected.index), list(expected.status))
        assert_allclose(*(one[expected.select_dtypes("number").columns].astype(float) for one in (got, expected)))


def test_each_bad_record_is_named_and_costs_only_itself():
    content = "Lot,Result,Reference\nA,Pos,Pos\nA,#REF!,Pos\nA,Neg,Neg\nA,#REF!,Pos\nA,#N/A,Pos"
    run = piped(content, "diagnostic --by Lot --problems problems.csv")
    assert (run.code, counts(run)[0]) == (3, [1, 0, 0, 1, 0])
    assert list(pd.read_csv("problems.csv").cell) == ["B3", "B5", "B6"]


def test_groups_meet_regions_and_periods():
    write("regions.csv", "Region,Prevalence\nN,1%\nS,10%")
    content = "Date,Result,Reference\n2026-02-01,Pos,Pos\n2026-01-05,Neg,Neg\n2026-01-06,Pos,Pos\n2026-02-09,Pos,Neg"
    got = piped(content, "diagnostic --period month --with regions.csv").table
    assert got[["period", "Region", "prevalence_used", "fp"]].to_numpy().tolist() == [
        ["2026-01", "N", 0.01, 0],
        ["2026-01", "S", 0.1, 0],
        ["2026-02", "N", 0.01, 1],
        ["2026-02", "S", 0.1, 1],
    ]


def test_a_table_of_figures_that_lacks_one_is_not_taken_for_records():
    assert "Missing: prevalence" in piped("Result,Reference,Sensitivity,Specificity\npos,pos,90%,80%", "diagnostic").err


@pytest.mark.parametrize("score", ["s100b", "wfns"])
@pytest.mark.parametrize("sign", [1, -1])
def test_roc_figures_are_procs(score, sign):
    table = reference("scores_asah").assign(marker=lambda each: sign * each[score])
    got = table.bayes.diagnostic(map={"score": "marker", "reference": "poor"}, cutoff="all", low_is_positive=sign < 0)[
        ::sign
    ]
    roc, area = (
        reference("scores_roc").set_index("score").loc[score].iloc[:-1],
        reference("scores_auc").set_index("score").loc[score],
    )
    assert_allclose(sign * got.cutoff, roc.at_least)
    assert got[CELLS[:4]].to_numpy().tolist() == roc[CELLS[:4]].to_numpy().tolist()
    assert_allclose(got[["auc", "auc_low", "auc_high"]].iloc[0], area[["auc", "logit_low", "logit_high"]], atol=1e-9)


CT = "Lot,Ct,Reference\nA,18,pos\nA,35,pos\nA,Undetermined,pos\nA,34.9,neg\n"
CT += "A,Undetermined,neg\nA,invalid,neg\nA,not detected,neg\nB,20,pos\nB,38,neg\n"


def test_ct_values_with_words_among_them():
    assert "--code Undetermined=MEANING" in piped(CT, "diagnostic --cutoff 35 --low-is-positive").err.splitlines()[-1]
    run = piped(CT, "diagnostic --cutoff 35 --cutoff 20 --low-is-positive --code Undetermined=negative --by Lot")
    assert counts(run) == [[2, 1, 1, 2, 1], [1, 0, 2, 3, 1], [1, 0, 0, 1, 0], [1, 0, 0, 1, 0]]
    assert list(run.table.auc) == approx([6 / 9, 6 / 9, 1, 1])
    assert np.isnan(run.table.auc_low[2])


def test_scores_are_never_flipped_unasked():
    numbers = CT.replace("not detected", "39").replace("Ct", "Score")
    got = piped(numbers, "diagnostic --cutoff 30 --code Undetermined=invalid").table.iloc[0]
    assert (got.auc < 0.5, got.status, "--low-is-positive" in got.note) == (True, "warning", True)


def test_ct_values_beside_cells_with_no_signal_are_not_read_upwards():
    refusal = piped(CT, "diagnostic --cutoff 35")
    assert (refusal.code, "--low-is-positive" in refusal.err) == (4, True)
    scan = "CT score,Reference\n4,pos\n1,neg\nnegative,neg\n"
    assert counts(piped(scan, "diagnostic --cutoff 3")) == [[1, 0, 0, 2, 0]]


def test_a_code_of_the_reference_is_not_one_of_the_score():
    got = frame("score,truth\n1,1\n2,1\n3,2\n2,2").bayes.diagnostic(
        cutoff=3, code={"reference:2": "positive", "reference:1": "negative"}
    )
    assert got[CELLS].to_numpy().tolist() == [[1, 0, 1, 2, 0]]


def test_scores_need_a_cutoff():
    with pytest.raises(UnusableInput, match='cutoff="all"'):
        frame("y_score,y_true\n0.2,0\n0.9,1").bayes.diagnostic()


def test_the_auc_of_scores_without_ties_is_procs():
    got = reference("scores_asah").bayes.diagnostic(map={"score": "ndka", "reference": "poor"}, cutoff=11.09)
    expected = reference("scores_auc").set_index("score").loc["ndka"]
    assert_allclose(
        got[["auc", "auc_low", *CELLS[:4]]].iloc[0].astype(float), expected[["auc", "logit_low", *CELLS[:4]]], atol=1e-9
    )


LOW = "diagnostic --cutoff 35 --low-is-positive"


@pytest.mark.parametrize("silence", ["", "N/A", "NaN", "0", "0.00", ">30", "kein Ct", "nichts"])
@pytest.mark.parametrize(("yes", "no"), [("pos", "neg"), ("1", "0")])
def test_a_ct_with_no_signal_is_asked_about(silence, yes, no):
    rows = [("25", yes), (silence, yes), (silence, no), (silence, no), ("39", no), ("31", "")]
    content = "ID,Ct,Reference\n" + "".join(f"S{n},{ct},{true}\n" for n, (ct, true) in enumerate(rows))
    assert counts(answered(f"{LOW} {write('in.csv', content)} -o -", f"--code '{silence or 'empty'}=negative'")) == [
        [1, 0, 1, 3, 1]
    ]


def test_a_code_for_no_signal_leaves_a_missing_reference_invalid():
    run = piped("Ct,Reference\n25,pos\nN/A,neg\n30,N/A\n", f"{LOW} --code N/A=negative")
    assert counts(run) == [[1, 0, 0, 1, 1]]


def test_other_scores_may_be_0_or_missing():
    assert counts(piped("Score,Reference\n0,pos\n9,neg\nN/A,neg\n,pos\n", LOW.replace("35", "5"))) == [[1, 0, 0, 1, 2]]


def test_a_ct_that_no_pcr_reaches_is_an_error():
    run = piped("Ct,Reference\n25,pos\n312,pos\n38,neg\n", LOW)
    assert (counts(run)[0], run.code, "A3 (Ct) holds 312" in run.err) == ([1, 0, 0, 1, 0], 3, True)


def test_a_specimen_of_an_invalid_run_is_invalid():
    content = "Result,Reference,Run status\npos,pos,Valid\nneg,pos,Invalid\nneg,neg,\nneg,neg,FAIL\n"
    assert counts(piped(content)) == [[1, 0, 0, 1, 2]]
    assert counts(piped(content, "run --ignore 'Run status'")) == [[1, 0, 1, 2, 0]]


def test_predictions_of_several_models_get_a_notice_unless_they_are_grouped():
    content = "model,y_pred,y_true\nA,1,1\nA,0,0\nB,0,1\nB,0,0\n"
    assert 'The rows of every "model" are counted together' in piped(content).err
    assert "counted together" not in piped(content, "run --by model").err
