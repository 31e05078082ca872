import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from morphtrace.errors import MorphtraceError
from morphtrace_evals.reports.delivery import Delivery
from morphtrace_evals.reports.model import Gauge, Report, Table
from morphtrace_evals.reports.notify import webhook

# The address straddles the point at which a long cell is cut.
INPUT = "<!channel> <at>运费</at> " + "x " * 84 + "lin@example.com"
REPORT = Report(
    title="v2 on cases",
    verdict="BLOCK",
    tone="bad",
    reasons=["It answers lin@example.com to all."],
    blocks=[Table("Fragile cases", ["Case", "Input"], [["t1", INPUT]], preview_rows=5)],
    gauges=[Gauge("morphtrace_avs_ratio", "Help.", 0.25, {"suite": "a/b"})],
    summary={"verdict": "block", "fragile": [{"input": INPUT}]},
)


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.received.append((self.command, self.path, body))
        status, answer = self.server.answer
        self.send_response(status)
        self.end_headers()
        self.wfile.write(answer)

    do_PUT = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.received, server.answer = [], (200, b'{"code": 0, "errcode": 0}')
        server.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def notified(receiver, prefix=""):
    Delivery(webhooks=[f"{prefix}{receiver.url}/hook/secret"]).send(REPORT, b"{}")
    [(_, path, body)] = receiver.received
    assert path == "/hook/secret"
    assert "lin@" not in body
    return json.loads(body)


def test_plain_json_has_the_verdict_and_the_redacted_cases(receiver):
    body = notified(receiver)
    assert body["verdict"] == "block"
    assert body["fragile"][0]["input"].startswith(INPUT.replace("lin@example.com", "[EMAIL_"))


def test_slack(receiver):
    text = notified(receiver, "slack+")["text"]
    assert text.startswith("morphtrace BLOCK: v2 on cases\nIt answers [EMAIL_")
    assert "• t1 | Input: &lt;!channel&gt;" in text


def test_feishu(receiver):
    body = notified(receiver, "feishu+")
    assert body["msg_type"] == "text"
    assert "＜at>运费" in body["content"]["text"]


def test_dingtalk(receiver):
    body = notified(receiver, "dingtalk+")
    assert body["msgtype"] == "text"
    assert "运费" in body["text"]["content"]


def test_with_content_off_only_the_verdict_leaves(receiver):
    Path("morphtrace.toml").write_text("[redaction]\ncontent = false\n")
    assert notified(receiver) == {
        "title": "v2 on cases",
        "verdict": "BLOCK",
        "reasons": [],
        "text": "morphtrace BLOCK: v2 on cases",
    }


@pytest.mark.parametrize(
    ("prefix", "answer", "cause"),
    [
        ("", (500, b""), "HTTP 500"),
        ("dingtalk+", (200, b'{"errcode": 310000, "errmsg": "no keyword"}'), "310000 no keyword"),
        ("feishu+", (200, b'{"code": 19021, "msg": "bad sign"}'), "19021 bad sign"),
        ("feishu+", (200, b"<html>"), "JSONDecodeError"),
    ],
)
def test_a_refusal_is_a_warning_without_the_address(receiver, capsys, prefix, answer, cause):
    receiver.answer = answer
    notified(receiver, prefix)
    warning = capsys.readouterr().err
    assert warning == f"warning: The webhook at 127.0.0.1 did not take the report: {cause}.\n"


def test_the_format_follows_from_the_host():
    hosts = ["hooks.slack.com", "open.feishu.cn", "oapi.dingtalk.com", "example.com"]
    chats = [webhook(f"https://{host}/a+b").chat for host in hosts]
    assert chats == ["slack", "feishu", "dingtalk", None]


@pytest.mark.parametrize("address", ["hook.json", "teams+https://example.com", "http://["])
def test_a_bad_address_is_refused_before_the_work(address):
    with pytest.raises(MorphtraceError, match="not a web address"):
        Delivery(webhooks=[address])


def test_pushgateway(receiver):
    Delivery(pushgateway=receiver.url).send(REPORT, b"{}", grouping={"suite": "a/b"})
    [(method, path, body)] = receiver.received
    assert (method, path) == ("PUT", "/metrics/job/morphtrace/suite@base64/YS9i")
    assert 'morphtrace_avs_ratio{suite="a/b"} 0.25' in body
