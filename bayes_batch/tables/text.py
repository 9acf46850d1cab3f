"""Strings handled a column at a time."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from string import Formatter
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayes_batch.tables.arrays import Integers, Mask, to_mask

TEXT = pa.large_string()
_FEW = 32
Piece: TypeAlias = str | pa.Array  # the same text in every row, or one text a row


@lru_cache(maxsize=4096)
def literal(text: str | None) -> pa.Scalar:
    return pa.scalar(text, TEXT)


@lru_cache(maxsize=4)
def nulls(length: int) -> pa.Array:
    """Return a column without a text. Blocks share it, as most have nothing to note."""
    return pa.nulls(length, TEXT)


def join(*pieces: Piece, separator: str = "", skip_nulls: bool = False) -> pa.Array:
    """Join pieces row by row. A null piece makes the row null, or counts as empty with `skip_nulls`."""
    parts = [literal(each) if isinstance(each, str) else each for each in _merged(pieces, separator)]
    handling = "replace" if skip_nulls else "emit_null"
    return pc.binary_join_element_wise(*parts, literal(separator), null_handling=handling)


def _merged(pieces: Iterable[Piece], separator: str) -> list[Piece]:
    """Make one of the constant texts that stand together."""
    merged: list[Piece] = []
    for constant, run in groupby(pieces, key=lambda piece: isinstance(piece, str)):
        alike = list(run)
        merged += [separator.join(alike)] if constant else alike
    return merged


def end_to_end(pieces: Sequence[Piece], length: int) -> pa.Buffer:
    """Return the bytes of all the pieces, row after row. A null piece adds nothing, and one may be coded.

    Arrow takes so many short texts in half the time in which it joins them.

    >>> end_to_end([pa.array(["a", None], TEXT), ";"], 2).to_pybytes()
    b'a;;'
    """
    pieces = [each for each in _merged(pieces, "") if len(each)]
    columns: list[pa.Array] = []
    starts: dict[int, int] = {}
    places = np.empty((len(pieces), length), np.int32)
    rows, count = np.arange(length, dtype=np.int32), 0
    for own, piece in zip(places, pieces, strict=True):
        if isinstance(piece, str):
            texts, indexes = pa.array([piece], TEXT), rows[:1]
        elif isinstance(piece, pa.DictionaryArray):
            texts, indexes = piece.dictionary, piece.indices.to_numpy()
        else:
            texts, indexes = piece, rows
        if (start := starts.setdefault(id(piece), count)) == count:
            columns.append(texts)
            count += len(texts)
        np.add(indexes, start, out=own, casting="unsafe")
    return utf8(pa.concat_arrays(columns).take(places.T.ravel()))


def fill(template: str, **fields: Piece) -> pa.Array:
    """Do `str.format` for every row. At least one field in the template must be a column."""
    pieces: list[Piece] = []
    for constant, name, _, _ in Formatter().parse(template):
        pieces += [constant, fields[name]] if name else [constant]
    return join(*pieces)


def pick(options: Sequence[str | None], choice: Integers | Mask) -> pa.Array:
    """Return `options[choice]` for every row."""
    return pa.array(options, TEXT).take(choice.view(np.int8) if choice.dtype == bool else choice)


def where(condition: Mask, then: Piece | None, otherwise: Piece | None) -> pa.Array:
    sides = (unsliced(side) if isinstance(side, pa.Array) else literal(side) for side in (then, otherwise))
    return pc.if_else(condition, *sides)


def unsliced(texts: pa.Array) -> pa.Array:
    """Return a copy of a slice, whose text `if_else` corrupts before pyarrow 24."""
    return pa.concat_arrays([texts]) if texts.offset else texts


def digits(numbers: NDArray[Any]) -> pa.Array:
    """Return each number's shortest text, with NaN as null."""
    return pa.array(numbers, from_pandas=True).cast(TEXT)


def matches(texts: pa.Array, pattern: str) -> Mask:
    """Return where an RE2 pattern is found. RE2 takes linear time, whatever the text."""
    if len(texts) <= _FEW and texts.nbytes < 10_000:
        return _few_matches(tuple(texts.to_pylist()), pattern).copy()
    return to_mask(pc.match_substring_regex(texts, pattern))


@lru_cache(maxsize=1024)
def _few_matches(texts: tuple[str | None, ...], pattern: str) -> Mask:
    """Arrow compiles a pattern at every call, and block after block has the same few names."""
    return to_mask(pc.match_substring_regex(pa.array(texts, TEXT), pattern))


def offsets(texts: pa.Array) -> Integers:
    """Return where each text starts in the array's buffer, and where the last one ends."""
    return np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, texts.offset * 8)


def utf8(texts: pa.Array) -> pa.Buffer:
    """Return all the texts end to end, without a copy."""
    if not len(texts) or (data := texts.buffers()[2]) is None:
        return pa.py_buffer(b"")
    bounds = offsets(texts)
    return data[bounds[0] : bounds[-1]]


def codes(texts: pa.Array) -> NDArray[np.uint8]:
    """Return the bytes of all the texts as numbers, without a copy."""
    return np.frombuffer(utf8(texts), np.uint8)


def first_bytes(texts: pa.Array) -> Integers:
    """Return the first byte of each text, or 0 where it has none."""
    data, bounds = codes(texts), offsets(texts)
    if not len(data):
        return np.zeros(len(texts), np.uint8)
    firsts = data.take(bounds[:-1] - bounds[0], mode="clip") * (bounds[1:] > bounds[:-1])
    return firsts * to_mask(texts.is_valid()) if texts.null_count else firsts


def from_utf8(data: Any, bounds: Integers) -> pa.Array:
    """Cut bytes into texts at those bounds, without a copy."""
    return pa.LargeStringArray.from_buffers(len(bounds) - 1, pa.py_buffer(bounds), pa.py_buffer(data))


def contains(texts: pa.Array, *fragments: bytes) -> bool:
    """Tell cheaply whether any text may hold any fragment, so that a clean column skips a slow step."""
    data = utf8(texts).to_pybytes()
    return any(fragment in data for fragment in fragments)


def occurring(texts: pa.Array, characters: str) -> list[str]:
    """Return those of the characters that some text may hold."""
    data = utf8(texts).to_pybytes()
    return [character for character in characters if character.encode() in data]


def listed(names: Sequence[str], last: str = "and") -> str:
    """Return "a, b and c"."""
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def quoted(name: str) -> str:
    """Return a header or a name for a message: on one line, not too long, and in quotes."""
    return '"' + " ".join(name.split())[:80] + '"'


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def natural_sort_key(name: object) -> list[str]:
    """Return a key that sorts L9 before L10."""
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", str(name))]
