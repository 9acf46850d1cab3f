"""The counts of a production log, which several analyses share."""

from bayes_batch.inputs.columns import Column, Kind

DEFECT_NAMES = (
    "defects,defective,rejects,rejection,rejected,rej,scrap,failures,failed,faulty,nonconforming,ng,ausschuss"
)
OUTPUT_NAMES = (
    "output,actual,actual output,produced,production,total,volume,made,inspected,quantity,qty,units,stückzahl,menge"
)

OUTPUT = Column("output", Kind.COUNT, "The units that the source made.", OUTPUT_NAMES)
DEFECTS = Column("defects", Kind.COUNT, "The units among them that are defective.", DEFECT_NAMES)
GOOD = Column("good", Kind.COUNT, "The units among them that are good.", "ok,accepted,passed,conforming,gutteile")
