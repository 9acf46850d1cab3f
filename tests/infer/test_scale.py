"""Scale is settled neither by vote nor by position."""

import dask.dataframe as dd
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import bayes_batch
import bayes_batch.dask
from tests.support import command, frame, piped, sheet, write

HEAD = "sensitivity,specificity,prevalence"


@pytest.fixture
def short_head(monkeypatch, small_blocks):
    monkeypatch.setattr("bayes_batch.tables.table.HEAD_ROWS", 10)


def outcome(header, rows, line="run"):
    """The exit code, and the results in an order that does not depend on the rows'."""
    run = piped("\n".join([header, *rows]), line)
    return run.code, run.out and sorted(map(str, run.text.drop(columns="note").to_dict("records")))


@pytest.mark.parametrize(
    ("header", "usual", "odd", "code"),
    [
        (HEAD, "99,99,0", "99,99,0.5", 4),
        (HEAD, "90,80,0.5", "90,80,5", 0),
        (HEAD, "0.9,0.8,0.05", "29/30,79/80,0.05", 0),
        (HEAD, "0.9,0.8,0.05", "90,80,0.05", 3),
        ("value;uncertainty", "1.250;2", "0,5;2", 0),
        ("value;uncertainty", "1.250;0.5", "0,5;2", 4),
        ("prior,result,sens,spec", "0.5,NR,0.9,0.8", "0.5,R,0.9,0.8", 4),
    ],
)
def test_the_outcome_is_the_same_whichever_rows_come_first(short_head, header, usual, odd, code):
    late, early = outcome(header, [usual] * 60 + [odd]), outcome(header, [odd] + [usual] * 60)
    assert (late, late[0]) == (early, code)


def test_a_second_reading_lists_no_problem_of_the_first(short_head):
    write("in.csv", "value;uncertainty\n" + "1.250;2\n" * 60 + "0,5;2\n")
    assert (command("check in.csv --problems p.csv").code, len(pd.read_csv("p.csv"))) == (0, 0)


def test_a_frame_is_read_again_and_a_lazy_one_says_how_to(short_head, monkeypatch):
    table = frame(HEAD + "\n0.9,0.8,0.05" * 60 + "\n29/30,79/80,0.05")
    assert table.bayes.diagnostic().ppv_low[60] == approx(0.429616, abs=1e-6)
    lazy = dd.from_pandas(table, npartitions=3)
    with pytest.raises(bayes_batch.UnusableInput, match="scan=True"):
        lazy.bayes.diagnostic().compute(scheduler="sync")
    assert lazy.bayes.diagnostic(scan=True).compute(scheduler="sync").ppv_low[60] == approx(0.429616, abs=1e-6)


@pytest.mark.parametrize("prevalences", [(0.2, 0.5, 1.5), (0.1, 0.2, 0.3, 0.4, 5, 12)])
def test_small_percents_are_not_outvoted(prevalences):
    assert "--unit prevalence" in piped(HEAD + "".join(f"\n0.9,0.8,{each}" for each in prevalences)).err


@pytest.mark.parametrize(
    ("value", "shown", "prior"),
    [
        (0.005, '[<0.01]"<1%";0%', 0.005),
        (0.5, 'General" %"', 0.005),
        (0.5, "[>=1]0;0.0%", 0.5),
        (5, '[<1]0.0%;0"‰"', 0.005),
    ],
)
def test_the_section_of_a_format_that_applies_is_read(value, shown, prior):
    sheet("in.xlsx", [["Prior (%)", "lr"], [value, 1]], {"A2": shown})
    assert command("run in.xlsx -o -").table.prior_used[0] == prior


@pytest.mark.parametrize("shown", ['0.0" per mille"', '0.0"‱"', "0.0,"])
def test_a_format_with_an_unknown_unit_is_asked_about(shown):
    sheet("in.xlsx", [["prior", "lr"], [0.5, 1]], {"A2": shown})
    assert "--unit prior" in command("run in.xlsx").err
    with pytest.raises(bayes_batch.UnusableInput, match="format"):
        bayes_batch.read("in.xlsx").bayes.update()


