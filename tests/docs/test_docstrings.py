import doctest
from importlib import import_module

import pytest

from tests.support.needs import ROOT

MODULES = sorted(
    ".".join(path.relative_to(ROOT).with_suffix("").parts[1:]).removesuffix(".__init__")
    for path in ROOT.glob("*/morphtrace*/**/*.py")
    if ">>> " in path.read_text("utf-8")
)


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_in_docstrings_hold(name):
    failed, attempted = doctest.testmod(import_module(name))
    assert attempted
    assert not failed
