"""What the user's own words in a column of results mean."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from bayes_batch.cells import meanings
from bayes_batch.cells.meanings import Codes
from bayes_batch.infer.headers import anatomy
from bayes_batch.infer.question import Choice, Question
from bayes_batch.messages import MEANING, VALUE, option, worded
from bayes_batch.rows.clues import Word
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Column, Kind
from bayes_batch.spec.conditions import EMPTY
from bayes_batch.spec.reading_options import MEANINGS, ReadingOptions
from bayes_batch.spec.request import Request
from bayes_batch.tables import text
from bayes_batch.tables.text import quoted

_MOST_ASKED = 8
_SIDES = {Kind.OUTCOME: ("defective", "good"), Kind.VALIDITY: ("valid",)}
_MEANS = {
    "positive": "It is a positive result.",
    "negative": "It is a negative result.",
    "defective": "It is a defect, or the event that is counted.",
    "good": "It is a good part, or no event.",
    "valid": "The specimen counts.",
    "invalid": "It is no result, and is counted apart.",
}
_BEYOND = re.compile(r"([<>≤≥]=?) ?(0[.,]\d+|\d+(?:[.,]\d\d?)?)")  # but not >1,000, which has two readings


def given(options: Mapping[Any, str], column: Column, beside: Iterable[tuple[Kind, str, Collection[str]]]) -> Codes:
    """Return the meanings that --code gives in one input's column, by tidy word. `result:1` is for that input alone."""
    shared, own = dict[str, str](), dict[str, str]()
    for written, meaning in options.items():
        name, colon, rest = str(written).partition(":")
        if colon and name in vocabulary.INPUTS:
            own |= {rest: meaning} if name == column.name else {}
        elif column.kind is not Kind.VALIDITY:
            shared |= {} if meaning == "valid" else {str(written): meaning}
        elif meaning in ("valid", "invalid") and written != EMPTY:
            shared[str(written)] = meaning
    return {**_own_part(_tidied(shared), column.kind, beside), **_tidied(own)}


def _tidied(stated: Mapping[str, str]) -> Codes:
    tidied = meanings.tidy(pa.array(list(stated), text.TEXT)).to_pylist() if stated else []
    return {"" if word == EMPTY else word: MEANINGS[each] for word, each in zip(tidied, stated.values(), strict=True)}


def holds_cycles(header: str) -> bool:
    """Tell whether a column holds the Ct values of a PCR."""
    words = anatomy.read(header).words
    return not anatomy.listed("cycles").isdisjoint(words) and anatomy.listed("of_a_scan").isdisjoint(words)


def _own_part(stated: Codes, kind: Kind, columns: Iterable[tuple[Kind, str, Collection[str]]]) -> Codes:
    """Return the part of --code that is meant for a column, where scores stand beside classes."""
    by_kind = {each: (header, seen) for each, header, seen in columns}
    if Kind.SCORE not in by_kind or kind is Kind.VALIDITY:
        return stated
    classes = {word for word in by_kind.get(Kind.CLASS, ("", ()))[1] if word.isdigit()}  # a score of 2 is no class 2
    no_signal = {word for word in _no_signal(by_kind[Kind.SCORE][0]) if stated.get(word) != 1}
    others = classes - no_signal if kind is Kind.SCORE else no_signal
    return {word: meaning for word, meaning in stated.items() if word not in others}


def _no_signal(header: str) -> tuple[str, ...]:
    """Return what an instrument may write among scores where it saw nothing."""
    return ("", *meanings.words("missing"), *(["0"] if holds_cycles(header) else []))


def infer(kind: Kind, header: str, seen: Collection[str], stated: Codes, request: Request) -> dict[str, float]:
    """Return the meanings that the vocabulary alone does not give: from the header, the cut-off and --code."""
    found = _by_header(header) if kind is Kind.OUTCOME else {}
    if "+" in seen and kind is not Kind.VALIDITY:
        found["-"] = 0.0
    if kind is Kind.SCORE:
        found |= {word: call for word in seen if (call := _decided(word, request)) is not None}
    else:  # whatever "yes" means, "no" means the opposite
        sides = {word: meanings.known(Kind.RESULT)[word] for word in meanings.words("yes_or_no") if word in seen}
        for word in sides.keys() & stated.keys() if len(sides) == 2 and kind is not Kind.VALIDITY else ():
            opposite = [other for other, side in sides.items() if side != sides[word] and not np.isnan(stated[word])]
            found |= dict.fromkeys(opposite, 1 - stated[word])
    return found | dict(stated)


def _decided(word: str, request: Request) -> float | None:
    """Return the result of a score such as >100, if it lies on the same side of every cut-off."""
    if not (found := _BEYOND.fullmatch(word)) or not request.cutoffs:
        return None
    sign = -1 if request.low_is_positive else 1
    limit, cutoffs = sign * float(found[2].replace(",", ".")), [sign * each for each in request.cutoffs]
    if (found[1][0] in ">≥") == (sign > 0):
        return 1.0 if limit >= max(cutoffs) else None
    return 0.0 if limit < min(cutoffs) or (limit == min(cutoffs) and found[1] in ("<", ">")) else None


