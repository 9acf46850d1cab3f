"""A scheduled job, and what it meets. All data are invented."""

import shutil
import threading
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import fsspec
import pandas as pd
import pytest

from tests.support import command, piped, write

LOG = "Date,Machine,Output,Defects\n"
PART = "machine,output,defects\nA,1000,10\nB,1000,11\n"


def test_a_saved_job_ends_with_0_only_on_a_good_night(monkeypatch):
    first = date(2026, 3, 2)

    def arrives(night, content=PART, name="part-0.csv"):
        day = first + timedelta(night)
        return write_deep(f"parts/year={day.year}/month={day.month}/day={day.day}/{name}", content)

    def run(night):
        monkeypatch.setattr("bayes_batch.cells.dates.today", lambda: (first - date(1970, 1, 1)).days + night + 1)
        before = [Path(name).read_bytes() for name in ("out.xlsx", "out.parquet") if Path(name).exists()]
        done = command("run --config job.toml --quiet")
        if done.code not in (0, 6):
            assert [Path(name).read_bytes() for name in ("out.xlsx", "out.parquet")] == before
        return done.code, done.err

    def fails_until_removed(night, path, words):
        code, told = run(night)
        assert (code, words in told) == (4, True), told
        shutil.rmtree(path) if path.is_dir() else path.unlink()

    arrives(0), arrives(1)
    options = "--period day --strict --alert 'rate > 5%' --alert-latest --max-age '2 days' -o out.xlsx -o out.parquet"
    command(f"check parts {options} --save job.toml")
    assert run(1) == (0, "")

    arrives(2, PART.replace("10\n", "200\n"))
    assert run(2)[0] == 6
    arrives(3, "machine,output,defects\nA,10,0\n")  # one row after midnight
    assert "2026-03-04, A" in run(2)[1]
    arrives(3)
    assert run(3) == (0, "")

    arrives(4)
    fails_until_removed(4, arrives(4, name="part-1.csv"), "part-1.csv")
    fails_until_removed(4, arrives(4, "", "part-1.csv"), "part-1.csv")
    fails_until_removed(4, arrives(4, "machine,output,defects\nA,999,3\n", "part-1.csv"), "a source and a date")
    fails_until_removed(4, arrives(5, "machine,outcome\nA,OK\n"), "day=7")
    fails_until_removed(4, write_deep("parts/_temporary/x", "").parent, "_temporary")
    fails_until_removed(4, write_deep("parts/_delta_log/0.json", "").parent, "Delta")
    bad = arrives(5, PART.replace("11", "x"))
    assert run(5)[0] == 3
    bad.write_text("machine,output,defects,remark\nA,1000,10,new\nB,1000,11,\n")  # the input gains a column
    assert run(5) == (0, "")

    code, told = run(8)
    assert (code, "The latest data are of 2026-03-07" in told) == (6, True)
    arrives(9, "machine,output,defects\nA,1000,10\n")
    code, told = run(9)
    assert (code, "B since 2026-03-07" in told) == (0, True)
    result = pd.read_parquet("out.parquet")
    assert (result.period.iloc[-1], "remark" in result) == (date(2026, 3, 11), True)


