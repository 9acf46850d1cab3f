from fractions import Fraction
from math import prod

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from bayes_batch import Notice, UnusableInput
from tests.support import frame, piped, row


def chained(content, **options):
    return frame(content).bayes.update(errors="flag", **options)


@pytest.mark.parametrize(
    ("evidence", "lr"),
    [
        ({"lr": 4}, 4),
        ({"lr": 0.25, "result": "neg"}, 0.25),
        ({"result": "Detected", "sensitivity": 0.8, "specificity": 0.8}, 4),
        ({"result": "-", "sensitivity": 0.9, "specificity": 0.8}, 0.125),
        ({"result": False, "LR+": 4, "LR-": 0.5}, 0.5),
        ({"result": 1, "LR+": 4, "LR-": None}, 4),
        ({"likelihood": 0.8, "likelihood_if_not": 0.2}, 4),
        ({"likelihood": 0.8, "evidence": 0.32}, 4),
        ({"lr1": 2, "lr2": None, "lr3": 3}, 6),
        ({"value": 0, "mean": 0, "sd": 1, "mean_if_not": 0, "sd_if_not": 4}, 4),
    ],
)
def test_every_form_of_evidence(evidence, lr):
    got = row("update", prior=0.2, **evidence)
    assert (got.status, got.lr_used, got.posterior) == ("ok", approx(lr), approx(lr / (4 + lr)))


@pytest.mark.parametrize(
    ("cells", "named"),
    [
        ({"prior": 0.2, "lr": 4, "result": "negative"}, "(lr) holds 4, which would raise the odds"),
        ({"prior": 0.5, "likelihood": 0.8, "evidence": 0.3}, "(evidence) holds 0.3, but with this prior"),
        ({"prior": 0.5, "likelihood": 0.2, "evidence": 0.7}, "must lie from 10% to 60%"),
        ({"prior": 0, "lr": "inf"}, "(lr) gives evidence that cannot happen: at a prior of 0%"),
        ({"prior": 0.5, "lr1": 0, "lr2": "inf"}, "rule each other out"),
        ({"prior": 0.5, "lr1": 2, "lr2": "x"}, '(lr2) holds "x"'),
        ({"prior": 0.5, "result": "unclear", "sensitivity": 0.9, "specificity": 0.9}, '(result) holds "unclear"'),
        ({"prior": 0.5, "result": "neg", "LR+": 4, "LR-": None}, "(LR-) has no value"),
    ],
)
def test_impossible_input_is_an_error_that_names_its_cell(cells, named):
    got = row("update", **cells)
    assert (got.status, np.isnan(got.posterior)) == ("error", True)
    assert named in got.note


def test_a_certain_prior_stays_even_against_a_density_that_underflows():
    far = {"value": 1000, "mean": 1000, "sd": 1, "mean_if_not": 0, "sd_if_not": 1}
    assert [row("update", prior=prior, **far).posterior for prior in (0, 1e-9, 1)] == [0, 1, 1]


def test_the_prior_option_wins_over_both_columns():
    got = row("update", {"prior": "20%"}, prior=0.9, prior_odds=7, lr=4)
    assert (got.posterior, got.status) == (0.5, "ok")


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.fractions(Fraction(1, 50), 50, max_denominator=50)), min_size=1),
    st.randoms(),
)
def test_a_chain_equals_the_product_of_its_ratios_in_any_row_order(steps, random):
    table = pd.DataFrame(
        [(case, step, float(lr)) for step, (case, lr) in enumerate(steps)], columns=["id", "step", "lr"]
    )
    got = table.iloc[random.sample(range(len(table)), len(table))].bayes.update(by="id", prior=0.2)
    for step, (case, _) in enumerate(steps):
        odds = Fraction(1, 4) * prod(lr for other, lr in steps[: step + 1] if other == case)
        assert got.posterior[step] == approx(float(odds / (1 + odds)), rel=1e-11)


def test_a_chain_of_ten_thousand_steps_comes_back_to_its_prior():
    got = pd.DataFrame({"case": "a", "lr": [1000.0] * 5000 + [0.001] * 5000}).bayes.update(prior=0.3, by="case")
    assert got.posterior[4999] == 1
    assert got.posterior[9999] == approx(0.3, rel=1e-9)


@pytest.mark.parametrize(
    "dates", [["2025-03-01", "2024-12-31"], ["1.3.2025", "31.12.2024"], pd.to_datetime(["2025-03-01", "2024-12-31"])]
)
def test_steps_may_be_dates(dates):
    got = pd.DataFrame({"case": "a", "step": dates, "prior": [None, 0.2], "lr": [3, 4]}).bayes.update()
    assert list(got.posterior) == approx([0.75, 0.5])


