import json
import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest

import morphtrace
from morphtrace import schema
from morphtrace.errors import MorphtraceError
from morphtrace.rebuild import rebuild_request
from morphtrace_evals.cases.model import Case
from morphtrace_evals.runs.file import RunFile
from morphtrace_evals.runs.saved import read_any_run, read_run, run_paths
from morphtrace_evals.runs.settings import RunSettings
from morphtrace_evals.runs.spans import run_spans, send_run
from morphtrace_evals.targets.resolve import resolve_target
from morphtrace_store.connect import open_store
from morphtrace_store.queries.runs import Runs
from morphtrace_store.records import Filters
from morphtrace_store.settings import StoreSettings
from tests.support.calls import call_all
from tests.support.model_server import Fault, last_text
from tests.support.needs import ROOT

RESULT = {"verdict": "block", "fragile": [{"id": "a", "operator": "typo"}]}
TEXTS = [f"text {n}" for n in range(40)]


def finished_run(spec, items, **settings):
    target = resolve_target(spec)
    with RunFile.start("gate", "suite", [target], RunSettings(**settings)) as run:
        call_all(target, items, run, **settings)
        run.finish(RESULT, items="fragile", group_by="operator", details={"repeats": [1]})
    return read_run(run.path)


def test_a_finished_run_is_one_json_document_that_reads_back(model):
    system = {"role": "system", "content": "A long prompt."}
    cases = [
        Case(text, text, request={"messages": [system, {"role": "user", "content": text}]})
        for text in ("运费", "b")
    ]
    run = finished_run("openai:m", cases, concurrency=1)
    text = run.path.read_text()
    assert json.loads(text).items() >= RESULT.items()
    assert (text.count("A long prompt."), "运费" in text) == (1, True)
    Path("pretty.json").write_text(json.dumps(json.loads(text), indent=2), "utf-8-sig")
    Path("joined.json").write_text(
        text.replace('"fragile":[\n', '"fragile":[').replace("\n]}", "]}")
    )
    for again in (read_run(run.id[:8]), read_run("pretty.json"), read_run("joined.json")):
        assert (again.id, again.result, again.details) == (run.id, RESULT, {"repeats": [1]})
        assert [call.request for call in again.calls()] == model.requests


def test_requests_read_back_when_each_has_its_own_history(model):
    def case(n):
        turns = [{"role": "user", "content": text} for text in (f"earlier {n % 270}", "now")]
        return Case(str(n), "now", request={"messages": turns})

    run = finished_run("openai:m", map(case, range(300)), concurrency=1)
    assert [call.request for call in run.calls()] == model.requests


def test_a_file_cut_at_any_byte_keeps_its_whole_records(model):
    data = finished_run("openai:m", "ab").path.read_bytes()
    kept = []
    for end in range(data.index(b"\n") + 1, len(data) - 1):
        Path("cut.json").write_bytes(data[:end])
        run = read_any_run(Path("cut.json"))
        assert not run.finished
        kept.append(len(list(run.calls())))
    assert (kept == sorted(kept), set(kept)) == (True, {0, 1, 2})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[]", "not a run file"),
        ('{"verdict": "pass"}', "not a run file"),
        ('{"run_file": {"format": 2}}', "format 2"),
    ],
)
def test_another_file_is_refused(content, message):
    Path("other.json").write_text(content)
    with pytest.raises(MorphtraceError, match=message):
        read_run("other.json")


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_resume_pays_for_no_finished_call(model, stop):
    stuck, release = threading.Semaphore(0), threading.Event()

    def answer(body):
        if last_text(body) in TEXTS[25:] and not release.is_set():
            stuck.release()
            release.wait()
        return "ok"

    model.answer = answer
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from tests.evaluators.runs.test_run_files import TEXTS, finished_run\n"
        "finished_run('openai:m', TEXTS, concurrency=4)"
    )
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen([sys.executable, "-c", script], env=env, stderr=subprocess.PIPE) as child:
        assert all(stuck.acquire(timeout=120) for _ in range(4))
        child.send_signal(stop)
        said = child.communicate()[1]
    assert (b"--resume" in said) == (stop == signal.SIGINT)
    with pytest.raises(MorphtraceError, match="did not finish"):
        read_run(run_paths()[0])
    release.set()
    run = finished_run("openai:m", TEXTS, resume=True)
    asked = Counter(map(last_text, model.requests))
    assert {text for text in TEXTS if asked[text] != 1} == set(TEXTS[25:29])
    assert sorted(call.input for call in run.calls() if not call.reused) == sorted(TEXTS)


