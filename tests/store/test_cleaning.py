"""A batch is redacted with one search of its texts, and must come out as its spans do alone."""

import json
from copy import deepcopy

from hypothesis import given, settings
from hypothesis import strategies as st

from morphtrace import schema
from morphtrace.redaction import Redactor
from morphtrace_store.cleaning import clean
from morphtrace_store.dialects import normalise
from morphtrace_store.otlp.batch import Batch
from tests.support.spans import span

# Personal data, halves of it, and words that change how what follows them is read.
PIECES = [
    *(
        "lin@example.com",
        "lin@",
        "example.com",
        "13812345678",
        "４１１１１１１１１１１１１１１１",
        "5550123",
    ),
    *("4111 1111 1111 1111", "4111 1111 1", "10.1.2.3", "2001:db8::1", "lin\\u0040example.com"),
    *("sk-" + "aB3" * 9, "password: ", '"password": "', "hunter2!", "BEGIN PRIVATE KEY-----"),
    *("order ", "orders 1234, ", "call ", "ORD-", "运费", "hello", " ", "\n", "\\", "%", '"'),
]
NAMES = [
    *(schema.INPUT_MESSAGES, schema.OUTPUT_MESSAGES, schema.USER, schema.OPERATION),
    *("note", "phone", "order", "api_key", "lin@example.com"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=3).map("".join)
VALUES = st.one_of(
    TEXTS,
    TEXTS.map(lambda text: json.dumps({"a": text})),
    TEXTS.map(lambda text: json.dumps([{"parts": [{"content": text}], "finish_reason": "length"}])),
    st.sampled_from([7, 13812345678, 0.5, True]),
    st.lists(TEXTS, max_size=2),
)
SPANS = st.builds(
    lambda attributes, name: span(1, name=name, attributes=attributes),
    st.dictionaries(st.sampled_from(NAMES), VALUES, max_size=2),
    TEXTS,
)
RULES = st.sampled_from([{}, {}, {}, {"content": False}, {"patterns": {"greeting": "hello"}}])


@given(st.lists(SPANS, min_size=2, max_size=8), RULES)
@settings(max_examples=150, deadline=None)
def test_a_batch_is_redacted_as_its_spans_are_one_by_one(spans, rules):
    expected = deepcopy(spans)
    searcher = Redactor(**rules)
    searcher._sifts = False  # else `span` would rule texts out by the very search under test
    for alone in expected:
        normalise(alone)
        searcher.span(alone)
    redactor = Redactor(**rules)
    for _ in range(2):  # the second time, it remembers what was clean
        assert clean(Batch(deepcopy(spans)), redactor).spans == expected
