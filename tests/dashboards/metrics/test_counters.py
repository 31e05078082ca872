"""Counters through restarts, resends, deletion, late spans, floods and several receivers."""

import threading
import time
from collections import Counter

import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from morphtrace import schema
from morphtrace.errors import UnavailableError
from morphtrace.otlp import encode_spans
from morphtrace.redaction import Redactor
from morphtrace_app.server.app import create_app
from morphtrace_app.server.settings import ServerSettings
from morphtrace_dash.metrics.counting import FeedbackCounters, RequestCounters
from morphtrace_dash.metrics.ledger import Cell, Ledger, net_gains
from morphtrace_dash.metrics.refreshing import Allowance, Job
from morphtrace_dash.metrics.settings import MetricsSettings
from morphtrace_dash.metrics.text import render
from morphtrace_store.connect import open_store
from morphtrace_store.queries.tallies import OTHER, Count
from morphtrace_store.settings import StoreSettings
from tests.dashboards.metrics.watching import Scrape, eventually, scrape, scrape_showing, send
from tests.support.server import PROTOBUF, serving
from tests.support.spans import DAY_MS, START, chat, feedback, span, trace_id
from tests.support.stores import store_settings


@pytest.fixture
def store():
    with open_store(StoreSettings()) as opened:
        yield opened


@pytest.fixture
def count(store, tmp_path):
    """Each call is a new start: it has only the files that the last one left."""

    def counted(**settings):
        chosen = MetricsSettings(**settings)
        requests = RequestCounters(store, chosen, tmp_path / "requests")
        parts = requests, FeedbackCounters(store, chosen, tmp_path / "feedback", requests)
        for part in parts:
            part.refresh()
        return Scrape(b"".join(render(part.families()).plain for part in parts))

    return counted


def whole(number, version="v1", **options):
    return [span(number, **options), chat(number, attributes={schema.PROMPT_VERSION: version})]


def test_resent_spans_count_once_and_deletion_takes_nothing_back(store, count):
    spans = [*whole(1), *whole(2), feedback(1, "complaint")]
    store.write(spans)
    first = count()
    store.write(spans)
    assert count().text == first.text
    store.delete(trace_ids=[trace_id(1)])
    assert count().text == first.text
    store.write([*whole(3), feedback(3, "complaint")])
    last = count()
    assert (last.total("requests_total"), last.total("feedback_total")) == (3, 2)
    assert last.total("tokens_total", type="input") == 300


def test_a_day_that_expired_while_the_server_was_down_hides_no_new_request(store, count):
    store.write([span(1), span(2)])
    count()
    store.database.erase("requests", "DROP PARTITION ALL", {})
    store.write([span(3, at=5 * DAY_MS)])
    assert count().total("requests_total") == 3


def test_a_call_that_arrives_after_its_request_adds_tokens_but_no_request(store, count):
    store.write([span(1), feedback(1, "rollback")])
    count()
    store.write([chat(1)])
    seen = count()
    totals = [seen.total(f"{name}_total") for name in ("requests", "feedback", "tokens")]
    assert totals == [1, 1, 110]
    assert seen.total("request_duration_seconds_sum") == 0.1


def test_a_trace_waits_for_its_root_but_not_for_ever(store, count):
    now = int((time.time() - START.timestamp()) * 1000)
    store.write([chat(1, at=now), chat(2, at=now - 3_600_000)])
    assert count().total("requests_total") == 1
    store.write([span(1, at=now - 5, ms=45_000, attributes={schema.FAILURE: "timeout"})])
    seen = count()
    assert (seen.total("requests_total"), seen.total("failures_total", type="timeout")) == (2, 1)


def test_labels_are_bounded_and_no_request_is_lost(store, count):
    store.write([each for n in range(1, 4) for each in whole(n, "known")])
    count(max_label_sets=5)
    flood = [whole(n, f"v{n}", service=("app", f"s{n}")[n % 2]) for n in range(10, 400)]
    store.write([each for spans in (*flood, whole(4, "known")) for each in spans])
    seen = count(max_label_sets=5)
    assert len(seen.find("requests_total", outcome="success")) <= 2 * 5 + 1
    assert seen.total("requests_total") == 394
    assert seen.total("requests_total", prompt_version="known") == 4
    assert seen.total("requests_total", service="app", prompt_version=OTHER) > 100


def test_a_label_set_that_is_idle_for_a_week_gives_up_its_place(tmp_path):
    ledger, old, new = Ledger(tmp_path, 1), ("app", "m", "v1"), ("app", "m", "v2")
    assert ledger.admit([old], [1], now=0) == [old]
    ledger.record({1: 1}, [Count(1, "duration", old, "", 0, 5)], now=0)
    assert ledger.admit([new], [2], now=86_400) == [old]
    assert ledger.admit([new], [9], now=8 * 86_400) == [new]
    ledger.record({9: 1}, [Count(9, "duration", new, "", 0, 2)], now=8 * 86_400)
    assert ledger.totals() == Ledger(tmp_path, 1).totals() == {Cell("duration", new, "", 0): 2}


