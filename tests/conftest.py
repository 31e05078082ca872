import os
import subprocess

import pytest
from hypothesis import HealthCheck, settings

from tests.support.needs import COMMAND

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A developer's own endpoint, key or store must never be reached from a test.
for name in list(os.environ):
    if name.startswith(("MORPHTRACE_", "OTEL_", "OPENAI_", "ANTHROPIC_")) and "_TEST_" not in name:
        del os.environ[name]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Each test works in its own folder, so it has its own home and settings file."""
    monkeypatch.chdir(tmp_path)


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
