"""Loopback servers: an OTLP receiver, and a model server that says what it is told to."""

import gzip
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

HOLD = object()  # in a stream: send no more until released
BREAK = object()  # in a stream: drop the connection


def plain(value):
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [plain(item) for item in value.array_value.values]
    if kind == "kvlist_value":
        return as_dict(value.kvlist_value.values)
    return kind and getattr(value, kind)


def as_dict(attributes):
    return {each.key: plain(each.value) for each in attributes}


def decode(body):
    """Spans as dicts, read by the official protobuf classes."""
    return [
        {
            "name": span.name,
            "trace": span.trace_id.hex(),
            "id": span.span_id.hex(),
            "parent": span.parent_span_id.hex() or None,
            "kind": span.kind,
            "start": span.start_time_unix_nano,
            "end": span.end_time_unix_nano,
            "error": span.status.message if span.status.code == 2 else None,
            "attributes": as_dict(span.attributes),
            "events": [(event.name, as_dict(event.attributes)) for event in span.events],
            "resource": as_dict(group.resource.attributes),
            "scope": scoped.scope.name,
        }
        for group in ExportTraceServiceRequest.FromString(body).resource_spans
        for scoped in group.scope_spans
        for span in scoped.spans
    ]


def spooled(folder):
    files = sorted(folder.glob(".morphtrace/spool/*.otlp"))
    return [span for file in files for span in decode(file.read_bytes())]


def content(span, name):
    return json.loads(span["attributes"][name])


def output(span):
    [message] = content(span, "gen_ai.output.messages")
    return message


def said(span):
    return "".join(part["content"] for part in output(span)["parts"] if part["type"] == "text")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.answer(self, body)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def head(self, status, headers):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def whole(self, status, body, headers):
        self.head(status, {"content-length": len(body), **headers})
        self.wfile.write(body)


class _Server(ThreadingHTTPServer):
    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *error):
        self.released.set()
        self.shutdown()
        self.server_close()


class Receiver(_Server):
    """`script` holds the next answers: a status, (status, body[, headers]), bytes, BREAK, HOLD."""

    def __init__(self, port=0):
        self.script, self.bodies, self.requests = [], [], []
        super().__init__(port)

    def answer(self, handler, body):
        self.requests.append((handler.path, {k.lower(): v for k, v in handler.headers.items()}))
        step = self.script.pop(0) if self.script else 200
        if step is HOLD:
            self.released.wait()
        if step in (BREAK, HOLD):
            handler.close_connection = True
            return
        if isinstance(step, bytes):
            handler.wfile.write(step)
            handler.close_connection = b"close" in step
            return
        status, reply, *headers = step if isinstance(step, tuple) else (step, b"")
        if status == 200:
            packed = handler.headers["content-encoding"] == "gzip"
            self.bodies.append(gzip.decompress(body) if packed else body)
        handler.whole(status, reply, {"content-type": "application/x-protobuf"} | dict(*headers))

    def spans(self):
        return [span for body in self.bodies for span in decode(body)]


class Model(_Server):
    """`reply` is a JSON body, or a list of events to stream."""

    def __init__(self):
        self.reply, self.status, self.bodies, self.gzip = {}, 200, [], False
        super().__init__()

    def answer(self, handler, body):
        self.bodies.append(json.loads(body))
        if self.reply is HOLD:
            self.released.wait()
            handler.close_connection = True
        elif not isinstance(self.reply, list):
            reply = json.dumps(self.reply).encode()
            handler.whole(self.status, reply, {"content-type": "application/json"})
        elif self.gzip:
            reply = gzip.compress(b"".join(_frame(event, handler.path) for event in self.reply))
            headers = {"content-type": "text/event-stream", "content-encoding": "gzip"}
            handler.whole(200, reply, headers)
        else:
            self._stream(handler)

    def _stream(self, handler):
        handler.head(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in self.reply:
            if event is BREAK:
                handler.close_connection = True
                return
            if event is HOLD:
                self.released.wait()
                continue
            data = _frame(event, handler.path)
            handler.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
        handler.wfile.write(b"0\r\n\r\n")


def _frame(event, path):
    if isinstance(event, bytes):
        return event
    if path.startswith("/api/"):
        return f"{json.dumps(event)}\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()
