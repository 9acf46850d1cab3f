"""Whether a column's cells bear out a header that only weakly names an input."""

import numpy as np
import pyarrow as pa

from bayes_batch.inputs.cells.parsing import parse
from bayes_batch.inputs.headers.naming import Naming
from bayes_batch.spec.columns import Column, Kind, UsualSize

_LOOKED_AT = 2000  # cells
_LARGEST_STANDARD_ERROR = 0.25


def fits(cells: pa.Array, column: Column, naming: Naming) -> bool:
    if column.kind in (Kind.KEY, Kind.STEP):
        return True
    reading = parse(cells[:_LOOKED_AT], column.kind, ".")
    numbers = reading.numbers[~np.isnan(reading.numbers)]
    if column.kind in (Kind.COUNT, Kind.RESULT) and reading.refused.sum() > len(numbers):
        return False
    if column.kind is not Kind.RESULT and _number_the_rows(numbers):
        return False
    if naming.everyday and column.usual_size is UsualSize.ACCURACY and len(numbers):
        return bool(numbers.max() > _LARGEST_STANDARD_ERROR)
    return True


def _number_the_rows(numbers: np.ndarray) -> bool:
    """Tell whether the numbers are 1, 2, 3 and so on, in any order. A longer run may start anywhere."""
    if len(numbers) < 3 or (np.diff(np.sort(numbers)) != 1).any():
        return False
    return bool(numbers.min() == 1 or len(numbers) > 5)


def holds_values(cells: pa.Array, kind: Kind) -> bool:
    """Tell whether most of a column's filled cells can be read as that kind."""
    reading = parse(cells[:_LOOKED_AT], kind, ".")
    return bool(np.count_nonzero(~np.isnan(reading.numbers)) > reading.refused.sum())
