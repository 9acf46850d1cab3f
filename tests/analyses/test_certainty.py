"""An input with counts or an interval passes its uncertainty to the result, and a bare number is exact."""

from math import exp, log

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from tests.support import command, frame, piped, row, words_on, write


def wilson(hits, total):
    return tuple(stats.binomtest(hits, total).proportion_ci(method="wilson"))


def ppv(sensitivity, specificity, prevalence):
    return sensitivity * prevalence / (sensitivity * prevalence + (1 - specificity) * (1 - prevalence))


def test_the_limits_of_the_one_uncertain_input_pass_straight_through():
    got = row("diagnostic", sensitivity=0.9, specificity="78/80", prevalence=0.01)
    assert (got.ppv_low, got.ppv_high) == approx([ppv(0.9, each, 0.01) for each in wilson(78, 80)])
    assert (got.expected_tn_low, got.expected_tn_high) == approx([990 * each for each in wilson(78, 80)])
    assert np.isnan([got.sensitivity_low, got.expected_tp_low]).all()
    got = row("diagnostic", sensitivity=0.9, specificity=0.8, prevalence="5% (2-9)")
    assert (got.ppv_low, got.expected_tp_high, got.interval_method) == (
        approx(ppv(0.9, 0.8, 0.02)),
        approx(81),
        "mover",
    )


@pytest.mark.parametrize("cell", ["2 of 100", "2% (2/100)", "2/100 (2%)", "37/1480"])
def test_a_prevalence_from_counts_is_uncertain(cell):
    assert row("diagnostic", sensitivity=0.9, specificity=0.8, prevalence=cell).ppv_low < 0.08


@pytest.mark.parametrize("cell", ["1 in 25", "1/25", "2/3", "50/100000", "2/100", "5% (range 2-9)", "5% (IQR 2-9)"])
def test_a_prevalence_as_a_plain_fraction_or_with_a_range_is_exact(cell):
    got = row("diagnostic", sensitivity=0.9, specificity=0.8, prevalence=cell)
    assert ("ppv_low" in got, got.status) == (False, "ok")


def test_a_prior_written_as_a_fraction_is_exact():
    assert "posterior_low" not in row("update", prior="37/1480", likelihood="30/47", likelihood_if_not="3/47")


def test_rates_are_of_their_totals_only_in_their_own_table():
    counts = row("diagnostic", tp=27, fn=3, fp=4, tn=76, prevalence=0.1)
    assert row("diagnostic", sens=0.9, spec=0.95, cases=30, controls=80, prevalence=0.1).ppv_low == approx(
        counts.ppv_low
    )
    regions = pd.DataFrame({"cases": [30], "controls": [80], "prevalence": [0.1]})
    assert "ppv_low" not in frame("sens,spec\n0.9,0.95").bayes.diagnostic(with_=regions)


def test_an_interval_that_cannot_be_used_does_not_make_its_estimate_exact():
    assert np.isnan(row("diagnostic", sensitivity="90% (95-80)", specificity="79/80", prevalence=0.1).ppv_low)


def test_the_method_that_was_really_used_is_named():
    table = frame("tp,fn,fp,tn\n27,3,4,76")
    methods = [table.bayes.diagnostic(prevalence=each).interval_method[0] for each in ("5%", "5 of 99", "study")]
    assert methods == ["score", "score + mover", "score + wilson"]


def test_the_method_sheet_says_which_inputs_were_exact():
    write("in.csv", "sens,spec,prev\n0.9,79/80,0.1")
    command("run in.csv")
    method = words_on(openpyxl.load_workbook("in.results.xlsx")["Method"])
    assert "sens\nproportion; taken as exact" in method
    assert "spec\nproportion; its counts or interval are carried" in method


def test_the_errors_of_one_test_add_along_a_chain_and_those_of_two_do_not():
    def low(second):
        return frame(f"case,lr\na,10 (5-20)\na,{second}").bayes.update(prior=0.5, by="case").posterior_low[1]

    assert low("10 (5-20)") == approx(25 / 26)
    odds = 100 / exp(np.hypot(log(2), log(2.5)))
    assert low("10 (4-20)") == approx(odds / (1 + odds))
    assert row("update", prior=0.5, lr1="10 (5-20)", lr2="10 (5-20)").posterior_low == approx(25 / 26)


def test_an_uncertain_prior_is_carried_through_exact_steps():
    got = frame("case,prior,lr\na,20% (10-50),3\na,,3").bayes.update()
    assert (list(got.posterior_low), list(got.posterior_high)) == (approx([0.25, 0.5]), approx([0.75, 0.9]))


def test_the_limits_of_a_ratio_may_stand_in_columns_of_their_own():
    assert piped("LR,lower,upper\n4,2,9", "update --prior 50%").table.posterior_high[0] == approx(0.9)


@pytest.mark.parametrize(("cells", "status"), [(("100%", "99%"), "warning"), (("30/30", "99%"), "ok")])
def test_a_bare_hundred_percent_that_makes_a_belief_certain(cells, status):
    assert row("update", prior=0.9, result="neg", sensitivity=cells[0], specificity=cells[1]).status == status


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("sens,spec\n27/30,80/80", "diagnostic --prevalence 1% --results ppv"),
        ("sens,spec\n27/30,80/80", "diagnostic --prevalence 1% --interval none"),
        ("result,sens,spec\npos,27/30,80/80", "update --prior 1%"),
        ("machine,output,defects\nA,50,2\nB,50,0", "partition"),
    ],
)
def test_no_sentence_says_a_hundred_percent_of_counts_without_the_interval(content, line):
    sentence = piped(content, f"{line} --explain").table.meaning[0]
    assert "100%" in sentence
    assert "95% interval" in sentence


def test_each_sources_rate_has_wilsons_limits():
    got = frame("machine,output,defects\nA,200,10\nB,300,0").bayes.partition()
    assert got[["rate_low", "rate_high"]].to_numpy() == approx(np.array([wilson(10, 200), wilson(0, 300)]))


def test_few_rows_say_why_the_limits_are_wide():
    got = frame("machine,output,defects\nA,100,1\nA,100,9\nB,300,9").bayes.partition()
    assert ("degrees of freedom: 1" in got.note[0], got.status[0]) == (True, "ok")
    assert got.rate_high[0] > 3 * wilson(10, 200)[1]


def test_the_defect_types_of_a_shift_are_summed_before_its_dispersion_is_taken():
    whole = frame("date,press,output,defects\n1,A,100,10\n2,A,100,30\n3,A,100,5")
    split = pd.concat([whole.assign(defect="Burn", defects=3), whole.assign(defect="Sink", defects=whole.defects - 3)])
    assert split.bayes.partition().dispersion[0] == approx(stats.chi2_contingency([[10, 30, 5], [90, 70, 95]])[0] / 2)


def test_the_limits_of_a_sampled_log_rest_on_the_sample():
    got = frame("machine,output,inspected,defects\nA,10000,100,2\nB,1000,100,5").bayes.partition()
    odds = [10 * each / (1 - each) for each in wilson(2, 7)]
    assert (got.posterior_low[0], got.posterior_high[0]) == approx([each / (1 + each) for each in odds])


def test_a_likelihood_from_counts_gives_a_hypothesis_limits():
    got = frame("hypothesis,prior,likelihood\nA,1/2,4 of 200\nB,1/2,10%").bayes.partition()
    assert (got.posterior_low[0], got.posterior_high[0]) == approx([p / (p + 0.1) for p in wilson(4, 200)], rel=0.02)
