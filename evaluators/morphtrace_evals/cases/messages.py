"""Where a case's input and chunks stand in its messages, and how a variant takes their place."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from morphtrace.records import Chunk
from morphtrace_evals.cases.model import Case, Variant

Message = Mapping[str, Any]
Spelling = Callable[[str], str]


def _in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _in_ascii_json(text: str) -> str:
    return json.dumps(text)[1:-1]


# An app pastes text into a prompt as it is, trimmed, or as part of a JSON value.
_SPELLINGS: tuple[Spelling, ...] = (str, str.strip, _in_json, _in_ascii_json)
# A shorter input that occurs twice ("no") is more likely also a word of the template.
_DISTINCTIVE_BYTES = 16
_WORD_PAIR = re.compile(r"[A-Za-z0-9]{2}")


class Place(NamedTuple):
    message: int
    part: int
    start: int
    end: int
    spell: Spelling

    def overlaps(self, other: "Place") -> bool:
        return self[:2] == other[:2] and self.start < other.end and other.start < self.end


def text_parts(message: Message) -> dict[int, str]:
    """Return a message's texts, by their position in its content."""
    content = message.get("content")
    if isinstance(content, str):
        return {0: content}
    parts = enumerate(content if isinstance(content, list) else ())
    return {
        index: part["text"]
        for index, part in parts
        if isinstance(part, Mapping) and isinstance(part.get("text"), str)
    }


def last_user_text(messages: Sequence[Message]) -> str | None:
    for message in reversed(messages):
        if message.get("role") == "user":
            return next(reversed(text_parts(message).values()), None)
    return None


def find_input(messages: Sequence[Message], text: str, chunks: Sequence[Chunk]) -> list[Place]:
    """Return where the user's words stand: in one message, and not inside a retrieved chunk."""

    def context_in(index: int) -> list[Place]:
        texts = (chunk.text for chunk in chunks if chunk.text and chunk.text != text)
        return [place for each in texts for place in _occurrences(messages, index, each)]

    for roles in (("user",), ("system", "developer")):
        for index in reversed(range(len(messages))):
            if messages[index].get("role") not in roles:
                continue
            parts = text_parts(messages[index])
            found = _occurrences(messages, index, text)
            places = [place for place in found if not _cuts_a_word(parts[place.part], place)]
            context = context_in(index) if places else []
            places = [p for p in places if not any(_lies_in(p, chunk) for chunk in context)]
            # Where the context is not known, a second copy may be a passage that quotes the words.
            if len(places) > 1 and not (
                len(text.encode()) >= _DISTINCTIVE_BYTES
                and any(map(context_in, range(len(messages))))
            ):
                return [max(reversed(places), key=lambda p: _apartness(parts[p.part], p))]
            if places:
                return places
    return []


def find_chunks(
    messages: Sequence[Message], chunks: Sequence[Chunk], taken: Sequence[Place] = ()
) -> dict[int, Place]:
    """Return a place of its own for each chunk that is there, by the chunk's position."""
    found: dict[int, Place] = {}
    # Longest first, since one chunk's text may be a part of another's.
    for position in sorted(range(len(chunks)), key=lambda n: -len(chunks[n].text or "")):
        free = (
            place
            for index in reversed(range(len(messages)))
            for place in _occurrences(messages, index, chunks[position].text or "")
            if not any(map(place.overlaps, (*taken, *found.values())))
        )
        if place := next(free, None):
            found[position] = place
    return found


def messages_for(case: Case, variant: Variant | None) -> list[Message]:
    """Return the case's messages, with nothing changed but what the variant changes."""
    if case.request is None:
        return [{"role": "user", "content": case.input if variant is None else variant.text}]
    messages = list(case.request["messages"])
    if variant is None:
        return messages
    places = find_input(messages, case.input, case.chunks)
    edits = [(place, place.spell(variant.text)) for place in places]
    if variant.chunks is not None:
        edits += _chunk_edits(messages, case.chunks, variant.chunks, places)
    for place, text in sorted(edits, key=lambda edit: edit[0][:3], reverse=True):
        messages[place.message] = _edited(messages[place.message], place, text)
    return messages


def _chunk_edits(
    messages: Sequence[Message], old: Sequence[Chunk], new: Sequence[Chunk], taken: list[Place]
) -> list[tuple[Place, str]]:
    slots = find_chunks(messages, old, taken)
    edits = [(place, place.spell(new[n].text or "")) for n, place in slots.items()]
    # A chunk that the prompt labels with its id keeps that label, or citations would go wrong.
    used = [*taken, *slots.values()]
    labels = {n: _label(messages, old[n].id, place, used) for n, place in slots.items()}
    found = [(label, label.spell(new[n].id)) for n, label in labels.items() if label]
    return edits + found if len(found) == len(slots) else edits


def _label(messages: Sequence[Message], name: str, slot: Place, used: list[Place]) -> Place | None:
    before = (p.end for p in used if p[:2] == slot[:2] and p.end <= slot.start)
    gap_start = max(before, default=0)
    text = text_parts(messages[slot.message])[slot.part]
    labels = [
        place
        for place in _occurrences(messages, slot.message, name)
        if place.part == slot.part
        and gap_start <= place.start
        and place.end <= slot.start
        and not _cuts_a_word(text, place)
    ]
    return labels[-1] if labels else None


@lru_cache(maxsize=64)
def _spellings(text: str) -> list[tuple[Spelling, str]]:
    """The distinct ones, each with the first way that gives it."""
    found: dict[str, Spelling] = {}
    for spell in _SPELLINGS:
        found.setdefault(spell(text), spell)
    return [(spell, spelled) for spelled, spell in found.items()]


def _occurrences(messages: Sequence[Message], index: int, text: str) -> Iterator[Place]:
    for part, content in text_parts(messages[index]).items():
        for spell, spelled in _spellings(text):
            start = content.find(spelled) if spelled else -1
            if start < 0:
                continue
            while start >= 0:
                end = start + len(spelled)
                # This text needed no escapes there, but the one that takes its place may.
                is_value = spell is str and content.endswith(('": "', '":"'), 0, start)
                escaped = _in_ascii_json if is_value and "\\u" in content else _in_json
                yield Place(index, part, start, end, escaped if is_value else spell)
                start = content.find(spelled, end)
            break


def _lies_in(inner: Place, outer: Place) -> bool:
    return inner[:2] == outer[:2] and outer.start <= inner.start and inner.end <= outer.end


def _cuts_a_word(text: str, place: Place) -> bool:
    edges = (place.start, place.end)
    return any(edge > 0 and _WORD_PAIR.match(text, edge - 1) for edge in edges)


def _apartness(text: str, place: Place) -> int:
    """Count the sides on which a template sets this text off, as it would a variable."""
    before = text[: place.start].rstrip(" ")[-1:]
    after = text[place.end :].lstrip(" ")[:1]
    return (before in "\n:：>\"'“「`") + (after in "\r\n<\"'”」`")


def _edited(message: Message, place: Place, text: str) -> Message:
    old = text_parts(message)[place.part]
    new = old[: place.start] + text + old[place.end :]
    if isinstance(message["content"], str):
        return {**message, "content": new}
    parts = list(message["content"])
    parts[place.part] = {**parts[place.part], "text": new}
    return {**message, "content": parts}
