"""Each kind of doubt stops the run, and its answer gives the figure worked out by hand. All tables are invented."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

from bayes_batch import UnusableInput
from tests.support import PROGRAM, answered, command, frame, piped, sheet, write

LOG = "Press,Output,Scrap\nA,400,8\nB,600,3\n"
TYPED = "Date,Press,Ticket,Output,Reason,Scrap\n2026-02-02,A,J7,500,Burr,4\n2026-02-02,A,J8,500,Dent,6\n"
TWICE = "Serial,Station,Result\nS1,A,FAIL\nS1,A,PASS\nS2,B,FAIL\nS3,A,FAIL\n"
STUDIES = "Study,Modality,TP,FP,FN,TN\nAa,US,50,9,6,99\nAa,CT,55,4,2,104\nBb,US,31,8,7,140\nBb,CT,36,3,3,145\n"
REGIONS = "Region,Prevalence,People\nN,2%,1000\nS,1%,3000\nLand,1.25%,4000\n"

# By kind: the table, the command, the answer, and a result with its values.
ASKED = {
    "a count that may be the output": (
        "Line,Yield qty,Scrap\nA,90,10",
        "partition",
        "--map 'good=Yield qty'",
        "rate",
        [0.1],
    ),
    "a count of defects": (
        "Line,Reason,Pcs.x\nA,Burr,7\nB,Burr,3",
        "partition",
        "--map defects=Pcs.x",
        "posterior",
        [0.7, 0.3],
    ),
    "a type that may be a good part": (
        "Line,Reason\nA,None\nA,Burr\nB,Burr",
        "run",
        "--default outcome=good",
        "rate",
        [0.5, 1],
    ),
    "an unknown word": (
        "Result,Truth\nNo virus seen,pos\npos,pos",
        "run",
        "--code 'No virus seen=negative'",
        "fn",
        [1],
    ),
    "codes 1 and 2": ("Result,Truth\n1,pos\n2,pos\n2,pos", "run --code 2=positive", "--code 1=negative", "tp", [2]),
    "a word under validity": (
        "Result,Truth,QC\npos,pos,ok\nneg,pos,Jam",
        "run",
        "--code Jam=invalid",
        "n_invalid",
        [1],
    ),
    "both outcomes in a header": ("Line,Pass/Fail\nA,0\nA,0\nA,1", "partition", "--code 1=defective", "rate", [1 / 3]),
    "empty outcomes": ("Line,Outcome\nA,\nA,\nA,\nA,NOK", "partition", "--default outcome=good", "rate", [0.25]),
    "an everyday count": ("Result,Truth,Qty\npos,pos,9\nneg,pos,1", "run", "--ignore Qty", "tp", [1]),
    "a count beside a full map": (
        "Press,Output,Scrap,Checked\nA,400,8,40",
        "partition --map source=Press --map output=Output --map defects=Scrap",
        "--ignore Checked",
        "rate",
        [0.02],
    ),
    "two weak names": ("Line,Rated output,Total,Scrap\nA,900,400,8", "partition", "--map output=Total", "rate", [0.02]),
    "two shapes": (
        "Line,Output,Scrap,Result\nA,100,5,FAIL\nA,200,4,PASS",
        "partition",
        "--shape figures",
        "rate",
        [0.03],
    ),
    "a grid of two tests": (
        ",Swab +,Swab -\nBlood test +,8,2\nBlood test -,1,9",
        "run",
        "--reference-in rows",
        "fn",
        [2],
    ),
    "a Ct's direction": ("Ct,Truth\n21,pos\n38,neg", "run --cutoff 30", "--low-is-positive", "tp", [1]),
    "a year of two digits": (
        "Date,Line,Output,Scrap\n25-11-14,A,10,1",
        "partition --period year",
        "--dates ymd",
        "period",
        [2025],
    ),
    "an empty source": (f"{LOG},100,9", "run", "--default source=other", "posterior", [0.4, 0.15, 0.45]),
    "an empty source, from above": (f"{LOG},100,9", "run", "--fill-down Press", "posterior", [0.4, 0.6]),
    "an empty group": ("Site,Line,Output,Scrap\nN,A,9,1\n,B,9,2", "run", "--where 'Site != empty'", "posterior", [1]),
    "a part tested twice": (TWICE, "partition", "--keep last", "defects_total", [1, 1]),
    "a part that counts twice": (TWICE, "partition", "--ignore Serial", "output_total", [3, 1]),
    "a study with two tests": (STUDIES, "meta --prevalence 5%", "--by Modality", "studies", [2, 2]),
    "a patient with two priors": ("MRN,Prior,LR\n7,20%,4\n7,20%,3", "run", "--by MRN", "posterior", [0.5, 0.75]),
    "a prior from an option": ("Patient,LR\nA,4\nA,4", "update --prior 20%", "--ungrouped", "posterior", [0.5, 0.5]),
    "unnamed strategies": (
        "Plan,Sensitivity,Specificity\nX,0.9,0.9\nY,0.9,0.9\nY,0.5,0.9",
        "combine --rule serial --prevalence 1%",
        "--by Plan",
        "sensitivity_used",
        [0.9, 0.45],
    ),
    "two jobs of one size": (TYPED, "run", "--output-per Ticket", "rate", [0.01]),
    "one output for two jobs": (TYPED, "run", "--output-per day", "rate", [0.02]),
    "types under another header": (
        TYPED.replace("Reason", "Kind").replace("J8", "J7"),
        "run",
        "--output-per day",
        "rate",
        [0.02],
    ),
    "a sum with a name": (f"{LOG}Works,1000,11", "run", "--skip-sums", "posterior", [8 / 11, 3 / 11]),
    "a source that looks like a sum": (f"{LOG}C,1000,11", "run", "--count-all", "defects_total", [8, 3, 11]),
    "a sum above its rows": (
        f"Press,Output,Scrap\nWorks,1000,11\n{LOG[19:]}",
        "run",
        "--skip-sums",
        "rate",
        [0.02, 0.005],
    ),
    "a total with a name and no sum": (
        "Shift,Press,Output,Scrap\n1,A,400,8\nTotal,B,70,1",
        "run",
        "--count-all",
        "defects_total",
        [8, 1],
    ),
    "rows below the total": (f"{LOG}Total,1000,11\nChart,50,2", "run", "--range :4", "defects_total", [8, 3]),
    "a sum among regions": (
        "Sensitivity,Specificity\n90%,90%",
        "diagnostic --with regions.csv --per People",
        "--skip-sums",
        "expected_tp",
        [18, 27],
    ),
    "a row that repeats a posterior": (
        ",Carrier,Not\nPrior,1/2,1/2\nSons,1/4,1\nPosterior,1/5,4/5\nRevised,20%,80%\nCK,1/3,1\nFinal posterior,,",
        "partition",
        "--ignore 'Conditional: Revised'",
        "posterior",
        [1 / 13, 12 / 13],
    ),
}

PLAIN = {
    "a body weight": ("Weight (kg),N°,Result,Truth\n61,1,pos,pos\n75,2,neg,pos", "run", "tp", [1]),
    "a defect called Missing": ("Line,Defect code\nA,MISSING\nB,Unknown\nB,Skew", "run", "defects_total", [1, 2]),
    "a score beyond the range": ("Score,Truth\n>100,pos\n<0.5,pos\n7,pos", "run --cutoff 5", "tp", [2]),
    "an estimate beside its interval": (
        "Sens,Sens 95% CI,Spec\n90%,90.0% (74.4-96.5%),95%",
        "run --prevalence 5%",
        "sensitivity_low",
        [0.744],
    ),
    "shifts of one size": ("Shift,Line,Crew,Output,Scrap\n1,A,x,500,5\n2,A,y,500,7", "run", "rate", [0.012]),
    "a total among the types": (
        f"{TYPED.replace('J8', 'J7')}2026-02-02,A,J7,500,Total defects,10",
        "run",
        "rate",
        [0.02],
    ),
    "a name with Total in it": (f"{LOG}Total Plastics,70,1", "run", "defects_total", [8, 3, 1]),
    "a ward's patients": ("Patient,Ward,Prior,LR\nA,E,20%,4\nB,E,20%,1", "update --by Ward", "posterior", [0.5, 0.2]),
    "a classifier's scores": (
        "Land,y_score\nF,0.8\nF,0.8",
        "update --prior 20% --trained-at 50% --by Land",
        "posterior",
        [0.5, 0.5],
    ),
    "one author's two years": (
        STUDIES.replace("Modality", "Year").replace("US", "2019").replace("CT", "2021"),
        "meta --prevalence 5%",
        "studies",
        [4],
    ),
    "the latest retest, by time": (
        "Time,Date,Serial,Station,Result\n9:00,2026-02-02,S1,A,PASS\n1:00 PM,2026-02-01,S1,A,FAIL",
        "partition --keep last",
        "defects_total",
        [0],
    ),
    "weeks as this program writes them": (
        "Week,Line,Output,Scrap\n2026-W40,A,10,1",
        "partition --period week",
        "rate",
        [0.1],
    ),
    "a future day without output": (
        "Date,Line,Output,Scrap\n2026-02-02,A,10,1\n2099-01-01,A,0,",
        "partition --period day",
        "rate",
        [0.1],
    ),
}


def computed(run, result):
    assert run.code == 0, run.err
    return list(run.table.query("status != 'skipped'")[result])


@pytest.mark.parametrize("kind", ASKED)
def test_a_doubt_is_asked_about_and_its_answer_settles_it(kind):
    content, line, answer, result, wanted = ASKED[kind]
    write("regions.csv", REGIONS)
    question = piped(content, line)
    assert (question.code, answer.split()[0] in question.err) == (4, True)
    assert command(question.err.splitlines()[-1].removeprefix("bayes-batch ")).code in (2, 4)
    run = piped(content, f"{line} {answer} --save job.toml")
    assert computed(run, result) == approx(wanted)
    assert command("run --config job.toml").out == run.out


@pytest.mark.parametrize("kind", PLAIN)
def test_a_plain_table_asks_nothing(kind):
    content, line, result, wanted = PLAIN[kind]
    run = piped(content, f"{line} --save job.toml")
    assert computed(run, result) == approx(wanted)
    assert command("run --config job.toml").out == run.out


def test_the_printed_command_keeps_the_users_options_and_runs_once_it_is_filled_in():
    write("in.csv", 'Line,"Pieces\nthrough",Burr,Dent\nA,100,3,2\n')
    asked = command("partition in.csv --map defects=Burr --map defects=Dent --where 'Line = A' -o -")
    printed = asked.err.splitlines()[-1].removeprefix("bayes-batch ")
    assert '"Pieces through": 100' in asked.err
    assert shlex.split(printed).count("--map") == 2
    assert computed(command(printed.replace("CHOICE", '--map "output=Pieces through"')), "rate") == [0.05]


def test_a_question_in_pandas_names_keywords():
    with pytest.raises(UnusableInput, match=r'(?s)keep="first".*ignore="Serial"'):
        frame(TWICE).bayes.partition()


def test_groups_with_the_same_specimens_are_not_summed():
    rows = "Sample,Gene,Result,Truth\nS1,N,pos,pos\nS1,E,neg,pos\nS2,N,neg,neg\nS2,E,neg,neg\n"
    assert "All" not in piped(rows, "diagnostic --by Gene").err.split()
    assert "All" in piped(rows.replace("S1,E", "S3,E").replace("S2,E", "S4,E"), "diagnostic --by Gene").err.split()


def test_ids_with_one_hash_are_not_taken_for_one(monkeypatch):
    monkeypatch.setattr("bayes_batch.tables.hashes.mixed", lambda first, second: first * 0 + 1)
    assert computed(piped(TWICE.replace("S1,A,P", "S9,A,P"), "partition"), "output_total") == [3, 1]


@pytest.mark.parametrize("day", ["0001-01-01", "9999-12-31", "1010-11"])
def test_a_date_that_no_log_could_have_is_an_error_in_its_row(day):
    run = piped(f"Date,Line,Output,Scrap\n2026-02-02,A,10,1\n2026-02-03,A,10,1\n{day},A,10,1", "partition --period day")
    assert (run.code, f'A4 (Date) holds "{day}"' in run.err) == (3, True)


def test_serial_numbers_follow_their_workbooks_date_system():
    book = sheet("in.xlsx", [["Date", "Line", "Output", "Scrap"], [44000, "A", 10, 1]])
    book.epoch = book.epoch.replace(year=1904, month=1, day=1)
    book.save("in.xlsx")
    assert computed(command("partition in.xlsx --period day -o -"), "period") == ["2024-06-19"]


@pytest.mark.parametrize("truth", ["pos", "neg"])
def test_a_panel_of_one_class_gets_its_workbook(truth):
    write("in.csv", f"Result,Truth\npos,{truth}\nneg,{truth}\n")
    assert (command("run in.csv").code, Path("in.results.xlsx").exists()) == (0, True)


def test_the_files_of_a_stack_must_have_the_same_sources_and_no_row_twice():
    write("d/1.csv", "Date,Press,Output,Scrap\n2026-02-02,A,400,8\n")
    write("d/2.csv", "Date,Mould,Shift,Output,Scrap\n2026-02-03,A,1,100,2\n")
    assert computed(answered("partition d --stack -o -", "--rename Mould=Press"), "rate") == [0.02]
    write("d/2.csv", "Date,Press,Output,Scrap\n2026-02-02,A,400,8\n2026-02-03,A,100,7\n")
    assert computed(answered("partition d --stack -o -", "--without 1.csv"), "rate") == [0.03]


@pytest.mark.parametrize("option", ["ignore", "without", "sheet"])
def test_an_option_that_matches_nothing_is_an_error_unless_a_config_file_gave_it(option):
    assert piped(LOG, f"run --{option} Nothing").code == 4
    write("job.toml", f'{option} = "Nothing"')
    run = piped(LOG, "run --config job.toml")
    assert (run.code, f"--{option} Nothing matches nothing" in run.err) == (0, True)


def on_a_terminal(keys, *options):
    import pty

    ours, theirs = pty.openpty()
    os.write(ours, keys)
    done = subprocess.run([*PROGRAM, "run", "in.csv", *options], stdin=theirs, stderr=theirs, stdout=theirs, timeout=60)
    told = os.read(ours, 2**16).decode()
    os.close(ours), os.close(theirs)
    return done.returncode, told


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_on_a_terminal_one_sitting_settles_a_file_and_saves_it():
    write("in.csv", "Kit,Sens,Recall,Spec\né,0.5,0.9,0.8\n".encode("cp1252"))
    assert on_a_terminal(b"", "--no-input")[0] == 4
    assert on_a_terminal(b"\x04")[0] == 130
    # The encoding; a value, which is first mistyped; no such choice, and then the second column; where to save.
    code, told = on_a_terminal(b"1\n1\nmany\n1\n5%\n7\n2\njob.toml\n", "-o", "out.csv")
    assert (code, "--encoding cp1252 --prevalence 5% --map sensitivity=Recall" in told) == (0, True)
    assert command("run --config job.toml -o -").table.ppv[0] == approx(9 / 47)
