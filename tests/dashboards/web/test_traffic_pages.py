import re
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from morphtrace_evals.cases.reader import read_cases
from tests.dashboards.web import shop
from tests.dashboards.web.visiting import Visit
from tests.support.server import serving


def query_of(page):
    return {name: value for name, [value] in parse_qs(urlsplit(page.url).query).items()}


def test_an_empty_store_says_how_to_fill_it(browser, tmp_path):
    with serving(tmp_path / "home", "--no-grpc") as server, Visit(browser, server.url) as visit:
        expect(visit.open("/").locator("pre").first).to_contain_text(f'endpoint="{server.url}"')
        assert visit.faults() == []
        for tab in ("Traces", "Gates", "Evals", "Experiments", "Review"):
            visit.page.get_by_role("link", name=tab, exact=True).click()
            expect(visit.page.locator(".empty h2")).to_contain_text("No ")


def test_from_the_overview_to_the_failed_request(visit):
    page = visit.open("/?service=shop")
    expect(page.locator(".stat dt + dd").first).to_have_text(str(shop.REQUESTS + 2))
    expect(page.locator(".drawn h2")).to_have_text(
        ["Traffic", "Success rate", "Latency", "Cost", "Net AVS over time"]
    )
    expect(page.locator(".plot canvas[width]")).to_have_count(5)
    page.get_by_role("link", name="1 failed").click()
    page.locator(".rows td.marks").click()
    expect(page.locator("h1")).to_have_text(shop.question(5))
    expect(page.locator(".headline .verdict")).to_have_text("failed: no_context")


def test_a_chart_reads_out_by_keyboard_and_narrows_the_window_by_a_drag(visit):
    page = visit.open("/")
    chart = page.locator(".chart").first
    chart.locator(".plot").press("ArrowLeft")
    expect(chart.locator("figcaption")).to_contain_text(re.compile(r"requests \d+.*UTC", re.DOTALL))
    ends = {"source_position": {"x": 80, "y": 50}, "target_position": {"x": 300, "y": 50}}
    chart.locator(".plot").drag_to(chart.locator(".plot"), steps=4, **ends)
    page.wait_for_url("**/*until=*")
    assert query_of(page)["since"] < query_of(page)["until"]


def test_p12_search_and_filters_live_in_the_address(visit):
    page = visit.open("/traces")
    page.keyboard.press("/")
    page.keyboard.type("订单 122 退货")
    page.keyboard.press("Enter")
    expect(page.locator(".rows .lead")).to_have_text(["订单 122 退货的运费谁出？"])
    expect(page.locator(".rows .lead [lang=zh]")).to_have_count(1)
    page.get_by_label("Any feedback").select_option("rollback")
    expect(page.locator(".empty h2")).to_have_text("No requests match")
    page.get_by_role("link", name="24 h").click()
    page.wait_for_url("**/*since=24h*")
    assert query_of(page) == {"search": "订单 122 退货", "feedback": "rollback", "since": "24h"}


def test_pages_of_requests_neither_skip_nor_repeat(visit):
    page = visit.open("/traces?prompt_name=answer")
    seen = page.locator(".rows .lead").all_inner_texts()
    page.get_by_role("link", name="Older").click()
    expect(page.get_by_role("link", name="Newest")).to_be_visible()
    page.wait_for_load_state()
    seen += page.locator(".rows .lead").all_inner_texts()
    assert seen == [shop.question(number) for number in reversed(range(shop.REQUESTS))]


def test_selected_traces_download_as_a_case_file(visit):
    page = visit.open("/traces?prompt_name=answer")
    for row in (1, 3):
        page.get_by_label(f"Select row {row}", exact=True).check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download 2 selected as cases").click()
    download.value.save_as("cases.jsonl")
    last = shop.REQUESTS - 1
    inputs = [case.input for case in read_cases("cases.jsonl")]
    assert inputs == [shop.question(last), shop.question(last - 2)]
    expect(page.get_by_role("status")).to_have_text("2 cases from 2 requests.")


