"""A header binds on evidence, and nothing that bears on the answer is passed over."""

import pytest
from pytest import approx

from bayes_batch import Notice, UnusableInput
from tests.support import DRUG_PPV, frame, piped, row


@pytest.mark.parametrize("weak", ["SE", "SN"])
def test_a_name_after_further_words_outranks_two_letters(weak):
    run = piped(f"Assay,{weak},Relative sensitivity,Specificity\nA,0.6,0.9,0.8", "diagnostic --prevalence 5%")
    assert run.table.ppv[0] == approx(DRUG_PPV)
    assert '"Relative sensitivity" is used' in run.err


@pytest.mark.parametrize(
    "header",
    [
        "Sensitivity analysis",
        "Analytical sensitivity",
        "Target sensitivity",
        "SE of sensitivity",
        "Sensitivity (target)",
    ],
)
def test_a_word_that_makes_it_another_quantity_binds_nothing(header):
    with pytest.raises(UnusableInput, match="Missing: sensitivity"):
        row("diagnostic", **{header: 0.9}, specificity=0.8, prevalence=0.05)


@pytest.mark.parametrize(
    "other", ["Line speed", "Age group", "Order quantity", "Planned output", "Cost of scrap", "Scrap cost"]
)
def test_a_header_that_only_holds_a_name_changes_nothing(other):
    run = piped(f"Machine,{other},Output,Scrap\nA,7,100,1\nB,8,100,3")
    assert (list(run.table.posterior), "notice" in run.err) == ([0.25, 0.75], False)


def test_a_lone_standard_error_is_no_sensitivity():
    assert "Missing: sensitivity" in piped("Estimate,SE,Specificity\n0.91,0.03,0.99", "diagnostic --prevalence 5%").err


def test_a_weak_header_whose_cells_number_the_rows_is_no_count():
    assert list(piped("Sample,Rejects,n\n2,1,50\n1,0,50\n3,2,50").table.observed) == [0.02, 0, 0.04]
    assert list(piped("Sample,Rejects\n50,1\n40,0\n20,2").table.observed) == [0.02, 0, 0.1]


def test_a_weak_header_whose_cells_are_text_is_no_count():
    assert list(piped("Press,Defect,Output,Good\nA,burn,10,9\nB,flash,10,7").table.posterior) == approx([0.25, 0.75])


def test_two_headers_of_one_rank_are_asked_about():
    with pytest.raises(UnusableInput, match='"Output" and "Produced" could each be output'):
        row("partition", machine="A", Output=9, Produced=8, defects=1)


@pytest.mark.parametrize("lesser", ["Shift", "Operator", "Turno"])
def test_a_machine_outranks_a_shift_or_an_operator(lesser):
    with pytest.warns(Notice, match='"Machine" is used'):
        got = frame(f"{lesser},Machine,output,defects\nx,A,9,1\nx,B,9,3").bayes.partition()
    assert list(got.posterior) == [0.25, 0.75]


@pytest.mark.parametrize(
    "headers",
    [
        "Maschine,i.O.,n.i.O.",
        "Ligne,Pièces bonnes,Nombre de rebuts",
        "Máquina,Piezas buenas,Rechazos",
        "Press,No. good,No good",
    ],
)
def test_a_log_in_other_words(headers):
    assert list(piped(f"{headers}\nA,190,10\nB,270,30").table.likelihood_used) == [0.05, 0.1]


def test_signs_in_the_headers_of_counts():
    assert piped("True +,False -,False +,True -\n45,5,20,80", "run --prevalence 5%").table.ppv[0] == approx(DRUG_PPV)


def test_the_four_cells_as_shares_give_no_interval_and_their_own_prevalence_only_if_they_are_of_all():
    got = piped("TP %,FN %,FP %,TN %\n4.5,0.5,19,76\n90,10,20,80", "diagnostic --unit fn=percent").table
    assert (got.ppv[0], list(got.status), got.ppv_low.isna().all()) == (approx(DRUG_PPV), ["ok", "error"], True)