def _by_header(header: str) -> dict[str, float]:
    """Return what yes and no mean under a header that names one meaning, such as Defective or Passed."""
    words = f" {' '.join(anatomy.read(header).words)} "
    sides = set()
    names = [(name, 1) for name in (*meanings.words("defective"), "positive", "event")]
    names += [(name, 0) for name in (*meanings.words("good"), "defect free")]
    for name, side in sorted(names, key=lambda each: -len(each[0])):  # so that "not ok" is not also "ok"
        if (spelled := f" {' '.join(anatomy.words_of(name))} ") in words:
            words = words.replace(spelled, " ")
            sides.add(side)
    sides.update(side for name, side in names if len(name) > 1 and name in words and len(sides) == 1)  # PassOrFail
    if len(sides) != 1 or not anatomy.listed("negations").isdisjoint(words.split()):
        return {}
    yes_or_no = {word: meanings.known(Kind.RESULT)[word] for word in meanings.words("yes_or_no")}
    return yes_or_no if 1 in sides else {word: 1 - meaning for word, meaning in yes_or_no.items()}


def questions(
    column: Column,
    header: str,
    seen: Mapping[str, Word],
    codes: Codes,
    stated: Collection[str],
    options: ReadingOptions,
) -> Iterator[Question]:
    """Ask about each word that has no sure meaning. `stated` are the words that the user has given one."""
    kind = column.kind
    usual = {**meanings.known(kind), **codes}
    unknown = [word for word in seen if word not in usual] if kind.is_coded else []
    if kind is Kind.SCORE:
        unknown = _unknown_among_scores(header, seen, codes)
    doubtful = (
        [word for word in seen if word in _no_signal(header)] if options.positive and holds_cycles(header) else []
    )
    unknown += [word for word in (*doubtful, *_doubtful(kind, seen)) if word not in (*stated, *unknown)]
    if options.closed and kind.is_coded:
        is_a_score = kind is Kind.SCORE
        new = [word for word in seen if word and not (is_a_score and (word in codes or word == "0"))]
        unknown += [word for word in new if word not in (*stated, *unknown) and word in usual]
    if len(unknown) > _MOST_ASKED:
        some = ", ".join(quoted(seen[word].written) for word in unknown[:4])
        yield Question(
            f"{quoted(header)} holds many values that are not known, such as {some}.",
            Choice({"ignore": [header]}, f"It is not the input {column.name}."),
            footnote=worded("If it is, pass ", option(code={VALUE: MEANING}), " for each value."),
        )
        return
    for word in unknown:
        cell, value = seen[word].cell, seen[word].written or EMPTY
        what = f"holds {quoted(value)}" if word else "is empty"
        why = (
            "which may mean no signal or no result"
            if kind is Kind.SCORE or word in doubtful
            else "whose meaning is not known"
        )
        why = "which the saved reading does not have" if options.closed else why
        choices = (Choice({"code": {value: each}}, _MEANS[each]) for each in (*_sides(kind), "invalid"))
        yield Question(f"{cell} ({header}) {what}, {why}.", *choices)
    if kind is Kind.OUTCOME and "" in seen and "" not in stated and not unknown and 0 not in map(usual.get, seen):
        yield Question(
            f"{seen[''].cell} ({header}) is empty, and no cell of its column says that a part is good.",
            Choice({"default": {column.name: "good"}}, "An empty cell is a good part."),
            Choice({"code": {EMPTY: "invalid"}}, "An empty cell is a part that was not inspected."),
        )


def _sides(kind: Kind) -> tuple[str, ...]:
    return _SIDES.get(kind, ("positive", "negative"))


def _doubtful(kind: Kind, seen: Collection[str]) -> list[str]:
    """Return the listed words that, beside their neighbours, may not have their usual meaning."""
    found = []
    if (
        "0" not in seen
        and kind.is_coded
        and kind is not Kind.SCORE
        and any(each.isdigit() for each in set(seen) - {"1"})
    ):
        found.append("1")  # which is the first of the codes 1 and 2, and no flag
    if not set(meanings.words("reactive")).isdisjoint(seen):
        found += meanings.words("non_reactive")
    return [word for word in found if word in seen]


def _unknown_among_scores(header: str, seen: Collection[str], codes: Codes) -> list[str]:
    """Return the words that need a meaning. Among Ct values, so may those that elsewhere are a number or a gap."""
    usual = {**meanings.known(Kind.SCORE), **codes}
    unknown = [word for word in seen if word not in usual and not re.fullmatch(r"-?[\d.]+", word)]
    if holds_cycles(header):
        unknown += [word for word in seen if word and word not in codes and word in _no_signal(header)]
        if "" in seen and "" not in codes and not unknown and 0 not in map(usual.get, seen):
            unknown.append("")
    return unknown


def meaning_of(kind: Kind, number: float | None) -> str:
    """Return a meaning as --code spells it."""
    return dict(zip((1.0, 0.0), _sides(kind), strict=False)).get(np.nan if number is None else number, "invalid")


def in_words(kind: Kind, seen: Mapping[str, Word], codes: Codes) -> str:
    """Say what each word of a column was taken for."""
    usual = {**meanings.known(kind), **codes}
    names = {word: meaning_of(kind, usual[word]) for word in seen if word in usual}
    told = {word: name for word, name in names.items() if word != name and (word or word in codes)}
    return ", ".join(f"{seen[word].written or EMPTY} is {name}" for word, name in told.items())
