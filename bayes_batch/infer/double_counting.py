"""The tables of a stack that would count the same things again."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from bayes_batch.cells import meanings
from bayes_batch.cells.parsing import parse
from bayes_batch.infer.headers import anatomy, naming
from bayes_batch.infer.question import COUNT_ALL, Choice, Question
from bayes_batch.reshape.stack import SAMPLE_ROWS, Part
from bayes_batch.rows import totals
from bayes_batch.spec.columns import Column, Kind
from bayes_batch.tables import cells, hashes, keys, text

_COUNTS = ("output", "defects", "good", "inspected", "events", "trials", "count", "tp", "fp", "fn", "tn")


_DATE = Column("date", Kind.DATE, "")
_APART = Column("date", Kind.KEY, "", also=("time", "shift", "lot", "product", "group", "defect_type", "source"))
_COMPARED_ROWS = 100_000


def questions(parts: Sequence[Part], of_a_data_set: bool, are_pooled: bool) -> list[Question]:
    """Ask about each table that repeats an earlier one or some of its days, or that sums others up."""
    doubts = dict(_copies([part for part in parts if not part.read], lambda part: len(part.sample)))
    long = {part.size for part in parts if part.read}
    doubts |= _copies([part for part in parts if part.size in long], lambda part: part.size, SAMPLE_ROWS)
    rest = [part for part in parts if part.name not in doubts]
    doubts |= _with_days_of_another(rest) if are_pooled else {}
    rest = [] if of_a_data_set else rest
    in_one_file = defaultdict(list)
    for part in rest:
        in_one_file[part.added.get("file")].append(part)
    for among in [rest, *(each for each in in_one_file.values() if len(each) < len(rest))]:
        doubts |= {part.name: "holds the sums of the others" for part in _sums_of_the_others(among)}
    for part in rest if len(rest) > 1 else ():
        name = part.added.get("sheet") if part.added.get("file") != part.name else part.name.rpartition(".")[0]
        if not _summary_words().isdisjoint(anatomy.words_of(name or "")):
            doubts.setdefault(part.name, "is named like a summary of the others")
    return [
        Question(f"{name} {why}.", Choice({"without": [name]}, "It is left out."), COUNT_ALL)
        for name, why in doubts.items()
    ]


def _with_days_of_another(parts: Sequence[Part]) -> dict[str, str]:
    """Return the tables of dated counts that have a source's day again, with nothing to tell the two apart."""
    found: dict[str, str] = {}
    seen: dict[int, str] = {}
    for part in parts:
        headers = [anatomy.read(each.header) for each in part.columns]
        counts = [index for index, key in enumerate(part.keys) if input_of(key) in _COUNTS]
        if len(counts) < 2 or not any(naming.naming(each, _DATE) for each in headers):
            continue
        block, in_order = part.first_rows[:_COMPARED_ROWS], np.argsort(list(map(str, part.keys)))
        is_data = np.logical_or.reduce(
            [text.matches(cells.to_text(block.columns[at]), r"^[\d.,]*[1-9]") for at in counts]
        )
        block = block[np.flatnonzero(is_data & ~totals.by_label(block, range(len(in_order))))]
        telling = [
            at
            for at in in_order
            if at not in counts and (input_of(part.keys[at]) or naming.naming(headers[at], _APART))
        ]
        own = hashes.of_rows([block.cells(at) for at in telling], len(block))
        if len(np.unique(own)) < len(own):  # in a log with several such rows in one file, only whole rows tell
            own = hashes.of_rows([block.cells(at) for at in in_order], len(block))
        rows = dict(zip(own.tolist(), block.lines.labels, strict=True))
        if shared := next((each for each in rows if each in seen), None):
            found[part.name] = f"has in its row {rows[shared]} a source and a date that {seen[shared]} has too"
        seen |= dict.fromkeys(rows, part.name)
    return found


@cache
def _summary_words() -> set[str]:
    spelled = map(anatomy.words_of, meanings.words("total", "summary"))
    return {words[0] for words in spelled if len(words) == 1}


def _copies(parts: Sequence[Part], size: Callable[[Part], int], rows: int | None = None) -> Iterator[tuple[str, str]]:
    """Yield each table that has the size and the first rows of another. A data set's folders set theirs apart."""
    alike = defaultdict(list)
    for part in parts:
        alike[size(part), part.name.rpartition("/")[0] if "=" in part.name else ""].append(part)
    for rivals in (each for each in alike.values() if len(each) > 1):
        first: dict[bytes, str] = {}
        for part in rivals:
            if (earlier := first.setdefault(_digest(part, rows), part.name)) != part.name:
                copy, original = sorted((part.name, earlier), key=len, reverse=True)
                yield copy, f"holds the same table as {original}"


def _digest(part: Part, rows: int | None) -> bytes:
    digest = hashlib.blake2b()
    columns = part.first_rows[:rows].columns
    for key, column in sorted(zip(map(str, part.keys), columns, strict=True), key=lambda each: each[0]):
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
