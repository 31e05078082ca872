"""The manual's pages, and the code in them."""

import re

import pytest

from tests.support.needs import ROOT

MANUAL = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")])


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, *languages):
    """Return (language, code) for each block in one of the languages, in the page's order."""
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [block for block in found if block[0] in languages]


def lines(block):
    return [line for line in block.replace("\\\n", " ").splitlines() if line.strip()]


def script(page):
    return "\n".join(line for _, block in blocks(page, "sh") for line in lines(block))
