import re
import shlex

import pytest
import tomli
import typer.main

from docs.reference import SECTIONS, pages
from morphtrace_app.cli import build
from morphtrace_evals import settings
from morphtrace_evals.runs import saved
from morphtrace_store import tables
from tests.docs.pages import MANUAL, blocks, each, script
from tests.support.needs import ROOT

each_page = each(MANUAL)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_reference_pages_are_what_the_code_gives():
    assert {name.partition(".")[0] for name in SECTIONS} == set(settings.SECTIONS)
    for path, text in pages().items():
        assert path.read_text("utf-8") == text, "run `python -m docs.reference`"


def test_the_changelog_names_todays_stored_formats():
    formats = f"store {tables.VERSION}, backup {tables.VERSION}, run file {saved.FORMAT}"
    assert formats in (ROOT / "CHANGELOG.md").read_text("utf-8")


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
    for line in re.findall(r"^(?:uv run |\w+=\S+ )*morphtrace ([^|>&\n]*)", script(page), re.M):
        command, words = commands, shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("morphtrace", words)


@each_page
def test_benchmarks_exist_and_have_the_options_that_the_manual_gives_them(page):
    for name, words in re.findall(r"python (?:-m )?benchmarks[./](\w+)([^#|\n]*)", script(page)):
        path = ROOT / "benchmarks" / name
        main = path / "__main__.py" if path.is_dir() else path.with_suffix(".py")
        source = main.read_text("utf-8")
        for option in re.findall(r" (--[\w-]+)", words):
            assert f'"{option}"' in source, f"{name} {option}"


@each_page
def test_settings_in_the_manual_load(page):
    for _, block in blocks(page, "toml"):
        for section, values in tomli.loads(block).items():
            if section == "targets":
                for target in values.values():
                    SECTIONS["targets.NAME"][0].model_validate(target)
            else:
                SECTIONS[section][0].model_validate(values)
