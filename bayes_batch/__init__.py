"""Bayes' theorem for every row of a table. Importing this registers `DataFrame.bayes`.

>>> import pandas as pd
>>> tests = pd.DataFrame({"sensitivity": ["90%"], "specificity": ["80%"]})
>>> tests.bayes.diagnostic(prevalence="5%").ppv.round(3).item()
0.191
"""

from typing import TYPE_CHECKING

from bayes_batch import startup  # noqa: F401

# isort: split
from bayes_batch import accessor, analyses, formulas
from bayes_batch.errors import BayesBatchError, InvalidRows, Notice, UnusableInput, UnwritableOutput, UsageError
from bayes_batch.frames.reading import read
from bayes_batch.version import VERSION as __version__

if TYPE_CHECKING:
    diagnostic = accessor.function(analyses.diagnostic.Diagnostic)
    update = accessor.function(analyses.update.Update)
    partition = accessor.function(analyses.partition.Partition)
    rate = accessor.function(analyses.rate.Rate)
    measurement = accessor.function(analyses.measurement.Measurement)

globals().update({kind.name: accessor.function(kind) for kind in analyses.ANALYSES})

__all__ = [
    "BayesBatchError",
    "InvalidRows",
    "Notice",
    "UnusableInput",
    "UnwritableOutput",
    "UsageError",
    "__version__",
    "diagnostic",
    "formulas",
    "measurement",
    "partition",
    "rate",
    "read",
    "update",
]
