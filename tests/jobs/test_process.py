"""Faults that only a real process meets."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from tests.support import DRUG_TEST, PROGRAM, command, write

pytestmark = pytest.mark.skipif(os.name != "posix", reason="signals and resource limits are POSIX's")


@pytest.fixture
def old():
    """An earlier result, which a run on big.csv would replace."""
    write("small.csv", DRUG_TEST)
    write("big.csv", DRUG_TEST + "B,0.91,0.83,0.07\n" * 600_000)
    Path("out").mkdir()
    command("run small.csv -o out/result.xlsx")
    return Path("out/result.xlsx").read_bytes()


def start(line, **settings):
    return subprocess.Popen([*PROGRAM, *line.split()], stderr=subprocess.PIPE, text=True, **settings)


def finish(process):
    _, err = process.communicate(timeout=120)
    assert "Traceback" not in err
    return process.returncode


def interrupt(number):
    process = start(
        "run big.csv -o out/result.xlsx",
        preexec_fn=lambda: [signal.signal(each, signal.SIG_DFL) for each in (signal.SIGINT, signal.SIGHUP)],
    )
    while len(list(Path("out").iterdir())) < 2 and process.poll() is None:
        time.sleep(0.005)
    process.send_signal(number)
    return finish(process)


def left():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGINT, 130), (signal.SIGHUP, 129)])
def test_a_signal_leaves_the_old_output_and_no_debris(old, number, code):
    assert interrupt(number) == code
    assert left() == {"result.xlsx": old}


def test_after_a_kill_the_old_output_is_whole_and_the_next_run_succeeds(old):
    assert interrupt(signal.SIGKILL) == -signal.SIGKILL
    assert left()["result.xlsx"] == old
    assert command("run small.csv -o out/result.xlsx").code == 0


def test_a_file_size_limit_leaves_the_old_output_and_no_debris(old):
    import resource

    limited = start(
        "run big.csv -o out/result.xlsx", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**20,) * 2)
    )
    assert finish(limited) == 5
    assert left() == {"result.xlsx": old}


def test_a_missing_folder_and_a_closed_pipe_cannot_be_written():
    write("in.csv", DRUG_TEST)
    reading, writing = os.pipe()
    os.close(reading)
    runs = [start("run in.csv -o nowhere/out.xlsx"), start("run in.csv -o -", stdout=writing)]
    os.close(writing)
    assert list(map(finish, runs)) == [5, 5]
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


def test_two_runs_at_once_leave_one_whole_result():
    write("in.csv", DRUG_TEST + "B,0.9,0.8,0.05\n" * 100_000)
    Path("out").mkdir()
    runs = [start(f"run in.csv -o out/result.csv --prevalence {prevalence}") for prevalence in (0.1, 0.2)]
    assert list(map(finish, runs)) == [0, 0]
    assert left().keys() == {"result.csv"}
    assert left()["result.csv"].decode() in {command(f"run in.csv -o - --prevalence {p}").out for p in (0.1, 0.2)}


def test_an_ascii_locale_an_odd_path_and_panderas_switch_change_nothing():
    name = os.fsdecode(b"Gr\xf6\xdfe [1] ") + "検査.csv"
    write(name, DRUG_TEST + "Müller 検査,1.2,0.8,0.05\n")
    hostile = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PANDERA_VALIDATION_ENABLED": "False"}
    done = subprocess.run([*PROGRAM, "run", name, "--json"], env=os.environ | hostile, capture_output=True)
    assert done.returncode == 3, done.stderr
    Path(name.replace(".csv", ".results.xlsx")).rename("result.xlsx")


def test_a_local_cluster_gives_the_same_bytes():
    write("in.csv", DRUG_TEST + "B,1.2,0.8,0.05\n")
    assert finish(start("run in.csv -o there.xlsx --scheduler local")) == command("run in.csv -o here.xlsx").code
    assert Path("there.xlsx").read_bytes() == Path("here.xlsx").read_bytes()


def test_many_small_files_give_the_same_on_several_processes_as_on_one():
    for number in range(20):
        write(f"in/{number:02}.csv", DRUG_TEST + f"B,{number / 10},0.8,0.05\n" if number else "")
    shared = subprocess.run([*PROGRAM, "run", "in", "--json", "--format", "csv"], capture_output=True, text=True)
    written = {path: path.read_bytes() for path in Path("in").iterdir()}
    alone = command("run in --json --format csv --problems problems.csv")
    assert (shared.returncode, shared.stdout) == (4, alone.out)
    assert written == {path: path.read_bytes() for path in Path("in").iterdir()}


def many_files(count=40):
    for number in range(count):
        write(f"in/{number:02}.csv", DRUG_TEST + "B,0.9,0.8,0.05\n" * 8000)


def once_some_are_written(process):
    while len(list(Path("in").glob("*.results.*"))) < 3 and process.poll() is None:
        time.sleep(0.005)


def test_a_reader_of_the_messages_who_leaves_does_not_end_the_job():
    many_files(3)
    subprocess.run(f"{shlex.join(PROGRAM)} run in --format csv 2>&1 | true", shell=True, check=True)
    assert len(list(Path("in").glob("*.results.csv"))) == 3


def test_a_second_ctrl_c_leaves_no_debris():
    many_files()
    process = start(
        "run in --format csv", start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    once_some_are_written(process)
    for _ in range(3):
        os.killpg(process.pid, signal.SIGINT)
        time.sleep(0.002)
    assert (finish(process), list(Path("in").glob(".*"))) == (130, [])


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the workers in /proc")
def test_the_job_outlives_a_worker_that_is_killed():
    many_files()
    process = start("run in --json -q --format csv", stdout=subprocess.PIPE)
    once_some_are_written(process)
    workers = [pid for path in Path(f"/proc/{process.pid}/task").glob("*/children") for pid in path.read_text().split()]
    os.kill(int(workers[-1]), signal.SIGKILL)
    out, err = process.communicate(timeout=120)
    assert (err, json.loads(out)["exit_code"], len(list(Path("in").glob("*.results.csv")))) == ("", 0, 40)


@pytest.mark.parametrize(("line", "shown"), [("--version", "bayes-batch "), ("partition --help", "--period")])
def test_help_and_the_version_need_no_pandas(line, shown):
    write("broken/pandas.py", "raise ImportError")
    process = start(line, env=os.environ | {"PYTHONPATH": "broken"}, stdout=subprocess.PIPE)
    assert shown in process.communicate(timeout=60)[0]


def test_ctrl_c_during_the_imports_is_quiet():
    write("slow/pandas.py", "import time; print(flush=True); time.sleep(60)")
    process = start(
        "run in.csv",
        env=os.environ | {"PYTHONPATH": "slow"},
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert finish(process) == 130


def test_standard_input_is_never_written_over():
    with write("in.csv", DRUG_TEST).open() as stream:
        assert finish(start("run - -o in.csv --force", stdin=stream)) == 2
    assert Path("in.csv").read_text() == DRUG_TEST


@pytest.mark.parametrize("line", ["run - -o out.csv", "check in.csv --problems p.csv -q", "check one.csv --json"])
def test_a_full_disk_gets_a_message(line):
    import resource

    write("one.csv", DRUG_TEST)
    with write("in.csv", DRUG_TEST + "B,x,0.8,0.05\n" * 60_000).open() as stream, Path("json").open("w") as out:
        limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100, 100))
        assert finish(start(line, stdin=stream, stdout=out, preexec_fn=limit)) == 5


def test_a_template_into_a_closed_folder_gets_a_message(monkeypatch):
    def closed(*_, **__):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "is_dir", closed)
        assert command("template rate -o closed/rate.xlsx").code == 5


def test_a_thread_that_outlives_the_main_one_can_still_compute():
    script = """
