"""Each part and each defect counts once."""

import openpyxl
import pytest
from pytest import approx

import bayes_batch
from tests.support import command, frame, piped, sheet, write

LOG = "week,item,machine,output,defects\n"
TYPED = "Date,Shift,Press,Scrap reason,Output,Scrap\n"


@pytest.mark.parametrize("word", ["Overall", "Total care", "Sum of all fears", "Paste Total"])
def test_a_total_like_word_beside_a_source_is_data_unless_the_counts_bear_it_out(word):
    got = piped(f"{LOG}1,Soap,A,100,1\n1,{word},A,100,2\n1,Soap,B,100,1").table
    assert (list(got.posterior), set(got.status)) == (approx([0.75, 0.25]), {"ok"})


@pytest.mark.parametrize(
    "rows",
    [
        "1,x,B,100,4\n1,x,A,100,1\n1,x,A,50,11\n1,Subtotal,A,150,12",
        "1,x,A,100,1\n1,x,B,100,4\n1,x,A,50,11\nTotal,,A,150,12",
        "1,x,A,100,1\n1,x,A,50,11\n1,Summe,A,150,12\n1,x,B,100,4\nGesamt,,,250,16",
        "1,x,A,100,1\n1,x,A,50,11\n1,x,B,100,4\nTotal,,,250,",
    ],
)
@pytest.mark.parametrize("filling", ["", "--fill-down machine"])
def test_a_total_in_any_column_is_known_by_its_sums(rows, filling):
    run = piped(LOG + rows, f"partition {filling}")
    assert run.code == 0
    assert run.table.dropna(subset="posterior").set_index("machine").posterior.to_dict() == {"A": 0.75, "B": 0.25}


def test_a_total_is_found_across_blocks_and_past_the_rows_at_hand(small_blocks, monkeypatch):
    content = LOG + "1,x,A,10,3\n1,x,B,10,1\n" * 100 + "Total,,,2000,400\n"
    assert list(piped(content).table.posterior[:2]) == approx([0.75, 0.25])
    monkeypatch.setattr("bayes_batch.rows.summing_rows.REACH", 50)
    assert list(piped(content).table.posterior[:2]) == approx([0.75, 0.25])


def test_the_defect_types_of_one_shift_share_its_output():
    rows = "1.3.26,early,A,Burn,400,8\n1.3.26,late,A,Flash,400,4\n1.3.26,early,A,Sink,400,4\n1.3.26,early,B,,200,0"
    got = piped(TYPED + rows).table
    assert (list(got.output_total), list(got.likelihood_used)) == ([800, 200], [0.02, 0])


@pytest.mark.parametrize(
    ("content", "rate"),
    [
        ("Lot,Press,Defect,Good,Scrap\n7,A,Burn,90,6\n7,A,Sink,90,4", 0.1),
        ("Lot,Press,Defect,Output,Scrap %\n7,A,Burn,100,6\n7,A,Sink,100,4", 0.1),
        ("Lot,Press,Defect,Output,Inspected,Scrap\n7,A,Burn,100,50,6\n7,A,Sink,100,50,4", 0.2),
        ("Lot,Press,Defect,Output,Good,Scrap\n7,A,Burn,100,90,6\n7,A,Sink,100,90,4", 0.1),
    ],
)
def test_every_form_shares_its_output(content, rate):
    got = piped(content).table
    assert (got.likelihood_used[0], got.status[0]) == (approx(rate), "ok")


@pytest.mark.parametrize(
    "rows",
    [
        ",,A,Burn,400,8\n,,A,Sink,400,4",
        "1.3.26,,A,Burn,400,8\n1.3.26,,A,Burn,400,4",
        "1.3.26,,A,Burn,400,8\n,,A,Sink,400,4",
    ],
)
def test_where_nothing_tells_whether_rows_share_their_output_the_user_is_asked(rows):
    assert "--output-per row" in piped(TYPED + rows).err
    assert piped(TYPED + rows, "partition --output-per row").table.output_total[0] == 800
    assert piped(TYPED + rows, "partition --output-per Press").table.output_total[0] == 400


def test_rows_that_share_an_output_must_agree_on_it_and_fit_in_it():
    assert "another figure" in piped(f"{TYPED},,A,Burn,400,8\n,,A,Sink,300,4", "run --output-per Press").table.note[0]
    assert "12 defects in an output of 10" in piped(f"{TYPED}1,,A,Burn,10,8\n1,,A,Sink,10,4").table.note[0]


