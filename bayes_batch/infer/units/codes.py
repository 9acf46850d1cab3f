"""What the user's own words in a column of results mean."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np
import pyarrow as pa

from bayes_batch.cells import meanings
from bayes_batch.cells.meanings import Codes
from bayes_batch.errors import Question
from bayes_batch.infer.headers import anatomy, naming
from bayes_batch.rows.clues import Word
from bayes_batch.spec.columns import Kind
from bayes_batch.spec.reading_options import MEANINGS
from bayes_batch.tables import text
from bayes_batch.tables.text import listed, quoted

_MOST_ASKED = 8
_EMPTY = "empty"  # in --code, the word for a cell with nothing in it
_SIDES = {Kind.OUTCOME: ("defective", "good")}


def given(options: Mapping[Any, str]) -> dict[str, float]:
    """Return the meanings of --code, by tidy word."""
    tidied = meanings.tidy(pa.array(list(map(str, options)), text.TEXT)).to_pylist() if options else []
    found = dict(zip(tidied, (MEANINGS[each] for each in options.values()), strict=True))
    return found | ({"": found[_EMPTY]} if _EMPTY in found else {})


def holds_cycles(header: str) -> bool:
    """Tell whether a column holds the Ct values of a PCR."""
    words = anatomy.read(header).words
    return not anatomy.listed("cycles").isdisjoint(words) and anatomy.listed("of_a_scan").isdisjoint(words)


def shared_out(stated: Codes, columns: Iterable[tuple[Kind, str, Collection[str]]]) -> dict[Kind, Codes]:
    """Return the part of --code that is meant for the scores, and the part for the classes beside them."""
    by_kind = {kind: (header, seen) for kind, header, seen in columns}
    if Kind.SCORE not in by_kind:
        return {}
    header, _ = by_kind[Kind.SCORE]
    classes = {word for word in by_kind.get(Kind.CLASS, ("", ()))[1] if word.isdigit()}  # a score of 2 is no class 2
    no_signal = {word for word in _no_signal(header) if stated.get(word) != 1}
    return {
        Kind.SCORE: {word: meaning for word, meaning in stated.items() if word not in classes - no_signal},
        Kind.CLASS: {word: meaning for word, meaning in stated.items() if word not in no_signal},
    }


def _no_signal(header: str) -> tuple[str, ...]:
    """Return what an instrument may write among scores where it saw nothing."""
    return ("", *meanings.words("missing"), *(["0"] if holds_cycles(header) else []))


def infer(kind: Kind, header: str, seen: Collection[str], stated: Codes) -> dict[str, float]:
    """Return the meanings that the vocabulary alone does not give: from --code, the header, and a word's partner."""
    found = _by_header(header) if kind is Kind.OUTCOME else {}
    for word, partner in (*zip(meanings.words("non_reactive"), meanings.words("reactive"), strict=True), ("-", "+")):
        if partner in seen:
            found[word] = 0.0
    usual = {**meanings.known(kind), **found}
    pair = [word for word in seen if not np.isnan(stated.get(word, usual.get(word, 0)))]
    if kind.is_coded and kind is not Kind.SCORE and len(pair) == 2:
        for coded, other in (pair, pair[::-1]):
            # A new word for "positive" does not make "positive" itself negative.
            if coded in stated and (coded in usual or other not in usual or other in meanings.words("yes_or_no")):
                found[other] = 1 - stated[coded]
    return found | dict(stated)


def _by_header(header: str) -> dict[str, float]:
    """Return what yes and no mean under a header such as Defective or Passed."""
    read = anatomy.read(header)
    bad, good = (naming.mentions(read, meanings.words(name)) for name in ("defective", "good"))
    bad |= naming.mentions(read, ("positive", "event"))
    if bad == good and not naming.mentions(read, ("not ok", "no good", "n.i.o", "non conforme", "non conforming")):
        return {}
    if naming.mentions(read, ("no defect", "defect free")):
        bad = False
    elif bad and good and read.words[0] in ("ok", "i"):  # as in "OK / not OK"
        return {}
    yes_or_no = {word: meanings.known(Kind.RESULT)[word] for word in meanings.words("yes_or_no")}
    return yes_or_no if bad else {word: 1 - meaning for word, meaning in yes_or_no.items()}


