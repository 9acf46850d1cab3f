"""A 2x2 table, as a grid with the test on one side and the reference on the other."""

import re

from bayes_batch.spec import vocabulary
from bayes_batch.tables import cells
from bayes_batch.tables.table import Table


def _verdict(label: str | None) -> tuple[bool, str] | None:
    """Return whether a label ends in a positive or a negative word, and that word."""
    spaced = " " + " ".join(
        re.sub(r"(?<=\w)([+-])$", r" \1", (label or "").casefold().strip(" ()")).replace("(", " ").split()
    )
    found = [
        (len(word), name == "positive", word)
        for name in ("positive", "negative")
        for word in vocabulary.CELLS[name]
        if spaced.endswith(f" {word}")
    ]
    return max(found)[1:] if found else None


def is_grid(table: Table) -> bool:
    """Tell whether two headers, and two labels of the few rows, say positive and negative."""
    if len(table.head) > 4:
        return False
    across = {found for header in table.headers[1:] if (found := _verdict(header))}
    down = {found for label in cells.to_text(table.head.columns[0]).to_pylist() if (found := _verdict(label))}
    if any(sorted(positive for positive, _ in side) != [False, True] for side in (across, down)):
        return False
    return across == down or not any(
        word in vocabulary.CELLS["yes_or_no"] for _, word in down
    )  # "Vaccinated: yes, no" is no test
