"""Time the product beside its peers, and print Markdown tables: `python benchmarks/run.py --help`."""

import argparse
import compileall
import logging
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import peers
import polars as pl
import tables

import bayes_batch
from bayes_batch.spec.options import as_command

PYTHON = shlex.quote(sys.executable)
PRODUCT = f"{PYTHON} -m bayes_batch"
PEER = f"{PYTHON} {shlex.quote(str(Path(peers.__file__).resolve()))}"
SLOW = 15  # seconds, past which a contender runs only once
# A child's peak memory starts at its parent's, so a small parent starts it.
LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=-3, stderr=-3).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), status >> 8)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float = 0

    def __str__(self) -> str:
        taken = f"{self.seconds:.2f} s" if self.seconds > 0.1 else f"{self.seconds * 1000:.1f} ms"
        return f"{taken}, {self.mebibytes:,.0f} MiB" if self.mebibytes else taken


def process(line: str) -> Cost:
    launched = subprocess.run([sys.executable, "-c", LAUNCHER, *shlex.split(line)], capture_output=True, check=True)
    seconds, mebibytes, code = map(float, launched.stdout.split())
    assert code in (0, 3), f"{line} ended with {code}"
    return Cost(seconds, mebibytes)


def call(work: Callable[[], object]) -> Cost:
    start = time.perf_counter()
    kept = work()  # noqa: F841 (freeing it is not part of the work)
    return Cost(time.perf_counter() - start)


