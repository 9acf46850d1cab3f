"""The main jobs, each beside the fastest script that is known for it."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import peers
import polars as pl
import tables
from timing import PRODUCT, PYTHON, Cost, call, process, race, script

import bayes_batch

PEER = script("peers.py")


def compared(job: str, costs: dict[str, Cost]) -> str:
    (_, ours), (peer, theirs) = costs.items()
    return f"| {job} | {ours} | {peer} | {theirs} | {theirs.seconds / ours.seconds:.2f}x |"


def numbers(output: str, names: list[str]) -> np.ndarray:
    path = min(Path(output).iterdir()) if output.endswith("/") else Path(output)
    table = {".xlsx": pl.read_excel, ".csv": pl.read_csv, ".parquet": pl.read_parquet}[path.suffix](path)
    return np.sort(table.select(names).to_numpy(), axis=0)


def in_files(command: str, peer: str, ending: str, rounds: int) -> dict[str, Cost]:
    """Race a command against a function of peers.py, whose name ends in its library's."""
    analysis, source, *_ = command.split()
    ours, theirs = f"ours{ending}", f"theirs{ending}"
    costs = race(
        rounds,
        ours=partial(process, f"{PRODUCT} {command} --no-explain -o {ours}", ours),
        **{peer.rpartition("_")[2]: partial(process, f"{PEER} {peer} {source} {theirs}", theirs)},
    )
    names = ["posterior"] if analysis == "partition" else list(peers.columns(0.5, 0.5, 0.5))
    np.testing.assert_allclose(numbers(ours, names), numbers(theirs, names), rtol=1e-9)
    return costs


def in_a_frame(ours: Callable[[], object], library: str, theirs: Callable[[], object], rounds: int) -> dict[str, Cost]:
    return race(3 * rounds, ours=partial(call, ours), **{library: partial(call, theirs)})


def year_of_parts(rows: int) -> str:
    shutil.rmtree("year", ignore_errors=True)
    for number, day in enumerate(pd.date_range("2025-01-01", periods=365).date):
        tables.save(tables.parts(rows // 365, 10**8 + number * rows), f"year/date={day}/part-0.parquet")
    return "year"


def many_parts(rows: int) -> str:
    with Path("parts.csv").open("wb") as stream:
        for start in range(0, rows, 10_000_000):
            table = tables.parts(min(rows - start, 10_000_000), 10**8 + start)
            pl.from_pandas(table).write_csv(stream, include_header=not start)
    return "parts.csv"


def lines(scale: float, rounds: int) -> Iterator[str]:
    yield "| Job | bayes-batch | Peer | Peer's cost | Speed-up |\n|---|---|---|---|---|"
    for rows in (int(20_000_000 * scale), int(100_000_000 * scale)):
        costs = in_files(f"partition {year_of_parts(rows)} --period day", "days_in_duckdb", ".csv", rounds)
        yield compared(f"365 Parquet parts with {rows:,} rows, by day", costs)
    costs = in_files(f"partition {many_parts(rows := int(20_000_000 * scale))}", "parts_in_duckdb", ".csv", rounds)
    yield compared(f"{rows:,} parts in a CSV file", costs)

    for rows, source, ending in (
        (1_000_000, "csv", "xlsx"),
        (500_000, "xlsx", "xlsx"),
        (5_000_000, "csv", "parquet"),
        (5_000_000, "csv", "csv"),
    ):
        path = tables.save(tables.tests(rows := int(rows * scale)), f"in.{source}")
        costs = in_files(f"diagnostic {path}", "polars", f".{ending}", rounds)
        yield compared(f"{rows:,} tests, {source} to {ending}", costs)

    for number in range(365):
        tables.save(tables.log(30, 1), f"days/{number}.xlsx")
    for number in range(200):
        tables.save(tables.tests(10), f"many/{number}.xlsx")
    yield compared("200 workbooks of 10 rows", in_files("diagnostic many", "pandas", "/", rounds))
    yield compared("365 workbooks stacked", in_files("partition days --stack", "logs_in_pandas", ".csv", rounds))
    importing = {"importing pandas and pandera": partial(process, f"{PYTHON} -c 'import pandera.pandas'", "none")}
    for job, line in (
        ("10 tests, csv to xlsx", f"diagnostic {tables.save(tables.tests(10), 'ten.csv')}"),
        ("`--help`", "--help"),
    ):
        ours = partial(process, f"{PRODUCT} {line}", "ten.results.xlsx")
        yield compared(job, race(3 * rounds, ours=ours, **importing))

    table = tables.tests(rows := int(10_000_000 * scale))
    ours, theirs = partial(bayes_batch.diagnostic, table), partial(peers.in_pandas, table)
    np.testing.assert_allclose(ours().ppv, theirs().ppv, rtol=1e-9)
    yield compared(f"a frame of {rows:,} tests", in_a_frame(ours, "pandas", theirs, rounds))

    table = tables.daily_log(rows := int(2_000_000 * scale))
    ours, theirs = partial(bayes_batch.partition, table, period="week"), partial(peers.weeks_in_pandas, table)
    np.testing.assert_allclose(np.sort(ours().posterior), np.sort(theirs()))
    yield compared(f"a frame with a log of {rows:,} rows, by week", in_a_frame(ours, "pandas", theirs, rounds))

    table = tables.scores(rows)
    ours, theirs = partial(bayes_batch.diagnostic, table, cutoff="all"), partial(peers.roc_in_sklearn, table)
    np.testing.assert_allclose(ours().auc[0], theirs()[1])
    yield compared(f"a frame of {rows:,} scores, every cut-off", in_a_frame(ours, "scikit-learn", theirs, rounds))
