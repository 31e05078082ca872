"""One server, with tokens, that a traced app and real commands have filled; and a browser."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import partial

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboards.web import shop
from tests.dashboards.web.visiting import TOKENS, Visit
from tests.support.model_server import ModelServer
from tests.support.needs import ROOT, program
from tests.support.server import Server, serving

expect.set_options(timeout=30_000)


@dataclass
class Site:
    server: Server
    model: ModelServer
    run: object  # runs a command against this server
    printed: dict  # what each run printed under --json

    def call(self, method, path, body=None, token="admin"):
        headers = {"Authorization": f"Bearer {TOKENS[token]}", "Content-Type": "application/json"}
        return self.server.request(method, path, body and json.dumps(body), headers)

    def json(self, path):
        answer = self.call("GET", path)
        assert answer.status == 200, answer.body
        return json.loads(answer.body)

    def trace_of(self, query):
        return self.json(f"/api/traces?{query}")["requests"][0]["trace_id"]


@pytest.fixture(scope="session")
def site(tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("web")
    settings = {
        "MORPHTRACE_SERVER_TOKEN": TOKENS["admin"],
        **{f"MORPHTRACE_SERVER_{n.upper()}_TOKEN": TOKENS[n] for n in ("read", "write", "review")},
        "MORPHTRACE_WEB_TARGETS": "openai:brittle,openai:steady,openai:down",
    }
    with (
        ModelServer(shop.answer) as model,
        serving(folder / "home", "--no-grpc", env=settings | model.env) as server,
    ):
        client = model.env | {
            "MORPHTRACE_ENDPOINT": server.url,
            "MORPHTRACE_TOKEN": TOKENS["admin"],
        }
        subprocess.run(
            [sys.executable, "-m", shop.__name__], env=os.environ | client, cwd=ROOT, check=True
        )
        run = partial(cli, env=client, cwd=folder)
        gate = ("gate", "--from-traces", "--target", "openai:brittle", "--json", "--full")
        shop.write_cases(folder / "intents.jsonl")
        score = ("eval", "intents.jsonl", "--json", "--target")
        commands = {
            "earlier eval": (*score, "openai:steady"),
            "eval": (*score, "openai:brittle"),
            "earlier gate": (*gate, "--sample", 8, "--variants", 1, "--prompt-name", "answer"),
            "gate": (*gate, "--baseline", "openai:steady", "--variants", 1),
        }
        printed = {name: json.loads(run(*command).stdout) for name, command in commands.items()}
        yield Site(server, model, run, printed)


# Playwright keeps an event loop running while it is open, which other modules must not meet.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def stranger(browser, site):
    """A visit that has not signed in."""
    with Visit(browser, site.server.url) as visit:
        yield visit


@pytest.fixture
def visit(stranger):
    stranger.page.request.post("/login", form={"token": TOKENS["review"]}, max_redirects=0)
    return stranger
