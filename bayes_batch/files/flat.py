"""Tables written as CSV, TSV, JSON Lines or Parquet."""

import codecs
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby
from typing import BinaryIO, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.files import floats
from bayes_batch.parallel import behind, in_order
from bayes_batch.tables import cells, coded, text
from bayes_batch.tables.arrays import Floats, to_floats

Columns: TypeAlias = Sequence[pa.Array | Floats]
FORMATS = ("csv", "tsv", "jsonl", "parquet")
_CELLS_AT_ONCE = 100_000  # few enough for the rendered text to fit the CPU's cache
_PIECES_AT_ONCE = 4  # for one thread, whose text waits in memory until it is written
_STARTS_A_FORMULA = np.isin(np.arange(256), list(b"=+-@\t\r"))  # by a text's first byte, to a spreadsheet
_HARMLESS = r"^[+-]$|^[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)? ?%?$"


def write(
    stream: BinaryIO, kind: str, names: Sequence[str], batches: Iterable[Columns], raw_text: bool, bom: bool = False
) -> None:
    if kind == "parquet":
        _write_parquet(stream, names, batches)
        return
    render: Callable[[Columns], list[text.Piece]] = partial(_json_lines, names)
    if kind != "jsonl":
        render = partial(_delimited, "\t" if kind == "tsv" else ",", raw_text)
        if bom:  # without it, Excel garbles what is not ASCII
            stream.write(codecs.BOM_UTF8)
        stream.writelines(_in_pieces(render, [pa.array([name], text.TEXT) for name in names]))
    shorter = (part for columns in batches for part in _cut(columns, _CELLS_AT_ONCE * _PIECES_AT_ONCE))
    behind(stream.writelines, in_order(partial(_in_pieces, render), shorter))


def _in_pieces(render: Callable[[Columns], list[text.Piece]], columns: Columns) -> list[pa.Buffer]:
    return [text.end_to_end(render(part), len(part[0])) for part in _cut(columns, _CELLS_AT_ONCE)]


def _cut(columns: Columns, most_cells: int) -> Iterator[Columns]:
    step = max(most_cells // len(columns), 2000)
    return ([column[start : start + step] for column in columns] for start in range(0, len(columns[0]), step))


def _delimited(separator: str, raw_text: bool, columns: Columns) -> list[text.Piece]:
    fields: list[text.Piece] = []
    for numeric, run in groupby(columns, lambda column: isinstance(column, np.ndarray)):
        if numeric:
            fields.append(floats.rows(list(run), separator, missing="", infinite="inf"))
        else:
            fields += [_field(column, separator, raw_text) for column in run]
    return [*chain.from_iterable((each, separator) for each in fields[:-1]), fields[-1], "\n"]


def _field(column: pa.Array, separator: str, raw_text: bool) -> text.Piece:
    texts = cells.to_text(column)
    if texts.null_count == len(texts):
        return ""
    if text.codes(texts).min(initial=255) >= ord(".") and text.codes(texts).max(initial=0) <= ord("9"):
        return texts
    if not raw_text and (risky := _STARTS_A_FORMULA[text.first_bytes(texts)]).any():
        risky[risky] = ~text.matches(texts.filter(risky), _HARMLESS)
        texts = text.where(risky, text.join("'", texts), texts)
    # A semicolon is quoted too: it is the separator to a spreadsheet in many countries.
    if text.contains(texts, separator.encode(), b'"', b"\n", b"\r", b";"):
        escaped = pc.replace_substring(texts, '"', '""') if text.contains(texts, b'"') else texts
        texts = text.where(text.matches(texts, f'[{separator}"\n\r;]'), text.join('"', escaped, '"'), texts)
    return texts


def _json_lines(names: Sequence[str], columns: Columns) -> list[text.Piece]:
    pieces: list[text.Piece] = []
    for name, column in zip(names, columns, strict=True):
        pieces += ["," if pieces else "{", json.dumps(name, ensure_ascii=False), ":", _json_value(column)]
    return [*pieces, "}\n"]


def _json_value(column: pa.Array | Floats) -> pa.Array:
    if isinstance(column, np.ndarray) or pa.types.is_float64(column.type):
        numbers = column if isinstance(column, np.ndarray) else to_floats(column)
        written = coded.plain(floats.rows([numbers], ",", missing="null", infinite='"Infinity"'))
        return text.where(numbers == -np.inf, '"-Infinity"', written)
    if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
        return column.cast(text.TEXT).fill_null("null")
    texts = cells.to_text(column)
    for character in text.occurring(texts, '\\"' + "".join(map(chr, range(32)))):
        texts = pc.replace_substring(texts, character, json.dumps(character)[1:-1])
    return text.join('"', texts, '"').fill_null("null")


def _write_parquet(stream: BinaryIO, names: Sequence[str], batches: Iterable[Columns]) -> None:
    import pyarrow.parquet

    tables: Iterator[pa.Table] = (pa.table(list(map(_storable, columns)), list(names)) for columns in batches)
    first = next(tables)
    # Results are nearly all distinct: a dictionary or compression would double the time, and save a tenth.
    compression = {each.name: "none" if each.type == pa.float64() else "snappy" for each in first.schema}
    texts = [each.name for each in first.schema if each.type == text.TEXT]
    with pyarrow.parquet.ParquetWriter(
        stream,
        first.schema,
        compression=compression,
        use_dictionary=[name for name in texts if len(pc.unique(first[name][:2000])) <= 1000],
        write_statistics=[name for name in names if name not in texts],
    ) as writer:
        behind(writer.write_table, chain([first], tables))


def _storable(column: pa.Array | Floats) -> pa.Array:
    if isinstance(column, np.ndarray):
        return pa.array(column, from_pandas=bool(np.isnan(column).any()))
    return cells.to_text(column) if column.type == cells.MIXED else column
