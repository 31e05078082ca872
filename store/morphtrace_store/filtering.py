"""Filters from what a person typed, on a command line or in an address."""

from collections.abc import Callable, Mapping
from typing import Any

from morphtrace.errors import MorphtraceError
from morphtrace_store.records import Filters
from morphtrace_store.times import parse_time


def read_filters(typed: Mapping[str, Any], pseudonym: Callable[[str], str]) -> Filters:
    """`pseudonym` gives what redaction makes of a user's id."""
    given = dict(typed)
    for name in given.keys() & {"since", "until"}:
        given[name] = parse_time(given[name])
    if "since" in given and "until" in given and given["since"] >= given["until"]:
        raise MorphtraceError("The window ends before it starts. Swap since and until.")
    if "user" in given:
        given["pseudonym"] = pseudonym(given["user"])
    return Filters(**given)
