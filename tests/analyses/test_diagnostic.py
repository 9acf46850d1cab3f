import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from bayes_batch import Notice, UsageError
from tests.support import DRUG_PPV, frame, row

tables = st.lists(st.tuples(*[st.integers(0, 3) | st.integers(0, 10**6)] * 4), min_size=1, max_size=20).map(
    lambda rows: pd.DataFrame(rows, columns=["tp", "fp", "fn", "tn"])
)
ESTIMATES = {"sensitivity": "sensitivity_used", "specificity": "specificity_used"}


def diagnose(options=None, /, **cells):
    return row("diagnostic", options, **{"prevalence": 0.05} | cells)


@pytest.mark.parametrize(
    "accuracy",
    [
        {"tp": 45, "fn": 5, "fp": 20, "tn": 80},
        {"tp": 45, "diseased": 50, "tn": 80, "healthy": 100},
        {"fn": 5, "cases": 50, "fp": 20, "controls": 100},
        {"fnr": 0.1, "fpr": 0.2},
        {"sensitivity": "45/50", "fpr": "20/100"},
    ],
)
def test_every_form_of_accuracy_gives_the_same_ppv(accuracy):
    assert diagnose(**accuracy).ppv == approx(DRUG_PPV)


def test_a_perfect_panel_does_not_make_ppv_certain():
    got = diagnose({"interval": "limits"}, tp=27, fp=0, fn=3, tn=80)
    assert (got.ppv, got.lr_positive, got.status, got.interval_method) == (1, np.inf, "ok", "limits")
    assert got.ppv_low == approx(0.461, abs=5e-4)  # as the FDA publishes it


def test_published_intervals_go_through_the_theorem_and_serve_only_at_their_level():
    cells = {"sensitivity": "90% (95% CI 80-95)", "specificity": "80% (70-90)"}
    got = diagnose(**cells)
    assert (got.sensitivity_low, got.interval_method) == (0.8, "limits")
    assert (got.ppv_low, got.ppv_high) == approx((0.04 / (0.04 + 0.285), 0.0475 / (0.0475 + 0.095)))
    other = diagnose({"level": "90%"}, **cells)
    assert np.isnan(other.ppv_low)
    assert "level=VALUE" in other.note


def test_counts_win_over_a_rate_and_a_disagreement_beyond_rounding_is_a_warning():
    table = frame("tp,fn,fp,tn,sens\n29,1,20,80,97\n29,1,20,80,96.7\n29,1,20,80,96.1\n29,1,20,80,oops\n29,,20,80,90")
    got = table.bayes.diagnostic(prevalence=0.05)
    assert list(got.sensitivity_used) == approx([29 / 30] * 4 + [0.9])
    assert list(got.status) == ["ok", "ok", "warning", "warning", "warning"]
    assert got.note[2].startswith("Row 2 (sens) holds 96.1, which disagrees with tp and fn")


def test_each_row_comes_once_for_each_prevalence_in_the_order_given():
    table = frame("test,tp,fn,fp,tn,prevalence\nA,45,5,10,40,0.9\nB,1,1,1,1,0.9")
    got = table.bayes.diagnostic(prevalence=["5%", "study", 0.01])
    assert list(got.test) == list("AAABBB")
    assert list(got.prevalence_used) == [0.05, 0.5, 0.01] * 2
    assert list(got.index) == [0, 0, 0, 1, 1, 1]


def test_counts_without_a_prevalence_use_their_own_with_a_notice():
    with pytest.warns(Notice, match="case-control"):
        assert frame("tp,fn,fp,tn\n45,5,190,760").bayes.diagnostic().ppv[0] == approx(DRUG_PPV)


def test_the_studys_prevalence_needs_counts():
    assert "no counts" in diagnose({"prevalence": "study"}, sensitivity=0.9, specificity=0.8).note


