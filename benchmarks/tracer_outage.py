"""What a troubled receiver does to a traced app: call time, memory, exit time and lost spans.

    python benchmarks/tracer_outage.py [--calls 200000] [--outage 60] [--mode refused ...]

The app makes real OpenAI SDK calls through an in-process transport. In `refused`, `hung` and
`busy` the receiver is away for all the calls and for at least `--outage` seconds, then recovers.
Each mode also times how long the tracer holds the exit of a short run with no recovery.
"""

import argparse
import atexit
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODES = ("healthy", "refused", "hung", "busy")
SHORT_RUN_CALLS = 5000
RECOVERY_SECONDS = 60


def app(endpoint: str, calls: int) -> None:
    import httpx2
    import openai
    import psutil

    # Exit handlers run last to first, so this one runs when the tracer's has returned.
    atexit.register(lambda: print(time.monotonic() - done, flush=True))
    import morphtrace

    morphtrace.init("outage", endpoint=endpoint)
    choice = {"message": {"role": "assistant", "content": "Soon. " * 20}, "finish_reason": "stop"}
    reply = json.dumps({"id": "c1", "model": "m", "choices": [choice]})
    transport = httpx2.MockTransport(
        lambda _: httpx2.Response(200, headers={"content-type": "application/json"}, text=reply)
    )
    http = httpx2.Client(transport=transport)
    client = openai.OpenAI(api_key="key", base_url=endpoint, http_client=http)
    medians, memory = [], []
    for tenth in range(10):
        seconds = []
        for number in range(calls // 10):
            text = f"Where is parcel {tenth} {number}? " + "It is late. " * 40
            began = time.perf_counter()
            client.chat.completions.create(model="m", messages=[{"role": "user", "content": text}])
            seconds.append(time.perf_counter() - began)
        medians.append(statistics.median(seconds))
        memory.append(psutil.Process().memory_info().rss >> 20)
    print(
        json.dumps({"call_us": round(statistics.median(medians) * 1e6), "rss_mb": memory}),
        flush=True,
    )
    sys.stdin.read()
    done = time.monotonic()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: "Receiver"

    def do_POST(self) -> None:
        from opentelemetry.proto.collector.trace.v1 import trace_service_pb2

        body = self.rfile.read(int(self.headers["content-length"]))
        if not self.server.well.is_set() and self.server.mode == "hung":
            self.server.well.wait()
            self.close_connection = True
            return
        well = self.server.well.is_set()
        if well:
            for group in trace_service_pb2.ExportTraceServiceRequest.FromString(
                body
            ).resource_spans:
                self.server.span_ids.update(s.span_id for g in group.scope_spans for s in g.spans)
        with suppress(ConnectionError):
            self.send_response_only(200 if well else 503)
            self.send_header("content-length", "0")
            self.end_headers()


class Receiver(ThreadingHTTPServer):
    def __init__(self, mode: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()  # bound but not listening, it refuses connections
        self.mode = mode
        self.well = threading.Event()
        self.span_ids: set[bytes] = set()
        if mode == "healthy":
            self.well.set()
        if mode != "refused":
            self.listen()

    def listen(self) -> None:
        self.socket.listen(socket.SOMAXCONN)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def recover(self) -> None:
        self.well.set()
        if self.mode == "refused":
            self.listen()


def run(mode: str, calls: int, outage_seconds: float | None) -> dict[str, object]:
    receiver = Receiver(mode)
    url = f"http://127.0.0.1:{receiver.server_port}"
    command = [sys.executable, __file__, "--app", url, "--calls", str(calls)]
    settings = ("OTEL_", "MORPHTRACE_")
    clean = {name: value for name, value in os.environ.items() if not name.startswith(settings)}
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=folder, env=clean) as process,
    ):
        assert process.stdin
        assert process.stdout
        began = time.monotonic()
        result: dict[str, object] = json.loads(process.stdout.readline())
        if outage_seconds is not None:
            if mode != "healthy":
                time.sleep(max(0, began + outage_seconds - time.monotonic()))
                result["outage_s"] = round(time.monotonic() - began)
                receiver.recover()
            deadline = time.monotonic() + RECOVERY_SECONDS
            while len(receiver.span_ids) < calls and time.monotonic() < deadline:
                time.sleep(0.2)
            result["lost"] = calls - len(receiver.span_ids)
        process.stdin.close()
        result["exit_held_s"] = round(float(process.stdout.readline()), 2)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--calls", type=int, default=200_000)
    parser.add_argument("--outage", type=float, default=60, help="seconds")
    parser.add_argument("--mode", nargs="+", choices=MODES, default=MODES)
    parser.add_argument("--app", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    calls = arguments.calls // 10 * 10
    if arguments.app:
        app(arguments.app, calls)
        return
    for mode in arguments.mode:
        result = run(mode, calls, arguments.outage)
        result["exit_held_s"] = run(mode, min(calls, SHORT_RUN_CALLS), None)["exit_held_s"]
        print(mode, json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
