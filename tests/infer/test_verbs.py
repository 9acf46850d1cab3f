"""Ranges, filters and pivots, through the command, pandas and Dask. All tables are invented."""

import dask.dataframe as dd
import pytest
from pytest import approx

import bayes_batch.dask
from bayes_batch.messages import option
from tests.support import command, frame, piped, sheet, write

LOG = """\
Date,Hall,Order,Press,Output,Scrap
2026-01-12,H1,STD,A,100,40
2026-03-03,H1,STD,A,200,4
2026-03-10,H1,TRIAL,A,100,26
2026-03-17,H1,STD,B,300,9
2026-03-17,H2,STD,B,100,21
2026-04-20,H1,STD,B,0,0
"""
TYPES = "Date,Press,Output,Reason,Scrap\n2026-03-03,A,200,Burr,4\n2026-03-03,A,200,Dent,6\n2026-03-04,A,300,Dent,3\n"
WIDE = "Press,Output,Burr,Dent\nA,200,4,6\nA,300,,\nB,100,,5\n"
LONG = "Measure,Kit,Value,Other\nSensitivity,K,0.9,1\nSpecificity,K,0.8,2\n"
CT = "Result,Ct\npos,21.5\nneg,34\nneg,37\npos,\n"

VERBS = [
    (LOG, "partition", {"where": ["Hall = H1", "Order != TRIAL", "Date >= 2026-03-01"]}, "rate", [0.02, 0.03]),
    (LOG, "partition", {"where": "Date = 2026-03"}, "rate", [0.1, 0.075]),
    (LOG, "partition", {"where": "Order in TRIAL, STD", "last": "2 weeks"}, "rate", [0.26, 0.075]),
    (LOG, "rate", {"where": "Scrap > 20", "by": "Press"}, "observed", [0.33, 0.21]),
    (f"{WIDE}B,3,9,", "partition", {"where": "Dent != empty", "map": {"defects": "Burr..Dent"}}, "rate", [0.05, 0.05]),
    ("Press,Output,Scrap\nA,0,2\nA,50,1", "partition", {"where": "Scrap <= Output"}, "rate", [0.02]),
    ("Case,Prior,LR\na,20%,4\nb,5%,4\na,,3", "update", {"where": "Case = a"}, "posterior", [0.5, 0.75]),
    (TYPES, "partition", {"where": "Reason = Burr"}, "rate", [0.008]),
    (TYPES, "partition", {"where": "Reason = Burr", "by": "Reason"}, "rate", [0.008]),
    (WIDE, "partition", {"unpivot": "Burr..Dent", "into": "Reason,Scrap"}, "rate", [0.02, 0.05]),
    (LONG, "diagnostic", {"pivot": "Measure,Value", "ignore": "Other", "prevalence": "5%"}, "ppv", [9 / 47]),
    (CT, "diagnostic", {"map": {"reference": "Ct"}, "positive": "Ct <= 35", "code": {"empty": "negative"}}, "fp", [1]),
    ("x,Kit,,\n1,Events,Trials,Events\n2,3,30,7\n3,4,8,7", "rate", {"range": "B2:C"}, "observed", [0.1, 0.5]),
    ("Date,Result,Truth\n2026-01-01,neg,pos\n2026-03-01,pos,pos", "diagnostic", {"last": "1 month"}, "fn", [0]),
]


@pytest.mark.parametrize(("content", "analysis", "options", "result", "wanted"), VERBS)
def test_a_verb_gives_one_answer_by_every_way_in(content, analysis, options, result, wanted):
    run = piped(content, f"{analysis} {option(**options)} --save job.toml")
    assert list(run.table[result]) == approx(wanted)
    assert command("run --config job.toml").out == run.out
    table = frame(content)
    assert list(getattr(table.bayes, analysis)(**options)[result]) == approx(wanted)
    lazy = getattr(dd.from_pandas(table, npartitions=2).bayes, analysis)(**options)
    assert list(lazy.compute(scheduler="sync")[result]) == approx(wanted)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--where 'Order != TRAIL'", 'The nearest that it has: "TRIAL"'),
        ("--where 'Scrap > 99'", "No row is left"),
        ("--where 'Press < B'", "needs numbers or dates"),
        ("--where '__import__(1)'", "takes a column"),
        ("--last soon", "takes days"),
        ("--range F9:A2", "takes a header"),
    ],
)
def test_a_verb_that_cannot_be_meant_is_refused(line, words):
    run = piped(LOG, f"partition {line}")
    assert (run.code in (2, 4), words in run.err) == (True, True)


def test_a_cell_that_cannot_be_compared_is_an_error_in_its_row():
    run = piped("Age,Prior,LR\n70,20%,4\nold,20%,4\n30,20%,4\n", "update --where 'Age > 50'")
    assert (list(run.table.status), 'A3 (Age) holds "old"' in run.err) == (["ok", "error"], True)


def test_two_values_for_one_cell_are_an_error():
    run = piped(f"{LONG}Sensitivity,K,0.7,3\n", "diagnostic --pivot Measure,Value --ignore Other --prevalence 5%")
    assert (run.code, "C2 (Sensitivity) is one of several values" in run.err) == (3, True)


def test_a_ct_of_zero_is_asked_about():
    assert (
        "--code 0=MEANING" in piped(CT.replace("pos,\n", "pos,0\n"), "run --map reference=Ct --positive 'Ct<=35'").err
    )


def test_a_range_and_an_unpivoted_cell_keep_their_addresses():
    sheet("in.xlsx", [*[["title"]] * 60, [None, "Press", "Output", "Burr", "Dent"], [None, "A", 9, 1, "x"], ["end"]])
    assert "E62 (Scrap)" in command("partition in.xlsx --range B61:E62 --unpivot Burr..Dent --into Reason,Scrap").err
    assert list(bayes_batch.read("in.xlsx", range="B61:D62").columns) == ["Press", "Output", "Burr"]


def test_a_bad_row_keeps_the_other_rates_and_can_be_skipped():
    content = "Press,Output,Scrap\nA,100,5\nA,#REF!,2\nB,200,4\n"
    plain, skipping = piped(content), piped(content, "run --skip-errors")
    assert (plain.table.rate.fillna(-1).tolist(), plain.table.posterior.isna().all()) == ([-1, 0.02], True)
    assert (skipping.code, list(skipping.table.posterior)) == (3, approx([5 / 9, 4 / 9]))
    assert "1 row with an error is left out" in skipping.err


def test_the_balance_accounts_for_every_row():
    write("in.csv", f"{LOG}Old presses,,,,,\n2026-03-18,H1,STD,B,x,1\nTotal,,,,800,101\n")
    (table,) = command("check in.csv --where 'Order != TRIAL' --json").json["files"][0]["tables"]
    assert table["balance"] == {
        "rows_read": 9,
        "rows_counted": 5,
        "left_out": {"error": 1, "total": 1, "heading": 1, "filtered": 1},
        "columns_not_read": ["Hall"],
    }


def test_the_balance_tells_of_a_shared_output_and_of_the_files_own_total():
    assert "Output 500, where 3 rows share 2 outputs." in piped(TYPES).err
    rows = "Press,Output,Scrap\nA,400,8\nB,600,3\n"
    assert "The file's own total agrees." in piped(f"{rows}Total,1000,11").err
    assert '1,200 for "Output", where the rows sum to 1,000' in piped(f"{rows}Total,1200,11").err
