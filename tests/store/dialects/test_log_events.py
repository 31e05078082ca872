import json
import random

from morphtrace import schema
from morphtrace.rebuild import chat_request
from morphtrace.redaction import Redactor
from morphtrace_store.dialects import merge_log_events
from morphtrace_store.ingest import read_logs
from tests.store.otlp.payloads import as_protobuf, log, logs, span

OWNER = span()
CHAT = {schema.OPERATION: "chat"}


def read(*records, **rules):
    return read_logs(as_protobuf(logs(*records)), Redactor(**rules))


def test_messages_of_one_instant_keep_their_order_and_count_once():
    turns = [("system", "Be brief."), ("user", "yes"), ("assistant", "Sure?"), ("user", "yes")]
    records = [log(OWNER, f"gen_ai.{role}.message", {"content": text}) for role, text in turns]
    records.append(log(OWNER, "gen_ai.choice", {"message": {"content": "Done."}}))
    events = read(*records).events + read(*records).events
    random.Random(0).shuffle(events)
    merged = merge_log_events(CHAT, events)
    assert chat_request(merged) == {"messages": [{"role": r, "content": t} for r, t in turns]}
    (answer,) = json.loads(merged[schema.OUTPUT_MESSAGES])
    assert answer["parts"] == [{"type": "text", "content": "Done."}]


def test_one_event_for_the_whole_call_is_redacted_and_never_overrides_the_span():
    messages = [{"role": "user", "parts": [{"type": "text", "content": "I am lin@example.com"}]}]
    attributes = {
        "event.name": "gen_ai.client.inference.operation.details",
        schema.INPUT_MESSAGES: messages,
        schema.REQUEST_MODEL: "other",
    }
    events = read(log(OWNER, "", None, attributes)).events
    request = chat_request(merge_log_events(CHAT | {schema.REQUEST_MODEL: "own"}, events))
    assert request["model"] == "own"
    assert request["messages"][0]["content"].startswith("I am [EMAIL_")


def test_a_conversation_with_a_message_missing_is_not_replayed():
    batch = read(
        log(OWNER, "gen_ai.system.message", {}),
        log(OWNER, "gen_ai.user.message", {"content": "Hi"}),
    )
    assert chat_request(merge_log_events(CHAT, batch.events)) is None


def test_content_off_holds_for_events():
    batch = read(log(OWNER, "gen_ai.user.message", {"content": "my secret"}), content=False)
    assert "secret" not in repr(batch)


def test_other_records_are_counted_not_stored():
    batch = read(
        log(OWNER, "", "started"),
        log(OWNER, "gen_ai.user.message", {"content": "Hi"}, trace_id=b""),
        log(OWNER, "gen_ai.assistant.message", {"tool_calls": [1]}),
    )
    assert (batch.events, batch.skipped.total(), batch.rejected.total()) == ([], 2, 1)
