import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from morphtrace_app.server import sessions
from morphtrace_dash.web.mount import ROUTERS
from tests.dashboards.web.visiting import TOKENS

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
ROUTES = [
    (method, re.sub(r"\{\w+\}", "a" * 32, route.path))
    for router in ROUTERS
    for route in router.routes
    for method in route.methods
    if not route.path.startswith("/static/")
]
POSTS = [path for method, path in ROUTES if method == "POST"]


def sign_in(site, token, onward="/"):
    return site.server.post("/login", urlencode({"token": TOKENS[token], "next": onward}), FORM)


def cookie(site, token):
    return {"Cookie": sign_in(site, token).headers["Set-Cookie"].partition(";")[0]}


def test_signing_in_leads_on_to_the_page_that_was_asked_for(stranger):
    page = stranger.open("/traces?failure=any")
    assert stranger.faults() == []
    page.get_by_label("Token").fill(TOKENS["write"])
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not valid, or may not read")
    stranger.expect_status(401)
    page.get_by_label("Token").fill(TOKENS["read"])
    page.keyboard.press("Enter")
    expect(page.locator(".rows .lead")).to_have_count(1)
    [kept] = page.context.cookies()
    assert (kept["httpOnly"], kept["sameSite"]) == (True, "Lax")
    assert TOKENS["read"] not in kept["value"]
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/login")
    expect(stranger.open("/traces").locator("h1")).to_have_text("Sign in")


def test_no_route_answers_without_a_token(site):
    assert len(ROUTES) > 15
    stale = {"Cookie": cookie(site, "read")["Cookie"] + "0"}
    for method, path in [*ROUTES, ("GET", "/openapi.json"), ("GET", "/static/../api/traces")]:
        statuses = [site.server.request(method, path, None, h).status for h in ({}, stale)]
        assert statuses == [401, 401], path


@pytest.mark.parametrize("path", [*POSTS, "/login", "/logout"])
def test_a_form_post_from_another_site_is_refused(site, path):
    for origin in ("http://127.0.0.1:1", "null"):
        headers = FORM | cookie(site, "admin") | {"Origin": origin}
        assert site.server.post(path, "target=openai:steady", headers).status == 403


@pytest.mark.parametrize("path", POSTS)
def test_a_reader_may_not_review_or_call_a_model(site, path):
    assert site.server.post(path, "", FORM | cookie(site, "read")).status == 403
    assert site.server.post(path, "", FORM | cookie(site, "review")).status == 400


def test_a_browser_never_gets_the_right_to_send_or_delete(site):
    for path in ("/v1/traces", "/api/admin/delete"):
        assert site.server.post(path, "{}", cookie(site, "admin")).status == 403


@pytest.mark.parametrize(
    "onward", ["//example.test", "/\\example.test", "http://example.test", "/\t/x"]
)
def test_signing_in_never_leads_to_another_site(site, onward):
    assert sign_in(site, "read", onward).headers["Location"] == "/"


def test_a_session_ends_with_its_time_or_its_token():
    session = sessions.start(b"old", now=100)
    assert sessions.is_valid(session, b"old", now=99 + sessions.LIFETIME_SECONDS)
    assert not sessions.is_valid(session, b"old", now=100 + sessions.LIFETIME_SECONDS)
    assert not sessions.is_valid(session, b"new", now=100)
    assert not sessions.is_valid(f"9{session}", b"old", now=100)
