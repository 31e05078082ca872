"""Server CPU and disk for each queryable span, beside MLflow's under the same load.

python -m benchmarks.ingest_cost PATH/otlp_load.py [--mlflow VENV/bin/mlflow] [--traces 5000]

Each server starts empty, with its defaults, and is warmed with one batch. CPU is that of all its
processes, from the first span sent until a query has counted them all. Disk is its growth.
"""

import argparse
import json
import os
import runpy
import socket
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from benchmarks.processes import cpu_seconds, family
from morphtrace_store.queries.requests import RequestPage
from morphtrace_store.records import Filters
from morphtrace_store.remote import RemoteStore
from tests.support.needs import free_port
from tests.support.server import serving

MLFLOW_OFFLINE = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}


@dataclass
class Subject:
    pid: int
    url: str
    make_queryable: Callable[[], object]
    count_spans: Callable[[], int]
    headers: dict[str, str] = field(default_factory=dict)


@contextmanager
def morphtrace(folder: Path) -> Iterator[Subject]:
    with serving(folder / "home") as server:
        store = RemoteStore(server.url, None)
        yield Subject(
            server.process.pid,
            server.url,
            lambda: store.ask(RequestPage(Filters(), size=1)),
            lambda: sum(request.spans for request in store.requests(Filters())),
        )


@contextmanager
def mlflow(folder: Path, program: Path) -> Iterator[Subject]:
    port, database = free_port(), folder / "mlflow.db"
    flags = ["--backend-store-uri", f"sqlite:///{database}", "--workers", "1", "--port", str(port)]
    server = subprocess.Popen(
        [program.absolute(), "server", "--host", "127.0.0.1", *flags],
        cwd=folder,
        env=os.environ | MLFLOW_OFFLINE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )

    def count_spans() -> int:
        with closing(sqlite3.connect(database)) as connection:
            return int(connection.execute("SELECT count(*) FROM spans").fetchone()[0])

    try:
        while not listens(port):
            if server.poll() is not None:
                raise SystemExit("MLflow did not start")
            time.sleep(0.5)
        headers = {"x-mlflow-experiment-id": "0"}
        yield Subject(server.pid, f"http://127.0.0.1:{port}", lambda: None, count_spans, headers)
    finally:
        processes = family(server.pid)
        for process in processes:
            process.terminate()
        psutil.wait_procs(processes, 30)


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def disk_bytes(folder: Path) -> int:
    """As du counts: a file with several hard links takes its space once."""
    files = (path.lstat() for path in folder.rglob("*"))
    return sum({file.st_ino: file.st_blocks * 512 for file in files}.values())


def measure(start: Any, tool: dict[str, Any], load: list[Any], clients: int) -> dict[str, Any]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        with start(folder) as subject:
            tool["send"](subject.url, list(tool["batches"](1, seed=0)), 60, 1, subject.headers)
            subject.make_queryable()
            spans_before, disk_before = subject.count_spans(), disk_bytes(folder)
            cpu_before = cpu_seconds(subject.pid)
            sent = tool["send"](subject.url, load, 600, clients, subject.headers)
            subject.make_queryable()
            cpu = cpu_seconds(subject.pid) - cpu_before
            memory = sum(process.memory_info().rss for process in family(subject.pid))
            spans = subject.count_spans() - spans_before
        disk = disk_bytes(folder) - disk_before
    return {
        "spans_acknowledged": sent["spans_acknowledged"],
        "spans_queryable": spans,
        "spans_per_second": sent["spans_per_second"],
        "cpu_microseconds_per_span": round(cpu / spans * 1e6, 1),
        "disk_bytes_per_span": round(disk / spans),
        "memory_mib": memory >> 20,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("load", help="the load generator")
    parser.add_argument("--mlflow", type=Path, help="the mlflow program, in its own environment")
    parser.add_argument("--traces", type=int, default=5000, help="of 4 spans each")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    tool = runpy.run_path(args.load)
    load = list(tool["batches"](args.traces, args.seed))
    ours = measure(morphtrace, tool, load, 2)
    small = measure(morphtrace, tool, list(tool["batches"](args.traces, args.seed, 2)), 16)
    cpu, disk = "cpu_microseconds_per_span", "disk_bytes_per_span"
    results = {"morphtrace": ours, "morphtrace, 16 clients of 8-span batches": small}
    ratios = {"cpu, small batches to large": small[cpu] / ours[cpu]}
    if args.mlflow:
        peer = results["mlflow"] = measure(lambda at: mlflow(at, args.mlflow), tool, load, 2)
        ratios["cpu, mlflow to morphtrace"] = peer[cpu] / ours[cpu]
        ratios["disk, mlflow to morphtrace"] = peer[disk] / ours[disk]
    results["ratios"] = {name: round(ratio, 1) for name, ratio in ratios.items()}
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