def test_counts_are_preferred_to_the_same_cells_in_percent():
    got = piped("TP,FN,FP,TN,TP (%),FN (%),FP (%),TN (%)\n45,5,20,80,30,3,13,53", "run --prevalence 5%").table
    assert (got.ppv[0], got.status[0]) == (approx(DRUG_PPV), "ok")


def test_groups_called_yes_and_no_are_no_grid():
    assert list(piped("Vaccinated,Positive,Negative,Total\nYes,1,9,10\nNo,3,7,10").table.observed) == [0.1, 0.3]


@pytest.mark.parametrize(("cell", "lr"), [("abnormal", 4), ("normal", 0.25), ("não reagente", 0.25), ("R", 4)])
def test_results_in_other_words(cell, lr):
    assert row("update", prior="½", result=cell, sensitivity=0.8, specificity=0.8).posterior == approx(lr / (1 + lr))


def test_nr_is_asked_about_only_beside_r():
    table = "prior,result,sensitivity,specificity\n0.5,{},0.8,0.8\n0.5,NR,0.8,0.8"
    assert piped(table.format("R")).code == 4
    assert piped(table.format("R"), "run --code NR=negative").table.posterior[1] == approx(0.2)
    assert piped(table.format("positive")).table.status[1] == "error"


@pytest.mark.parametrize(
    ("content", "line", "header"),
    [
        ("tp,fn,fp,tn,Prevelance\n45,5,20,80,5%", "diagnostic", "Prevelance"),
        ("tp,fn,fp,tn,Prevalence in adults\n45,5,20,80,5%", "diagnostic", "Prevalence in adults"),
        ("sens,spec,Prevalense\n0.9,0.8,5%", "diagnostic --default prevalence=1%", "Prevalense"),
        ("positives,tested,Sensitivty,Specifity\n9,99,0.9,0.99", "rate --ignore Specifity", "Sensitivty"),
        ("machine,output,Inpsected,defects\nA,900,90,1", "partition", "Inpsected"),
        ("machine,output,Sample,defects\nA,900,117,1", "partition", "Sample"),
        ("Pateint,lr\na,2\na,3", "update --prior 1%", "Pateint"),
    ],
)
def test_no_value_is_assumed_beside_a_header_that_nearly_spells_it(content, line, header):
    run = piped(content, line)
    assert (run.code, f"--ignore {header}" in run.err.replace('"', "")) == (4, True)
    assert piped(content, f"{line} --ignore '{header}'").code == 0


def test_a_second_test_gets_a_notice_that_ignore_settles():
    content = "Sensitivity,Specificity,Sensitivity B,Prevalence\n0.9,0.8,0.99,0.05"
    assert '"Sensitivity B" is not used' in piped(content).err
    assert "notice" not in piped(content, "run --ignore 'Sensitivity B'").err


def test_ignore_keeps_a_column_from_binding():
    assert "Missing: prevalence" in piped("sens,spec,prevalence\n0.9,0.8,0.1", "diagnostic --ignore prevalence").err


def test_yield_is_one_less_the_defect_rate():
    got = piped("Line,Output,First pass yield\nA,200,95\nB,300,97\nC,500,99").table
    assert list(got.posterior) == approx([10 / 24, 9 / 24, 5 / 24])


def test_beside_an_inspected_sample_the_output_gives_only_the_prior():
    got = piped("Press,Total,Inspected,Rejects\nA,6000,50,1\nA,4000,50,1\nB,1000,100,5").table
    assert (list(got.posterior), list(got.likelihood_used)) == (approx([0.8, 0.2]), [0.02, 0.05])
    assert list(piped("Press,Inspected,Rejects\nA,100,2\nB,100,6").table.posterior) == [0.25, 0.75]
    assert piped("Lot,Output,Sample size,Rejects\n7,9000,50,1", "rate").table.observed[0] == 0.02


def test_a_source_of_which_nothing_was_inspected_has_no_rate():
    assert "nothing was inspected" in piped("Press,Output,Inspected,Rejects\nA,90,0,0\nB,90,9,1").table.note[0]
