from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from morphtrace.otlp import encode_spans
from morphtrace.redaction import Redactor
from morphtrace_evals.offline.review.rubric import CRITERIA, Review, review_span
from tests.dashboards.web.visiting import TOKENS
from tests.support.server import PROTOBUF


def start(visit, address, name, *, rated_by_others=False):
    page = visit.open(address)
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Only answers that a judge").set_checked(rated_by_others)
    page.get_by_role("button", name="Start").click()
    page.wait_for_url("**/review/queue*")
    return parse_qs(urlsplit(page.url).query)["queue"][0].split(".")


def press(page, heading, *keys):
    expect(page.locator("h1")).to_have_text(heading)
    page.wait_for_load_state()
    for key in keys:
        page.keyboard.press(key)


def test_reviewing_by_keyboard_is_blind_and_shows_agreement_with_the_judge(visit, site):
    judged = [
        each["trace_id"] for each in site.json("/api/traces?prompt_version=v2&size=3")["requests"]
    ]
    top = dict.fromkeys(CRITERIA, 2)
    spans = [review_span(Review(each, "judge", top, by_model=True), Redactor()) for each in judged]
    writer = PROTOBUF | {"Authorization": f"Bearer {TOKENS['write']}"}
    site.server.post("/v1/traces", encode_spans(spans), writer)

    page = visit.page
    queue = start(visit, "/review?prompt_version=v2", "Ada", rated_by_others=True)
    assert sorted(queue) == sorted(judged)
    expect(page.locator(".passages li")).to_have_count(2)
    shown = page.locator("main").inner_text()
    assert [secret for secret in ("v2", "gpt-4o", "prompt-test", "judge") if secret in shown] == []
    press(page, "Answer 1 of 3", *"1111", "Enter")
    press(page, "Answer 2 of 3", "b")
    expect(page.get_by_role("radio", name="1 partly right")).to_be_checked()
    press(page, "Answer 1 of 3", *"2222", "Enter")
    press(page, "Answer 2 of 3", *"0212rc", *"s2", "Enter")
    press(page, "Answer 3 of 3", "s")

    expect(page.locator(".heading")).to_contain_text("Scores so far")
    page = visit.open("/review?prompt_version=v2")
    for group in ("prompt v2", "prompt-test: v2"):
        row = page.get_by_role("row", name=f"people {group}")
        expect(row).to_contain_text("2 1.00 2.00 1.50 2.00 50.0%")
    expect(page.get_by_role("row", name="judge (model) correctness")).to_contain_text("2 50.0%")
    assert visit.faults() == []
    assert '\\"comment\\":\\"s2\\"' in site.call("GET", f"/api/traces/{queue[1]}").body.decode()
    assert start(visit, "/review?prompt_version=v2", "ada", rated_by_others=True) == queue[2:]


def test_a_queue_can_come_from_an_eval_run(visit, site):
    run_id = site.printed["eval"]["run_id"]
    items = site.json(f"/api/runs/{run_id}/items?limit=100")["items"]
    queue = start(visit, f"/review?run_id={run_id}", "Lin")
    assert len(set(queue) & {each["item"]["trace_id"] for each in items}) == 20
    expected = {each["item"]["trace_id"]: each["item"]["expected"] for each in items}
    expect(visit.page.locator("#expected")).to_have_text(expected[queue[0]])
    press(visit.page, "Answer 1 of 20", *"012", "Enter")  # no context, so no citation
    press(visit.page, "Answer 2 of 20")
    [group] = site.json(f"/api/reviews?run_id={run_id}")["groups"][:1]
    assert group["means"] == {"correctness": 0, "citation": None, "completeness": 1, "clarity": 2}


def test_a_review_that_is_incomplete_or_of_no_trace_is_refused(site):
    review = {"trace_id": site.trace_of("search=Leipzig"), "reviewer": "Ada"}
    ratings = dict.fromkeys(CRITERIA, 1)
    statuses = [
        site.call("POST", "/api/reviews", review | change, token="review").status
        for change in (
            {"ratings": {"clarity": 1}},
            {"ratings": ratings | {"clarity": 3}},
            {"ratings": ratings, "trace_id": "e" * 32},
            {"ratings": ratings},
        )
    ]
    assert statuses == [400, 400, 404, 204]
    assert site.json("/api/reviews?search=Leipzig")["by_people"] == 1
