import openpyxl
from pytest import approx

from tests.excel import needs_libreoffice, through_libreoffice
from tests.support import DRUG_TEST, command, records, write

TABLES = {
    "diagnostic": "tp,fp,fn,tn,prevalence\n45,20,5,80,0.05\n27,0,3,80,0.05\n0,0,10,90,0.5\n"
    "9,9,0,0,0.1\n0,5,0,95,0\n1,x,1,1,0.1",
    "update": "case,step,prior,lr\na,2,,3\nb,1,0,5\na,1,0.2,4\nc,1,1,2\nd,1,0.5,inf\ne,1,0.5,0",
    "partition": "plant,machine,output,defects\nN,A,200,10\nS,A,9,0\nN,B,300,9\nN,C,500,5\n"
    "S,B,9,0\nN,D,0,0\nN,Total,1000,24",
}
EDITS = {  # the input to change, its new value, and what must follow
    "diagnostic": ((0, "prevalence_used", 0.5), (0, "ppv", 9 / 11)),
    "update": ((2, "prior_used", 0.5), (0, "posterior", 12 / 13)),
    "partition": ((3, "likelihood_used", 0.1), (0, "posterior", 10 / 69)),
}


def test_a_formula_reads_like_the_textbook():
    write("in.csv", DRUG_TEST)
    command("run in.csv --formulas --results ppv,lr_positive")
    (cells,) = records(openpyxl.load_workbook("in.results.xlsx")["Results"])
    assert list(cells)[6:9] == ["sensitivity_used", "specificity_used", "prevalence_used"]
    assert cells["ppv"].value == '=IFERROR(I2*G2/(I2*G2+(1-I2)*(1-H2)),"")'


def test_formulas_need_a_workbook():
    write("in.csv", DRUG_TEST)
    assert command("run in.csv --formulas -o out.csv").code == 2


@needs_libreoffice
def test_a_recalculation_equals_the_stored_values_and_follows_an_edit():
    for name, content in TABLES.items():
        write(f"{name}.csv", content)
        command(f"{name} {name}.csv --formulas" + " --results all --target-ppv 90%" * (name == "diagnostic"))
        book = openpyxl.load_workbook(f"{name}.results.xlsx")
        book.save(f"{name}.xlsx")  # which drops the stored values
        (row, column, value), _ = EDITS[name]
        records(book["Results"])[row][column].value = value
        book.save(f"{name} edited.xlsx")
    names = [f"{name}{ending}.xlsx" for name in TABLES for ending in ("", " edited")]
    calculated = dict(zip(names, through_libreoffice(names, "calculated"), strict=True))

    for name in TABLES:
        stored = openpyxl.load_workbook(f"{name}.results.xlsx", data_only=True)["Results"]
        for ours, theirs in zip(stored.values, calculated[f"{name}.xlsx"]["Results"].values, strict=True):
            for got, expected in zip(theirs, ours, strict=True):
                assert got == (approx(expected, rel=1e-12) if isinstance(expected, float) else expected)
        _, (row, column, expected) = EDITS[name]
        assert records(calculated[f"{name} edited.xlsx"]["Results"])[row][column].value == approx(expected)
    assert records(calculated["partition edited.xlsx"]["Results"])[3]["rank"].value == 1
    assert records(openpyxl.load_workbook("diagnostic.results.xlsx")["Results"])[1]["lr_positive"].data_type == "f"


def test_no_cell_that_can_change_has_a_literal_for_its_format():
    write("in.csv", f"prior,lr\n{1 - 1e-12},2\n1e-12,2")
    command("run in.csv --formulas")
    for cells in records(openpyxl.load_workbook("in.results.xlsx")["Results"]):
        assert not [name for name, cell in cells.items() if '"' in cell.number_format]
