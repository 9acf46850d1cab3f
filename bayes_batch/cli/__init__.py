"""The `bayes-batch` command."""

import gc
import os
import signal
import sys
from contextlib import suppress

from bayes_batch.cli.app import app


def main() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that temporary files are removed
    gc.freeze()
    gc.set_threshold(1_000_000)  # a sheet's cells are millions of objects, and none of them is in a cycle
    try:
        app(prog_name="bayes-batch")
    except SystemExit as leaving:
        if "distributed" in sys.modules:  # which has processes to stop
            raise
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, AttributeError):
                stream.flush()
        os._exit(int(leaving.code or 0))  # unloading pandas takes longer than a small job does
