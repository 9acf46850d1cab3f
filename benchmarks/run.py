"""Time the product beside other scripts, and print Markdown tables: `python benchmarks/run.py --help`."""

import argparse
import compileall
import logging
import tempfile
import warnings
from contextlib import chdir
from pathlib import Path

import growth
import matrix
import races

import bayes_batch

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["peers", "large", "small", "growth"], help="run one table")
    parser.add_argument("--case", action="append", default=[], help="run only this row of the matrix")
    parser.add_argument("--scale", type=float, default=1, help="multiply the large row counts by this")
    parser.add_argument("--rounds", type=int, default=3)
    asked = parser.parse_args()
    parts = {
        "peers": races.lines(asked.scale, asked.rounds),
        "large": matrix.lines(int(matrix.LARGE * asked.scale), asked.rounds, asked.case),
        "small": matrix.lines(matrix.SMALL, asked.rounds, asked.case),
        "growth": growth.lines(asked.scale),
    }
    compileall.compile_dir(Path(bayes_batch.__file__).parent, quiet=1)  # as installing it does
    logging.disable(logging.WARNING)  # fastexcel warns of the empty note column
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for part in [parts[asked.only]] if asked.only else parts.values():
            for line in part:
                print(line, flush=True)
            print()
