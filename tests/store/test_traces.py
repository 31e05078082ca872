"""Whole spans, runs, reviews, deletion and backup, on every form of the store."""

import io
import json

import pytest

from morphtrace import schema
from morphtrace.errors import MorphtraceError
from morphtrace.records import Chunk, SpanEvent
from morphtrace_store.backup import read_backup, write_backup
from morphtrace_store.queries.reviews import Reviews
from morphtrace_store.queries.runs import LatestRuns, RunItem, RunItems, Runs
from morphtrace_store.queries.traces import TraceSpans
from morphtrace_store.records import Filters, LogEvent
from tests.support.spans import DAY_MS, START, chat, feedback, span, step, trace_id
from tests.support.stores import stored_rows


def logged(trace, text, time_ns):
    message = [{"role": "user", "parts": [{"type": "text", "content": text}]}]
    attributes = {schema.INPUT_MESSAGES: json.dumps(message)}
    time_ns += span(trace).start_ns
    return LogEvent(trace_id(trace), f"{2:016x}", time_ns, "gen_ai.user.message", None, attributes)


def test_p25_every_value_comes_back_as_it_was_written(store):
    attributes = {
        "nul": "a\0b",
        "a\0key": 'quotes " \\ \\" } ] \n \t \u2028',
        "numbers": [2**63 - 1, -1, 0.1, 1e300],
        "nested": {"yes": True, "list": [{"": "}"}]},
    }
    events = [SpanEvent("retry", 7, {"attempt": 2})]
    sent = span(1, name="a\0b", attributes=dict(attributes), events=events, error="")
    store.write([sent])
    [record] = store.ask(TraceSpans(trace_id(1).upper()))
    assert (record.name, record.attributes, record.events) == ("a\0b", attributes, events)
    assert (record.kind, record.start, record.duration_ms) == ("request", START, 100)
    assert (record.error, record.failure, record.resource) == ("", "other", {"service.name": "app"})
    assert next(store.requests(Filters(search="a\0b"))).name == "a\0b"


def test_values_of_an_unexpected_type_never_cost_a_batch(store):
    names = [schema.RUN_ID, schema.DATA_SOURCE, schema.FAILURE, schema.FEEDBACK, schema.REVIEW]
    names += [schema.RUN_ITEM, schema.RUN_RESULT, schema.REQUEST_INPUT, schema.CONTEXT_CHUNK_IDS]
    names += [schema.ARM_WEIGHTS, "server.address"]
    odd = [{name: value} for name in names for value in (7, 1.5, True, ["a"], {"a": 1})]
    odd += [{schema.INPUT_MESSAGES: text, schema.DOCUMENTS: text} for text in ("[{", "[1]", "7")]
    events = [SpanEvent("flag", 0, {schema.EXPERIMENT: 1, schema.ARM: True})]
    store.write([chat(n, attributes=each, events=events) for n, each in enumerate(odd, 1)])
    everything = Filters(trace_ids=tuple(map(trace_id, range(1, len(odd) + 1))))
    assert len(list(stored_rows(store))) == len(odd)
    assert len(list(store.traces(everything))) == len(odd) - 15  # feedback, reviews and items
    assert {request.arms["1"] for request in store.requests(everything)} == {"true"}
    assert len(store.ask(Runs())) == 5


def test_p12_p26_a_record_has_readable_messages_chunks_and_its_cost(store):
    escaped = json.dumps([{"role": "user", "parts": [{"type": "text", "content": "运费\\u🙂"}]}])
    cached = {schema.INPUT_MESSAGES: escaped, schema.CACHE_READ_TOKENS: 800}
    documents = {schema.DOCUMENTS: '[{"id": "a#1", "score": 0.5, "content": "A"}, {"id": 2}]'}
    store.write(
        [
            chat(1, 1, None, tokens=(1000, 0), attributes=cached),
            chat(1, 2, at=1, attributes={schema.REQUEST_MODEL: "my-own-model"}),
            step("retrieval", 1, 3, at=2, attributes=documents),
        ]
    )
    priced, unpriced, retrieval = store.ask(TraceSpans(trace_id(1)))
    assert priced.input_messages == json.loads(escaped)
    assert "运费\\\\u🙂" in priced.attributes[schema.INPUT_MESSAGES]
    assert len(list(store.requests(Filters(search="运费")))) == 1
    assert priced.cost_usd == pytest.approx(200 * 0.15e-6 + 800 * 0.075e-6)
    assert unpriced.cost_usd is None
    assert retrieval.chunks == [Chunk("a#1", 0.5, "A"), Chunk("2")]


