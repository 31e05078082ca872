"""A real `morphtrace serve` on free loopback ports."""

import http.client
import os
import re
import subprocess
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.needs import COMMAND

PROTOBUF = {"Content-Type": "application/x-protobuf"}
JSON = {"Content-Type": "application/json"}


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    grpc: str | None
    env: dict  # makes a command use this server's home
    log: Path

    def request(self, method, path, body=None, headers=None):
        address = self.url.removeprefix("http://")
        with closing(http.client.HTTPConnection(address, timeout=120)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def get(self, path, headers=None):
        return self.request("GET", path, None, headers)

    def post(self, path, body, headers=PROTOBUF):
        return self.request("POST", path, body, headers)


@contextmanager
def serving(home, *flags, env=None):
    """Serve the home folder `home`, from its parent, where a morphtrace.toml may lie."""
    home = Path(home).absolute()
    home.parent.mkdir(parents=True, exist_ok=True)
    log = home.with_name(f"{home.name}.log")
    own = {"MORPHTRACE_HOME": str(home)}
    with log.open("w") as output:
        process = subprocess.Popen(
            [COMMAND, "serve", "--port", "0", "--grpc-port", "0", *map(str, flags)],
            cwd=home.parent,
            env=os.environ | own | (env or {}),
            stdout=output,
            stderr=output,
        )
    try:
        while not (url := re.search(r"serving on (\S+)\n", log.read_text())):
            assert process.poll() is None, log.read_text()
            time.sleep(0.05)
        grpc = re.search(r"gRPC on (\S+)", log.read_text())
        yield Server(process, url[1], grpc and grpc[1], own, log)
    finally:
        process.terminate()
        try:
            process.wait(60)
        finally:
            process.kill()
