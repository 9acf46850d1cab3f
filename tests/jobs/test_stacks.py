import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import bayes_batch
from tests.support import answered, command, piped, sheet, write

HEADER = ["Machine", "Output", "Defects"]


@settings(max_examples=15)
@given(
    st.lists(
        st.lists(st.tuples(st.sampled_from("ABC"), st.integers(50, 99), st.integers(0, 20)), min_size=1, max_size=4),
        min_size=1,
        max_size=4,
    )
)
def test_a_table_split_into_files_and_stacked_equals_the_whole(parts):
    shutil.rmtree("days", ignore_errors=True)
    Path("days").mkdir()
    for number, rows in enumerate(parts):
        table = pd.DataFrame(rows, columns=HEADER)
        if number % 2:
            table.set_axis(["Machine", "Produced", "Scrap"], axis=1).iloc[:, ::-1].to_excel(
                f"days/{number}.xlsx", index=False
            )
        else:
            table.to_csv(f"days/{number}.csv", index=False, sep=";")
    whole = pd.DataFrame([row for rows in parts for row in rows], columns=HEADER).bayes.partition()
    names = ["posterior", "posterior_low", "dispersion"]
    for got in (
        command("partition days --stack --count-all -o -").table,
        bayes_batch.read("days", stack=True, count_all=True).bayes.partition(),
    ):
        assert_allclose(got[names], whole[names])


def test_each_header_has_its_own_unit_and_each_file_its_own_decimal_mark():
    write("days/mon.csv", "Machine,Output,Scrap %\nA,1000,1.5\nB,1000,0.5")
    write("days/tue.csv", "Defect rate;Machine;Output\n0,025;A;1.000\n0,055;B;1.000")
    assert list(command("partition days --stack -o -").table.likelihood_used.round(9)) == [0.02, 0.03]
    assert list(bayes_batch.read("days", stack=True).bayes.partition().likelihood_used.round(9)) == [0.02, 0.03]


def test_each_file_has_its_own_order_of_dates():
    write("a.csv", "Date,Machine,Output,Defects\n03/04/2026,A,10,1")
    write("b.csv", "Date,Machine,Output,Defects\n13/05/2026,A,10,2")
    run = answered("partition a.csv b.csv --stack --period month -o -", "--dates mdy")
    assert list(run.table.period) == ["2026-03", "2026-05"]


def test_sheets_are_stacked_and_a_bad_cell_is_named_in_its_own():
    sheet(
        "in.xlsx",
        [["Notes"], ["none"]],
        Jan=[HEADER, ["A", 10, 1], ["B", 10, 3]],
        Feb=[HEADER[::-1], [1, 10, "A"], ["x", 10, "B"]],
    )
    run = command("partition in.xlsx --stack --by sheet -o - --problems problems.csv")
    assert list(run.table.posterior[:2]) == pytest.approx([0.25, 0.75])
    assert pd.read_csv("problems.csv")[["file", "sheet", "cell"]].to_numpy().tolist() == [["in.xlsx", "Feb", "A3"]]


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("Jan (2)", [["A", 10, 1], ["B", 10, 3]]),
        ("Q1", [["A", 30, 2], ["B", 30, 6], ["Total", 60, 8]]),
        ("Summary", [["A", 7, 2]]),
    ],
)
def test_a_copy_or_a_sum_is_asked_about(name, rows):
    sheets = {"Jan": [["A", 10, 1], ["B", 10, 3]], "Feb": [["A", 20, 1], ["B", 20, 3]], name: rows}
    sheet("in.xlsx", [], **{title: [HEADER, *each] for title, each in sheets.items()})
    run = command("partition in.xlsx --stack -o -")
    assert (run.code, f"--without {name}" in run.err.replace('"', "")) == (4, True)
    assert list(command(f"partition in.xlsx --stack -o - --without '{name}'").table.output_total) == [30, 30]


def test_a_file_that_does_not_fit_or_has_another_unit_is_named():
    write("a.csv", "Machine,Output (kg),Scrap (kg)\nA,10,1")
    write("b.csv", "Machine,Output (t),Scrap (t)\nA,10,2")
    write("c.csv", "Machine,Speed\nA,10")
    assert "different units" in command("partition a.csv b.csv --stack -o -").err
    assert "c.csv does not fit" in command("partition a.csv c.csv --stack -o -").err


