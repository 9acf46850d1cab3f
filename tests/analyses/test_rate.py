import numpy as np
import pandas as pd
import pytest
from pytest import approx

from bayes_batch import Notice, UnusableInput, UsageError
from tests.support import frame, row


def test_a_uniform_prior_after_no_events_has_a_closed_form():
    got = row("rate", {"beta_prior": "uniform", "limit": "10%"}, events=0, trials=9)  # Beta(1, 10)
    assert (got.posterior_low, got.posterior_high) == approx((1 - 0.975**0.1, 1 - 0.025**0.1))
    assert got.p_above_limit == approx(0.9**10)


def test_a_tiny_chance_of_being_above_the_limit_keeps_its_digits():
    assert row("rate", {"beta_prior": "1,1", "limit": 0.5}, events=0, trials=199).p_above_limit == approx(
        0.5**200, rel=1e-9, abs=0
    )


@pytest.mark.parametrize(("prior", "mean"), [("jeffreys", 3.5 / 11), ("2,50", 5 / 62), ((2, 50), 5 / 62)])
def test_priors(prior, mean):
    assert row("rate", {"beta_prior": prior}, positives=3, tested=10).posterior_mean == approx(mean)


@pytest.mark.parametrize("prior", ["flat", "0,1", "1,2,3"])
def test_a_wrong_prior_is_refused(prior):
    with pytest.raises(UsageError, match="--beta-prior"):
        row("rate", {"beta_prior": prior}, events=3, trials=10)


def test_the_empirical_prior_takes_five_rows_and_a_total_is_none():
    with pytest.raises(UnusableInput, match="has 4"):
        frame("line,events,trials\nA,1,9\nB,2,9\nC,1,9\nD,1,9\nTotal,5,36").bayes.rate(beta_prior="empirical")


@pytest.mark.parametrize(("events", "mean"), [(5, 0.05), (0, 0.5 / 601 * 600 / 700)])
def test_the_empirical_prior_is_capped_on_rows_that_agree(events, mean):
    with pytest.warns(Notice, match="capped"):
        got = pd.DataFrame({"events": [events] * 6, "trials": 100}).bayes.rate(beta_prior="empirical")
    assert got.posterior_mean[0] == approx(mean, rel=0.02)


def test_the_true_rate_allows_for_the_tests_errors():
    got = row("rate", events=235, trials=1000, sensitivity=0.9, specificity=0.8)
    assert got.true_rate == approx(0.05)
    assert got.true_rate_high == approx((got.posterior_high - 0.2) / 0.7)


@pytest.mark.parametrize(
    ("test", "status", "rate"),
    [
        ((0.9, 0.8), "warning", 0),
        ((0.5, 0.5), "warning", np.nan),
        ((0.9, None), "error", np.nan),
        ((None, None), "ok", np.nan),
    ],
)
def test_the_true_rate_at_its_edges(test, status, rate):
    got = row("rate", events=1, trials=100, sensitivity=test[0], specificity=test[1])
    assert (got.status, got.true_rate) == (status, approx(rate, nan_ok=True))


def test_more_events_than_trials_is_an_error():
    assert "(events) holds 11, which is more than the 10" in row("rate", events=11, trials=10).note


def test_good_parts_give_the_defect_rate():
    assert row("rate", output=200, good=190).observed == 0.05
