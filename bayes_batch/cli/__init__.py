"""The `bayes-batch` command."""

import gc
import os
import signal
import sys
from contextlib import suppress

from bayes_batch.cli.app import app
from bayes_batch.parallel import STOPPING


def _stop(number: int, _: object) -> None:
    """Leave by an exception, so that temporary files are removed, and let no second signal cut that short."""
    for each in STOPPING:
        signal.signal(each, signal.SIG_IGN)
    sys.exit(128 + number)


def main() -> None:
    gc.freeze()
    sys.setswitchinterval(0.001)  # so that a thread which has only to start its next long step soon gets its turn
    if named := [each for each in app.registered_commands if each.name in sys.argv[1:2]]:
        app.registered_commands = named  # Typer would build every command, to run one
    try:
        for number in STOPPING:
            if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                signal.signal(number, _stop)
        app(prog_name="bayes-batch", windows_expand_args=False)  # which would take d[1].csv for d1.csv
    except SystemExit as leaving:
        if "distributed" in sys.modules:  # which has processes to stop
            raise
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, AttributeError):
                stream.flush()
        os._exit(int(leaving.code or 0))  # unloading pandas takes longer than a small job does
