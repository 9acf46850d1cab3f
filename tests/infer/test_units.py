import pytest
from pytest import approx

from tests.support import command, piped, sheet

HEAD = "sensitivity,specificity,prevalence\n"


@pytest.mark.parametrize(
    ("content", "prevalences", "notices"),
    [
        (HEAD + "0.9,0.8,0.05", [0.05], 0),
        (HEAD + "90,80,5\n90,80,0.5", [0.05, 0.005], 3),
        (HEAD + "90%,80%,0.05", [0.05], 1),
        (HEAD + "0.9,0.8,5%\n0.9,0.8,0.05", [0.05, 0.05], 1),
        (HEAD + "90,80,0.1%", [0.001], 2),
        ("sensitivity,specificity,prevalence (%)\n0.9,0.8,0.5\n0.9,0.8,2\n0.9,0.8,1 in 10", [0.005, 0.02, 0.1], 0),
        ("sens,spec,prev\n%,%,per 1000\n90,80,5", [0.005], 0),
    ],
)
def test_units_that_can_be_told(content, prevalences, notices):
    run = piped(content)
    assert list(run.table.prevalence_used) == prevalences
    assert set(run.table.sensitivity_used) == {0.9}
    assert run.err.count("notice:") == notices


@pytest.mark.parametrize(
    ("content", "cell", "name"),
    [
        (HEAD + "99,99,0.1", "C2 holds 0.1", "prevalence"),
        (HEAD + "0.9,0.8,5\n0.9,0.8,7\n0.9,0.8,0.5", "C2 holds 5, C3 holds 7", "prevalence"),
        (HEAD + "90%,80%,5", "C2 holds 5", "prevalence"),
        ("Sensitivity (%),specificity,prevalence\n0.9,0.8,5%", "A2 holds 0.9", "sensitivity"),
        ("prior,lr\n0.1,2\n5,2", "A3 holds 5", "prior"),
        ("machine,output,defect_rate\nA,9,0.5\nB,9,0.8\nC,9,1.5", "C4 holds 1.5", "defect_rate"),
    ],
)
def test_units_that_cannot_be_told_are_asked_about(content, cell, name):
    run = piped(content)
    assert (run.code, run.out) == (4, "")
    assert cell in run.err
    assert f"--unit {name}=percent" in run.err
    assert piped(content, f"run --unit {name}=percent").code == 0


@pytest.mark.parametrize(
    ("rows", "cell"),
    [
        ("90,80,5%\n95,80,5%\n0.9,80,5%", "A4"),
        ("0.9,0.8,5%\n0.9,0.8,5%\n95,0.8,5%", "A4"),
        ("0.9,0.8,0.05\n0.9,0.8,0.1\n0.9,0.8,5", "C4"),
    ],
)
def test_a_cell_in_another_unit_than_its_column_is_an_error(rows, cell):
    got = piped(HEAD + rows).table
    assert list(got.status) == ["ok", "ok", "error"]
    assert got.note[2].startswith(cell)


@pytest.mark.parametrize(
    ("unit", "per"), [("proportion", 1), ("percent", 100), ("per-1000", 1000), ("per-100000", 1e5), ("ppm", 1e6)]
)
def test_the_unit_option_wins_over_the_header_and_silences_the_notice(unit, per):
    run = piped("prior (%),lr\n0.5,1\n3%,1", f"update --unit prior={unit}")
    assert list(run.table.prior_used) == [0.5 / per, 0.03]
    assert "notice" not in run.err


def test_shares_that_sum_to_a_hundred_are_percents_even_if_none_is_above_one():
    rows = "".join(f"m{number},0.5,0.01\n" for number in range(200))
    assert set(piped(f"machine,share,defect_rate\n{rows}").table.status) == {"ok"}


def test_a_total_row_has_no_say_in_units():
    got = piped("machine,share,defect_rate\nA,0.5,0.6\nB,0.5,0.7\nTotal,100,1.3").table
    assert list(got.likelihood_used[:2]) == [0.6, 0.7]


def test_an_excel_cell_shown_as_a_percentage_is_read_by_what_it_shows():
    rows = [["sens", "spec", "Prevalence (%)"], *([0.9, 0.8, prevalence] for prevalence in (0.05, 5, 0.5, 0.5, 0.05))]
    sheet("in.xlsx", rows, {"C2": "0%", "C5": '0.0"%"', "C6": "0.000%;[Red]0%"})
    run = command("run in.xlsx -o -")
    assert list(run.table.prevalence_used) == approx([0.05, 0.05, 0.005, 0.005, 0.05])
    assert list(run.text["Prevalence (%)"]) == ["5%", "5", "0.5", "0.5%", "5%"]


@pytest.mark.parametrize(("value", "shown"), [(5, '0.0"‰"'), (5, '0" per 1000"'), (200, '"1 in "0')])
def test_a_unit_in_a_cells_format_counts(value, shown):
    sheet("in.xlsx", [["prior", "lr", "id"], [value, 1, 7]], {"A2": shown, "C2": "000"})
    run = command("run in.xlsx -o -")
    assert (run.table.prior_used[0], run.text.id[0]) == (0.005, "007")


def test_a_proportion_under_a_percent_header_is_no_sensitivity():
    assert list(piped("Sens (%),spec,prev\n91,0.8,5%\n0.88,0.999,5%").table.status) == ["ok", "error"]
