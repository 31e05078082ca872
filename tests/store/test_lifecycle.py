"""Opening a store, its format, its spool and retention, and settling after faults."""

import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from morphtrace import schema
from morphtrace.errors import MorphtraceError, UnavailableError
from morphtrace.home import SPOOL, home, make_folder
from morphtrace.otlp import encode_spans
from morphtrace.records import SpanEvent
from morphtrace_store import settle, tables
from morphtrace_store.connect import open_store
from morphtrace_store.records import Filters
from morphtrace_store.settings import Price, StoreSettings
from tests.support.needs import free_port
from tests.support.spans import DAY_MS, START, chat, feedback, span, trace_id
from tests.support.stores import store_settings, stored_rows


def opened(**settings):
    return open_store(StoreSettings(**settings))


def listed(store):
    return [(int(request.trace_id, 16), request.spans) for request in store.requests(Filters())]


def files():
    return {path: path.read_bytes() for path in home().rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with store_settings("two_shards", tmp_path_factory.mktemp("cluster")) as settings:
        yield settings


def test_a_newer_store_is_refused_untouched():
    with opened() as store:
        store.write([span(1)])
    (home() / "store.version").write_text(f"{tables.VERSION + 1}\n")
    before = files()
    with pytest.raises(MorphtraceError, match=r"format version 2.*Upgrade"), opened():
        pass
    assert files() == before


def test_a_migration_runs_once_keeps_the_spans_and_resumes_after_a_fault():
    add = "ALTER TABLE spans ADD COLUMN IF NOT EXISTS region String DEFAULT 'eu'"
    with opened() as store:
        store.write([span(1)])
        with pytest.raises(UnavailableError):
            tables.migrate(store.database, [*tables.MIGRATIONS, lambda _: [add, "cut short"]])
        tables.migrate(store.database, [*tables.MIGRATIONS, lambda _: [add]])
        tables.migrate(store.database, [*tables.MIGRATIONS, lambda _: ["must not run again"]])
        assert store.database.rows("SELECT region FROM spans", {}) == [{"region": "eu"}]
        with pytest.raises(MorphtraceError, match="format version 2"):
            tables.migrate(store.database)


def test_the_spool_is_taken_in_and_a_damaged_file_is_set_aside(caplog):
    spool = make_folder(home(), SPOOL)
    (spool / "a.otlp").write_bytes(encode_spans([span(1), chat(1)]))
    (spool / "b.otlp").write_bytes(encode_spans([span(2)])[:-3])
    (spool / "c.partial").write_bytes(b"being written")
    with opened(prices={"gpt-4o-mini": Price(input=10_000)}) as store:
        assert [request.cost_usd for request in store.requests(Filters())] == [1]
        (spool / "d.otlp").write_bytes(encode_spans([span(3, at=1)]))
        assert listed(store) == [(3, 1), (1, 2)]
    assert sorted(path.name for path in spool.iterdir()) == ["b.unreadable", "c.partial"]
    assert "b.unreadable could not be read" in caplog.text


def test_retention_is_off_until_set_and_then_drops_only_old_days():
    now_ms = int((time.time() - START.timestamp()) * 1000)
    ages = {1: 0, 2: 7, 3: 9}
    spans = [span(number, at=now_ms - days * DAY_MS + 60_000) for number, days in ages.items()]
    with opened() as store:
        store.write([*spans, feedback(3, "complaint", at=now_ms - 9 * DAY_MS)])
        assert len(listed(store)) == 3
    with opened(retention_days=7) as store:
        assert listed(store) == [(1, 1), (2, 1)]
        assert len(list(stored_rows(store))) == 2


def test_deleted_text_is_in_no_file():
    user = {schema.USER: "qZ7xK2mW9vB4"}  # too short and irregular for compression to hide it
    with opened() as store:
        store.write([span(1, attributes=user), span(2)])
        assert len(listed(store)) == 2
    assert any(b"qZ7xK2mW9vB4" in content for content in files().values())
    with opened() as store:
        assert store.delete(users=["qZ7xK2mW9vB4"]) == 1
    assert not any(b"qZ7xK2mW9vB4" in content for content in files().values())


def test_deleting_a_user_finds_a_request_whose_spans_were_undone():
    with opened() as store:
        store.write([span(1, attributes={schema.USER: "lin"}), span(2)])
        assert len(listed(store)) == 2
        store.database.erase("spans", "DELETE WHERE user = 'lin'", {})
        assert store.delete(users=["lin"]) == 1
        assert len(listed(store)) == 1


@pytest.mark.parametrize("table", ["requests", "settled"])
def test_settling_that_is_cut_short_is_finished_by_the_next_process(table, monkeypatch):
    with opened() as store:
        store.write([chat(1, at=5)])
        assert listed(store) == [(1, 1)]
        store.write([span(1), feedback(1, "complaint")])
        insert = store.database.insert
        monkeypatch.setattr(
            store.database, "insert", lambda name, *rest: insert(name.replace(table, "full"), *rest)
        )
        with pytest.raises(UnavailableError):
            listed(store)
    with opened() as store:
        assert [(r.spans, r.feedback) for r in store.requests(Filters())] == [(2, ["complaint"])]


def test_a_backlog_is_settled_in_pieces_and_a_clock_set_back_hides_nothing(monkeypatch):
    monkeypatch.setattr(settle, "_ROWS_AT_ONCE", 2)
    with opened() as store:
        for spans in ([chat(1, at=5), span(2, at=9)], [span(1)], [chat(2, at=9)], [span(3, at=10)]):
            store.write(spans)
        assert listed(store) == [(3, 1), (2, 2), (1, 2)]
    yesterday_ns = time.time_ns() - DAY_MS * 10**6
    monkeypatch.setattr(time, "time_ns", lambda: yesterday_ns)
    with opened() as store:
        store.write([span(4, at=11)])
        assert listed(store)[0] == (4, 1)


def test_a_request_counts_once_when_a_merge_has_replaced_all_its_settled_spans():
    with opened() as store:
        store.write([chat(1, at=5)])
        assert listed(store) == [(1, 1)]
        store.write([chat(1, at=5), span(1)])
        store.database.execute("OPTIMIZE TABLE spans FINAL")
        assert listed(store) == [(1, 2)]


def test_the_trace_window_bounds_the_search_for_spans_but_not_for_feedback():
    with opened(trace_window_hours=1) as store:
        for late in (span(1), chat(1, at=1_800_000), feedback(1, "rollback", at=30 * DAY_MS)):
            store.write([late])
            [request] = store.requests(Filters())
    assert (request.spans, request.feedback) == (2, ["rollback"])


def test_a_dump_pages_through_rows_that_share_a_time(monkeypatch):
    monkeypatch.setattr("morphtrace_store.local._DUMP_ROWS", 3)
    monkeypatch.setattr("morphtrace_store.local._DUMP_BYTES", 900)
    with opened() as store:
        store.write([span(n % 3 + 1, n, at=n // 5) for n in range(1, 12)])
        assert sorted(int(row["span_id"], 16) for row in stored_rows(store)) == list(range(1, 12))


def test_receivers_on_one_cluster_share_traces_which_stay_whole_on_a_shard(cluster, monkeypatch):
    with open_store(cluster) as first, open_store(cluster) as second:
        first.write([chat(n, at=n + 5) for n in range(1, 21)])
        insert = first.database.insert

        def overtaken(*arguments):
            """The second receiver settles the roots between the first one's read and its write."""
            monkeypatch.setattr(first.database, "insert", insert)
            second.write([span(n, at=n) for n in range(1, 21)])
            second.catch_up()
            insert(*arguments)

        monkeypatch.setattr(first.database, "insert", overtaken)
        assert listed(first) == listed(second) == [(n, 2) for n in range(20, 0, -1)]
        shards = first.database.tuples(
            "SELECT uniqExact(trace_id), count() FROM spans GROUP BY _shard_num", {}
        )
    assert len(shards) == 2
    assert sum(traces for traces, _ in shards) == 20
    assert all(spans == 2 * traces for traces, spans in shards)


@contextmanager
def held_by_another_process():
    script = "import filelock, sys\nwith filelock.FileLock(sys.argv[1]): print(flush=True); input()"
    lock = make_folder(home(), "store").with_name("store.lock")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, lock], **pipes) as process:
        process.stdout.readline()
        yield
        process.communicate(b"\n")


def test_the_wait_for_the_lock_is_bounded_and_a_dead_servers_note_is_ignored():
    note = Path(make_folder(home(), "store").with_name("server.json"))
    note.write_text(f'{{"url": "http://127.0.0.1:{free_port()}", "token": null}}')
    with (
        held_by_another_process(),
        pytest.raises(UnavailableError, match="Another command has held the store"),
        opened(lock_wait_seconds=0.1),
    ):
        pass
    with opened() as store:
        assert listed(store) == []
    assert not note.exists()


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgres://me:secret@127.0.0.1/db", "must start with clickhouse://"),
        ("clickhouse://me:secret@127.0.0.1:port/db", "host or port"),
        ("clickhouse://me:secret@127.0.0.1/a`b", "only letters"),
        ("clickhouse://me:secret@127.0.0.1/db?clutser=a", '"clutser" is not an option'),
        (f"clickhouse://me:secret@127.0.0.1:{free_port()}/db", "database failed"),
    ],
    ids=["scheme", "port", "name", "option", "down"],
)
def test_a_bad_address_is_explained_without_its_password(url, cause):
    with pytest.raises(MorphtraceError, match=cause) as raised, opened(url=url):
        pass
    assert "secret" not in str(raised.value)


