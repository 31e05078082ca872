"""Keep a real server under mixed ingest, scrapes, page loads and gate runs, and then audit it.

    python -m benchmarks.soak [--minutes 20]

It exits with 1 unless every count adds up and memory is flat: after the first quarter of the run,
the fitted line may rise by 5%. A run of a few minutes is all warm-up, and fails on memory.
"""

import argparse
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import cpu_seconds
from benchmarks.soak import counts, memory
from benchmarks.soak.load import Gates, Ingest, Scrapes, Visits
from benchmarks.travel.apps import model_answer
from tests.support.model_server import ModelServer
from tests.support.needs import forget_own_services
from tests.support.server import Server, serving

CATCH_UP_SECONDS = 120


def keep_pace(steps: Mapping[Callable[[], None], float], seconds: float) -> list[int]:
    """Do each step once in its period, and return how often each was done. A fault ends all."""
    began, stopped = time.monotonic(), threading.Event()

    def repeat(step: Callable[[], None], period: float) -> int:
        done, due = 0, began + period
        while due < began + seconds and not stopped.wait(due - time.monotonic()):
            try:
                step()
            except BaseException:
                stopped.set()
                raise
            done, due = done + 1, max(due + period, time.monotonic())
        return done

    with ThreadPoolExecutor(len(steps)) as pool:
        try:
            return list(pool.map(repeat, steps, steps.values()))
        finally:
            stopped.set()


def audit(server: Server, ingest: Ingest, gates: Gates) -> list[counts.Count]:
    sent, deadline = ingest.acknowledged, time.monotonic() + CATCH_UP_SECONDS
    found = [*counts.in_store(server, sent, gates.calls), *counts.in_ab_report(server, sent)]
    while True:  # /metrics alone may lag
        exported = list(counts.in_metrics(server, sent))
        if all(count.adds_up for count in exported) or time.monotonic() > deadline:
            return found + exported
        time.sleep(2)


def soak(folder: Path, minutes: float, seed: int) -> bool:
    with serving(folder / "home") as server, ModelServer(model_answer) as model:
        ingest, gates, scrapes = Ingest(server, seed), Gates(server, model, folder), Scrapes(server)
        watch, greeting = memory.Watch(server.process.pid), server.log.read_text()
        periods = {ingest: 0.5, scrapes: 15, Visits(server): 2, gates: 40, watch: 1}
        batches, scraped, visits, runs, _ = keep_pace(periods, minutes * 60)
        cores = cpu_seconds(server.process.pid) / (minutes * 60)
        ingest.finish()
        found = audit(server, ingest, gates)
        logged = server.log.read_text().removeprefix(greeting)

    print(
        f"{minutes:g} minutes: {ingest.acknowledged.spans_sent:,} spans in {batches:,} batches, "
        f"{scraped} scrapes, {visits} page loads and {runs} gate runs. "
        f"The server took {cores:.0%} of a core.\n"
    )
    print("| Source | Count | Acknowledged | Found |\n|---|---|--:|--:|")
    for count in found:
        total = f"{sum(count.expected.values()):,}"
        shown = total if count.adds_up else f"**{count.found}, not {count.expected}**"
        print(f"| {count.source} | {count.name} | {total} | {shown} |")
    trend = memory.trend(watch.minutes, watch.mib)
    print(f"\n{watch.table()}\n")
    print(
        f"After warm-up: {trend.level_mib:.0f} MiB, {trend.mib_a_minute:+.2f} MiB a minute, "
        f"{trend.growth:+.1%} in all."
    )
    faults = [f"{count.source}: {count.name} is off" for count in found if not count.adds_up]
    faults += [f"{name} fell between two scrapes" for name in sorted(scrapes.fallen)]
    faults += [] if trend.flat else ["memory is not flat"]
    faults += [f"the server logged:\n{logged}"] if logged else []
    print(*(f"FAILED: {fault}" for fault in faults) if faults else ["Passed."], sep="\n")
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if not arguments.minutes >= 1:
        parser.error("--minutes must be at least 1, to leave time for a gate run")
    forget_own_services()
    with TemporaryDirectory() as folder:
        return int(not soak(Path(folder), arguments.minutes, arguments.seed))


if __name__ == "__main__":
    raise SystemExit(main())
