from pathlib import Path

from playwright.sync_api import expect

from tests.dashboards.web import shop
from tests.dashboards.web.visiting import Visit


def test_from_a_red_gate_to_its_cause_in_two_clicks(visit, site):
    result = site.printed["gate"]
    page = visit.open("/")
    page.get_by_role("link", name="Gate: block").click()
    expect(page.locator(".headline .verdict")).to_have_text("BLOCK")
    expect(page.locator(".headline p")).to_have_text(result["reasons"])
    expect(page.get_by_role("row", name="Raw AVS")).to_contain_text(
        f"{result['baseline']['avs']:.1%} {result['candidate']['avs']:.1%}"
    )
    heat_map = page.get_by_role("group", name="Consistency by operator")
    expect(heat_map.locator("th")).to_contain_text(["Baseline", "Candidate", "en", "zh"])
    expect(heat_map.locator(".heat-8").first).to_have_text("0.0%")
    expect(
        page.locator(".drawn", has_text="Net AVS over time").locator("canvas[width]")
    ).to_be_visible()

    case, shown = result["fragile"][0], page.locator(".case").first
    texts = [case[key] for key in ("input", "clean_output", "variant", "variant_output")]
    expect(shown.locator(".text")).to_have_text(texts)
    expect(shown.locator("mark").first).to_be_visible()
    shown.get_by_role("link", name="Source trace").click()
    expect(page.locator("h1")).to_have_text(case["input"])
    page.go_back()
    shown.get_by_role("link", name="The call that flipped").click()
    expect(page.locator(".reply .said")).to_have_text(case["variant_output"])
    page.get_by_role("link", name="Its run").click()
    page.wait_for_url(f"**/runs/{result['run_id']}")


def test_fragile_cases_come_a_page_and_an_operator_at_a_time(visit, site):
    result = site.printed["gate"]
    ids = [case["id"] for case in result["fragile"]]
    page = visit.open(f"/traces/{result['run_id']}")
    expect(page.locator(".case code")).to_have_text(ids[:25])
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".case code")).to_have_text(ids[25:50])
    page.locator(".chips").get_by_role("link", name="homophone").click()
    homophones = [case["id"] for case in result["fragile"] if case["operator"] == "homophone"]
    expect(page.locator(".case code")).to_have_text(homophones[:25])


def test_a_run_downloads_as_the_one_file_report(visit, site):
    result = site.printed["gate"]
    with visit.open(f"/runs/{result['run_id']}").expect_download() as download:
        visit.page.get_by_role("link", name="Download report").click()
    report = download.value.path().read_text("utf-8")
    assert all(case["id"] in report for case in result["fragile"])


def test_a_one_file_report_draws_its_charts_with_no_request(browser, site):
    path = Path("ab.html").absolute()
    assert site.run("ab", "prompt-test", "-o", path).returncode == 0
    with Visit(browser, path.as_uri()) as visit:
        canvas = (
            visit.open(path.as_uri())
            .locator(".drawn", has_text="Latency dist")
            .locator("canvas[width]")
        )
        inked = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"
        visit.page.wait_for_function(inked, arg=canvas.element_handle())
        assert visit.faults() == []


def test_an_eval_shows_scores_confusion_and_failures_and_compares_with_another(visit, site):
    result = site.printed["eval"]
    page = visit.open("/evals")
    page.get_by_role("link", name="openai:brittle").click()
    low, high = result["intervals"]["accuracy"]
    expect(page.get_by_role("row", name="accuracy").first).to_contain_text(
        f"{20 / 41:.1%} {low:.1%} to {high:.1%}"
    )
    expect(page.get_by_role("group", name="Confusion").locator(".heat-4").first).to_have_text("10")
    expect(page.locator("#cases [aria-current]")).to_contain_text("prompt or model")
    case = page.locator(".case", has_text="q80")
    expect(case.locator(".text")).to_have_text([shop.question(80), "OTHER", shop.INTENTS[0]])
    case.get_by_role("link", name="Trace").click()
    expect(page.locator(".reply .said")).to_have_text("OTHER")
    page.go_back()
    page.get_by_role("link", name="did not fail").click()
    expect(page.locator(".case")).to_have_count(20)

    page = visit.open("/evals")
    for row in (1, 2):
        page.get_by_label(f"Select row {row}").check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".headline")).to_contain_text("WORSE openai:steady")
    expect(page.get_by_role("group", name="Broken").locator("tbody tr")).to_have_count(20)
    assert visit.faults() == []
