"""What the command does before its slow imports. The package imports this first."""

import os
import signal
import sys
from pathlib import Path

_PROGRAM = next(iter(sys.argv), "")
_IS_THE_COMMAND = Path(_PROGRAM).stem == "bayes-batch" or (_PROGRAM == "-m" and "bayes_batch" in sys.orig_argv[:5])

if _IS_THE_COMMAND and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, lambda number, _: os._exit(128 + number))  # nothing needs cleaning up yet
