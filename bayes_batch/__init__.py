"""Bayes' theorem for every row of a table. Importing this registers `DataFrame.bayes`.

>>> import pandas as pd
>>> tests = pd.DataFrame({"sensitivity": ["90%"], "specificity": ["80%"]})
>>> tests.bayes.diagnostic(prevalence="5%").ppv.round(3).item()
0.191
"""

from bayes_batch import startup  # noqa: F401

# isort: split
from bayes_batch import accessor, formulas  # noqa: F401
from bayes_batch.api import combine, diagnostic, measurement, meta, partition, rate, update
from bayes_batch.errors import BayesBatchError, InvalidRows, Notice, UnusableInput, UnwritableOutput, UsageError
from bayes_batch.frames.reading import read
from bayes_batch.version import VERSION as __version__

__all__ = [
    "BayesBatchError",
    "InvalidRows",
    "Notice",
    "UnusableInput",
    "UnwritableOutput",
    "UsageError",
    "__version__",
    "combine",
    "diagnostic",
    "formulas",
    "measurement",
    "meta",
    "partition",
    "rate",
    "read",
    "update",
]