def questions(kind: Kind, header: str, seen: Mapping[str, Word], codes: Codes) -> Iterator[Question]:
    """Ask about each word that has no meaning yet, once."""
    usual = {**meanings.known(kind), **codes}
    one, zero = _SIDES.get(kind, ("positive", "negative"))
    unknown = [each for word, each in seen.items() if word not in usual]
    if kind is Kind.SCORE:
        unknown = _unknown_among_scores(header, seen, codes)
    if len(unknown) > _MOST_ASKED:
        some = ", ".join(quoted(each.written) for each in unknown[:4])
        advice = (
            f"If it is the wrong column, name the right one with --map. Otherwise give --code VALUE={one} for each."
        )
        yield Question(f"{quoted(header)} holds many values that are not known, such as {some}. {advice}")
    elif len(unknown) == 2 and kind is not Kind.SCORE and all(np.isnan(usual.get(word, np.nan)) for word in seen):
        first, second = (each.written for each in sorted(unknown, key=lambda each: each.count))
        a, b = sorted([first, second])
        yield Question(
            f"Which of {quoted(a)} and {quoted(b)} is {one}? Pass {_option(a, one)} or {_option(b, one)}.",
            {"code": {first: one}},
            {"code": {second: one}},
        )
    else:
        likeliest = {each.written: _resembled(each.written, usual, one, zero) for each in unknown}
        if kind is Kind.SCORE and unknown:
            silent = [each for word, each in seen.items() if word in meanings.words("no_signal")]
            silent += [each for word, each in seen.items() if word.startswith(">") and holds_cycles(header)]
            if not silent and not any(usual.get(word) == 0 for word in seen):  # most specimens give no signal
                silent = [max(unknown, key=lambda each: each.count)]
            likeliest |= {each.written: zero for each in silent}
        for each in unknown:
            order, value = list(dict.fromkeys([likeliest[each.written], "invalid", one, zero])), each.written or _EMPTY
            what = f"holds {quoted(value)}, which is not known" if each.written else "is empty"
            if kind is Kind.SCORE:
                what = f"{what.removesuffix(', which is not known')}, which may mean no signal or no result"
            yield Question(
                f"{each.cell} ({header}) {what}. Pass {listed([_option(value, meaning) for meaning in order], 'or')}.",
                *({"code": {value: meaning}} for meaning in order),
            )


def _unknown_among_scores(header: str, seen: Mapping[str, Word], codes: Codes) -> list[Word]:
    """Return the words that need a meaning. Among Ct values, so may those that elsewhere are a number or a gap."""
    usual = {**meanings.known(Kind.SCORE), **codes}
    unknown = [word for word in seen if word not in usual and not re.fullmatch(r"-?[\d.]+", word)]
    if holds_cycles(header):
        unknown += [word for word in seen if word and word not in codes and word in _no_signal(header)]
        if "" in seen and "" not in codes and not unknown and not any(usual.get(word) == 0 for word in seen):
            unknown.append("")
    return [seen[word] for word in unknown]


def _resembled(written: str, usual: Codes, one: str, zero: str) -> str:
    """Return the meaning of the word that this one misspells or ends in, or else "invalid"."""
    written, long_ones = written.casefold(), sorted((word for word in usual if len(word) > 4), key=len, reverse=True)
    near = get_close_matches(written, long_ones, 1, 0.85) or [
        each for each in long_ones if written.endswith(f" {each}")
    ]
    return {1.0: one, 0.0: zero}.get(usual[near[0]], "invalid") if near else "invalid"


def _option(written: str, meaning: str) -> str:
    return f"--code {written if written.isalnum() else quoted(written)}={meaning}"


def in_words(kind: Kind, seen: Mapping[str, Word], codes: Codes) -> str:
    """Say what each word of a column was taken for."""
    usual = {**meanings.known(kind), **codes}
    one, zero = _SIDES.get(kind, ("positive", "negative"))
    names = {word: {1.0: one, 0.0: zero}.get(usual[word], "invalid") for word in seen if word in usual}
    told = {word: name for word, name in names.items() if word != name and (word or word in codes)}
    return ", ".join(f"{seen[word].written or _EMPTY} is {name}" for word, name in told.items())
