"""Tell a question from a statement, with or without its mark."""

import re
from functools import lru_cache

_ENGLISH = re.compile(
    r"(?:what|why|how|where|who|whose|which)\b"
    r"|when(?:['’]s| (?:is|are|was|were|do|does|did|can|could|will|would|should))\b"
    r"|(?:am|is|are|was|were|does|did|can|could|will|would|should|shall|has)(?:n?['’]t)? "
    r"|(?:do|have|may)(?:n['’]t)? (?:i|you|we|they)\b",
    re.IGNORECASE,
)
_CHINESE = re.compile(
    r"[吗呢]$|什么|怎[么样]|如何|为何|是否|哪|谁|啥|多[少久]|几[点号]|(.)[不没]\1"
)


@lru_cache(maxsize=16)  # each rule for a sentence asks
def is_question(sentence: str) -> bool:
    """Judge one sentence by its mark or its wording.

    >>> [is_question(s) for s in ("where is it", "运费谁出", "When it came, it was wet")]
    [True, True, False]
    """
    return (
        sentence.endswith(("?", "？"))
        or _ENGLISH.match(sentence) is not None
        or (not sentence.isascii() and _CHINESE.search(sentence) is not None)
    )
