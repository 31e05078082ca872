"""A traced app, through the real SDK and store, to cases and back to the same requests."""

import json
import os
import subprocess
import sys

import pytest

from morphtrace.errors import MorphtraceError
from morphtrace_evals.cases import traced
from morphtrace_evals.cases.model import Variant
from morphtrace_evals.cases.reader import read_cases
from morphtrace_evals.cases.templates import is_filled_template, templated_inputs
from morphtrace_evals.targets.model import Call
from morphtrace_store.connect import open_store
from morphtrace_store.records import Filters
from morphtrace_store.settings import StoreSettings
from tests.support.calls import call_all
from tests.support.model_server import ModelServer

APP = """
import morphtrace, openai
from morphtrace import Chunk
morphtrace.init(service="shop")
client = openai.OpenAI(api_key="none")
CHUNKS = [Chunk("a#1", 0.9, "A refund takes 5 days."), Chunk("b#2", 0.5, "运费 8 元。")]

def ask(*turns, model, **parameters):
    messages = [{"role": role, "content": content} for role, content in turns]
    return client.chat.completions.create(model=model, messages=messages, **parameters)

def answer(question):
    with morphtrace.request("answer", user="u1", input=question):
        morphtrace.assign("test", {"v2": 1.0})
        with morphtrace.prompt("route", version="r1"):
            ask(("user", f"Route: {question}"), model="router")
        with morphtrace.retrieval(question, top_k=3) as search:
            search.record([*CHUNKS, Chunk("unused", 0.1, "Never in the prompt.")])
        with morphtrace.prompt("answer", version="v2"):
            ask(
                ("system", "Be brief."), ("user", "hi"), ("assistant", "Hello."),
                ("user", f"{CHUNKS[1].text}\\n{CHUNKS[0].text}\\nQuestion: {question}"),
                model="main", temperature=0, max_tokens=9, extra_body={"grammar": "g"},
                tools=[{"type": "function", "function": {"name": "find", "parameters": {}}}],
            )
        ask(("user", "Is this polite? ok"), model="checker")

for question in ("refund", "运费谁出？", "refund", "Mail lin@example.com", "Mail wu@example.com"):
    answer(question)
with morphtrace.request("answer", input="a cached answer"):
    pass
with morphtrace.request("answer", input="rewritten before the call"):
    ask(("user", "something else"), model="other")
ask(("user", "Context: none\\nQuestion: why?"), model="bare")
for n in range(6):
    ask(("user", f"Translate this to French, please: sentence {n}"), model="bare")
    ask(("user", f"Where is order {n}?"), model="bare")
"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    home = {"MORPHTRACE_HOME": str(tmp_path_factory.mktemp("home"))}
    with ModelServer() as server:
        subprocess.run([sys.executable, "-c", APP], env=os.environ | server.env | home, check=True)
        server.env |= home
        server.traced = list(server.requests)
        yield server


@pytest.fixture
def find(app, monkeypatch):
    for name, value in app.env.items():
        monkeypatch.setenv(name, value)
    with open_store(StoreSettings()) as store:
        yield lambda model=None, **options: traced.cases_from_traces(
            store, Filters(model=model), **options
        )


def test_each_request_is_a_case_or_is_counted_with_its_reason(find):
    found = find()
    assert (len(found.cases), found.requests) == (9, 20)
    assert found.skipped == {
        traced.TEMPLATE: 7,
        traced.DUPLICATE: 2,
        traced.NO_CALL: 1,
        traced.INPUT_NOT_SENT: 1,
    }
    assert {case.input for case in find("bare").cases} == {f"Where is order {n}?" for n in range(6)}


def test_a_case_replays_the_last_call_that_held_the_input_exactly(app, find):
    [case] = [case for case in find("main").cases if case.input == "refund"]
    assert [chunk.id for chunk in case.chunks] == ["b#2", "a#1"]
    assert (case.arms, case.fields["prompt_version"]) == ({"test": "v2"}, "v2")
    typo = Call(case, "v", Variant("typo", "character", "refumd"))
    call_all("recorded", [case, typo], concurrency=1)
    clean, varied = app.requests[-2:]
    assert clean == app.traced[1]
    assert varied == json.loads(json.dumps(clean).replace("Question: refund", "Question: refumd"))


def test_a_prompt_name_picks_another_call(find):
    assert {case.request["model"] for case in find(prompt="route").cases} == {"router"}
    with pytest.raises(MorphtraceError, match='no model call under the prompt "absent"'):
        find(prompt="absent")


def test_one_call_of_a_trace_becomes_a_case(app, monkeypatch):
    monkeypatch.setenv("MORPHTRACE_HOME", app.env["MORPHTRACE_HOME"])
    with open_store(StoreSettings()) as store:
        [spans] = store.traces(Filters(model="main", limit=1))
    router, _, checker = (span for span in spans if span.kind == "llm")
    assert traced.case_of_call(spans, router).request["model"] == "router"
    with pytest.raises(MorphtraceError, match=traced.INPUT_NOT_SENT):
        traced.case_of_call(spans, checker)


def test_a_sample_is_full_and_depends_on_the_seed_alone(find):
    everything = find()
    first, again, other = (find(sample=5, seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    assert (len(first.cases), first.skipped) == (5, everything.skipped)
    assert all(case in everything.cases for case in first.cases)


def test_a_sample_of_many_requests_reads_only_as_many_as_it_needs(find, monkeypatch):
    monkeypatch.setattr(traced, "_LEAST_READ", 1)
    monkeypatch.setattr(traced, "_READ_A_CASE", 1)
    one = find("main", sample=1)
    assert one.summary() == "1 case from 1 request, drawn at random from 5."
    assert one == find("main", sample=1)
    assert len({find("main", sample=1, seed=seed).cases[0].trace_id for seed in range(12)}) > 1
    everything = {case.id for case in find("main").cases}
    for size in (3, 4):  # three are distinct
        assert {case.id for case in find("main", sample=size).cases} == everything


def test_for_a_whole_app_only_the_input_is_needed(find):
    cases = find(whole_app=True).cases
    assert {"a cached answer", "rewritten before the call"} <= {case.input for case in cases}
    assert {case.request for case in cases} == {None}


def test_the_command_writes_a_file_that_loads(app, cli):
    done = cli("cases", "-o", "out.csv", "--model", "main", env=app.env)
    assert (done.returncode, done.stderr.split("\n")[0]) == (0, "3 cases from 5 requests.")
    masked, *rest = (case.input for case in read_cases("out.csv"))
    assert (masked.startswith("Mail [EMAIL_"), rest) == (True, ["refund", "运费谁出？"])
    empty = cli("cases", "-o", "out.csv", "--service", "absent", env=app.env)
    assert (empty.returncode, len(read_cases("out.csv"))) == (2, 3)


@pytest.mark.parametrize(
    ("text", "is_template"),
    [
        ("参考资料：\n退货免费。\n问题：运费谁出？", True),
        ("### Context\nFree.\n### Question\nWho pays?", True),
        ("<context>Free.</context> Who pays?", True),
        ("Question: who pays for shipping?", False),
        ("Hi,\nI have a question: who pays?\nAnswer soon please", False),
    ],
)
def test_what_is_plainly_a_template(text, is_template):
    assert is_filled_template(text, (), None) == is_template


def test_questions_that_only_start_alike_are_no_template():
    assert not templated_inputs({str(n): f"I would like to know about order {n}" for n in range(9)})
