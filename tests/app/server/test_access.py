import json
import socket
from base64 import b64encode
from pathlib import Path

import grpc
import pytest

from morphtrace_app.server.access import Access
from morphtrace_app.server.refusal import Refusal
from morphtrace_app.server.settings import ServerSettings
from tests.app.server.test_exporters import EXPORT
from tests.store.otlp.payloads import as_json, as_protobuf, span, traces
from tests.support.server import JSON, serving

TOKENS = {
    "MORPHTRACE_SERVER_TOKEN": "all-3f9",
    "MORPHTRACE_SERVER_WRITE_TOKEN": "write-8c1",
    "MORPHTRACE_SERVER_READ_TOKEN": "read-77d",
}
ACTIONS = {"write": "/v1/traces", "read": "/api/dump", "delete": "/api/admin/delete"}


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("locked") / "home", env=TOKENS) as server:
        yield server


@pytest.mark.parametrize(
    ("authorization", "statuses"),
    [
        ("", [401, 401, 401]),
        ("Bearer wrong", [401, 401, 401]),
        ("Bearer é", [401, 401, 401]),
        ("Basic é!", [401, 401, 401]),
        ("Bearer write-8c1", [200, 403, 403]),
        ("write-8c1", [200, 403, 403]),
        ("bearer read-77d", [403, 200, 403]),
        ("Bearer all-3f9", [200, 200, 200]),
    ],
)
def test_each_token_has_only_its_rights(locked, authorization, statuses):
    headers = JSON | {"Authorization": authorization}
    assert [locked.post(path, b"{}", headers).status for path in ACTIONS.values()] == statuses


def test_langfuse_path_and_password(locked):
    headers = JSON | {"Authorization": f"Basic {b64encode(b'any:write-8c1').decode()}"}
    reply = locked.post("/api/public/otel/v1/traces", as_json(traces(span())), headers)
    assert reply.status == 200


def test_only_the_health_check_is_open(locked):
    paths = ("/healthz", "/", "/metrics", "/openapi.json", "/healthz/more")
    assert [locked.get(path).status for path in paths] == [200, 401, 401, 401, 401]


def test_grpc_needs_the_write_token(locked):
    def status(token):
        with grpc.insecure_channel(locked.grpc) as channel:
            metadata = [("authorization", f"Bearer {token}")]
            export = channel.unary_unary(EXPORT)
            return export.future(as_protobuf(traces(span())), metadata=metadata).code().name

    tokens = ("wrong", "read-77d", "write-8c1")
    assert list(map(status, tokens)) == ["UNAUTHENTICATED", "PERMISSION_DENIED", "OK"]


def test_a_command_in_the_servers_home_needs_no_token_and_none_is_logged(locked, cli):
    assert cli("traces", "--json", env=locked.env).returncode == 0
    assert cli("traces", "--endpoint", locked.url).returncode == 2
    announcement = Path(locked.env["MORPHTRACE_HOME"], "server.json")
    assert announcement.stat().st_mode & 0o077 == 0
    for token in (*TOKENS.values(), json.loads(announcement.read_text())["token"]):
        assert token not in locked.log.read_text()


def test_another_site_cannot_use_an_open_server(open_server):
    def statuses(**headers):
        return {open_server.post(path, b"{}", JSON | headers).status for path in ACTIONS.values()}

    assert statuses(Origin=open_server.url) == statuses(Host="LocalHost:1") == {200}
    assert statuses(Host="rebound.example") == statuses(Host="[") == {403}
    for origin in ("https://other.example", "null", "http://127.0.0.1:1"):
        assert statuses(Origin=origin) == {403}


def test_allowed_hosts_names_a_proxy():
    Access(ServerSettings(host="0.0.0.0", token="t")).check_site("any.example", None)
    access = Access(ServerSettings(host="0.0.0.0", token="t", allowed_hosts=["Traces.example"]))
    access.check_site("traces.example:443", None)
    access.check_site("127.0.0.1:4318", "https://traces.example")
    with pytest.raises(Refusal, match="allowed_hosts"):
        access.check_site("any.example", None)


def test_the_clients_token_variable_locks_the_server_too():
    with serving("home", "--no-grpc", env={"MORPHTRACE_TOKEN": "shared"}) as server:
        assert server.post("/v1/traces", b"{}", JSON).status == 401
        authorized = JSON | {"Authorization": "Bearer shared"}
        assert server.post("/v1/traces", b"{}", authorized).status == 200


def test_an_address_off_loopback_needs_a_token(cli):
    # An address reserved for documentation: no machine has it, so nothing could listen there.
    result = cli("serve", "--host", "192.0.2.1", "--port", "0", timeout=120)
    assert (result.returncode, "needs a token" in result.stderr) == (2, True)


@pytest.mark.parametrize(("taken", "free"), [("--port", "--grpc-port"), ("--grpc-port", "--port")])
def test_a_port_in_use_is_named(cli, taken, free):
    with socket.create_server(("127.0.0.1", 0)) as other:
        result = cli("serve", taken, other.getsockname()[1], free, "0", timeout=120)
    assert result.returncode == 2
    assert result.stderr.endswith(f"already in use. Choose another {taken} or --host.\n")
    assert "Traceback" not in result.stderr
