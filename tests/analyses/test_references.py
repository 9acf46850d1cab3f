"""Our intervals against those of R's packages. tests/reference/README.md says where each file is from."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.support import reference, row

COUNTS = ["tp", "fp", "fn", "tn"]
THEIRS = {"sens": "sensitivity", "spec": "specificity", "dor": "diagnostic_odds_ratio"}


@pytest.mark.parametrize(("settings", "epir"), list(reference("two_by_two").groupby(["method", "level"])))
def test_two_by_two_tables_agree_with_epir(settings, epir):
    options = {"proportion_interval": settings[0], "level": settings[1], "interval": "logit", "results": "all"}
    ours = epir[COUNTS].bayes.diagnostic(prevalence="study", **options)
    for column in epir.columns[7:]:
        stem, _, end = column.partition("_") if column[:4] in THEIRS else (column, "", "")
        name = THEIRS.get(stem, stem) + (f"_{end or 'used'}" if stem in ("sens", "spec") else "")
        comparable = np.isfinite(epir[column])
        if column.startswith("lr_") and column.endswith(("low", "high")):
            low, high = (epir[f"{column[:11]}_{limit}"] for limit in ("low", "high"))
            comparable &= (low > 0) & (low < high) & np.isfinite(high)
        for rows, tolerance in ((epir.case != "huge_spec", 1e-9), (epir.case == "huge_spec", 1e-7)):
            assert_allclose(
                ours[name][comparable & rows], epir[column][comparable & rows], tolerance, 1e-15, err_msg=name
            )


def test_where_epir_has_no_limits_or_limits_of_no_width_we_have_an_interval():
    counts = reference("two_by_two")[COUNTS].query("tp + fn > 0 and fp + tn > 0")
    ours = counts.bayes.diagnostic(prevalence="5%", interval="logit")
    for name in ("lr_positive", "lr_negative", "ppv", "npv"):
        assert (ours[f"{name}_low"] < ours[f"{name}_high"]).all()
    assert set(ours.interval_method[(counts == 0).any(axis=1)]) == {"score"}


@pytest.mark.parametrize(("level", "bdpv"), list(reference("predictive_logit").groupby("level")))
def test_logit_limits_agree_with_bdpv(level, bdpv):
    ours = bdpv[[*COUNTS, "prevalence"]].bayes.diagnostic(interval="logit", level=level)
    for stem in ("ppv", "npv"):
        comparable = bdpv[f"{stem}_low"] < bdpv[f"{stem}_high"]
        assert comparable.any()
        for name in (stem, f"{stem}_low", f"{stem}_high"):
            assert_allclose(ours[name][comparable], bdpv[name][comparable], 1e-9)


@pytest.mark.parametrize(("statistic", "name"), [("lr_pos", "lr_positive"), ("lr_neg", "lr_negative")])
def test_score_limits_agree_with_bisection_in_fifty_digits(statistic, name):
    exact = reference("ratio_score").query("statistic == @statistic")
    ours = exact[COUNTS].bayes.diagnostic(prevalence=0.1)
    assert_allclose(ours[[f"{name}_low", f"{name}_high"]], exact[["low", "high"]], 1e-6)


def test_true_rates_agree_with_asht():
    asht = reference("true_rate")
    table = pd.DataFrame({"events": asht.pos, "trials": asht.tested})
    table["sensitivity"] = asht.se_x.astype(str) + "/" + asht.se_n.astype(str)
    table["specificity"] = asht.sp_x.astype(str) + "/" + asht.sp_n.astype(str)
    assert_allclose(
        table.bayes.rate()[["true_rate", "true_rate_low", "true_rate_high"]], asht[["est", "low", "high"]], 1e-9
    )


def test_on_a_large_table_the_empirical_prior_is_vgams_best_fit():
    vgam = reference("empirical_prior")
    ours = pd.concat([vgam[["defects", "n"]]] * 5000).bayes.rate(beta_prior="empirical")[: len(vgam)]
    assert_allclose(ours[["posterior_mean", "posterior_high"]], vgam[["shrunk", "high"]], 2e-3)


def test_an_uncertain_prevalence_widens_the_predictive_values():
    for case in reference("prevalence_intervals").itertuples():
        counts = np.isnan(case.prevalence) and f"{case.cases:.0f} of {case.surveyed:.0f}"
        prevalence = counts or f"{case.prevalence} ({case.prevalence_low}-{case.prevalence_high})"
        test = {"sensitivity": f"{case.tp}/{case.diseased}", "specificity": f"{case.healthy - case.fp}/{case.healthy}"}
        limits = ["ppv_low", "ppv_high", "npv_low", "npv_high"]
        expected = [getattr(case, name) for name in limits]
        assert_allclose(list(row("diagnostic", prevalence=prevalence, **test)[limits]), expected, 1e-7)
        assert_allclose(list(row("diagnostic", {"prevalence": prevalence}, **test)[limits]), expected, 1e-7)
        if case.fp or case.cases:  # no prior of 0 can meet a ratio of infinity
            updated = row("update", prior=prevalence, result="positive", **test)
            assert_allclose([updated.posterior_low, updated.posterior_high], expected[:2], 1e-7)
