import io
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from bayes_batch import Notice, UnusableInput
from tests.support import frame, piped

MACHINES = [10 / 24, 9 / 24, 5 / 24]
logs = st.lists(
    st.tuples(st.sampled_from("NS"), st.sampled_from("ABCD"), st.integers(1, 50), st.integers(1, 999)), min_size=1
).map(
    lambda rows: pd.DataFrame(
        [(p, m, d + g, d) for p, m, d, g in rows], columns=["plant", "machine", "output", "defects"]
    )
)


def split(content, **options):
    return frame(content).bayes.partition(errors="flag", **options)


@pytest.mark.parametrize(
    "content",
    [
        "machine,output,good\nA,200,190\nB,300,291\nC,500,495",
        "machine,good,defects\nA,190,10\nB,291,9\nC,495,5",
        "machine,output,defect_rate\nA,200,0.05\nB,300,0.03\nC,500,0.01",
        "machine,share,output,defects\nA,0.2,200,10\nB,0.3,300,9\nC,0.5,500,5",
        "machine,share,defect rate\nA,20,5\nB,30,3\nC,50,1",
        "machine,output,defect_rate\nA,150,0.02\nB,300,0.03\nC,500,0.01\nA ,50,0.14",
        "machine,output,defects\nA,200,10\nA,,\nB,0,0\nB,300,9\nC,500,5\nC,0,",
    ],
)
def test_every_form_gives_the_three_machines(content):
    got = split(content)
    assert set(got.status) == {"ok"}
    assert list(got.posterior) == approx(MACHINES)
    assert list(got.posterior_if_not) == approx([190 / 976, 291 / 976, 495 / 976])
    assert list(got.lift) == approx([50 / 24, 30 / 24, 10 / 24])


@given(logs)
def test_posteriors_are_each_sources_part_of_its_groups_defects_and_sum_to_one(log):
    got = log.bayes.partition()
    assert list(got.groupby("plant").posterior.sum()) == approx([1] * log.plant.nunique())
    for each in got.itertuples():
        group = log[log.plant == each.plant]
        exact = Fraction(int(group.defects[group.machine == each.machine].sum()), int(group.defects.sum()))
        assert each.posterior == approx(float(exact), rel=1e-12)
        assert group.machine.nunique() == 1 or each.posterior_low <= each.posterior <= each.posterior_high


@given(logs)
def test_splitting_a_row_in_two_changes_no_estimate(log):
    rest = log.assign(output=log.output - 1, defects=log.defects - 1)
    halves = pd.concat([log.assign(output=1, defects=1), rest])
    whole, parts = (
        each.bayes.partition().loc[:, "posterior":"defects_total"].filter(regex="(?<!_low)(?<!_high)$")
        for each in (log, halves)
    )
    pd.testing.assert_frame_equal(whole, parts, rtol=1e-12)


def test_the_interval_is_wilsons():
    got = split("machine,output,defects\nA,1000,81\nB,1000,182")
    assert (got.posterior_low[0], got.posterior_high[0]) == approx((0.2553, 0.3662), abs=5e-5)  # Newcombe 1998


def test_pooling_keeps_the_cells_on_which_rows_agree():
    with pytest.warns(Notice, match='added up over "day"'):
        got = (
            frame("day,machine,hall,output,defects\n1,B,x,5,1\n2,B,x,5,1\n1,A,y,9,3")
            .set_axis([7, 8, 9])
            .bayes.partition()
        )
    assert list(got.index) == [0, 1]
    assert got[["machine", "hall", "rows_pooled", "output_total"]].to_numpy().tolist() == [
        ["B", "x", 2, 10],
        ["A", "y", 1, 9],
    ]
    assert (list(got.day.isna()), list(got.output.isna())) == ([True, False], [True, False])


def test_ties_share_the_better_rank():
    assert list(split("source,share,likelihood\na,0.1,0.3\nb,0.3,0.1\nc,0.2,0.9\nd,0.4,0.01")["rank"]) == [2, 2, 1, 4]


def test_shares_within_a_point_are_rescaled_with_a_warning():
    got = split("source,share,likelihood\na,0.33,0.1\nb,0.33,0.1\nc,0.33,0.2")
    assert list(got.prior_used) == approx([1 / 3] * 3)
    assert set(got.status) == {"warning"}


def test_shares_that_miss_a_machine_are_an_error_that_gives_their_sum():
    got = piped("machine,share,defect_rate\nA,20%,5%\nB,30%,3%").table
    assert got.posterior.isna().all()
    assert got.note[0].startswith("B2 (share) is one of shares that sum to 50%")


