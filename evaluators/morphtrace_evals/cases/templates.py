"""Telling a filled template from a user's own words, where the app recorded no input."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from morphtrace.records import Chunk

_HEADING = re.compile(
    r"^[#*\s【\[]*(?:user |customer |用户)?"
    r"(context|question|query|answer|documents?|passages?|sources?|instructions?|input|output"
    r"|message|text|上下文|问题|回答|答案|参考资料|参考|已知信息|背景|文档|资料|输入|输出)"
    r"(?:[*\]】]*[ \t]*[:：]|[*\]】]+|[ \t]*$)",
    re.IGNORECASE | re.MULTILINE,
)
_TAGGED = re.compile(r"</(context|question|query|documents?|input|instructions?|user_\w+)>")
_SHARED_BYTES = 24
_SHARED_BY = 5


def is_filled_template(text: str, chunks: Sequence[Chunk], variables: Any) -> bool:
    values = variables.values() if isinstance(variables, Mapping) else ()
    pasted = [part for part in (*values, *(c.text for c in chunks)) if isinstance(part, str)]
    return (
        any(len(part.encode()) >= 12 and part in text and part != text for part in pasted)
        or len({heading.lower() for heading in _HEADING.findall(text[:2000] + text[-2000:])}) > 1
        or _TAGGED.search(text) is not None
    )


def templated_inputs(inputs: Mapping[str, str]) -> set[str]:
    """Return the ids of inputs that open or close with the same long text as many others do."""
    texts = set(inputs.values())
    shared = Counter(edge for text in texts for edge in _edges(text))
    # People's own questions also start alike now and then, but not a tenth of them.
    enough = max(_SHARED_BY, len(texts) // 10)
    return {id for id, text in inputs.items() if any(shared[e] >= enough for e in _edges(text))}


def _edges(text: str) -> list[tuple[int, bytes]]:
    """A template's fixed text ends at a line break or a colon; a like-minded sentence does not."""
    opening = re.match(r"[^\n:：]*[\n:：]", text)
    closing = text.rstrip().rpartition("\n")[2] if "\n" in text.strip() else ""
    edges = enumerate((opening[0].encode() if opening else b"", closing.encode()))
    return [(side, edge) for side, edge in edges if len(edge) >= _SHARED_BYTES]
