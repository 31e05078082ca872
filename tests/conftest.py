import os
import subprocess
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from tests.support.needs import COMMAND, forget_own_services, missing

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

forget_own_services()
# Reports wrap to the terminal's width, which workers inherit.
os.environ["COLUMNS"] = "120"


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Each test works in its own folder, so it has its own home and settings file."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def real_model(tmp_path_factory):
    """The base URL of the demo's model, on a real llama.cpp server."""
    from morphtrace.errors import UnavailableError
    from morphtrace_app.demo import local_model, weights
    from morphtrace_app.demo.loop import LOCAL_MODEL

    path = tmp_path_factory.mktemp("model") / "SmolLM2-135M.gguf"
    with ExitStack() as stack:
        try:
            weights.convert(weights.download(LOCAL_MODEL), path)
            url = stack.enter_context(local_model.serving(path))
        except UnavailableError as error:
            missing(str(error))
        yield url


@pytest.fixture(scope="session")
def cli():
    """Run the real command: `cli("gate", "cases.jsonl", env={...})`."""

    def run(*arguments, env=None, **options):
        return subprocess.run(
            [COMMAND, *map(str, arguments)],
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            check=False,
            **options,
        )

    return run
