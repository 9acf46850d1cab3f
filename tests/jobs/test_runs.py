import hashlib
import os
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from pytest import approx

import bayes_batch
from tests.support import DRUG_PPV, DRUG_TEST, command, piped, sheet, write

BAD = DRUG_TEST + "B,1.2,0.8,0.05\n"


def names(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def test_the_json_line():
    write("in.csv", BAD)
    columns = {name: {"header": name, "unit": "proportion"} for name in ("sensitivity", "specificity", "prevalence")}
    counts = {"rows": 2, "ok": 1, "warning": 0, "error": 1, "skipped": 0}
    table = {"sheet": None, "analysis": "diagnostic", **counts, "columns": columns, "notices": []}
    table["balance"] = {"rows_read": 2, "rows_counted": 1, "left_out": {"error": 1}, "columns_not_read": ["test"]}
    digest = hashlib.sha256(BAD.encode()).hexdigest()
    file = {"input": "in.csv", "sha256": digest, "output": "in.results.xlsx", "error": None, "tables": [table]}
    assert command("run in.csv --json").json == {"exit_code": 3, "version": bayes_batch.__version__, "files": [file]}
    assert Path("in.csv").read_text() == BAD


def test_one_bad_file_in_a_folder_does_not_stop_the_rest_and_a_second_run_gives_the_same():
    write("in/good.csv", DRUG_TEST)
    write("in/empty.csv", "")
    sheet("in/cut.xlsx", [["prior", "lr"], [0.5, 1]])
    write("in/cut.xlsx", Path("in/cut.xlsx").read_bytes()[:2000])
    for name in ("~$open.xlsx", ".hidden.csv", "notes.md"):
        write(f"in/{name}", "x")
    first, second = (command("run in --json") for _ in range(2))
    assert (first.code, first.json) == (4, second.json)
    cut, empty, good = first.json["files"]
    assert ("truncated" in cut["error"], empty["error"]) == (True, "The file is empty.")
    assert Path(good["output"]) == Path("in/good.results.xlsx")


def test_a_bug_has_exit_code_one_whatever_else_happened(monkeypatch):
    write("in.csv", DRUG_TEST)
    monkeypatch.setattr("bayes_batch.engine.plan.Plan.run", lambda *_: 1 / 0)
    monkeypatch.setattr("traceback.format_exc", lambda: "where")
    assert command("run in.csv missing.csv").code == 1


def test_inputs_with_one_stem_do_not_share_an_output():
    write("a.csv", DRUG_TEST)
    write("a.tsv", DRUG_TEST.replace(",", "\t"))
    assert command("run a.csv a.tsv ./a.csv -o out/ --format csv").code == 0
    assert names("out") == ["a.csv.results.csv", "a.tsv.results.csv"]


@pytest.mark.parametrize(
    "options",
    [
        "a.csv b/a.csv -o out.xlsx",
        "a.csv b/a.csv -o b",
        "a.csv -o - --json",
        "a.csv -o out.doc",
        "a.csv -o out.csv --format tsv",
        "a.csv --prevalence 1",
        "a.csv --map oops",
        "a.csv --map foo=bar",
        "a.csv --unit prevalence=kg",
        "a.csv --encoding klingon",
        "a.csv --no-such-option",
        "a.csv -o x.csv --problems x.csv",
        "a.csv --on test",
        "",
    ],
)
def test_wrong_usage_writes_nothing(options):
    write("a.csv", DRUG_TEST)
    write("b/a.csv", DRUG_TEST)
    assert command(f"run {options}").code == 2
    assert names() + names("b") == ["a.csv", "b", "a.csv"]


@pytest.mark.parametrize("option", ["-o", "--problems"])
@pytest.mark.parametrize("output", ["in.csv", "sub/../in.csv", "soft.csv", "hard.csv", "second.csv"])
def test_an_input_is_never_the_output_even_with_force(option, output):
    write("in.csv", "sens,spec\n0.9,0.8")
    write("second.csv", "prev\n0.1")
    Path("sub").mkdir()
    Path("soft.csv").symlink_to("in.csv")
    os.link("in.csv", "hard.csv")
    assert command(f"run in.csv --with second.csv {option} {output} --force").code == 2
    assert (Path("in.csv").read_text(), Path("second.csv").read_text()) == ("sens,spec\n0.9,0.8", "prev\n0.1")


@pytest.mark.parametrize("name", ["out.xlsx", "out.csv", "out.parquet", "out.jsonl"])
def test_a_strangers_file_is_replaced_only_with_force(name):
    write("in.csv", DRUG_TEST)
    write(name, "task,status,note\n")
    assert command(f"run in.csv -o {name}").code == 5
    assert Path(name).read_text() == "task,status,note\n"
    assert command(f"run in.csv -o {name} --force").code == 0


def test_a_result_that_someone_has_saved_or_holds_open_is_kept():
    write("in.csv", DRUG_TEST)
    assert [command("run in.csv").code for _ in range(2)] == [0, 0]
    lock = write("~$in.results.xlsx", "")
    assert "is open in Excel" in command("run in.csv").err
    lock.unlink()
    book = openpyxl.load_workbook("in.results.xlsx")
    book["Results"]["Z1"] = "my notes"
    book.save("in.results.xlsx")
    assert command("run in.csv").code == 5


def test_an_output_has_ordinary_permissions_and_a_private_one_stays_private():
    ordinary = write("in.csv", DRUG_TEST).stat().st_mode
    command("run in.csv -o out.csv")
    assert Path("out.csv").stat().st_mode == ordinary
    Path("out.csv").chmod(0o600)
    command("run in.csv -o out.csv")
    assert Path("out.csv").stat().st_mode & 0o777 == 0o600


def test_strict_writes_the_problems_and_no_result():
    write("in.csv", DRUG_TEST + "A heading,,,\n")
    assert list(command("run in.csv -o -").table.status) == ["ok", "skipped"]
    assert command("run in.csv --strict --problems problems.csv").code == 3
    assert names() == ["in.csv", "problems.csv"]
    assert list(pd.read_csv("problems.csv").code) == ["no-input"]


def test_a_total_row_is_computed_if_it_is_valid_data_and_otherwise_skipped():
    got = piped(DRUG_TEST + "Overall,0.9,0.8,0.05\nTotal,1.8,1.6,0.1\nTotal antibody,1.8,0.8,0.1").table
    assert list(got.status) == ["ok", "ok", "skipped", "error"]


@pytest.mark.parametrize(
    ("name", "read"),
    [("p.csv", pd.read_csv), ("p.parquet", pd.read_parquet), ("p.xlsx", lambda p: pd.read_excel(p, engine="openpyxl"))],
)
def test_the_problems_of_all_files_make_one_table(name, read):
    write("good.csv", DRUG_TEST)
    write("a.csv", BAD)
    write("b.csv", BAD)
    command(f"check good.csv --problems {name}")
    assert read(name).empty
    command(f"check a.csv b.csv --problems {name}")
    assert read(name)[["file", "cell", "row"]].to_numpy().tolist() == [["a.csv", "B3", 3], ["b.csv", "B3", 3]]


def test_a_config_file_has_paths_of_its_own_and_the_command_line_wins():
    write("job/tests.csv", "test,hit,spec\nA,90,0.8\n")
    write(
        "job/job.toml",
        'inputs = ["tests.csv"]\noutput = "out.csv"\nprevalence = ["5%", 0.5]\ntarget-ppv = "90%"\n'
        'explain = true\n[map]\nsensitivity = "hit"\n[unit]\nsensitivity = "percent"\n',
    )
    assert command("diagnostic --config job/job.toml --unit specificity=proportion").code == 0
    got = pd.read_csv("job/out.csv")
    assert list(got.ppv) == approx([DRUG_PPV, 9 / 11])
    assert {"meaning", "prevalence_needed"} <= set(got)
    got = command("run --config job/job.toml --prevalence 1% --no-explain -o -").table
    assert (list(got.prevalence_used), "meaning" in got) == ([0.01], False)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("prevalance = 0.1", 'Did you mean "prevalence"'),
        ('strict = "yes"', "true or false"),
        ("map = 3", "a table"),
        ("oops", "TOML"),
    ],
)
def test_a_wrong_config_file_is_wrong_usage(line, words):
    write("job.toml", line)
    run = command("run in.csv --config job.toml --json")
    assert (run.code, run.json["exit_code"]) == (2, 2)
    assert words in run.err


