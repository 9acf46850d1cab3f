"""How strongly a header names an input."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import IntEnum
from functools import cache, lru_cache

from bayes_batch.infer.headers.anatomy import Header, listed, spelling_of, words_of
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Column, Kind

_LONGEST_NAME = 6  # words
_FILLERS = {
    Kind.COUNT: "fillers_of_a_count",
    **dict.fromkeys((Kind.KEY, Kind.VALIDITY), "fillers_of_a_name"),
    Kind.STEP: "numbering",
    **dict.fromkeys((Kind.CLASS, Kind.OUTCOME), "fillers_of_a_result"),
    Kind.PROBABILITY: "fillers_of_a_probability",
}


class Rank(IntEnum):
    """The evidence that a column is an input. The lowest wins."""

    MAPPED = 0
    NAME = 1
    WEAK = 2  # an abbreviation, an everyday word, or a name after other words: Sens, Total, Pooled sensitivity
    TWO_LETTERS = 3  # SE


@dataclass(frozen=True)
class Naming:
    rank: Rank
    length: int  # how many of the header's words are the name
    further: bool = False  # whether other words stand before it
    everyday: bool = False


@cache
def _lists() -> dict[str, dict[str, str]]:
    """Return for each known name the vocabulary's entries that have it, and in which of their lists."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for entry, lists in vocabulary.INPUTS.items():
        for kind, names in lists.items():
            for name in names:
                found["".join(words_of(name))].setdefault(entry, kind)
    return dict(found)


@cache
def _everyday(entry: str) -> frozenset[str]:
    return frozenset(map(spelling_of, vocabulary.INPUTS[entry].get("everyday", ())))


@cache
def _fillers(kind: Kind | None) -> frozenset[str]:
    """Return the words that may stand around the name of an input of that kind, or of any kind."""
    return listed("fillers").union(*(listed(name) for each, name in _FILLERS.items() if kind in (each, None)))


@lru_cache(maxsize=16_384)
def _known_names(words: tuple[str, ...]) -> list[tuple[int, int, dict[str, str]]]:
    """Return where each known name starts and stops among the words, of those that only fillers follow."""
    found = []
    for stop in range(len(words), 0, -1):
        for start in range(max(stop - _LONGEST_NAME, 0), stop):
            if entries := _lists().get("".join(words[start:stop])):
                found.append((start, stop, entries))
        if words[stop - 1] not in _fillers(None):
            break
    return found


def is_known(header: Header) -> bool:
    """Tell whether the header could name any input of any analysis."""
    return bool(_known_names(header.words))


def could_name_any_input(header: Header) -> bool:
    """Tell whether the header could name an input, a piece of one, or its interval."""
    if is_known(header) or is_conditional(header) or _known_names(header.words[:-1]) or interval_part(header, None):
        return True
    return not (listed("interval") | listed("lower") | listed("upper")).isdisjoint(header.words)


@lru_cache(maxsize=16_384)
def naming(header: Header, column: Column) -> Naming | None:
    """Return how the header names the column, if it does."""
    if not _suits(header, column) or (column.published and interval_part(header, column)):
        return None
    found = list(_namings(header.words, header.spelled, column, with_unit=header.per is not None))
    return min(found, key=lambda each: (each.rank, -each.length), default=None)


def _suits(header: Header, column: Column) -> bool:
    """Tell whether the header's unit and remark leave it a column of that kind."""
    if listed("other_remark").intersection(header.remark):
        return False
    if column.name == "count" and not listed("fillers_of_a_count").issuperset(header.remark):  # Quantity (ng)
        return False
    if column.kind is Kind.COUNT:
        return not header.per and not listed("thousands").intersection(header.remark)
    if column.kind is Kind.PROBABILITY:
        return bool(header.per) or not (header.remark == ("n",) or header.unit)
    return column.kind is not Kind.KEY or not header.per


