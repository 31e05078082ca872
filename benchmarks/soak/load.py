"""The soak's clients. Each does one step when called, and keeps count of what it was told."""

import heapq
import itertools
import json
import os
import subprocess
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from benchmarks.otlp_senders import SENDERS
from benchmarks.travel import cases
from benchmarks.travel.traffic import EXPERIMENT, Request, Traffic
from morphtrace.records import SpanData
from morphtrace_evals.tables import write_rows
from tests.dashboards.metrics.watching import scrape
from tests.support.model_server import ModelServer
from tests.support.needs import COMMAND, ROOT
from tests.support.server import Server

REQUESTS_A_BATCH = 10
USERS = 3000
RESENT, LATE, COMPLAINED = 0.05, 0.1, 0.04
LATEST_SECONDS = 90
GATE_CASES = 120
_REQUEST_NS = 60 * 10**9  # longer than any request takes


@dataclass
class Acknowledged:
    """What the store must hold, once the late spans are in."""

    by_arm: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    users: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    spans_sent: int = 0  # resent ones too

    def add(self, request: Request, *, complained: bool) -> None:
        self.users[request.arm].add(request.user)
        self.by_arm[request.arm].update(
            requests=1,
            spans=len(request.spans),
            failures=int(request.failed),
            complaints=int(complained),
            input_tokens=request.input_tokens,
        )


class Ingest:
    """Batches over each protocol in turn. Some spans come late, and some batches twice."""

    def __init__(self, server: Server, seed: int) -> None:
        self.acknowledged = Acknowledged()
        self._server = server
        self._rng, self._traffic = Random(seed), Traffic(seed, USERS)
        self._senders = itertools.cycle(SENDERS.values())
        self._later: list[tuple[float, int, list[SpanData]]] = []
        self._order = itertools.count()

    def __call__(self) -> None:
        batch = [span for _ in range(REQUESTS_A_BATCH) for span in self._new_request()]
        if self._rng.random() < RESENT:
            self._send_later(batch[:])
        while self._later and self._later[0][0] <= time.monotonic():
            batch += heapq.heappop(self._later)[-1]
        self._send(batch)

    def finish(self) -> None:
        while self._later:
            self._send([span for *_, spans in self._later[:20] for span in spans])
            del self._later[:20]

    def _new_request(self) -> list[SpanData]:
        request = self._traffic.request(time.time_ns() - _REQUEST_NS)
        spans, complained = request.spans[:], self._rng.random() < COMPLAINED
        self.acknowledged.add(request, complained=complained)
        if complained:
            self._send_later([self._traffic.complaint(request, time.time_ns())])
        if self._rng.random() < LATE:
            self._send_later([spans.pop(self._rng.randrange(len(spans)))])  # perhaps the root
        return spans

    def _send_later(self, spans: list[SpanData]) -> None:
        due = time.monotonic() + self._rng.uniform(1, LATEST_SECONDS)
        heapq.heappush(self._later, (due, next(self._order), spans))

    def _send(self, spans: list[SpanData]) -> None:
        sender = next(self._senders)
        sender.send(self._server, sender.encode(spans))
        self.acknowledged.spans_sent += len(spans)


class Scrapes:
    def __init__(self, server: Server) -> None:
        self.fallen: set[str] = set()  # counters that were ever lower than at the scrape before
        self._server = server
        self._last: dict[tuple[str, str], float] = {}

    def __call__(self) -> None:
        seen = {
            (sample.name, str(sample.labels)): sample.value
            for sample in scrape(self._server).samples
            if sample.name.endswith(("_total", "_count", "_bucket"))
        }
        self.fallen |= {key[0] for key, value in self._last.items() if seen.get(key, 0) < value}
        self._last = seen


class Visits:
    """Every page and the API, in turn."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._left: list[str] = []

    def __call__(self) -> None:
        self._left = self._left or self._addresses()
        self._get(self._left.pop())

    def _addresses(self) -> list[str]:
        addresses = ["/", "/gates", "/evals", "/review", "/experiments", "/api/traffic", "/traces"]
        addresses += ["/traces?search=suitcase", "/traces?failure=any&model=desk-7b"]
        if json.loads(self._get("/api/experiments")):
            addresses += [f"/experiments?name={EXPERIMENT}", f"/api/ab?name={EXPERIMENT}&charts=1"]
            addresses += ["/api/cases?limit=50"]
        requests = json.loads(self._get("/api/traces?size=2"))["requests"]
        runs = json.loads(self._get("/api/runs?limit=2"))
        addresses += [f"/traces/{request['trace_id']}" for request in requests]
        return addresses + [f"/runs/{run['id']}" for run in runs]

    def _get(self, address: str) -> bytes:
        answer = self._server.get(address)
        if answer.status != 200:
            raise RuntimeError(f"{address} got {answer.status}")
        return answer.body


class Gates:
    """Runs on a case file and on the server's traces, in turn. They send it their spans."""

    def __init__(self, server: Server, model: ModelServer, folder: Path) -> None:
        self.calls: dict[str, int] = {}  # by run id, as each run reported them
        self._model = model
        own = {"MORPHTRACE_HOME": str(folder / "ci"), "MORPHTRACE_ENDPOINT": server.url}
        self._env = os.environ | model.env | own
        write_rows(folder / "cases.jsonl", cases.labelled(GATE_CASES))
        sample = ["--since", "3m", "--limit", "600", "--sample", str(GATE_CASES)]
        self._commands = itertools.cycle(
            [
                [folder / "cases.jsonl", "--target", "py:benchmarks.travel.apps:classify"],
                ["--from-traces", *sample, "--target", "openai:desk-7b"],
            ]
        )

    def __call__(self) -> None:
        # With one call at a time, none is in flight at the stop, so the count of calls is exact.
        command = [COMMAND, "gate", *next(self._commands), "--json", "--concurrency", "1"]
        command += ["--seed", str(len(self.calls))]
        done = subprocess.run(command, cwd=ROOT, env=self._env, capture_output=True, text=True)
        if done.returncode > 1:
            raise RuntimeError(f"a gate run ended with {done.returncode}: {done.stderr[-500:]}")
        result = json.loads(done.stdout)
        self.calls[result["run_id"]] = result["calls"] + sum(result["extra_calls"].values())
        self._model.requests.clear()
