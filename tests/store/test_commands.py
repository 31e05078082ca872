"""`traces`, `export`, `delete`, `backup` and `restore`, as a user runs them."""

import csv
import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pyarrow.parquet
import pytest

from morphtrace import schema
from morphtrace.errors import MorphtraceError
from morphtrace.home import SPOOL, home, make_folder
from morphtrace.otlp import encode_spans
from morphtrace_app import trace_text
from morphtrace_store.connect import open_store
from morphtrace_store.queries.traces import TraceSpans
from morphtrace_store.settings import StoreSettings
from morphtrace_store.times import parse_time
from tests.support.server import serving
from tests.support.spans import START, chat, feedback, span, step, trace_id
from tests.support.stores import clickhouse_url

PROMPT = "运费谁出？🙂"


def spool(folder):
    root = {schema.REQUEST: "answer", schema.USER: "lin"}
    spans = [
        span(1, ms=240, name="answer", attributes=root),
        step("retrieval", 1, 2, at=1, ms=59, attributes={schema.DOCUMENTS: '[{"id": "faq#1"}]'}),
        chat(1, 3, at=60, ms=180, text=PROMPT),
        feedback(1, "complaint"),
        span(2, at=1000, name="=1+1\x1b[2J", error="boom"),
    ]
    (make_folder(folder, SPOOL) / "spans.otlp").write_bytes(encode_spans(spans))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "home"
    with serving(folder, "--no-grpc") as running:
        spool(folder)
        yield running


def test_two_commands_at_once_both_work_with_and_without_a_server(cli, server):
    spool(home())
    commands = [("traces", "--json"), ("export", "-o", "-")]
    for env in ({}, server.env):
        with ThreadPoolExecutor(2) as pool:
            listing, export = pool.map(lambda command, env=env: cli(*command, env=env), commands)
        assert [request["spans"] for request in json.loads(listing.stdout)] == [1, 3]
        assert len(export.stdout.splitlines()) == 5


def test_a_runs_own_trace_is_exported_and_is_not_listed_as_a_call(cli):
    with open_store(StoreSettings()) as store:
        store.write([span(n, attributes={schema.RUN_ID: trace_id(1)}) for n in (1, 2)])
    listed = json.loads(cli("traces", "--run-id", trace_id(1), "--json").stdout)
    assert [request["trace_id"] for request in listed] == [trace_id(2)]
    exported = cli("export", "--run-id", trace_id(1), "-o", "-").stdout.splitlines()
    assert [json.loads(line)["trace_id"] for line in exported] == [trace_id(2), trace_id(1)]


def test_traces_lists_requests_and_draws_one_as_a_tree(cli, server):
    listing = cli("traces", "--endpoint", server.url).stdout.splitlines()
    assert "=1+1\\x1b[2J" in listing[1]
    assert "failed: other" in listing[1]
    assert listing[2].endswith(
        f"success, complaint  gpt-4o-mini  -       100+10  $0.000021  {PROMPT}"
    )
    assert cli("traces", trace_id(1), env=server.env).stdout.splitlines() == [
        f"{trace_id(1)}  app  2026-03-01 12:00:00 UTC",
        "answer        request     +0.0 ms   240 ms  ████████████████████████",
        "├─ retrieval  retrieval   +1.0 ms  59.0 ms  ██████                    chunks: faq#1",
        "└─ chat       llm        +60.0 ms   180 ms        ██████████████████  "
        "gpt-4o-mini, 100+10 tokens, $0.000021",
        "2026-03-02 12:00:00  feedback: complaint",
    ]


def test_a_tree_shows_every_span_of_a_deep_or_looping_trace():
    chain = [span(1, n, n - 1) for n in range(1, 2001)]
    with open_store(StoreSettings()) as store:
        store.write([*chain, span(1, 3001, 3002), span(1, 3002, 3001)])
        lines = trace_text.tree(store.ask(TraceSpans(trace_id(1)))).splitlines()
    assert len(lines) == 2003
    assert max(map(len, lines)) < 160


def test_p12_each_export_format_holds_the_same_readable_spans(cli, server):
    for name in ("a.jsonl", "a.CSV", "a.parquet"):
        assert cli("export", "-o", name, env=server.env).stderr == f"Wrote 5 spans to {name}.\n"
    lines = Path("a.jsonl").read_text(encoding="utf-8").splitlines()
    with Path("a.CSV").open(encoding="utf-8-sig", newline="") as file:
        sheet = list(csv.DictReader(file))
    table = pyarrow.parquet.read_table("a.parquet").to_pylist()
    record = json.loads(lines[3])
    assert PROMPT in lines[3]
    assert "\\u" not in lines[3]
    assert list(record) == list(sheet[3]) == list(table[3])
    for flat in (sheet[3], table[3]):
        assert PROMPT in flat["input_messages"]
        assert json.loads(flat["attributes"]) == record["attributes"]
    assert (record["input_tokens"], sheet[3]["input_tokens"]) == (100, "100")
    assert (table[0]["cost_usd"], sheet[0]["cost_usd"], table[1]["start"]) == (None, "", START)
    assert sheet[0]["name"].startswith("'=")


