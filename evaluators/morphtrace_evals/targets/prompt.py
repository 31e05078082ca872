"""A target's own prompt, put into a case's messages."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from morphtrace_evals.cases.columns import LABEL_COLUMNS
from morphtrace_evals.cases.messages import (
    Message,
    find_chunks,
    find_input,
    messages_for,
    text_parts,
)
from morphtrace_evals.cases.texts import as_text
from morphtrace_evals.targets.model import Call
from morphtrace_evals.targets.settings import TargetSettings

_SLOT = re.compile(r"\{(\w+)\}")
_SYSTEM_ROLES = ("system", "developer")


def fill(template: str, call: Call) -> str:
    """Fill `{input}`, `{context}` and the case's own fields. All other braces stay."""

    def value(slot: re.Match[str]) -> str:
        values = _values(call)
        return as_text(values[slot[1]]) if slot[1] in values else slot[0]

    return _SLOT.sub(value, template)


def prompted(settings: TargetSettings, call: Call) -> list[Message]:
    messages = messages_for(call.case, call.variant)
    own_turns = settings.examples or settings.template is not None or not settings.history
    if settings.system is None and not own_turns:
        return messages
    opening = next(
        (n for n, message in enumerate(messages) if message["role"] not in _SYSTEM_ROLES),
        len(messages),
    )
    system, turns = messages[:opening], messages[opening:]
    asked = max((n for n, turn in enumerate(turns) if turn["role"] == "user"), default=0)
    has_context = any("{context}" in (text or "") for text in (settings.system, settings.template))

    def rewritten(template: str, old: list[Message]) -> str:
        # The context stays frozen, even where it stood in the text that is replaced.
        text = fill(template, call)
        kept = has_context or find_chunks([{"content": text}], call.chunks)
        return "\n\n".join(filter(None, (text, "" if kept else _context_in(old, call))))

    if settings.system is not None:
        role = system[0]["role"] if system else "system"
        system = [{"role": role, "content": rewritten(settings.system, system)}]
    if settings.template is not None:
        content = rewritten(settings.template, turns[asked : asked + 1])
        turns[asked : asked + 1] = [{"role": "user", "content": content}]
    if not settings.history:
        turns = turns[asked:]
    if call.case.request is not None and not find_input(system + turns, call.text, ()):
        turns.append({"role": "user", "content": call.text})  # it stood in the old system prompt
    examples: list[Message] = [
        {"role": role, "content": content}
        for example in settings.examples
        for role, content in (("user", example.user), ("assistant", example.assistant))
    ]
    return system + examples + turns


def _values(call: Call) -> Mapping[str, Any]:
    # A prompt that says "answer with {label}" must not be given the answer.
    values = {name: v for name, v in call.case.fields.items() if name not in LABEL_COLUMNS}
    if isinstance(variables := values.get("variables"), Mapping):
        values |= {name: _with_chunks(value, call) for name, value in variables.items()}
    if call.case.chunks:
        in_request = call.case.request and _context_in(messages_for(call.case, call.variant), call)
        values["context"] = in_request or "\n\n".join(c.text or "" for c in call.chunks)
    repeats_input = {name for name, value in values.items() if value == call.case.input}
    return values | dict.fromkeys((*repeats_input, "input"), call.text)


def _with_chunks(value: Any, call: Call) -> Any:
    """A traced variable that holds the context follows a variant's chunks."""
    if not (isinstance(value, str) and call.variant and call.variant.chunks):
        return value
    alone = replace(call.case, request={"messages": [{"role": "user", "content": value}]})
    return messages_for(alone, call.variant)[0]["content"]


def _context_in(messages: list[Message], call: Call) -> str:
    """Return the lines from the first chunk to the last, with the app's labels between them."""
    places = find_chunks(messages, call.chunks).values()
    blocks = []
    for message, part in sorted({place[:2] for place in places}):
        text = text_parts(messages[message])[part]
        inside = [place for place in places if place[:2] == (message, part)]
        first = min(place.start for place in inside)
        line = text.rfind("\n", 0, first) + 1
        # What precedes the first chunk on its line is its label, unless it is a sentence.
        is_label = line > 0 or len(text[:first].split()) <= 1
        blocks.append(text[line if is_label else first : max(place.end for place in inside)])
    return "\n\n".join(blocks)
