"""Ways to watch a server: a scrape of our own, and a real Prometheus and Alertmanager."""

import json
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import yaml
from prometheus_client.parser import text_string_to_metric_families

from morphtrace.otlp import encode_spans
from tests.support.needs import ROOT, free_port, program

DEPLOY = ROOT / "deploy"
_OPENER = build_opener(ProxyHandler({}))


def eventually(check, seconds=90):
    """Return what `check` does, once it passes."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return check()
        except (AssertionError, OSError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def send(server, spans, headers=None):
    sent = {"Content-Type": "application/x-protobuf"} | (headers or {})
    assert server.post("/v1/traces", encode_spans(spans), sent).status == 200


class Scrape:
    def __init__(self, text):
        self.text = text.decode()
        families = text_string_to_metric_families(self.text)
        self.samples = [sample for family in families for sample in family.samples]

    def find(self, name, **labels):
        named = (each for each in self.samples if each.name == f"morphtrace_{name}")
        return [each for each in named if labels.items() <= each.labels.items()]

    def total(self, name, **labels):
        found = self.find(name, **labels)
        return sum(sample.value for sample in found) if found else None


def scrape(server):
    answer = server.get("/metrics")
    assert answer.status == 200
    return Scrape(answer.body)


def scrape_showing(server, value, name, **labels):
    def check():
        seen = scrape(server)
        assert seen.total(name, **labels) == value
        return seen

    return eventually(check)


@dataclass
class Prometheus:
    url: str

    def api(self, path, **parameters):
        try:
            with _OPENER.open(f"{self.url}/api/v1/{path}?{urlencode(parameters)}") as answer:
                return json.load(answer)["data"]
        except HTTPError as error:
            if error.code == 503:  # still starting
                raise
            raise ValueError(f"{parameters}: {error.read().decode()}") from None

    def query(self, expression, **parameters):
        return self.api("query", query=expression, **parameters)["result"]

    def by(self, label, expression):
        return {row["metric"].get(label): float(row["value"][1]) for row in self.query(expression)}


@contextmanager
def _running(command, log):
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):
        try:
            yield
        finally:
            process.kill()


@contextmanager
def prometheus(folder: Path, config):
    """`config` must name only loopback addresses."""
    address = f"127.0.0.1:{free_port()}"
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    command = [
        program("prometheus"),
        f"--config.file={folder / 'prometheus.yml'}",
        f"--storage.tsdb.path={folder / 'tsdb'}",
        f"--web.listen-address={address}",
        f"--web.external-url=http://{address}",
        "--enable-feature=exemplar-storage",
        "--rules.alert.resend-delay=1s",
    ]
    with _running(command, folder / "prometheus.log"):
        yield Prometheus(f"http://{address}")


@contextmanager
def alertmanager(folder: Path, config):
    address = f"127.0.0.1:{free_port()}"
    (folder / "alertmanager.yml").write_text(yaml.safe_dump(config))
    command = [
        program("prometheus-alertmanager"),
        f"--config.file={folder / 'alertmanager.yml'}",
        f"--storage.path={folder / 'alerts'}",
        f"--web.listen-address={address}",
        f"--web.external-url=http://{address}",
        "--cluster.listen-address=",
    ]
    with _running(command, folder / "alertmanager.log"):
        yield address
