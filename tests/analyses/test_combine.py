import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx

from tests.support import frame, piped, reference, row, write

TWO = "strategy,test,sensitivity,specificity,cost\nTwo,A,90%,80%,$2\nTwo,B,95%,85%,10\n"
chances = st.integers(55, 99).map(lambda percent: percent / 100)
tests = st.lists(
    st.fixed_dictionaries({"sensitivity": chances, "specificity": chances, "cost": st.integers(1, 9)}),
    min_size=1,
    max_size=4,
)
RULES = {"series": "serial", "parallel": "parallel"}


def combined(tests, rule, **options):
    return pd.DataFrame(tests).bayes.combine(rule=rule, **{"prevalence": 0.01} | options).iloc[0]


def test_accuracy_is_epirs():
    for case in reference("combine").itertuples():
        sens, spec = (pd.Series([getattr(case, f"{side}{n}") for n in (1, 2, 3)]).dropna() for side in ("sens", "spec"))
        table = {"sensitivity": sens, "specificity": spec}
        for name, rates, covariance, expected in (
            ("sensitivity", sens, case.cov_diseased, case.sens),
            ("specificity", spec, case.cov_healthy, case.spec),
        ):
            if covariance >= 0:  # as a share of its greatest value
                share = covariance and covariance / (rates.min() - rates.prod())
                assert combined(table, RULES[case.rule], dependence=share)[f"{name}_used"] == approx(
                    expected, abs=1e-10
                )
        if not case.cov_diseased:
            got = combined(table, RULES[case.rule], prevalence=case.prevalence)
            assert_allclose(
                got[["ppv", "npv", "tests_per_person"]].astype(float),
                [case.ppv, case.npv, case.tests_per_person],
                atol=1e-10,
            )


def test_the_false_positives_of_hiv_algorithms():
    for case in reference("combine_hiv").itertuples():
        got = combined([{"sens": 0.99, "spec": 0.98}] * case.tests, "serial", prevalence=case.prevalence, per=100_000)
        assert (got.ppv, got.expected_fp) == approx((case.ppv, case.false_positives_per_100000), rel=1e-9)


def test_limits_are_movers():
    names = {"sens": "sensitivity", "spec": "specificity", "lr_pos": "lr_positive", "lr_neg": "lr_negative"}
    for _, case in reference("combine_intervals").iterrows():
        got = combined(
            [{name: case[f"{name}{n}"] for name in ("tp", "diseased", "fp", "healthy")} for n in (1, 2)],
            RULES[case.rule],
        )
        for theirs, ours in names.items():
            assert_allclose(
                [got[f"{ours}_{end}"] for end in ("low", "high")],
                [case[f"{theirs}_{end}"] for end in ("low", "high")],
                1e-8,
                err_msg=ours,
            )


def test_a_test_that_is_repeated_keeps_its_error():
    twice, two = (
        combined([{"test": name, "sens": "27/30", "spec": "78/80"} for name in names], "serial")
        for names in ("AA", "AB")
    )
    once = row("diagnostic", sens="27/30", spec="78/80", prev=0.01)
    assert twice.sensitivity_low == approx(once.sensitivity_low**2)
    assert twice.sensitivity_low < two.sensitivity_low


def test_what_two_tests_in_series_take():
    got = piped(TWO, "combine --rule serial --prevalence 1%").table.iloc[0]
    second = 0.01 * 0.9 + 0.99 * 0.2
    assert (got.tests_per_person, got.cost_per_person) == approx((1 + second, 2 + 10 * second))
    assert got.cost_per_case == approx((2 + 10 * second) / (0.01 * 0.855))
    assert got.p_discordant == approx(0.01 * 0.9 * 0.05 + 0.99 * 0.2 * 0.85)


def test_dependence_lowers_the_ppv():
    got = combined([{"sens": 0.99, "spec": 0.98}] * 2, "serial")
    assert (got.ppv, got.ppv_if_dependent) == approx((0.961165, 0.807661), abs=1e-6)


@given(tests, st.sampled_from(["serial", "parallel"]))
def test_one_test_combined_is_diagnostic(tests, rule):
    alone = (
        pd.DataFrame(tests[:1])
        .bayes.diagnostic(prevalence=0.01)
        .iloc[0]["sensitivity_used":"expected_tn"]
        .astype(float)
    )
    assert_allclose(combined(tests[:1], rule)[alone.index].astype(float), alone, 1e-12)


@given(tests)
def test_a_serial_ppv_is_the_update_after_all_positives(tests):
    chain = pd.DataFrame(tests).assign(case=1, result="positive").bayes.update(prior=0.01, by="case")
    assert combined(tests, "serial").ppv == approx(chain.posterior.iloc[-1])


@given(tests, st.sampled_from(["serial", "parallel"]), st.sampled_from([0, 0.3, 1]))
def test_the_order_changes_only_the_effort(tests, rule, dependence):
    first, second = (
        combined(each, rule, dependence=dependence)["sensitivity_used":"expected_tn"].astype(float)
        for each in (tests, tests[::-1])
    )
    assert_allclose(first, second, 1e-9)


def test_the_step_gives_the_order_and_a_rule_column_the_rule():
    got = piped(
        "Algorithm,Step,Rule,Sens,Spec,Prevalence\nX,2,Series,95%,85%,1%\nX,1,,90%,80%,\nY,1,OR,90%,80%,1%\nY,2,or,95%,85%,1%"
    ).table
    assert list(got.tests_per_person) == approx([1.207, 1.793])


@pytest.mark.parametrize(
    ("rows", "note"),
    [
        ("X,serial,.9,.8,1%\nX,parallel,.9,.8,1%", "one rule"),
        ("X,serial,.9,.8,1%\nX,serial,.9,.8,2%", "E2"),
        ("X,serial,.9,.8,1%\nX,serial,high,.8,1%", "C3"),
    ],
)
def test_a_fault_costs_only_its_strategy(rows, note):
    run = piped(f"strategy,rule,sens,spec,prevalence\n{rows}\nY,serial,.9,.8,5%", "combine")
    assert (run.code, list(run.table.status)) == (3, ["error", "ok"])
    assert note in run.table.note[0]
    assert np.isnan(run.table.ppv[0])


def test_each_strategy_meets_each_region():
    write("regions.csv", regions := "Region,Tested,Prevalence\nNorth,20000,1%\nSouth,5000,10%")
    content = TWO + "One,A,90%,80%,2"
    by_command = piped(content, "combine --rule serial --with regions.csv --per Tested").table
    in_pandas = frame(content).bayes.combine(rule="serial", with_=frame(regions), per="Tested")
    for got in (by_command, in_pandas):
        assert list(got.strategy + got.Region) == ["TwoNorth", "TwoSouth", "OneNorth", "OneSouth"]
        assert list(got.expected_fn) == approx([29, 72.5, 20, 50])


def test_no_rule_is_assumed():
    run = piped(TWO, "combine --prevalence 1%")
    assert (run.code, "--rule serial" in run.err and run.err.endswith("CHOICE\n")) == (4, True)


def test_by_divides_strategies_and_never_merges_them():
    plan = frame("region,strategy,sens,spec\nN,Old,80%,90%\nN,New,90%,95%\nS,Old,70%,90%\nS,New,90%,95%")
    got = plan.bayes.combine(rule="serial", prevalence="1%", by="region")
    assert list(got.sensitivity_used) == approx([0.8, 0.9, 0.7, 0.9])
