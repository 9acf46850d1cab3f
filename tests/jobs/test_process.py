"""Faults that only a real process meets."""

import os
import signal
import subprocess
import time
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
    process = start("run big.csv -o out/result.xlsx", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while len(list(Path("out").iterdir())) < 2 and process.poll() is None:
        time.sleep(0.005)
    process.send_signal(number)
    return finish(process)


def left():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGINT, 130)])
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