def race(rounds: int, **contenders: Callable[[], Cost]) -> dict[str, Cost]:
    """Run the contenders in turns, and return each one's best time, since a busy machine only ever adds to it."""
    costs: dict[str, list[Cost]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            if not costs[name] or costs[name][0].seconds < SLOW:
                costs[name].append(contender())
    return {
        name: Cost(min(each.seconds for each in runs), max(each.mebibytes for each in runs))
        for name, runs in costs.items()
    }


def fresh(line: str, output: str) -> Cost:
    """Time a process that writes a new output, not one that also frees the old one's blocks."""
    if output.endswith("/"):
        shutil.rmtree(output, ignore_errors=True)
        Path(output).mkdir()
    else:
        Path(output).unlink(missing_ok=True)
    return process(line)


def numbers(output: str) -> np.ndarray:
    path = min(Path(output).iterdir()) if output.endswith("/") else Path(output)
    table = {".xlsx": pl.read_excel, ".csv": pl.read_csv, ".parquet": pl.read_parquet}[path.suffix](path)
    return table.select(list(peers.columns(0.5, 0.5, 0.5))).to_numpy()


def save(table: pd.DataFrame, name: str) -> str:
    Path(name).parent.mkdir(exist_ok=True)
    if name.endswith(".xlsx"):
        table.to_excel(name, index=False, engine="xlsxwriter")
    else:
        pl.from_pandas(table).write_csv(name)
    return name


def lines(job: str, costs: dict[str, Cost]) -> Iterator[str]:
    ours = costs.pop("ours")
    for peer, cost in costs.items():
        yield f"| {job} | {ours} | {peer} | {cost} | {cost.seconds / ours.seconds:.2f}x |"


def files(job: str, source: str, ending: str, rivals: list[str], rounds: int) -> Iterator[str]:
    commands = {"ours": f"{PRODUCT} diagnostic {source} --no-explain -o ours{ending}"}
    commands |= {peer: f"{PEER} {peer} {source} {peer}{ending}" for peer in rivals}
    costs = race(rounds, **{name: partial(fresh, line, name + ending) for name, line in commands.items()})
    ours = numbers(f"ours{ending}")
    for peer in rivals:
        np.testing.assert_allclose(ours, numbers(peer + ending), rtol=1e-9)
    yield from lines(job, costs)


def shares(job: str, source: str, options: str, rivals: dict[str, str], rounds: int) -> Iterator[str]:
    commands = {"ours": f"{PRODUCT} partition {source} {options} -o ours.csv"}
    commands |= {peer: f"{PEER} {function} {source} {peer}.csv" for peer, function in rivals.items()}
    costs = race(rounds, **{name: partial(fresh, line, f"{name}.csv") for name, line in commands.items()})
    for peer in rivals:
        np.testing.assert_allclose(
            *(pd.read_csv(f"{name}.csv").sort_values("machine").posterior for name in ("ours", peer))
        )
    yield from lines(job, costs)


def many_parts(rows: int) -> str:
    with Path("parts.csv").open("wb") as stream:
        for start in range(0, rows, 10_000_000):
            pl.from_pandas(tables.parts(min(rows - start, 10_000_000))).write_csv(stream, include_header=not start)
    return "parts.csv"


def in_a_frame(job: str, ours: Callable[[], object], plain: Callable[[], object], rounds: int) -> Iterator[str]:
    yield from lines(job, race(3 * rounds, ours=partial(call, ours), pandas=partial(call, plain)))


def against_peers(scale: float, rounds: int) -> Iterator[str]:
    yield "| Job | bayes-batch | Peer | Peer's cost | Speed-up |\n|---|---|---|---|---|"
    for rows in (int(20_000_000 * scale), int(100_000_000 * scale)):
        rivals = {"duckdb": "parts_in_duckdb", "polars": "parts_in_polars"}
        yield from shares(f"{rows:,} parts to each machine's share", many_parts(rows), "", rivals, rounds)
    for rows, source, ending, others in (
        (1_000_000, "csv", ".xlsx", ["polars", "pandas"]),
        (500_000, "xlsx", ".xlsx", ["polars"]),
        (5_000_000, "csv", ".csv", ["polars", "duckdb"]),
        (5_000_000, "csv", ".parquet", ["polars"]),
    ):
        rows = int(rows * scale)
        yield from files(
            f"{source} to {ending[1:]}, {rows:,} rows", save(tables.tests(rows), f"in.{source}"), ending, others, rounds
        )
    for number in range(365):
        save(tables.log(30, 1), f"days/{number}.xlsx")
        if number < 200:
            save(tables.tests(10), f"many/{number}.xlsx")
    yield from files("200 workbooks of 10 rows", "many", "/", ["pandas"], rounds)
    yield from shares("365 workbooks stacked", "days", "--stack", {"pandas": "logs_in_pandas"}, rounds)
    importing = {"`import pandas, pandera`": partial(process, f"{PYTHON} -c 'import pandas, pandera.pandas'")}
    ours = partial(process, f"{PRODUCT} diagnostic {save(tables.tests(10), 'ten.csv')}")
    yield from lines("csv to xlsx, 10 rows", race(3 * rounds, ours=ours, **importing))

    table = tables.tests(rows := int(10_000_000 * scale))
    np.testing.assert_allclose(bayes_batch.diagnostic(table).ppv, peers.in_pandas(table).ppv, rtol=1e-9)
    yield from in_a_frame(
        f"frame, {rows:,} tests", partial(bayes_batch.diagnostic, table), partial(peers.in_pandas, table), rounds
    )
    table = tables.specimens(rows)
    crosstab = partial(pd.crosstab, table.site, [table.result, table.reference])
    np.testing.assert_equal(
        bayes_batch.diagnostic(table, by="site").sort_values("site").tp.tolist(),
        crosstab()["positive", "positive"].tolist(),
    )
    yield from in_a_frame(
        f"frame, {rows:,} specimens by site", partial(bayes_batch.diagnostic, table, by="site"), crosstab, rounds
    )


def every_corner(scale: float, rounds: int) -> Iterator[str]:
    """Give each case's times, and how much more the last tenfold of its rows costs in pandas."""
    sizes = (1000, int(1_000_000 * scale))
    faces = [f"{face}, {rows:,} rows" for rows in sizes for face in ("Workbook", "CSV", "pandas")]
    yield f"| Case | {' | '.join(faces)} | Growth |\n|---|{'---|' * (len(faces) + 1)}"
    for case in tables.CASES:
        row, in_pandas = [case.name], []
        for rows in (sizes[1] // 10, *sizes):
            table = case.make(rows)
            analyse = partial(getattr(bayes_batch, case.analysis), table, errors="flag", **case.options)
            in_pandas.append(race(rounds, pandas=partial(call, analyse))["pandas"])
            if len(in_pandas) > 1:
                options = " ".join(as_command({"explain": False} | case.options))
                line = f"{PRODUCT} {case.analysis} {save(table, 'case.csv')} {options} -o out"
                workbook = f"{line}.xlsx --formulas" if case.formulas else f"{line}.xlsx"
                costs = race(
                    rounds, xlsx=partial(fresh, workbook, "out.xlsx"), csv=partial(fresh, f"{line}.csv", "out.csv")
                )
                row += [str(Cost(each.seconds)) for each in (*costs.values(), in_pandas[-1])]
        yield f"| {' | '.join(row)} | {in_pandas[-1].seconds / in_pandas[0].seconds:.1f}x |"


def growth(scale: float, rounds: int) -> Iterator[str]:
    yield "| Ten times the | Before | After | Growth in time |\n|---|---|---|---|"

    def folder(count: int) -> str:
        for number in range(count):
            save(tables.log(30, 1), f"files{count}/{number}.csv")
        return f"partition files{count} --stack"

    def types(count: int) -> str:
        table = tables.dated_parts(int(1_000_000 * scale)).drop(columns="timestamp")
        table["defect_type"] = tables.chosen([f"T{number}" for number in range(count)], len(table))
        return f"partition {save(table, 'in.csv')} --by defect_type"

    bad = "--unit sensitivity=proportion --problems problems.parquet"
    for name, size, line in (
        ("rows", 2_000_000 * scale, lambda rows: f"diagnostic {save(tables.tests(rows), 'in.csv')}"),
        (
            "rows, all bad",
            1_000_000 * scale,
            lambda rows: f"diagnostic {save(tables.spoiled(1)(rows), 'in.csv')} {bad}",
        ),
        ("groups of meta", 1_000_000 * scale, lambda rows: f"meta {save(tables.studies(rows), 'in.csv')} --by group"),
        ("files", 300, folder),
        ("defect types", 300, types),
    ):
        small, large = (
            race(1, ours=partial(fresh, f"{PRODUCT} {line(int(each))} -o out.csv", "out.csv"))["ours"]
            for each in (size, 10 * size)
        )
        yield f"| {name} | {small} | {large} | {large.seconds / small.seconds:.1f}x |"


PARTS = {"peers": against_peers, "corners": every_corner, "growth": growth}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="run one table")
    parser.add_argument("--scale", type=float, default=1, help="multiply the large row counts by this")
    parser.add_argument("--rounds", type=int, default=3)
    asked = parser.parse_args()
    compileall.compile_dir(Path(bayes_batch.__file__).parent, quiet=1)  # as installing it does
    logging.disable(logging.WARNING)  # fastexcel warns of the empty note column
    warnings.simplefilter("ignore", bayes_batch.Notice)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for part in [PARTS[asked.only]] if asked.only else PARTS.values():
            for line in part(asked.scale, asked.rounds):
                print(line, flush=True)
            print()
