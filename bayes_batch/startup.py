"""What the command does before its slow imports. The package imports this first."""

import gc
import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from bayes_batch.version import VERSION

HELP_PAGES = Path(__file__).with_name("help.json")  # what each command's --help prints, as docs/generate.py stores it


def _is_the_command() -> bool:
    program = Path(next(iter(sys.argv), "")).name
    as_a_module = program == "-m" and sys.orig_argv[-len(sys.argv)] == "bayes_batch"
    return as_a_module or program in ("bayes-batch", "bayes-batch.exe")


def _ready_answer(arguments: list[str]) -> str | None:
    """Return the version or a page of help, if nothing else is asked for."""
    if arguments == ["--version"]:
        return f"bayes-batch {VERSION}"
    if arguments[-1:] in (["--help"], ["-h"]):
        return json.loads(HELP_PAGES.read_bytes()).get(" ".join(arguments[:-1]))
    return None


if _is_the_command():
    if answer := _ready_answer(sys.argv[1:]):
        with suppress(OSError):
            print(answer, flush=True)
        os._exit(0)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda number, _: os._exit(128 + number))  # nothing needs cleaning up yet
    gc.set_threshold(1_000_000)  # the imports and a sheet's cells are millions of objects, and none is garbage
