"""Words in cells that stand for one of two things: positive or negative, defective or good, serial or parallel."""

from collections.abc import Mapping
from functools import cache
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.cells import spellings
from bayes_batch.cells.parsed import ParsedCells
from bayes_batch.problems import rules
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Kind
from bayes_batch.tables import text
from bayes_batch.tables.arrays import to_floats, to_mask

Codes: TypeAlias = Mapping[str, float]  # tidy words, each with 1, 0, or NaN for a result that is neither


def tidy(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_rtrim(spellings.tidy(texts), "."), r"^(-?\d+)\.0+$", r"\1").fill_null("")


@cache
def words(*lists: str) -> tuple[str, ...]:
    """Return some of the vocabulary's lists of cell words, tidied."""
    return tuple(tidy(pa.array([word for name in lists for word in vocabulary.CELLS[name]], text.TEXT)).to_pylist())


@cache
def known(kind: Kind) -> Codes:
    """Return the words that need no explaining in a column of that kind."""
    if kind is Kind.VALIDITY:
        denials = set(words("yes_or_no")).intersection(words("negative"))
        valid = dict.fromkeys(("", *words("valid", "good", "positive")), 1.0)
        return valid | dict.fromkeys((*words("invalid", "defective"), *denials), np.nan)
    found = dict.fromkeys(("", *words("missing")), np.nan)
    if kind is Kind.RULE:
        return found | dict.fromkeys(words("serial"), 1.0) | dict.fromkeys(words("parallel"), 0.0)
    found |= dict.fromkeys(words("positive"), 1.0) | dict.fromkeys(words("negative"), 0.0)
    if kind is Kind.RESULT:
        return found
    found |= dict.fromkeys(words("invalid"), np.nan) | {"-": np.nan}
    if kind is Kind.CLASS:
        found |= dict.fromkeys(words("with_condition"), 1.0) | dict.fromkeys(words("without_condition"), 0.0)
        unclear: tuple[str, ...] = ("-",)  # which may be a test that was not done
    elif kind is Kind.OUTCOME:
        found |= dict.fromkeys(words("defective"), 1.0) | dict.fromkeys(words("good"), 0.0)
        unclear = (*words("yes_or_no"), "error")  # whether "yes" is a defect depends on the header
    else:
        unclear = words("yes_or_no")
    return {word: meaning for word, meaning in found.items() if word not in unclear}


def read(texts: pa.Array, kind: Kind, codes: Codes) -> ParsedCells:
    meanings, tidied = {**known(kind), **codes}, tidy(texts)
    found = pc.index_in(tidied, pa.array(list(meanings), text.TEXT))
    parsed = ParsedCells(to_floats(pa.array(list(meanings.values())).take(found)).copy())
    unread = to_mask(found.is_null())
    excel_error = text.matches(tidied, "^#")
    parsed.refuse(rules.EXCEL_ERROR, np.flatnonzero(unread & excel_error))
    parsed.refuse(rules.UNREADABLE, np.flatnonzero(unread & ~excel_error))
    return parsed
