import re
import shlex
import subprocess
import sys

import pytest
import tomli
import typer.main

from docs.reference import SECTIONS, pages
from morphtrace_app.cli import build
from morphtrace_evals import settings
from tests.support.needs import ROOT

MANUAL = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")])
each_page = pytest.mark.parametrize("page", MANUAL, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.M)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_reference_pages_are_what_the_code_gives():
    assert {name.partition(".")[0] for name in SECTIONS} == set(settings.SECTIONS)
    for path, text in pages().items():
        assert path.read_text("utf-8") == text, "run `python -m docs.reference`"


@each_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@pytest.fixture(scope="module")
def commands():
    return typer.main.get_command(build())


@each_page
def test_commands_take_the_options_that_the_manual_gives_them(page, commands):
    script = "".join(blocks(page, "sh")).replace("\\\n", " ")
    for line in re.findall(r"^(?:uv run |\w+=\S+ )*morphtrace ([^|>&\n]*)", script, re.MULTILINE):
        command, words = commands, shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("morphtrace", words)


@each_page
def test_settings_in_the_manual_load(page):
    for block in blocks(page, "toml"):
        for section, values in tomli.loads(block).items():
            if section == "targets":
                for target in values.values():
                    SECTIONS["targets.NAME"][0].model_validate(target)
            else:
                SECTIONS[section][0].model_validate(values)


@pytest.mark.parametrize("name", ["README.md", "README.zh.md", "docs/tracing.md"])
def test_the_first_tracing_example_leaves_a_case_that_replays(name, real_model, cli, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", real_model)
    monkeypatch.setenv("OPENAI_API_KEY", "-")
    # The example lets the model talk for as long as it likes, which a test cannot wait for.
    example = blocks(ROOT / name, "python")[0].replace("messages=", "max_tokens=4, messages=")
    subprocess.run([sys.executable, "-c", example], check=True)
    question = re.search(r'question = "(.*)"', example)[1]
    assert f'"input":"{question}"' in cli("cases", "-o", "-").stdout