def test_no_write_passes_through_the_temporary_folder(monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "absent")
    with opened() as store:
        store.write([span(1)])
        assert listed(store) == [(1, 1)]


def test_the_embedded_engine_reads_and_writes_only_its_own_files(monkeypatch):
    Path("config.xml").write_text("<widget>another program's")
    monkeypatch.setenv("MORPHTRACE_HOME", "R&D 数据%41")
    with opened() as store:
        assert listed(store) == []
    monkeypatch.setenv("MORPHTRACE_HOME", "why?not")
    with pytest.raises(MorphtraceError, match="Set MORPHTRACE_HOME"), opened():
        pass
    assert {path.name for path in Path().iterdir()} == {"config.xml", "R&D 数据%41", "why?not"}


def test_a_request_is_the_same_whether_or_not_its_spans_are_read_back(monkeypatch):
    flag = SpanEvent("flag", 0, {schema.EXPERIMENT: "test", schema.ARM: "新"})
    odd = {schema.RUN_ID: 7, schema.USER: "lin", schema.TIME_TO_FIRST_CHUNK: 0.1}
    writes = [
        [span(1, service=["a"], events=[flag]), chat(1, attributes=odd), feedback(1, "complaint")],
        [span(2, service=None, error=""), chat(2, tokens=(1, 2)), chat(2, tokens=(3, 4))],
        [chat(1, 3, text='运费 "x"', service=7), span(3)],
    ]

    def requests(folder):
        monkeypatch.setenv("MORPHTRACE_HOME", folder)
        with opened() as store:
            for spans in writes:
                store.write(spans)
            store.delete(trace_ids=[trace_id(3)])
            store.catch_up()
            sql = "SELECT * EXCEPT received_ns FROM requests FINAL ORDER BY trace_id"
            return store.database.rows(sql, {})

    in_hand = requests("in hand")
    monkeypatch.setattr(settle._InHand, "keep", lambda *_: None)
    assert in_hand == requests("read back")
    assert [(row["spans"], row["input_tokens"]) for row in in_hand] == [(3, 200), (2, 3)]


def test_a_damaged_file_is_reported_and_the_rest_is_kept(caplog):
    with opened() as store:
        store.write([span(1)])
        [(folder,)] = store.database.tuples(
            "SELECT path FROM system.parts WHERE table = 'spans'", {}
        )
        store.write([span(2, at=DAY_MS)])
    for file in Path(folder).iterdir():
        file.write_bytes(b"")
    with opened() as store:
        assert listed(store) == [(2, 1)]
    assert "is damaged, and what it held is missing" in caplog.text
