"""Which rows of a textbook Bayes table are findings, and which are its author's own working."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from bayes_batch.cells.parsing import parse
from bayes_batch.infer.headers import anatomy, naming
from bayes_batch.infer.headers.matching import find
from bayes_batch.infer.question import COUNT_ALL, Choice, Question
from bayes_batch.messages import advised, left_out, option
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Kind
from bayes_batch.spec.options import several
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Mask
from bayes_batch.tables.text import quoted

_EVIDENCE = "Conditional: "
_OF_A_TEST = ("sensitivity", "specificity", "lr")
_CONCLUSION = anatomy.listed("concluding") | anatomy.listed("around_a_conclusion")


def as_headers(labels: Sequence[str], without_figures: Mask) -> Iterator[str]:
    """Put "Conditional" before the findings.

    They stand under that word, or under a prior, which may be the posterior of an earlier stage.
    """
    headers = list(map(anatomy.read, labels))
    of_a_test = any(naming.mentions(each, vocabulary.RESEMBLING[name]) for each in headers for name in _OF_A_TEST)
    earlier_stages = _posteriors(labels)[:-1]
    is_evidence = False
    for row, (label, header, is_heading) in enumerate(zip(labels, headers, without_figures, strict=True)):
        words = set(header.words)
        if words & anatomy.listed("concluding") and words <= _CONCLUSION:
            is_evidence = row in earlier_stages and not of_a_test
        elif naming.is_conditional(header):
            is_evidence |= bool(is_heading)
        elif words & anatomy.listed("opening") and words <= _CONCLUSION | anatomy.listed("opening"):
            is_evidence = not of_a_test
        elif is_evidence and not is_heading:
            label = f"{_EVIDENCE}{label}"
        yield label


def carried_over(rows: Sequence[Sequence[str]]) -> list[int]:
    """Return the rows that call themselves the prior of a later stage, and so only repeat a posterior."""
    stages = pairwise(_posteriors([row[0] if row else "" for row in rows]))
    return [at for above, below in stages for at in range(above + 1, below) if _is_a_prior(rows[at])]


def questions(rows: Sequence[Sequence[str]], options: ReadingOptions) -> Iterator[Question]:
    """Ask about a finding whose figures are those of the posterior above it, as they are or rounded."""
    for above, below in pairwise(_posteriors([row[0] if row else "" for row in rows])):
        for row in (each for each in rows[above + 1 : below] if each and not _is_a_prior(each)):
            header, own, posterior = f"{_EVIDENCE}{row[0]}", _figures(row), _figures(rows[above])
            is_alike = 0 < len(own) == len(posterior) and np.allclose(own, posterior, rtol=0, atol=0.005)
            is_answered = options.count_all or options.closed or find(header, several(options.ignore)) is not None
            if is_alike and not is_answered and not naming.is_conditional(anatomy.read(row[0])):
                repeats = Choice({"ignore": [header]}, "It only repeats that posterior.")
                yield Question(
                    f"The row {quoted(row[0])} has the figures of the posterior above it.", repeats, COUNT_ALL
                )


def _figures(row: Sequence[str]) -> Floats:
    numbers = parse(pa.array(row[1:], text.TEXT), Kind.PROBABILITY, ".").numbers
    return numbers[np.isfinite(numbers)]


def notices(labels: Sequence[str], headers: Sequence[str], without_figures: Mask) -> Iterator[str]:
    """Name the rows that are taken for findings, and those below the last posterior that are not."""
    last_posterior = max(_posteriors(labels), default=len(labels))
    for row in np.flatnonzero(~without_figures).tolist():
        label, header = labels[row], anatomy.read(labels[row])
        if headers[row] != label:
            yield advised(f"The row {quoted(label)} is read as evidence.", option(ignore=headers[row]), " drops it.")
        elif row > last_posterior and not naming.is_known(header) and not naming.is_conditional(header):
            yield left_out(f"The row {quoted(label)} stands below the posterior, and is not used.")


def _posteriors(labels: Sequence[str]) -> list[int]:
    """Return the rows that end a stage."""
    words = [set(anatomy.read(label).words) for label in labels]
    return [row for row, each in enumerate(words) if each & anatomy.listed("closing") and each <= _CONCLUSION]


def _is_a_prior(row: Sequence[str]) -> bool:
    header = anatomy.read(row[0] if row else "")
    return not naming.is_conditional(header) and not anatomy.listed("opening").isdisjoint(header.words)
