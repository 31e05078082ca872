"""Time every web page on a large store.

    python benchmarks/fill_store.py FOLDER --spans 1000000
    python -m benchmarks.web_pages FOLDER

The first time, it adds a trace of 2,000 spans, and a real gate and eval run of 20,000 cases each.
Each page is then opened in Chromium, on a server that has not shown it before. "shown" is the time
until its text is parsed and painted, "complete" until its charts and late results are too. The CPU
columns, unlike the others, hold on a busy machine.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.fill_store import EXPERIMENT, Traffic
from benchmarks.processes import cpu_seconds
from morphtrace.otlp import encode_spans
from morphtrace.records import SpanData
from tests.support.needs import COMMAND, ROOT
from tests.support.server import Server, serving

LONG_TRACE = "10" * 16
SPANS, CASES = 2000, 20_000
TARGET = "py:benchmarks.web_pages:label"
PAINTED = """() => new Promise((done) =>
    requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"""
SHOWN = """() => new Promise((done) => new PerformanceObserver((list) => {
    const [painted] = list.getEntriesByName("first-contentful-paint");
    const [{ domInteractive }] = performance.getEntriesByType("navigation");
    if (painted) done(Math.max(painted.startTime, domInteractive));
}).observe({ type: "paint", buffered: true }))"""


def label(text: str) -> str:
    return "even" if len(text) % 2 == 0 else "odd"


def long_trace() -> list[SpanData]:
    """An agent's loop: 500 rounds of retrieval, rerank and generation, under the first."""
    traffic, start_ns = Traffic(1), time.time_ns() - 3600 * 10**9
    spans = [
        span
        for turn in range(SPANS // 4)
        for span in traffic.request(turn, start_ns + turn * 2 * 10**9)
        if span.name != "feedback"
    ]
    root, *others = [span for span in spans if span.parent_id is None]
    root.end_ns = others[-1].end_ns
    for span in others:
        span.parent_id = root.span_id
    for span in spans:
        span.trace_id = LONG_TRACE
    return spans


def add_runs(server: Server) -> None:
    rng = random.Random(0)
    with TemporaryDirectory() as folder:
        cases = Path(folder, "large.jsonl")
        rows = [
            {
                "input": f"Please tell me where order {n} is now.",
                "expected": rng.choice(["even", "odd"]),
            }
            for n in range(CASES)
        ]
        cases.write_text("\n".join(map(json.dumps, rows)))
        gate = ["gate", "--full", "--variants", "1"]
        environment = os.environ | server.env | {"MORPHTRACE_GATE_SHRINK_CALLS": str(CASES)}
        for command, wanted in ((gate, 1), (["eval"], 2)):
            for _ in range(wanted - len(ask(server, f"/api/runs?kind={command[0]}"))):
                arguments = [COMMAND, *command, cases, "--target", TARGET, "--no-progress"]
                subprocess.run(arguments, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL)


def ask(server: Server, path: str) -> list[dict[str, str]]:
    return json.loads(server.get(path).body)


def addresses(server: Server) -> dict[str, str]:
    old = json.loads(server.get("/api/traces?until=10d").body)["requests"][0]["trace_id"]
    pages = {
        "overview, 7 days": "/",
        "overview, all": "/?since=",
        "traces": "/traces",
        "traces, an arm's failures": f"/traces?experiment={EXPERIMENT}&arm=control&failure=any",
        "traces, one user": "/traces?user=user-1999-0",
        "search, common": "/traces?search=refund",
        "search, no match": "/traces?search=zebra",
        "trace": f"/traces/{old}",
        f"trace of {SPANS:,} spans": f"/traces/{LONG_TRACE}",
        "experiment": f"/experiments?name={EXPERIMENT}",
        "experiment, again": f"/experiments?name={EXPERIMENT}",
        "experiments": "/experiments",
        "gates": "/gates",
    }
    [gate] = ask(server, "/api/runs?kind=gate")
    pages[f"gate of {CASES:,} cases"] = f"/runs/{gate['id']}"
    pages["its calls"] = f"/traces?run_id={gate['id']}"
    after, before = (run["id"] for run in ask(server, "/api/runs?kind=eval"))
    return pages | {
        "evals": "/evals",
        f"eval of {CASES:,} cases": f"/runs/{after}",
        "two such evals compared": f"/compare?run={before}&run={after}",
        "review": "/review",
        "a new review queue": "/review/start?reviewer=benchmark",
    }


def cpu_ms(server: Server) -> float:
    return 1000 * cpu_seconds(server.process.pid)


def browser_cpu_ms() -> float:
    processes = psutil.Process().children(recursive=True)
    return 1000 * sum(sum(each.cpu_times()[:2]) for each in processes if "chrom" in each.name())


def wait_until_complete(page: Page) -> float:
    """Return the milliseconds from the start of the visit until all of it is painted."""
    page.wait_for_function("() => !document.querySelector('.waiting')", timeout=0, polling=50)
    return page.evaluate(PAINTED)


def visit(page: Page, server: Server, address: str) -> str:
    server_before, browser_before, document = cpu_ms(server), browser_cpu_ms(), []
    page.once("domcontentloaded", lambda _: document.append(cpu_ms(server) - server_before))
    response = page.goto(server.url + address)
    assert response is not None
    assert response.ok, f"{address}: {response.status}"
    shown, drawing = page.evaluate(SHOWN), browser_cpu_ms() - browser_before
    complete = wait_until_complete(page)
    figures = (shown, document[0], drawing, complete, cpu_ms(server) - server_before)
    return "".join(f"{figure:>12,.0f}" for figure in figures)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="a folder that fill_store.py has filled")
    folder = parser.parse_args().folder
    with serving(folder) as server:
        if server.get(f"/api/traces/{LONG_TRACE}").status == 404:
            server.post("/v1/traces", encode_spans(long_trace()))
        add_runs(server)
        pages = addresses(server)
    with serving(folder) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.goto(f"{server.url}/nothing")  # the browser's own start is not the page's
        columns = ("shown", "server CPU", "browser CPU", "complete", "server CPU")
        print("ms".ljust(28) + "".join(name.rjust(12) for name in columns))
        for name, address in pages.items():
            print(f"{name:<28}{visit(page, server, address)}")
        page.goto(f"{server.url}/traces/{LONG_TRACE}")
        before, began = cpu_ms(server), page.evaluate(PAINTED)
        page.locator("[aria-current].llm").press("ArrowUp")
        page.wait_for_selector("#span .kind.rerank")
        took = page.evaluate(PAINTED) - began
        print(f"{'the next of its spans':<28}{took:>12,.0f}{cpu_ms(server) - before:>12,.0f}")
    print(f"load average {psutil.getloadavg()[0]:.1f}", file=sys.stderr)


if __name__ == "__main__":
    main()
