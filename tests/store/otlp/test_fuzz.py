"""Whatever arrives, a decoder returns records that can be stored, or raises BadPayload."""

import json
from contextlib import suppress

import orjson
from hypothesis import given, settings
from hypothesis import strategies as st

from morphtrace.redaction import Redactor
from morphtrace_store.ingest import read_logs, read_traces
from morphtrace_store.otlp import from_json, from_protobuf, wire
from morphtrace_store.otlp.errors import BadPayload
from tests.store.otlp import payloads

REDACTOR = Redactor()
IDS = {"trace_id": b"T" * 16, "span_id": b"S" * 8}
SPAN = payloads.span(
    {"a": [1, {"b": 0.5}], "c": True, "gen_ai.usage.input_tokens": 3},
    status={"code": 2, "message": "no"},
    events=[{"name": "e", "attributes": payloads.pairs({"d": "x"})}],
    **IDS,
)
REQUESTS = st.sampled_from(
    [
        payloads.traces(SPAN),
        payloads.logs(payloads.log(SPAN, "gen_ai.choice", {"message": {"content": "Hi"}})),
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


def read_or_refuse(body, *, is_json):
    for read in (read_traces, read_logs):
        with suppress(BadPayload):
            batch = read(body, REDACTOR, json=is_json)
            for record in (*batch.spans, *batch.events):
                assert (len(bytes.fromhex(record.trace_id)), type(record.name)) == (16, str)
                assert orjson.loads(orjson.dumps(record))["attributes"] == record.attributes


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@given(st.dictionaries(st.text(), VALUES, max_size=4))
def test_both_encodings_give_the_same_span(attributes):
    request = payloads.traces(payloads.span(attributes, **IDS))
    from_text = from_json.decode_traces(from_json.parse(payloads.as_json(request)), 0)
    (span,) = from_protobuf.decode_traces(payloads.as_protobuf(request)).spans
    assert from_text.spans == [span]
    assert span.attributes.keys() == attributes.keys()


def text_pair(key, text):
    return payloads.field(1, key) + payloads.field(2, payloads.field(1, text))


def test_the_short_cut_reads_a_text_of_any_length():
    # Around each size at which a length takes another byte.
    for size in (*range(140), *range(16_370, 16_390), *range(2**21 - 8, 2**21 + 2)):
        assert wire.plain_text_pair(text_pair(b"key", b"x" * size)) == ("key", "x" * size)


@settings(max_examples=400)
@given(st.binary(max_size=130), st.binary(max_size=130), st.binary(max_size=3), st.data())
def test_the_short_cut_reads_what_protobuf_reads_or_nothing(key, text, noise, data):
    whole = text_pair(key, text)
    at = data.draw(st.integers(0, len(whole)))
    for encoded in (whole[:at], whole + noise, whole[:at] + noise + whole[at + len(noise) :]):
        if pair := wire.plain_text_pair(encoded):
            message = wire.KeyValue.FromString(encoded)
            assert message.value.WhichOneof("value") == "string_value"
            read = message.key, message.value.string_value
            assert pair == tuple(each.decode(errors="replace") for each in read)


@given(st.binary(), st.booleans())
def test_random_bytes(body, is_json):
    read_or_refuse(body, is_json=is_json)


@settings(max_examples=400)
@given(REQUESTS, st.booleans(), st.data())
def test_damaged_requests(request, is_json, data):
    body = (payloads.as_json if is_json else payloads.as_protobuf)(request)
    at = data.draw(st.integers(0, len(body)))
    noise = data.draw(st.binary(min_size=1, max_size=3))
    read_or_refuse(body[:at], is_json=is_json)
    read_or_refuse(body[:at] + noise + body[at + len(noise) :], is_json=is_json)


@settings(max_examples=400)
@given(REQUESTS, VALUES, st.data())
def test_json_with_any_value_in_any_place(request, value, data):
    document = payloads.as_document(request)
    found = list(places(document))
    owner, key = found[data.draw(st.integers(0, len(found) - 1))]
    owner[key] = value
    read_or_refuse(json.dumps(document).encode(), is_json=True)


@given(st.lists(st.tuples(st.integers(1, 15), st.binary(max_size=300))))
def test_the_field_walker_finds_each_field(fields):
    scalars = b"\x08\x96\x01" + b"\x11" + bytes(8) + b"\x1d" + bytes(4)
    body = b"".join(scalars + payloads.field(*each) for each in fields)
    found = wire.delimited_fields(body, 0, len(body))
    assert [(number, body[start:end]) for number, start, end in found] == fields