def test_a_table_that_only_resembles_a_result_is_neither_replaced_nor_passed_over():
    write("in.csv", DRUG_TEST)
    write("in/mine.csv", "prior,lr,posterior,status,note\n0.1,2,,open,my work\n")
    write("in/lab.results.csv", DRUG_TEST)
    assert command("run in.csv -o in/mine.csv").code == 5
    assert len(command("check in --json").json["files"]) == 2


def test_one_kind_of_output_does_not_replace_another():
    write("in.csv", DRUG_TEST)
    assert [command("run in.csv -o out.csv --results ppv").code for _ in range(2)] == [0, 0]
    command("run in.csv")
    assert command("check in.csv --problems out.csv").code == command("template rate -o in.results.xlsx").code == 5


def test_a_name_that_is_too_long_costs_only_its_own_file():
    write("in.csv", DRUG_TEST)
    write("x" * 245 + ".csv", DRUG_TEST)
    assert command(f"run {'x' * 245}.csv {'y' * 300}.csv in.csv").code == 5
    assert Path("in.results.xlsx").exists()


def test_a_bad_cell_is_listed_once_however_often_its_row_is_computed():
    write("in.csv", BAD)
    assert command("check in.csv --prevalence 1% --prevalence 2%").err.count("holds 1.2") == 1


def test_check_tries_out_a_jobs_config_file():
    write("in.csv", DRUG_TEST)
    write("job.toml", 'inputs = ["in.csv"]\noutput = "out.csv"')
    assert (command("check --config job.toml").code, names()) == (0, ["in.csv", "job.toml"])


def test_a_typo_in_an_assay_called_total_is_an_error():
    assert piped(DRUG_TEST + "Anti-HBc total,9O%,0.8,0.05").code == 3