def test_a_repeated_case_chains_unasked_only_where_that_is_plain():
    with pytest.warns(Notice, match="form a chain"):
        assert list(chained("patient,prior,lr\na,0.2,4\na,,3").posterior) == approx([0.5, 0.75])
    unclear = "patient,prior,lr\na,0.2,4\na,0.2,3"
    with pytest.raises(UnusableInput, match=r"(?s)by=.*ungrouped=True"):
        chained(unclear)
    assert list(chained(unclear, by="patient").posterior) == approx([0.5, 0.75])
    assert list(chained(unclear, ungrouped=True).posterior) == approx([0.5, 3 / 7])


def test_a_bad_step_voids_only_the_steps_after_it():
    got = piped("case,prior,lr\na,0.2,4\nb,0.2,4\na,,x\na,,2\nb,,3").table
    assert list(got.status) == ["ok", "ok", "error", "error", "ok"]
    assert got.note[3] == "Row 5 is not computed, because it depends on C4 (lr), which has an error."


@pytest.mark.parametrize(
    ("rows", "statuses", "words"),
    [
        ("a,1,0.2,4\na,2,0.3,3", "ok error", "another prior, in Row 0 (prior)"),
        ("a,1,0.2,4\na,2,,3\na,2,,3\na,3,,3", "ok error error error", "as another row of this case does"),
        ("a,1,0.2,4\na,,,3", "error error", "(step) has no value"),
        ("a,1,0.2,4\na,03/04/2025,,3", "error error", "day or the month first"),
        ("a,1,0.2,0\na,2,,inf\na,3,,2", "ok error error", "cannot happen"),
        ("a,1,0.2,4\nA ,1,0.2,3", "warning warning", "letter case"),
    ],
)
def test_faults_in_a_chain(rows, statuses, words):
    got = chained(f"case,step,prior,lr\n{rows}")
    assert list(got.status) == statuses.split()
    assert words in got.note[1]


def test_fill_down_reads_an_empty_key_as_the_one_above_and_leaves_the_column_as_written():
    got = chained("case,prior,lr\na,0.2,4\n,,3", fill_down="case")
    assert list(got.posterior) == approx([0.5, 0.75])
    assert pd.isna(got.case[1])


def test_the_overall_chance_of_the_evidence_serves_only_in_a_first_step():
    assert list(chained("case,prior,likelihood,evidence\na,0.2,0.8,0.32\na,,0.8,0.5").status) == ["ok", "error"]


def test_meaning_never_shows_a_small_risk_as_zero():
    got = row("update", {"explain": True}, prior="1 in 25", lr=0.002)
    assert got.meaning == "This evidence multiplies the odds by 0.002, so the probability goes from 4% to 1 in 12,000."


def test_keys_that_look_the_same_are_the_same():
    got = pd.DataFrame({"case": ["Ren\u00e9 A", " Rene\u0301\u00a0A"], "lr": [4, 3]}).bayes.update(prior=0.2, by="case")
    assert list(got.posterior) == approx([0.5, 0.75])


def test_a_step_without_evidence_takes_the_default_or_is_an_error():
    content = "case,step,prior,lr\na,1,0.2,4\na,2,,\na,3,,1"
    assert chained(content, default={"lr": 3}).posterior[2] == approx(0.75)
    assert list(chained(content).status) == ["ok", "error", "error"]


def test_a_risk_too_small_for_a_float_is_still_not_zero():
    got = pd.DataFrame({"case": "a", "lr": [0.01] * 170}).bayes.update(prior=0.5, by="case", explain=True).iloc[-1]
    assert got.posterior > 0
    assert got.meaning.endswith("to 1 in more than a trillion.")


def test_thresholds_give_a_decision_and_a_note_where_the_interval_crosses_one():
    table = frame("prior,lr\n20%,0.04\n20%,1\n20%,16\n20%,20 (10-40)")
    got = table.bayes.update(test_threshold="2%", treat_threshold="80%")
    assert list(got.decision) == ["rule out", "test", "treat", "treat"]
    assert (got.note.count(), "crosses the treat threshold of 80%" in got.note[3]) == (1, True)


def test_a_score_is_rebased_to_the_true_prior():
    got = frame("score\n0.9\n0.5\n0\n1").bayes.update(prior="1%", default={"trained_at": "50%"})
    assert list(got.posterior) == approx([9 / 108, 0.01, 0, 1])


def test_trained_at_is_an_option_too():
    scores = pd.DataFrame({"score": [0.9]})
    assert scores.bayes.update(prior="10%", trained_at="50%").posterior.item() == approx(0.5)
    with pytest.raises(TypeError, match=r"update\(\) got an unexpected keyword argument 'trained'"):
        scores.bayes.update(prior="10%", trained="50%")
