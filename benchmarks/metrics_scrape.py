"""How fast `/metrics` answers, how fresh it is, and what keeping it fresh costs.

    python benchmarks/fill_store.py FOLDER --spans 1000000
    python -m benchmarks.metrics_scrape FOLDER

It runs a real server on FOLDER, and adds a few hundred requests to the store. Scrapes are timed by
the clock, from the server's start on, so also while the first count and the A/B analysis run.
"""

import argparse
import shutil
import statistics
import time
from pathlib import Path

from benchmarks.fill_store import Traffic
from benchmarks.processes import cpu_seconds
from tests.dashboards.metrics.watching import Scrape, send
from tests.support.server import Server, serving


class Scraper:
    def __init__(self, server: Server) -> None:
        self._server = server
        self.times_ms: list[float] = []

    def scrape(self) -> Scrape:
        began = time.perf_counter()
        body = self._server.get("/metrics", {"Accept": "text/plain"}).body
        self.times_ms.append((time.perf_counter() - began) * 1000)
        return Scrape(body)

    def seconds_until(self, name: str, least: float = 1) -> float:
        began = time.perf_counter()
        while (self.scrape().total(name) or 0) < least:
            time.sleep(0.1)
        return time.perf_counter() - began

    def refresh_seconds(self) -> dict[str, float]:
        spent = self.scrape().find("server_refresh_seconds_total")
        return {each.labels["part"]: each.value for each in spent}


def measure(server: Server, seconds: int) -> None:
    pid = server.process.pid
    scraper, traffic, started = Scraper(server), Traffic(time.time_ns()), cpu_seconds(pid)
    counters = scraper.seconds_until("requests_total")
    gauges = counters + scraper.seconds_until("ab_requests")
    first = cpu_seconds(pid) - started
    seen = scraper.scrape()
    requests = seen.total("requests_total")
    print(f"{requests:,.0f} requests; {len(seen.samples):,} series in {len(seen.text) >> 10} KiB")
    print(f"first start: counters in {counters:.1f} s, A/B in {gauges:.1f} s, {first:.1f} CPU-s")

    lags = []
    for number in range(1, 6):
        send(server, traffic.request(number, time.time_ns() - 10**10))
        lags.append(scraper.seconds_until("requests_total", requests + number))
        time.sleep(1)
    print(f"a request is counted after {statistics.median(lags):.1f} s, at worst {max(lags):.1f} s")

    for name, sending in ("idle", False), ("four batches a second", True):
        cpu, spent, began = cpu_seconds(pid), scraper.refresh_seconds(), time.perf_counter()
        while time.perf_counter() - began < seconds:
            if sending:
                send(server, traffic.request(0, time.time_ns() - 10**10))
            scraper.scrape()
            time.sleep(0.25)
        shares = ", ".join(
            f"{part} {(value - spent[part]) / seconds:.1%}"
            for part, value in scraper.refresh_seconds().items()
        )
        cores = (cpu_seconds(pid) - cpu) / seconds
        print(f"{name}: the whole server takes {cores:.1%} of a core; time refreshing: {shares}")
    times = sorted(scraper.times_ms)
    p50, p99 = (times[int(len(times) * level)] for level in (0.5, 0.99))
    print(f"{len(times)} scrapes: median {p50:.1f} ms, P99 {p99:.1f} ms, worst {times[-1]:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a store made by fill_store.py, not a real one")
    parser.add_argument("--seconds", type=int, default=20, help="for each steady load")
    arguments = parser.parse_args()
    shutil.rmtree(arguments.folder / "metrics", ignore_errors=True)
    with serving(arguments.folder, "--no-grpc") as server:
        measure(server, arguments.seconds)


if __name__ == "__main__":
    main()
