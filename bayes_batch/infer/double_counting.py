"""The tables of a stack that would count the same things again."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cache
from typing import Any

import numpy as np

from bayes_batch.cells import meanings
from bayes_batch.cells.parsing import parse
from bayes_batch.infer.headers import anatomy, naming
from bayes_batch.infer.question import COUNT_ALL, Choice, Question
from bayes_batch.reshape.stack import Part
from bayes_batch.rows import totals
from bayes_batch.spec.columns import Column, Kind
from bayes_batch.tables import cells, hashes, keys, text

_COUNTS = ("output", "defects", "good", "inspected", "events", "trials", "count", "tp", "fp", "fn", "tn")


_DATE = Column("date", Kind.DATE, "")
_COMPARED_ROWS = 100_000


def questions(parts: Sequence[Part]) -> list[Question]:
    """Ask about each table that is a copy of an earlier one, or that sums others up."""
    doubts: dict[str, str] = {}
    first: dict[bytes, str] = {}
    for part in parts:
        if (earlier := first.setdefault(_digest(part), part.name)) != part.name:
            copy, original = sorted((part.name, earlier), key=len, reverse=True)
            doubts[copy] = f"holds the same table as {original}"
    rest = [part for part in parts if part.name not in doubts]
    in_one_file = defaultdict(list)
    for part in rest:
        in_one_file[part.added.get("file")].append(part)
    for among in [rest, *(each for each in in_one_file.values() if len(each) < len(rest))]:
        doubts |= {part.name: "holds the sums of the others" for part in _sums_of_the_others(among)}
    for part in rest if len(rest) > 1 else ():
        name = part.added.get("sheet") if part.added.get("file") != part.name else part.name.rpartition(".")[0]
        if not _summary_words().isdisjoint(anatomy.words_of(name or "")):
            doubts.setdefault(part.name, "is named like a summary of the others")
    doubts = _with_rows_of_another(rest) | doubts
    return [
        Question(f"{name} {why}.", Choice({"without": [name]}, "It is left out."), COUNT_ALL)
        for name, why in doubts.items()
    ]


def _with_rows_of_another(parts: Sequence[Part]) -> dict[str, str]:
    """Return the tables of dated counts that have a row, cell for cell, which an earlier one has too."""
    found: dict[str, str] = {}
    seen: dict[int, str] = {}
    for part in parts:
        block = part.sample[:_COMPARED_ROWS]
        is_dated = any(naming.naming(anatomy.read(each.header), _DATE) for each in part.columns)
        counts = [index for index, key in enumerate(part.keys) if input_of(key) in _COUNTS]
        if not is_dated or len(counts) < 2:
            continue
        in_order = [block.columns[index] for index in np.argsort(list(map(str, part.keys)))]
        is_data = np.logical_and.reduce([text.matches(cells.to_text(block.columns[index]), r"^\d") for index in counts])
        is_data &= text.matches(cells.to_text(block.columns[counts[0]]), "[1-9]") & ~totals.by_label(
            block, range(len(in_order))
        )
        own = dict(
            zip(hashes.of_rows(in_order, len(block))[is_data].tolist(), block.lines.labels[is_data], strict=True)
        )
        if shared := next((each for each in own if each in seen), None):
            found[part.name] = f"has in its row {own[shared]} a row of {seen[shared]} again"
        seen |= dict.fromkeys(own, part.name)
    return found


@cache
def _summary_words() -> set[str]:
    spelled = map(anatomy.words_of, meanings.words("total", "summary"))
    return {words[0] for words in spelled if len(words) == 1}


def _digest(part: Part) -> bytes:
    digest = hashlib.blake2b(str(part.size if part.read else None).encode())
    for key, column in sorted(zip(map(str, part.keys), part.sample.columns, strict=True), key=lambda each: each[0]):
        digest.update(key.encode() + text.utf8(text.join(cells.to_text(column), "\x1f", skip_nulls=True)))
    return digest.digest()


def _sums_of_the_others(parts: Sequence[Part]) -> list[Part]:
    """Return the table that has half of all the counts, or half of all the records of every kind."""
    if len(parts) < 3 or any(part.read for part in parts):
        return []
    largest = max(parts, key=lambda part: sum(_sums(part, quickly=True).values()))
    own = +Counter(_sums(largest))
    if sum(_sums(largest, quickly=True).values()) * 4 < sum(sum(_sums(part, quickly=True).values()) for part in parts):
        return []
    others = sum((Counter(_sums(part)) for part in parts if part is not largest), Counter[object]())
    return [largest] if len(own) > 1 and all(np.isclose(own[key], others[key]) for key in own) else []


def _sums(part: Part, quickly: bool = False) -> dict[Any, Any]:
    """Return the sum of each count, or how many records there are of each kind. `quickly` leaves totals in."""
    block = part.sample
    counts = {key: index for index, key in enumerate(part.keys) if input_of(key) in _COUNTS}
    if not quickly:
        block = block[np.flatnonzero(~totals.by_label(block, range(len(block.columns))))]
    if len(counts) > 1:
        return {key: np.nansum(parse(block.columns[index], Kind.COUNT, None).numbers) for key, index in counts.items()}
    if quickly:
        return {"rows": len(block)}
    named = sorted((input_of(key), index) for index, key in enumerate(part.keys))
    inputs = [index for name, index in named if name not in ("", "date")]
    return Counter(keys.names(block, inputs).to_pylist())


def input_of(key: Hashable) -> str:
    """Return the input that a column of a stack is, or "" for any other column."""
    name = str(key[0] if isinstance(key, tuple) else key)
    return "" if name == "header" else name
