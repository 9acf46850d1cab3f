from math import erfc, sqrt

import pytest
from pytest import approx

from bayes_batch import UnusableInput
from tests.support import row


def test_a_flat_prior_gives_the_reading_back():
    got = row("measurement", {"explain": True}, value=13, uncertainty=2, lower_limit=11, upper_limit=15)
    assert (got.posterior_mean, got.posterior_high) == approx((13, 13 + 2 * 1.959963985))
    assert got.p_within_limits == approx(0.6826894921)
    assert got.meaning == (
        "The true value is about 13, and 95% likely to lie from 9.1 to 16.9. "
        "The chance that it is within limits is 68%."
    )


@pytest.mark.parametrize("limit", [{"lower_limit": 20}, {"upper_limit": -20}])
def test_a_far_tail_keeps_its_digits(limit):
    assert row("measurement", value=0, uncertainty=1, **limit).p_within_limits == approx(
        erfc(20 / sqrt(2)) / 2, rel=1e-9, abs=0
    )


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ({"uncertainty": 0}, "(uncertainty) holds 0, which is not above 0"),
        ({"uncertainty": "5%"}, '(uncertainty) holds "5%"'),
        ({"prior_mean": 3, "prior_sd": None}, "(prior_sd) has no value"),
        ({"prior_mean": 3}, "needs a column for prior_sd"),
        ({"lower_limit": 5, "upper_limit": 4}, "(lower_limit) holds 5, which is more than the 4"),
        ({"upper_limit": "high"}, '(upper_limit) holds "high"'),
    ],
)
def test_bad_input_is_an_error(cells, words):
    got = row("measurement", **{"value": 1, "uncertainty": 1} | cells)
    assert got.status == "error"
    assert words in got.note


@pytest.mark.parametrize(
    "header", ["Uncertainty (%)", "Uncertainty (k=2)", "Uncertainty (95%)", "Uncertainty 99%", "Uncertainty (mm, 95%)"]
)
def test_an_uncertainty_that_may_not_be_a_standard_one_is_asked_about(header):
    with pytest.raises(UnusableInput, match="relative or an expanded"):
        row("measurement", value=1, **{header: 2})
    assert row("measurement", {"map": {"uncertainty": header}}, value=1, **{header: 2}).posterior_sd == 2
