"""Rows from YAML, built from the parser's events.

A loader would read the label `no` as False and the id `007` as 7, and would expand aliases
without limit. Here a bare value is text unless JSON spells it the same way.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson
import yaml

from morphtrace.errors import InputError
from morphtrace_evals.tables import rows
from morphtrace_evals.tables.rows import Row

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?", re.ASCII)
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


@dataclass(slots=True)
class _Node:
    line: int
    value: Any = None
    size: int = 1  # with aliases expanded
    children: list["_Node"] = field(default_factory=list)


def yaml_rows(path: Path) -> Iterator[Row]:
    try:
        documents = _documents(path)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = (
            f"not valid YAML ({getattr(error, 'problem', None) or getattr(error, 'reason', '')})"
        )
        raise InputError(path, mark and mark.line + 1, cause=cause, remedy="Correct it") from None
    for node in documents:
        if isinstance(node.value, dict) and isinstance(node.value.get("cases"), list):
            pairs = zip(node.children[::2], node.children[1::2], strict=True)
            node = next((value for key, value in pairs if key.value == "cases"), node)
        for item in node.children if isinstance(node.value, list) else [node]:
            if item.size > rows.MAX_ROW_BYTES:
                raise rows.too_large(path, item.line)
            if item.value is not None:
                yield Row(item.line, item.value)


def _documents(path: Path) -> list[_Node]:
    stack: list[tuple[_Node, str | None]] = [(_Node(0), None)]
    anchors: dict[str | None, _Node] = {}
    for event in yaml.parse(rows.read_table(path), getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.CollectionStartEvent):
            if len(stack) > rows.MAX_DEPTH + 2:
                raise rows.too_deep(path, line)
            stack.append((_Node(line), event.anchor))
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            node, anchor = stack.pop()
            values = [child.value for child in node.children]
            is_list = isinstance(event, yaml.SequenceEndEvent)
            node.value = values if is_list else _mapping(path, node.line, values)
            node.size += sum(child.size for child in node.children)
        elif isinstance(event, yaml.ScalarEvent):
            value = _bare(event.value) if event.implicit[0] else event.value
            node, anchor = _Node(line, value, len(event.value) + 1), event.anchor
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                cause = f"*{event.anchor} names no anchor"
                raise InputError(path, line, cause=cause, remedy="Put the text in quotes")
            node, anchor = anchors[event.anchor], None
        else:
            continue
        anchors[anchor] = node
        stack[-1][0].children.append(node)
    return stack[0][0].children


def _bare(text: str) -> Any:
    return orjson.loads(text) if _NUMBER.fullmatch(text) else _WORDS.get(text.lower(), text)


def _mapping(path: Path, line: int, values: list[Any]) -> dict[str, Any]:
    if any(isinstance(key, dict | list) for key in values[::2]):
        raise InputError(path, line, cause="a key is not text", remedy="Put the value in quotes")
    keys = [str(key) for key in values[::2]]
    if twice := rows.repeated(keys):
        cause = f'the key "{twice}" is there twice'
        raise InputError(path, line, cause=cause, remedy='Start each row with "- "')
    own = dict(zip(keys, values[1::2], strict=True))
    merged = own.pop("<<", [])
    for defaults in merged if isinstance(merged, list) else [merged]:
        if not isinstance(defaults, dict):
            raise InputError(path, line, cause="<< is not given a mapping", remedy="Correct it")
        own = defaults | own
    return own
