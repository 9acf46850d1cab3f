"""What a process or a call costs."""

import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PYTHON = shlex.quote(sys.executable)
PRODUCT = f"{PYTHON} -m bayes_batch"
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


def script(name: str) -> str:
    """Return the start of a command line that runs a script of this folder."""
    return f"{PYTHON} {shlex.quote(str(Path(__file__).resolve().with_name(name)))}"


def process(line: str, output: str) -> Cost:
    """Time a process that writes a new output, not one that also frees the old one's blocks."""
    if output.endswith("/"):
        shutil.rmtree(output, ignore_errors=True)
        Path(output).mkdir()
    else:
        Path(output).unlink(missing_ok=True)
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