def test_large_files_are_read_once_more_and_all_are_hashed(monkeypatch):
    monkeypatch.setattr("bayes_batch.jobs.stacks._HELD_BYTES", 0)
    monkeypatch.setattr("bayes_batch.jobs.stacks.SAMPLE_ROWS", 2)
    for number in range(3):
        write(f"days/{number}.csv", "prior,lr\n" + f"0.5,{number + 1}\n" * 5)
    report = command("run days --stack --json --format parquet").json["files"][0]
    got = pd.read_parquet("days.results.parquet")
    assert (list(got.lr_used[::5]), list(got.file[::5])) == ([1, 2, 3], ["0.csv", "1.csv", "2.csv"])
    assert report["parts"]["1.csv"] == command("check days/1.csv --json").json["files"][0]["sha256"]


def test_inputs_that_share_an_output_are_told_of_stack():
    assert "--stack" in command(f"run {write('a.csv', 'x')} {write('b.csv', 'x')} -o out.csv").err


LOG = pd.DataFrame(
    {
        "date": ["2026-01-01", "2026-01-01", "2026-01-02"],
        "machine": ["007", "B/2", "007"],
        "output": 10,
        "defects": [1, 6, 1],
    }
)


def test_a_hive_folder_is_one_table_whose_folders_are_columns():
    LOG.to_parquet("log", partition_cols=["date", "machine"])
    got = command("partition log -o - --ungrouped").text
    assert got[["machine", "posterior"]].to_numpy().tolist() == [["007", "0.25"], ["B/2", "0.75"]]
    assert list(command("partition log -o - --period day").table.period) == list(LOG.date)
    assert list(bayes_batch.read("log").bayes.partition().posterior) == [0.25, 0.75]


@pytest.mark.parametrize(
    ("names", "results"),
    [
        (["part-00000-x.csv", "part-00001-x.csv"], 1),
        (["data_0.csv", "data_1.csv"], 1),
        (["0.part", "1.part"], 1),
        (["a.csv", "b.csv", "_SUCCESS"], 1),
        (["data_2025.csv", "data_2026.csv"], 2),
        (["part-0.csv", "b.csv"], 2),
    ],
)
def test_which_folders_are_data_sets(names, results):
    for name in names:
        write(f"log/{name}", "" if name == "_SUCCESS" else LOG.to_csv(index=False))
    run = command("partition log --json --format csv --count-all")
    assert (run.code, len(run.json["files"])) == (0, results)


def test_a_delta_table_is_refused():
    LOG.to_parquet(write("log/part-0.parquet", ""))
    write("log/_delta_log/0.json", "{}")
    assert "Delta" in command("partition log").err


def test_an_alert_names_its_rows_and_every_failure_outranks_it():
    content = "test,sens,spec,prev\n" + "Good,0.99,0.999,0.05\n" + "Poor,0.9,0.8,0.05\n" * 150
    run = command(f"run {write('in.csv', content)} -q --json -o out.csv --alert 'ppv < 50%' --alert 'status != ok'")
    low, status = run.json["files"][0]["tables"][0]["alerts"]
    assert (run.code, low["count"], len(low["rows"]), low["rows"][0]["row"], status["count"]) == (6, 150, 100, 3, 0)
    assert ("Poor (row 3)" in run.err, len(pd.read_csv("out.csv"))) == (True, 151)
    assert piped(content + "Bad,x,0.8,0.05", "run --alert 'ppv<0.5'").code == 3
    assert command(f"run in.csv {write('no.csv', 'x')} --alert 'ppv<0.5'").code == 4
    assert piped(content, "run --alert 'ppv >= 1'").code == 0


@pytest.mark.parametrize(
    "alert", ["ppv", "ppv < 50", "pvv < 5%", "ppv < __import__('os')", "ppv_low < 5%", "status == bad", "ppv < 1% or 1"]
)
def test_a_wrong_alert_is_refused(alert):
    assert piped("sens,spec,prev\n0.9,0.8,0.05", f"run --alert {json.dumps(alert)}").code == 2


