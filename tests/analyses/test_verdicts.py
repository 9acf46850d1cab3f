"""A verdict says what the data show, and no more. The tables are invented, or from tests/reference."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from bayes_batch.formulas import change
from tests.support import frame, piped, reference

LATEST = "partition --period day --alert 'rate > control_high' --alert-latest"


def log(*defects, output=1000, machine="A"):
    days = pd.date_range("2026-03-01", periods=len(defects)).strftime("%Y-%m-%d")
    return "".join(f"{day},{machine},{output},{count}\n" for day, count in zip(days, defects, strict=True))


def run(rows, line="partition"):
    return piped(f"Date,Machine,Output,Defects\n{rows}", line)


def test_a_limit_comes_from_three_or_more_earlier_periods():
    got = run(log(20, 19, 21, 500), LATEST)
    # The baseline has 2% in 3,000 parts, and t on 2 degrees of freedom leaves 0.135% above 19.206.
    assert got.table.control_high[3] == approx(0.02 + 19.206 * (0.02 * 0.98 * (1 / 1000 + 1 / 3000)) ** 0.5, 1e-4)
    assert (got.code, got.table.control_high[:3].isna().all(), "provisional" in got.err) == (6, True, True)
    assert run(log(0, 0, 0, 500), LATEST).code == 6


@pytest.mark.parametrize("options", ["", "--last '3 days'", "--baseline 2026-03-05..2026-03-15"])
def test_a_lasting_fault_never_becomes_the_norm(options):
    got = run(log(*[20] * 20, *[60] * 30), f"{LATEST} {options}")
    assert (got.code, got.table.control_high.iloc[-1] < 0.04) == (6, True)
    assert len(got.table) == (3 if "--last" in options else 50)


def test_a_period_outside_its_own_limits_is_left_out_of_the_baseline():
    assert run(log(*[20] * 10, 300, *[20] * 9, 60), LATEST).code == 6


def test_a_full_baseline_is_pinned():
    for days, pinned in ((19, None), (25, "2026-03-01..2026-03-20")):
        run(log(*[20] * days), "partition --period day --save job.toml --force")
        assert tomllib.loads(Path("job.toml").read_text()).get("baseline") == pinned


@pytest.mark.parametrize(
    ("defects", "words"),
    [
        ((50, 120, 300, 700), "rising beyond chance for A."),
        ((200,) * 10 + (400,) * 6, "rising beyond chance for A since about 2026-03-11"),
        ((200, 600), "too few periods"),
        ((1, 0, 2, 1, 0, 1), "too few defects"),
        ((200, 210, 190) * 7, "No rate is rising beyond chance. No period is outside"),
    ],
)
def test_a_trend_is_told_only_where_the_data_can_show_it(defects, words):
    assert words in run(log(*defects, output=10_000), "partition --period day").err


def test_a_step_is_found_where_r_finds_it():
    for wanted in reference("change_point").itertuples():
        rows = reference("change_log").query("set == @wanted.set")
        found = change.step(rows.defects.to_numpy(float), rows.parts.to_numpy(float))
        assert (found.since + 1, found.p) == approx((wanted.since, wanted.p))


def test_the_ratios_within_products_are_metafors():
    got, wanted = reference("mix_log").bayes.partition(), reference("mix_ratios")
    ours = got[["rate_ratio", "rate_ratio_low", "rate_ratio_high", "p_worse"]].to_numpy()
    assert ours == approx(wanted[["ratio", "low", "high", "p_worse"]].to_numpy(), abs=1e-6)


@pytest.mark.parametrize("options", ["", "--period month"])
def test_the_machine_with_the_hard_product_is_not_blamed_for_it(options):
    shifts = [("A", "Easy", 5)] + [("A", "Hard", 50)] * 6 + [("B", "Easy", 12)] * 6 + [("B", "Hard", 80)]
    rows = "".join(f"2026-0{n % 2 + 1}-{n + 10},{m},{p},1000,{d}\n" for n, (m, p, d) in enumerate(shifts))
    told = piped(f"Date,Machine,SKU,Output,Defects\n{rows}", f"partition {options}").err
    assert "beyond chance for B." in told
    assert "the plain rate points the other way" in told


def test_a_machine_with_products_of_its_own_is_judged_by_its_plain_rate():
    got = piped("Machine,Product,Output,Defects\nA,X,1000,90\nB,Y,1000,10\n")
    assert (list(got.table.is_worse), "The mix may explain it" in got.err) == (["yes", "no"], True)


def test_one_row_each_is_judged_against_how_the_others_scatter():
    def is_worse(*defects):
        table = pd.DataFrame({"machine": list("ABCDEF"), "output": 1000, "defects": defects})
        return table.bayes.partition().is_worse[0]

    assert (is_worse(55, 8, 35, 12, 30, 15), is_worse(55, 20, 21, 19, 22, 18)) == ("no", "yes")


def test_a_rates_limits_follow_its_own_rows():
    got = run(log(50, 120, 300, 700, output=10_000) + log(50, 52, 48, 51, output=10_000, machine="B")).table
    assert (got.rate_low[1], got.rate_high[1]) == approx((0.004378, 0.005767), abs=1e-6)  # Wilson's for 201 of 40,000
    two = frame("machine,output,defects\nA,120,7\nA,80,3\nB,300,9").bayes.partition()
    assert (two.rate_low[0], two.rate_high[0]) == approx((0.0274, 0.0896), abs=1e-4)
    assert ("chance alone" in two.note[0], np.isnan(two.dispersion[1])) == (True, True)
    assert np.isnan(run(log(5)).table.posterior_low[0])


def test_one_study_with_all_the_false_positives_gets_a_warning_with_the_plain_counts():
    studies = "".join(f"S{n},45,{n % 4 + 3},{8 * (n == 0)},{100 - 8 * (n == 0)}\n" for n in range(10))
    got = piped(f"Study,TP,FN,FP,TN\n{studies}", "meta --prevalence 1%")
    assert ("992 of 1000" in got.table.note[0], "too similar" in got.table.note[0]) == (True, False)


@pytest.mark.parametrize(("second", "wins"), [("90%", False), ("92 of 100", False), ("99%", True)])
def test_a_strategy_wins_only_beyond_its_limits(second, wins):
    told = piped(f"Strategy,Sens,Spec\nX,90%,98%\nY,{second},98%\n", "combine --rule serial --prevalence 2%").err
    assert ("fewest" in told) == wins


def test_a_chosen_cutoff_and_a_panels_own_prevalence_carry_their_caution():
    assert "chosen from these data" in piped("Score,Truth\n1,neg\n2,pos\n3,pos\n", "run --cutoff all").err
    assert "only the study's own" in piped("TP,FN,FP,TN\n45,5,2,48\n").err


def test_the_sources_dispersions_average_to_that_of_a_quasibinomial_fit():
    logs, glm = reference("quality_logs"), reference("quality_worse")
    for name in ("orangejuice", "invented_shifts"):
        own = logs[logs.set == name]
        for got in (own.bayes.partition(), own.bayes.rate(by="source")):
            assert np.average(got.dispersion, weights=got.rows_pooled - 1) == approx(
                glm[glm.set == name].dispersion.iloc[0]
            )


def test_p_worse_of_a_few_single_rows_is_fishers():
    got = reference("quality_logs").bayes.partition(by="set").query("rows_pooled == 1")
    assert len(got) > 2
    assert list(got.p_worse) == approx(list(got[["set", "source"]].merge(reference("quality_worse")).p_worse), abs=1e-5)
