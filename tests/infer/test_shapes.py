"""Tables on their side, grids, and other layouts."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx

import bayes_batch
from tests.support import DRUG_PPV, answered, command, frame, piped, row, sheet, write

LOW = row("diagnostic", sens="27/30", spec="76/80", prev=0.05).ppv_low


@given(st.lists(st.tuples(st.integers(50, 999), st.integers(0, 50)), min_size=1, max_size=5))
def test_a_table_on_its_side_equals_the_upright_one(machines):
    upright = pd.DataFrame(
        machines, pd.Index([f"M{n}x" for n in range(len(machines))], name="Vendor"), ["Output", "Defects"]
    )
    expected = upright.bayes.partition()
    for got in (piped(upright.T.to_csv(index_label="Vendor"), "partition").table, upright.T.bayes.partition()):
        assert_allclose(got[["posterior", "posterior_low", "lift"]], expected[["posterior", "posterior_low", "lift"]])


@pytest.mark.parametrize(
    "content",
    [
        "Metric,Value\nSensitivity,0.9\nSpecificity,0.8\nPrevalence,0.05",
        "Sensitivity,90%\nSpecificity,80%\nPrevalence,5%",
        "My assay\n\nParameter;Result\nDate;2026-01-05\nSensitivität (%);90,0\nSpezifität (%);80\n\nPrävalenz (%);5",
    ],
)
def test_metrics_down_a_column(content):
    assert list(piped(content).table.ppv) == [approx(DRUG_PPV)]
    assert list(bayes_batch.read("in.csv").bayes.diagnostic().ppv) == [approx(DRUG_PPV)]


def test_a_bad_cell_on_its_side_is_named_where_it_stands():
    sheet(
        "in.xlsx",
        [[], [None, "Test", "A", "B"], [None, "Sensitivity", 0.9, "high"], [None, "Specificity", 0.8, 0.8]],
        {"C3": "0%"},
    )
    got = command("run in.xlsx --prevalence 5% -o -").table
    assert (got.ppv[0], got.note[1][:16]) == (approx(DRUG_PPV), "D3 (Sensitivity)")


def test_a_column_qualifies_the_one_to_its_left():
    got = piped(
        "Metric,A,n,B,Lower,Upper,C,95% CI,D,SE\n"
        "Sensitivity,90%,30,90%,74.4%,96.5%,90%,74.4-96.5,90%,5.477%\n"
        "Specificity,95%,80,95%,87.8%,98%,95%,87.8-98,95%,2.437%",
        "run --prevalence 5%",
    ).table
    assert list(got.Metric) == list("ABCD")
    assert list(got.sensitivity_low) == approx([0.744] * 4, abs=1e-3)
    assert list(got.ppv_low[[0, 3]]) == approx([LOW] * 2, abs=1e-3)


@pytest.mark.parametrize(
    "evidence",
    [
        "Conditional: 3 unaffected sons,1/8,1\nConditional: normal CK,1/3,0.95",
        "Conditional probability,,\n3 unaffected sons,1/8,1\nnormal CK,1/3,0.95",
    ],
)
@pytest.mark.parametrize("corner", ["", "Probability", "Hypothesis"])
def test_the_textbook_bayes_table(evidence, corner):
    got = piped(
        f"{corner},Carrier,Not a carrier\nPrior probability,1/2,1/2\n{evidence}\nJoint,1/48,0.475\nPosterior,,"
    ).table
    assert list(got.posterior) == approx([5 / 119, 114 / 119])


@pytest.mark.parametrize(
    "grid",
    [
        ",Reference positive,Reference negative,Total\nTest positive,57,2,59\nTest negative,4,39,43\nTotal,61,41,102",
        ",Test +,Test -\nDisease +,57,4\nDisease -,2,39",
        ",Healthy,Diseased\nNegative,39,4\nPositive,2,57",
        ",,Comparator,,\n,,Positive,Negative,Total\nCandidate,Positive,57,2,59\n,Negative,4,39,43\n,Total,61,41,102",
        "Actual \\ Predicted,0,1\n0,39,2\n1,4,57",
        "y_true,False,True\nFalse,39,2\nTrue,4,57",
    ],
)
def test_a_grid_whose_labels_tell_the_reference(grid):
    assert piped(grid).table[["tp", "fp", "fn", "tn"]].to_numpy().tolist() == [[57, 2, 4, 39]]


def test_a_bare_grid_is_asked_about():
    assert "--reference-in" in piped(",Pos,Neg\nPos,57,2\nNeg,4,39").err
    assert list(piped(",Pos,Neg\nPos,57,2\nNeg,4,39", "run --reference-in columns").table.fp) == [2]
    assert list(pd.DataFrame([[39, 2], [4, 57]]).bayes.diagnostic(reference_in="rows").fp) == [2]


def test_a_crosstab_is_a_grid():
    table = pd.crosstab(
        pd.Series([1, 1, 0, 0, 0], name="truth"), pd.Series([1, 0, 0, 0, 0], name="predicted"), margins=True
    )
    assert table.bayes.diagnostic()[["tp", "fp", "fn", "tn"]].to_numpy().tolist() == [[1, 0, 1, 3]]


def test_both_likelihood_ratios_are_an_accuracy():
    got = piped("Finding,LR+,LR-,Pre-test probability\nA,4.5 (3-6),0.125,5%\nB,2,3,5%").table
    assert (got.sensitivity_used[0], got.specificity_used[0], got.ppv[0]) == approx((0.9, 0.8, DRUG_PPV))
    assert (got.ppv_low[0], got.status[1]) == (approx(3 / 22), "error")


def test_a_rate_with_its_sample_size():
    assert piped("City,n,Seroprevalence (%)\nA,400,12.5").table.posterior_mean[0] == approx(50.5 / 401)


def test_results_that_need_no_prevalence():
    got = piped("sens,spec\n27/30,80%", "diagnostic --results lr_positive,sensitivity_low,youden_j")
    assert (got.code, got.table.lr_positive[0], got.table.status[0]) == (0, approx(4.5), "ok")


def test_an_estimate_and_its_interval_under_a_merged_header():
    rows = [
        [None, "Sensitivity", None, "Specificity", None, None],
        ["Test", "Estimate", "95% CI", "Estimate", "Lower", "Upper"],
        ["A", "90%", "80-95", "80%", "70%", "88%"],
    ]
    sheet("in.xlsx", rows, merges=["B1:C1", "D1:F1"])
    for got in (
        command("run in.xlsx --prevalence 5% -o -").table,
        pd.read_excel("in.xlsx", header=[0, 1], engine="openpyxl").bayes.diagnostic(prevalence=0.05),
    ):
        assert [got[name][0] for name in ("ppv", "sensitivity_low", "specificity_high")] == approx(
            [DRUG_PPV, 0.8, 0.88]
        )


@pytest.mark.parametrize(
    ("start", "option", "mark"),
    [("sep=~\n", "", "~"), ('"sep=^"\r\n', "", "^"), ("", "--separator ']'", "]"), ("", "--separator ' '", " ")],
)
def test_other_separators(start, option, mark):
    got = piped(start + 'test,sens,spec,prev\n"A",0.9,0.8,0.05\nB,x,0.8,0.05'.replace(",", mark), f"run {option}").table
    assert (got.ppv[0], got.note[1][:2]) == (approx(DRUG_PPV), "B4" if start else "B3")


def test_a_named_index_is_a_column():
    log = frame("plant,machine,output,defects\nP,A,10,1\nP,B,10,3\nP,B,5,0").set_index(["plant", "machine"])
    assert dict(log.bayes.partition()[["machine", "posterior"]].to_numpy()) == approx({"A": 0.25, "B": 0.75})
    assert list(log[:2].bayes.partition().index) == list(log.index[:2])


@pytest.mark.parametrize(
    ("start", "words"),
    [
        (b"<!DOCTYPE html><table>", "web page"),
        (b"SQLite format 3\0", "read_sql"),
        (b"ARROW1\0\0", "read_feather"),
        (b"%PDF-1.7", "PDF"),
    ],
)
@pytest.mark.parametrize("name", ["in.xls", "in.csv", "in.db"])
def test_what_is_not_read_is_named(start, words, name):
    run = command(f"run {write(name, start)}")
    assert (run.code, words in run.err, "Rename" in run.err) == (4, True, False)


@pytest.mark.parametrize(
    "content",
    [
        ",Carrier,Not\nPrior risk,1/2,1/2\nThree healthy sons,1/8,1\nNormal CK,1/3,1\nJoint,1/48,1/2\nPosterior,1/25,",
        ",Carrier,Not\nPrior,1/2,1/2\nConditional (sons),(1/2)^3,1\nJoint pain,1/3,1\nJoint probability,0.02,0.5",
        ",Carrier,Not,Comment\nPrior,1/2,1/2,her mother\nConditional,,,\nSons,(1/2)³,1,aged 8\nCK,1/3,1,",
        ";Oui;Non\nProbabilité a priori;½;½\nProbabilité conditionnelle (fils);1/8;1\nFVIII;1/3;1\n"
        "Probabilité conjointe;0,02;0,5",
        "Genotype,Prior,P(sons | genotype),P(CK | genotype)\nCarrier,1/2,1/8,1/3\nNot,1/2,1,1",
    ],
)
def test_every_finding_of_a_bayes_table_counts(content):
    assert list(piped(content, "partition").table.posterior) == approx([1 / 25, 24 / 25])


def test_the_rows_under_the_prior_of_a_test_are_no_findings():
    got = piped("Metric,A\nPrior,5%\nSensitivity,90%\nSpecificity,80%\nMinutes,0.5").table
    assert got.ppv.item() == approx(9 / 47)


def test_advice_offers_no_result_as_an_input():
    assert "HEADER may be" not in piped("model,recall,precision\nA,0.9,0.4", "diagnostic --prevalence 1%").err


def test_tests_side_by_side_get_a_row_each_and_keep_their_cells():
    content = "Region,Prevalence,Old sens %,Old spec %,New sens %,New spec %\nN,5%,90,80,90,95\nS,5%,90,80,x,95\n"
    run = answered(f"diagnostic {write('in.csv', content)} -o -", "--side-by-side")
    assert list(run.table.strategy) == ["Old", "Old", "New", "New"]
    assert list(run.table.ppv[:3]) == approx([9 / 47, 9 / 47, 18 / 37])
    assert "E3 (sens %)" in run.err
    got = frame(content).bayes.diagnostic(side_by_side=True, errors="flag")
    assert list(got.ppv[:3]) == approx([9 / 47, 9 / 47, 18 / 37])


def test_findings_headed_as_chances_are_multiplied():
    content = "Scenario,A priori risk,P(sons),P(normal CK),Joint\nCarrier,1/2,1/8,1/3,\nNot,1/2,1,1,\n"
    run = answered(
        f"partition {write('in.csv', content)} --map source=Scenario -o -",
        "--evidence P(sons) --evidence 'P(normal CK)'",
    )
    assert list(run.table.posterior) == approx([1 / 25, 24 / 25])
    assert (
        '"P(normal CK)" is not used' in piped(content, "partition --map source=Scenario --map defect_rate=P(sons)").err
    )


def test_a_cell_of_the_2x2_table_may_be_named_in_brackets():
    content = "Scan positive (TP),Scan negative (FN),Scan positive (FP),Scan negative (TN)\n9,1,20,80"
    assert piped(content, "diagnostic --prevalence 5%").table.ppv.item() == approx(9 / 47)


@pytest.mark.parametrize("carried", ["", "Prior,1/5,4/5\n", "New prior,0.2,\n"])
def test_a_bayes_table_in_two_stages_uses_the_findings_of_both(carried):
    first = ",Carrier,Not\nPrior,1/2,1/2\nTwo healthy sons,1/4,1\nJoint,1/8,1/2\nPosterior,1/5,4/5\n"
    got = piped(f"{first}{carried}Normal CK,1/3,1\nFinal posterior,1/13,12/13\n", "partition").table
    assert list(got.posterior) == approx([1 / 13, 12 / 13])


def test_a_row_below_the_last_posterior_is_named_as_unused():
    run = piped(",Carrier,Not\nPrior,1/2,1/2\nSons,1/4,1\nPosterior,1/5,4/5\nChild affected,1/20,\n", "partition")
    assert list(run.table.posterior) == approx([0.2, 0.8])
    assert '"Child affected" stands below the posterior, and is not used' in run.err
