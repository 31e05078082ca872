"""What a run sends elsewhere: its spans, its webhook and its links."""

import json
from pathlib import Path

import pytest

from tests.support.model_server import ModelServer
from tests.support.server import serving

APP = """
import morphtrace

morphtrace.init({own})

def brittle(text):
    with morphtrace.retrieval(text):
        return f"badge XK-4821 ticket QZ-77315 {{len(text)}}"

def constant(text):
    return "badge XK-4821"
"""


def prepare(own="", settings=""):
    Path("app.py").write_text(APP.format(own=own))
    Path("morphtrace.toml").write_text(f"[compare]\ncomparator = 'label'\n{settings}")
    text = "Please renew badge XK-4821 under ticket QZ-77315, room {}."
    Path("cases.jsonl").write_text("\n".join(json.dumps(text.format(n)) for n in range(5)))


def sent(cli, function):
    """Return the spool's bytes and the webhook's."""
    with ModelServer() as receiver:
        hook = ("--notify", receiver.url)
        done = cli("gate", "cases.jsonl", "--target", f"py:app:{function}", *hook)
    assert done.returncode == 1, done.stderr
    [message] = receiver.requests
    spool = b"".join(path.read_bytes() for path in Path(".morphtrace/spool").iterdir())
    return spool, json.dumps(message).encode()


def test_the_settings_and_the_apps_own_patterns_apply_to_spans_and_webhooks(cli):
    own = "redact_patterns={'ticket': 'QZ-[0-9]+'}"
    prepare(own, "[redaction]\npatterns = {badge = 'XK-[0-9]+'}")
    for data in sent(cli, "brittle"):
        assert b"[BADGE_" in data
        assert b"[TICKET_" in data
        assert b"XK-4821" not in data
        assert b"QZ-77315" not in data


@pytest.mark.parametrize("off", [("content=False", ""), ("", "[redaction]\ncontent = false")])
def test_with_content_off_no_text_leaves_even_in_a_reason(cli, off):
    prepare(*off)
    for data in sent(cli, "constant"):
        assert b"block" in data.lower()
        assert b"XK-4821" not in data


def test_a_broken_pattern_is_refused_before_any_call(cli):
    prepare(settings="[redaction]\npatterns = {badge = '('}")
    done = cli("gate", "cases.jsonl", "--target", "py:app:brittle")
    assert (done.returncode, done.stdout) == (2, "")
    assert "badge" in done.stderr


def test_fragile_cases_link_to_the_server_that_runs_here(cli):
    prepare()
    command = ("gate", "cases.jsonl", "--target", "py:app:brittle", "--json", "-o", "gate.md")
    with serving(".morphtrace") as server:
        [fragile, *_] = json.loads(cli(*command).stdout)["fragile"]
    assert f"{server.url}/traces/{fragile['variant_trace_id']}" in Path("gate.md").read_text()
    cli(*command)
    assert server.url not in Path("gate.md").read_text()


def test_delete_says_that_run_files_stay(cli):
    prepare()
    done = cli("gate", "cases.jsonl", "--target", "py:app:constant", "--json")
    deleted = cli("delete", "--trace", json.loads(done.stdout)["run_id"])
    assert "keep the texts that they replayed" in deleted.stderr
