"""A page is complete, however many rows it has, and in whatever letters."""

from unittest import mock

import pytest

from tests.report.summary import Summary
from tests.support import DRUG_TEST, command, write


def test_a_long_list_runs_on_under_its_title():
    rows = [f"Bed {number},10%,{number}" for number in range(1, 121)]
    page = Summary("\n".join(["Ward 4 on Monday", "Patient,Prior,LR", *rows]), "update")
    assert [row[0] for row in page.rows if row[0] != "Patient"] == [f"Bed {number}" for number in range(1, 121)]
    summary = page.book["Summary"]
    assert (summary["A1"].value, summary.page_setup.fitToHeight, summary.page_setup.scale) == (
        "Ward 4 on Monday",
        0,
        None,
    )
    assert len(summary.row_breaks) >= 2
    assert Summary(DRUG_TEST, "run --title =Ours").book["Summary"]["A1"].value == "=Ours"


def test_a_forest_plot_has_every_study():
    rows = [f"S{n},{40 + n},{5 + n % 7},{9 + n % 5},200" for n in range(37)]
    charts = Summary("\n".join(["Study,TP,FN,FP,TN", *rows]), "meta").charts
    names = [name for title in ("The studies", "The studies, continued") for name in charts[title]["Names"]["labels"]]
    assert [name for name in names if name[1:].isdigit()] == [f"S{n}" for n in range(37)]


def test_several_bad_machines_do_not_hide_each_other():
    rows = [f"M{n},10000,{(400 if n < 7 else 200) + 7 * (n % 5)}" for n in range(60)]
    page = Summary("\n".join(["Machine,Output,Defects", *rows]))
    assert {row[0] for row in page.rows if row[-1] == "Yes"} == {f"M{n}" for n in range(7)}


def test_letters_that_no_font_has_are_told_of():
    write("in.csv", DRUG_TEST.replace("A,", "\U00016e40,"))  # Medefaidrin, which few fonts have
    with mock.patch("matplotlib.font_manager.findSystemFonts", return_value=[]):
        assert "No installed font" in command("run in.csv --plots figures --plot-format png").err


def test_the_fonts_are_searched_once_for_all_figures():
    write("in.csv", DRUG_TEST.replace("A,", "\U00016e41,"))
    with mock.patch("matplotlib.font_manager.findSystemFonts", return_value=[]) as search:
        command("run in.csv --plots figures --plot-format png")
    assert search.call_count == 1


@pytest.mark.parametrize(("count", "headers"), [(20, 1), (45, 2)])
def test_a_header_is_repeated_wherever_its_table_runs_on(count, headers):
    page = Summary("\n".join(["Patient,Prior,LR", *(f"Bed {n},10%,{n + 1}" for n in range(count))]), "update")
    assert [row[0] for row in page.rows].count("Patient") == headers
    assert bool(page.book["Summary"].row_breaks) == (headers > 1)
