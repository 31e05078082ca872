import csv
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright
from prometheus_client.parser import text_string_to_metric_families

from morphtrace.errors import InputError
from morphtrace_evals.reports.cells import one_line, preview
from morphtrace_evals.reports.edits import edits, highlights
from morphtrace_evals.reports.markdown import markdown
from morphtrace_evals.reports.model import Cell, Check, Facts, Gauge, Report, Table
from morphtrace_evals.reports.render import check_outputs, print_report, write_report
from tests.support.needs import program

AWKWARD = '=1+1 <b>运费</b> | [red]x[/red] *y* "z" \\ {{ 7*7 }} \x1b[2J\x00\ud83d\nnext'
SHOWN = '=1+1 <b>运费</b> | [red]x[/red] *y* "z" \\ {{ 7*7 }} \\x1b[2J\\x00\\ud83d'
TYPO = Cell("lost my crad", edited_from="lost my card", trace_id="ab12")
REPORT = Report(
    title=AWKWARD,
    verdict="BLOCK",
    tone="bad",
    reasons=[AWKWARD],
    warnings=[AWKWARD],
    blocks=[
        Table(AWKWARD, ["Case", AWKWARD], [[TYPO, AWKWARD], ["second", "row"]], preview_rows=1),
        Facts("Run", [("Seed", AWKWARD)]),
    ],
    checks=[Check("a", "passed"), Check(AWKWARD, "failed", AWKWARD), Check("c", "skipped")],
    records=[{"id": "t1", "input": "=1+1 运费"}],
    gauges=[Gauge("morphtrace_avs_ratio", "Help.", 0.25, {"suite": 'a"b\\\n运费'})],
)


def written(name):
    server = "http://user:secret@127.0.0.1:4318/"
    write_report(Path("out", name), REPORT, document=b"{}", server=server)
    assert [path.name for path in Path("out").iterdir()] == [name]
    return Path("out", name)


def test_the_terminal_shows_the_verdict_first_and_no_control_code(capsys):
    print_report(REPORT)
    shown = capsys.readouterr().out
    assert shown.startswith(f"BLOCK  {SHOWN}↵next\n  {SHOWN}↵next\n")
    assert "\x1b" not in shown
    assert "1 more" in shown
    assert "second" not in shown


def test_a_table_too_wide_for_the_terminal_loses_no_text(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "24")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    print_report(Report("t", "PASS", "good", blocks=[Table("", ["a", "b"], [["c1", "运" * 30]])]))
    assert capsys.readouterr().out.count("运") == 30


@pytest.mark.parametrize("depth", [12, 18])
def test_a_path_stays_whole_in_a_log(capsys, depth):
    path = "/a folder" * depth + "/failures.jsonl"
    blocks = [Facts("", [("saved in", path)]), Table("", ["run", "file"], [["one", path]])]
    print_report(Report("t", "PASS", "good", blocks=blocks))
    assert capsys.readouterr().out.count(f"  {path}\n") == 2


def test_markdown_links_the_trace_and_marks_the_edit():
    text = written("r.md").read_text("utf-8")
    assert "[lost my <ins>crad</ins>](<http://127.0.0.1:4318/traces/ab12>)" in text


@given(st.text("a 运|*_`[]()<>&\\#!~$:/.\n-", min_size=1).filter(lambda t: t == t.strip()))
def test_any_text_stays_text_in_a_markdown_table(text):
    report = Report("t", "PASS", "good", blocks=[Table("", ["a", "b"], [[text, "last"]])])
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown(report))
    cell, last = [token.children for token in tokens if token.type == "inline"][-2:]
    assert [(part.type, part.content.replace("\u2060", "")) for part in cell + last] == [
        ("text", one_line(text)),
        ("text", "last"),
    ]


def test_markdown_pages_nobody():
    assert "@team" not in markdown(Report("ask @team", "PASS", "good"))


def test_html_is_one_styled_file_in_which_text_stays_text():
    path = written("r.html").absolute()
    assert "style=" not in path.read_text("utf-8")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(path.as_uri())
        assert page.locator("td").all_inner_texts() == [
            TYPO.text,
            f"{SHOWN}\nnext",
            "second",
            "row",
        ]
        assert page.locator("mark").all_inner_texts() == ["crad"]
        assert page.locator("a").get_attribute("href") == "http://127.0.0.1:4318/traces/ab12"
        assert page.locator(".facts").evaluate("e => getComputedStyle(e).display") == "grid"
    assert (requests, complaints) == ([path.as_uri()], [])


def test_junit():
    suite = ElementTree.parse(written("r.xml")).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("3101")
    cases = suite.findall("testcase")
    assert [[child.tag for child in case] for case in cases] == [[], ["failure"], ["skipped"]]
    assert cases[1][0].get("message") == SHOWN


def test_csv_holds_no_formula():
    with written("r.CSV").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.DictReader(file)) == [{"id": "t1", "input": "'=1+1 运费"}]


def test_prom_passes_promtool():
    text = written("r.prom").read_text("utf-8")
    subprocess.run([program("promtool"), "check", "metrics"], input=text.encode(), check=True)
    [family] = text_string_to_metric_families(text)
    assert [(s.labels, s.value) for s in family.samples] == [(REPORT.gauges[0].labels, 0.25)]


@pytest.mark.parametrize("name", ["report.pdf", "folder.md", "file/report.md"])
def test_a_path_that_cannot_be_written_is_refused(name):
    Path("folder.md").mkdir()
    Path("file").touch()
    with pytest.raises(InputError, match=name):
        check_outputs([Path(name)])


@given(st.text("ab 运,"), st.text("ab 运,"))
def test_edits_turn_one_text_into_the_other(before, after):
    text = before
    for edit in reversed(edits(before, after)):
        text = text[: edit.start] + after[edit.new_start : edit.new_end] + text[edit.end :]
    assert text == after
    assert "".join(piece for piece, _ in highlights(after, before)) == after


def test_a_long_text_is_cut_around_its_edit():
    start = "word " * 5000
    pieces = preview(Cell(f"{start}crad {start}", edited_from=f"{start}card {start}"))
    assert ("crad", True) in pieces
    assert sum(len(piece) for piece, _ in pieces) == 201