@pytest.mark.parametrize("headers", ["Output (t),Scrap (kg)", "Output (pcs),Scrap (EUR)", "output_m,scrap_kg"])
def test_amounts_in_different_units_are_refused(headers):
    assert "different units" in piped(f"Machine,{headers}\nA,100,1").err


def test_an_amount_without_a_unit_beside_a_weight_is_asked_about():
    content = "Machine,Output (kg),Scrap\nA,100.5,1.5\nB,100,4.5"
    assert "--unit defects=kg" in piped(content).err
    got = piped(content, "run --unit defects=kg").table
    assert (list(got.posterior), list(got.output_total), got.posterior_low.isna().all()) == (
        [0.25, 0.75],
        [100.5, 100],
        True,
    )


def test_weights_give_a_rate_and_no_posterior():
    got = piped("Lot,Output (kg),Scrap (kg)\n7,100,1.5", "rate --explain").table
    assert (got.observed[0], "posterior_low" in got, got.meaning[0]) == (0.015, False, "The rate is 1.5%.")


def test_flags_are_no_ratios():
    assert "flags" in piped("id,smoker\na,0\nb,1", "update --prior 1% --evidence smoker").err


def test_a_frame_under_a_percent_header_with_no_number_above_one_is_asked_about():
    with pytest.raises(bayes_batch.UnusableInput, match="no number is above 1"):
        frame("Prior (%),lr\n0.05,1").bayes.update()


CELLS = {
    "test": st.sampled_from(["A", "B", "Anti-HBc total"]),
    "sensitivity": st.sampled_from(["0.9", "90%", "29/30", "", "oops", "0,9", "90", "1.2"]),
    "specificity": st.sampled_from(["0.8", "80%", "79/80", "NR", "80"]),
    "prevalence": st.sampled_from(["0.05", "5%", "5", "0.5", "1 in 20", "0"]),
}
LOG = {
    "date": st.sampled_from(["2026-01-01", "2026-01-02", "2026-01-03"]),
    "plant": st.sampled_from("NS"),
    "machine": st.sampled_from(["A", "B", "B ", "Total"]),
    "defect type": st.sampled_from(["Burn", "Sink", "Flash", ""]),
    "output": st.sampled_from(["100", "230", "1 070", "100", "x"]),
    "defects": st.sampled_from(["0", "7", "19"]),
}
UNRELATED = st.sampled_from(
    ["Line speed", "Remarks", "Row", "Sensitivity analysis", "Temperature", "Sample no", "Age group"]
)
FILLING = st.sampled_from([["17", "0.4", "3"], ["fine", "Total failure at 9", "see above", ""]])
dirty_tables = st.sampled_from([CELLS, LOG]).flatmap(
    lambda cells: st.lists(st.fixed_dictionaries(cells), min_size=1, max_size=25)
)


def computed(table, keys):
    run = piped(table.to_csv(index=False, sep=";"))
    if run.code == 4:
        return None
    got = run.table.dropna(subset="ppv" if "test" in table else "posterior")
    return dict(
        zip(got[keys].astype(str).sum(axis=1).str.strip(), got["ppv" if "test" in table else "posterior"], strict=True)
    )


@given(dirty_tables, st.randoms(), UNRELATED, FILLING, st.integers(2, 30))
def test_order_block_size_and_unrelated_columns_change_no_result(rows, random, header, filling, head):
    table = pd.DataFrame(rows).assign(key=range(100, 100 + 7 * len(rows), 7))
    keys = ["key"] if "test" in table else ["plant", "machine"]
    plain = computed(table, keys)
    changed = table.assign(**{header: [random.choice(filling) for _ in rows]})
    changed = changed.iloc[
        random.sample(range(len(rows)), len(rows)), random.sample(range(changed.shape[1]), changed.shape[1])
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bayes_batch.tables.table.HEAD_ROWS", head)
        patch.setattr("bayes_batch.engine.reshaping.BLOCK_ROWS", head)
        got = computed(changed, keys)
    assert None in (got, plain) or got == approx(plain, rel=1e-12)  # either may ask
