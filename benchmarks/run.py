"""Time the product beside its peers, and print Markdown tables: `python benchmarks/run.py --help`."""

import argparse
import logging
import shlex
import shutil
import statistics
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
        return taken + f", {self.mebibytes:,.0f} MiB" * bool(self.mebibytes)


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
    """Run the contenders in turns, and return each one's median."""
    costs: dict[str, list[Cost]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            if not costs[name] or costs[name][0].seconds < SLOW:
                costs[name].append(contender())
    return {
        name: Cost(statistics.median(each.seconds for each in runs), max(each.mebibytes for each in runs))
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


def against_peers(scale: float, rounds: int) -> Iterator[str]:
    yield "| Job | bayes-batch | Peer | Peer's cost | Speed-up |\n|---|---|---|---|---|"
    for rows, source, ending, rivals in (
        (1_000_000, "csv", ".xlsx", ["polars", "pandas"]),
        (100_000, "csv", ".xlsx", ["polars", "pandas"]),
        (500_000, "xlsx", ".xlsx", ["polars", "pandas"]),
        (5_000_000, "csv", ".csv", ["polars", "duckdb", "pandas"]),
        (5_000_000, "csv", ".parquet", ["polars"]),
    ):
        rows = int(rows * scale)
        job = f"{source} to {ending[1:]}, {rows:,} rows"
        yield from files(job, save(tables.tests(rows), f"in.{source}"), ending, rivals, rounds)
    for number in range(200):
        save(tables.tests(10), f"many/{number}.xlsx")
    yield from files("200 workbooks of 10 rows", "many", "/", ["pandas"], rounds)
    for job, line, modules in (
        ("csv to xlsx, 10 rows", f"diagnostic {save(tables.tests(10), 'ten.csv')}", "pandas, pandera.pandas, openpyxl"),
        ("`--help`", "--help", "pandas"),
    ):
        importing = {f"`import {modules}`": partial(process, f"{PYTHON} -c 'import {modules}'")}
        yield from lines(job, race(3 * rounds, ours=partial(process, f"{PRODUCT} {line}"), **importing))
    for rows, repeats in ((int(10_000_000 * scale), rounds), (10, 100)):
        table = tables.tests(rows)
        ours, plain = partial(bayes_batch.diagnostic, table), partial(peers.in_pandas, table)
        np.testing.assert_allclose(ours().ppv, plain().ppv, rtol=1e-9)
        yield from lines(
            f"a frame of {rows:,} rows", race(repeats, ours=partial(call, ours), pandas=partial(call, plain))
        )


def grouping(scale: float, rounds: int) -> Iterator[str]:
    rows = int(1_000_000 * scale)
    yield f"| {rows:,} rows in pandas | Ungrouped | In groups of 10 | One groupby-sum |\n|---|---|---|---|"
    for name, table, options, key in (
        ("update", tables.evidence(rows, 10), {"prior": "10%"}, "id"),
        ("partition", tables.log(rows, rows // 10), {}, "plant"),
    ):
        analyse, column = partial(getattr(bayes_batch, name), table, **options), table.iloc[:, -1]
        works = {"alone": partial(analyse, ungrouped=True), "grouped": partial(analyse, by=key)}
        costs = race(3 * rounds, **{each: partial(call, work) for each, work in works.items()})
        summed = race(3 * rounds, pandas=partial(call, partial(lambda c, k: c.groupby(k).sum(), column, table[key])))
        yield f"| {name} | {costs['alone']} | {costs['grouped']} | {summed['pandas']} |"


def every_corner(scale: float, rounds: int) -> Iterator[str]:
    """Give each case's time, and in brackets its time per cell over that of the first case."""
    sizes = (1000, int(1_000_000 * scale))
    faces = [f"{face}, {rows:,} rows" for rows in sizes for face in ("Workbook", "CSV", "pandas")]
    yield f"| Case | {' | '.join(faces)} |\n|---|{'---|' * len(faces)}"
    clean: dict[tuple[int, str], float] = {}
    for case in tables.CASES:
        row = [case.name]
        for rows in sizes:
            table = case.make(rows)
            analyse = partial(getattr(bayes_batch, case.analysis), table, errors="flag", **case.options)
            cells = table.size + analyse().size
            options = " ".join(as_command({"explain": False} | case.options)) + " --formulas" * case.formulas
            line = f"{PRODUCT} {case.analysis} {save(table, 'case.csv')} {options} -o out"
            contenders = {kind: partial(fresh, line + kind, f"out{kind}") for kind in (".xlsx", ".csv")}
            contenders["pandas"] = partial(call, analyse)
            costs = race(rounds, **({".xlsx": contenders[".xlsx"]} if case.formulas else contenders))
            for face, cost in costs.items():
                usual = clean.setdefault((rows, face), cost.seconds / cells)
                row.append(f"{Cost(cost.seconds)} ({cost.seconds / cells / usual:.1f})")
            row += [""] * (len(contenders) - len(costs))
        yield f"| {' | '.join(row)} |"


def growth(scale: float, rounds: int) -> Iterator[str]:
    sizes = (int(2_000_000 * scale), int(20_000_000 * scale))
    yield f"| CSV to CSV | {sizes[0]:,} rows | {sizes[1]:,} rows | Growth in time |\n|---|---|---|---|"
    for name, make, options in (
        ("diagnostic", tables.tests, "diagnostic"),
        ("every row bad", tables.spoiled(1), "diagnostic --unit sensitivity=proportion --problems problems.parquet"),
        ("a pooled log", lambda rows: tables.log(rows, 100), "partition"),
    ):
        small, large = (
            race(1, ours=partial(fresh, f"{PRODUCT} {options} {save(make(rows), 'in.csv')} -o out.csv", "out.csv"))[
                "ours"
            ]
            for rows in sizes
        )
        yield f"| {name} | {small} | {large} | {large.seconds / small.seconds:.1f}x |"


PARTS = {"peers": against_peers, "corners": every_corner, "groups": grouping, "growth": growth}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="run one table")
    parser.add_argument("--scale", type=float, default=1, help="multiply the large row counts by this")
    parser.add_argument("--rounds", type=int, default=3)
    asked = parser.parse_args()
    logging.disable(logging.WARNING)  # fastexcel warns of the empty note column
    warnings.simplefilter("ignore", bayes_batch.Notice)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for part in [PARTS[asked.only]] if asked.only else PARTS.values():
            for line in part(asked.scale, asked.rounds):
                print(line, flush=True)
            print()