def test_a_trace_shows_its_steps_conversation_chunks_and_feedback(visit, site):
    page = visit.open(f"/traces?search={site.trace_of('user=user-2')}")
    steps = ["answer", "retrieval", "rerank", "context", "chat gpt-4o-mini"]
    expect(page.locator(".spans span")).to_have_text(steps)
    expect(page.locator(".role")).to_have_text(["system", "user", "assistant"])
    expect(page.locator(".reply .said")).to_have_text("SHIPPING [C1]")
    expect(page.locator(".parameters")).to_contain_text("temperature0.2")
    expect(page.locator(".parameters")).to_contain_text("20 input, 3 output")
    expect(page.locator(".remark")).to_contain_text("答非所问")

    page.locator(".spans [aria-current]").focus()
    for _ in range(3):
        page.keyboard.press("ArrowUp")
    ranked = [
        "1 shipping#1 cited score 0.9",
        "2 refunds#2 score 0.65",
        "3 address#1 left out score 0.4",
    ]
    expect(page.locator(".passages .line")).to_have_text(ranked)
    page.reload()
    expect(page.locator(".passages .line")).to_have_text(ranked)


def test_tool_calls_are_part_of_the_conversation(visit, site):
    page = visit.open(f"/traces/{site.trace_of('search=Leipzig')}")
    expect(page.locator(".turn .label")).to_have_text(["Calls find_order", "Tool result"])
    expect(page.locator(".is-data")).to_have_text(['{ "order": 7 }', "in Leipzig"])


def test_one_request_is_tested_against_a_configured_model(visit, site):
    page = visit.open(f"/traces/{site.trace_of('user=user-0')}")
    sent = len(site.model.requests)
    page.get_by_role("button", name="Test this request").click()
    expect(page.locator(".probe .verdict")).to_have_text(re.compile(r"[1-9]\d* of \d+ flipped"))
    first_flip = page.locator(".probe .pair").nth(1)
    expect(first_flip.locator("mark").first).to_be_visible()
    expect(first_flip.locator(".bad")).to_have_text("OTHER")
    calls = site.model.requests[sent:]
    assert len(calls) == page.locator(".probe .pair").count() + 1
    assert {(call["model"], call["temperature"]) for call in calls} == {("brittle", 0.2)}
    assert visit.faults() == []

    page.get_by_label("The model to test").select_option("openai:steady")
    page.get_by_role("button", name="Test this request").click()
    expect(page.locator(".probe .verdict.good")).to_contain_text("0 of")

    page.get_by_label("The model to test").select_option("openai:down")
    page.get_by_role("button", name="Test this request").click()
    expect(page.locator("#probe .fault")).to_contain_text("openai:down gave no answer")
    visit.expect_status(503)


def test_an_experiment_shows_its_decision_charts_and_a_way_into_each_arm(visit, site):
    page = visit.open("/experiments")
    page.get_by_role("link", name="prompt-test").click()
    result = site.json("/api/ab?name=prompt-test")
    expect(page.locator(".verdict")).to_have_text("KEEP RUNNING")
    expect(page.locator(".headline p")).to_have_text(result["reasons"])
    expect(page.locator(".facts")).to_contain_text("as planned")
    for title in ("success rate, over time", "Latency distribution"):
        expect(page.locator(".drawn", has_text=title).locator("canvas[width]")).to_be_visible()
    page.get_by_text("The metrics that do not enter the decision").click()
    expect(page.locator(".drawn", has_text="rerank time").locator("canvas[width]")).to_be_visible()

    page.get_by_role("link", name="24 h").click()
    expect(page.locator(".facts")).to_contain_text("to now")
    [arm] = [name for name, figures in result["arms"].items() if figures["failures"]]
    page.get_by_role("row", name=f"{arm} Failed").get_by_role("link", name="Failed").click()
    expect(page.locator(".rows .lead")).to_have_text([shop.question(5)])
    page.go_back()
    page.get_by_role("link", name="Slowest 5%").first.click()
    expect(page.locator(".chips")).to_contain_text("At least (ms)")
    expect(page.locator(".rows .lead").first).to_be_visible()


def test_a_bad_address_is_explained(visit):
    expect(visit.open("/traces?since=soon").locator("#error")).to_contain_text("is not a time")
    visit.expect_status(400)
    expect(visit.open(f"/traces/{'f' * 32}").locator("#error")).to_contain_text("No trace has")
    visit.expect_status(404)
