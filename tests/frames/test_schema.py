import pandas as pd
import pandera.pandas as pandera
import pytest
from pandera.errors import SchemaError

import bayes_batch

COUNTS = pd.DataFrame({"Press": ["A", "B"], "Output": [100, 200], "Defects": [3, 5], "Remark": ["", "new"]})


def test_a_schema_guards_a_function():
    @pandera.check_input(COUNTS.bayes.schema("partition"))
    def defects(table):
        return table.Defects.sum()

    assert defects(COUNTS.drop(columns="Remark")) == 8
    with pytest.raises(SchemaError, match="Defects and Output"):
        defects(COUNTS.assign(Defects=[101, 5]))


@pytest.mark.parametrize(
    "broken", [COUNTS.drop(columns="Press"), *(COUNTS.assign(Defects=each) for each in ([-1, 5], [2.5, 5], ["3", "5"]))]
)
def test_what_a_run_would_refuse_fails(broken):
    with pytest.raises(SchemaError):
        COUNTS.bayes.schema("partition").validate(broken)


def test_ranges_are_in_the_frames_own_units():
    tests = pd.DataFrame({"Sensitivity (%)": [90.0], "found right": [0.8]})
    schema = tests.bayes.schema("diagnostic", map={"specificity": "found right"}, prevalence=0.1)
    assert schema.validate(tests).equals(tests)
    for header, value in {"Sensitivity (%)": 101, "found right": 80}.items():
        with pytest.raises(SchemaError, match="less_than_or_equal_to"):
            schema.validate(tests.assign(**{header: value}))


def test_a_frame_that_is_reshaped_has_no_schema():
    wide = pd.DataFrame({"Output": [100], "A": [1], "B": [2]})
    with pytest.raises(bayes_batch.UsageError, match="reshaped"):
        wide.bayes.schema("partition", unpivot="A..B", into="Machine,Defects")
