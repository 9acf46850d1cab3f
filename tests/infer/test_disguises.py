from collections import Counter

import dask.dataframe as dd
import pandas as pd
import pytest

import bayes_batch.dask  # noqa: F401
from tests import disguises
from tests.support import command


def test_a_disguised_table_gives_its_known_answer_or_asks():
    seeds = (*range(120), 2455, 12382)  # those two have a sum of studies, and another column before their names
    verdicts = {seed: disguises.verdict(disguises.case_of(seed)) for seed in seeds}
    assert [seed for seed, each in verdicts.items() if each == "wrong"] == []
    assert Counter(verdicts.values())["right"] > 60


@pytest.mark.parametrize("seed", range(200, 240))
def test_a_saved_reading_gives_the_results_of_the_run_that_saved_it(seed):
    case = disguises.case_of(seed)
    first = command(f"{disguises.saved(case)} --save job.toml")
    again = command("run --config job.toml")
    assert (again.code, again.out) == (first.code, first.out)
    if first.code:
        return
    analysis, *words = case.line.split()
    options = {name.removeprefix("--"): value for name, value in zip(words[::2], words[1::2], strict=True)}
    table = pd.DataFrame(case.rows).astype(str)
    result = getattr(table.bayes, analysis)(**options)
    reading, wanted = result.bayes.reading(), list(case.answer)
    assert reading["closed"]
    pd.testing.assert_frame_equal(getattr(table.bayes, analysis)(**reading), result)
    lazy = getattr(dd.from_pandas(table, npartitions=2).bayes, analysis)(**reading).compute(scheduler="sync")
    assert lazy[wanted].astype(float).to_numpy() == pytest.approx(first.table[wanted].to_numpy(), nan_ok=True)
