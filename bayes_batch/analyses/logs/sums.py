"""What a row of a log adds to the sums of its source."""

from typing import Any

import numpy as np

from bayes_batch.inputs.validation.numbers import RowNumbers
from bayes_batch.spec.columns import NamedNumbers
from bayes_batch.tables.arrays import Floats, Mask


def counted(defects: Floats, size: Floats) -> NamedNumbers:
    return {"rate": defects / size, "good rate": (size - defects) / size, "defects": defects, "size": size}


def summands(seen: NamedNumbers, active: Mask) -> dict[str, Floats]:
    """Return the figures to be summed, from each row's share or output, its rates, and any counts behind them."""
    given = RowNumbers(seen, len(active))
    rates = {name: given[name] for name in ("rate", "good rate")}
    figures: dict[str, Any] = {"active": active, "defects": given["defects"], "size": given["size"], **rates}
    figures |= {"samples": given["size"] > 0, "squares": given["defects"] ** 2 / given["size"]}
    figures["no defects"] = np.isnan(given["defects"])
    for name in seen.keys() & {"share", "output"}:
        figures |= {name: seen[name], f"no {name}": np.isnan(seen[name])}
        figures |= {f"{name} x {rate}": seen[name] * values for rate, values in rates.items()}
    return {name: np.where(active & (values > 0), values, 0.0) for name, values in figures.items()}
