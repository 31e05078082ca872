import json
from dataclasses import replace
from pathlib import Path

from morphtrace.home import SPOOL, SPOOL_SUFFIX, make_folder
from morphtrace_evals.cases.traced import cases_from_traces
from morphtrace_evals.cases.writer import write_cases
from morphtrace_store.otlp.from_protobuf import decode_traces
from morphtrace_store.records import Filters
from morphtrace_store.remote import RemoteStore
from tests.store.dialects.test_captures import PEERS
from tests.store.otlp.payloads import as_json, as_protobuf, log, logs, span, traces
from tests.support.model_server import ModelServer
from tests.support.needs import shared


def test_the_specifications_examples(open_server, stored, cli):
    files = sorted(shared("data/otlp/examples").iterdir())
    result = cli("import", *files, "--json", env=open_server.env)
    counts = {"spans": 1, "events": 0, "skipped": 3, "rejected": 0, "errors": []}
    assert (result.returncode, json.loads(result.stdout).items() >= counts.items()) == (0, True)
    assert "metrics.json: skipped 1" in result.stderr
    (record,) = stored("5b8efff798038103d269b633813fc60c")
    assert (record.span_id, record.parent_id) == ("eee19b7ec3c1b174", "eee19b7ec3c1b173")
    assert (record.service, record.duration_ms) == ("my.service", 1000)
    assert record.attributes == {"my.span.attr": "some value"}


def test_good_lines_are_stored_and_bad_ones_named(open_server, stored, cli):
    Path("morphtrace.toml").write_text('[redaction.patterns]\nbadge = "B-[0-9]{4}"\n')
    call = span({"gen_ai.operation.name": "chat"})
    lines = [
        as_json(logs(log(call, "gen_ai.user.message", {"content": "I am B-1234"}))),
        b"{cut",
        as_json(traces(call, span(span_id=bytes(8)))),
    ]
    Path("collector.jsonl").write_bytes(b"\n".join(lines))
    result = cli("import", "absent.pb", "collector.jsonl", env=open_server.env)
    assert (result.returncode, result.stdout) == (2, "Imported 1 span and 1 log event.\n")
    places = [
        "absent.pb: No such file",
        "collector.jsonl:2: not valid",
        "collector.jsonl: rejected 1",
    ]
    for line, place in zip(result.stderr.splitlines(), places, strict=True):
        assert line.startswith(f"error: {place}")
    (record,) = stored(call["trace_id"])
    assert record.input_messages[0]["parts"][0]["content"].startswith("I am [BADGE_")


def test_each_capture_yields_cases_that_replay(open_server, cli):
    files = {peer: shared(f"data/dialects/{peer}.pb") for peer in PEERS}
    assert cli("import", *files.values(), env=open_server.env).returncode == 0
    cases = []
    for peer, file in files.items():
        own = Filters(trace_ids=tuple(s.trace_id for s in decode_traces(file.read_bytes()).spans))
        found = cases_from_traces(RemoteStore(open_server.url, None), own).cases
        assert len(found) == 3, peer
        cases += [replace(case, id=f"{peer}-{case.id}") for case in found]
    write_cases(Path("cases.jsonl"), cases)
    with ModelServer(answer=lambda body: "Paris") as model:
        environment = {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "none"}
        result = cli(
            "gate", "cases.jsonl", "--target", "openai:m", "--full", "--json", env=environment
        )
        replayed = [(body["messages"], body.get("tools")) for body in model.requests]
    assert [json.loads(result.stdout)[key] for key in ("cases", "errors")] == [15, 0]
    for call in json.loads(shared("data/dialects/expected.json").read_text())["calls"][:3]:
        sent = call["request"]["messages"], call["request"].get("tools")
        assert replayed.count(sent) >= len(PEERS)


def test_a_running_server_takes_in_the_spool(open_server, stored):
    sent = span()
    file = make_folder(Path(open_server.env["MORPHTRACE_HOME"]), SPOOL) / f"one{SPOOL_SUFFIX}"
    Path("whole").write_bytes(as_protobuf(traces(sent)))
    Path("whole").rename(file)
    assert (len(stored(sent["trace_id"])), file.exists()) == (1, False)
