"""Which files this program wrote, and nobody has changed since."""

import csv
import hashlib
import io
import json
from collections.abc import Sequence
from typing import BinaryIO

import pyarrow as pa

from bayes_batch.analyses import ANALYSES
from bayes_batch.files.locations import Location
from bayes_batch.problems.table import PROBLEM_COLUMNS
from bayes_batch.spec.results import MEANING, NOTE, STATUS
from bayes_batch.workbook import package
from bayes_batch.workbook.package import OutputKind

_RESULTS = {MEANING.name, *(result.name for analysis in ANALYSES for result in analysis.catalogue)}


def is_ours(path: Location, product: OutputKind, own: Sequence[str] | None = None) -> bool:
    """Tell whether a file is an untouched product of that kind.

    A flat result has no seal. It is known by the input's `own` headers, followed by nothing but results.
    """
    try:
        with io.BufferedReader(path.open("rb", buffering=0)) as stream:
            if product is OutputKind.FIGURE:
                return _is_sealed_figure(stream.read())
            if path.suffix.lower() in (".xlsx", ".xlsm"):
                return package.sealed_as(stream) is product
            headers = _headers(stream, path.suffix.lower())
    except (OSError, ValueError, TypeError, StopIteration, csv.Error, pa.ArrowException):
        return False
    if product is OutputKind.PROBLEMS:
        return tuple(headers) in (PROBLEM_COLUMNS, ())
    if headers[-2:] != [STATUS.name, NOTE.name] or len(headers) < 3 or headers[-3] not in _RESULTS:
        return False
    if own is None:
        return True
    if path.suffix.lower() == ".parquet":  # which lacks the columns that were empty, or that the input has since gained
        return {_plain(each) for each in headers if each not in _RESULTS} - {STATUS.name, NOTE.name} <= set(
            map(_plain, own)
        )
    same = [_plain(header) for header in headers[: len(own)]] == [_plain(header) for header in own]
    return same and _RESULTS.issuperset(headers[len(own) : -2])


def sealed_figure(figure: bytes) -> bytes:
    """Return an SVG or a PNG with a last line, which viewers pass over, that vouches for all before it."""
    return figure + b"<!-- bayes-batch figure %s -->\n" % hashlib.sha256(figure).hexdigest()[:16].encode()


def _is_sealed_figure(data: bytes) -> bool:
    return data == sealed_figure(data[: -len(sealed_figure(b""))])


def _plain(header: str) -> str:
    """Return a header without what a run may have added to it."""
    return header.removeprefix("'").removesuffix("_input")


def _headers(data: BinaryIO, suffix: str) -> list[str]:
    if suffix == ".parquet":
        import pyarrow.parquet

        return pyarrow.parquet.read_schema(data).names
    with io.TextIOWrapper(data, "utf-8-sig", newline="") as stream:
        lines = iter(lambda: stream.readline(2**22), "")
        if suffix == ".jsonl":  # which is empty where it has no rows
            return list(dict(json.loads(next(lines, "{}"))))
        return next(csv.reader(lines, delimiter="\t" if suffix == ".tsv" else ","))
