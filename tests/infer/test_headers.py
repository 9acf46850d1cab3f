import pandas as pd
import pytest
from pytest import approx

from bayes_batch import Notice, UnusableInput
from tests.support import DRUG_PPV, frame, piped, row


@pytest.mark.parametrize(
    "header",
    [
        "Sens",
        "Se",
        "sens_pct",
        "Sensitivity (%)",
        "Sensitivity (95% CI)",
        "Sensitivity (TP/(TP+FN))",
        "Sensitivität %",
        "TPR",
        "PPA",
        "Recall",
        "detection rate",
        "Sensibilité",
        "sensibilidad",
        " SENSITIVITIES ",
        "testSensitivity",
        "Sensitivity\n[%]",
        "% Sensitivity",
        "Positive Percent Agreement",
    ],
)
def test_headers_of_sensitivity(header):
    assert row("diagnostic", **{header: 90}, specificity=0.8, prevalence="5%").ppv == approx(DRUG_PPV)


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("prev", 0.05),
        ("Pretest_PR (%)", 5),
        ("Pre-test probability", 0.05),
        ("base rate", 0.05),
        ("Carrier frequency", 0.05),
        ("Prevalence per 100,000", 5000),
        ("prevalence_per_100k", 5000),
        ("Prevalence (‰)", 50),
        ("prev ppm", 50_000),
        ("Prevalence (per 10 000 people)", 500),
        ("Prävalenz pro 1.000", 50),
    ],
)
def test_headers_of_prevalence_with_their_units(header, value):
    assert row("diagnostic", sensitivity=0.9, specificity=0.8, **{header: value}).prevalence_used == 0.05


def test_headers_of_counts():
    counts = {"True Positive (TP)": 45, "False_Negatives": 5, "FP": 20, "trueNegatives": 80}
    assert row("diagnostic", **counts, prevalence=0.05).ppv == approx(DRUG_PPV)


@pytest.mark.parametrize(
    "headers",
    [
        ("LR+", "LR-"),
        ("PLR", "NLR"),
        ("+LR", "−LR"),
        ("LR (+)", "LR (-)"),
        ("lr_pos", "lr_neg"),
        ("LR (positive)", "LR (negative)"),
    ],
)
def test_the_sign_of_a_ratio_matters(headers):
    table = pd.DataFrame({"result": ["+", "-"], headers[1]: 0.5, headers[0]: 4})
    assert list(table.bayes.update(prior=0.5).lr_used) == [4, 0.5]


@pytest.mark.parametrize("output", ["Units_Produced", "itemTotalQuantity", "Output_Qty", "TOTAL PRODUCTION"])
@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("Defect_Count", 10),
        ("Number of Defects", 10),
        ("TOTAL REJECTION", 10),
        ("itemGoodQuantity", 190),
        ("Defect_Rate", 0.05),
        ("REJ. %", 5),
        ("REJ. PPM", 50_000),
    ],
)
def test_headers_of_a_production_log(output, header, value):
    assert row("partition", Machine_ID="A", **{output: 200, header: value}).likelihood_used == 0.05


@pytest.mark.parametrize(
    "interval",
    [
        {"sensitivity_ci": "0.8-0.95"},
        {"sensitivity_low": 0.8, "sensitivity_high": 0.95},
        {"Sens_CI": "(80%; 95%)"},
        {"sensLCL": 80, "sensUCL": 95},
        {"Sensitivity 95% CI (low,high)": "(0.8,0.95)"},
        {"95%iges Vertrauensintervall (Sensitivität)": "80,0 - 95,0"},
        {"Sensitivity (95% CI)": "80-95"},
        {"Sensitivity (lower)": "80%", "Sensitivity (upper)": "95%"},
    ],
)
def test_a_published_interval_is_never_taken_for_the_input(interval):
    got = row("diagnostic", **interval, Sensitivity=0.9, specificity=0.8, prevalence=0.05)
    assert (got.sensitivity_used, got.sensitivity_low, got.sensitivity_high, got.status) == (0.9, 0.8, 0.95, "ok")


def test_an_inputs_own_name_wins_with_a_notice_and_otherwise_the_user_is_asked():
    with pytest.warns(Notice, match='"sensitivity" is used'):
        assert row("diagnostic", SE=0.5, sensitivity=0.9, specificity=0.8, prevalence=0.05).ppv == approx(DRUG_PPV)
    table = frame("Sens,Recall,specificity,prevalence\n0.5,0.9,0.8,0.05")
    with pytest.raises(UnusableInput, match=r'map={"sensitivity": HEADER}'):
        table.bayes.diagnostic()
    assert table.bayes.diagnostic(map={"sensitivity": "recall"}).ppv[0] == approx(DRUG_PPV)


