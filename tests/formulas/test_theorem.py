from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from bayes_batch import formulas

chances = st.fractions(Fraction(1, 1000), Fraction(999, 1000), max_denominator=1000)


@given(chances, chances, chances)
def test_the_odds_form_equals_the_probability_form(prior, likelihood, if_not):
    exact = float(prior * likelihood / (prior * likelihood + (1 - prior) * if_not))
    assert formulas.posterior(float(prior), float(likelihood), float(if_not)) == approx(exact, rel=1e-11)
    assert formulas.update(float(prior), float(likelihood / if_not)) == approx(exact, rel=1e-11)


@given(chances)
def test_odds_and_probability_undo_each_other(chance):
    assert formulas.to_odds(float(chance)) == approx(float(chance / (1 - chance)))
    assert formulas.to_probability(float(chance / (1 - chance))) == approx(float(chance))


def test_scalars_arrays_and_series_come_back_as_they_went_in():
    assert type(formulas.ppv(0.9, 0.8, 0.05)) is float
    assert formulas.npv(np.array([0.9, 1]), 0.8, 0.05) == approx([760 / 765, 1])
    series = formulas.ppv(0.9, 0.8, pd.Series([0.05, 0.5], index=["a", "b"]))
    assert series.to_dict() == approx({"a": 9 / 47, "b": 9 / 11})


def test_zero_over_zero_is_nan_without_a_warning():
    assert np.isnan(formulas.ppv(0, 1, 0.5))
    assert np.isnan(formulas.update(0, np.inf))


def test_extreme_inputs_give_the_right_number_or_an_empty_cell_with_its_reason():
    table = pd.DataFrame(product([0, 1e-300, 0.25, 1], repeat=3), columns=["sensitivity", "fpr", "prevalence"])
    for got in table.bayes.diagnostic().itertuples():
        sensitivity, fpr, prevalence = map(Fraction, (got.sensitivity, got.fpr, got.prevalence))
        tp, fp = sensitivity * prevalence, fpr * (1 - prevalence)
        fn, tn = prevalence - tp, 1 - prevalence - fp
        for name, part, whole in (("ppv", tp, tp + fp), ("npv", tn, tn + fn), ("lr_positive", sensitivity, fpr)):
            if whole:
                assert getattr(got, name) == approx(float(part / whole), rel=1e-12, abs=1e-320)
            elif not part:
                assert np.isnan(getattr(got, name))
                assert f"has no {name}, because" in got.note


def test_extreme_updates_give_the_right_number_or_an_error():
    table = pd.DataFrame(product([0, 1e-300, 0.25, 1], repeat=3), columns=["prior", "likelihood", "likelihood_if_not"])
    for got in table.bayes.update(errors="flag").itertuples():
        prior, likelihood, if_not = map(Fraction, (got.prior, got.likelihood, got.likelihood_if_not))
        if evidence := prior * likelihood + (1 - prior) * if_not:
            assert got.posterior == approx(float(prior * likelihood / evidence), rel=1e-12, abs=1e-320)
        else:
            assert (got.status, np.isnan(got.posterior)) == ("error", True)
            assert "cannot happen" in got.note


def test_a_partition_of_tiny_joints_keeps_its_digits():
    table = pd.DataFrame({"source": ["a", "b"], "share": [1e-300, 1], "defect_rate": [1e-300, 1e-300]})
    assert list(table.bayes.partition().posterior) == approx([1e-300, 1], rel=1e-12, abs=0)