import threading, bayes_batch, pandas as pd
def work():
    threading.main_thread().join()
    print(pd.DataFrame({"prior": [0.2] * 300_000, "lr": 4}).bayes.update().posterior.mean())
threading.Thread(target=work).start()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("0.5\n", "")


def test_neither_pythons_optimizer_nor_panderas_other_backend_changes_a_workbook():
    write("in.csv", DRUG_TEST + "B,1.2,0.8,0.05\n")
    settings = {
        "PYTHONOPTIMIZE": "1",
        "PANDERA_USE_NARWHALS_BACKEND": "True",
        "PANDERA_VALIDATION_DEPTH": "SCHEMA_ONLY",
    }
    assert (
        finish(start("run in.csv -o there.xlsx", env=os.environ | settings)) == command("run in.csv -o here.xlsx").code
    )
    assert Path("there.xlsx").read_bytes() == Path("here.xlsx").read_bytes()


@pytest.mark.parametrize("case", ["long cells", "empty columns"])
def test_blocks_are_sized_in_bytes(case):
    if case == "long cells":
        write("in.csv", "remark,sens,spec\n" + f"{'x' * 10_000},0.9,0.8\n" * 10)
        write("regions.csv", "prev\n" + "0.1\n" * 10_000)
    else:
        write("in.csv", "sens,spec" + "".join(f",c{n}" for n in range(1000)) + f"\n0.9,0.8{',' * 1000}" * 70_000)
        write("regions.csv", "prev\n0.1\n")
    # A child's peak memory starts at its parent's, so a small parent starts it.
    script = "import os, subprocess, sys; print(os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2].ru_maxrss)"
    line = [sys.executable, "-c", script, *PROGRAM, "check", "in.csv", "--with", "regions.csv", "-q"]
    assert int(subprocess.run(line, capture_output=True, check=True).stdout) < 700 * (
        2**20 if sys.platform == "darwin" else 2**10
    )


@pytest.mark.parametrize(("output", "wanted"), [("out.csv", ""), ("out.xlsx", "xlsxwriter")])
def test_a_plain_run_imports_only_the_heavy_modules_that_it_needs(output, wanted):
    write("in.csv", DRUG_TEST)
    traced = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], "run", "in.csv", "-o", output],
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in traced.stderr.splitlines()}
    heavy = (
        "dask distributed fsspec matplotlib openpyxl pandas pandera pyarrow pyarrow.dataset pyarrow.parquet "
        "python_calamine scipy xlsxwriter"
    )
    assert imported & set(heavy.split()) == {"pandas", "pandera", "pyarrow", *wanted.split()}
