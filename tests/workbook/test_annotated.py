from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest
import xlsxwriter
from pytest import approx

from tests.excel import needs_libreoffice, through_libreoffice
from tests.support import DRUG_PPV, DRUG_TEST, command, records, sheet, words_on, write

TESTS = [["Test", "Sensitivity", "Specificity", "Prevalence"], ["A", 0.9, 0.8, 0.05], ["B", "=oops", 0.8, 0.05]]


def own_workbook(change=lambda book, tests: None):
    with xlsxwriter.Workbook("own.xlsx", {"strings_to_formulas": False}) as book:
        tests = book.add_worksheet("Tests")
        tests.write("A1", "Our assays")
        for number, row in enumerate(TESTS, 2):
            tests.write_row(number, 0, row)
        tests.write_formula("D4", "=1/20", book.add_format({"italic": True}), 0.05)
        tests.write_comment("B5", "Ask the maker")
        tests.write("G1", "Filed")
        book.add_worksheet("Notes").write("A1", "Kept")
        change(book, tests)


def test_results_stand_beside_their_rows_and_all_else_stays():
    own_workbook()
    original = Path("own.xlsx").read_bytes()
    assert [command("run own.xlsx --annotate").code for _ in range(2)] == [3, 3]  # it may replace its own copy
    book = openpyxl.load_workbook("own.results.xlsx")
    tests = book["Tests"]
    assert (tests["H3"].value, tests["H4"].value, tests["H5"].value) == ("ppv", approx(DRUG_PPV), None)
    assert (tests["D4"].value, tests["D4"].font.i, tests["G1"].value) == ("=1/20", True, "Filed")
    assert tests["B5"].comment.text.startswith("Ask the maker\n\n") and "=oops" in tests["B5"].comment.text
    assert (tests["B5"].data_type, tests["B5"].fill.fill_type) == ("s", "solid")
    assert book.sheetnames == ["Tests", "Notes", "Summary"]
    assert book["Summary"]["A1"].value == "Our assays" and "19.1%" in words_on(book["Summary"])
    assert Path("own.xlsx").read_bytes() == original


@needs_libreoffice
def test_the_copy_is_recalculated_on_opening():
    own_workbook()
    command("run own.xlsx --annotate")
    assert through_libreoffice(["own.results.xlsx"], "opened")[0]["Tests"]["D4"].value == 0.05


def test_pooled_results_get_a_sheet_on_which_text_stays_text():
    sheet("log.xlsx", [["Machine", "Output", "Defects"], ["#N/A?", 100, 1], ["B", 100, 2], ["B", 100, 1]])
    assert command("run log.xlsx --annotate").code == 0
    book = openpyxl.load_workbook("log.results.xlsx")
    assert {each["Machine"].value: each["posterior"].value for each in records(book["Results"])} == approx(
        {"#N/A?": 0.25, "B": 0.75}
    )
    assert book.worksheets[0].max_column == 3


def test_a_row_with_several_results_is_not_written_over():
    sheet("in.xlsx", [["Test", "Sensitivity", "Specificity"], ["A", 0.9, 0.8]])
    command("run in.xlsx --annotate --prevalence 5% --prevalence 50%")
    results = records(openpyxl.load_workbook("in.results.xlsx")["Results"])
    assert [each["ppv"].value for each in results] == approx([DRUG_PPV, 9 / 11])


@pytest.mark.parametrize(
    ("change", "lost"),
    [
        (lambda book, tests: tests.insert_textbox("J1", "Look"), "shapes"),
        (lambda book, tests: tests.add_sparkline("J4", {"range": "B4:D4"}), "sparklines"),
    ],
)
def test_what_would_be_lost_is_named_and_needs_force(change, lost):
    own_workbook(change)
    run = command("run own.xlsx --annotate")
    assert (run.code, lost in run.err, Path("own.results.xlsx").exists()) == (5, True, False)
    assert lost in command("run own.xlsx --annotate --force").err and Path("own.results.xlsx").exists()


def test_macros_stay():
    own_workbook()
    with ZipFile(Path("own.xlsx").rename("own.xlsm"), "a") as parts:
        parts.writestr("xl/vbaProject.bin", b"invented")
    command("run own.xlsm --annotate")
    with ZipFile("own.results.xlsm") as parts:
        assert parts.read("xl/vbaProject.bin") == b"invented"
    assert command("run own.xlsm --annotate -o plain.xlsx").code == 2


def test_only_a_workbook_is_annotated():
    assert command(f"run {write('in.csv', DRUG_TEST)} --annotate").code == 2
