import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from bayes_batch import UnusableInput, UsageError
from tests.support import frame, row


def test_a_uniform_prior_after_no_events_has_a_closed_form():
    got = row("rate", {"beta_prior": "uniform", "limit": "10%"}, events=0, trials=9)  # Beta(1, 10)
    assert (got.posterior_low, got.posterior_high) == approx((0, 1 - 0.025**0.1))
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
    with pytest.raises(UsageError, match="beta_prior="):
        row("rate", {"beta_prior": prior}, events=3, trials=10)


def test_the_empirical_prior_takes_five_rows_and_a_total_is_none():
    with pytest.raises(UnusableInput, match="has 4"):
        frame("line,events,trials\nA,1,9\nB,2,9\nC,1,9\nD,1,9\nTotal,5,36").bayes.rate(beta_prior="empirical")


@pytest.mark.parametrize("events", [[0, 1, 1, 2, 3], [5] * 5, [0, 0, 20, 1, 45]])
def test_the_empirical_prior_is_averaged_over_all_that_fit(events):
    sizes, means = np.geomspace(0.1, 250_000, 300)[:, np.newaxis], 1 / (1 + np.exp(-np.linspace(-9, 5, 300)))
    alpha, beta = sizes * means, sizes * (1 - means)
    weight = (
        alpha * beta * sizes**-2.5 * np.prod([stats.betabinom.pmf(each, 50, alpha, beta) for each in events], axis=0)
    )
    last = stats.beta(alpha + events[-1], beta + 50 - events[-1])
    got = pd.DataFrame({"events": events, "trials": 50}).bayes.rate(beta_prior="empirical", limit="6%").iloc[-1]
    assert got.posterior_mean == approx(np.average(last.mean(), weights=weight), rel=0.01)
    for value, chance in ((got.posterior_low, 0.975), (got.posterior_high, 0.025), (0.06, got.p_above_limit)):
        assert np.average(last.sf(value), weights=weight) == approx(chance, abs=0.004)


@pytest.mark.parametrize("events", [0, 100])
def test_the_empirical_prior_of_rows_that_are_all_at_one_end(events):
    got = pd.DataFrame({"events": [events] * 6, "trials": 100}).bayes.rate(beta_prior="empirical").iloc[0]
    assert 0 < got.posterior_high - got.posterior_low < 0.03


@pytest.mark.parametrize("test", [(0.9, 0.8), ("27/30", "3/3"), ("90% (80-95)", "80% (70-88)")])
@pytest.mark.parametrize("events", [0, 1, 1000])
def test_no_interval_of_the_true_rate_is_without_width(test, events):
    got = row("rate", events=events, trials=1000, sensitivity=test[0], specificity=test[1])
    assert got.true_rate_high - got.true_rate_low > 0.001


def test_a_published_interval_counts_as_the_counts_behind_it():
    counts = row("rate", events=100, trials=1000, sensitivity="81/90", specificity="79/80")
    wilson = [stats.binomtest(*each).proportion_ci(method="wilson") for each in ((81, 90), (79, 80))]
    cells = [f"{rate} ({low}-{high})" for rate, (low, high) in zip((0.9, 0.9875), wilson, strict=True)]
    published = row("rate", events=100, trials=1000, sensitivity=cells[0], specificity=cells[1])
    assert (published.true_rate_low, published.true_rate_high) == approx((counts.true_rate_low, counts.true_rate_high))


def test_the_limit_judges_the_true_rate():
    got = row("rate", {"limit": "5%"}, events=235, trials=1000, sensitivity=0.9, specificity=0.8)
    assert got.p_above_limit == approx(stats.beta(235.5, 765.5).sf(0.235))


def test_the_true_rate_allows_for_the_tests_errors():
    got = row("rate", events=235, trials=1000, sensitivity=0.9, specificity=0.8)
    assert got.true_rate == approx(0.05)
    assert got.true_rate_high == approx((stats.beta(235.5, 765.5).ppf(0.975) - 0.2) / 0.7)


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