def test_the_error_names_a_column_that_would_split_the_shares():
    content = "hall,machine,share,defect_rate\nx,A,40,5%\nx,B,60,3%\ny,A,50,5%\ny,B,50,3%"
    assert 'by="hall"' in split(content).note[0]
    assert set(split(content, by="hall").status) == {"ok"}


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ("N,B,5,9", "D3 (defects) holds 9, which is more than the 5 in C3"),
        ("N,B,9,4.5", "D3 (defects) holds 4.5, which is not a whole"),
        ("N,B,9,", "D3 (defects) has no value"),
    ],
)
def test_a_bad_row_voids_its_group_and_no_other(bad, words):
    got = piped(f"plant,machine,output,defects\nN,A,10,1\n{bad}\nS,A,10,1").table
    assert list(got.status) == ["error", "error", "ok"]
    assert words in got.note[1]
    assert f"depends on {words.split(')')[0]})" in got.note[0]


@pytest.mark.parametrize(
    "total", ["Total", "TOTALS", "Sum", "Subtotal", "Line 1 Total", "All machines", "Overall", "Gesamt"]
)
def test_a_total_row_is_kept_and_skipped(total):
    got = split(f"machine,output,defects\nA,200,10\nB,300,9\nC,500,5\n{total},1000,24")
    assert list(got.posterior[:3]) == approx(MACHINES)
    assert (got.status[3], got.output[3]) == ("skipped", 1000)


def test_a_total_in_another_column_is_skipped_but_a_product_called_total_is_not():
    got = split("item,machine,output,defects\nPaste Total,A,200,10\nSoap,B,300,9\nSoap,C,500,5\nTotal,,1000,24")
    assert list(got.status) == ["ok", "ok", "ok", "skipped"]


def test_a_source_with_no_figures_gets_a_warning_and_does_no_harm():
    got = split("machine,output,defects\nA,200,10\nB,,")
    assert (list(got.posterior), list(got.status)) == ([1, 0], ["ok", "warning"])


@pytest.mark.parametrize("rows", ["A,200,0\nB,300,0", "A,0,0\nB,0,0"])
def test_without_defects_there_is_no_posterior_and_the_note_says_why(rows):
    got = split(f"machine,output,defects\n{rows}")
    assert np.isnan(got.posterior).all()
    assert "has no posterior" in got.note[0]


def test_several_columns_that_could_be_the_source_are_asked_about():
    content = "machine,line,output,defects\nA,1,10,1\nB,1,10,3\nA,2,10,1"
    with pytest.raises(UnusableInput, match=r'map={"source": HEADER}'):
        split(content)
    assert list(split(content, map={"source": "line"}, output_per="row").posterior) == approx([0.8, 0.2])
    assert list(split(content, by="line").posterior) == approx([0.25, 0.75, 1])


def test_a_log_gives_the_same_result_in_many_blocks_as_in_one(request):
    random = np.random.default_rng(1)
    log = pd.DataFrame({"plant": np.repeat(["N", None, "S", None], 100), "machine": random.integers(0, 30, 400)})
    content = log.assign(hall="x", output=100, defects=random.integers(0, 9, 400)).to_csv(index=False)
    whole = piped(content, "partition --fill-down plant")
    request.getfixturevalue("small_blocks")
    assert whole.code == 0
    in_blocks = piped(content, "partition --fill-down plant")
    pd.testing.assert_frame_equal(*(pd.read_csv(io.StringIO(run.out)) for run in (in_blocks, whole)), rtol=1e-12)


def test_an_average_row_is_no_machine_but_may_be_a_hypothesis():
    assert list(split("machine,output,defects\nA,9,1\nB,9,3\nAverage,9,2").status) == ["ok", "ok", "skipped"]
    assert set(split("hypothesis,prior,likelihood\nGood,0.5,0.1\nAverage,0.5,0.2").status) == {"ok"}


def test_a_filled_down_source_keeps_a_product_called_total():
    got = split("machine,item,output,defects\nA,Paste Total,9,1\n,Paste Total,9,2\nB,Soap,9,1", fill_down="machine")
    assert list(got.posterior) == [0.75, 0.25]


def test_shares_that_are_set_aside_for_the_output_get_a_warning():
    got = split("machine,share,output,defect_rate\nA,0.8,100,0.1\nB,,100,0.1")
    assert (list(got.prior_used), list(got.status)) == ([0.5, 0.5], ["warning", "ok"])


def test_counts_are_summed_even_beside_shares():
    assert split("machine,share,output,defects\nA,.25,100,10\nA,.25,300,3\nB,.5,400,2").likelihood_used[0] == approx(
        13 / 400
    )


def test_pooling_does_not_turn_integers_into_floats():
    assert split(f"machine,lot,output,defects\nA,1,9,1\nA,2,9,1\nB,{2**53 + 1},9,1").lot[1] == 2**53 + 1


def test_evidence_whose_product_no_float_holds_is_an_error():
    assert "beyond 1e-300" in split("hypothesis,prior,likelihood1,likelihood2\nA,1,1e-160,1e-163").note[0]
