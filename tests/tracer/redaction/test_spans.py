"""Spans, JSON attributes, placeholders and users' own rules."""

import copy
import json
import re
import subprocess
import sys
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphtrace import schema
from morphtrace.errors import MorphtraceError
from morphtrace.providers.parts import reply_attributes, text_part
from morphtrace.records import SpanData, SpanEvent
from morphtrace.redaction import PLACEHOLDER, Redactor, fill_placeholders

EMAIL = "lin@example.com"
TRACE = "ab" * 16
KINDS = (
    "EMAIL",
    "PHONE",
    "PHONE_CN",
    "PHONE_INTL",
    "CARD",
    "IBAN",
    "CN_ID",
    "SSN",
    "IPV4",
    "IPV6",
    "SECRET",
)


def redacted(attributes, redactor=None, **fields):
    span = SpanData(TRACE, "cd" * 8, None, fields.pop("name", "chat"), 1, 2, attributes, **fields)
    (redactor or Redactor()).span(span)
    return span


def kinds(text):
    return PLACEHOLDER.sub(r"<\1>", text)


def names(text):
    return [(*found.span(), "person") for found in re.finditer("Ada Park|claude|user", text)]


def test_p30_every_part_of_a_span_is_redacted():
    resource = {"service.name": "bot", "process.command_args": ["run", EMAIL]}
    trace = {"exception.message": f"no user {EMAIL}", "exception.stacktrace": f"Error: {EMAIL}\n"}
    span = redacted(
        {EMAIL: "x", "list": ("a", EMAIL), "map": {EMAIL: [EMAIL.encode()]}, schema.API: EMAIL},
        name=f"GET /users/{EMAIL}",
        error=f"no user {EMAIL}",
        events=[SpanEvent(f"mail {EMAIL}", 1, trace)],
        resource=resource,
    )
    assert "lin@" not in repr(span)
    assert len(set(PLACEHOLDER.findall(repr([span.name, span.attributes, span.events])))) == 1
    assert kinds(span.error) == "no user <EMAIL>"
    assert resource["process.command_args"] == ["run", EMAIL]


def test_p32_json_nested_in_json_still_parses():
    arguments = json.dumps({"to": EMAIL, "phone": 5550132, "note": "电话\n555 0133", "n": 1.10})
    messages = json.dumps([{"role": "assistant", "parts": [{"arguments": arguments}]}])
    span = redacted({schema.OUTPUT_MESSAGES: messages})
    [message] = json.loads(kinds(span.attributes[schema.OUTPUT_MESSAGES]))
    assert json.loads(message["parts"][0]["arguments"]) == {
        "to": "<EMAIL>",
        "phone": "<PHONE>",
        "note": "电话\n<PHONE>",
        "n": 1.1,
    }


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ('{ "a" :1.50,\n"b":"lin\\u0040example.com"}', '{ "a" :1.50,\n"b":"<EMAIL>"}'),
        ('{"lin@example.com": NaN}', '{"<EMAIL>": NaN}'),
        ('["\\ud83d 13800138000"]', '["\\ud83d <PHONE_CN>"]'),
        ('{"password":"two words","n":2}', '{"password":"<SECRET>","n":2}'),
        ('{"api_key":"abcd"}', '{"api_key":"<SECRET>"}'),
        ('{"cut":"\\u8bf713800138000\\nlin@example.com', '{"cut":"\\u8bf7<PHONE_CN>\\n<EMAIL>'),
    ],
)
def test_only_the_value_is_rewritten(document, expected):
    assert kinds(Redactor().value(document, TRACE)) == expected


LEAVES = st.sampled_from([EMAIL, "13800138000", 4111111111111111]) | st.text() | st.integers()
VALUES = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["a", "键", 'q"\\']), inner)
        | inner.map(json.dumps)
    ),
    max_leaves=8,
)


