import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx
from scipy.special import logit

from tests.support import frame, piped, reference

STUDIES = reference("pool_studies")
FITS = reference("pool_fits").drop_duplicates("set").set_index("set")


def pooled(studies=STUDIES, **options):
    return studies.bayes.meta(by="set", prevalence=0.05, errors="flag", **options).set_index("set")


def test_the_fits_are_lme4s():
    ours, by_t = pooled(interval="normal").loc[FITS.index], pooled().loc[FITS.index]
    tolerance = np.where(FITS.studies < 4, 5e-4, 1e-4)
    for got, expected in (
        (logit(ours.sensitivity_used), FITS.logit_sens),
        (logit(ours.specificity_used), FITS.logit_spec),
        (ours.tau_sensitivity, FITS.tau_sens),
        (ours.tau_specificity, FITS.tau_spec),
        (ours.correlation.fillna(0), FITS.rho.where(FITS.tau_sens > 0, 0)),
        *(
            (ours[f"{name}_{end}"], FITS[f"{name[:4]}_{end}"])
            for name in ("sensitivity", "specificity", "ppv", "npv")
            for end in ("low", "high")
        ),
        *(
            (by_t[f"{name}_{end}"], FITS[f"{name[:4]}_t_{end}"])
            for name in ("sensitivity", "specificity")
            for end in ("low", "high")
        ),
    ):
        assert (abs(got - expected) < tolerance).all(), (got - expected).to_dict()
    for name in ("lr_positive", "lr_negative"):
        assert_allclose(
            ours[[name, f"{name}_low", f"{name}_high"]], FITS[[name[:6], f"{name[:6]}_low", f"{name[:6]}_high"]], 1e-3
        )
    assert list(ours.studies) == list(FITS.studies)


def test_a_side_without_errors_gets_wilsons_limits_and_the_other_a_fit_of_its_own():
    got, own = pooled(interval="normal").loc["invented_no_fp"], STUDIES[STUDIES.set == "invented_no_fp"]
    assert (logit(got.sensitivity_used), got.tau_sensitivity) == approx((1.533747, 0.743854), abs=1e-4)
    assert logit(got.sensitivity_high) == approx(1.533747 + 1.959964 * 0.425004, abs=2e-4)
    assert (got.specificity_used, got.specificity_low) == approx((1, own.tn.sum() / (own.tn.sum() + 1.959964**2)))
    assert got.ppv_low < got.ppv == 1
    assert (got.status, "not modelled" in got.note) == ("warning", True)


@pytest.mark.parametrize(
    ("name", "status", "words"), [("AuditC_first2", "warning", "fixed at 0"), ("invented_alike", "ok", "boundary")]
)
def test_special_fits_have_their_note(name, status, words):
    got = pooled().loc[name]
    assert (got.status, words in got.note) == (status, True)


def test_one_study_gives_its_own_figures():
    study = frame("tp,fn,fp,tn\n40,10,5,95")
    got, alone = study.bayes.meta(prevalence=0.05).iloc[0], study.bayes.diagnostic(prevalence=0.05).iloc[0]
    names = ["ppv", "ppv_low", "sensitivity_low", "lr_negative_high"]
    assert (list(got[names]), got.status) == (approx(list(alone[names])), "warning")


@settings(max_examples=10)
@given(st.randoms())
def test_the_order_of_studies_changes_nothing(random):
    shuffled = STUDIES.sample(frac=1, random_state=random.randrange(99))
    assert_allclose(
        *(pooled(each).sort_index().select_dtypes("number").astype(float) for each in (STUDIES, shuffled)), 1e-9
    )


def test_a_fit_that_fails_is_an_error(monkeypatch):
    monkeypatch.setattr("bayes_batch.formulas.bivariate._MOST_STEPS", 1)
    got = pooled().loc["AuditC"]
    assert (got.status, np.isnan(got.ppv)) == ("error", True)


def test_the_prevalence_is_the_studies_median_and_a_total_is_no_study():
    run = piped("Study,TP,FN,FP,TN\nA,9,1,9,81\nB,15,5,10,70\nC,40,10,2,48\nTotal,64,16,21,199", "meta")
    assert run.table[["studies", "participants", "prevalence_used"]].to_numpy().tolist() == [[3, 300, 0.2]]
    assert "median" in run.err


def test_a_study_without_counts_voids_its_group():
    run = piped("Study,Group,Sens,Spec\nA,x,9/10,8/10\nB,x,90%,80%\nC,y,9/10,8/10", "meta --by Group --prevalence 5%")
    assert (run.code, list(run.table.status)) == (3, ["error", "warning"])
    assert "Row 3 has no counts" in run.table.note[0]


def test_random_studies_are_fitted():
    random = np.random.default_rng(5)
    group = np.repeat(np.arange(300), random.integers(2, 15, 300))
    ill, well = random.integers(5, 200, (2, len(group)))
    chances = 1 / (1 + np.exp(-random.normal([[2], [3]], random.choice([0, 0.5, 1.5], 300)[group], (2, len(group)))))
    tp, tn = random.binomial([ill, well], chances)
    got = (
        frame("set").reindex(range(len(group))).assign(set=group, tp=tp, fn=ill - tp, fp=well - tn, tn=tn).pipe(pooled)
    )
    assert "error" not in set(got.status)
    assert ((got.sensitivity_low < 0.8808) & (got.sensitivity_high > 0.8808)).mean() > 0.92


ADULTS, CHILDREN = "A,47,9,21,238\nB,126,31,72,543\nC,19,10,6,192\n", "D,36,3,38,176\nE,80,12,15,310\n"
HEADER = "Study,TP,FN,FP,TN\n"


def test_headings_group_the_studies_below_them():
    content = f"{HEADER}Adults,,,,\n{ADULTS}Children,,,,\n{CHILDREN}"
    assert '"Adults" and "Children". If they head subgroups, pass --by heading' in piped(content, "meta").err
    run = piped(content, "meta --by heading")
    assert run.table[["heading", "studies", "participants"]].to_numpy().tolist() == [
        ["Adults", 3, 1314],
        ["Children", 2, 670],
    ]
    assert "left out" not in run.err


def test_a_study_that_reports_nothing_is_named_and_left_out():
    run = piped(f"{HEADER}{ADULTS}Z,NR,NR,NR,NR\n", "meta")
    assert (run.code, run.table.studies.item(), 'left out: "Z"' in run.err) == (0, 3, True)
