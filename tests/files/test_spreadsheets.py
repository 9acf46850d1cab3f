import datetime as dt
import struct
import subprocess
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest
from pytest import approx

import bayes_batch
from tests.excel import needs_libreoffice
from tests.support import DRUG_PPV, command, records, sheet

HEADER = ["test", "sensitivity", "specificity", "prevalence"]


def rewritten(path, old, new):
    with ZipFile(path) as archive:
        parts = {name: archive.read(name).replace(old, new) for name in archive.namelist()}
    with ZipFile(path, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)


def test_addresses_are_those_of_the_sheet():
    sheet(
        "in.xlsx",
        [[], ["A title"], [], [None, *HEADER], [None, "A", "0,9", "80%", 0.05], [], [None, "B", 0.9, 1.2, 0.05]],
    )
    got = command("run in.xlsx -o -").table
    assert got.ppv[0] == approx(DRUG_PPV)
    assert got.note[1].startswith("D7 (specificity)")


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("#DIV/0!", "an Excel error"),
        ("=1/20", "a formula saved with no value"),
        (True, "TRUE or FALSE"),
        (dt.datetime(2025, 1, 25), "a date or time"),
        (dt.time(1, 10), "a date or time"),
    ],
)
def test_what_excel_made_of_a_cell_is_an_error_that_no_default_fills(cell, words):
    sheet("in.xlsx", [HEADER, ["A", 0.9, 0.8, 0.05], ["B", 0.9, 0.8, cell]])
    got = command("run in.xlsx -o - --default prevalence=1%").table
    assert list(got.status) == ["ok", "error"]
    assert words in got.note[1]


@pytest.mark.parametrize(("stored", "status"), [(b"0.05", "ok"), (b"0", "error")])
def test_a_formulas_stored_value_is_read_unless_it_is_a_placeholder(stored, status):
    sheet("in.xlsx", [HEADER, ["A", 0.9, 0.8, "=1/20"]])
    rewritten("in.xlsx", b"1/20</f>", b"1/20</f><v>%b</v>" % stored)
    for empty in (b"<v />", b"<v/>", b"<v></v>"):
        rewritten("in.xlsx", empty, b"")
    assert command("run in.xlsx -o -").table.status[0] == status


def test_a_merged_label_or_probability_holds_for_its_rows():
    rows = [
        ["plant", "machine", "output", "defect_rate"],
        ["N", "A", 10, 0.1],
        [None, "B", 30, None],
        ["S", "A", 5, 0.2],
    ]
    sheet("in.xlsx", rows, merges=["A2:A3", "D2:D3"])
    assert list(command("run in.xlsx -o -").table.posterior) == approx([0.25, 0.75, 1])
    assert list(bayes_batch.read("in.xlsx").bayes.partition().posterior) == approx([0.25, 0.75, 1])


def test_a_merged_count_is_not_counted_twice():
    sheet("in.xlsx", [["machine", "output", "defects"], ["A", 100, 1], ["B", None, 2]], merges=["B2:B3"])
    assert "B3 (output) is merged" in command("run in.xlsx -o -").table.note[1]


def test_every_visible_sheet_that_fits_is_computed_and_the_others_are_listed():
    table = [HEADER, ["A", 0.9, 0.8, 0.05]]
    book = sheet("in.xlsx", table, Second=table, Notes=[["Some words"]], Half=[HEADER[:2], ["A", 0.9]], Old=table)
    book["Old"].sheet_state = "hidden"
    book.save("in.xlsx")
    run = command("run in.xlsx")
    assert openpyxl.load_workbook("in.results.xlsx").sheetnames == [
        "Sheet",
        "Second",
        "Summary",
        "Method",
        "Chart data",
    ]
    assert "Passed over: Old (hidden), Notes and Half" in run.err
    assert 'notice: The sheet "Half"' in run.err
    assert [
        command(f"run in.xlsx {options}").code
        for options in ("--strict", "-o out.csv", "-o - --sheet old", "--sheet x")
    ] == [4, 2, 0, 4]


