import csv
import io
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest
import python_calamine
from pytest import approx

from tests.excel import needs_libreoffice, through_libreoffice, unescaped
from tests.support import DRUG_PPV, DRUG_TEST, SAMPLES, command, frame, records, sheet, words_on, write

ANALYSES = ["diagnostic", "update", "partition", "rate", "measurement"]
HOSTILE = ["=1+1", "<&>", "_x0041_", "nul\0", "\x1b[31m", "#N/A", "\uffff", "a\r\nb", "😀" * 20_000, "x" * 40_000]


def workbook(content, options=""):
    write("in.csv", content)
    assert command(f"run in.csv {options}").code in (0, 3)
    return openpyxl.load_workbook("in.results.xlsx")


def test_the_results_sheet_is_laid_out_for_a_reader():
    results = workbook(DRUG_TEST)["Results"]
    (cells,) = records(results)
    assert (results.freeze_panes, results.auto_filter.ref) == ("A2", "A1:T2")
    assert list(cells)[-3:] == ["meaning", "status", "note"]
    assert (cells["ppv"].value, cells["ppv"].number_format) == (approx(DRUG_PPV, rel=1e-15), "0.0%")
    assert cells["sensitivity"].value == 0.9
    assert results["A1"].fill.fgColor != results["E1"].fill.fgColor
    assert [bool(cell.comment) for cell in results[1]] == [False] * 4 + [True] * 16
    assert "meaning" not in records(workbook(DRUG_TEST, "--no-explain")["Results"])[0]


@pytest.mark.parametrize(
    ("prior", "shown"),
    [
        (0, "0%"),
        (1, "0%"),
        (3e-5, "0.00000%"),
        (0.003, "0.000%"),
        (0.99999, "0.00000%"),
        (1e-12, '"<0.0000001%"'),
        (1 - 1e-12, '">99.9999999%"'),
    ],
)
def test_no_probability_is_shown_as_a_false_zero_or_certainty(prior, shown):
    assert records(workbook(f"prior,lr\n{prior},1\n0.5,1")["Results"])[0]["prior_used"].number_format == shown


def test_infinity_is_text():
    assert records(workbook("sens,spec,prev\n0.9,1,0.1")["Results"])[0]["lr_positive"].value == "∞"


def test_a_problem_marks_its_cell_tints_its_row_and_links_to_it():
    book = workbook("Title\n" + DRUG_TEST + "B,1.2,,0.05\n")
    results, problems = book["Results"], records(book["Problems"])
    assert book.sheetnames == ["Results", "Summary", "Problems", "Method", "Chart data"]
    assert [cell.font.bold for cell in results[3][:4]] == [False, True, True, False]
    assert [rule.formula[0] for each in results.conditional_formatting for rule in each.rules][:2] == [
        '$S2="error"',
        '$S2="warning"',
    ]
    assert [(each["cell"].value, each["cell"].hyperlink.location, each["code"].value) for each in problems] == [
        ("B4", "'Results'!B3", "too-high"),
        ("C4", "'Results'!C3", "missing"),
    ]


def test_pooled_rows_stand_on_an_input_sheet_to_which_problems_link():
    book = workbook("machine,output,defects\nA,9,1\nB,9,1\nA,9,x\n")
    assert book.sheetnames == ["Results", "Summary", "Problems", "Input", "Method", "Chart data"]
    assert [each["status"].value for each in records(book["Input"])] == ["ok", "ok", "error"]
    assert book["Problems"]["C2"].hyperlink.location == "'Input'!C4"
    assert "Input" not in workbook("machine,output,defects\nA,9,1\nB,9,x\n").sheetnames


def test_a_csv_column_becomes_numbers_only_where_that_changes_nothing():
    rows = records(
        workbook("n,zip,code,price,big,prior,lr\n1,007,1.10,2.50,123456789012,0.50,1\n2.5,12,1.1,3.00,1,5%,1")[
            "Results"
        ]
    )
    assert [[cell.value for cell in each.values()][:6] for each in rows] == [
        [1, "007", "1.10", 2.5, "123456789012", 0.5],
        [2.5, "12", "1.1", 3, "1", "5%"],
    ]
    assert rows[0]["price"].number_format == "0.00"


