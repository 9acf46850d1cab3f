"""The columns that partition takes."""

from dataclasses import replace

from bayes_batch.analyses.logs.inputs import DEFECTS, GOOD, OUTPUT
from bayes_batch.analyses.logs.sums import counted
from bayes_batch.analyses.pooling.records import COUNT
from bayes_batch.formulas.arithmetic import complement
from bayes_batch.spec.columns import Column, Combination, Form, Input, Kind, UsualSize, at_most

SOURCE = Column("source", Kind.KEY, "The machine, supplier or hypothesis.")
GROUP = Column("group", Kind.KEY, "Which partition the row belongs to.")
SHARE = Column(
    "share",
    Kind.PROBABILITY,
    "The source's share of all output, or the hypothesis's prior.",
    entries_with_unit=("part of the whole",),
    usual_size=UsualSize.SHARE,
    published=True,
)
INSPECTED = Column("inspected", Kind.COUNT, "The units that were inspected, where that is not all.", alters=True)
DEFECT_RATE = Column(
    "defect_rate",
    Kind.PROBABILITY,
    "The source's defect rate, or the chance of the evidence under the hypothesis.",
    entries_with_unit=("defects",),
    usual_size=UsualSize.RATE,
    several=Combination.PRODUCT,
    published=True,
)
YIELD = Column(
    "yield",
    Kind.PROBABILITY,
    "The share that is good: 1 - the defect rate.",
    entries_with_unit=("good",),
    usual_size=UsualSize.ACCURACY,
    published=True,
)
EVIDENCE = Column(
    "further evidence",
    Kind.PROBABILITY,
    "The columns that --evidence names: the chance of each finding under the hypothesis.",
    usual_size=UsualSize.RATE,
    several=Combination.PRODUCT,
    published=True,
)


def _among(whole: Column) -> tuple[Form, Form]:
    return (
        Form((DEFECTS, whole), lambda n: counted(n["defects"], n[whole.name]), (at_most(DEFECTS, whole),)),
        Form((GOOD, whole), lambda n: counted(n[whole.name] - n["good"], n[whole.name]), (at_most(GOOD, whole),)),
    )


_of_defects, _of_good = _among(OUTPUT)
_RATES = (
    Form((DEFECT_RATE,), lambda n: {"rate": n["defect_rate"], "good rate": complement(n["defect_rate"])}),
    Form((YIELD,), lambda n: {"rate": complement(n["yield"]), "good rate": n["yield"]}),
)
PRIOR = Input("prior", (Form((SHARE,)), Form((OUTPUT,)), Form((GOOD, DEFECTS))))
LIKELIHOOD = Input(
    "likelihood",
    (
        *_among(INSPECTED),
        replace(_of_defects, overruled_by=("inspected",)),
        # The good parts beside one type of defect are not the output less those defects.
        replace(_of_good, overruled_by=("inspected", "defect_type defects")),
        Form(
            (GOOD, DEFECTS),
            lambda n: counted(n["defects"], n["good"] + n["defects"]),
            unless=lambda n: n["output"] >= 0,
        ),
        *_RATES,
    ),
    Kind.PROBABILITY,
    multiplied=True,
)
# What a row of a log gives where its output stands in a second table.
LOGGED = Input("likelihood", (*_among(INSPECTED), Form((DEFECTS,)), Form((GOOD,)), *_RATES))
LISTED = Input(
    "defects",
    (Form((DEFECTS,)), Form((COUNT,), lambda n: {"defects": n["count"]})),
    needless=lambda columns: "defect_type" in columns,
)
