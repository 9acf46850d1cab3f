"""Habits of other people's tables, each in a small invented one."""

import pytest

from tests.support import command, write

WARD = "Name,Ward,Result,Sensitivity,Specificity\nP1,North,positive,90%,90%\nP2,North,positive,90%,90%\n"
STEPS = "Patient,Date,LR\nP1,2026-03-02,9\nP1,2026-03-01,3\n"


def run(table, options="", name="run"):
    write("in.csv", table)
    return command(f"{name} in.csv -o - {options}")


def test_proportions_under_a_header_in_percent_are_asked_about():
    table = "study,n,pct_pos\nA,2,0.5\nB,8,0.625\n"
    assert "--unit rate=proportion" in run(table).err
    assert run(table, "--unit rate=proportion").table.observed.tolist() == [0.5, 0.625]


def test_small_percents_beside_their_counts_are_not_asked_about():
    result = run("machine,output,defects,defect rate (%)\nA,1000,5,0.5\nB,1000,3,0.3\n").table
    assert result.posterior.tolist() == pytest.approx([5 / 8, 3 / 8])


def test_no_defect_is_not_the_number_of_defects():
    assert run("Material,Total,No Defect\nA,500,480\nB,500,490\n").code == 4


def test_good_units_produced_are_not_the_output():
    asked = run("Machine,Good units produced,Defects\nA,90,10\nB,40,10\n")
    assert asked.code == 4
    answered = run("Machine,Good units produced,Defects\nA,90,10\nB,40,10\n", "--map 'good=Good units produced'")
    assert answered.table.rate.tolist() == [0.1, 0.2]


def test_tables_under_each_other_are_not_one_on_its_side():
    table = (
        "Material,Defect Qty,Status\nA,20,kept\n\nMaterial,Defect Qty,Share\nA,20,57\nDefects,35,3\nTotal,2000,1000\n"
    )
    assert run(table).code == 4


def test_the_analysis_that_lacks_only_one_input_is_asked_about_first():
    assert "Missing: prevalence." in run("Score,Sensitivity,Specificity\n1,0.9,0.4\n2,0.8,0.6\n").err


def test_every_analysis_is_offered_where_none_lacks_only_one_input():
    asked = run("LAMP result,E gene Ct value,Days\npositive,21.5,3\nnegative,35.4,9\n")
    assert "--analysis diagnostic" in asked.err


def test_a_reference_alone_leaves_open_whether_there_are_results_or_scores():
    asked = run("sex,diagnosis,LYVE1\nF,1,0.9\nM,0,0.2\nF,0,0.3\nM,1,2.5\nF,0,0.1\n", name="diagnostic")
    assert "--shape scores" in asked.err


def test_a_column_that_is_taken_for_the_product_may_be_the_source():
    assert '"item_name"' in run("item_name,inspected,failed\nA,100,3\nB,100,1\n", name="partition").err


def test_a_column_of_numbers_is_no_misspelled_group():
    assert "input group" not in run("machine,output,defects,Factors\nA,100,3,84\nB,100,1,122\n").err


def test_where_bad_rows_cost_every_result_the_way_out_is_named():
    assert "--skip-errors" in run("machine,output,defects\nA,100,3\nB,100,1\nB,9,11\n").err


def test_the_people_of_a_ward_are_not_chained_unasked():
    assert "--map case=HEADER" in run(WARD, "--prior 10% --by Ward").err
    assert run(WARD, "--prior 10% --by Ward --map case=Name").table.posterior.tolist() == pytest.approx([0.5, 0.5])
    assert run(WARD, "--prior 10% --by Ward --map case=Ward").table.posterior.tolist() == pytest.approx([0.5, 0.9])


def test_a_chain_that_is_not_in_the_order_of_its_dates_is_asked_about():
    assert "--map step=Date" in run(STEPS, "--prior 10% --by Patient").err
    assert run(STEPS, "--prior 10% --by Patient --map step=Date").table.posterior.tolist() == pytest.approx(
        [0.75, 0.25]
    )


def test_a_misspelled_header_does_not_turn_a_table_over_to_another_analysis():
    asked = run("genotype,prior,finding\nA,0.5,0.2\nB,0.5,0.9\n", "--map source=mother --evidence finding")
    assert (asked.code, '"mother"' in asked.err) == (4, True)