def _namings(words: tuple[str, ...], spelled: str, column: Column, with_unit: bool) -> Iterator[Naming]:
    fillers = _fillers(column.kind)
    entries = column.entries + (column.entries_with_unit if with_unit else ())
    if with_unit:
        fillers |= {"of", "total"}
    for start, stop, known in _known_names(words):
        before, after = words[:start], words[stop:]
        if not fillers.issuperset(after):
            continue
        for entry in known.keys() & {*entries, *column.lesser_entries}:
            # "Defects" is a name, but the singular "Defect" is an everyday word.
            kind = "everyday" if spelled in _everyday(entry) else known[entry]
            numbered = column.kind is Kind.COUNT and not listed("numbering").isdisjoint(after)
            if numbered and "".join(words[start:stop]) in _everyday(entry):  # "Sample no"
                continue
            weak = kind != "names" or numbered or entry in column.lesser_entries
            rank = Rank.NAME if not weak else Rank.WEAK if len("".join(words[start:stop])) > 2 else Rank.TWO_LETTERS
            found = Naming(rank, stop - start, everyday=kind == "everyday")
            if fillers.issuperset(before) and not _may_be_denied(before, words[start:stop]):
                yield found
            elif not (found.everyday or _is_another_quantity(before, "".join(words[start:stop]))):
                yield replace(found, rank=max(found.rank, Rank.WEAK), further=True)


def _may_be_denied(before: tuple[str, ...], name: tuple[str, ...]) -> bool:
    """Tell whether "no" may deny a name, as in "No defect", where it could also stand for its number."""
    return before[-1:] == ("no",) and name in (("good",), ("ok",), ("defect",))


def _is_another_quantity(before: tuple[str, ...], name: str) -> bool:
    return name in listed("only_alone") or not listed("other_quantity").isdisjoint(before)


def _is_plainly(words: tuple[str, ...], column: Column) -> bool:
    return any(not each.further for each in _namings(words, "", column, with_unit=False))


def is_conditional(header: Header) -> bool:
    """Tell whether a header is of the chance of a finding: `Conditional: normal CK`, or `P(normal CK | genotype)`."""
    in_symbols = header.words == ("p",) and "given" in header.remark
    return in_symbols or not listed("conditional").isdisjoint(header.words[:2])


def is_factor(header: Header, column: Column) -> bool:
    """Tell whether the header is one of a series: `lr2`, or `Conditional: normal CK`."""
    if column.name == "defect_rate" and is_conditional(header):
        return True
    return len(header.words) > 1 and header.words[-1].isdigit() and _is_plainly(header.words[:-1], column)


@lru_cache(maxsize=16_384)
def interval_part(header: Header, column: Column | None) -> str | None:
    """Return "low", "high", "ci", "se" or "n" if the header is that part of the column's interval, or of any."""
    everything = header.words + header.remark
    for part, endings in (("se", vocabulary.HEADERS["standard_error"]), ("n", ("sample size",))):
        for ending in map(words_of, endings if column and part in column.interval_columns else ()):
            if column and everything[-len(ending) :] == ending and _is_plainly(everything[: -len(ending)], column):
                return part
    bounds = [part for part, name in (("low", "lower"), ("high", "upper")) if listed(name).intersection(everything)]
    if not bounds and listed("interval").isdisjoint(header.words):
        return None
    parts = listed("interval") | listed("lower") | listed("upper") | listed("around_a_limit")
    rest = tuple(word for word in everything if word not in parts)
    if not (any(_namings(rest, "", column, with_unit=False)) if column else not rest):
        return None
    if len(bounds) == 1:
        return bounds[0]
    return "ci" if parts.intersection(header.words) else None


def mentions_interval(header: Header) -> bool:
    return not listed("interval").isdisjoint(header.remark)


def mentions(header: Header, names: tuple[str, ...]) -> bool:
    """Tell whether any of the names stands anywhere among the header's words."""
    spaced = f" {' '.join(header.words)} "
    return any(f" {' '.join(words_of(name))} " in spaced for name in names)


def full_names(column: Column) -> tuple[str, ...]:
    return tuple(name for entry in column.entries for name in vocabulary.INPUTS[entry].get("names", ()))


def nearly_spells(header: Header, column: Column) -> bool:
    """Tell whether the header is a long name of the column, misspelled."""
    spelled = "".join(word for word in header.words if word not in _fillers(column.kind))
    names = {"".join(words_of(name)) for name in full_names(column)}
    return spelled not in _lists() and any(
        len(name) >= 7 and abs(len(name) - len(spelled)) <= 2 and SequenceMatcher(None, spelled, name).ratio() >= 0.8
        for name in names
    )


def is_estimate(written: str) -> bool:
    """Tell whether a header, under a wider one or beside its interval, says only that it is the figure itself."""
    return "".join(words_of(written)) in listed("estimate")
