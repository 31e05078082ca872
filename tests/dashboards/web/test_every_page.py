"""What must hold on each page: it is accessible, it fits a phone, and users' text stays text."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from morphtrace_evals.reports.html import html
from morphtrace_evals.reports.model import Cell, Report, Table
from tests.dashboards.web.shop import AWKWARD

# Each page, with the awkward text somewhere on it.
PAGES = [
    "/",
    "/traces?{search}",
    "/traces/{trace}",
    "/gates?{suite}",
    "/runs/{gate}?limit=2&offset={fragile}",
    "/evals?{suite}",
    "/runs/{eval}",
    "/review/queue?reviewer=Ada&queue={trace}",
    "/experiments",
    "/experiments?{name}",
]


@pytest.fixture(scope="module")
def places(site):
    queries = {key: urlencode({key: AWKWARD}) for key in ("search", "name", "suite")}
    runs = {name: result["run_id"] for name, result in site.printed.items()}
    fragile = [case["input"] for case in site.printed["gate"]["fragile"]].index(AWKWARD)
    return queries | runs | {"fragile": fragile, "trace": site.trace_of(queries["search"])}


@pytest.mark.parametrize("address", PAGES)
def test_a_page_is_accessible_and_its_text_stays_text(visit, places, address):
    page = visit.open(address.format(**places))
    expect(page.locator("main")).to_contain_text(AWKWARD)
    expect(page.locator("main img, main script")).to_have_count(0)
    assert visit.faults() == []
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    assert visit.faults() == []


def test_the_policy_allows_no_inline_or_outside_code(site):
    policy = site.call("GET", "/traces").headers["Content-Security-Policy"]
    sources = {source for rule in policy.split("; ") for source in rule.split()[1:]}
    assert policy.startswith("default-src 'none'")
    assert sources == {"'none'", "'self'"}


def test_the_chosen_theme_is_kept(visit):
    page = visit.open("/gates")
    page.get_by_role("button", name="Switch between light and dark").press("Enter")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 18, 22)")


def test_a_one_file_reports_fragile_cases_fit_a_laptop(browser):
    text, trace = "I need the desk before Friday, so please ship it", "8" * 32
    row = ["87b40f298b96 (chunk_distractor)", text, text, "Topic: delivery", "Topic: password"]
    table = Table("Fragile cases", [*"ABCDEF"], [[*row, Cell(trace, trace_id=trace)]])
    with browser.new_page(viewport={"width": 1024, "height": 700}) as page:
        page.set_content(html(Report("v2", "BLOCK", "bad", blocks=[table])))
        assert page.locator(".scroll").evaluate("box => box.scrollWidth - box.clientWidth") == 0
