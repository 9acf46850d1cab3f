"""Which files this program wrote, and nobody has changed since."""

import csv
import json
from pathlib import Path

import pyarrow as pa

from bayes_batch.analyses import ANALYSES
from bayes_batch.inputs.findings import PROBLEM_COLUMNS
from bayes_batch.inputs.rules import STATUSES
from bayes_batch.plans.plan import MEANING, NOTE, STATUS
from bayes_batch.workbook import package
from bayes_batch.workbook.package import Product


def product_of(path: Path) -> Product | None:
    suffix = path.suffix.lower()
    try:
        if suffix == ".xlsx":
            return package.sealed_as(path)
        if suffix == ".jsonl" and not path.stat().st_size:
            return Product.PROBLEMS  # of which there were none
        row = _first_row(path, suffix)
    except (OSError, ValueError, TypeError, StopIteration, csv.Error, pa.ArrowException):
        return None
    if tuple(row) == PROBLEM_COLUMNS:
        return Product.PROBLEMS
    *names, status, note = "", "", *(name for name in row if name != MEANING.name)
    if (status, note) != (STATUS.name, NOTE.name) or row[STATUS.name] not in STATUSES:
        return None
    for analysis in ANALYSES:
        results = [result.name for result in analysis.catalogue]
        # Where an option picks the results, any one of them may be all there is.
        if names[-1] in results and (hasattr(analysis, "results") or set(results[:3]) <= set(names)):
            return Product.RESULT
    return None


def _first_row(path: Path, suffix: str) -> dict[str, object]:
    """Return a table's headers, each with its first cell if it has one."""
    if suffix == ".parquet":
        import pyarrow.parquet

        with pyarrow.parquet.ParquetFile(path) as source:
            first = next(source.iter_batches(1, columns=[STATUS.name]), None)
            return dict.fromkeys(source.schema_arrow.names) | (first.to_pylist()[0] if first else {})
    with path.open(encoding="utf-8", newline="") as stream:
        lines = iter(lambda: stream.readline(2**22), "")
        if suffix == ".jsonl":
            return dict(json.loads(next(lines)))
        rows = csv.reader(lines, delimiter="\t" if suffix == ".tsv" else ",")
        headers = next(rows)
        return dict.fromkeys(headers) | dict(zip(headers, next(rows, []), strict=False))