def write_deep(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return write(name, content)


def test_gaps_and_partial_periods_are_named_but_not_idle_weekends():
    days = [each for each in pd.bdate_range("2026-03-04", "2026-03-20").strftime("%Y-%m-%d") if each != "2026-03-11"]
    told = piped(LOG + "".join(f"{day},A,100,1\n" for day in days), "partition --period week").err
    assert "No data for 2026-03-11. 2026-W10 is partial." in told


def test_saving_an_alert_offers_a_greatest_age():
    piped(f"{LOG}2026-03-02,A,100,1\n", "check --alert 'rate > 5%' --save job.toml")
    assert '# max-age = "2 days"' in Path("job.toml").read_text()


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_day_begins_in_the_zone_that_is_named(kind):
    times = pd.to_datetime(["2026-10-01T16:00:00Z", "2026-10-02T01:00:00Z"])
    getattr(pd.DataFrame({"Timestamp": times, "Machine": "A", "Outcome": "NOK"}), f"to_{kind}")(
        f"in.{kind}", index=False
    )
    plain, local = (command(f"partition in.{kind} --period day -o - {more}") for more in ("", "--timezone US/Pacific"))
    assert (len(plain.table), "midnight in UTC" in plain.err) == (2, True)
    assert list(local.table.period) == ["2026-10-01"]


@pytest.mark.parametrize(
    "name",
    [
        "0123456789abcdef0123456789abcdef-{}.csv",
        "20260401_020000_0000{}_abcde_x.csv",
        "x-00000000000{}.csv",
        "000{}_part_00.csv",
    ],
)
def test_the_parts_of_other_programs_are_a_data_set(name):
    for number in range(2):
        write(f"d/{name.format(number)}", PART.replace("1000", f"100{number}"))
    assert list(command("partition d -o -").table.output_total) == [2001, 2001]
    assert command("partition d -o d/out.csv").code == 2


@pytest.mark.parametrize(
    ("marker", "kind"),
    [("t/metadata/v1.metadata.json", "Iceberg"), ("t/.hoodie/x", "Hudi"), ("t/data/_committed_7", "Databricks")],
)
@pytest.mark.parametrize("name", ["t", "t/data", "'t/data/*.csv' --stack"])
def test_the_files_of_a_table_with_a_log_are_refused(marker, kind, name):
    write_deep("t/data/part-0.csv", PART), write_deep(marker, "")
    run = command(f"partition {name} -o -")
    assert (run.code, kind in run.err) == (4, True)


def test_folders_that_a_filter_leaves_out_are_not_read():
    write_deep("d/plant=a/part-0.csv", PART), write_deep("d/plant=b/part-0.csv", "")
    assert list(command("partition d --where 'plant = a' -o -").table.output_total) == [1000, 1000]


def test_keys_and_patterns_with_odd_signs_are_taken_as_they_are():
    for number, name in enumerate(("d1/a#1.csv", "d1/a#2.csv", "d2/a?.csv", "d3/a.csv")):
        fsspec.filesystem("memory").pipe(f"/odd/{name}", PART.replace("1000", f"100{number}").encode())
    assert list(command("partition 'memory://odd/d[12]/*.csv' --stack -o -").table.output_total) == [3003, 3003]
    write_deep("plant [2]/logs/a.csv", PART), write("plant [2]/job.toml", 'inputs = ["logs/*.csv"]')
    assert command("partition --config 'plant [2]/job.toml' -o -").code == 0


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = PART.replace("1000", f"10{len(self.path):02}").encode()
        status = {"/403.csv": 403, "/503.csv": 503}.get(self.path, 200)
        self.send_response(403 if "sig" in self.path and not self.path.endswith("a%2Fb%3D") else status)
        self.send_header("Content-Length", str(len(body) + 99 * ("cut" in self.path)))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def test_a_server_gets_each_url_as_it_was_given_and_its_refusal_is_named():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        at = f"http://127.0.0.1:{server.server_port}"
        assert command(f"partition '{at}/a.csv?d=1' '{at}/a.csv?d=22' --stack -o -").table.output_total[0] == 2021
        assert command(f"partition '{at}/a.csv?sig=a%2Fb%3D' -o -").code == 0
        for name, words in (("403", "403 Forbidden"), ("503", "503 Service"), ("cut", "cut off")):
            run = command(f"partition {at}/{name}.csv -o -")
            assert (run.code, words in run.err) == (4, True), run.err
        server.shutdown()


def test_too_many_results_by_type_are_refused():
    rows = "".join(f"M{number},text {number},1\n" for number in range(800))
    run = piped(f"Machine,Defect type,Defects\n{rows}", "partition --by defect_type")
    assert (run.code, "Past the limit" in run.err) == (4, True)
