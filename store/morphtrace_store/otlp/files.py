"""OTLP in files: one protobuf or JSON request, or JSON lines as the Collector writes them."""

import codecs
import gzip
import re
from collections import Counter
from collections.abc import Iterator
from io import BufferedIOBase, BytesIO
from pathlib import Path

from morphtrace.errors import InputError
from morphtrace_store.otlp import from_json, from_protobuf
from morphtrace_store.otlp.batch import Batch
from morphtrace_store.otlp.compression import GZIP_FAULTS
from morphtrace_store.otlp.errors import MAX_BYTES, BadPayload, TooDeep, TooLarge

_GZIP_MAGIC = b"\x1f\x8b"
# Protobuf can begin with a newline and a brace too, but never with a quoted name after them.
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*("\w|\})')
# A request that is alone on a line. Any line will do: the first may have been cut by rotation.
_REQUEST_LINE = re.compile(rb'^(\xef\xbb\xbf)?\{ ?"\w.*\}[ \t\r]*$', re.MULTILINE)
_REMEDY = "Give an OTLP export of traces or logs, as protobuf, JSON or JSON lines"


def decode_file(path: Path) -> Iterator[Batch | InputError]:
    """Yield a fault instead of raising it, so that a bad line does not cost the good ones."""
    try:
        with path.open("rb") as raw:
            zipped = raw.peek(2).startswith(_GZIP_MAGIC)
            yield from _decode(path, gzip.GzipFile(fileobj=raw) if zipped else raw)
    except GZIP_FAULTS:
        yield InputError(path, None, cause="the gzip data is damaged", remedy="Copy it again")
    except OSError as error:
        yield InputError(path, None, cause=str(error.strerror), remedy="Check the path")


def _decode(path: Path, file: BufferedIOBase) -> Iterator[Batch | InputError]:
    head = file.read(MAX_BYTES + 1)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield InputError(path, None, cause="the text is UTF-16", remedy="Save it as UTF-8")
    elif not _JSON_START.match(head):
        yield _protobuf(path, head)
    elif not _REQUEST_LINE.search(head):
        yield from _json(path, head, None)
    else:
        for number, line in enumerate(_lines(head, file), 1):
            if not line.isspace():
                yield from _json(path, line, number)
            if len(line) > MAX_BYTES:
                return


def _lines(head: bytes, file: BufferedIOBase) -> Iterator[bytes]:
    yield from BytesIO(head + file.readline(MAX_BYTES + 1))
    yield from iter(lambda: file.readline(MAX_BYTES + 1), b"")


def _json(path: Path, text: bytes, line: int | None) -> Iterator[Batch | InputError]:
    try:
        if len(text) > MAX_BYTES:
            raise TooLarge
        document = from_json.parse(text.rstrip())
        if "resourceLogs" in document:
            yield from_json.decode_logs(document, len(text))
        if "resourceSpans" in document:
            yield from_json.decode_traces(document, len(text))
        if "resourceMetrics" in document:
            yield Batch(skipped=Counter(["a batch of metrics is not stored"]))
        elif document and document.keys().isdisjoint(("resourceLogs", "resourceSpans")):
            raise BadPayload('not OTLP JSON (there is no "resourceSpans" or "resourceLogs")')
    except from_json.BadJson as fault:
        yield InputError(path, line or fault.line, cause=str(fault), remedy=_REMEDY)
    except BadPayload as fault:
        yield InputError(path, line, cause=str(fault), remedy=_REMEDY)


def _protobuf(path: Path, body: bytes) -> Batch | InputError:
    """The bytes do not name their signal, so it is the one under which they make sense."""
    cause = "not whole OTLP traces or logs" if body else "the file is empty"
    for decode in (from_protobuf.decode_traces, from_protobuf.decode_logs):
        try:
            if len(body) > MAX_BYTES:
                raise TooLarge
            batch = decode(body)
        except (TooLarge, TooDeep) as fault:
            cause = str(fault)
            break
        except BadPayload:
            continue
        if batch.spans or batch.events:
            return batch
    return InputError(path, None, cause=cause, remedy=_REMEDY)