def test_a_count_with_a_thousands_point_does_not_become_a_fraction():
    assert records(workbook("events;trials\n1;1.000", "--decimal ,")["Results"])[0]["trials"].value == "1.000"


@pytest.mark.parametrize("columns", [["sens", "spec", "prev"], ["prior", "lr", "x"], ["x", "output", "defects"]])
def test_users_text_stays_text_on_every_sheet(columns):
    content = io.StringIO()
    cells = [1, 9, 1] if "output" in columns else [0.5, 0.9, 0.1]
    header = ["source" if "output" in columns else "=head\0", *columns]
    csv.writer(content).writerows(
        [header, *([label, *cells] for label in HOSTILE), ["Other", "=2+2", "=3", "=4"]][
            : -1 if "output" in columns else None
        ]
    )
    book = workbook(content.getvalue())
    assert not [cell for each in book for cells in each.iter_rows() for cell in cells if cell.data_type in "fe"]
    with python_calamine.load_workbook("in.results.xlsx") as stored:
        labels = [cells[0] for cells in stored.get_sheet_by_index(0, load_merged_cells=False).to_python()[1:]]
    assert [unescaped(label) for label in labels[:8] if label != "_x0041_"] == [
        label for label in HOSTILE[:8] if label != "_x0041_"
    ]
    assert labels[2] == "_x0041_"
    assert labels[9].endswith("longer than a cell can hold]")


def test_sheets_are_named_after_their_tables_without_a_clash():
    table = [["prior", "lr"], [0.5, "x"]]
    sheet("in.xlsx", table, summary=table, History=table, **{"Bayes's": table})
    command("run in.xlsx")
    assert openpyxl.load_workbook("in.results.xlsx").sheetnames[:5] == [
        "Sheet",
        "summary (2)",
        "History (2)",
        "Bayes's",
        "Summary",
    ]


def test_a_table_longer_than_a_sheet_continues_on_another(monkeypatch, small_blocks):
    monkeypatch.setattr("bayes_batch.workbook.streams.SHEET_ROWS", 100)
    book = workbook("id,prior,lr\n" + "".join(f"{n},0.5,{'x' if n == 205 else 1}\n" for n in range(250)))
    assert book.sheetnames[:3] == ["Results", "Results (2)", "Results (3)"]
    assert [each["id"].value for page in book.worksheets[:3] for each in records(page)] == list(range(250))
    assert book["Problems"]["C2"].hyperlink.location == "'Results (3)'!C7"


def test_the_workbook_of_a_chain_says_what_it_assumes():
    assert "independent" in words_on(workbook((SAMPLES / "testing_twice.csv").read_text())["Summary"])


def test_the_method_sheet_lets_an_auditor_trace_a_result():
    method = words_on(workbook("Sens (%),spec\n90,0.8\n", "--prevalence 5%")["Method"])
    assert "in.csv\nSHA-256\n5efe07b0199d3cd0af2abe54cd1f318a9063e5f9aa4dcf0c121ac45b70546504" in method
    assert "--prevalence 5%" in method
    assert "sensitivity\nSens (%)\npercent" in method
    assert "sensitivity / (1 - specificity)" in method


def test_the_same_input_gives_the_same_bytes():
    for name in ("a", "b"):
        command(f"run '{SAMPLES / 'examples.xlsx'}' -o {name}.xlsx --formulas")
    assert Path("a.xlsx").read_bytes() == Path("b.xlsx").read_bytes()


@pytest.mark.parametrize("analysis", ANALYSES)
def test_a_template_runs_untouched(analysis):
    assert command(f"template {analysis}").code == 0
    assert openpyxl.load_workbook(f"{analysis}.xlsx")["Data"].data_validations.count >= 2
    run = command(f"run {analysis}.xlsx --strict --json")
    (table,) = run.json["files"][0]["tables"]
    assert (run.code, table["analysis"], table["ok"]) == (0, analysis, table["rows"])


