"""A scripted OpenAI-compatible server on loopback, for faults and timing."""

import json
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@dataclass
class Fault:
    """A raw reply. A status of None drops the connection."""

    status: int | None = 500
    body: object = None
    headers: dict = field(default_factory=dict)
    delay: float = 0


def last_text(body):
    return body["messages"][-1]["content"]


class ModelServer(ThreadingHTTPServer):
    """`answer(body)` returns the text, a whole message, or a Fault. It may sleep."""

    request_queue_size = 256

    def __init__(self, answer=lambda body: "ok"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.env = {"OPENAI_BASE_URL": self.url}
        self.requests = []
        self.headers = []
        self.paths = []
        self.in_flight = 0
        self.most_in_flight = 0
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], ConnectionError):  # a client that gave up is no fault
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with server.lock:
            server.requests.append(body)
            server.headers.append({name.lower(): value for name, value in self.headers.items()})
            server.paths.append(self.path)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        try:
            reply = server.answer(body)
            if not isinstance(reply, Fault):
                reply = Fault(200, _completion(body, reply))
            time.sleep(reply.delay)
        finally:
            with server.lock:
                server.in_flight -= 1
        if reply.status is None:
            self.close_connection = True
            return
        content = {"error": {"message": "scripted fault"}} if reply.body is None else reply.body
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(reply.status)
        usual = {"content-type": "application/json", "content-length": len(content)}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def _completion(body, answer):
    message = {"role": "assistant"} | ({"content": answer} if isinstance(answer, str) else answer)
    reason = "tool_calls" if message.get("tool_calls") else "stop"
    return {
        "id": "chatcmpl-scripted",
        "object": "chat.completion",
        "created": 1_700_000_000,
        "model": body.get("model"),
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": 20, "completion_tokens": 3, "total_tokens": 23},
    }


@pytest.fixture
def model(monkeypatch):
    """A server that `openai:` targets reach. Set its `answer`."""
    with ModelServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server
