"""An option means what it says."""

import pytest
from pytest import approx

from tests.support import DRUG_TEST, command, frame, piped, write

TYPES = "Machine,Output,Good,Burn,Flash\nA,100,95,5,\nB,100,80,,20\nA,100,90,6,4\n"


def test_a_mapped_columns_gap_is_not_filled_from_another_form():
    assert "--default defects=0" in piped(TYPES, "partition --map defects=Burn").table.note[1]
    got = piped(TYPES, "partition --map defects=Flash --default defects=0").table
    assert (list(got.posterior), set(got.status)) == (approx([1 / 6, 5 / 6]), {"ok"})


def test_a_mapped_rate_is_used_although_there_are_counts():
    got = piped("tp,fn,fp,tn,Adjusted\n45,5,20,80,0.5", "diagnostic --prevalence 5% --map sensitivity=Adjusted").table
    assert (got.sensitivity_used[0], got.specificity_used[0]) == (0.5, 0.8)


def test_mapping_one_ratio_keeps_the_other():
    got = piped("result,Up,LR-\npos,4,0.5\nneg,4,0.5", "update --prior 50% --map lr_positive=Up").table
    assert list(got.lr_used) == [4, 0.5]


def test_several_columns_of_defects_are_summed():
    run = piped(TYPES, "partition --map defects=Burn --map defects=Flash")
    assert (list(run.table.defects_total), "an empty cell is 0" in run.err) == ([15, 20], True)
    assert list(frame(TYPES).bayes.partition(map={"defects": ["Burn", "Flash"]}).defects_total) == [15, 20]
    write("job.toml", '[map]\ndefects = ["Burn", "Flash"]')
    assert piped(TYPES, "partition --config job.toml").out == run.out


@pytest.mark.parametrize(
    ("content", "lr"),
    [
        ("lr,Scan\n2,3", 6),
        ("lr1,lr2,Scan\n2,2,3", 12),
        ("lr,Scan\n,3", 3),
        ("result,sens,spec,Scan\npos,0.8,0.8,3", 12),
    ],
)
def test_evidence_multiplies_what_binds_by_name(content, lr):
    run = piped(content, "update --prior 50% --evidence Scan")
    assert (run.table.lr_used[0], '"Scan" is multiplied with' in run.err) == (approx(lr), True)


@pytest.mark.parametrize(
    "options",
    [
        "--level 90% --level 99%",
        "--map sensitivity=test --map sensitivity=prevalence",
        "--map sensitivity=test --map specificity=test",
        "--default prevalence=1% --default prevalence=2%",
        "--unit prevalence=percent --unit prevalence=ppm",
        "--sheet a --sheet b",
    ],
)
def test_a_repeated_option_that_cannot_add_up_is_refused(options):
    assert piped(DRUG_TEST, f"diagnostic {options}").code == 2


def test_rows_are_matched_on_every_key():
    write("p.csv", "Year,Region,Prevalence\n2025,N,1%\n2026,N,2%\n2025,S,3%")
    write("in.csv", "Region,Year,sens,spec\nN,2026,0.9,0.8\nS,2025,0.9,0.8\nS,2026,0.9,0.8")
    got = command("run in.csv --with p.csv --on Region --on Year -o -").table
    assert (list(got.prevalence_used[:2]), got.status[2]) == ([0.02, 0.03], "error")


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("site,trials\nA,3\nB,9", "rate --default events=5"),
        ("value,uncertainty,usl\n1,1,0\n1,1,9", "measurement --default lower_limit=5"),
    ],
)
def test_a_default_that_disagrees_with_a_row_is_that_rows_problem(content, line):
    got = piped(content, line).table
    assert (list(got.status), "5 (by default)" in got.note[0]) == (["error", "ok"], True)
