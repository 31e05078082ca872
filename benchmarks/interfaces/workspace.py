"""The inputs at one scale, each made when a row first needs it, and the ways to run on them."""

import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import count
from pathlib import Path
from random import Random
from typing import Any, TypeVar

from benchmarks.otlp_senders import encode_json
from benchmarks.processes import Cost, run_command
from benchmarks.travel import cases
from benchmarks.travel.apps import model_answer
from benchmarks.travel.traffic import Traffic
from morphtrace.records import SpanData
from morphtrace_evals.tables import write_rows
from morphtrace_store.queries.view import DAY_NS
from tests.dashboards.metrics.watching import scrape_showing
from tests.support.model_server import ModelServer
from tests.support.needs import COMMAND, ROOT
from tests.support.server import Server, serving

Made = TypeVar("Made")

REQUESTS, SPANS_A_REQUEST, COPIES = 400, 5, 25
REQUESTS_A_BATCH = 100
PERIOD_NS = 14 * DAY_NS // COPIES
CASES = 300

SENT = (REQUESTS * SPANS_A_REQUEST, "spans")
STORED = (REQUESTS * SPANS_A_REQUEST * COPIES, "stored spans")
SUITE = (CASES, "cases")


class NotMeasured(Exception):
    """A program that the row needs is absent."""


class Workspace(ExitStack):
    def __init__(self, folder: Path, scale: int, pythons: dict[str, Path]) -> None:
        super().__init__()
        self.folder, self.scale = folder, scale
        self._pythons = pythons
        self._made: dict[object, Any] = {}
        self._numbers = count()
        self._server: Server | None = None
        self._serving = self.enter_context(ExitStack())
        self.model = self.enter_context(ModelServer(model_answer))
        self.callback(shutil.rmtree, folder)
        folder.mkdir()

    def once(self, make: Callable[..., Made], *arguments: object) -> Made:
        """What `make(self, *arguments)` gave the first time, as rows build on each other."""
        if (make, arguments) not in self._made:
            self._made[make, arguments] = make(self, *arguments)
        return self._made[make, arguments]

    def new_path(self, suffix: str = "") -> Path:
        return self.folder / f"{next(self._numbers)}{suffix}"

    def python_with(self, peer: str) -> Path:
        if peer not in self._pythons:
            raise NotMeasured
        return self._pythons[peer]

    def run(self, command: list[object], home: Path | None, exits: tuple[int, ...] = (0,)) -> Any:
        own = {
            "MORPHTRACE_HOME": str(home or self.new_path()),
            "OPENAI_API_KEY": "benchmark",
            "PYTHONPATH": os.pathsep.join(filter(None, (str(ROOT), os.getenv("PYTHONPATH")))),
        }
        self.model.requests.clear()
        return run_command(command, self.folder, os.environ | self.model.env | own, exits)

    def command(self, *arguments: object, home: Path | None = None) -> Cost:
        """A whole `morphtrace` process, by default in an empty home. A gate may block."""
        return self.run([COMMAND, *arguments], home, (0, 1) if arguments[0] == "gate" else (0,))[0]

    def job(self, name: str, *arguments: object, home: Path | None = None, peer: str = "") -> Cost:
        """One call in Python, without its imports. The memory is that of the whole process."""
        python = self.python_with(peer) if peer else sys.executable
        worker = [python, "-m", f"{__package__}.worker", f"{__package__}.{name}", *arguments]
        whole, output = self.run(worker, home)
        return Cost(*map(float, output.split()[-2:]), whole.peak_mib)

    def case_file(self, kind: str, size: int = CASES, suffix: str = ".jsonl") -> Path:
        path = self.folder / f"{kind}-{size}{suffix}"
        if not path.exists():
            write_rows(path, getattr(cases, kind)(size * self.scale))
        return path

    @cached_property
    def batches(self) -> list[list[SpanData]]:
        """The oldest of the large store's periods."""
        requests, rng = REQUESTS * self.scale, Random(0)
        traffic = Traffic(self.scale, users=requests // 2)
        first_ns = time.time_ns() - PERIOD_NS * COPIES - DAY_NS // 24

        def batch(first: int) -> Iterator[SpanData]:
            for number in range(first, first + REQUESTS_A_BATCH):
                request = traffic.request(first_ns + number * PERIOD_NS // requests)
                yield from request.spans
                if rng.random() < 0.04:
                    yield traffic.complaint(request, request.spans[-1].end_ns + DAY_NS // 100)

        return [list(batch(first)) for first in range(0, requests, REQUESTS_A_BATCH)]

    @cached_property
    def imported(self) -> tuple[Cost, Path]:
        """The cost of importing the batches, and the home that holds them."""
        file, home = self.new_path(".jsonl"), self.new_path()
        file.write_bytes(b"\n".join(map(encode_json, self.batches)))
        return self.command("import", file, home=home), home

    @cached_property
    def _large(self) -> Path:
        home = self.new_path()
        shutil.copytree(self.imported[1], home, symlinks=True)
        self.job("jobs:enlarge", COPIES, PERIOD_NS, home=home)
        return home

    def store(self) -> Path:
        """The large store, with no server on it."""
        self._serving.close()
        self._server = None
        return self._large

    def server(self) -> Server:
        """A server on the large store, which has made its first count for /metrics."""
        if self._server is None:
            self._server = self._serving.enter_context(serving(self._large))
            scrape_showing(self._server, REQUESTS * COPIES * self.scale, "ab_requests")
        return self._server

    @cached_property
    def old_request(self) -> dict[str, Any]:
        listing = [COMMAND, "traces", "--until", "9d", "--limit", "1", "--json"]
        return json.loads(self.run(listing, self._large)[1])[0]