def test_backup_restore_and_deletion_by_raw_id(cli, server):
    assert cli("backup", "all.gz", env=server.env).returncode == 0
    assert "Restored 5 spans" in cli("restore", "all.gz").stderr
    filtered = ("export", "-o", "-", "--user", "lin", "--until", "2026-03-02")
    restored = cli(*filtered).stdout
    assert (restored, len(restored.splitlines())) == (cli(*filtered, env=server.env).stdout, 4)
    assert json.loads(cli("delete", "--user", "lin", "--json").stdout) == {"traces": 1}
    assert [r["trace_id"] for r in json.loads(cli("traces", "--json").stdout)] == [trace_id(2)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"plain text", "not a whole backup"),
        (gzip.compress(b'{"resourceSpans": []}\n'), "not a morphtrace backup"),
        (gzip.compress(b'{"format": "morphtrace-backup", "version": 1}\n{}\n')[:-6], "not a whole"),
        (gzip.compress(b'{"format": "morphtrace-backup", "version": 99}\n'), "format version 99"),
    ],
    ids=["not gzip", "another file", "cut short", "newer"],
)
def test_a_bad_backup_is_refused_before_the_store_is_opened(cli, content, cause):
    Path("bad.gz").write_bytes(content)
    result = cli("restore", "bad.gz")
    assert (result.returncode, cause in result.stderr, home().exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("traces", "--since", "last week"), "is not a time"),
        (("traces", "--since", "1d", "--until", "2d"), "ends before it starts"),
        (("traces", "--failure", "crash"), "Use any, timeout"),
        (("traces", "abc"), "is not a trace id"),
        (("traces", trace_id(7)), "No trace has the id"),
        (("traces", "--endpoint", "localhost:4318"), "not a server's address"),
        (("export", "-o", "a.xml"), "no such export format"),
        (("export", "-o", "absent/a.csv"), "its folder does not exist"),
        (("delete",), "Nothing is named"),
        (("traces", "--min-duration-ms", "inf"), "is not a number"),
        (("traces", "--search", "\udcd4\udccb"), "is not UTF-8 text"),
        (("delete", "--user", "\udcff"), "is not UTF-8 text"),
        (("ab", "\udcff"), "is not UTF-8 text"),
    ],
)
def test_bad_input_is_explained(cli, server, arguments, cause):
    result = cli(*arguments, env=server.env)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_failed_export_leaves_the_older_file(cli, server):
    Path("a.jsonl").write_text("older")
    assert cli("export", "-o", "a.jsonl", "--trace", "x", env=server.env).returncode == 2
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a.jsonl", "older")]


def test_the_api_refuses_what_is_not_a_known_query(server):
    headers = {"Content-Type": "application/json"}
    bodies = {
        "/api/query/os.system": b"{}",
        "/api/query/requests.RequestPage": b'{"filters": {"since": "soon"}}',
        "/api/query/traces.TraceSpans": b"[" * 100_000,
        "/api/dump?after=1;DROP": b"",
        "/api/admin/restore": b'{"start_ns": 1}\n',
    }
    assert {server.post(path, body, headers).status for path, body in bodies.items()} == {400}


def test_times_as_people_write_them():
    assert parse_time("2026-03-01T12:00Z") == parse_time("2026-03-01 20:00+08:00") == START
    assert parse_time(" 2026-03-01 ") == START - timedelta(hours=12)
    ago = datetime.now(timezone.utc) - parse_time("1.5D")
    assert round(ago / timedelta(hours=1)) == 36
    for text in ("", "7", "-7d", "99999999999d", "2026-13-01"):
        with pytest.raises(MorphtraceError, match="is not a time"):
            parse_time(text)


def test_a_receiver_and_a_command_share_a_cluster(cli, tmp_path):
    with clickhouse_url(tmp_path) as url:
        cluster = f"{url}?cluster=two"
        with serving(tmp_path / "receiver", "--no-grpc", "--store", cluster) as receiver:
            body = encode_spans([span(n, at=n) for n in range(1, 9)])
            assert receiver.post("/v1/traces", body).status == 200
            listing = cli("traces", "--json", "--limit", "2", "--store", cluster)
    assert [r["trace_id"] for r in json.loads(listing.stdout)] == [trace_id(8), trace_id(7)]
    assert "Raise --limit" in listing.stderr
