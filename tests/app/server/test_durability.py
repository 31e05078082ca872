import json
import secrets
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.app.server.crashes import crash_repeatedly
from tests.store.otlp.payloads import as_protobuf, span, traces
from tests.support.server import serving


def exported_names(cli, env=None):
    result = cli("export", "-o", "-", env=env)
    assert result.returncode == 0, result.stderr
    return sorted(json.loads(line)["name"] for line in result.stdout.splitlines())


def import_two_at_once(cli, names, env=None):
    for name in names:
        Path(name).write_bytes(as_protobuf(traces(span(name=name))))
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda name: cli("import", name, env=env), names))
    assert [result.returncode for result in results] == [0, 0], results


def test_kill_9_under_load_loses_nothing_acknowledged_and_counts_nothing_twice():
    found = crash_repeatedly("home", kills=2, seed=0, longest_seconds=0.3)
    assert found["acknowledged_spans"] > 0
    assert found["batches_resent"] > 0
    assert (found["traces_short"], found["traces_counted_twice"]) == (0, 0)


def test_two_commands_at_once_work_with_and_without_a_server(cli):
    import_two_at_once(cli, "ab")
    with serving(".morphtrace") as server:
        import_two_at_once(cli, "cd")
        assert exported_names(cli) == list("abcd")
    assert (server.process.returncode, "Traceback" in server.log.read_text()) == (0, False)
    assert not Path(".morphtrace/server.json").exists()


@pytest.mark.skipif(not psutil.LINUX, reason="limits another process's file size")
def test_a_disk_that_takes_no_more_gets_a_retry_and_no_acknowledgement(cli):
    words = " ".join(secrets.token_hex(3) for _ in range(20_000))
    body = as_protobuf(traces(span({"text": words}, name="kept")))
    with serving("home") as server:
        process = psutil.Process(server.process.pid)
        limits = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (8192, limits[1]))
        refused = server.post("/v1/traces", body)
        assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
        assert json.loads(server.get("/healthz").body) == {"status": "cannot write"}
        assert exported_names(cli, server.env) == []
        process.rlimit(psutil.RLIMIT_FSIZE, limits)
        assert server.post("/v1/traces", body).status == 200
        assert json.loads(server.get("/healthz").body) == {"status": "ok"}
        assert exported_names(cli, server.env) == ["kept"]