@given(VALUES, st.booleans())
def test_any_json_parses_afterwards_and_holds_no_value(value, escaped):
    once = Redactor().value(json.dumps([value], ensure_ascii=escaped), TRACE)
    json.loads(once)
    json.loads(fill_placeholders(once))
    assert not re.search(f"{EMAIL}|13800138000|4111111111111111", once)
    assert Redactor().value(once, TRACE) == once


def test_ids_times_and_figures_survive():
    result = {"calls": 13800138000, "avs": 0.4000123412341234, "at": "2026-03-14T10:30:45+08:00"}
    attributes = {
        schema.RUN_RESULT: json.dumps(result),
        schema.RUN_ID: "13800138000",
        schema.SEED: 4111111111111111,
        schema.SERVER_ADDRESS: "10.0.0.5",
        schema.QUERY: "Where is 12345678",
        schema.TOOL_ARGUMENTS: '{"n": 12345678, "total_duration": 13800138000}',
        schema.TOOL_DEFINITIONS: '[{"properties": {"password": {"type": "string"}}}]',
        "service.version": "1.2.3.4",
        "flags": {"has_password": True},
    }
    assert redacted(dict(attributes)).attributes == attributes


def test_a_fields_name_says_what_its_value_is():
    span = redacted({"customer.phone": 5550132123, "http.request.header.cookie": ["sid=abc"]})
    assert kinds(repr(list(span.attributes.values()))) == "['<PHONE>', ['<SECRET>']]"


@pytest.mark.parametrize("indent", [None, 8])
@pytest.mark.parametrize(
    "value",
    [
        {"authorization": "Token of mine"},
        {"headers": {"Set-Cookie": "sid=a1b2c3"}},
        {"password": ["correct horse"]},
        {"password": 'a"b c\nd'},
        {"密码": "芝麻开门"},
        {"phones": ["none", "1", "4155550132"]},
        {"ssn": [1, 219099999]},
    ],
)
def test_a_fields_name_counts_in_json_text_as_it_does_in_a_dict(value, indent):
    redactor = Redactor()
    expected, text = redactor.value(value, ""), json.dumps(value, indent=indent)
    assert expected != value
    assert json.loads(redactor.value(text, "")) == expected
    assert json.loads(json.loads(redactor.value(json.dumps([text]), ""))[0]) == expected


PIECES = st.sampled_from(
    [
        *("order ", "phone ", "password", 'cookie": "', '{"phones": [1, ', "]}", '"', ":", "\\"),
        *("4155550132", "13800138000", "lin@", "example.com", "http://a:", "Bearer ", "a1b2c3d4"),
        *(
            '["\\u006cin@example.com"]',
            "-----BEGIN KEY-----",
            "密码",
            "１３８００１３８０００",
            " ",
        ),
    ]
)
NAMES = st.sampled_from(["note", "phone", "order", "user.id", "api_key", "lin@example.com"])


@given(st.lists(st.dictionaries(NAMES, st.lists(PIECES, max_size=4).map("".join)), max_size=6))
def test_texts_that_are_searched_together_end_as_they_would_alone(attribute_sets):
    together, alone = (
        [SpanData("1" * 32, "2" * 16, None, "a", 1, 2, dict(each)) for each in attribute_sets]
        for _ in range(2)
    )
    Redactor().spans(together)
    one_by_one = Redactor()
    one_by_one._sifts = False
    one_by_one.spans(alone)
    assert together == alone


def test_a_value_keeps_its_placeholder_within_a_trace_only():
    first, again, other = (
        Redactor().value("13800138000,+86 138-0013-8000,13900139000", TRACE).split(",")
    )
    assert first == again != other
    assert Redactor().value("13800138000", TRACE) == first
    assert Redactor().value("13800138000", "another trace") != first


