"""What a row of a log adds to the sums of its source."""

from typing import Any

import numpy as np

from bayes_batch.rows.numbers import RowNumbers
from bayes_batch.spec.columns import NamedNumbers
from bayes_batch.tables.arrays import Floats, Mask


def counted(defects: Floats, size: Floats) -> NamedNumbers:
    return {"rate": defects / size, "good rate": (size - defects) / size, "defects": defects, "size": size}


def known_sum(sums: dict[str, Floats], name: str) -> Floats:
    """Return the sum of the defects, the output or the share, or NaN where a row did not give it."""
    return np.where(sums[f"no {name}"] > 0, np.nan, sums[name])


def is_counted(sums: dict[str, Floats]) -> Mask:
    """Return the sources whose rate comes from counts in all their rows."""
    return (sums["no defects"] == 0) & (sums["size"] > 0)


def summands(seen: NamedNumbers, active: Mask) -> dict[str, Floats]:
    """Return the figures to be summed, from each row's share or output, its rates, and any counts behind them.

    "active" counts the rows that add anything, and "no output" those among them that lack an output.
    "output x rate" is a product, from whose sum the rate weighted by output follows. Others are named likewise.
    """
    given = RowNumbers(seen, len(active))
    rates = {name: given[name] for name in ("rate", "good rate")}
    figures: dict[str, Any] = {"active": active, "defects": given["defects"], "size": given["size"], **rates}
    figures |= {"samples": given["size"] > 0, "squares": given["defects"] ** 2 / given["size"]}
    figures["no defects"] = np.isnan(given["defects"])
    for name in seen.keys() & {"share", "output"}:
        figures |= {name: seen[name], f"no {name}": np.isnan(seen[name])}
        figures |= {f"{name} x {rate}": seen[name] * values for rate, values in rates.items()}
    figures = {name: np.fmax(values, 0.0) for name, values in figures.items()}
    idle = np.flatnonzero(~active)
    for values in figures.values():
        values[idle] = 0
    return figures
