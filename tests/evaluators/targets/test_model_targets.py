import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from morphtrace.errors import MorphtraceError
from morphtrace.records import Chunk
from morphtrace.redaction import Redactor
from morphtrace_evals.cases.model import Case, Variant
from morphtrace_evals.targets.model import Call, ToolCall
from morphtrace_evals.targets.resolve import prepare_cases, resolve_target
from tests.support.calls import call_one
from tests.support.model_server import Fault, ModelServer

CHUNKS = (Chunk("a", text="Returns are free."), Chunk("b", text="Shipping is 8 yuan."))
CONTEXT = "[C1] Returns are free.\n[C2] Shipping is 8 yuan."


def turns(*pairs):
    return [{"role": role, "content": content} for role, content in pairs]


HISTORY = turns(("user", "hi"), ("assistant", "Hello."))
ASKED = turns(("user", "Q: who pays"))
REQUEST = {
    "model": "old",
    "temperature": 0.3,
    "max_tokens": 9,
    "tools": [{"type": "function", "function": {"name": "find"}}],
    "messages": turns(("system", f"Be brief.\n{CONTEXT}")) + HISTORY + ASKED,
}
TRACED = Case("t", "who pays", request=REQUEST, chunks=CHUNKS, trace_id="ab" * 16)


def named(settings):
    Path("morphtrace.toml").write_text(f"[targets.mine]\n{settings}")
    return resolve_target("mine")


def test_p49_only_a_temperature_that_was_set_is_sent(model):
    call_one("openai:m")
    call_one(named("model = 'm'\nparameters = {temperature = 0}"))
    plain = {"model": "m", "messages": turns(("user", "hello"))}
    assert model.requests == [plain, plain | {"temperature": 0}]


def test_a_named_target_builds_its_whole_request(model, monkeypatch):
    monkeypatch.setenv("MY_KEY", "key-12345678")
    Path("prompt.txt").write_text('\ufeffFor {team}, answer {"label": ...}\r\n')
    Path("schema.json").write_text('{"type": "object"}')
    target = named(f"""
        model = "m"
        base_url = "{model.url}/?api-version=1"
        api_key_env = "MY_KEY"
        prompt_file = "prompt.txt"
        template = "Message: {{input}}"
        examples = [{{user = "u", assistant = "a"}}]
        extra_body = {{grammar = "g"}}
        output_schema = "schema.json"
    """)
    call_one(target, Case("c", "{team}", fields={"team": "cards"}))
    schema = {"name": "output", "schema": {"type": "object"}}
    assert model.requests == [
        {
            "model": "m",
            "grammar": "g",
            "response_format": {"type": "json_schema", "json_schema": schema},
            "messages": turns(
                ("system", 'For cards, answer {"label": ...}'),
                ("user", "u"),
                ("assistant", "a"),
                ("user", "Message: {team}"),
            ),
        }
    ]
    assert model.paths == ["/v1/chat/completions?api-version=1"]
    assert model.headers[0]["authorization"] == "Bearer key-12345678"
    assert "key-12345678" not in json.dumps(target.config)


def test_recorded_repeats_the_request_and_a_model_swaps_only_the_model(model):
    call_one("recorded", TRACED)
    call_one("openai:new", TRACED)
    assert model.requests == [REQUEST, REQUEST | {"model": "new"}]


def test_recorded_goes_to_the_candidates_server_if_no_other_is_named():
    with ModelServer() as server:
        candidate = named(f"model = 'new'\nbase_url = '{server.url}'")
        call_one(resolve_target("recorded", beside=candidate), TRACED)
    assert server.requests == [REQUEST]


@pytest.mark.parametrize(
    ("settings", "messages"),
    [
        ("system = 'New.'", turns(("system", f"New.\n\n{CONTEXT}")) + HISTORY + ASKED),
        ("system = '<{context}>'\nhistory = false", turns(("system", f"<{CONTEXT}>")) + ASKED),
    ],
)
def test_a_new_system_prompt_keeps_the_frozen_context(model, settings, messages):
    call_one(named(settings), TRACED)
    assert model.requests == [REQUEST | {"messages": messages}]