def test_a_good_night_is_silent():
    for day in (1, 2):
        write(
            f"in/{day}.csv",
            f"Date,Hall,Machine,Output,Defects\n2026-01-0{day},east,A,90,{day}\n2026-01-0{day},west,A,110,2",
        )
    write(
        "job/night.toml",
        'analysis = "partition"\ninputs = ["../in/*.csv"]\nstack = true\n'
        'ungrouped = true\noutput = "out.csv"\nalert = ["likelihood_used > 5%"]',
    )
    run = command("run --config job/night.toml --quiet")
    assert (run.code, run.err, list(pd.read_csv("job/out.csv").defects_total)) == (0, "", [7])
    assert command("rate --config job/night.toml").code == 2


def daily(name, title, flash):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    rows = f"A,100,4,{flash},{4 + flash},7\nB,100,1,1,2,0\nChecked by the foreman,,,,,\n"
    write(name, f"{title}\nPress,Output,Burn,Flash,Scrap,Downtime\n{rows}")


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("logs/scrap 2026-{}-20.csv", ""),
        ("logs/scrap_20.{}.2026.csv", ""),
        ("logs/2026{}20.csv", "Form of 01.01.2020"),
        ("logs/report {}.csv", "Date:,20/{}/2026"),
        ("logs/year=2026/month={}/day=20/part-0.csv", ""),
    ],
)
def test_daily_files_are_dated_by_their_names_and_their_types_are_found(name, title):
    for month, flash in (("07", 1), ("08", 3)):
        daily(name.format(month), title.format(month), flash)
    got = answered(
        "partition logs --stack --by defect_type --period month -o -", "--map defects=Burn --map defects=Flash"
    ).table
    got = got[(got.Press == "A") & (got.defect_type == "Flash")]
    assert got[["period", "posterior"]].to_numpy().tolist() == [["2026-07", 0.5], ["2026-08", 0.75]]


def test_a_sheet_that_sums_mapped_columns_is_asked_about():
    header = ["Line", "Made", "Leak", "Label"]
    days = {f"Day {n}": [header, ["A", 100 * n, n, 2], ["B", 100, 1, n]] for n in (1, 2)}
    sheet("month.xlsx", [header, ["A", 300, 3, 4], ["B", 200, 2, 3]], **days)
    got = answered("partition month.xlsx --stack --map defects=Leak --map defects=Label -o -", "--without Sheet").table
    assert list(got.defects_total) == [7, 5]


def test_machines_across_and_defects_down():
    Path("logs").mkdir()
    write("logs/2026-07-01.csv", "Defect,L1,L2\nBridge,3,1\nTombstone,1,4\nTotal defects,4,5\nBoards built,100,200\n")
    got = answered(
        "partition logs --stack --by defect_type --period day -o -", "--map defects=Bridge --map defects=Tombstone"
    ).table
    assert list(got.posterior) == pytest.approx([0.75, 0.25, 0.2, 0.8])


def test_an_alert_may_be_about_the_latest_period_and_compare_two_results():
    defects = [10] * 8 + [60, 10]
    log = "Date,Machine,Output,Defects\n" + "".join(f"2026-10-{n},A,1000,{x}\n" for n, x in enumerate(defects, 11))
    line = "partition --period day --alert 'likelihood_used > control_high'"
    assert "2026-10-19, A: 0.06" in piped(log, line).err
    assert piped(log, f"{line} --alert-latest").code == 0
    assert piped(log.rpartition("2026-10-20")[0], f"{line} --alert-latest").code == 6
    assert piped(log, "partition --alert 'rank > 0' --alert-latest").code == 2


def test_a_part_that_has_lost_a_column_names_it():
    Path("set").mkdir()
    write("set/part-0.csv", "machine,outcome\nA,OK\nA,NOK\n")
    write("set/part-1.csv", "machine,xyz\nA,OK\nA,NOK\n")
    assert 'part-1.csv does not fit. It has no column like "outcome"' in command("partition set").err
