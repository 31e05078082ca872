"""Decide whether two replies give the same answer, and whether a reply is the expected one."""

from morphtrace_evals.comparators.base import Comparator
from morphtrace_evals.comparators.choice import choose_comparator
from morphtrace_evals.comparators.factory import open_comparator
from morphtrace_evals.comparators.settings import CompareSettings

__all__ = ["Comparator", "CompareSettings", "choose_comparator", "open_comparator"]
