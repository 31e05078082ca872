"""The example app under two uvicorn workers, read back and replayed by the real commands."""

import json
import os
import socket
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.tracer.replies import chunks, completion
from tests.tracer.servers import Model

EXAMPLE = Path(__file__).parents[2] / "examples" / "rag_app"
SHIPPING = "Who pays for return shipping? Write to lin@example.com"


@contextmanager
def running(model, log):
    environment = os.environ | {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "key"}
    with socket.create_server(("127.0.0.1", 0)) as listener, log.open("w") as output:
        options = ["--app-dir", EXAMPLE, "--workers", "2", "--fd", str(listener.fileno())]
        process = subprocess.Popen(
            [sys.executable, "-B", "-m", "uvicorn", "app:app", *options],
            env=environment,
            pass_fds=[listener.fileno()],
            stdout=output,
            stderr=output,
        )
        try:
            yield f"127.0.0.1:{listener.getsockname()[1]}"
        finally:
            process.terminate()
            process.wait(60)


def test_the_app_is_traced_and_its_replays_stay_out_of_production(cli, tmp_path):
    log = tmp_path / "app.log"
    with Model() as model, running(model, log) as address:

        def post(path, user="u1", **body):
            headers = {"x-user": user}
            options = {"json": body, "headers": headers, "timeout": 120, "trust_env": False}
            return httpx.post(f"http://{address}{path}", **options).raise_for_status()

        model.reply = chunks("In three ", "days.")
        assert post("/stream", "u2", question="When does a parcel arrive?").text == "In three days."
        model.reply = completion("The seller.")
        answered = post("/ask", question=SHIPPING).json()
        post("/ask", question="Do you sell bicycles?")
        post("/feedback", trace_id=answered["trace_id"], kind="complaint")

        settings = (EXAMPLE / "morphtrace.toml").read_text().replace("127.0.0.1:8000", address)
        Path("morphtrace.toml").write_text(settings)
        Path("mine.jsonl").write_text('{"question": "Do you sell bicycles?"}')
        gate = cli("gate", "mine.jsonl", "--target", "app", "--json")
        verdict = json.loads(gate.stdout)
        assert (verdict["errors"], verdict["calls"] > 1) == (0, True), gate.stderr

    assert log.read_text().count("Ticket opened") == 1
    assert "morphtrace" not in log.read_text()
    exported = cli("export", "-o", "-").stdout
    assert "lin@example.com" not in exported
    spans = [json.loads(line) for line in exported.splitlines()]
    real = [span for span in spans if "morphtrace.run.id" not in span["attributes"]]
    requests = [span for span in real if span["kind"] == "request"]
    assert {
        (request["name"], request["attributes"]["user.id"], request["failure"]): Counter(
            span["kind"] for span in real if span["trace_id"] == request["trace_id"]
        )
        for request in requests
    } == {
        ("stream", "u2", None): {"request": 1, "retrieval": 2, "other": 1, "llm": 1},
        ("ask", "u1", None): {"request": 1, "retrieval": 2, "other": 2, "llm": 1},
        ("ask", "u1", "no_context"): {"request": 1, "retrieval": 2},
    }
    assert len(requests) == 3

    assert cli("cases", "-o", "cases.jsonl").returncode == 0
    assert "When does a parcel arrive?" in Path("cases.jsonl").read_text()