def in_another_process(expression):
    code = f"from morphtrace.redaction import Redactor; print({expression})"
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_pseudonyms_agree_between_processes_but_a_cards_tag_needs_a_key():
    card = "4111111111111111"
    user, keyless, keyed = in_another_process(
        f"Redactor().user({EMAIL!r}), Redactor().value({card!r}, 't'),"
        f"Redactor(key='k').value({card!r}, 't')"
    )
    assert user == Redactor().user(EMAIL)
    assert keyless != Redactor().value(card, "t")
    assert keyed == Redactor(key="k").value(card, "t")


def test_users_stay_distinct_and_plain_ids_stay_readable(monkeypatch):
    redactor = Redactor()
    personal = [EMAIL, "Lin@example.com", "13800138000", "4155550132", "+44 20 7946 0958"]
    pseudonyms = [redactor.user(user) for user in personal]
    assert len(set(pseudonyms)) == 5
    assert all(re.fullmatch("anon-[a-p]{20}", name) for name in pseudonyms)
    for plain in ("user-42", "1234567", "40001234-1234-1234-9abc-def012345678", *pseudonyms):
        assert redactor.user(plain) == plain
    span = redacted({schema.USER: EMAIL}, events=[SpanEvent("e", 1, {schema.USER: 13800138000})])
    assert [span.attributes[schema.USER], span.events[0].attributes[schema.USER]] == pseudonyms[
        :3:2
    ]
    monkeypatch.setenv("MORPHTRACE_REDACTION_KEY", "k")
    assert Redactor().user(EMAIL) == Redactor(key="k").user(EMAIL) != pseudonyms[0]


@given(st.text("abcdefghijklmnop", min_size=6, max_size=6))
def test_a_made_up_value_is_of_its_placeholders_kind(tag):
    for kind in KINDS:
        value = fill_placeholders(f"[{kind}_{tag}]")
        assert value == fill_placeholders(f"[{kind}_{tag}]")
        assert kinds(Redactor().value(value, TRACE)) == f"<{kind}>"


def test_own_patterns_see_decoded_text_and_keep_their_shape():
    redactor = Redactor(patterns={"staff id": r"工号|[A-Z]{2}-\d{4}|[A-Z]{5}"})
    once = redactor.value(json.dumps([f"工号 XY-2041 {EMAIL}"]), TRACE)
    assert kinds(once) == '["<STAFF_ID> <STAFF_ID> <EMAIL>"]'
    assert redactor.value(once, TRACE) == once
    assert re.fullmatch(r'\["\w\w [A-Z]{2}-\d{4} \w+@example.com"\]', fill_placeholders(once))


def test_a_bad_pattern_is_named():
    with pytest.raises(MorphtraceError, match='pattern "badge" is not a regular expression'):
        Redactor(patterns={"badge": "("})


def test_a_detector_reads_content_but_not_the_formats_own_words():
    messages = '[{"role":"user","content":"I am Ada Park"}]'
    attributes = {schema.INPUT_MESSAGES: messages, schema.REQUEST_MODEL: "claude", "to": "Ada Park"}
    span = redacted(attributes, Redactor(detectors=[names]))
    assert list(map(kinds, span.attributes.values())) == [
        '[{"role":"user","content":"I am <PERSON>"}]',
        "claude",
        "<PERSON>",
    ]


def raising(text):
    raise ValueError(text)


@pytest.mark.parametrize("detector", [raising, lambda text: [(0, 999, "x")], lambda text: None])
def test_p31_content_is_dropped_when_redaction_fails_and_the_log_holds_none(detector, caplog):
    attributes = {schema.REQUEST_INPUT: "Ada Park", schema.REQUEST_MODEL: "small"}
    span = redacted(attributes, Redactor(detectors=[detector]), error="Ada Park")
    assert span.attributes == {
        schema.REQUEST_MODEL: "small",
        schema.TRUNCATED: [schema.REQUEST_INPUT],
    }
    assert span.error == "[dropped]"
    assert "Redaction failed" in caplog.text
    assert "Ada" not in caplog.text


def test_a_value_that_holds_itself_is_dropped():
    loop = [EMAIL]
    loop.append(loop)
    assert redacted({"loop": loop}).attributes == {schema.TRUNCATED: ["loop"]}


