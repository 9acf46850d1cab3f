"""Nothing is lost, and nothing leaks."""

import gzip
import hashlib
import os
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import bayes_batch
from bayes_batch.cli.terminal import Terminal
from tests.support import DRUG_TEST, command, piped, sheet, words_on, write

posix = pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")


@pytest.mark.parametrize("change", ["cut", "same size", "replaced"])
def test_an_input_that_changes_while_it_is_read_gives_no_output(change, small_blocks, monkeypatch):
    content = DRUG_TEST + "B,0.9,0.8,0.05\n" * 50
    path = write("in.csv", content)

    def meddle(*_):
        if change == "replaced":
            write("new.csv", content).replace(path)
        else:
            path.write_text(content[:-30] if change == "cut" else content.replace("B", "C"))

    monkeypatch.setattr(Terminal, "progress", meddle)
    run = command("run in.csv")
    assert (run.code, "changed while it was read" in run.err, Path("in.results.xlsx").exists()) == (4, True, False)


@pytest.mark.parametrize("name", ["in.csv.gz", "in.parquet", "in.xlsx"])
def test_the_digest_is_of_the_whole_file(name):
    write("in.csv.gz", gzip.compress(DRUG_TEST.encode()))
    pd.DataFrame({"prior": [0.5], "lr": [1]}).to_parquet("in.parquet")
    sheet("in.xlsx", [["prior", "lr"], [0.5, 1]])
    assert (
        command(f"check {name} --json").json["files"][0]["sha256"]
        == hashlib.sha256(Path(name).read_bytes()).hexdigest()
    )


def test_a_flat_file_is_replaced_only_if_it_is_a_result_of_this_table():
    write("in.csv", DRUG_TEST)
    write("mine.csv", "sample,ppv,status,note\n7,0.5,ok,checked\n")
    assert command("run in.csv -o mine.csv").code == 5
    assert [command(f"run in.csv -o out.csv {more}").code for more in ("--results ppv", "--explain", "")] == [0, 0, 0]
    table = pd.read_csv("out.csv")
    table.insert(5, "checked by", "me")
    table.to_csv("out.csv", index=False)
    assert command("run in.csv -o out.csv").code == 5


def test_two_tables_of_one_name_keep_their_own_results_in_separate_runs():
    write("a.csv", DRUG_TEST)
    write("a.tsv", DRUG_TEST.replace(",", "\t"))
    outputs = [command(f"run {name} --json").json["files"][0]["output"] for name in ("a.csv", "a.tsv")]
    assert outputs == ["a.csv.results.xlsx", "a.tsv.results.xlsx"]


def test_a_folder_run_takes_a_table_that_resembles_a_result_and_lists_what_it_passes_over():
    write("in/mine.csv", "sens,spec,prev,ppv,status,note\n0.9,0.8,0.05,0.2,ok,\n")
    write("in/notes.md", "x")
    command("run in --problems in/problems.csv")
    run = command("run in --problems in/problems.csv --json")
    assert [Path(each["input"]).name for each in run.json["files"]] == ["mine.csv"]
    assert all(name in run.err.splitlines()[0] for name in ("mine.results.xlsx (a result)", "notes.md", "problems.csv"))


def test_a_hidden_column_stays_hidden_and_labels_nothing():
    rows = [
        ["patient name", "patient", "prior", "lr"],
        ["Secret One", "Secret a", 0.2, 4],
        ["Secret Two", "secret A", 0.2, 2],
    ]
    book = sheet("in.xlsx", rows)
    book.active.column_dimensions.group("A", "B", hidden=True)
    book.save("in.xlsx")
    assert "ecret" not in command("run in.xlsx").err
    bayes_batch.read("in.xlsx").bayes.update().bayes.to_workbook("frame.xlsx")
    for name in ("in.results.xlsx", "frame.xlsx"):
        results, *others = openpyxl.load_workbook(name)
        assert (results.column_dimensions["A"].hidden, results["A2"].value) == (True, "Secret One")
        assert not any("ecret" in words_on(each) for each in others)
    assert '"patient name"' in command("run in.xlsx -o out.csv").err


