import codecs
import gzip
import json
from pathlib import Path

import pytest

from morphtrace.errors import InputError
from morphtrace_store.otlp.files import decode_file
from tests.store.otlp.payloads import as_document, as_json, as_protobuf, log, logs, span, traces

ONE, TWO = traces(span(name="one")), traces(span(name="two"))
LINES = as_json(ONE) + b"\n" + as_json(TWO) + b"\n"


def decode(content):
    Path("dump").write_bytes(content)
    items = list(decode_file(Path("dump")))
    faults = [str(item) for item in items if isinstance(item, InputError)]
    batches = [item for item in items if not isinstance(item, InputError)]
    return [r.name for batch in batches for r in (*batch.spans, *batch.events)], faults


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.rstrip(),
        codecs.BOM_UTF8 + b"\r\n" + LINES.replace(b"\n", b"\r\n\r\n"),
        gzip.compress(LINES),
        as_protobuf(ONE) + as_protobuf(TWO),
        gzip.compress(as_protobuf(ONE) + as_protobuf(TWO)),
        json.dumps(as_document(traces(span(name="one"), span(name="two"))), indent=2).encode(),
    ],
    ids=["lines", "no last newline", "BOM and CRLF", "gzip", "protobuf", "pb.gz", "indented"],
)
def test_the_format_is_told_from_the_content(content):
    assert decode(content) == (["one", "two"], [])


def test_protobuf_that_begins_like_json():
    bodies = (as_protobuf(traces(span(name="x" * size))) for size in range(100))
    assert decode(next(body for body in bodies if body.startswith(b"\n{")))[1] == []


@pytest.mark.parametrize("encode", [as_protobuf, as_json])
def test_logs_are_told_from_traces(encode):
    assert decode(encode(logs(log(span(), "gen_ai.choice")))) == (["gen_ai.choice"], [])


def test_a_bad_line_is_named_and_the_others_are_kept():
    names, (fault,) = decode(as_json(ONE) + b'\n{"resourceSpans":[{\n' + as_json(TWO))
    assert names == ["one", "two"]
    assert fault.startswith("dump:2: not valid JSON")


def test_a_bad_first_line_costs_only_itself():
    names, (fault,) = decode(as_json(ONE)[:50] + b"\n" + LINES)
    assert (names, fault[:7]) == (["one", "two"], "dump:1:")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "dump: the file is empty"),
        (b"id,text\n1,hello\n", "dump: not whole OTLP"),
        (as_protobuf(ONE)[:-5], "dump: not whole OTLP"),
        (gzip.compress(LINES)[:-9], "dump: the gzip data is damaged"),
        (LINES.decode().encode("utf-16"), "dump: the text is UTF-16"),
        (b'{"input": "a case"}\n', 'dump:1: not OTLP JSON (there is no "resourceSpans"'),
        (b'{\n "resourceSpans": [\n oops]}', "dump:3: not valid JSON"),
    ],
    ids=range(7),
)
def test_a_file_that_is_not_otlp_gets_its_cause(content, cause):
    names, (fault,) = decode(content)
    assert names == []
    assert fault.startswith(cause)
