import json
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import openai
import pytest

from morphtrace.errors import UnavailableError
from morphtrace_app.demo import loop, support_app, traffic
from morphtrace_app.demo.local_model import serving
from tests.support.model_server import Fault, ModelServer
from tests.support.needs import free_port


def test_the_converted_model_answers_sensibly(real_model):
    with openai.OpenAI(base_url=real_model, api_key="-") as client:
        reply = client.chat.completions.create(
            model="any",
            messages=[{"role": "user", "content": "What is the capital of France?"}],
            temperature=0,
            max_tokens=12,
        )
    assert "Paris" in reply.choices[0].message.content


def test_a_model_that_does_not_start_names_the_way_out(tmp_path):
    broken = tmp_path / "broken.gguf"
    broken.write_text("not a model")
    with pytest.raises(UnavailableError, match="OPENAI_BASE_URL"), serving(broken):
        pass


def test_no_message_is_also_an_example():
    examples = {message for message, _ in support_app.TIDY_EXAMPLES + support_app.MESSY_EXAMPLES}
    messages = traffic.customer_messages()
    assert len(messages) == 120
    assert set(messages.values()) == set(support_app.TEAMS)
    assert not examples & set(messages)


@pytest.mark.usefixtures("real_model")  # skips where the model cannot be had
def test_the_loop_on_the_local_model_prints_what_it_traced(cli, monkeypatch, capfd):
    # The demo's own steps, on fewer messages and calls.
    few = dict(islice(traffic.customer_messages().items(), 0, None, 10))
    for module in (loop, traffic):
        monkeypatch.setattr(module, "customer_messages", lambda: few)
    run = loop._run
    monkeypatch.setattr(
        loop,
        "_run",
        lambda folder, name, *rest: run(
            folder, name, *rest, *(("--max-calls", "40") if name == "gate" else ())
        ),
    )
    team_server = f"http://127.0.0.1:{free_port()}"
    monkeypatch.setenv("MORPHTRACE_ENDPOINT", team_server)
    monkeypatch.setenv("MORPHTRACE_HOME", ".morphtrace")

    loop.run_demo(seed=0)

    printed = capfd.readouterr().out
    spans = [json.loads(line) for line in cli("export", "-o", "-").stdout.splitlines()]
    calls = [span for span in spans if span["kind"] == "llm"]
    assert len(calls) == len(few)
    assert all(call["input_tokens"] > 100 and call["temperature"] == 0 for call in calls)
    by_version = Counter(call["prompt_version"] for call in calls)
    in_table = re.search(r"^  requests +([\d ]+)$", printed, re.MULTILINE)[1]
    assert sorted(map(int, in_table.split())) == sorted(by_version.values())
    folder = Path(".morphtrace/demo")
    cases = [json.loads(line) for line in (folder / loop.CASES).read_text().splitlines()]
    assert {case["input"]: case["expected"] for case in cases} == {
        message: f"Topic: {team}" for message, team in few.items()
    }
    assert {case["input"]: case["id"] for case in cases} == {
        message: f"message-{number}" for number, message in enumerate(few, 1)
    }
    assert json.loads((folder / "gate.json").read_text())["run_id"] in printed


def test_a_users_model_that_refuses_ends_the_demo_with_the_cause(cli):
    with ModelServer(lambda _: Fault(401, {"error": {"message": "bad key"}})) as server:
        done = cli("demo", "--no-serve", env=server.env | {"OPENAI_MODEL": "mine"})
    assert [request["model"] for request in server.requests] == ["mine"]
    assert done.returncode == 3
    assert "bad key" in done.stderr
    assert "Traceback" not in done.stderr
