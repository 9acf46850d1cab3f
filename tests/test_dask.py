import io
import os
import signal
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import bayes_batch
import bayes_batch.dask
from tests.support import command

pytestmark = pytest.mark.xdist_group("dask")
ROWS = 240
random = np.random.default_rng(7)


def spoiled(numbers):
    cells = pd.Series(numbers).astype(str)
    cells[[50, 173]] = ["oops", "-1"]
    return cells


def chances():
    return random.uniform(0.55, 0.99, ROWS).round(3)


def keys(count):
    return pd.Series(random.integers(0, count, ROWS)).astype(str)


counts = {"trials": random.integers(50, 99, ROWS), "events": spoiled(random.integers(0, 40, ROWS))}
headed = pd.Series(np.arange(ROWS) // 70).astype(str).where(np.arange(ROWS) % 70 == 0)
CASES = [
    ("diagnostic", {"sens": spoiled(chances() * 100), "spec": "79/80"}, {"prevalence": ["1%", "5%"], "explain": True}),
    (
        "diagnostic",
        {"id": keys(3), "sens": chances(), "spec": chances()},
        {"with_": pd.DataFrame({"id": ["0", "1"], "prev": [0.1, 0.2]}), "on": "id"},
    ),
    ("update", {"case": keys(20), "step": random.permutation(ROWS), "lr": spoiled(chances() * 2)}, {"prior": 0.1}),
    ("update", {"ward": headed, "lr": spoiled(chances())}, {"prior": 0.1, "by": "ward", "fill_down": "ward"}),
    (
        "partition",
        {"plant": keys(9), "machine": keys(4), "hall": "x", "output": counts["trials"], "defects": counts["events"]},
        {},
    ),
    (
        "partition",
        {"plant": headed, "machine": np.arange(ROWS), "output": 10, "defects": spoiled([1] * ROWS)},
        {"fill_down": "plant"},
    ),
    ("rate", counts, {"beta_prior": "empirical", "limit": "20%"}),
    ("measurement", {"value": spoiled(chances()), "uncertainty": chances(), "upper_limit": 1}, {}),
]


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        yield client


def assert_equals_pandas(lazy, table, analysis, options):
    expected = getattr(table.bayes, analysis)(errors="flag", **options)
    assert set(expected.status) > {"error"}
    assert list(lazy.columns) == list(expected.columns)
    # Before pandas 3, Dask turns a frame's text into a type with another mark for a gap.
    got, expected = (
        each.astype(dict.fromkeys(each.select_dtypes(exclude="number"), "string"))
        for each in (lazy.compute(), expected)
    )
    pd.testing.assert_frame_equal(got, expected, rtol=1e-12, check_dtype=False, check_index_type=False)


@pytest.mark.parametrize(("analysis", "columns", "options"), CASES)
def test_dask_equals_pandas(client, analysis, columns, options):
    table = pd.DataFrame(columns)
    lazy = getattr(dd.from_pandas(table, npartitions=5).bayes, analysis)(errors="flag", **options)
    assert_equals_pandas(lazy, table, analysis, options)


def test_dask_equals_pandas_when_a_worker_is_killed_mid_run(client, tmp_path):
    armed = tmp_path / "armed"

    def die_once(part):
        if len(part) and part.index[0] > ROWS / 2:
            try:
                armed.unlink()
            except FileNotFoundError:
                return part
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    tables = [pd.DataFrame(columns) for _, columns, _ in CASES]
    frames = [dd.from_pandas(table, npartitions=5).map_partitions(die_once, meta=table[:0]) for table in tables]
    lazies = [getattr(each.bayes, case[0])(errors="flag", **case[2]) for each, case in zip(frames, CASES, strict=True)]
    armed.touch()
    running = client.persist(lazies)
    for lazy, table, (analysis, _, options) in zip(running, tables, CASES, strict=True):
        assert_equals_pandas(lazy, table, analysis, options)
    assert not armed.exists()


def test_bad_rows_raise_only_when_computed_and_check_lists_them(client):
    table = pd.DataFrame(counts)
    lazy = dd.from_pandas(table, npartitions=4)
    result = lazy.bayes.rate()
    with pytest.raises(bayes_batch.InvalidRows):
        result.compute()
    assert list(lazy.bayes.check().compute().message) == list(table.bayes.check().message)


def test_a_partition_without_rows_does_no_harm(client):
    table = pd.DataFrame(CASES[2][1])
    lazy = dd.from_pandas(table, npartitions=4).map_partitions(lambda part: part[part.index >= 100])
    assert_equals_pandas(lazy.bayes.update(errors="flag", prior=0.1), table[100:], "update", {"prior": 0.1})


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_the_command_takes_a_folder_as_one_data_set_on_a_cluster(client, kind):
    table = pd.DataFrame(CASES[4][1])
    Path("log").mkdir()
    for number in range(3):
        getattr(table[number * 80 : number * 80 + 80], f"to_{kind}")(f"log/part{number}.{kind}", index=False)
    run = command(f"partition log -o - --scheduler {client.scheduler.address}")
    assert run.code == 3
    assert f"of part2.{kind} (defects)" in run.out
    np.testing.assert_allclose(run.table.posterior, table.bayes.partition(errors="flag").posterior)


RECORDS = pd.DataFrame(
    {
        "day": pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(ROWS) // 20, "D"),
        "machine": keys(3),
        "outcome": random.choice(["OK", "OK", "NOK"], ROWS),
        "defect_type": random.choice(["Burn", "Flash"], ROWS),
        "score": chances(),
        "predicted": random.choice(["pos", "neg", "invalid"], ROWS),
        "truth": random.integers(0, 2, ROWS),
    }
)
STUDIES = pd.DataFrame(random.integers(5, 60, (ROWS, 4)), columns=["tp", "fn", "fp", "tn"]).assign(strategy=keys(40))


@pytest.mark.parametrize(
    ("analysis", "table", "options"),
    [
        ("diagnostic", RECORDS, {"by": "machine", "prevalence": [0.01, 0.1]}),
        ("diagnostic", RECORDS, {"cutoff": "all", "map": {"validity": "predicted"}, "code": {"validity:neg": "valid"}}),
        ("partition", RECORDS, {"by": "defect_type", "period": "week"}),
        ("rate", RECORDS, {"by": "machine"}),
        ("combine", STUDIES, {"rule": "serial", "with_": pd.DataFrame({"prevalence": [0.1, 0.2]})}),
        ("meta", STUDIES, {"by": "strategy"}),
        ("partition", pd.DataFrame({"Vendor": ["Output", "Defects"], "A": [10, 1], "B": [20, 3]}), {}),
    ],
)
def test_pooled_shapes_equal_pandas(analysis, table, options):
    lazy = getattr(dd.from_pandas(table, npartitions=3).bayes, analysis)(errors="flag", **options)
    got, expected = lazy.compute(scheduler="sync"), getattr(table.bayes, analysis)(errors="flag", **options)
    assert list(lazy.columns) == list(got.columns) == list(expected.columns)
    pd.testing.assert_frame_equal(
        got.select_dtypes("number"), expected.select_dtypes("number"), check_dtype=False, check_index_type=False
    )


@pytest.mark.parametrize(
    ("case", "line"),
    [(0, "--prevalence 1% --alert 'ppv < 40%'"), (2, "--prior 0.1"), (4, ""), (6, "--beta-prior empirical")],
)
def test_a_cluster_gives_the_local_runs_results_problems_and_exit_code(client, monkeypatch, case, line):
    monkeypatch.setattr("bayes_batch.jobs.stacks._HELD_BYTES", 0)
    analysis, columns, _ = CASES[case]
    Path("log").mkdir()
    for number in range(3):
        pd.DataFrame(columns)[number * 80 : number * 80 + 80].to_csv(f"log/part-{number}.csv", index=False)
    line, there = f"{analysis} {Path('log').absolute()} {line} --json", f"--scheduler {client.scheduler.address}"
    for name in ("out.csv", "out.xlsx"):
        runs = [
            (
                command(f"{line} -o {name} --problems p.csv {more}").json,
                Path(name).read_bytes(),
                Path("p.csv").read_bytes(),
            )
            for more in ("", there)
        ]
        assert runs[0][::2] == runs[1][::2]
        assert name == "out.xlsx" or pd.read_csv(io.BytesIO(runs[0][1])).round(9).equals(
            pd.read_csv(io.BytesIO(runs[1][1])).round(9)
        )
    for _ in range(2):
        in_parts = command(f"{line} -o parts/ --format csv {there}").json
    assert in_parts["files"][0]["tables"] == runs[0][0]["files"][0]["tables"]
    written = pd.concat(map(pd.read_csv, sorted(Path("parts").rglob("*.csv"))))
    assert (list(written.status), len(list(Path("parts").rglob("*")))) == (
        list(pd.read_csv("out.csv").status),
        1 if analysis == "partition" else 5,
    )
