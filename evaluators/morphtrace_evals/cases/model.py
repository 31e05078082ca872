"""A test case, and a harmless change to one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from morphtrace.records import Chunk

Tier = Literal["character", "syntactic", "distractor"]


@dataclass(frozen=True, slots=True)
class Variant:
    operator: str
    tier: Tier
    text: str  # stands in for the case's input
    chunks: tuple[Chunk, ...] | None = None  # stands in for its chunks, if the operator moved them


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    input: str  # the user's own words: the only text that is perturbed
    expected: Any = None
    request: Mapping[str, Any] | None = None  # a chat completions body whose messages hold `input`
    chunks: tuple[Chunk, ...] = ()  # the frozen context, where its texts are found in `request`
    trace_id: str | None = None  # of the request that it came from
    arms: Mapping[str, str] = field(default_factory=dict)
    variants: tuple[Variant, ...] = ()  # if any, replayed in place of generated ones
    must_cite: tuple[str, ...] = ()
    relevant_chunks: Mapping[str, int] = field(default_factory=dict)  # grade by chunk id
    answerable: bool | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)  # every other column
