"""A 2x2 table as a grid, with the test on one side and the reference on the other."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from bayes_batch.cells import meanings
from bayes_batch.infer.headers import anatomy
from bayes_batch.infer.question import Choice, Question
from bayes_batch.reshape.unpivot import unpivot_grid
from bayes_batch.rows import totals
from bayes_batch.spec.columns import Kind
from bayes_batch.tables import cells, text
from bayes_batch.tables.table import Table

_MOST_ROWS = 12


@dataclass(frozen=True)
class Grid:
    across: dict[int, str]  # the class of each column of counts
    down: dict[int, str]
    said_across: str  # all the words that stand with each side
    said_down: str

    @classmethod
    def of(cls, table: Table) -> "Grid | None":
        """Return the grid, if both sides have the same two classes, or a positive and a negative one."""
        block = table.head
        if not 2 <= len(block) <= _MOST_ROWS or not 3 <= len(table.columns) <= 8:
            return None
        if not _has_two_classes(table):
            return None
        texts = [cells.to_text(block.cells(index)).fill_null("").to_pylist() for index in range(len(table.columns))]
        for side in (0, 1):  # the first column may hold the name of the side
            across = {
                index: _class_of(header)
                for index, header in enumerate(table.headers)
                if index > side and _is_a_class(header)
            }
            counted = [
                row
                for row in range(len(block))
                if across and text.matches(pa.array([texts[min(across)][row]]), r"^\s*\d[\d,. ]*(\(.*\))?$")[0]
            ]
            down = {row: _class_of(texts[side][row]) for row in counted if _is_a_class(texts[side][row])}
            if _are_classes(list(across.values()), list(down.values())):
                corner = re.split(r"\s*[\\/|]\s*", " ".join(table.headers[: side + 1]), maxsplit=1)
                said_across = [*table.origin.titles[-1:], *corner[1:], *(table.headers[index] for index in across)]
                said_down = [corner[0], *(texts[index][row] for index in range(side + 1) for row in down)]
                return cls(
                    across,
                    down,
                    *(" ".join(each for each in said if each.lower() != "true") for said in (said_across, said_down)),
                )
        return None

    @property
    def _names_two_tests(self) -> bool:
        """Tell whether the side that says "test" also says which test, so that it may be the reference."""
        plain = {word for each in (*meanings.known(Kind.CLASS), "result") for word in anatomy.words_of(each)}
        said = min((self.said_across, self.said_down), key=_side)
        return bool(set(anatomy.words_of(said)) - plain - anatomy.listed("of_the_test"))

    def reference_side(self, reference_in: str | None) -> str:
        """Return "rows" or "columns", as the option or else the labels say."""
        across, down = (_side(said) for said in (self.said_across, self.said_down))
        if reference_in is None and (across == down or (max(across, down) < 1 and self._names_two_tests)):
            raise Question(
                "The table is a 2x2 grid, whose labels do not tell which side is the reference.",
                Choice({"reference_in": "columns"}, "Each column is a true class, and each row a result of the test."),
                Choice({"reference_in": "rows"}, "Each row is a true class, and each column a result of the test."),
            )
        return reference_in or ("columns" if across > down else "rows")

    def as_records(self, table: Table, reference_in: str | None) -> Table:
        in_columns = self.reference_side(reference_in) == "columns"
        return unpivot_grid(
            table,
            self.across,
            self.down,
            ("reference", "result", "count") if in_columns else ("result", "reference", "count"),
        )


def _has_two_classes(table: Table) -> bool:
    """Tell quickly whether two headers are known classes, or stand among the labels of the rows too."""
    labels = {
        _class_of(each) for column in table.head.columns[:2] for each in cells.to_text(column).to_pylist() if each
    }
    return (
        sum(_class_of(each) in labels or _class_of(each) in meanings.known(Kind.CLASS) for each in table.headers[1:])
        >= 2
    )


def _is_a_class(label: str) -> bool:
    return bool(label.strip()) and label.strip().casefold() not in ("all", "%") and not totals.says_total(label)


@lru_cache(maxsize=4096)
def _class_of(label: str) -> str:
    """Return the known word that a label ends in, as "Test (+)" does, or else the label without the name of a side."""
    spaced = " " + " ".join(
        re.sub(r"(?<=\w)([+-])$", r" \1", label.casefold().replace("−", "-").strip(" ()"))
        .replace("(", " ")
        .replace(":", " ")
        .split()
    )
    endings = {spaced[at + 1 :] for at, each in enumerate(spaced[:-1]) if each == " "}
    if known := endings & {*meanings.known(Kind.CLASS), "-"}:
        return {"-": "negative"}.get(word := max(known, key=len), word)
    first, _, rest = spaced.strip().partition(" ")
    return rest if rest and _side(first) else spaced.strip()


def _are_classes(across: list[str], down: list[str]) -> bool:
    known = meanings.known(Kind.CLASS)
    sides = [sorted(known.get(word, 2) for word in side if not np.isnan(known.get(word, 2))) for side in (across, down)]
    if sides == [[0, 1], [0, 1]]:  # but "Vaccinated: yes, no" is no test
        return set(across) == set(down) or set(down).isdisjoint(meanings.words("yes_or_no")) or set(down) == {"0", "1"}
    return len(set(across)) == len(across) == 2 and sorted(across) == sorted(down)


def _side(said: str) -> int:
    """Return 1 if the words are of a reference, as "reference test" is, -1 if they are of a test, and else 0."""
    words = set(anatomy.words_of(said))
    of_reference = words & anatomy.listed("of_the_reference") or words & {
        each for word in meanings.words("with_condition") for each in anatomy.words_of(word)
    }
    of_test = words & anatomy.listed("of_the_test")
    if of_reference and (of_test - {"test"} or {"vs", "versu"} & words):
        return -1 if words & {"predicted", "pred"} and not words & {"true", "actual"} else 0
    return 1 if of_reference else -bool(of_test)
