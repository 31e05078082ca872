import os
import subprocess
import sys
import textwrap

import pytest

import morphtrace
from tests.tracer.replies import completion
from tests.tracer.servers import Model, Receiver, spooled


@pytest.fixture
def undone():
    """For a test that calls `init` itself."""
    yield
    morphtrace.shutdown()


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server
        morphtrace.shutdown()


@pytest.fixture
def spans(tmp_path, undone, caplog):
    """Turns tracing on, and returns a function that gives the spans exported since last time."""
    morphtrace.init(service="test")

    def exported():
        assert morphtrace.flush(30)
        found = spooled(tmp_path)
        for file in tmp_path.glob(".morphtrace/spool/*"):
            file.unlink()
        return found

    yield exported
    # The tracer logs its own faults in place of raising them, so here a log line is a failure.
    logged = caplog.get_records("call")
    assert [r.getMessage() for r in logged if r.name.startswith(("morphtrace", "opentel"))] == []


@pytest.fixture
def model():
    with Model() as server:
        server.reply = completion()
        yield server


@pytest.fixture
def client(model):
    import openai

    with openai.OpenAI(api_key="key", base_url=f"{model.url}/v1", max_retries=0) as made:
        yield made


@pytest.fixture
def async_client(model):
    import openai

    return openai.AsyncOpenAI(api_key="key", base_url=f"{model.url}/v1", max_retries=0)


@pytest.fixture
def script(tmp_path):
    """Run Python source in a process of its own, which must end well."""

    def run(source, **variables):
        (tmp_path / "app.py").write_text(textwrap.dedent(source), encoding="utf-8")
        command, environment = [sys.executable, "app.py"], os.environ | variables
        done = subprocess.run(
            command, env=environment, capture_output=True, encoding="utf-8", timeout=120
        )
        assert done.returncode == 0, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