@posix
@pytest.mark.parametrize("private", ["in.csv", "regions.csv"])
def test_a_result_is_no_more_readable_than_its_inputs(private):
    write("in.csv", "sens,spec\n0.9,0.8")
    write("regions.csv", "prev\n0.1")
    command("run in.csv --with regions.csv")
    Path(private).chmod(0o600)
    command("run in.csv --with regions.csv --problems p.csv")
    assert [Path(name).stat().st_mode & 0o77 for name in ("in.results.xlsx", "p.csv")] == [0, 0]


@pytest.mark.parametrize("output", ["csv", "jsonl", "xlsx", "parquet"])
def test_parquet_periods_and_half_floats_come_back_as_they_were(output):
    table = pd.DataFrame(
        {
            "month": pd.period_range("2025-01", periods=2, freq="M"),
            "size": np.float16(0.1),
            "prior": np.float16(0.2),
            "lr": 4,
        }
    )
    table.to_parquet("in.parquet")
    assert command(f"run in.parquet -o out.{output}").code == 0
    read = {
        "csv": pd.read_csv,
        "jsonl": lambda name: pd.read_json(name, lines=True),
        "xlsx": lambda name: pd.read_excel(name, engine="openpyxl"),
    }
    got = read.get(output, pd.read_parquet)(f"out.{output}")
    assert (str(got.month[0]), str(got["size"][0]), got.posterior[0]) == ("2025-01", "0.1", 0.5)


def test_a_byte_order_mark_is_kept():
    assert [piped(mark + DRUG_TEST).out[0] for mark in ("\ufeff", "")] == ["\ufeff", "t"]


def test_a_very_long_header_is_not_cut():
    names = [f"{'x' * 100}{number}" for number in range(1500)]
    got = piped(",".join([*names, "prior", "lr"]) + "\n" + "," * 1500 + "0.2,4").text
    assert (list(got.columns[:1500]), got.posterior[0]) == (names, "0.5")


def test_a_name_is_a_pattern_only_if_no_file_has_it():
    write("d1.csv", DRUG_TEST)
    write("d[1].csv", DRUG_TEST)
    found = [
        [each["input"] for each in command(f"check '{name}' --json").json["files"]] for name in ("d[1].csv", "d?.csv")
    ]
    assert found == [["d[1].csv"], ["d1.csv"]]


def test_a_config_may_end_a_folder_with_a_backslash_or_name_only_a_lock_file():
    write("in.csv", DRUG_TEST)
    write("job.toml", "inputs = ['in.csv']\noutput = 'out\\'")
    assert (command("run --config job.toml").code, Path("out/in.results.xlsx").exists()) == (0, True)
    write("job.toml", "inputs = ['~$in.xlsx']")
    assert command("run --config job.toml").code == 4


def test_a_drive_that_numbers_every_file_zero(monkeypatch):
    real = Path.stat
    monkeypatch.setattr(
        Path, "stat", lambda path, **how: os.stat_result((real(path, **how)[0], 0, *real(path, **how)[2:]))
    )
    write("in.csv", DRUG_TEST)
    assert [command(f"run in.csv -o {name}").code for name in ("out.csv", "out.csv", "./in.csv")] == [0, 0, 2]


def test_a_result_that_excel_holds_open_is_told_of_before_the_work(monkeypatch):
    write("in.csv", DRUG_TEST)
    command("run in.csv -o out.csv")
    real = Path.open

    def as_on_windows(path, mode="r", **how):
        if path.name == "out.csv" and "+" in mode:
            raise PermissionError(13, "Permission denied")
        return real(path, mode, **how)

    monkeypatch.setattr(Path, "open", as_on_windows)
    write("in.csv", "nothing to be read")
    run = command("run in.csv -o out.csv --force")
    assert (run.code, "Close it" in run.err, "--force" in run.err) == (5, True, False)
