"""Parts, defect types, periods and which source is worse."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx
from scipy.stats import hypergeom

from tests.support import answered, frame, piped, write


def parts(header, good, bad):
    return f"Machine,{header}\n" + f"A,{good}\n" * 9 + f"A,{bad}\n" + f"B,{good}\n" * 17 + f"B,{bad}\n" * 3


@pytest.mark.parametrize(
    "words",
    [
        "Result OK NOK",
        "Status PASS FAIL",
        "Defective 0 1",
        "is_ok TRUE FALSE",
        "Passed yes no",
        "Prüfergebnis i.O. n.i.O.",
        "NOK 0 1",
    ],
)
def test_parts_are_counted(words):
    got = piped(parts(*words.split())).table
    assert (list(got.posterior), list(got.likelihood_used), list(got.output_total)) == (
        [0.25, 0.75],
        [0.1, 0.15],
        [10, 20],
    )


@pytest.mark.parametrize("header", ["Outcome", "Pass/Fail", "OK/NOK", "Result"])
def test_flags_under_a_header_that_does_not_tell_are_asked_about(header):
    assert "--code 0=defective" in piped(parts(header, 1, 0)).err
    assert list(piped(parts(header, 1, 0), "run --code 0=defective").table.posterior) == [0.25, 0.75]


def test_a_part_without_an_outcome_is_left_out():
    run = piped(parts("Result", "OK", "NOK") + "A,pending\nA,#N/A\nTotal,31")
    assert (run.code, list(run.table.posterior[:2]), list(run.table.status)) == (3, [0.25, 0.75], ["ok", "ok", "error"])
    assert "1 part has no valid result" in run.err


runs = st.lists(
    st.tuples(st.sampled_from("ABC"), st.integers(20, 30), st.integers(0, 6), st.integers(0, 6)), min_size=2, max_size=8
)


def log_of(runs):
    table = pd.DataFrame([("A", 20, 1, 1), *runs], columns=["machine", "output", "Burn", "Flash"])
    return table.assign(date=pd.date_range("2026-01-01", periods=len(table)))


def assert_same(got, expected, keys):
    got, expected = (
        each.set_index(keys)
        .sort_index()
        .loc[:, "posterior":]
        .select_dtypes("number")
        .drop(columns="rows_pooled")
        .astype(float)
        for each in (got, expected)
    )
    pd.testing.assert_frame_equal(got, expected, rtol=1e-9, atol=1e-12, check_index_type=False)


@given(runs, st.sampled_from([(), ("defect_type",)]))
def test_wide_long_and_parts_agree(runs, by):
    wide = log_of(runs)
    long = wide.melt(["machine", "date", "output"], var_name="defect_type", value_name="defects")
    good = wide.assign(count=wide.output - wide.Burn - wide.Flash, outcome="OK")[
        ["machine", "date", "count", "outcome"]
    ]
    counted = pd.concat(
        [good, long.drop(columns="output").rename(columns={"defects": "count"}).assign(outcome="NOK")],
        ignore_index=True,
    )
    each_part = counted.loc[counted.index.repeat(counted["count"])].drop(columns="count")
    expected = wide.bayes.partition(map={"defects": ["Burn", "Flash"]}, by=by)
    for table in (long, counted, each_part):
        assert_same(table.bayes.partition(by=by), expected, [*by, "machine"])


@given(runs)
def test_one_type_is_the_partition_of_its_column(runs):
    wide = log_of(runs)
    typed = wide.bayes.partition(map={"defects": ["Burn", "Flash"]}, by="defect_type")
    assert_same(typed[typed.defect_type == "Flash"], wide.bayes.partition(map={"defects": "Flash"}), "machine")


def test_types_against_the_output_of_a_second_table():
    write("made.csv", "Machine,Output\nA,1000\nB,3000")
    got = piped(
        "Machine,Reason,Defects\nA,Burn,10\nA,Flash,5\nB,Flash,15", "partition --with made.csv --on Machine --by Reason"
    ).table
    assert got[["Reason", "Machine", "prior_used", "posterior"]].to_numpy().tolist() == [
        ["Burn", "A", 0.25, 1],
        ["Burn", "B", 0.75, 0],
        ["Flash", "A", 0.25, 0.25],
        ["Flash", "B", 0.75, 0.75],
    ]


def test_a_list_of_defects_gives_posteriors_alone():
    for content in ("Vendor,Defect type\nA,Dent\nA,Tear\nA,Dent\nB,Dent", "Vendor,Defects\nA,3\nB,1"):
        got = piped(content).table
        assert (list(got.posterior), got.prior_used.count(), got.lift.count()) == ([0.75, 0.25], 0, 0)


def test_rows_without_a_defect_type_may_be_good_parts():
    content = "Part,Machine,Defect type\np,A,Dent\np,A,\np,B,none\np,B,\np,B,Tear\np,B,OK"
    assert "--default outcome=good" in piped(content).err
    assert list(piped(content, "run --default outcome=good").table.likelihood_used) == [0.5, 0.25]


@pytest.mark.parametrize(
    "written",
    [
        "2026-10-02",
        "2026-10-02T23:59:00+02:00",
        "2.10.26",
        "02.10.2026 14:00",
        "2 Oct 2026",
        "02-Oct-26",
        "October 2, 2026",
        "Fri, 2 Oct 2026",
        "2. Oktober 2026",
        "2 de octubre de 2026",
        "20261002",
        "46297",
    ],
)
def test_dates_in_their_usual_spellings(written):
    assert list(piped(f'Date,Machine,Output,Defects\n"{written}",A,10,1', "partition --period day").text.period) == [
        "2026-10-02"
    ]


def test_the_other_dates_settle_the_order_even_from_a_late_row(monkeypatch, small_blocks):
    monkeypatch.setattr("bayes_batch.tables.table.HEAD_ROWS", 10)
    content = "Date,Machine,Output,Defects\n" + "03/04/2026,A,10,1\n" * 60
    assert "--dates dmy" in piped(content, "partition --period month").err
    assert list(piped(content, "partition --period month --dates mdy").table.period) == ["2026-03"]
    assert list(piped(content + "13/01/2026,A,10,1", "partition --period month").table.period) == ["2026-01", "2026-04"]


def test_a_week_belongs_to_its_iso_year_and_a_bad_date_is_named():
    run = piped("Date,Machine,Output,Defects\n2027-01-01,A,10,1\n2027-02-30,A,10,1", "partition --period week")
    assert (run.code, run.table.period[0], "A3" in run.table.note[1]) == (3, "2026-W53", True)


def test_the_rate_of_parts_and_of_a_log_whose_types_share_an_output():
    assert list(piped(parts("Result", "OK", "NOK"), "rate").table.observed) == approx([4 / 30])
    log = "Date,Machine,Output,Defect type,Defects\n2026-01-01,A,100,Burn,2\n2026-01-01,A,100,Flash,3\nTotal,,,,5"
    assert list(piped(log, "rate --by Machine").table.observed) == [0.05]
    assert list(piped(log, "rate --by defect_type").table.observed) == [0.02, 0.03]


@given(st.lists(st.tuples(st.integers(1, 10**6), st.floats(0, 1)), min_size=2, max_size=4))
def test_p_worse_is_one_less_fishers_mid_p(sources):
    made = np.array([size for size, _ in sources])
    bad = np.array([int(size * share**4) for size, share in sources])
    got = pd.DataFrame({"machine": list("ABCD")[: len(made)], "output": made, "defects": bad}).bayes.partition(
        errors="flag"
    )
    fisher = hypergeom(made.sum(), bad.sum(), made)
    assert_allclose(got.p_worse, fisher.cdf(bad) - fisher.pmf(bad) / 2, atol=1e-5)


def test_machines_that_are_alike_are_seldom_called_worse():
    random, logs = np.random.default_rng(3), 2000
    machines = random.integers(2, 12, logs)
    log = np.repeat(np.arange(logs), machines * 10)
    made = random.integers(500, 3000, len(log))
    table = pd.DataFrame(
        {
            "log": log,
            "machine": np.arange(len(log)) // 10,
            "output": made,
            "defects": random.binomial(made, random.beta(4, 120, len(log))),
        }
    )
    got = table.bayes.partition(by="log")
    assert got.dispersion.median() > 5
    assert (got.is_worse == "yes").groupby(got.log).any().mean() <= 0.07


def test_weights_get_no_verdict():
    assert "p_worse" not in frame("machine,output (kg),defects (kg)\nA,10.5,1\nB,20,1").bayes.partition()


def test_ignore_case_merges_names_and_types_in_their_commonest_spelling(small_blocks):
    parts = "mazak,NOK,burr\n" + "Mazak,NOK,Burr\nMazak,OK,\nHaas,NOK,Burr\n" * 100 + "HAAS,NOK,BURR\n" * 100
    content = f"Machine,Outcome,Defect type\n{parts}"
    assert "--ignore-case" in piped(content, "partition").err
    got = piped(content, "partition --by defect_type --ignore-case").table
    assert got[["defect_type", "Machine", "defects_total"]].to_numpy().tolist() == [
        ["Burr", "Mazak", 101],
        ["Burr", "Haas", 200],
    ]


def test_a_part_that_is_scrap_is_never_the_header():
    run = piped("Serial,When,Where,Verdict\nS1,07/01/2026 9:41,Haas,Scrap\nS2,07/01/2026 9:42,Haas,OK\n", "partition")
    assert '"Where": Haas' in run.err


def test_a_total_in_place_of_a_date_is_skipped():
    log = "Date,Press,Output,Defects\n2026-07-06,A,100,3\n2026-07-06,B,100,1\nTotal,,200,4\n"
    run = piped(log, "partition --period week")
    assert (run.code, list(run.table.status)) == (0, ["ok", "ok", "skipped"])


def test_a_column_that_spells_out_the_defect_codes_is_the_defect_type():
    rows = ["1,A,100,7,Burr,2", "1,A,100,9,Dent,1", "2,A,300,7,Burr,3", "1,B,100,9,Dent,1", "2,B,100,7,Burr,5"]
    got = piped("\n".join(["Lot,Machine,Output,Defect code,Wording,Defects", *rows]), "partition --by Wording").table
    assert list(got[got.Wording == "Dent"].likelihood_used) == approx([1 / 400, 1 / 200])


def test_an_alert_that_could_never_be_raised_is_refused():
    run = piped("Machine,Defects\nA,3\nB,1\n", "partition --alert 'likelihood_used > 5%'")
    assert (run.code, "empty in every row" in run.err) == (2, True)


def test_a_part_that_passed_is_not_taken_for_the_header():
    rows = "".join(f"B{n}x,SMT-{n % 2},CTRL-A,{'FAIL' if n in (5, 7, 8) else 'PASS'}\n" for n in range(20))
    got = answered(
        f"partition {write('aoi.csv', f'Board,Line ID,Product,AOI call{chr(10)}{rows}')} -o -",
        "--map 'outcome=AOI call'",
    ).table
    assert list(got.likelihood_used) == approx([0.1, 0.2])


def test_an_output_with_points_between_its_thousands_is_offered():
    log = "Maschine;Takte;Fehlerart;Anzahl\nA;1.000;Grat;5\nB;2.500;Grat;10\n"
    assert '"Takte": 1.000, 2.500' in piped(log, "partition").err
    run = piped(log, "partition --map output=Takte --map defects=Anzahl --decimal , --output-per row")
    assert list(run.table.likelihood_used) == approx([0.005, 0.004])
