"""Columns that are stored as codes give what plain ones do, and a long data set is still checked in every part."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayes_batch
from tests.support import command

ROWS = 400
PARTS = pd.DataFrame({"machine": ["A", "A", "B", "B"] * 100, "outcome": ["OK", "NOK", "OK", "OK"] * 100})


@pytest.fixture
def days(monkeypatch):
    """Return a function that writes five days of parts, of which the last four are not looked into beforehand."""
    monkeypatch.setattr("bayes_batch.jobs.members.HEAD_ROWS", ROWS)

    def written(change_the_last=lambda part: part):
        for day in range(1, 6):
            part = PARTS.assign(serial=np.arange(ROWS) + 1000 * day)
            Path(folder := f"parts/date=2026-03-0{day}").mkdir(parents=True)
            (change_the_last(part) if day == 5 else part).to_parquet(f"{folder}/part-0.parquet")
        return command("partition parts --period day -o - --no-input")

    return written


def in_row_7(column, value):
    return lambda part: part.assign(**{column: part[column].mask(part.index == 6, value)})


def test_each_part_counts_on_its_own_day(days):
    table = days().table
    assert table.period.tolist() == [f"2026-03-0{day}" for day in range(1, 6) for _ in "AB"]
    assert table[["output_total", "defects_total"]].to_numpy().tolist() == [[200, 100], [200, 0]] * 5


def test_a_new_word_is_named_by_its_own_part(days):
    run = days(in_row_7("outcome", "purple"))
    assert run.code == 4
    assert "Row 7 of date=2026-03-05/part-0.parquet" in run.err


def test_a_serial_number_is_found_again_in_a_part_that_stores_text(days):
    run = days(lambda part: in_row_7("serial", "2003")(part.astype({"serial": str})))
    assert run.code == 4
    assert "Row 4 of date=2026-03-02/part-0.parquet and Row 7 of date=2026-03-05/part-0.parquet" in run.err


def test_a_part_with_its_columns_in_another_order_is_read_by_their_names(days):
    assert days(lambda part: part.iloc[:, ::-1]).table.defects_total.tolist() == [100, 0] * 5


def test_a_copy_of_a_part_is_found_without_a_first_look_into_it(days):
    days()
    shutil.copy("parts/date=2026-03-01/part-0.parquet", "parts/date=2026-03-01/part-1.parquet")
    assert "holds the same table as" in command("partition parts --ignore serial -o -").err


def test_serial_numbers_that_differ_in_leading_zeros_are_two():
    table = PARTS[:2].assign(serial=["7", "007"])
    assert bayes_batch.partition(table).output_total.tolist() == [2]


def test_a_category_that_no_row_has_is_no_word_and_no_name():
    kinds = {"machine": pd.CategoricalDtype(["C", "B", "A"]), "outcome": pd.CategoricalDtype(["purple", "NOK", "OK"])}
    result = bayes_batch.partition(PARTS.astype(kinds))
    assert result[["machine", "defects_total"]].to_numpy().tolist() == [["A", 100], ["B", 0]]


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_coded_numbers_and_labels_are_read_and_written_as_plain_ones(output):
    pd.DataFrame({"test": "A", "sensitivity": ["90%", "80%"] * 200, "specificity": "80%"}).to_parquet("in.parquet")
    assert command(f"diagnostic in.parquet --prevalence 5% -o {output}").code == 0
    result = pd.read_csv(output) if output.endswith("csv") else pd.read_parquet(output)
    assert not isinstance(result.test.dtype, pd.CategoricalDtype)
    assert result.ppv.tolist() == pytest.approx([9 / 47, 4 / 23] * 200)