def test_further_results_and_targets():
    got = diagnose({"results": "all", "target_ppv": "90%", "per": 100}, sensitivity=0.9, specificity=0.8)
    expected = {"accuracy": 0.805, "diagnostic_odds_ratio": 36, "youden_j": 0.7, "false_discovery_rate": 38 / 47}
    expected |= {"tests_per_case": 1000 / 45, "prevalence_needed": 2 / 3, "specificity_needed": 189 / 190}
    expected |= {"expected_fp": 19, "risk_if_negative": 5 / 765, "p_positive": 0.235, "lr_negative": 0.125}
    assert got[list(expected)].to_dict() == approx(expected)


def test_results_picks_columns():
    got = diagnose({"results": "npv,ppv_low"}, sensitivity="27/30", specificity="79/80")
    assert list(got.index[3:]) == ["npv", "ppv_low", "status", "note"]


@pytest.mark.parametrize(
    ("cells", "words"),
    [({"sensitivity": 0.1, "specificity": 0.2}, "swapped"), ({"sensitivity": 0.9, "specificity": 1}, "overconfident")],
)
def test_warnings(cells, words):
    got = diagnose(**cells)
    assert got.status == "warning"
    assert words in got.note


def test_a_tiny_false_positive_rate_keeps_its_digits():
    assert diagnose(sensitivity=1, fpr=1e-20).lr_positive == approx(1e20)
    assert diagnose(sensitivity=1, specificity=0.999999999999).lr_positive == approx(1e12, rel=1e-12)


@pytest.mark.parametrize(
    "options",
    [{"prevalence": 1}, {"prevalence": "x"}, {"level": 95}, {"interval": "wald"}, {"results": "pvv"}, {"per": 0}],
)
def test_a_wrong_option_is_refused(options):
    with pytest.raises(UsageError, match=f"{next(iter(options))}="):
        diagnose(options, sensitivity=0.9, specificity=0.8)


@given(tables, st.sampled_from(["score", "logit", "limits"]), st.sampled_from(["study", 0.01]))
def test_an_interval_contains_its_estimate_and_widens_with_the_level(table, method, prevalence):
    narrow, wide = (
        table.bayes.diagnostic(prevalence=prevalence, interval=method, level=level, errors="flag")
        for level in (0.8, 0.99)
    )
    for stem in ("sensitivity", "specificity", "ppv", "npv", "lr_positive", "lr_negative"):
        low, high = f"{stem}_low", f"{stem}_high"
        ladder = np.array([wide[low], narrow[low], narrow[ESTIMATES.get(stem, stem)], narrow[high], wide[high]])
        known = ~np.isnan(ladder[2])
        assert (ladder[:-1, known] <= ladder[1:, known]).all(), stem


@given(tables, st.randoms())
def test_a_rows_result_depends_neither_on_other_rows_nor_on_their_order(table, random):
    some = random.sample(range(len(table)), len(table) // 2 + 1)
    whole, part = (each.bayes.diagnostic(prevalence=0.1) for each in (table, table.iloc[some]))
    pd.testing.assert_frame_equal(whole.iloc[some], part, check_exact=True)


@pytest.mark.parametrize(
    ("cells", "sentence"),
    [
        ((0.9, 0.8, 0.05), "Of 1,000 people tested, 235 test positive, and 45 of those have the condition (19%)."),
        (
            (1, 0.99, 1e-6),
            "Of 1,000,000 people tested, 10,001 test positive, and 1 of those has the condition (1 in 10,000).",
        ),
        (
            (1, 1 - 1e-6, 0.5),
            "Of 10,000,000 people tested, 5,000,005 test positive, and 5,000,000 of those "
            "have the condition (all but 1 in 1,000,000).",
        ),
        ((0, 1, 0.5), "Nobody is expected to test positive."),
    ],
)
def test_meaning(cells, sentence):
    assert (
        diagnose({"explain": True}, sensitivity=cells[0], specificity=cells[1], prevalence=cells[2]).meaning == sentence
    )
