"""What the user's own words in a column of results mean."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from bayes_batch.errors import Question
from bayes_batch.inputs.cells import meanings
from bayes_batch.inputs.cells.meanings import Codes
from bayes_batch.inputs.headers import anatomy, naming
from bayes_batch.inputs.units.clues import Word
from bayes_batch.spec.columns import Kind
from bayes_batch.spec.reading import MEANINGS
from bayes_batch.tables import text
from bayes_batch.tables.text import listed, quoted

_MOST_ASKED = 8
_SIDES = {Kind.OUTCOME: ("defective", "good")}


def given(options: Mapping[Any, str]) -> dict[str, float]:
    """Return the meanings of --code, by tidy word."""
    tidied = meanings.tidy(pa.array(list(map(str, options)), text.TEXT)).to_pylist() if options else []
    return dict(zip(tidied, (MEANINGS[each] for each in options.values()), strict=True))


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
        for each in unknown:
            order = (zero, "invalid", one) if kind is Kind.SCORE else ("invalid", one, zero)
            yield Question(
                f"{each.cell} ({header}) holds {quoted(each.written)}, which is not known. "
                f"Pass {listed([_option(each.written, meaning) for meaning in order], 'or')}.",
                *({"code": {each.written: meaning}} for meaning in order),
            )


def _option(written: str, meaning: str) -> str:
    return f"--code {written if written.isalnum() else quoted(written)}={meaning}"


def in_words(kind: Kind, seen: Mapping[str, Word], codes: Codes) -> str:
    """Say what each word of a column was taken for."""
    usual = {**meanings.known(kind), **codes}
    one, zero = _SIDES.get(kind, ("positive", "negative"))
    names = {word: {1.0: one, 0.0: zero}.get(usual[word], "invalid") for word in seen if word in usual}
    return ", ".join(f"{seen[word].written} is {name}" for word, name in names.items() if word and word != name)