def test_a_filled_template_is_not_replaced():
    command("template rate")
    openpyxl.load_workbook("rate.xlsx").save("rate.xlsx")
    assert command("template rate").code == 5


@needs_libreoffice
def test_libreoffice_opens_results_and_templates():
    command(f"run '{SAMPLES / 'examples.xlsx'}' -o all.xlsx")
    command("template update")
    results, template = through_libreoffice(["all.xlsx", "update.xlsx"], "opened")
    assert records(results["Drug test"])[0]["ppv"].value == approx(DRUG_PPV)
    assert len(results["Summary"]._charts) == len(openpyxl.load_workbook("all.xlsx")["Summary"]._charts) > 7
    assert template["Data"]["C2"].value == "1 in 25"


def test_a_number_too_large_for_a_cell_stays_text():
    assert records(workbook("prior,lr\n0.1,1e999\n0.2,2")["Results"])[0]["lr"].value == "1e999"


def test_a_decimal_of_hundreds_of_digits_stays_text_and_excel_does_not_flag_text():
    long = "0." + "3" * 400
    assert records(workbook(f"prior,lr\n{long},2\n0.2,2")["Results"])[0]["prior"].value == long
    with ZipFile("in.results.xlsx") as archive:
        assert b'numberStoredAsText="1"' in archive.read("xl/worksheets/sheet1.xml")


def test_the_input_sheet_of_a_long_log_holds_only_its_problems(monkeypatch, small_blocks):
    monkeypatch.setattr("bayes_batch.workbook.book.LONGEST_LOG", 50)
    book = workbook("Machine,Result\n" + "A,OK\nB,NOK\n" * 200 + "A,#N/A\n" + "A,NOK\n" * 99)
    ((machine, _, status, *_),) = book["Input"].iter_rows(min_row=2, values_only=True)
    assert (machine, status, book["Problems"]["C2"].hyperlink.location) == ("A", "error", "'Input'!B2")
    assert "The input has 500 rows" in words_on(book["Input"])


def test_the_answer_comes_first_with_its_limits_and_the_workbook_opens_on_the_summary():
    book = workbook("test,tp,fn,fp,tn\nA,27,3,1,79")
    assert list(records(book["Results"])[0])[5:11] == ["ppv", "ppv_low", "ppv_high", "npv", "npv_low", "npv_high"]
    assert (book.sheetnames[0], book.active.title) == ("Results", "Summary")


def test_a_frames_workbook_has_marked_cells_formulas_and_the_commands_charts():
    content = "case,step,prior,lr\na,1,0.2,4\na,2,,3\nb,1,0.2,high"
    by_command = workbook(content, "--formulas")
    frame(content).bayes.update(errors="flag").round({"posterior": 12}).bayes.to_workbook("frame.xlsx", formulas=True)
    by_frame = openpyxl.load_workbook("frame.xlsx")
    first, second, bad = records(by_frame["Results"])
    assert (second["prior_used"].value, bad["lr"].font.b) == (f"={first['posterior'].coordinate}", True)
    assert len(by_frame["Summary"]._charts) == len(by_command["Summary"]._charts) == 2


@pytest.mark.parametrize(("options", "named"), [("", ["P2"]), ("--ignore Patient", [])])
def test_a_pooled_result_keeps_no_private_cell(options, named):
    content = "Patient,Home town,Result,Reference\nP1,Oakby,pos,pos\nP2,Elmby,pos,#REF!\nP3,Ashby,neg,neg\n"
    book = workbook(content, options)
    everything = " ".join(map(words_on, book))
    assert [each for each in ("P1", "P2", "P3", "Oakby", "Elmby") if each in everything] == named
    assert [each["input_row"].value for each in records(book["Input"])] == [2, 3, 4]
    link = book["Problems"]["C2"].hyperlink.location
    assert book["Input"][link.partition("!")[2]].value == "#REF!"
