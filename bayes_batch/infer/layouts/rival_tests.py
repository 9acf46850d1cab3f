"""The headers of several tests in one row, such as "Current sensitivity" and "Proposed sensitivity"."""

import re
from collections.abc import Sequence

from bayes_batch.spec import vocabulary


def columns_by_test(headers: Sequence[str]) -> dict[str, dict[str, int]]:
    """Return each test's name with its columns, by their headers without that name. It is empty for a single test."""
    names = [name for name in _before(headers, "sensitivity") if name in _before(headers, "specificity")]
    tests: dict[str, dict[str, int]] = {name: {} for name in names}
    for index, header in enumerate(headers):
        if own := [name for name in names if re.match(rf"{re.escape(name)}[\s_:-]", header)]:
            name = max(own, key=len)
            tests[name][header[len(name) :].strip(" _:-").lower()] = index
    return tests if len(tests) > 1 else {}


def _before(headers: Sequence[str], entry: str) -> list[str]:
    """Return the words that stand before an input's name, in each header that has any."""
    names = "|".join(map(re.escape, vocabulary.RESEMBLING[entry] + vocabulary.INPUTS[entry]["short"]))
    found = (re.match(rf"(?i)(.+?)[\s_:-]+(?:{names})(?![^\W_])", header) for header in headers)
    return list(dict.fromkeys(each[1] for each in found if each))
