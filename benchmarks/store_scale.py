"""Time queries through a real `morphtrace serve`, and report the server's peak memory.

    python benchmarks/fill_store.py FOLDER --spans 5000000
    python benchmarks/store_scale.py FOLDER

Times are medians in milliseconds: `wall` as the client sees it, `cpu` as the server spends it.
The "after a write" row stores one new span before each query, as live traffic would.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from functools import partial
from pathlib import Path

import psutil

from morphtrace.records import SpanData
from morphtrace_store.queries.requests import RequestPage
from morphtrace_store.queries.traces import TraceSpans
from morphtrace_store.records import Filters
from morphtrace_store.remote import RemoteStore

REPEATS = 15
LISTS = {
    "no filter": Filters(),
    "model and version": Filters(model="gpt-4o", prompt_version="v2"),
    "failure type": Filters(failure="timeout"),
    "complaints in an arm": Filters(feedback="complaint", arm="treatment"),
    "one early user": Filters(user="user-1999-0"),
    "no match": Filters(service="absent", failure="any"),
    "common text": Filters(search="运费"),
}


def measure(store: RemoteStore, server: psutil.Process) -> dict[str, dict[str, float]]:
    def timed(
        calls: list[Callable[[], object]], before: Callable[[], None] = lambda: None
    ) -> dict[str, float]:
        walls, cpus = [], []
        for call in calls:
            before()
            cpu, wall = sum(server.cpu_times()[:2]), time.perf_counter()
            call()
            walls.append(time.perf_counter() - wall)
            cpus.append(sum(server.cpu_times()[:2]) - cpu)
        medians = statistics.median(walls), statistics.median(cpus)
        return {"wall": round(medians[0] * 1000), "cpu": round(medians[1] * 1000)}

    def page(filters: Filters) -> Callable[[], object]:
        return partial(store.ask, RequestPage(filters))

    def write_one() -> None:
        now_ns = time.time_ns()
        store.write([SpanData(os.urandom(16).hex(), "1" * 16, None, "new", now_ns, now_ns)])

    rng, now = random.Random(0), datetime.now(timezone.utc)
    moments = [now - timedelta(days=rng.uniform(1, 13)) for _ in range(REPEATS)]
    ids = [next(store.requests(Filters(until=moment, limit=1))).trace_id for moment in moments]
    results = {"one trace": timed([partial(store.ask, TraceSpans(each)) for each in ids])}
    for name, filters in LISTS.items():
        results[f"list: {name}"] = timed([page(filters)] * REPEATS)
    results["list: after a write"] = timed([page(LISTS["failure type"])] * REPEATS, write_one)
    results["list: text that is nowhere"] = timed([page(Filters(search="zzyzx"))])
    return results


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="a folder from fill_store.py")
    folder = parser.parse_args().folder
    announcement = folder / "server.json"
    announcement.unlink(missing_ok=True)
    server = subprocess.Popen(
        [sys.executable, "-m", "morphtrace_app", "serve", "--port", "0", "--no-grpc"],
        env=os.environ | {"MORPHTRACE_HOME": str(folder)},
    )
    try:
        while not announcement.exists():
            if server.poll() is not None:
                sys.exit("The server did not start.")
            time.sleep(0.1)
        store = RemoteStore(**json.loads(announcement.read_text()))
        for name, times in measure(store, psutil.Process(server.pid)).items():
            print(f"{name:30} wall {times['wall']:6} ms   cpu {times['cpu']:6} ms")
    finally:
        server.terminate()
        server.wait()
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"server's peak memory: {peak / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MiB")


if __name__ == "__main__":
    main()
