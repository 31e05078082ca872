"""Each page's examples, run from top to bottom in a copy of `project/`.

A command must write the files that it names, print what `PRINTS` lists, and exit with 0. Its
comment may promise more: a verdict, "prints TEXT" or "exits with N". A `print` must print its
comment. A block that starts with a file's name is saved under it, and a diff is applied.
"""

import gzip
import json
import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import openpyxl
import pytest

from morphtrace_evals.cases.reader import read_cases
from morphtrace_evals.cases.writer import write_cases
from tests.docs.pages import MANUAL, blocks, each, lines, script
from tests.docs.project.app import intent_of
from tests.docs.reader import Reader
from tests.store.otlp import payloads
from tests.support.model_server import Fault, ModelServer, last_text
from tests.support.needs import ROOT
from tests.support.stores import clickhouse_url
from tests.tracer.replies import DONE, chunk

BLOCKS_NOT_RUN = re.compile(r"^(docker|kubectl) ", re.MULTILINE)
# They install, take minutes, or work on the clone. test_manual.py checks their options.
LINES_NOT_RUN = re.compile(
    r"\b(pip install|git clone|apt-get|micromamba|morphtrace demo|benchmarks[./]|uv run pytest"
    r"|morphtrace_dash\.grafana)|^\.ci/run"
)
PRINTS = {
    r"morphtrace gate": r"Calls +[1-9][\d,]* judged, 0 failed|\"errors\": 0",
    r"morphtrace eval": r"error_rate +0\.0%",
    r"morphtrace compare": r"12 shared cases",
    r"morphtrace runs": r"eval +cases +example",
    r"morphtrace perturb": r'(?m)^  input  |"tier"',
    r"morphtrace traces": r"[0-9a-f]{32}",
    r"morphtrace ab": r"prompt-test",
    r"morphtrace delete": r"Deleted 1 trace",
    r"morphtrace restore": r"Restored [1-9]",
    r"morphtrace import": r"[1-9] spans?",
    r"morphtrace review report": r"(?s)correctness.*kappa",
    r"morphtrace serve": r"morphtrace is serving on",
    r"py:my_operators:stutter": r"stutter",
    r"curl .*/api/traces": r'"failure": ?"parse"',
    r"curl .*/(ask|stream)": r"intent",
}
CLICKHOUSE = "db.example.com:8123"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """What `morphtrace init` writes, and all else that the manual takes its reader to have."""
    folder = tmp_path_factory.mktemp("manual") / "project"
    shutil.copytree(Path(__file__).with_name("project"), folder)
    with pytest.MonkeyPatch.context() as patch, Reader("") as reader:
        patch.chdir(folder)
        for line in ("morphtrace init", "python traffic.py"):
            check(reader, line)
    write_cases(folder / "cases.xlsx", read_cases(folder / "cases.jsonl"))
    first, second = (payloads.traces(payloads.chat_span()) for _ in range(2))
    (folder / "traces.pb").write_bytes(payloads.as_protobuf(first))
    (folder / "collector.jsonl.gz").write_bytes(gzip.compress(payloads.as_json(second) + b"\n"))
    foreign = payloads.span({"acme.model": "acme-2", "acme.question": "Is it in stock?"})
    (folder / "acme.pb").write_bytes(payloads.as_protobuf(payloads.traces(foreign)))
    return folder


def model_answer(body):
    if texts := body.get("input"):
        vectors = [{"index": at, "embedding": [1, len(text)]} for at, text in enumerate(texts)]
        return Fault(200, {"data": vectors})
    asked = last_text(body)
    if "Verdict: " in asked:
        return "Verdict: different"
    if asked.startswith("Rate the answer"):
        return "correctness: 2\ncitation: 2\ncompleteness: 1\nclarity: 2\nrisk: no"
    answer = json.dumps(intent_of(asked))
    return Fault(200, *streamed(answer)) if body.get("stream") else answer


def streamed(text):
    events = f"data: {json.dumps(chunk(text, 'stop'))}\n\n".encode() + DONE
    return events, {"content-type": "text/event-stream"}


@each([page for page in MANUAL if blocks(page, "sh", "python")])
def test_the_examples_do_what_the_page_says(page, project, tmp_path, monkeypatch):
    is_example = page.is_relative_to(ROOT / "examples")
    monkeypatch.chdir(shutil.copytree(page.parent if is_example else project, "p", symlinks=True))
    with ExitStack() as stack:
        model = stack.enter_context(ModelServer(model_answer))
        database = CLICKHOUSE in page.read_text("utf-8") and stack.enter_context(
            clickhouse_url(tmp_path)
        )
        reader = stack.enter_context(Reader(model.url))
        if database:
            reader.addresses[CLICKHOUSE] = database.split("/")[2]
        if is_example:
            reader.saves("morphtrace.toml", Path("morphtrace.toml").read_text("utf-8"))
        # A translation's commands are run once, in the original.
        original = page.with_name(f"{page.name.partition('.')[0]}.md")
        is_copy = page != original and commands_of(page) == commands_of(original)
        for language, code in blocks(page, "sh", "python", "diff"):
            if language == "diff":
                reader.patches(code)
            elif language == "python":
                check_python(reader, code)
            elif not (is_copy or BLOCKS_NOT_RUN.search(code)):
                for line in lines(code):
                    if not LINES_NOT_RUN.search(line):
                        check(reader, line)


def commands_of(page):
    return [line.partition(" # ")[0].strip() for line in script(page).splitlines()]


def check(reader, line):
    command, _, comment = line.partition(" # ")
    if sheet := re.search(r"review import (\S+)", command):
        fill_in(sheet[1])
    code, out, err = reader.types(line)
    shown = f"$ {line}\n{out}{err}"
    promised = re.search(r"exits with (\d)", comment)
    assert code == (int(promised[1]) if promised else 0), shown
    assert not re.search(r"(?im)^(traceback|error:|warning:)", err), shown
    for text in re.findall(r"(?<=^prints ).*|\b(?:PASS|BLOCK|ROLL BACK)\b", comment):
        assert text in out, shown
    for name in re.findall(r" (?:-o|--save-fragile|backup) (\w\S*)", command):
        assert Path(name).stat().st_size, shown
    if " --json" in command and command.startswith("morphtrace") and "|" not in command:
        assert json.loads(out), shown
    for pattern, printed in PRINTS.items():
        if re.search(pattern, command):
            assert re.search(printed, out + err), shown
    return out


def check_python(reader, code):
    if named := re.match(r"# (\S+\.py)\n", code):
        reader.saves(named[1], code)
        if "/" in named[1]:  # part of a package, which the page's later examples import
            return
    name = named[1] if named else "example.py"
    reader.saves(name, code)
    out = check(reader, f"{'pytest -q' if 'def test_' in code else 'python'} {name}")
    for printed in re.findall(r"^print\(.*\)  # (.*)", code, re.MULTILINE):
        assert re.search(".*".join(map(re.escape, printed.split("…"))), out), out
    if asked := re.search(r'^question = "(.*)"', code, re.MULTILINE):
        assert f'"input":"{asked[1]}"' in check(reader, "morphtrace cases --user u1 -o -")


def fill_in(path):
    book = openpyxl.load_workbook(path)
    header, *rows = book.active.rows
    for row in rows:
        for name, cell in zip(header, row, strict=True):
            if name.value.startswith(("correctness", "completeness", "clarity")):
                cell.value = cell.row % 3
    book.save(path)