def test_a_missing_input_gets_one_message_with_all_that_is_needed_to_mend_it():
    run = piped("Test,Sensitivity,Specificity,Prevelance\nA,0.9,0.8,0.05", "diagnostic")
    assert (run.code, run.out) == (4, "")
    assert run.err.splitlines() == [
        "error: in.csv: Missing: prevalence.",
        "    --map prevalence=HEADER: The share of those tested who have the condition.",
        "    --prevalence VALUE: One value for every row.",
        "  HEADER may be:",
        '    "Prevelance": 0.05',
        "Put your answers in place of the capitals, and run:",
        "bayes-batch diagnostic in.csv --output - CHOICE",
    ]


def test_a_column_with_a_results_name_is_kept_under_another():
    with pytest.warns(Notice, match="ppv_input"):
        got = row("diagnostic", sensitivity=0.9, specificity=0.8, prevalence=0.05, ppv="mine", status="open")
    assert (got.ppv_input, got.status_input, got.status) == ("mine", "open", "ok")


@pytest.mark.parametrize(
    ("header", "cells", "analysis"),
    [
        ("prior,result,sensitivity,specificity", "0.1,pos,0.9,0.8", "update"),
        ("machine,output,defects", "A,9,1", "partition"),
        ("batch,output,defects", "A,9,1", "rate"),
        ("prior,sensitivity,specificity", "0.1,0.9,0.8", "diagnostic"),
    ],
)
def test_run_chooses_the_analysis_and_says_which(header, cells, analysis):
    assert f"in.csv: {analysis}, 1 row" in piped(f"{header}\n{cells}").err


def test_run_tells_of_an_option_that_the_chosen_analysis_does_not_use():
    assert "does not use --prior" in piped("sens,spec,prev\n0.9,0.8,0.05", "run --prior 1%").err


@pytest.mark.parametrize(
    ("header", "per"),
    [
        *(
            (f"Prevalence {remark}", 1)
            for remark in ("(2023/24)", "(as of 31/12/2023)", "(HIV-1/2)", "(95% CrI)", "(IC95%)", "2023")
        ),
        *(
            (f"Prevalence {unit}", 100)
            for unit in ("(%, 2019/20)", "(%) 2019/20", "(per hundred)", "(pour cent)", "in percent")
        ),
        *((f"Prevalence {unit}", 1000) for unit in ("(Promille)", "(in 1000)", "/1000", "(n/1000)")),
        *(
            (f"Prevalence (per {unit})", 1e5)
            for unit in ("100,000, 2019", "10⁵", "10^5", "1e5", "100 thousand", "hundred thousand", "lakh")
        ),
    ],
)
def test_only_a_unit_in_a_header_scales_its_column(header, per):
    assert row("diagnostic", sensitivity=0.9, specificity=0.8, **{header: per / 2}).prevalence_used == 0.5


@pytest.mark.parametrize("lines", ["Prior (1 in),lr", "Prior (×10⁻³),lr", "Prevalence per 1000 population\nprior,lr"])
def test_a_sign_of_another_unit_is_asked_about(lines):
    assert "is unclear" in piped(f"{lines}\n0.5,1").err


@pytest.mark.parametrize(
    "lines",
    [
        "Sens,95% CI,Spec,95% CI\n90,80-95,80,70-88",
        "Sens,lower,upper,Spec,lower,upper\n90,80,95,80,70,88",
        "Sensitivity,,,Specificity,,\nn,%,95% CI,n,%,95% CI\n45,90,80-95,40,80,70-88",
    ],
)
def test_an_interval_or_a_unit_belongs_to_the_header_on_its_left(lines):
    got = piped(lines, "diagnostic --prevalence 5%").table.iloc[0]
    assert (got.sensitivity_used, got.sensitivity_low, got.specificity_high, got.status) == (0.9, 0.8, 0.88, "ok")


def test_headers_that_only_resemble_a_count_are_not_taken_for_it():
    cells = {"Output (planned)": 999, "Output (k pcs)": 1, "Actual": 100, "No Good": 5}
    assert row("partition", machine="A", **cells).likelihood_used == 0.05


@pytest.mark.parametrize(
    ("content", "unused"),
    [
        ("prior,LR,LR ultrasound\n0.1,2,3", "LR ultrasound"),
        ("hypothesis,prior,Likelihood 1,Likelihood CK\na,1,0.5,0.5", "Likelihood CK"),
        ("value,uncertainty,LSL,Max\n1,1,0,2", "Max"),
    ],
)
def test_an_unused_column_that_looks_like_an_optional_input_gets_a_notice(content, unused):
    assert f'notice: "{unused}" is not used' in piped(content).err


def test_measurements_in_different_units_are_refused():
    assert "different units" in piped("Value (mm),Uncertainty (µm)\n10,5").err


def test_a_mistyped_header_in_map_is_named():
    assert 'names "Maschin"' in piped("Anlage,output,defects\nA,9,1", "partition --map source=Maschin").err
