"""Errors as pandas has them, where an option is a keyword."""

from collections.abc import Iterator
from contextlib import contextmanager

from bayes_batch.errors import UnusableInput, UnwritableOutput, UsageError
from bayes_batch.messages import Message


@contextmanager
def in_keywords() -> Iterator[None]:
    try:
        yield
    except (UsageError, UnusableInput, UnwritableOutput) as error:
        if isinstance(error.args[0], Message):
            error.args = (error.args[0].keywords, *error.args[1:])
        raise
