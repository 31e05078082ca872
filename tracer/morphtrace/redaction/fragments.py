"""A reply that was cut off may end in most of a value, which no pattern for a whole one finds."""

import re

from morphtrace.redaction.labels import is_part_of_code, is_reference
from morphtrace.redaction.placeholders import Tagger

_CUT_OFF = re.compile(r'"\}\], ?"finish_reason": ?"(?:incomplete|length)"')
_REACH = 128
_BEGUN = re.compile(
    r"(?:(?<![\w\\])|(?<=\\n))(?:(?P<EMAIL>[\w.+-]{1,64}@[\w.-]*)"
    r"|(?<!\d[ .-])(?:(?P<PHONE_CN>1[3-9](?:[ -]?\d){5,8})"
    r"|(?P<CARD>[2-6]\d{3}(?:[ -]?\d{4}){1,3}[ -]?\d{1,4})))$",
    re.ASCII,
)


def is_cut_off(messages: str) -> bool:
    return _CUT_OFF.search(messages) is not None


def without_fragments(messages: str, tagger: Tagger, trace_id: str) -> str:
    """`messages` is the JSON of output messages, already redacted."""
    pieces, position = [], 0
    for cut in _CUT_OFF.finditer(messages):
        begun = _BEGUN.search(messages, max(position, cut.start() - _REACH), cut.start())
        if begun and begun.lastgroup and (begun["EMAIL"] or _may_be_personal(begun)):
            placeholder = tagger.placeholder(begun.lastgroup, begun[0], trace_id)
            pieces += [messages[position : begun.start()], placeholder]
            position = begun.end()
    return "".join(pieces) + messages[position:]


def _may_be_personal(number: re.Match[str]) -> bool:
    text, start = number.string, number.start()
    return not is_part_of_code(text, start) and not is_reference(text, start)
