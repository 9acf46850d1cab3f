"""Several tests on the same specimens, each set against the first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayes_batch.analyses.analysis import Calculation
from bayes_batch.analyses.pooling import records
from bayes_batch.analyses.pooling.entries import Figures
from bayes_batch.analyses.pooling.rows import PooledRows
from bayes_batch.analyses.reducers import Reducer
from bayes_batch.formulas import paired
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.request import FOUR_CELLS
from bayes_batch.spec.results import Result, Values
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Mask

_SIDES = {"sensitivity": 1, "specificity": 0}


def pairs(own: Floats, first: Floats, truth: Floats, weight: Floats) -> Figures:
    """Return what each specimen adds to a comparison. The results and the truth are 1, 0 or NaN."""
    figures: Figures = {}
    for side, right in _SIDES.items():
        counts = weight * ((truth == right) & ~np.isnan(own + first))
        figures |= {
            f"{side} only own": counts * ((own == right) & (first != right)),
            f"{side} only first": counts * ((own != right) & (first == right)),
            f"{side} pairs": counts,
        }
    return figures


def differences(sums: Figures, is_first: Mask, level: float) -> Values:
    """Return the differences that the sums of `pairs` show."""
    values: Values = {}
    for side in _SIDES:
        total = np.where(is_first, 0, sums[f"{side} pairs"])
        found, (low, high) = paired.difference(sums[f"{side} only own"], sums[f"{side} only first"], total, level)
        values |= {f"{side}_difference": found, f"{side}_difference_low": low, f"{side}_difference_high": high}
    return values


def agreement(counts: Values, level: float) -> Values:
    tp, fn, fp, tn = (counts[name] for name in FOUR_CELLS)
    kappa, (low, high) = paired.kappa(tp, fp, fn, tn, level)
    return {"overall_agreement": (tp + tn) / (tp + fn + fp + tn), "kappa": kappa, "kappa_low": low, "kappa_high": high}


@dataclass(frozen=True)
class Tests:
    """The columns of results or scores. With several, each group gets a row for each, named in a further column."""

    layout: Layout
    name: str  # of the input

    @property
    def pieces(self) -> list[str]:
        return [piece for piece, each in self.layout.bindings.items() if each.column.name == self.name]

    @property
    def are_several(self) -> bool:
        return len(self.pieces) > 1

    def read(self, rows: CheckedRows, piece: str) -> Floats:
        return records.read_classes(rows, replace(rows.bindings[piece].column, name=piece))

    def side_by_side(self, each: Sequence[Figures]) -> Figures:
        """Return the figures of all the tests, with a number after the names of the later ones'."""
        return {f"{name} {at}" if at else name: values for at, own in enumerate(each) for name, values in own.items()}

    def one_under_another(self, figures: Figures) -> Figures:
        """Return those figures with a row for each test, where there was one row for all."""
        if not self.are_several:
            return figures
        names = [name for name in figures if f"{name} 1" in figures]
        each = range(len(self.pieces))
        return {
            name: np.column_stack([figures[f"{name} {at}" if at else name] for at in each]).ravel() for name in names
        }

    def for_each(self, pool: PooledRows) -> tuple[PooledRows, Mask]:
        """Return each entry once for each test, and which of them are of the first."""
        if not self.are_several:
            return pool, np.ones(len(pool), bool)
        number = np.tile(np.arange(len(self.pieces)), len(pool))
        pool = pool[np.arange(len(pool)).repeat(len(self.pieces))]
        headers = [" ".join(self.layout.header_of(piece).split()) for piece in self.pieces]
        return replace(pool, block=pool.block.with_column(text.pick(headers, number))), number == 0

    def calculation(
        self, results: tuple[Result, ...], reducer: Reducer, notices: tuple[str, ...], shown: tuple[int, ...]
    ) -> Calculation:
        if not self.are_several:
            return Calculation(results, reducer, notices, shown)
        return Calculation(
            results, reducer, notices, (*shown, len(self.layout.columns)), ("test",), groups_overlap=True
        )