def test_a_damaged_file_is_made_again_from_the_store(store, count, tmp_path):
    store.write(whole(1))
    first = count()
    for path in tmp_path.glob("requests/*/*.json"):
        path.write_bytes(path.read_bytes()[:20])
    assert count().text == first.text


def test_absurd_values_do_not_stop_the_count(store, count):
    streamed = [{schema.TIME_TO_FIRST_CHUNK: seconds} for seconds in (1e300, -5.0, 0.5)]
    calls = [chat(n, parent=None, attributes=each) for n, each in enumerate(streamed, 1)]
    store.write([*calls, span(4, ms=200 * 365 * DAY_MS)])
    seen = count()
    assert seen.total("requests_total") == 4
    assert 0.5 <= seen.total("first_chunk_seconds_sum") < 1e12


CELLS = st.builds(
    Cell,
    st.sampled_from(["duration", "cost"]),
    st.tuples(st.sampled_from("ab")),
    st.sampled_from(["", "parse"]),
    st.integers(0, 2),
)
RECOUNTS = st.dictionaries(CELLS, st.integers(1, 9)).map(Counter)


@given(RECOUNTS, RECOUNTS)
def test_a_measure_gains_exactly_what_its_total_rose_by(before, after):
    gains = net_gains(before, after)
    assert all(0 < gain <= after[cell] - before[cell] for cell, gain in gains.items())
    for measure in ("duration", "cost"):
        gained, old, new = (
            sum(value for cell, value in each.items() if cell.measure == measure)
            for each in (gains, before, after)
        )
        assert gained == max(new - old, 0)


def test_work_rests_only_once_its_savings_are_spent():
    allowance, now, rests = Allowance(0.02, 0), 0.0, []
    for _ in range(1000):
        rests.append(allowance.spend(now, now + 1))
        now += 1 + rests[-1]
    assert rests[:4] == [0, 0, 0, 0]
    assert 1000 / now == pytest.approx(0.02, rel=0.01)


def test_a_job_outlives_a_fault_and_is_behind_until_it_succeeds(caplog):
    database_is_up = threading.Event()

    def work():
        if not database_is_up.is_set():
            raise UnavailableError("The database is down.")

    def reached(failures, behind):
        assert (job.failures, job.behind_since is not None) == (failures, behind)

    job = Job("requests", work, 1)
    job.thread.start()
    job.wake()
    eventually(lambda: reached(1, True))
    database_is_up.set()
    eventually(lambda: job.hurry() or reached(1, False))
    job.stop()
    job.thread.join()
    assert "The database is down." in caplog.text


def test_the_first_scrape_after_a_kill_shows_no_counter_lower(tmp_path, monkeypatch):
    with serving(tmp_path / "home", "--no-grpc") as server:
        send(server, [*whole(1), *whole(2), feedback(2, "complaint")])
        scrape_showing(server, 1, "feedback_total")
        before = scrape_showing(server, 2, "requests_total")
        server.process.kill()
    monkeypatch.setenv("MORPHTRACE_HOME", str(tmp_path / "home"))
    with open_store(StoreSettings()) as store:
        store.delete(trace_ids=[trace_id(2)])
    with serving(tmp_path / "home", "--no-grpc") as server:
        after = scrape(server).samples
        kept = [each for each in before.samples if "_server_" not in each.name]
        assert [each for each in kept if each not in after] == []


def test_of_two_receivers_on_two_shards_one_exports_all_their_traffic(tmp_path):
    with store_settings("two_shards", tmp_path) as settings:
        flags = "--no-grpc", "--store", settings.url
        quiet = {"MORPHTRACE_METRICS_FROM_STORE": "false"}
        with (
            serving(tmp_path / "a", *flags) as one,
            serving(tmp_path / "b", *flags, env=quiet) as two,
        ):
            send(two, [*(chat(n) for n in range(1, 9)), feedback(1, "complaint")])
            for receiver in (one, two):
                send(receiver, [span(n) for n in range(1, 9)])
            scrape_showing(one, 1, "feedback_total", model="gpt-4o-mini")
            seen = scrape_showing(one, 8, "requests_total", model="gpt-4o-mini")
            assert seen.total("requests_total") == 8
            own = scrape(two)
            assert (own.total("requests_total"), own.total("server_stored_spans_total")) == (
                None,
                17,
            )


def test_p56_two_servers_in_one_process_share_no_counts(store):
    apps = [create_app(store, ServerSettings(), Redactor()) for _ in range(2)]
    one, two = (TestClient(app, base_url="http://127.0.0.1") for app in apps)
    with one, two:
        assert one.post("/v1/traces", content=encode_spans([span(1)]), headers=PROTOBUF).is_success

        def check():
            seen = [Scrape(client.get("/metrics").content) for client in (one, two)]
            assert [each.total("server_stored_spans_total") for each in seen] == [1, 0]
            assert [each.total("requests_total") for each in seen] == [1, 1]

        eventually(check)
