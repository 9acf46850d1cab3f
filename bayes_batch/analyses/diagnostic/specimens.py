"""Specimens or predictions, one to a row, counted into 2x2 tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.analyses.pooling import records
from bayes_batch.analyses.pooling.entries import Figures
from bayes_batch.analyses.pooling.groups import named_rows
from bayes_batch.analyses.pooling.rows import Keys
from bayes_batch.formulas.roc import Roc
from bayes_batch.inputs.cells import meanings
from bayes_batch.inputs.units import codes
from bayes_batch.inputs.validation.checked import CheckedRows
from bayes_batch.inputs.validation.recorder import ProblemRecorder, figure
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.spec.columns import Column, Combination, Kind
from bayes_batch.spec.results import Values
from bayes_batch.tables import cells, text
from bayes_batch.tables.arrays import Floats, Integers, to_mask
from bayes_batch.tables.groups import Groups

RESULT = Column("result", Kind.CLASS, "The result of the test, or the predicted class.", also=("candidate",))
REFERENCE = Column("reference", Kind.CLASS, "The result of the reference method, or the true class.")
SCORE = Column(
    "score", Kind.SCORE, "A number that --cutoff makes positive or negative.", lesser_entries=("result", "candidate")
)
VALIDITY = Column(
    "validity",
    Kind.KEY,
    "Whether the run counts. A specimen that it calls invalid or failed is counted as invalid.",
    several=Combination.TOGETHER,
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
    "{cell} holds {value}, which is more cycles than a PCR runs. Mend it, or pass --code {value}=negative.",
)


def _reference(rows: CheckedRows) -> Floats:
    """Return each specimen's true class, or NaN where it has none or its run is invalid."""
    reference = records.read_classes(rows, REFERENCE)
    failing = pa.array([*meanings.words("invalid", "defective"), "no", "false"], text.TEXT)
    for index in rows.layout.named.get(VALIDITY.name, ()):
        failed = to_mask(pc.is_in(meanings.tidy(cells.to_text(rows.block.cells(index))), failing))
        reference = np.where(failed, np.nan, reference)
    return reference


def of_results(rows: CheckedRows) -> tuple[Figures, Keys]:
    names = named_rows(rows)
    result, reference = records.read_classes(rows, RESULT), _reference(rows)
    weight = records.weights(rows)
    kinds = {"tp": (1, 1), "fp": (1, 0), "fn": (0, 1), "tn": (0, 0)}
    figures = {name: weight * ((result == said) & (reference == true)) for name, (said, true) in kinds.items()}
    return figures | {"n_invalid": weight * np.isnan(result + reference)}, {"name": names}


@dataclass(frozen=True)
class Cutoffs:
    values: tuple[float, ...]  # none where every score is one
    low_is_positive: bool
    level: float

    @property
    def sign(self) -> int:
        return -1 if self.low_is_positive else 1

    def of_scores(self, rows: CheckedRows) -> tuple[Figures, Keys]:
        names = named_rows(rows)
        score, reference = records.read_classes(rows, SCORE), _reference(rows)
        if codes.holds_cycles(rows.layout.header_of("score")):
            rows.add(TOO_MANY_CYCLES, score > _MOST_CYCLES, rows.column_of("score"))
        called = rows.parsed["score"].detail("called")
        weight = records.weights(rows)
        score = np.where(np.isnan(called), self.sign * score, (called - 0.5) * np.inf)
        valid = ~np.isnan(score) & ~np.isnan(reference)
        counts = {"ill": valid & (reference == 1), "well": valid & (reference == 0), "n_invalid": ~valid}
        return {"score": score} | {name: weight * each for name, each in counts.items()}, {"name": names}

    def counted(
        self, problems: ProblemRecorder, groups: Groups, figures: Figures
    ) -> tuple[Integers, Values, pd.DataFrame]:
        """Return for each cut-off of each group: the group and its results. Last come the ROC curves."""
        valid = figures["ill"] + figures["well"] > 0
        roc = Roc.of(groups.codes[valid], groups.count, *(figures[name][valid] for name in ("score", "ill", "well")))
        ill = roc.total(roc.ill)
        well = roc.total(roc.well)
        auc, (low, high) = roc.area(self.level)
        advice = (
            "Leave out --low-is-positive."
            if self.low_is_positive
            else "If a low one is positive, pass --low-is-positive."
        )
        problems.add(LOW_AUC, auc < 0.5, auc=figure(auc), advice=advice)
        every = pd.DataFrame(
            {
                "group": roc.group,
                "cutoff": self.sign * roc.score,
                "tp": roc.at_least(roc.ill),
                "fp": roc.at_least(roc.well),
            }
        )
        every = every[np.isfinite(roc.score)]
        if self.values:
            reached = [(value, roc.score >= self.sign * value) for value in self.values]
            parts = [
                {
                    "group": np.arange(groups.count),
                    "cutoff": value,
                    "tp": roc.total(roc.ill * mask),
                    "fp": roc.total(roc.well * mask),
                }
                for value, mask in reached
            ]
            chosen = pd.concat(map(pd.DataFrame, parts))
        else:  # a group with no score at all still has its row
            chosen = pd.concat(
                [
                    every[:: self.sign],
                    pd.DataFrame(
                        {
                            "group": np.setdiff1d(np.arange(groups.count), roc.group[np.isfinite(roc.score)]),
                            "tp": 0.0,
                            "fp": 0.0,
                        }
                    ),
                ]
            )
        chosen = chosen.sort_values("group", kind="stable")
        group = chosen["group"].to_numpy()
        cutoff, tp, fp = chosen[["cutoff", "tp", "fp"]].to_numpy().T
        values = {"cutoff": cutoff, "tp": tp, "fp": fp, "fn": ill[group] - tp, "tn": well[group] - fp}
        of_groups = {"n_invalid": groups.sums(figures["n_invalid"]), "auc": auc, "auc_low": low, "auc_high": high}
        curves = every.assign(fn=ill[every["group"]] - every["tp"], tn=well[every["group"]] - every["fp"])
        return group, values | {name: each[group] for name, each in of_groups.items()}, _thinned(curves)


def _thinned(curves: pd.DataFrame) -> pd.DataFrame:
    """Return enough points of each curve to draw it, and the one at which Youden's index is greatest."""
    sensitivity, fpr = curves["tp"] / (curves["tp"] + curves["fn"]), curves["fp"] / (curves["fp"] + curves["tn"])
    youden = sensitivity - fpr
    along = ((sensitivity + fpr) * _MOST_POINTS / 2).round()
    return curves[(along != along.shift()) | (youden == youden.groupby(curves["group"]).transform("max"))]