def test_log_events_join_their_span_whenever_they_come(store):
    store.write([], [logged(1, "second", 2)])
    assert list(store.requests(Filters())) == []
    store.write([step("chat", 1, 2, None)])
    store.write([], [logged(1, "first", 1), logged(1, "second", 2)])
    [[record]] = store.traces(Filters(search="first"))
    assert [m["parts"][0]["content"] for m in record.input_messages] == ["first", "second"]
    assert [(r.input, r.spans) for r in store.requests(Filters())] == [("second", 1)]


def run(number, target, avs, at):
    attributes = {
        schema.RUN_ID: trace_id(number),
        schema.RUN_KIND: "gate",
        schema.RUN_SUITE: "intents",
        schema.RUN_TARGET: target,
        schema.RUN_SOURCE: "ci",
        schema.RUN_RESULT: json.dumps({"avs": avs}),
    }
    return span(number, at=at, attributes=attributes)


def item(number, index, group):
    attributes = {schema.RUN_ID: trace_id(number), schema.RUN_ITEM: json.dumps({"id": index})}
    attributes |= {schema.RUN_ITEM_INDEX: index, schema.RUN_ITEM_GROUP: group}
    return span(number, 100 - index, 1, attributes=attributes)


def test_runs_and_their_items(store):
    store.write([run(1, "a", 0.5, 0), run(2, "a", 0.2, 1), run(3, "b", 0.3, 2)])
    store.write([item(1, index, ("typo", "swap")[index % 2]) for index in range(5)] * 2)
    store.write([run(1, "a", 0.1, DAY_MS)])  # resumed
    assert [(r.id, r.result) for r in store.ask(Runs(target="a"))] == [
        (trace_id(1), {"avs": 0.1}),
        (trace_id(2), {"avs": 0.2}),
    ]
    assert [(r.target, r.result["avs"]) for r in store.ask(LatestRuns())] == [
        ("a", 0.1),
        ("b", 0.3),
    ]
    assert [r.suite for r in store.ask(Runs(run_id=trace_id(3), kind="gate"))] == ["intents"]
    page = store.ask(RunItems(trace_id(1), group="typo", offset=1, limit=1))
    assert (page.items, page.groups) == ([RunItem(2, "typo", {"id": 2})], {"typo": 3, "swap": 2})
    assert list(store.requests(Filters())) == []


def test_a_review_is_listed_with_its_request(store):
    arm = {schema.EXPERIMENT: "test", schema.ARM: "b", schema.PROMPT_VERSION: "v2"}
    reviews = [span(n, 9, at=DAY_MS, attributes={schema.REVIEW: '{"correct": 2}'}) for n in (1, 2)]
    store.write([chat(1, attributes=arm), chat(2), *reviews, *reviews])
    [review] = store.ask(Reviews(Filters(experiment="test")))
    assert (review.trace_id, review.review) == (trace_id(1), {"correct": 2})
    assert (review.arms, review.prompt_version) == ({"test": "b"}, "v2")


def test_deleting_a_user_takes_whole_traces_and_nothing_else(store):
    user = {schema.USER: "user_0123456789abcdef"}
    spans = [span(1), chat(1, attributes=user), feedback(1, "complaint"), span(2), span(3)]
    store.write(spans, [logged(1, "private", 1)])
    assert store.delete(users=[""]) == 0
    assert store.delete(users=[user[schema.USER]], trace_ids=[trace_id(2), trace_id(9)]) == 2
    assert [row["trace_id"][-1] for row in stored_rows(store)] == ["3"]
    store.write([span(1)])
    assert [request.feedback for request in store.requests(Filters())] == [[], []]
    with pytest.raises(MorphtraceError, match="not a trace id"):
        store.delete(trace_ids=["*"])


def test_a_backup_restores_everything_once(store, tmp_path):
    spans = [span(1), step("chat", 1, 2), chat(1, 3, text="a\0运费"), feedback(1, "complaint")]
    store.write([*spans, run(2, "a", 0.5, 0)], [logged(1, "hello", 1)])

    def contents():
        return list(store.requests(Filters())), list(store.traces(Filters())), store.ask(Runs())

    before, backup = contents(), io.BytesIO()
    assert write_backup(store, backup) == 6
    (tmp_path / "backup").write_bytes(backup.getvalue())
    store.delete(trace_ids=[trace_id(1), trace_id(2)])
    assert contents() == ([], [], [])
    for lines in [*read_backup(tmp_path / "backup")] * 2:
        store.restore(lines)
    assert contents() == before
