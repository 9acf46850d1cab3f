"""Comparing tests, accepting an assay, choosing a cut-off and costing a strategy, against tests/reference."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tests.support import command, frame, piped, reference, write

SCORES = reference("paired_scores")


def limits(row, name):
    return row[name], row[f"{name}_low"], row[f"{name}_high"]


@pytest.mark.parametrize("wanted", list(reference("paired_difference").itertuples()), ids=lambda each: each.set)
def test_a_paired_difference_is_tangos(wanted):
    counts = [wanted.both, wanted.only_new, wanted.only_old, wanted.neither, 7]
    table = pd.DataFrame({"old": [1, 0, 1, 0, 1], "new": [1, 1, 0, 0, None], "truth": 1, "count": counts})
    got = table.bayes.diagnostic(map={"result": ["old", "new"]})
    assert (list(got.test), list(got.n_invalid), np.isnan(got.sensitivity_difference[0])) == (
        ["old", "new"],
        [0, 7],
        True,
    )
    assert limits(got.iloc[1], "sensitivity_difference") == approx(
        (wanted.difference, wanted.low, wanted.high), abs=1e-6
    )


def test_a_difference_in_auc_is_delongs():
    for wanted in reference("paired_auc").itertuples():
        got = SCORES.bayes.diagnostic(map={"score": [wanted.second, wanted.first]}, cutoff=2).iloc[1]
        assert limits(got, "auc_difference") == approx((wanted.difference, wanted.low, wanted.high), abs=1e-6)
        ill = SCORES[SCORES.reference == 1]
        assert got.sensitivity_difference == approx((ill[wanted.first] >= 2).mean() - (ill[wanted.second] >= 2).mean())


def test_the_page_says_which_test_is_better_and_lists_the_discordant_specimens():
    rows = [f"S{n},{'neg' if n < 9 else 'pos'},pos,pos\n" for n in range(30)] + ["N1,neg,pos,neg\n", "N2,neg,neg,neg\n"]
    write("in.csv", "Sample,Old,New,Truth\n" + "".join(rows))
    told = command("diagnostic in.csv --map result=Old --map result=New --save job.toml").err
    assert "New against Old: its sensitivity is higher, at 30.0" in told
    assert "its specificity is not shown to differ" in told
    assert ("S8" in told, "N1" in told, "S9" in told, "All" in told.split()) == (True, True, False, False)
    assert list(command("run --config job.toml -o -").table.tp) == [21, 30]


@pytest.mark.parametrize("wanted", list(reference("agreement").itertuples()), ids=lambda each: each.set)
def test_agreement_with_a_comparator(wanted):
    rows = f"1,1,{wanted.both}\n1,0,{wanted.only_new}\n0,1,{wanted.only_comparator}\n0,0,{wanted.neither}\n"
    run = piped(f"Result,Comparator,Count\n{rows}")
    expected = (wanted.kappa, wanted.kappa_low, wanted.kappa_high)
    assert limits(run.table.iloc[0], "kappa") == approx(expected, abs=1e-6, nan_ok=True)
    assert ("positive agreement" in run.err, "PPV" in run.err, "ensitivity" in run.err) == (True, False, False)


@pytest.mark.parametrize("wanted", list(reference("sample_size").itertuples()))
def test_a_panel_that_is_too_small_is_told_how_many_it_needs(wanted):
    enough = np.array([wanted.n_if_0_wrong, wanted.n_if_1_wrong, wanted.n_if_2_wrong])
    table = pd.DataFrame({"tp": [*(enough - 1 - [0, 1, 2]), enough[0]], "fn": [0, 1, 2, 0], "fp": 1, "tn": 99})
    limits = "wilson" if wanted.limits == "wilson" else "exact"
    got = table.bayes.diagnostic(accept=f"sensitivity_low >= {wanted.goal}", proportion_interval=limits)
    assert (list(got.accepted), list(got.positives_needed[:3])) == (["no", "no", "no", "yes"], list(enough))


def test_the_page_has_each_criterion_with_its_verdict():
    write("in.csv", "Lot,TP,FN,FP,TN\nA,40,0,1,79\nB,30,0,9,71\n")
    told = command("diagnostic in.csv --accept 'sensitivity_low >= 90%' --accept 'specificity_used >= 95%'").err
    assert ("Not accepted: B." in told, "would need 35 positives" in told, told.count("Not met")) == (True, True, 2)


@pytest.mark.parametrize("wanted", list(reference("cost_cutoff").itertuples()))
def test_the_cheapest_cutoff_is_procs(wanted):
    got = SCORES.bayes.diagnostic(
        map={"score": "new"}, cutoff="all", prevalence=wanted.prevalence, miss_cost=wanted.cost_fn / wanted.cost_fp
    )
    assert list(got.cutoff[got.chosen == "yes"]) == [each for each in [wanted.cutoff] if np.isfinite(each)]


@pytest.mark.parametrize(
    ("target", "words"), [("40%", "0.7 is the most sensitive cut-off"), ("99%", "no cut-off reaches")]
)
def test_a_cutoff_is_picked_for_a_ppv(target, words):
    # At 10%, the PPVs from 0.9, 0.7 and 0.2 on are 84%, 50% and 10%.
    counts = "0.9,pos,48\n0.7,pos,42\n0.2,pos,10\n0.9,neg,1\n0.7,neg,9\n0.2,neg,90\n"
    assert (
        words in piped(f"Score,Truth,Count\n{counts}", f"run --cutoff all --prevalence 10% --target-ppv {target}").err
    )


def test_each_strategy_is_set_against_the_first():
    content = "Strategy,Test,Sens,Spec,Cost (EUR)\nOld,A,70%,99%,1\nNew,B,90%,97%,4\n"
    got = frame(content).bayes.combine(rule="serial", prevalence=["10%", "1%"])
    assert got.loc[2, ["extra_cases", "extra_false_diagnoses", "extra_cost"]].tolist() == approx([20, 18, 3000])
    assert list(got.cost_per_extra_case.fillna(0)) == approx([0, 0, 150, 1500])
    assert (
        "false diagnoses, and cost 3,000 EUR more than Old."
        in piped(content, "combine --rule serial --prevalence 10%").err
    )


def test_a_new_study_and_a_difference_of_groups_follow_from_lme4s_fit():
    wanted = reference("pool_predictions").set_index("set")
    got = reference("pool_studies").query("set in @wanted.index").bayes.meta(by="set", prevalence=0.1).set_index("set")
    assert got.loc[wanted.index, wanted.columns].to_numpy() == pytest.approx(wanted.to_numpy(), rel=0.02)
