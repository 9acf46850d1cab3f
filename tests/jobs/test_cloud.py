"""Object stores, against an S3 server on loopback."""

import io
import logging
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import fsspec
import openpyxl
import pandas as pd
import pytest
from moto.server import ThreadedMotoServer

from tests.support import DRUG_TEST, command, words_on, write

pytestmark = [
    pytest.mark.xdist_group("cloud"),
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning"),
]
SECRET = "not-a-real-secret"


@pytest.fixture(scope="module")
def store():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    (server := ThreadedMotoServer("127.0.0.1", 0, verbose=False)).start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
        for name, value in {
            "ACCESS_KEY_ID": "test",
            "SECRET_ACCESS_KEY": SECRET,
            "DEFAULT_REGION": "us-east-1",
            "EC2_METADATA_DISABLED": "true",
        }.items():
            patch.setenv(f"AWS_{name}", value)
        (system := fsspec.filesystem("s3")).mkdir("lab")
        yield system
    server.stop()


def test_a_hive_data_set_with_a_config_and_an_alert_runs_twice_alike(store):
    for day, defects in (("2026-01-01", [1, 30]), ("2026-01-02", [3, 40])):
        store.pipe(
            f"lab/log/date={day}/part-0.parquet",
            pd.DataFrame({"machine": ["A", "B"], "output": 100, "defects": defects}).to_parquet(),
        )
    store.pipe(
        "lab/job.toml",
        b'analysis = "partition"\ninputs = ["log"]\noutput = "out/log.csv"\nungrouped = true\n'
        b'alert = ["likelihood_used > 10%"]',
    )
    runs = [(command("run --config s3://lab/job.toml --quiet --json"), store.cat("lab/out/log.csv")) for _ in range(2)]
    (first, written), again = runs
    assert (first.code, first.json["files"][0]["output"], (first, written)) == (6, "s3://lab/out/log.csv", again)
    assert list(pd.read_csv(io.BytesIO(written)).defects_total) == [4, 70]
    assert SECRET not in first.out + first.err


def test_the_rules_on_replacing_hold(store):
    store.pipe(
        {
            "lab/in/a.csv": DRUG_TEST.encode(),
            "lab/in/mine.xlsx": b"someone's work",
            "lab/in/prev.tsv": b"prevalence\n0.1",
        }
    )
    assert [command("run s3://lab/in/a*.csv").code for _ in range(2)] == [0, 0]
    assert command("run s3://lab/in/a.csv -o s3://lab/in/mine.xlsx").code == 5
    assert command("run s3://lab/in/a.csv -o s3://lab/in/a.csv --force").code == 2
    assert list(
        command(
            f"run {write('b.csv', 'sens,spec' + chr(10) + '.9,.8')} --with s3://lab/in/prev.tsv -o -"
        ).table.prevalence_used
    ) == [0.1]
    assert (store.exists("lab/in/a.results.xlsx"), store.cat("lab/in/mine.xlsx")) == (True, b"someone's work")


def test_a_failed_upload_leaves_the_old_result(store, monkeypatch):
    line = f"run {write('in.csv', DRUG_TEST)} -o s3://lab/kept.csv"
    assert command(line).code == 0
    old, call = store.cat("lab/kept.csv"), type(store)._call_s3

    async def failing(self, method, *arguments, **settings):
        if method == "put_object":
            raise RuntimeError(f"broken pipe, signed with {SECRET}")
        return await call(self, method, *arguments, **settings)

    monkeypatch.setattr(type(store), "_call_s3", failing)
    run = command(f"{line} --prevalence 9% --json")
    assert (run.code, store.cat("lab/kept.csv"), SECRET in run.out + run.err) == (5, old, False)


def test_what_is_missing_is_named(store):
    assert (
        command("run s3://lab/none.csv").code,
        command(f"run {write('in.csv', DRUG_TEST)} -o s3://nowhere/a.csv").code,
    ) == (4, 5)


def test_a_urls_password_and_query_are_never_shown(monkeypatch):
    monkeypatch.setattr(SimpleHTTPRequestHandler, "log_message", lambda *_: None)
    write("in.csv", DRUG_TEST + "http://127.0.0.1:1/never-fetched,x,0.8,0.05")
    write("asks.csv", "sens,spec\n0.9,0.8")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=Path.cwd())) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://me:{SECRET}@127.0.0.1:{server.server_port}/{{}}.csv?token={SECRET}"
        runs = [command(f"run {url.format(name)} -o out.xlsx --json") for name in ("in", "none", "asks")]
        server.shutdown()
    assert [run.code for run in runs] == [3, 4, 4]
    assert SECRET not in "".join(
        [*(run.out + run.err for run in runs), *map(words_on, openpyxl.load_workbook("out.xlsx"))]
    )