def test_content_off_keeps_only_what_describes_the_call():
    kept = {
        schema.REQUEST: "answer",
        schema.REQUEST_MODEL: "small",
        schema.PROMPT_NAME: "answer",
        schema.PROMPT_VERSION: "v2",
        schema.INPUT_TOKENS: 2_000_000,
        schema.FINISH_REASONS: ["stop"],
        schema.CONTEXT_CHUNK_IDS: ["faq#1"],
        schema.ARM: "b",
        schema.ARM_WEIGHTS: '{"a":0.5,"b":0.5}',
        schema.FEEDBACK: "complaint",
        schema.RUN_ITEM_GROUP: "typo",
        schema.ERROR_TYPE: "ValueError",
    }
    content = [
        *(schema.INPUT_MESSAGES, schema.OUTPUT_MESSAGES, schema.SYSTEM_INSTRUCTIONS, schema.QUERY),
        *(schema.TOOL_ARGUMENTS, schema.TOOL_RESULT, schema.TOOL_DEFINITIONS, schema.PARSED),
        *(schema.REQUEST_INPUT, schema.REQUEST_OUTPUT, schema.CONTEXT_TEXT, schema.PARAMETERS),
        *(schema.BODY_PATCH, schema.PROMPT_VARIABLES, schema.FEEDBACK_COMMENT, schema.RUN_ITEM),
        *("input.value", "llm.input_messages.0.message.content", "langfuse.observation.output"),
        *("gen_ai.prompt.0.content", "gen_ai.prompt.variable.name", "exception.message"),
    ]
    documents = {schema.DOCUMENTS: '[{"id":"faq#1","score":0.5,"content":"private"}]'}
    attributes = kept | dict.fromkeys(content, "private") | documents
    span = redacted(attributes, Redactor(content=False), error="private")
    assert span.attributes == kept | {schema.DOCUMENTS: '[{"id":"faq#1","score":0.5}]'}
    assert span.error == ""


def test_the_receivers_pass_changes_nothing():
    span = redacted({schema.USER: EMAIL, "password": "hunter2", "note": f"password={EMAIL}"})
    again = copy.deepcopy(span)
    Redactor(key="the receiver's").span(again)
    assert again == span


@pytest.mark.parametrize("reason", [None, "length"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("请联系lin@exa", "请联系<EMAIL>"),
        ("Write to\nlin.wei@", "Write to\n<EMAIL>"),
        ("请用138 0013 80", "请用<PHONE_CN>"),
        ("It was 4111 1111 1111 11", "It was <CARD>"),
        ("It was 411111111111", "It was <CARD>"),
        ("Your order 4111111111", "Your order 4111111111"),
        ("It came on 2024-01-05", "It came on 2024-01-05"),
        ("It is SF13800138", "It is SF13800138"),
    ],
)
def test_a_reply_that_is_cut_off_in_a_value_keeps_no_part_of_it(text, expected, reason):
    attributes = reply_attributes({}, [([text_part(text)], reason)] * 2, {})
    once = redacted(attributes).attributes
    messages = json.loads(once[schema.OUTPUT_MESSAGES])
    assert [kinds(message["parts"][0]["content"]) for message in messages] == [expected] * 2
    assert redacted(dict(once)).attributes == once


@pytest.mark.parametrize("encode", [lambda text: repr(text.encode()), quote])
@pytest.mark.parametrize("text", ["请拨或13800138000谢谢", "dial 13800138000"])
def test_a_number_is_found_in_quoted_bytes_and_in_a_url(encode, text):
    assert kinds(Redactor().value(encode(text), TRACE)) == encode(text).replace(
        "13800138000", "<PHONE_CN>"
    )


def test_a_password_in_a_url_is_found_whole_with_its_escapes():
    assert kinds(Redactor().value("db://ann:open%20sesame@host", TRACE)) == "db://ann:<SECRET>@host"