def test_the_users_cells_keep_their_types():
    own = [
        dt.datetime(2025, 1, 25),
        dt.datetime(2025, 1, 25, 6, 30),
        0.125,
        True,
        "007",
        12345678901,
        dt.timedelta(hours=30),
    ]
    sheet("in.xlsx", [["own", "prior", "lr"], *([cell, 0.5, 1] for cell in own)], {"A4": "0.0%"})
    command("run in.xlsx")
    cells = [each["own"] for each in records(openpyxl.load_workbook("in.results.xlsx")["Results"])]
    assert [cell.value for cell in cells] == own
    assert cells[2].number_format.endswith("%")
    assert list(command("run in.xlsx -o -").text.own[:6]) == [
        "2025-01-25",
        "2025-01-25 06:30:00",
        "12.5%",
        "TRUE",
        "007",
        "12345678901",
    ]


@pytest.mark.parametrize("address", ["XFD1048576", "BZ1000000"])
def test_a_stray_cell_far_away_is_refused_by_the_limits_name(address):
    book = sheet("in.xlsx", [HEADER, ["A", 0.9, 0.8, 0.05]])
    book.active[address].number_format = "0.0"
    book.save("in.xlsx")
    assert command("check in.xlsx").code == 0  # a cell that is only formatted takes no memory
    book.active[address] = 1
    book.save("in.xlsx")
    assert "25,000,000 cells in a sheet" in command("check in.xlsx").err


@pytest.mark.parametrize(
    ("name", "part", "content"),
    [
        ("in.xlsb", "xl/worksheets/sheet1.bin", b"\x81\x01\x00\x94\x01\x10" + struct.pack("<4I", 0, 999_999, 0, 94)),
        (
            "in.ods",
            "content.xml",
            '<table:table><table:table-row table:number-rows-repeated="999999"/><table:table-row>'
            '<table:table-cell table:number-columns-repeated="94"/><table:table-cell office:value-type="float"/>',
        ),
    ],
    ids=["xlsb", "ods"],
)
def test_the_other_formats_are_measured_before_they_are_read(name, part, content):
    with ZipFile(name, "w") as archive:
        archive.writestr(part, content)
    assert "25,000,000 cells in a sheet" in command(f"check {name}").err


def test_a_workbook_that_unpacks_past_the_limit_is_refused():
    sheet("in.xlsx", [HEADER])
    data = bytearray(Path("in.xlsx").read_bytes())
    struct.pack_into("<I", data, data.index(b"PK\1\2") + 24, 2**32 - 2)
    Path("in.xlsx").write_bytes(data)
    assert "bytes in an unpacked workbook" in command("check in.xlsx").err


def test_read_gives_a_frame_that_means_what_the_file_does():
    rows = [
        ["Title"],
        ["id", "day", "sens", "spec", "Prevalence (%)"],
        ["007", dt.datetime(2025, 1, 25), 0.9, 0.8, 0.05],
        ["008", None, 0.9, 0.8, 5],
    ]
    sheet("in.xlsx", rows, {"E3": "0%"})
    table = bayes_batch.read("in.xlsx")
    assert (list(table.id), table.day.dtype.kind, table.sens.dtype.kind) == (["007", "008"], "M", "f")
    assert list(table.bayes.diagnostic().ppv) == approx([DRUG_PPV] * 2)


@needs_libreoffice
@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_formats_whose_percent_cells_cannot_be_told(kind):
    sheet("in.xlsx", [[*HEADER[:3], "Prevalence (%)"], ["A", 0.9, 0.8, 0.05]], {"D2": "0%"})
    profile = f"-env:UserInstallation={Path('profile').absolute().as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", kind, "in.xlsx"], check=True, capture_output=True)
    assert "--unit prevalence=proportion" in command(f"run in.{kind}").err
    assert command(f"run in.{kind} -o - --unit prevalence=proportion").table.ppv[0] == approx(DRUG_PPV)
