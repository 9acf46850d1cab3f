"""Specimens with a score, counted into a 2x2 table at each cut-off."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_batch.analyses.diagnostic import comparing
from bayes_batch.analyses.diagnostic.comparing import Tests
from bayes_batch.analyses.diagnostic.specimens import true_classes
from bayes_batch.analyses.pooling import records
from bayes_batch.analyses.pooling.entries import Figures
from bayes_batch.analyses.pooling.groups import named_rows
from bayes_batch.analyses.pooling.rows import Keys
from bayes_batch.formulas import paired
from bayes_batch.formulas.roc import Roc
from bayes_batch.messages import VALUE, advised, option, worded
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.recorder import ProblemRecorder, figure
from bayes_batch.spec.columns import Column, Combination, Kind
from bayes_batch.spec.results import Values
from bayes_batch.tables.arrays import Floats, Integers, rows_of
from bayes_batch.tables.groups import Groups

SCORE = Column(
    "score",
    Kind.SCORE,
    "A number that --cutoff makes positive or negative.",
    lesser_entries=("result", "candidate"),
    several=Combination.COMPARED,
)
EVERY_CUTOFF = "all"
_MOST_CYCLES = 60
_MOST_POINTS = 200  # of a ROC curve, as it is drawn

LOW_AUC = Rule(
    "low-auc",
    "The AUC is below 0.5, so the scores may run the other way.",
    "{cell} has an AUC of {auc}, which is worse than chance. Do the scores run the other way? {advice}",
    Status.WARNING,
)
TOO_MANY_CYCLES = Rule(
    "too-many-cycles",
    f"A Ct value is above {_MOST_CYCLES}.",
    advised(
        "{cell} holds {value}, which is more cycles than a PCR runs.",
        "Mend it, or pass ",
        option(code={VALUE: "negative"}),
        ".",
    ),
)


class ScoreCounts(NamedTuple):
    group: Integers  # of each 2x2 table
    values: Values  # each table's cut-off and cells, and its group's AUC
    curves: pd.DataFrame  # the ROC curves, by "group"


@dataclass(frozen=True)
class Cutoffs:
    values: tuple[float, ...]  # empty where every score serves as a cut-off
    low_is_positive: bool
    level: float

    @property
    def sign(self) -> int:
        return -1 if self.low_is_positive else 1

    def read_rows(self, tests: Tests, rows: CheckedRows) -> tuple[Figures, Keys]:
        """Return each row's scores, signed so that a high one is positive, with its count in each class."""
        names = named_rows(rows)
        scores = [self._signed(rows, piece, tests.read(rows, piece)) for piece in tests.pieces]
        reference = true_classes(rows)
        weight = records.weights(rows)

        def of_one(score: Floats) -> Figures:
            valid = ~np.isnan(score) & ~np.isnan(reference)
            return {
                "score": score,
                "ill": weight * (valid & (reference == 1)),
                "well": weight * (valid & (reference == 0)),
                "n_invalid": weight * ~valid,
            }

        figures = tests.side_by_side(list(map(of_one, scores)))
        if tests.are_several and len(self.values) == 1:
            first, *others = (self._calls(each, self.values[0]) for each in scores)
            figures["discordant"] = (
                weight * np.logical_or.reduce([each + first == 1 for each in others]) * ~np.isnan(reference)
            )
        return figures, {"name": names}

    def _signed(self, rows: CheckedRows, piece: str, score: Floats) -> Floats:
        if rows.bindings[piece].holds_cycles:
            rows.add(TOO_MANY_CYCLES, score > _MOST_CYCLES, rows.column_of(piece))
        # A cell that says positive (1) or negative (0) in place of a score is beyond every cut-off.
        called = rows.parsed[piece].detail("called")
        return np.where(np.isnan(called), self.sign * score, (called - 0.5) * np.inf)

    def _calls(self, scores: Floats, cutoff: float) -> Floats:
        return np.where(np.isnan(scores), np.nan, scores >= self.sign * cutoff)

    def against_the_first(self, counted: ScoreCounts, groups: Groups, figures: Figures, tests: int) -> Values:
        """Return each table's differences. `figures` have a row for each test, one specimen after another."""
        own, ill, well = (figures[name] for name in ("score", "ill", "well"))
        first, is_first = own[::tests].repeat(tests), counted.group % tests == 0
        ill, well = (np.where(np.isnan(first), 0, each) for each in (ill, well))
        areas = np.full((groups.count, 3), np.nan)
        in_order = np.argsort(groups.codes, kind="stable")
        for group, rows in enumerate(np.split(in_order, np.cumsum(np.bincount(groups.codes))[:-1])):
            if group % tests and len(rows := rows[ill[rows] + well[rows] > 0]):
                areas[group] = paired.area_difference(own[rows], first[rows], ill[rows], well[rows], self.level)
        values = dict(
            zip(("auc_difference", "auc_difference_low", "auc_difference_high"), areas[counted.group].T, strict=True)
        )
        sums = defaultdict[str, Floats](lambda: np.zeros(len(counted.group)))
        for cutoff in self.values:
            found = comparing.pairs(self._calls(own, cutoff), self._calls(first, cutoff), np.sign(ill), ill + well)
            for name, each in found.items():
                sums[name] += groups.sums(each)[counted.group] * (counted.values["cutoff"] == cutoff)
        return values | comparing.differences(sums, is_first, self.level)

    def count(self, problems: ProblemRecorder, groups: Groups, figures: Figures) -> ScoreCounts:
        """Return a 2x2 table for each cut-off of each group."""
        valid = rows_of(figures["ill"] + figures["well"] > 0)
        roc = Roc.of(groups.codes[valid], groups.count, *(figures[name][valid] for name in ("score", "ill", "well")))
        auc, (low, high) = roc.area(self.level)
        problems.add(LOW_AUC, auc < 0.5, auc=figure(auc), advice=self._advice_if_reversed())

        curves = self._positives_at_each_score(roc)
        chosen = self._positives_at_values(roc) if self.values else _with_every_group(curves[:: self.sign], roc)
        tables = _with_negatives(chosen if roc.groups == 1 else chosen.sort_values("group", kind="stable"), roc)
        group = tables["group"].to_numpy()
        values = {name: tables[name].to_numpy(float) for name in ("cutoff", "tp", "fp", "fn", "tn")}
        of_groups = {"n_invalid": groups.sums(figures["n_invalid"]), "auc": auc, "auc_low": low, "auc_high": high}
        values |= {name: each[group] for name, each in of_groups.items()}
        return ScoreCounts(group, values, _thinned(_with_negatives(curves, roc)))

    def _advice_if_reversed(self) -> str:
        if self.low_is_positive:
            return worded("Leave out ", option(low_is_positive=True), ".")
        return worded("If a low one is positive, pass ", option(low_is_positive=True), ".")

    def _positives_at_each_score(self, roc: Roc) -> pd.DataFrame:
        tp, fp = roc.at_least(roc.ill), roc.at_least(roc.well)
        points = pd.DataFrame({"group": roc.group, "cutoff": self.sign * roc.score, "tp": tp, "fp": fp}, copy=False)
        return points if (is_a_score := np.isfinite(roc.score)).all() else points[is_a_score]

    def _positives_at_values(self, roc: Roc) -> pd.DataFrame:
        parts = []
        for cutoff in self.values:
            positive = roc.score >= self.sign * cutoff
            tp, fp = roc.total(roc.ill * positive), roc.total(roc.well * positive)
            parts.append(pd.DataFrame({"group": np.arange(roc.groups), "cutoff": cutoff, "tp": tp, "fp": fp}))
        return pd.concat(parts)


def _with_every_group(positives: pd.DataFrame, roc: Roc) -> pd.DataFrame:
    """Add a row without a cut-off for each group that has no score, so that it is still among the results."""
    unscored = np.flatnonzero(np.bincount(positives["group"], minlength=roc.groups) == 0)
    if not len(unscored):
        return positives
    return pd.concat([positives, pd.DataFrame({"group": unscored, "tp": 0.0, "fp": 0.0})])


def _with_negatives(positives: pd.DataFrame, roc: Roc) -> pd.DataFrame:
    group = positives["group"]
    ill, well = roc.ill_total[group], roc.well_total[group]
    return positives.assign(fn=ill - positives["tp"], tn=well - positives["fp"])


def _thinned(curves: pd.DataFrame) -> pd.DataFrame:
    """Return enough points of each curve to draw it, and the one at which Youden's index is greatest."""
    sensitivity = curves["tp"] / (curves["tp"] + curves["fn"])
    fpr = curves["fp"] / (curves["fp"] + curves["tn"])
    youden = sensitivity - fpr
    is_best = youden == youden.groupby(curves["group"]).transform("max")
    along = ((sensitivity + fpr) * _MOST_POINTS / 2).round()
    return curves[(along != along.shift()) | is_best]
