import csv
import gzip
import io
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from bayes_batch.files import delimited
from tests.support import DRUG_PPV, DRUG_TEST, command, piped, write

TWO = DRUG_TEST + "B,0.9,0.8,oops\n"


@pytest.mark.parametrize(
    ("content", "cell"),
    [
        (TWO.replace("\n", "\r\n"), "D3"),
        (TWO.replace("\n", "\r"), "D3"),
        (TWO.rstrip(), "D3"),
        ("\ufeff" + TWO, "D3"),
        *((TWO.replace(",", separator), "D3") for separator in ";\t|"),
        (TWO.replace(",", ";").replace(".", ","), "D3"),
        (TWO.replace(",", ", "), "D3"),
        ("sep=;\n" + TWO.replace(",", ";"), "D4"),
        ('Results, by test; "final"\nExported 2025-01-01\n\n' + TWO, "D6"),
        (",Accuracy,,Setting\n" + TWO, "D4"),
        ("".join(f",,{line},,\n" for line in TWO.splitlines()), "F3"),
        (TWO.replace("\n", "\n\n,,,\n"), "D7"),
        (TWO.replace("prevalence\n", "prevalence\n,-,-,-\n"), "D4"),
        (TWO.replace("0.05\n", "0.05,,\n"), "D3"),
        (TWO.replace("A,", '"A\non two lines",'), "D3"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result_with_their_addresses(content, cell):
    got = piped(content).table
    assert (len(got), got.columns[0]) == (2, "test")
    assert got.ppv[0] == approx(DRUG_PPV)
    assert got.note[1].startswith(f"{cell} (prevalence)")


def test_a_row_of_group_names_is_not_taken_for_the_header():
    got = piped("Study,Sensitivity,,Specificity,\n,TP,FN,TN,FP\nA,45,5,80,20", "diagnostic --prevalence 5%").table
    assert got.ppv[0] == approx(DRUG_PPV)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_never_guessed(encoding):
    content = DRUG_TEST.replace("A,", "Müller,").encode(encoding)
    refused = piped(content)
    assert refused.code == 4
    assert f"--encoding {encoding}" in refused.err
    assert piped(content, f"run --encoding {encoding}").table.test[0] == "Müller"


def test_bytes_that_do_not_decode_late_in_a_file_leave_no_output(small_blocks, monkeypatch):
    monkeypatch.setattr("bayes_batch.tables.table.HEAD_ROWS", 5)
    run = piped((DRUG_TEST + "B,0.9,0.8,0.05\n" * 2000).encode() + b"\xfc,0.9,0.8,0.05")
    assert (run.code, run.out) == (4, "")


def test_a_ragged_row_is_that_rows_error_and_loses_nothing():
    got = piped(
        "test,sens,spec,prev,n\nA,0.9,0.8,0.05,7\nB, Inc,0.9,0.8,0.05,7\nC,0.9,0.05,1\nD,0.9,0.8,0.05,7\nPart two"
    ).text
    assert list(got.status) == ["ok", "error", "error", "ok", "skipped"]
    assert got.note[1].startswith("Row 3 has 6 fields")
    assert got.n[1] == "0.05,7"


def test_a_row_that_lacks_only_a_comment_is_padded():
    assert set(piped("sens,spec,prev,comment\n0.9,0.8,0.05,fine\n0.9,0.8,0.05").table.status) == {"ok"}


@pytest.mark.parametrize("later", ["plain", '"quoted, soundly"', '"open too'])
def test_a_quote_that_is_never_closed_swallows_no_row(later):
    got = piped(f'sens,spec,prev,comment\n0.9,0.8,0.05,"open\n0.9,0.8,0.05,x\n0.9,0.8,0.05,{later}\n').table
    assert list(got.comment[:2]) == ['"open', "x"]
    assert list(got.status) == ["ok"] * 3


def test_other_columns_come_back_as_written():
    labels = ["007", "NA", "5-12", "1E5", "12345678901234567890", "2025-01-25", " padded ", "1.10", 'a "b", c', "null"]
    content = io.StringIO()
    csv.writer(content).writerows([["id", "", "id", "prior", "lr"], *([each, "x", "y", "0.50", 1] for each in labels)])
    got = piped(content.getvalue(), "update --ungrouped").text
    assert list(got.columns[:3]) == ["id", "column_2", "id_2"]
    assert (list(got.id), set(got.prior)) == (labels, {"0.50"})


@given(
    st.lists(st.text('ab",;\n\r é', min_size=1).map("x{}".format), min_size=30, max_size=60), st.sampled_from(",;\t")
)
def test_any_soundly_quoted_file_reads_back_whatever_the_blocks(small_blocks, labels, separator):
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows([["prior", "lr", "label"], *([0.5, 1, each] for each in labels)])
    assert list(piped(content.getvalue(), "update").text.label) == labels


@given(st.text() | st.text('01.,;"\n\r\t%a').map("prior,lr\n{}".format))
def test_any_text_gives_a_result_or_a_refusal(content):
    assert piped(content).code in (0, 3, 4)


def test_gzip_and_standard_input():
    write("in.tsv.gz", gzip.compress(DRUG_TEST.replace(",", "\t").encode()))
    assert command("run in.tsv.gz -o -").table.ppv[0] == approx(DRUG_PPV)
    assert command("run -", stdin=DRUG_TEST).table.ppv[0] == approx(DRUG_PPV)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "\n\n", "no table"),
        ("a.csv", DRUG_TEST.splitlines()[0], "no rows of data"),
        ("a.csv", b"PK\3\4....", "seems to be a workbook"),
        ("a.xlsx", DRUG_TEST, "seems to be text"),
        ("a.xlsx", b"PK\3\4....", "truncated"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("a.parquet", b"PAR1....", "truncated"),
        ("a.csv.gz", gzip.compress(DRUG_TEST.encode(), mtime=0)[:-12], "truncated"),
        pytest.param("a.csv", "prior,lr" + ",x" * 5000 + "\n0.5,1", "5,000 columns", id="columns"),
        pytest.param("a.csv", "prior,lr\n" + "1" * 4_100_000, "4,000,000 bytes in a line", id="line"),
    ],
)
def test_a_file_that_cannot_be_used_gets_a_message_that_says_why(name, content, words, tmp_path):
    write(name, content)
    run = command(f"run {name}")
    assert run.code == 4
    assert words in run.err
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_long_line_is_gathered_in_few_reads():
    stream = Mock(wraps=io.BytesIO(b"1" * 3_000_000 + b"\n"))
    assert len(delimited._Lines(stream).read(10)) == 3_000_001
    assert stream.read.call_count < 30


def test_two_ditto_marks_do_not_swallow_a_row_unnoticed():
    got = piped('machine,output,defects,remark\nA,100,1,x\nB,200,2,"\nC,300,30,"\nD,400,4,x').table
    assert got.note[1].startswith("D3 (remark) runs over several lines")
    assert got.posterior.isna().all()


def test_a_decimal_comma_that_spills_into_the_remarks_is_an_error():
    assert list(piped("sens,spec,prev,remark\n0.9,0.9,0.1,\n0.8,0.8,0,05,").table.status) == ["ok", "error"]


def test_a_header_that_is_repeated_further_down_is_skipped():
    got = piped("machine,output,defects\nA,9,1\nmachine,output,defects\nB,9,3").table
    assert (list(got.status), got.posterior[0]) == (["ok", "skipped", "ok"], 0.25)
