"""The numbers that the rows of a block give."""

from collections.abc import Iterator, Mapping

import numpy as np

from bayes_batch.spec.columns import NamedNumbers
from bayes_batch.tables.arrays import Floats, Mask


class RowNumbers(Mapping[str, Floats]):
    """Numbers by name, where a name that nothing gave is NaN in every row."""

    def __init__(self, known: NamedNumbers, length: int, forms: Mapping[str, Mask] = {}) -> None:
        self._known, self._length, self._forms = known, length, forms

    def like(self, known: NamedNumbers) -> "RowNumbers":
        """Return other numbers of the same rows."""
        return RowNumbers(known, self._length, self._forms)

    def taken_from(self, *leads: str) -> Mask:
        """Return the rows whose figures are from a form that begins with one of those inputs."""
        return np.logical_or.reduce(
            [np.zeros(self._length, bool), *(self._forms[name] for name in leads if name in self._forms)]
        )

    def __getitem__(self, name: str) -> Floats:
        return self._known[name] if name in self._known else np.broadcast_to(np.nan, self._length)

    def __contains__(self, name: object) -> bool:
        return name in self._known

    def __iter__(self) -> Iterator[str]:
        return iter(self._known)

    def __len__(self) -> int:
        return len(self._known)
