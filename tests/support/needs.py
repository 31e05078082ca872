"""What a test may need that a clone lacks. Outside CI a missing thing skips; in CI it fails."""

import os
import shutil
import socket
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COMMAND = str(Path(sys.executable).with_name("morphtrace"))


def forget_own_services():
    """A developer's own endpoint, key or store must never be reached from a test or a benchmark."""
    prefixes = ("MORPHTRACE_", "OTEL_", "OPENAI_", "ANTHROPIC_")
    for name in list(os.environ):
        if name.startswith(prefixes) and "_TEST_" not in name:
            del os.environ[name]


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared(relative):
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        missing(f"needs the public data set ../shared/{relative}")
    return path


def program(name):
    return shutil.which(name) or missing(f"needs the program {name} on PATH")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
