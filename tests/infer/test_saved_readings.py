import tomllib
from pathlib import Path

import pytest

from tests.support import command, piped, write

WIDE = "Press,Output,Burr,Dent,Crew\nA,200,4,6,x\n"
PANEL = "Result,Truth\npos,pos\nneg,neg\n"


def saved():
    return tomllib.loads(Path("job.toml").read_text("utf-8"))


@pytest.mark.parametrize(
    ("first", "line", "later", "code", "words"),
    [
        (PANEL, "run", "Result,Truth,Count\npos,pos,9\n", 0, "Not read: Count"),
        (PANEL, "run", "Result,Gold standard\npos,pos\n", 4, '"Truth"'),
        (PANEL, "run", f"{PANEL}equivocal,neg\n", 4, '"equivocal"'),
        (WIDE, "run --map defects=Burr..Dent", "Press,Output,Burr,Dent,Flash\nA,200,4,6,1\n", 4, '"Flash"'),
        (
            WIDE,
            "run --unpivot Burr..Dent --into Reason,Scrap",
            "Press,Output,Burr,Flash,Dent\nA,9,4,1,1\n",
            4,
            '"Flash"',
        ),
        (WIDE, "run --map defects=Burr..Dent", "Press,Output,Burr,Dent\nNew,200,4,6\n", 0, "New"),
        (WIDE, "run --map defects=Burr", "Press,Output,Burr\nA,20,4\nB,30,1\nWorks,50,5\n", 4, "sums of other rows"),
        (f"{WIDE}B,9,1,1,y\n", "run --map defects=Burr --where 'Crew != y'", WIDE, 0, "1 counted"),
        ("Sens,Spec\n90,80\n", "run --prevalence 5%", "Sens,Spec\n0.9,0.8\n", 3, "A2"),
    ],
)
def test_a_saved_reading_infers_nothing(first, line, later, code, words):
    assert piped(first, f"{line} --save job.toml").code == 0
    write("in.csv", later)
    run = command("run --config job.toml")
    assert (run.code, words in run.err) == (code, True)


def test_a_list_of_files_is_saved_as_a_pattern_and_a_range_is_left_open():
    for day in (1, 2):
        write(f"logs/day{day}.csv", f"Title\nPress,Output,Scrap\nA,10{day},1\n")
    command("check logs/day1.csv logs/day2.csv --stack --range A2:C3 -o out.csv --save job.toml")
    assert (saved()["inputs"], saved()["range"], saved()["output"]) == (["logs/day*.csv"], "A2:C", "out.csv")
    assert not Path("out.csv").exists()


def test_open_questions_are_saved_as_lines_to_fill_in():
    assert piped(f"{PANEL}faint,pos\n", "run --save job.toml").code == 4
    assert "closed" not in saved()
    write(
        "job.toml", Path("job.toml").read_text("utf-8").replace('# code.faint = "positive"', 'code.faint = "positive"')
    )
    assert command("run --config job.toml").table.tp[0] == 2


def test_no_file_is_replaced_without_force():
    write("job.toml", "# mine")
    assert (piped(PANEL, "run --save job.toml").code, Path("job.toml").read_text()) == (5, "# mine")
    assert piped(PANEL, "run --save in.csv --force").code == 2
    assert (piped(PANEL, "run --save job.toml --force").code, "force" in saved()) == (0, False)
