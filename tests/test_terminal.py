import bayes_batch
from tests.support import DRUG_TEST, command, write


def test_a_run_shows_how_it_read_the_first_results_the_first_problems_and_the_output():
    write("in.csv", "Test,Sens (%),spec\nA,90,0.8\nB,120,0.8\n")
    assert command("diagnostic in.csv --prevalence 5%").err.splitlines() == [
        "in.csv: diagnostic, 2 rows (1 ok, 1 error)",
        '  sensitivity from "Sens (%)" (percent)',
        '  specificity from "spec"',
        "  prevalence from an option",
        "",
        "At a prevalence of 5%, the chance that a positive result is right is 19.1%, and for a negative one it is "
        "99.3%. Of 1,000 people tested, 235 would test positive, 45 of those would have the condition, and 5 would be "
        "missed.",
        "",
        "  Test  Sensitivity  Specificity  Prevalence    PPV    NPV",
        "  A           90.0%        80.0%          5%  19.1%  99.3%",
        "PPV is the chance that a positive result is right, and NPV that a negative one is. There are no intervals, as "
        "the figures were taken as exact.",
        "",
        "2 rows: 1 counted, 1 with an error. Used only as a label: Test.",
        "error: B3 (Sens (%)) holds 120, which is above 100. Write 0.95 or 95%.",
        "Wrote in.results.xlsx",
    ]


def test_quiet_prints_only_notices_and_errors():
    write("clean.csv", DRUG_TEST + "B,0.9,1,0.05\n")
    write("percents.csv", "prior,lr\n5%,1\n0.5,x\n")
    assert command("run clean.csv --quiet").err == ""
    assert {line.split(":")[0] for line in command("run percents.csv --quiet").err.splitlines()} == {"notice", "error"}


def test_check_lists_every_problem_and_writes_nothing(tmp_path):
    write("in.csv", DRUG_TEST + "B,x,0.8,0.05\n" * 20)
    run = command("check in.csv")
    assert (run.code, run.err.count("cannot be read")) == (3, 20)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_control_codes_and_markup_are_shown_not_obeyed():
    write("in.csv", "test,prior,lr\n\x1b[2J[bold]x[/],0.5,1\nB,0.5,\x1b]0;title\x07\n")
    err = command("run in.csv").err
    assert r"\x1b[2J[bold]x[/]" in err
    assert not {"\x1b", "\x07"} & set(err)


def test_the_table_of_results_fits_eighty_columns():
    write("in.csv", DRUG_TEST.replace("A,", "検査" * 100 + ","))
    (line,) = [line for line in command("run in.csv").err.splitlines() if "検" in line]
    assert len(line) + line.count("検") + line.count("査") <= 80


def test_version():
    assert command("--version").out == f"bayes-batch {bayes_batch.__version__}\n"