def test_a_chunk_variant_reaches_a_new_system_prompt(model):
    variant = Variant("chunk_order", "distractor", TRACED.input, CHUNKS[::-1])
    call_one(named("system = 'New.'"), Call(TRACED, "v", variant))
    swapped = "New.\n\n[C1] Shipping is 8 yuan.\n[C2] Returns are free."
    assert model.requests[0]["messages"][0]["content"] == swapped


def test_a_traced_variable_carries_the_context_once_and_a_label_never_leaks(model):
    case = replace(TRACED, fields={"label": "FEE", "variables": {"docs": CONTEXT}})
    variant = Variant("chunk_order", "distractor", case.input, CHUNKS[::-1])
    call_one(named("system = '{docs} Say {label}.'"), Call(case, "v", variant))
    swapped = "[C1] Shipping is 8 yuan.\n[C2] Returns are free. Say {label}."
    assert model.requests[0]["messages"][0]["content"] == swapped


def test_traced_parameters_can_be_left_out_for_a_reasoning_model(model):
    call_one(named("omit = ['temperature']\nparameters = {max_completion_tokens = 99}"), TRACED)
    assert set(model.requests[0]) == {"model", "max_completion_tokens", "tools", "messages"}


def test_placeholders_are_filled_with_the_same_made_up_value(model):
    text = Redactor().value("Write to lin@example.com. Yes, lin@example.com.", "ab" * 16)
    call_one("openai:m", text)
    sent = model.requests[0]["messages"][0]["content"]
    assert re.fullmatch(r"Write to (\S+@\S+)\. Yes, \1\.", sent)
    assert "lin@" not in sent


def test_a_reply_has_its_tool_calls_and_usage(model):
    calls = [{"function": {"name": "pay", "arguments": text}} for text in ('{"n": 5}', "{oops")]
    model.answer = lambda body: {"content": None, "tool_calls": calls}
    reply = call_one("openai:m")
    assert reply.tool_calls == (ToolCall("pay", {"n": 5}), ToolCall("pay", "{oops"))
    assert (reply.error, reply.input_tokens, reply.cached_tokens) == (None, 20, None)


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (b"<html>Sign in</html>", "not a chat completion: <html>"),
        ({"error": {"message": "upstream down"}}, "upstream down"),
        ({"choices": []}, "not a chat completion"),
        ({"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}, "token limit"),
    ],
)
def test_a_200_without_an_answer_is_a_failed_call(model, body, error):
    model.answer = lambda _: Fault(200, body)
    assert error in call_one("openai:m", retries=0).error


def test_the_usual_key_and_a_redirect_reach_no_other_server(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key-12345678")
    with ModelServer() as other:
        call_one(named(f"model = 'm'\nbase_url = '{other.url}'"))
        model.answer = lambda _: Fault(307, headers={"location": f"{other.url}/chat/completions"})
        assert "redirects are not followed" in call_one("openai:m").error
    assert [headers.get("authorization") for headers in other.headers] == [None]
    assert model.headers[0]["authorization"] == "Bearer key-12345678"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("modle = 'm'", 'morphtrace.toml:2: .*Write "model"'),
        ("template = 'no slot'", "template has no {input}"),
        ("function = 'a:b'\nsystem = 's'", "system does not go with function"),
        ("base_url = 'localhost:80'", "base_url is not an address"),
        ("api_key_env = 'UNSET_KEY'", "UNSET_KEY is not set"),
        ("prompt_file = 'absent.txt'", "absent.txt: No such file"),
        ('headers = {a = "b\\nc: d"}', "line break"),
    ],
)
def test_a_bad_target_is_refused_before_any_call(model, settings, message):
    with pytest.raises(MorphtraceError, match=message):
        named(settings)


def test_recorded_needs_traced_cases(model):
    with pytest.raises(MorphtraceError, match='"plain" has no traced request'):
        prepare_cases([TRACED, Case("plain", "hi")], [resolve_target("recorded")], whole_app=False)


def test_traced_cases_reach_an_app_only_when_allowed():
    app = resolve_target(lambda text: text)
    with pytest.raises(MorphtraceError, match="--whole-app"):
        prepare_cases([TRACED], [app], whole_app=False)
    assert prepare_cases([TRACED], [app], whole_app=True)[0].chunks == ()
