"""Rows for a server on the large store: /metrics, the API and the pages."""

import shutil
from collections.abc import Iterator
from functools import partial

from playwright.sync_api import Page, sync_playwright

from benchmarks.interfaces.recording import REPEAT_SECONDS
from benchmarks.interfaces.row import Row
from benchmarks.interfaces.running import eval_file, gate_file
from benchmarks.interfaces.stored import NOWHERE, RATED, import_ratings
from benchmarks.interfaces.workspace import CASES, STORED, SUITE, NotMeasured, Workspace
from benchmarks.processes import Cost, served
from benchmarks.travel.traffic import EXPERIMENT
from benchmarks.web_pages import wait_until_complete
from morphtrace_evals.runs.saved import read_run
from morphtrace_evals.runs.spans import send_run
from morphtrace_store.settings import StoreSettings
from tests.support.server import Server

REVIEWS = (RATED, "reviews")
_API = {
    "/metrics": (STORED, "/metrics"),
    "traffic": (STORED, "/api/traffic"),
    "traces, list": (STORED, "/api/traces?failure=any&model=desk-7b"),
    "traces, search in vain": (STORED, f"/api/traces?search={NOWHERE}"),
    "traces, one": (STORED, "/api/traces/{trace}"),
    "cases": (SUITE, "/api/cases?limit={cases}"),
    "experiments": (STORED, "/api/experiments"),
    "ab, six arms": (STORED, f"/api/ab?name={EXPERIMENT}"),
    "ab with charts": (STORED, f"/api/ab?name={EXPERIMENT}&charts=true"),
    "runs": (SUITE, "/api/runs"),
    "gate run": (SUITE, "/api/runs/{gate}"),
    "eval run": (SUITE, "/api/runs/{before}"),
    "compare evals": (SUITE, "/api/compare?before={before}&after={after}"),
    "reviews": (REVIEWS, "/api/reviews"),
}
_PAGES = {
    "overview": (STORED, "/?since="),
    "traces, list": (STORED, "/traces"),
    "traces, search": (STORED, "/traces?search=行李牌"),
    "traces, one": (STORED, "/traces/{trace}"),
    "ab with charts": (STORED, f"/experiments?name={EXPERIMENT}"),
    "experiments": (STORED, "/experiments"),
    "gates": (SUITE, "/gates"),
    "gate run": (SUITE, "/runs/{gate}"),
    "evals": (SUITE, "/evals"),
    "eval run": (SUITE, "/runs/{before}"),
    "compare evals": (SUITE, "/compare?run={before}&run={after}"),
    "reviews": (REVIEWS, "/review"),
    "review queue": (STORED, "/review/start?reviewer=benchmark"),
}


def _send_runs(space: Workspace) -> dict[str, str]:
    files = {"gate": gate_file(space), "before": eval_file(space), "after": eval_file(space, 1)}
    for path in files.values():
        assert send_run(path, StoreSettings(endpoint=space.server().url))
    return {name: read_run(path).id for name, path in files.items()}


def _prepare(space: Workspace, size: tuple[int, str], address: str) -> tuple[Server, str]:
    """Return the server, with all that the address shows, and the whole address."""
    if size == REVIEWS:
        space.once(import_ratings)
    known = {"trace": space.old_request["trace_id"], "cases": CASES * space.scale}
    if size == SUITE and "cases" not in address:
        known |= space.once(_send_runs)
    return space.server(), address.format_map(known)


def _get(size: tuple[int, str], address: str, space: Workspace) -> Cost:
    server, address = _prepare(space, size, address)

    def get() -> None:
        answer = server.get(address)
        assert answer.status == 200, answer.body[:300]

    return served(server.process.pid, get, REPEAT_SECONDS)


def _browser(space: Workspace) -> Page:
    if not (chromium := shutil.which("chromium")):
        raise NotMeasured
    browser = space.enter_context(sync_playwright()).chromium.launch(executable_path=chromium)
    page = browser.new_page()
    page.goto(f"{space.server().url}/nothing")  # the browser's own start is not the page's
    return page


def _visit(size: tuple[int, str], address: str, space: Workspace) -> Cost:
    page = space.once(_browser)
    server, address = _prepare(space, size, address)

    def visit() -> None:
        assert page.goto(server.url + address).ok
        wait_until_complete(page)

    return served(server.process.pid, visit)


def rows() -> Iterator[Row]:
    for name, (size, address) in _API.items():
        yield Row(name, "HTTP", size, partial(_get, size, address))
    for name, (size, address) in _PAGES.items():
        yield Row(name, "page", size, partial(_visit, size, address))