def test_p44_resume_makes_a_failed_call_again_and_only_that(model):
    model.answer = lambda body: Fault(400) if last_text(body) == "b" else "ok"
    finished_run("openai:m", "abc")
    finished_run("openai:other", "abc", resume=True)
    assert len(model.requests) == 6
    model.answer = lambda body: "ok"
    run = finished_run("openai:m", "abc", resume=True)
    assert list(map(last_text, model.requests[6:])) == ["b"]
    assert [call.input for call in run.calls() if not call.reused] == ["b"]


def test_an_edited_function_is_not_answered_from_an_earlier_run():
    for answer in ("before", "after the edit"):
        Path("edited_app.py").write_text(f"def f(text): return {answer!r}")
        sys.modules.pop("edited_app", None)
        run = finished_run("py:edited_app:f", "a", resume=True, cache=True)
        assert [call.reply.output for call in run.calls()] == [answer]


def test_no_key_reaches_a_file_a_span_or_an_error(model, monkeypatch, tmp_path_factory):
    keys = ["first-key-1234", "second-key-1234", "third-key-1234", "fourth-key-1234"]
    monkeypatch.setenv("OTHER_API_KEY", keys[0])
    config = tmp_path_factory.mktemp("config") / "morphtrace.toml"
    config.write_text(
        f"[targets.mine]\nmodel = 'm'\nbase_url = '{model.url}?key={keys[1]}'\n"
        f"headers = {{api-key = '{keys[2]}'}}\nextra_body = {{api_key = '{keys[3]}'}}"
    )
    monkeypatch.setenv("MORPHTRACE_CONFIG", str(config))
    echo = " ".join(keys)
    model.answer = lambda body: echo if last_text(body) == "a" else Fault(401, echo * 40)
    replies = call_all("mine", "ab") + call_all(lambda text: {}[keys[0]], "a")
    assert send_run(finished_run("mine", "ab", cache=True).path)
    written = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    assert len(written) >= 4
    assert not any(b"-key-1" in data for data in [*written, repr(replies).encode()])


def test_a_calls_span_holds_its_exact_request(model):
    run = finished_run("openai:m", "a")
    call, item, root = run_spans(run)
    assert rebuild_request(call.attributes) == model.requests[0]
    assert call.attributes[schema.INPUT_TOKENS] == 20
    assert model.headers[0]["baggage"] == f"{schema.RUN_ID}={run.id}"
    assert (item.parent_id, item.attributes[schema.RUN_ITEM_GROUP]) == (root.span_id, "typo")
    assert json.loads(root.attributes[schema.RUN_RESULT]) == {"verdict": "block"}


def test_a_run_reaches_the_store_marked_and_redacted():
    def app(text):
        with morphtrace.request("answer", input=text), morphtrace.retrieval("lin@example.com"):
            return "ok"

    run = finished_run(app, "ab")
    assert "lin@" not in run.path.read_text()
    assert send_run(run.path)
    with open_store(StoreSettings()) as store:
        assert list(store.requests(Filters())) == []
        assert [stored.id for stored in store.ask(Runs())] == [run.id]
        [spans] = store.traces(Filters(trace_ids=(next(run.calls()).reply.trace_id,)))
    assert [span.parent_id for span in spans] == [None, spans[0].span_id, spans[1].span_id]


def test_a_failed_send_is_only_a_warning(model, capsys):
    run = finished_run("openai:m", "a")
    Path(".morphtrace/spool").write_text("not a folder")
    assert not send_run(run.path)
    assert "were not stored" in capsys.readouterr().err
