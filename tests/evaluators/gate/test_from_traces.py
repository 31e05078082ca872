"""An app traced through the real SDK, stored, and replayed by the command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from morphtrace_evals.cases.model import Case
from morphtrace_evals.metamorphic.versions import cases_by_version
from tests.evaluators.gate.models import breaking, steady, suite
from tests.support.model_server import ModelServer, last_text

CASES = suite(50)
TRAFFIC = """
import json, sys
import morphtrace
from openai import OpenAI

morphtrace.init(service="support")
client = OpenAI(api_key="unused")
for n, text in enumerate(json.loads(sys.argv[1])):
    version = f"v{n % 2 + 1}"
    with morphtrace.request("answer", input=text), morphtrace.prompt("intent", version=version):
        messages = [{"role": "system", "content": version}, {"role": "user", "content": text}]
        client.chat.completions.create(model="live", messages=messages, temperature=0)
morphtrace.flush()
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Under the system prompt `v2` the model breaks on any change."""
    brittle = breaking(CASES)

    def answer(body):
        return (brittle if body["messages"][0]["content"] == "v2" else steady)(last_text(body))

    with ModelServer(answer) as server:
        server.env["MORPHTRACE_HOME"] = str(tmp_path_factory.mktemp("home"))
        texts = json.dumps([case["input"] for case in CASES])
        subprocess.run(
            [sys.executable, "-c", TRAFFIC, texts], env=os.environ | server.env, check=True
        )
        yield server


def test_a_new_prompt_against_the_recorded_one(cli, server):
    Path("new.txt").write_text("v2\n")
    chosen = ["--from-traces", "--prompt-version", "v1", "--sample", 20]
    targets = ["--target", "openai:live", "--system", "new.txt", "--baseline", "recorded"]
    run = cli("gate", *chosen, *targets, "--json", env=server.env)
    result = json.loads(run.stdout)
    assert (run.returncode, result["suite_cases"], result["delta_avs"]) == (1, 20, 1)
    source = cli("traces", result["fragile"][0]["trace_id"], "--json", env=server.env)
    assert result["fragile"][0]["input"] in source.stdout


def test_a_scheduled_run_judges_each_prompt_version(cli, server):
    before = len(server.requests)
    scheduled = ["--from-traces", "--source", "scheduled", "--max-calls", 2400, "-o", "r.prom"]
    run = cli("gate", *scheduled, "--target", "recorded", "--json", env=server.env)
    result = json.loads(run.stdout)
    assert (run.returncode, result["verdict"]) == (1, "block")
    assert [(each["suite"], each["candidate"]["avs"]) for each in result["runs"]] == [
        ("traces@v1", 0),
        ("traces@v2", 1),
    ]
    assert len(server.requests) - before <= 2400
    labels = 'prompt_version="v2",source="scheduled",suite="traces@v2",target="recorded"'
    assert f"morphtrace_avs_ratio{{{labels}}} 1.0" in Path("r.prom").read_text()


def test_a_rare_version_still_gets_a_whole_sample():
    traffic = [
        Case(str(n), "hi", fields={"prompt_version": "v1" if n % 500 else "canary"})
        for n in range(20_000)
    ]

    def draw(version, size):
        return [case for case in traffic if version in (None, case.fields["prompt_version"])][:size]

    by_version, left_out = cases_by_version(draw, 30)
    assert ({name: len(cases) for name, cases in by_version.items()}, left_out) == (
        {"v1": 30, "canary": 30},
        0,
    )