def test_every_row_of_a_second_table_of_output_counts_once():
    log, made = "Press,Scrap\nA,10\nB,5\nA,20", "Day,Press,Output\n1,A,600\n2,A,400\n1,B,1000\n1,C,2000\n,Total,4000"
    write("made.csv", made)
    from_files = piped(log, "partition --with made.csv --on Press").table
    for got in (from_files, frame(log).bayes.partition(with_=frame(made), on="Press")):
        assert list(got.Press) == ["A", "B", "C", "Total"]
        assert (list(got.prior_used[:3]), list(got.likelihood_used[:3])) == ([0.25, 0.25, 0.5], [0.03, 0.005, 0])


def test_an_output_that_cannot_be_divided_or_has_no_rate_is_not_guessed():
    write("made.csv", "Press,Output\nA,600\nB,400")
    assert "--on Day" in piped("Day,Press,Scrap\n1,A,1\n2,A,1", "partition --with made.csv --on Press --by Day").err
    assert "gives its defect rate" in piped("Press,Scrap rate\nA,1%", "partition --with made.csv --on Press").out


def test_quotes_that_swallow_a_line_of_words_are_an_error():
    got = piped('note,prior,result,LR+\n",low,pos,high\n",0.1,pos,4\nx,0.1,pos,4', "update --map lr=LR+").table
    assert "runs over several lines" in got.note[0]


@pytest.mark.parametrize(
    "second", ["test,spec,sens,prev\n", "\nRegion,Area,Rainfall,Altitude\n", "test,sens,spec,prev (‰)\n"]
)
def test_the_rows_under_another_header_are_not_read_by_the_first(second):
    got = piped(
        f"test,sens,spec,prev\nA,0.9,0.8,0.05\n{second}B,0.9,0.8,0.5\ntest,sens,spec,prev\nC,0.9,0.8,0.05"
    ).table
    assert list(got.status) == ["ok", "error", "error", "skipped", "ok"]


def test_a_row_of_bad_cells_is_no_header():
    got = piped("machine,plant,output,defects\nA,N,failed,pending\nB,S,9,1").table
    assert list(got.status) == ["error", "ok"]


def test_hidden_rows_count_with_a_notice():
    book = sheet("in.xlsx", [["machine", "output", "defects"], ["A", 9, 1], ["B", 9, 3]])
    book.active.row_dimensions[3].hidden = True
    book.save("in.xlsx")
    run = command("run in.xlsx -o -")
    assert (list(run.table.posterior), "hidden or filtered out count like the others: row 3" in run.err) == (
        [0.25, 0.75],
        True,
    )


def test_an_input_merged_across_columns_is_an_error_but_a_heading_is_not():
    rows = [["test", "sens", "spec"], ["Adults"], ["A", 0.9], ["B", 0.9, 0.8]]
    sheet("in.xlsx", rows, merges=["A2:C2", "B3:C3"])
    line = {"prevalence": "5%", "default": {"specificity": "99%"}}
    from_file = command("run in.xlsx -o - --prevalence 5% --default specificity=99%").table
    for got in (from_file, bayes_batch.read("in.xlsx").bayes.diagnostic(errors="flag", **line)):
        assert list(got.status) == ["skipped", "error", "ok"]


def test_every_cell_of_an_array_formula_without_values_is_an_error():
    book = sheet("in.xlsx", [["lr", "prior"], [1], [2], [3, 0.5]])
    book.active["B2"] = openpyxl.worksheet.formula.ArrayFormula("B2:B3", "=A2:A3/10")
    book.save("in.xlsx")
    assert list(command("run in.xlsx -o - --default prior=1%").table.status) == ["error", "error", "ok"]


def test_a_frame_reads_merged_cells_as_the_command_does():
    rows = [
        ["plant", "machine", "output", "defects"],
        [1, "A", 100, 1],
        [None, "B", 100, 3],
        [2, "A", 9, 1],
        [2, "B", None, 1],
    ]
    sheet("in.xlsx", rows, merges=["A2:A3", "C4:C5"])
    for got in (command("run in.xlsx -o -").table, bayes_batch.read("in.xlsx").bayes.partition(errors="flag")):
        assert (list(got.posterior[:2]), "is merged" in got.note[3]) == ([0.25, 0.75], True)
