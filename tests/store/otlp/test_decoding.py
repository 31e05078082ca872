import gzip
import json
import zlib
from dataclasses import replace

import pytest

from morphtrace.records import SpanData, SpanEvent
from morphtrace.redaction import Redactor
from morphtrace_store.ingest import read_logs, read_traces
from morphtrace_store.otlp.compression import inflate
from morphtrace_store.otlp.errors import (
    MAX_BYTES,
    MAX_DEPTH,
    MAX_ITEMS,
    MAX_RECORDS,
    BadPayload,
    TooDeep,
    TooLarge,
    UnsupportedFormat,
)
from tests.store.otlp import payloads
from tests.store.otlp.payloads import NOW_NS, as_json, as_protobuf, field, pairs, span, traces

REDACTOR = Redactor()


@pytest.fixture(params=["protobuf", "json"])
def read(request):
    if request.param == "json":
        return lambda message: read_traces(as_json(message), REDACTOR, json=True)
    return lambda message: read_traces(as_protobuf(message), REDACTOR)


def test_every_field_of_a_span_is_read(read):
    values = {"text": "运费🙂", "empty": "", "zero": 0, "no": False, "list": [1, "a", {"k": 0.5}]}
    sent = span(
        values | {"bytes": b"\x00\xff", "nan": float("nan"), "unset": None},
        trace_id=bytes(range(16)),
        span_id=bytes(range(8)),
        parent_span_id=b"\xab" * 8,
        status={"code": 2, "message": "refused"},
        events=[{"name": "retry", "time_unix_nano": NOW_NS + 1, "attributes": pairs({"n": 2})}],
    )
    assert read(traces(sent)).spans == [
        SpanData(
            trace_id="000102030405060708090a0b0c0d0e0f",
            span_id="0001020304050607",
            parent_id="ab" * 8,
            name="step",
            start_ns=NOW_NS,
            end_ns=NOW_NS + 5_000_000,
            attributes=values | {"bytes": "AP8=", "nan": "nan"},
            error="refused",
            events=[SpanEvent("retry", NOW_NS + 1, {"n": 2})],
            resource={"service.name": "shop"},
            scope="tests",
        )
    ]


@pytest.mark.parametrize(
    "fault",
    [
        {"trace_id": bytes(16)},
        {"trace_id": b"short"},
        {"span_id": b""},
        {"parent_span_id": b"odd"},
        {"start_time_unix_nano": 0},
        {"end_time_unix_nano": 2**64 - 1},
    ],
)
def test_an_invalid_span_is_rejected_alone(read, fault):
    batch = read(traces(span(name="good"), span(**fault)))
    assert ([kept.name for kept in batch.spans], batch.rejected.total()) == (["good"], 1)


def test_a_span_is_never_its_own_parent_or_of_negative_length(read):
    sent = span(span_id=b"12345678", parent_span_id=b"12345678", end_time_unix_nano=1)
    (kept,) = read(traces(sent)).spans
    assert (kept.parent_id, kept.end_ns) == (None, kept.start_ns)


def test_spans_never_share_a_list(read):
    first, second = read(traces(span({"tags": ["a"]}), span({"tags": ["a"]}))).spans
    assert first.attributes["tags"] is not second.attributes["tags"]


def test_json_integers_may_be_numbers_and_fields_null():
    document = payloads.as_document(traces(span({"n": 7})))
    (expected,) = read_traces(json.dumps(document).encode(), REDACTOR, json=True).spans
    sent = document["resourceSpans"][0]["scopeSpans"][0]["spans"][0]
    sent |= {"startTimeUnixNano": NOW_NS, "status": None, "events": None, "name": None}
    sent["attributes"][0]["value"] = {"stringValue": None, "intValue": 7}
    batch = read_traces(json.dumps(document).encode(), REDACTOR, json=True)
    assert batch.spans == [replace(expected, name="")]


def test_base64_ids_in_json_are_rejected():
    body = as_json(traces(span(trace_id=b"\x11" * 16))).replace(b"11" * 16, b"ER" * 11 + b"==")
    assert read_traces(body, REDACTOR, json=True).rejected.total() == 1


def test_half_an_emoji_costs_one_character_not_the_batch():
    body = as_json(traces(span({"odd": "HERE 🙂 \\ud83d"}))).replace(b"HERE", rb"\ud83d")
    (kept,) = read_traces(body, REDACTOR, json=True).spans
    assert kept.attributes == {"odd": "\ufffd 🙂 \\ud83d"}
    (kept,) = read_traces(payloads.protobuf_with_value(field(1, b"a\xffb")), REDACTOR).spans
    assert kept.attributes == {"odd": "a\ufffdb"}


def test_json_of_another_signal_is_not_acknowledged():
    with pytest.raises(BadPayload, match="resourceLogs"):
        read_logs(as_json(traces(span())), REDACTOR, json=True)


@pytest.mark.parametrize(
    ("build", "is_json"), [(payloads.nested_protobuf, False), (payloads.nested_json, True)]
)
def test_nesting_is_allowed_up_to_the_stated_limit(build, is_json):
    value = read_traces(build(MAX_DEPTH), REDACTOR, json=is_json).spans[0].attributes["odd"]
    for _ in range(MAX_DEPTH):
        value = value["k"]
    assert value == "core"
    with pytest.raises(TooDeep):
        read_traces(build(MAX_DEPTH + 1), REDACTOR, json=is_json)


def test_a_small_body_cannot_expand_to_millions_of_values():
    with pytest.raises(TooLarge, match="values"):
        read_traces(field(1, field(2, b"\x12\x00" * (MAX_ITEMS + 1))), REDACTOR)
    with pytest.raises(TooLarge, match="values"):
        read_traces(b'{"resourceSpans":[' + b"{}," * 4_000_000 + b"{}]}", REDACTOR, json=True)


def test_a_large_resource_cannot_be_multiplied_by_many_spans(read):
    with pytest.raises(TooLarge, match="resource"):
        read(traces(*[span()] * 300, service="x" * (1 << 20)))


def test_the_number_of_spans_is_limited():
    with pytest.raises(TooLarge, match="records"):
        read_traces(field(1, field(2, b"\x12\x00" * (MAX_RECORDS + 1))), REDACTOR)


@pytest.mark.parametrize(
    ("encoding", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)]
)
def test_decompression_is_whole_and_bounded(encoding, pack):
    assert inflate(pack(b"spans"), encoding) == b"spans"
    with pytest.raises(BadPayload, match="not whole"):
        inflate(pack(b"spans")[:-3], encoding)
    with pytest.raises(TooLarge):
        inflate(pack(bytes(MAX_BYTES + 1), 1), encoding)


def test_an_unknown_compression_is_named():
    with pytest.raises(UnsupportedFormat, match="gzip"):
        inflate(b"", "br")


def test_a_structured_value_over_the_limit_is_cut_and_still_parses(read):
    (kept,) = read(traces(span({"notes": {"text": "many words " * 200_000}}))).spans
    assert len(kept.attributes["notes"]) <= 1 << 20
    assert json.loads(kept.attributes["notes"])["text"].startswith("many words")
    assert kept.attributes["morphtrace.truncated"] == ["notes"]
